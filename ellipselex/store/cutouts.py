"""An object on a transparent ground."""

import threading
import weakref
from collections.abc import Iterator
from typing import TYPE_CHECKING

import cv2
import numpy as np

from ellipselex.arrays import Array, Image, Mask
from ellipselex.errors import EllipselexError
from ellipselex.geometry import Patch, bounding_box, window
from ellipselex.images.levels import bands
from ellipselex.images.writing import png_of_part
from ellipselex.run_lengths import to_rle

if TYPE_CHECKING:
    from ellipselex.scene import Scene


def cut_out(pixels: Image, mask: Mask, alpha: Array | None = None) -> Array:
    """RGBA uint8 of the image's size. Transparent pixels are all zero, so the background cannot be brought back."""
    mask = np.asarray(mask, dtype=bool)
    for name, layer in ("mask", mask), ("alpha", alpha):
        if layer is not None and layer.shape != pixels.shape[:2]:
            raise EllipselexError(f"the {name} has shape {layer.shape}, but the image has {pixels.shape[:2]}")
    rgba = np.zeros((*mask.shape, 4), dtype=np.uint8)
    if (patch := Patch.of(mask)).pixels.size:
        np.concatenate(list(_in_box(pixels, patch, alpha)), out=rgba[window(patch.box)])
    return rgba


def _in_box(pixels: Image, patch: Patch, alpha: Array | None) -> Iterator[Array]:
    """The cut-out within the patch's box, some rows at a time."""
    crop = window(patch.box)
    for rows in bands(patch.pixels):
        rgba, visible = cv2.cvtColor(pixels[crop][rows], cv2.COLOR_RGB2RGBA), patch.pixels[rows]
        if alpha is not None:
            rgba[..., 3], visible = alpha[crop][rows], visible & (alpha[crop][rows] > 0)
        rgba.view(np.uint32)[..., 0] *= visible
        yield rgba


class Pngs:
    """Gives an object's mask and cut-out as files. It keeps the last, so one thread can make what another will save."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._last: tuple[object, dict[str, bytes]] = None, {}

    def __call__(self, scene: "Scene", mask: Mask) -> dict[str, bytes]:
        key = weakref.ref(picture := scene.picture), to_rle(mask)
        with self._lock:
            if self._last[0] != key:
                self._last, box = (None, {}), bounding_box(mask)
                patch = Patch(box, mask[window(box)], scene.full_shape)
                levels = (patch.pixels[rows] * np.uint8(255) for rows in bands(patch.pixels))
                colours, place = _in_box(picture.own_colours, patch, picture.alpha), (box[:2], patch.shape)
                files = {
                    "mask": png_of_part(levels, *place),
                    "cutout": png_of_part(colours, *place, profile=picture.profile),
                }
                self._last = key, files
            return self._last[1]
