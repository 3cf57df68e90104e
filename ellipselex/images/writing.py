"""Writing PNG files. Someone is waiting, and Pillow and OpenCV take three to six times as long for as large a file."""

import struct
import zlib
from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np

from ellipselex.arrays import Array, Point, Shape

_COLOUR_TYPES = {1: 0, 3: 2, 4: 6}  # by the number of channels
_UP = 2  # the filter that stores each byte's difference from the one above
_CHUNK_BYTES = 2**20


def png(pixels: Array, *, profile: bytes | None = None) -> bytes:
    """From grey, RGB or RGBA, as uint8 or uint16. It has no metadata but the colour profile."""
    return png_of_part([pixels], (0, 0), (pixels.shape[0], pixels.shape[1]), profile=profile)


def png_of_part(bands: Iterable[Array], corner: Point, shape: Shape, *, profile: bytes | None = None) -> bytes:
    """An image that is zero but for a box, whose pixels come as runs of rows. Memory is touched only for those rows."""
    from imagecodecs import deflate_encode

    first, (top, left), (height, width) = next(bands := iter(bands)), corner, shape
    channels = np.atleast_3d(first).shape[2]
    depth, above = channels * first.itemsize, np.zeros(1, dtype=np.uint8)
    filtered = np.zeros((height, 1 + width * depth), dtype=np.uint8)  # each row begins with its filter, 0 for none
    for band in chain([first], bands):
        rows = np.ascontiguousarray(band, band.dtype.newbyteorder(">")).reshape(len(band), -1).view(np.uint8)
        used = filtered[top : top + len(rows), 1 + left * depth :][:, : rows.shape[1]]
        filtered[top : top + len(rows), 0], used[0] = _UP, rows[0] - above
        np.subtract(rows[1:], rows[:-1], out=used[1:])
        top, above = top + len(rows), rows[-1]
    packed = memoryview(deflate_encode(filtered, level=1))  # type: ignore[arg-type]  # it takes any buffer
    del filtered, used
    parts = [b"\x89PNG\r\n\x1a\n"]
    parts += _chunk(b"IHDR", struct.pack(">IIBB3x", width, height, 8 * first.itemsize, _COLOUR_TYPES[channels]))
    parts += _chunk(b"iCCP", b"ICC Profile\0\0" + zlib.compress(profile)) if profile else []
    for start in range(0, len(packed), _CHUNK_BYTES):
        parts += _chunk(b"IDAT", packed[start : start + _CHUNK_BYTES])
    return b"".join(parts + _chunk(b"IEND", b""))


def _chunk(kind: bytes, content: bytes | memoryview) -> list[Any]:
    return [len(content).to_bytes(4), kind, content, zlib.crc32(content, zlib.crc32(kind)).to_bytes(4)]
