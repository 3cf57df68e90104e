"""Reads and applies EXIF orientation, a code from 1 to 8 that says how stored pixels are rotated or mirrored."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import ExifTags
from PIL import Image as Pillow

from ellipselex.arrays import Array, Shape

SIDEWAYS = 5, 6, 7, 8  # the codes that swap width and height
_INVERSES = {6: 8, 8: 6}  # every other orientation is its own inverse
_FLIPS = {2: 1, 6: 1, 3: -1, 7: -1, 4: 0, 8: 0}  # as OpenCV numbers them
_PNG_METADATA = b"eXIf", b"exif", b"XML:com.adobe.xmp"  # the chunks that can hold an orientation


def orientation_tag(image: Pillow.Image) -> object:
    """The tag of an open image as it stands, which may be missing or no valid code."""
    try:
        return image.getexif().get(ExifTags.Base.Orientation)
    except Exception:  # Viewers show a photograph with broken metadata as it is stored.
        return None


def orientation_of(path: Path | None) -> int:
    """The orientation of an image file. It is 1 if the file has none, or cannot be read."""
    with suppress(Exception), Path(path or "").open("rb") as file:  # Pillow raises errors of every type on bad data
        image = Pillow.open(file)
        if image.format == "PNG":  # Pillow decodes a whole PNG to find its EXIF, which may follow the pixels
            file.seek(0)
            content = file.read()
            if not any(name in content for name in _PNG_METADATA):
                return 1
        return int(image.getexif().get(ExifTags.Base.Orientation, 1))
    return 1


def orientation_between(described: Shape, shown: Shape, path: Path | None) -> int | None:
    """The orientation that takes labels of the `described` shape to the `shown` shape of the image at `path`.

    It is None if the labels fit the image neither as it is shown nor as it is stored.
    """
    if described == shown:
        return 1
    return code if described == shown[::-1] and (code := orientation_of(path)) in SIDEWAYS else None


def oriented(array: Array, code: Any, *, back: bool = False) -> Array:
    """Makes stored pixels of any type upright by their orientation `code`, or with `back` undoes that."""
    if code not in range(2, 9):
        return array
    code = _INVERSES.get(code, code) if back else code
    # OpenCV knows only some types, so it is given each pixel as a run of bytes.
    pixels: Array = np.ascontiguousarray(np.atleast_3d(array)).view(np.uint8)
    if code in SIDEWAYS:
        pixels = cv2.transpose(pixels)
    if code in _FLIPS:
        pixels = cv2.flip(pixels, _FLIPS[code], pixels if code in SIDEWAYS else None)  # in place, if it is a copy
    return np.atleast_3d(pixels).view(array.dtype).reshape(*pixels.shape[:2], *array.shape[2:])


def upright(array: Array, code: object) -> Array:
    """As `oriented`, and the result is contiguous and writable."""
    return np.require(oriented(array, code), requirements=["C", "W"])
