"""An object's own files: its mask, its cut-out and its log."""

import threading
import weakref
from collections.abc import Iterable
from contextlib import nullcontext, suppress
from pathlib import Path

import numpy as np

from ellipselex.arrays import Array, Image, Mask
from ellipselex.errors import EllipselexError
from ellipselex.files import move
from ellipselex.finishing import matte
from ellipselex.images import Picture
from ellipselex.images.writing import png
from ellipselex.memory import large_job
from ellipselex.run_lengths import to_rle
from ellipselex.store.objects import file_names

_LARGE_PIXELS = 8_000_000
_PNG_END = b"IEND\xaeB`\x82"


def cut_out(pixels: Image, mask: Mask, alpha: Array | None = None) -> Array:
    """An object on a transparent ground, with soft edges, as `finishing.matte` gives it for a picture of these pixels.

    Args:
        pixels: The image, RGB uint8 (H, W, 3).
        mask: The object, (H, W).
        alpha: The image's own transparency, uint8 (H, W), if it has any.

    Returns:
        RGBA uint8 (H, W, 4).
    """
    mask = np.asarray(mask, dtype=bool)
    for name, layer in ("mask", mask), ("alpha", alpha):
        if layer is not None and layer.shape != pixels.shape[:2]:
            raise EllipselexError(f"the {name} has shape {layer.shape}, but the image has {pixels.shape[:2]}")
    return matte(Picture(pixels, alpha), mask).full_size()


class Pngs:
    """Encodes an object's mask and cut-out. It keeps the last, so that one thread can make what another will save."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._last: tuple[object, dict[str, bytes]] = None, {}

    def __call__(self, picture: Picture, mask: Mask) -> dict[str, bytes]:
        key = weakref.ref(picture), to_rle(mask)
        with self._lock:
            if self._last[0] != key:
                matted = matte(picture, mask)
                with large_job if mask.size > _LARGE_PIXELS else nullcontext():
                    cutout = png(matted.full_size(), profile=matted.profile, dpi=picture.dpi)
                self._last = key, {"mask": png(mask * np.uint8(255)), "cutout": cutout}
            return self._last[1]


def is_whole_png(path: Path) -> bool:
    """False if the file is missing or cut short. One that someone has retouched is whole."""
    with suppress(OSError), path.open("rb") as file:
        file.seek(-len(_PNG_END), 2)
        return file.read() == _PNG_END
    return False


def move_files(folder: Path, stems: Iterable[str], *, removed: bool) -> None:
    """Moves revisions' files out of view, so that nobody takes a removed mask along with the others, or back."""
    for stem in stems:
        for kind, name in file_names(stem, removed=not removed).items():
            source, target = folder / name, folder / file_names(stem, removed=removed)[kind]
            with suppress(OSError):  # the user may have taken some
                if source.exists():
                    target.parent.mkdir(parents=True, exist_ok=True)
                    move(source, target)
