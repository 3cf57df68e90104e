"""Makes hard edges crisp, and leaves hair, fur and thin lines as they are."""

import math

import cv2
import numpy as np

from ellipselex.arrays import Array, Shape
from ellipselex.finishing.reduction import edge_tiles, shrunk
from ellipselex.geometry import window
from ellipselex.models.sam_prompts import regridded

_CELL, _CELLS = 4, 17  # an edge's width is its mean over this many cells a side
_HARD, _SOFT = 1.9, 2.7  # widths, in reduced pixels
_TILE = 96
_SMALL, _LARGE = 1100, 2200  # diagonals. A small picture was mostly reduced, so its edges are as narrow as they can be
# The outer part of a hard edge is the lens's blur and the camera's sharpening, which would show as a halo.
_CRISP = (255 * ((np.arange(256) / 255 - 0.35) / 0.6).clip(0, 1)).round().astype(np.uint8)


def crispen(rgba: Array, alpha: Array, factor: int, shape: Shape) -> None:
    """Narrows a cut-out's hard edges in place, given its alpha reduced by `factor`, and the whole picture's shape."""
    if (strength := min((math.hypot(*shape) - _SMALL) / (_LARGE - _SMALL), 1)) <= 0:
        return
    hardness = _hardness(alpha)
    over = 0, 0, alpha.shape[0] * factor, alpha.shape[1] * factor
    for tile in edge_tiles(full := rgba[..., 3].copy(), _TILE * factor):
        soft = full[window(tile)]
        share = regridded(hardness, over, tile, soft.shape) * np.float32(strength / 255)
        rgba[window(tile)][..., 3] = cv2.blendLinear(cv2.LUT(soft, _CRISP), soft, share, 1 - share)


def _hardness(alpha: Array) -> Array:
    """From 0 to 255, where the edge is narrow and has a solid body beside it."""

    def around(values: Array) -> Array:
        return cv2.blur(shrunk(values, _CELL), (_CELLS, _CELLS))

    smooth = cv2.GaussianBlur(alpha, (0, 0), 2)
    length = cv2.magnitude(*(cv2.Sobel(smooth, cv2.CV_32F, *axis, scale=1 / 8) for axis in ((1, 0), (0, 1))))
    partial = cv2.multiply(alpha, ~alpha, scale=4 / 255, dtype=cv2.CV_32F)
    width = around(partial) / (around(length) + 0.01)
    narrow = cv2.convertScaleAbs(((_SOFT - width) / (_SOFT - _HARD)).clip(0, 1), alpha=255)
    narrow = cv2.resize(narrow, None, fx=_CELL, fy=_CELL)[: alpha.shape[0], : alpha.shape[1]]
    body = cv2.dilate(cv2.erode(cv2.inRange(alpha, 230, 255), np.ones((3, 3))), np.ones((9, 9)))
    return cv2.min(narrow, cv2.blur(body, (3, 3)))
