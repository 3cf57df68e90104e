"""A picture that is made from a cut-out, and where it goes."""

import io
import itertools
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Self

import cv2
import numpy as np
import platformdirs
from PIL import Image

from ellipselex.arrays import Array, Dpi
from ellipselex.file_names import safe_stem
from ellipselex.files import delete, explained, write_atomically
from ellipselex.images import Picture, reduced
from ellipselex.images.colour import to_srgb
from ellipselex.images.writing import png
from ellipselex.uses.clipboard import copy_to_clipboard
from ellipselex.uses.subject import straight

_PHOTOGRAPHS = ".jpg", ".jpeg", ".jpe", ".jfif", ".heic", ".heif", ".avif"
_LONGEST_JPEG = 65_500  # pixels


@dataclass(frozen=True, eq=False)
class Result:
    """A finished picture. Of the original's metadata, it has only the colour profile and the print size.

    Attributes:
        pixels: RGB, or RGBA that is not premultiplied, as uint8.
        profile: The ICC profile of the colours, or None for sRGB.
        name: The name of its file: a JPEG for an opaque result from a camera's format, and else a PNG.
        dpi: The original's dots per inch, across and down, or None.
    """

    pixels: Array
    profile: bytes | None
    name: str
    dpi: Dpi | None = None

    @classmethod
    def of(cls, picture: Picture, pixels: Array, what: str) -> Self:
        path = picture.path or Path("picture")
        is_jpeg = path.suffix.lower() in _PHOTOGRAPHS and pixels.shape[2] == 3 and max(pixels.shape) <= _LONGEST_JPEG
        stem = " ".join(map(safe_stem, path.stem.split()))[:50].strip()
        return cls(pixels, picture.profile, f"{stem} {what}{'.jpg' if is_jpeg else '.png'}".strip(), picture.dpi)

    @cached_property
    def content(self) -> bytes:
        """The bytes of its file."""
        if self.name.endswith(".png"):
            return png(self.pixels, profile=self.profile, dpi=self.dpi)
        file, image = io.BytesIO(), Image.fromarray(self.pixels)
        image.save(file, "JPEG", quality=95, subsampling=0, icc_profile=self.profile, dpi=self.dpi or (0, 0))
        return file.getvalue()

    def srgb(self, max_side: int | None = None) -> Array:
        """The picture as RGBA in sRGB, for what applies no profile. It is reduced to `max_side`, if that is given."""
        pixels, side = self.pixels, max_side or max(self.pixels.shape)
        if pixels.shape[2] == 3:
            return cv2.cvtColor(to_srgb(reduced(pixels, side), self.profile), cv2.COLOR_RGB2RGBA)
        if side < max(pixels.shape[:2]):
            pixels = straight(reduced(np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGBA2mRGBA), np.uint8), side))
        if not self.profile:
            return pixels
        return cv2.copyTo(cv2.merge([to_srgb(pixels[..., :3], self.profile), pixels[..., 3]]), pixels[..., 3])

    def copy(self) -> None:
        """Puts it on the clipboard with its transparency, where it stays after this program has ended."""
        copy_to_clipboard(self.srgb())

    def save(self, folder: str | PathLike[str] | None = None) -> Path:
        """Saves it in a folder, or else in the user's Pictures, and returns the file.

        It replaces no file: a name that is taken gets a number, unless that file is this very picture.
        """
        first = Path(folder or platformdirs.user_pictures_path()) / self.name
        content = self.content
        with explained("write to", first.parent):
            first.parent.mkdir(parents=True, exist_ok=True)
            for number in itertools.count(1):
                path = first.with_stem(f"{first.stem} {number}") if number > 1 else first
                with suppress(FileExistsError):
                    path.touch(exist_ok=False)  # takes the name, which another program may want too
                    break
                with suppress(OSError):
                    if path.stat().st_size == len(content) and path.read_bytes() == content:
                        return path
        try:
            write_atomically(path, content)
        except BaseException:
            delete(path)
            raise
        return path
