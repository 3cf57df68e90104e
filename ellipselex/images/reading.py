"""The one way to read an image, from a file or an array."""

import hashlib
import stat
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np

from ellipselex.arrays import Array, Image
from ellipselex.errors import EllipselexError
from ellipselex.files import explained, is_file, shown
from ellipselex.images.codecs import jpeg
from ellipselex.images.decoding import MOST_BYTES, decode, decoding_errors
from ellipselex.images.formats import DICOM, HEAD_BYTES, JPEG, TIFF, format_by_signature, format_of
from ellipselex.images.picture import Picture, reduced
from ellipselex.images.print_size import dpi_of
from ellipselex.images.rendering import render
from ellipselex.images.samples import Samples, check_size, split_alpha


def read_picture(source: str | PathLike[str] | Array | Picture) -> Picture:
    """Reads an image, and makes it upright, 8-bit and sRGB.

    Args:
        source: A file, or an array, which is copied: (H, W) or (H, W, channels), grey or RGB, with or without alpha.
            A `Picture` is returned as it is.

    Returns:
        The picture. If it cannot be read, an `EllipselexError` names the file and the cause.
    """
    if isinstance(source, Picture):
        return source
    if isinstance(source, np.ndarray):
        try:
            return render(_array_samples(source))
        except EllipselexError as error:
            raise EllipselexError(f"cannot use the array as an image: {error}") from error
    if not isinstance(source, str | PathLike):
        raise EllipselexError(f"an image must be a path or a NumPy array, not {type(source).__name__}")
    path = Path(source)
    with explained("read", path):
        try:
            return _read_file(path)
        except (EllipselexError, ValueError) as error:  # a path with a null in it gives the second
            raise EllipselexError(f"cannot read {shown(path)}: {error}") from error
        except MemoryError as error:
            raise EllipselexError(f"cannot read {shown(path)}: there is not enough memory for it") from error


def read_thumbnail(path: Path, side: int) -> Image:
    """Reads a small copy of an image. Of a large JPEG, only the coarse detail is decoded.

    Args:
        path: The image file.
        side: The most pixels that the longer side may have.

    Returns:
        Upright sRGB pixels, which are those of `reduced(read_picture(path).pixels, side)` or nearly so.
    """
    with suppress(EllipselexError), decoding_errors(JPEG.name):  # `read_picture` then names the file and the cause
        if is_file(path):
            with path.open("rb") as file:
                if format_by_signature(file.read(HEAD_BYTES)) == JPEG:
                    return reduced(render(jpeg.decode(file, least_side=side)).pixels, side)
    return reduced(read_picture(path).pixels, side)


def _array_samples(array: Array) -> Samples:
    if array.ndim not in (2, 3) or (array.ndim == 3 and array.shape[2] not in (1, 2, 3, 4)):
        raise EllipselexError(f"its shape is {array.shape}, not (H, W) or (H, W, channels) with 1 to 4 channels")
    check_size(*array.shape[:2])
    if array.dtype.kind not in "buif":
        raise EllipselexError(f"it holds {array.dtype}, not real numbers")
    return Samples(*split_alpha(np.array(array, order="C")))


def _read_file(path: Path) -> Picture:
    if not stat.S_ISREG(mode := path.stat().st_mode):  # opening a pipe would wait for ever
        raise EllipselexError("it is a folder, not an image" if stat.S_ISDIR(mode) else "it is not a regular file")
    with path.open("rb") as file:
        image_format = format_of(file.read(HEAD_BYTES), path.suffix.lower())
        if image_format not in (TIFF, DICOM) and path.stat().st_size > MOST_BYTES:  # only those are read in part
            raise EllipselexError(f"it is too large: the limit is {MOST_BYTES // 10**9} GB")
        samples = decode(file, image_format)
        picture, dpi = render(samples), dpi_of(file, samples.orientation)
        file.seek(0)
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return replace(picture, dpi=dpi, file_sha256=digest, path=path.parent.resolve() / path.name)
