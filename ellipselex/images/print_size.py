"""Reads the size at which a file says that it is to be printed."""

import warnings
from contextlib import suppress
from typing import BinaryIO

from PIL.ExifTags import Base

from ellipselex.arrays import Dpi
from ellipselex.images.codecs.common import open_image
from ellipselex.images.orientation import SIDEWAYS

_UNITS_TO_AN_INCH = {2: 1.0, 3: 2.54}  # EXIF's codes for inches and centimetres
_MOST_DPI = 65_535  # JPEG's limit


def dpi_of(file: BinaryIO, orientation: object) -> Dpi | None:
    """The upright image's resolution. None if the file has none, or none that makes sense."""
    with suppress(Exception), warnings.catch_warnings():  # Pillow raises errors of every type on bad metadata
        warnings.filterwarnings("ignore", module=r"PIL\b")
        file.seek(0)
        image = open_image(file)
        # Pillow makes up a resolution for other files that have none.
        if image.format in ("PNG", "BMP", "JPEG2000") or image.info.get("jfif_unit"):
            across, down = map(float, image.info["dpi"])
        else:
            tags = image.getexif()
            units = _UNITS_TO_AN_INCH[tags.get(Base.ResolutionUnit, 2)]
            across, down = (units * float(tags[tag]) for tag in (Base.XResolution, Base.YResolution))
        if 1 < across <= _MOST_DPI and 1 < down <= _MOST_DPI:
            return (down, across) if orientation in SIDEWAYS else (across, down)
    return None
