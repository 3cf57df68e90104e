"""Encodes PNG files."""

import struct
import zlib

import numpy as np

from ellipselex.arrays import Array, Dpi

_HEADER_BYTES = 33  # the signature and the IHDR chunk
_INCHES_TO_A_METRE = 1 / 0.0254


def png(pixels: Array, *, profile: bytes | None = None, dpi: Dpi | None = None) -> bytes:
    """Encodes grey, RGB or RGBA pixels, of uint8 or uint16. Its only metadata are the ICC `profile` and `dpi`."""
    from imagecodecs import PNG, png_encode

    # imagecodecs checks the strides even of an axis of length 1, which reshaping sets right.
    pixels = np.ascontiguousarray(pixels, pixels.dtype.newbyteorder("=")).ravel().reshape(pixels.shape)
    room = int(1.05 * (pixels.nbytes + len(pixels))) + 1024  # its own estimate is too small for a narrow image
    # Someone is waiting, so these are the quickest settings that still give a small file.
    content = bytes(png_encode(pixels, level=1, strategy=PNG.STRATEGY.RLE, filter=PNG.FILTER.UP, out=room))
    # imagecodecs cannot write these chunks.
    chunks = _chunk(b"iCCP", b"ICC Profile\0\0" + zlib.compress(profile)) if profile else b""
    if dpi:
        chunks += _chunk(b"pHYs", struct.pack(">IIB", *(round(each * _INCHES_TO_A_METRE) for each in dpi), 1))
    return content[:_HEADER_BYTES] + chunks + content[_HEADER_BYTES:] if chunks else content


def _chunk(kind: bytes, body: bytes) -> bytes:
    return len(body).to_bytes(4) + kind + body + zlib.crc32(kind + body).to_bytes(4)
