"""What a label file holds. Regions, masks and classes are three readings of it."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import Image as Pillow

from ellipselex.arrays import Array, Mask
from ellipselex.errors import EllipselexError
from ellipselex.files import explained, shown
from ellipselex.images.colour import to_srgb
from ellipselex.images.decoding import PILLOW_FORMATS
from ellipselex.images.finding import HEAD_BYTES
from ellipselex.images.orientation import orientation_tag, turned
from ellipselex.images.reading import MOST_BYTES, format_of
from ellipselex.images.samples import Samples, check_size
from ellipselex.inputs import as_text
from ellipselex.label_maps.arrays import values_in
from ellipselex.label_maps.bsds import MOST_SEG_BYTES, parse_mat, parse_seg

GREY, WHITE = 0x010101, 0xFFFFFF
_LOSSY = {"JPEG": "JPEG", "AVIF": "lossy AVIF", "HEIC": "lossy HEIC"}


@dataclass(frozen=True, eq=False)
class LabelImage:
    """Upright. It has `numbers`, `colours` or, if it is grey that was saved as RGB, both."""

    numbers: Array | None  # (H, W): grey levels, a palette's indices, or an array's values
    colours: Array | None = None  # (H, W, 3), of 8 or 16 bits
    alpha: Array | None = None  # (H, W), somewhere above 0
    palette: dict[int, int] | None = None  # the colour of each index that is used, as 0xRRGGBB
    lossy: str | None = None  # the format, if its compression changes labels

    @cached_property
    def painted(self) -> Mask | None:
        """Where it is not wholly transparent. None if that is everywhere."""
        return None if self.alpha is None or self.alpha.all() else self.alpha != 0

    @cached_property
    def solid(self) -> Mask | None:
        """As `painted`, without the outer half of a brush's soft edge."""
        return None if self.alpha is None or (solid := self.alpha > self.alpha.max() / 2).all() else solid

    def packed(self) -> Array:
        """Each pixel's colour as 0xRRGGBB."""
        if self.palette is not None:
            return np.array([self.palette.get(index, 0) for index in range(256)], dtype=np.int32)[self.numbers]
        colours = self.colours
        if colours is None:
            assert self.numbers is not None
            colours = np.broadcast_to(self.numbers[..., None], (*self.numbers.shape, 3))
        if colours.max() > 255:
            colours = colours // 256
        return as_digits(colours.astype(np.uint8, copy=False))


def as_digits(colours: Array) -> Array:
    """The number whose digits are a pixel's three bands, the first highest."""
    numbers = np.zeros(colours.shape[:2], dtype=np.int32 if colours.itemsize == 1 else np.int64)
    for band in range(3):
        numbers <<= 8 * colours.itemsize
        numbers |= colours[..., band]
    return numbers


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Puts the file's name before what is wrong with it."""
    with explained("read", path):
        try:
            yield
        except EllipselexError as error:
            raise type(error)(f"cannot read {shown(path)}: {error}") from error
        except MemoryError as error:
            raise EllipselexError(f"cannot read {shown(path)}: there is not enough memory for it") from error


def read_label_image(path: Path) -> LabelImage:
    first, *others = read_label_images(path)
    if others:
        raise EllipselexError(f"{shown(path)} holds {len(others) + 1} label maps, where one is needed")
    return first


def read_label_images(path: Path) -> list[LabelImage]:
    """Only a `.mat` file can hold more than one."""
    with reading(path):
        if path.exists() and not path.is_file():
            raise EllipselexError("it is a folder" if path.is_dir() else "it is not a regular file")
        with path.open("rb") as file:
            name, most, decode = _format(file.read(HEAD_BYTES), path)
            if path.stat().st_size > most:
                raise EllipselexError(f"it is too large: the limit is {most // 10**6:,} MB")
            file.seek(0)
            try:
                with warnings.catch_warnings():  # about metadata that we do not use, and sizes that we check
                    warnings.filterwarnings("ignore", module=r"(PIL|tifffile)\b")
                    return decode(file)
            except (EllipselexError, MemoryError):
                raise
            except Exception as error:  # the decoders raise errors of every type on bad data
                raise EllipselexError(f"the {name} file is truncated or damaged") from error


def of_array(numbers: Array) -> LabelImage:
    if numbers.ndim != 2 or not numbers.size:
        raise EllipselexError(f"a label map must have the shape (H, W), not {numbers.shape}")
    if numbers.dtype.kind not in "buif":
        raise EllipselexError(f"a label map must hold whole numbers, not {numbers.dtype}")
    check_size(*numbers.shape)
    return LabelImage(numbers)


def _format(head: bytes, path: Path) -> tuple[str, int, Callable[[BinaryIO], list[LabelImage]]]:
    """The format's name, its limit in bytes, and its decoder."""
    if head.startswith(b"\x93NUMPY"):
        return "NumPy", MOST_BYTES, lambda _: [_npy(path)]
    if head and path.suffix.lower() == ".mat":
        return "MATLAB", MOST_BYTES, lambda file: list(map(of_array, parse_mat(file)))
    if head and path.suffix.lower() == ".seg":
        return (
            ".seg",
            MOST_SEG_BYTES,
            lambda file: [LabelImage(parse_seg(as_text(file.read(), "it", errors="replace")))],
        )
    try:
        name, decode = format_of(head, path.suffix.lower())
    except EllipselexError as error:
        if not head:
            raise
        raise EllipselexError(
            "it is not a label map in PNG, TIFF, BMP, GIF, WebP, .npy, .mat or .seg format"
        ) from error
    return name, MOST_BYTES, lambda file: [_image(file, name, decode)]


def _is_lossy(webp: BinaryIO) -> bool:
    webp.seek(12)
    while (chunk := webp.read(8)) and chunk[:4] not in (b"VP8 ", b"VP8L"):
        length = int.from_bytes(chunk[4:], "little")
        webp.seek(webp.tell() + length + length % 2)
    webp.seek(0)
    return chunk[:4] != b"VP8L"


def _npy(path: Path) -> LabelImage:
    stored = np.load(path, mmap_mode="r")  # a header cannot then ask for more memory than the file has
    if stored.ndim > 2:  # a batch or a channel of one
        stored = stored.squeeze()
    of_array(stored)  # checks it before it is copied
    return LabelImage(np.array(stored))


def _image(file: BinaryIO, name: str, decode: Callable[[BinaryIO], Samples]) -> LabelImage:
    lossy = "lossy WebP" if name == "WebP" and _is_lossy(file) else _LOSSY.get(name)
    # Never inverted, since ImageJ often shows a mask's 255 as black.
    samples, palette = _indexed(file) or (decode(file), None)
    colours, alpha = turned(samples.colours, samples.orientation), None
    if colours.shape[2] == 4:
        colours = to_srgb(colours, None)
    if samples.alpha is not None:
        if not samples.alpha.any():
            if (colours != colours[0, 0]).any():
                raise EllipselexError("it is wholly transparent, and yet holds several colours; save it with no alpha")
            return LabelImage(np.zeros(colours.shape[:2], dtype=np.uint8))
        alpha = turned(samples.alpha, samples.orientation)
    if colours.shape[2] == 1:
        return LabelImage(colours[..., 0], alpha=alpha, palette=palette, lossy=lossy)
    is_grey = (colours[..., 0] == colours[..., 1]).all() and (colours[..., 0] == colours[..., 2]).all()
    in_levels = colours.dtype in (np.uint8, np.uint16)
    if not is_grey and not in_levels:
        raise EllipselexError("a label map in colour must be RGB, of 8 or 16 bits")
    return LabelImage(colours[..., 0] if is_grey else None, colours if in_levels else None, alpha, lossy=lossy)


def _indexed(file: BinaryIO) -> tuple[Samples, dict[int, int]] | None:
    """The indices and their colours, if it has a palette. Two indices may share a colour."""
    opened = None
    with suppress(Exception):  # the format's own decoder reads it, or says why not
        opened = Pillow.open(file, formats=PILLOW_FORMATS)
    if opened is None or opened.mode != "P":
        file.seek(0)
        return None
    check_size(opened.height, opened.width)
    indices = np.array(opened)
    alpha = np.asarray(opened.convert("RGBA").getchannel("A")) if opened.has_transparency_data else None
    listed = bytes(opened.getpalette() or ()).ljust(768, b"\0")
    palette = {index: int.from_bytes(listed[3 * index : 3 * index + 3]) for index in values_in(indices).tolist()}
    return Samples(indices[..., None], alpha, orientation_tag(opened)), palette
