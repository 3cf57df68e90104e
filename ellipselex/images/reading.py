"""The one way in for an image, from a file or an array."""

import hashlib
import stat
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import BinaryIO

import numpy as np

from ellipselex.arrays import Array, Image
from ellipselex.errors import EllipselexError
from ellipselex.files import explained, is_file, shown
from ellipselex.images.decoding import decode_common, decode_dicom, decode_heif, decode_tiff
from ellipselex.images.finding import DICOM_SUFFIXES, HEAD_BYTES, is_dicom
from ellipselex.images.picture import Picture, develop, reduced
from ellipselex.images.samples import Samples, check_size, split_alpha

MOST_BYTES = 2 * 10**9  # of any file but TIFF and DICOM, as the others may be read whole


def read_picture(source: str | PathLike[str] | Array | Picture) -> Picture:
    """From a file, or from a copy of an array: (H, W) or (H, W, channels), grey or RGB, with or without alpha."""
    if isinstance(source, Picture):
        return source
    if isinstance(source, np.ndarray):
        try:
            return develop(_array_samples(source))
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


def read_thumbnail(path: Path, side: int) -> Image:
    """`reduced(read_picture(path).pixels, side)` or nearly so. Of a large JPEG, only the coarse detail is decoded."""
    with suppress(Exception):  # `read_picture` is the one to tell why a file cannot be used
        if is_file(path):
            with path.open("rb") as file:
                if file.read(2) == b"\xff\xd8":
                    return reduced(_developed(file, partial(decode_common, least_side=side)).pixels, side)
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
        name, decode = format_of(file.read(HEAD_BYTES), path.suffix.lower())
        if name not in ("TIFF", "DICOM") and path.stat().st_size > MOST_BYTES:
            raise EllipselexError(f"it is too large: the limit is {MOST_BYTES // 10**9} GB")
        file.seek(0)
        try:
            picture = _developed(file, decode)
        except EllipselexError:
            raise
        except MemoryError as error:
            raise EllipselexError("there is not enough memory for it") from error
        except Exception as error:  # the decoders raise errors of every type on bad data
            raise EllipselexError(f"the {name} file is truncated or damaged") from error
        file.seek(0)
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return replace(picture, file_sha256=digest, path=path.parent.resolve() / path.name)


def _developed(file: BinaryIO, decode: Callable[[BinaryIO], Samples]) -> Picture:
    with warnings.catch_warnings():  # about metadata that we do not use, and sizes that we check
        warnings.filterwarnings("ignore", module=r"(PIL|pydicom|tifffile)\b")
        return develop(decode(file))


def format_of(head: bytes, suffix: str) -> tuple[str, Callable[[BinaryIO], Samples]]:
    """A file's format and its decoder. The content decides, since suffixes are often wrong."""
    if not head:
        raise EllipselexError("the file is empty")
    if is_dicom(head):  # first, as its preamble may be a TIFF header
        return "DICOM", decode_dicom
    if head.startswith((b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")):
        return "TIFF", decode_tiff
    if head[4:8] == b"ftyp" and (b"avif" in head[8:32] or b"avis" in head[8:32]):
        return "AVIF", decode_common
    if head[4:8] == b"ftyp" and head[8:11] in (b"hei", b"hev", b"mif", b"msf"):
        return "HEIC", decode_heif
    if head.startswith(b"RIFF") and head[8:12] == b"WEBP":
        return "WebP", decode_common
    for name, start in {"JPEG": b"\xff\xd8", "PNG": b"\x89PNG", "BMP": b"BM", "GIF": b"GIF8"}.items():
        if head.startswith(start):
            return name, decode_common
    if suffix in DICOM_SUFFIXES:  # old files have no signature
        return "DICOM", decode_dicom
    raise EllipselexError("it is not an image in JPEG, PNG, WebP, BMP, GIF, TIFF, HEIC, AVIF or DICOM format")
