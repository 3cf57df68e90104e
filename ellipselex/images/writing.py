"""Writing PNG files. Someone is waiting, and Pillow and OpenCV take three to six times as long for as large a file."""

import struct
import zlib

import numpy as np

from ellipselex.arrays import Array

_COLOUR_TYPES = {1: 0, 3: 2, 4: 6}  # by the number of channels
_UP = 2  # the filter that stores each byte's difference from the one above
_CHUNK_BYTES = 2**20


def png(pixels: Array, *, profile: bytes | None = None) -> bytes:
    """From grey, RGB or RGBA, as uint8 or uint16. It has no metadata but the colour profile."""
    from imagecodecs import deflate_encode

    height, width, channels = np.atleast_3d(pixels).shape
    rows = np.ascontiguousarray(pixels, pixels.dtype.newbyteorder(">")).reshape(height, -1).view(np.uint8)
    filtered = np.empty((height, 1 + rows.shape[1]), dtype=np.uint8)
    filtered[:, 0], filtered[0, 1:] = _UP, rows[0]
    np.subtract(rows[1:], rows[:-1], out=filtered[1:, 1:])
    packed = memoryview(deflate_encode(filtered, level=1))
    chunks = [
        b"IHDR" + struct.pack(">IIBB3x", width, height, 8 * pixels.itemsize, _COLOUR_TYPES[channels]),
        *([b"iCCP" + b"ICC Profile\0\0" + zlib.compress(profile)] if profile else []),
        *(b"IDAT" + packed[start : start + _CHUNK_BYTES] for start in range(0, len(packed), _CHUNK_BYTES)),
        b"IEND",
    ]
    framed = (((len(chunk) - 4).to_bytes(4), chunk, zlib.crc32(chunk).to_bytes(4)) for chunk in chunks)
    return b"".join([b"\x89PNG\r\n\x1a\n", *(part for parts in framed for part in parts)])
