"""Which way up a photograph is, by its EXIF code."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import ExifTags
from PIL import Image as Pillow

from ellipselex.arrays import Array, Shape

SIDEWAYS = 5, 6, 7, 8  # the codes that swap width and height
_UNDOING = {6: 8, 8: 6}  # every other turn undoes itself
_FLIPS = {2: 1, 6: 1, 3: -1, 7: -1, 4: 0, 8: 0}  # as OpenCV numbers them
_PNG_METADATA = b"eXIf", b"exif", b"XML:com.adobe.xmp"  # the chunks that can hold a turn


def orientation_tag(image: Pillow.Image) -> object:
    try:
        return image.getexif().get(ExifTags.Base.Orientation)
    except Exception:  # Viewers show a photograph with broken metadata as it is stored.
        return None


def orientation_of(path: Path | None) -> int:
    with suppress(Exception), Path(path or "").open("rb") as file:  # Pillow raises errors of every type on bad data
        image = Pillow.open(file)
        if image.format == "PNG":  # asking one decodes all of it, since the tag may follow the pixels
            file.seek(0)
            content = file.read()
            if not any(name in content for name in _PNG_METADATA):
                return 1
        return int(image.getexif().get(ExifTags.Base.Orientation, 1))
    return 1


def turn_between(described: Shape, upright: Shape, path: Path | None) -> int | None:
    """EXIF's code for the turn from an image as its labels describe it to upright, or None if they do not fit."""
    if described == upright:
        return 1
    return turn if described == upright[::-1] and (turn := orientation_of(path)) in SIDEWAYS else None


def turned(array: Array, code: Any, *, back: bool = False) -> Array:
    """Stored pixels made upright, or `back` again. It goes by bytes, since OpenCV knows only some types."""
    if code not in range(2, 9):
        return array
    code = _UNDOING.get(code, code) if back else code
    pixels: Array = np.ascontiguousarray(np.atleast_3d(array)).view(np.uint8)
    if code in SIDEWAYS:
        pixels = cv2.transpose(pixels)
    if code in _FLIPS:
        pixels = cv2.flip(pixels, _FLIPS[code])
    return np.atleast_3d(pixels).view(array.dtype).reshape(*pixels.shape[:2], *array.shape[2:])
