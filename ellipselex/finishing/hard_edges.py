"""Cuts a hard object as a clipping path does: with a smooth, crisp line just inside its edge.

The outermost pixel of such an edge is the lens's blur and the camera's sharpening, which would show as a halo. The
outline decides on the path, and the matte follows any mask that lies so. Hair, fur and thin lines stay as they are.
"""

import math
from statistics import NormalDist

import cv2
import numpy as np

from ellipselex.arrays import Array, Mask, Shape
from ellipselex.finishing.reduction import Reduction, edge_tiles, shrunk
from ellipselex.geometry import padded, window
from ellipselex.models.sam_prompts import regridded

# Lengths are in reduced pixels.
_CELL, _CELLS = 4, 17  # an edge's width is its mean over this many cells a side
_HARD, _SOFT = 3, 5  # widths
_INSET, _SMOOTHING = 0.9, 2.0
_INSETS = 0.15, 0.35, 1.6, 2.0  # a mask is a path if its mean inset is between the middle two, and none outside all
_LEEWAY = 2, 1  # how far a path may lie inside and outside the edge that the network finds
_TILE = 96
_DEPTHS = np.array([NormalDist().inv_cdf((value + 0.5) / 256) for value in range(256)])  # in a blurred edge, by value
_SMALL, _LARGE = 1100, 2200  # diagonals. A small picture was mostly reduced, so its edges are as narrow as they can be


def clipping_path(alpha: Array, shape: Shape) -> Array:
    """A reduced uint8 alpha with its hard edges smoothed and moved inwards. `shape` is the whole picture's."""
    if (strength := min((math.hypot(*shape) - _SMALL) / (_LARGE - _SMALL), 1)) <= 0:
        return alpha
    path = _redrawn(alpha, _INSET * strength)
    share = _hardness(alpha)[0] / np.float32(255)
    return cv2.blendLinear(path, alpha, share, 1 - share)


def follow_path(rgba: Array, alpha: Array, mask: Mask, reduction: Reduction) -> None:
    """If a full-size mask is a clipping path, gives a cut-out's hard edges its line, in place. `alpha` is reduced."""
    if math.hypot(*mask.shape) <= _SMALL:
        return
    (hardness, lengths), factor, mask = _hardness(alpha), reduction.factor, mask[window(reduction.box)]
    cover, hard = mask.view(np.uint8) * np.uint8(255), hardness > 127
    inset = np.subtract(alpha[hard], shrunk(cover, factor)[hard], dtype=int).sum() / (lengths[hard].sum() + 1)
    if not (strength := np.interp(inset, _INSETS, (0, 1, 1, 0))):
        return
    over = 0, 0, alpha.shape[0] * factor, alpha.shape[1] * factor
    inwards, outwards = (cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * r * factor + 1,) * 2) for r in _LEEWAY)
    for tile in edge_tiles(full := rgba[..., 3].copy(), _TILE * factor):
        around = padded(tile, 8 * factor, (mask.shape[0], mask.shape[1]))
        inner, soft = window(tuple(np.subtract(tile, 2 * around[:2]))), full[window(around)]
        line = _redrawn(cover[window(around)])
        line = cv2.min(cv2.max(line, cv2.erode(soft, inwards)), cv2.dilate(soft, outwards))[inner]
        share = regridded(hardness, over, tile, line.shape) * np.float32(strength / 255)
        rgba[window(tile)][..., 3] = cv2.blendLinear(line, soft[inner], share, 1 - share)


def _redrawn(alpha: Array, inset: float = 0) -> Array:
    """The edge smoothed by a Gaussian, moved inwards, and one pixel wide."""
    depths = _SMOOTHING * _DEPTHS
    table = (255 * (depths - inset + 0.5).clip(0, 1)).round().astype(np.uint8)
    return cv2.LUT(cv2.GaussianBlur(alpha, (0, 0), _SMOOTHING), table)


def _hardness(alpha: Array) -> tuple[Array, Array]:
    """From 0 to 255, where the edge is narrow and has a solid body beside it; and 255 times its length per pixel."""

    def around(values: Array) -> Array:
        return cv2.blur(shrunk(values, _CELL), (_CELLS, _CELLS))

    smooth = cv2.GaussianBlur(alpha, (0, 0), 2)
    length = cv2.magnitude(*(cv2.Sobel(smooth, cv2.CV_32F, *axis, scale=1 / 8) for axis in ((1, 0), (0, 1))))
    partial = cv2.multiply(alpha, ~alpha, scale=4 / 255, dtype=cv2.CV_32F)
    width = around(partial) / (around(length) + 0.01)
    narrow = cv2.convertScaleAbs(((_SOFT - width) / (_SOFT - _HARD)).clip(0, 1), alpha=255)
    narrow = cv2.resize(narrow, None, fx=_CELL, fy=_CELL)[: alpha.shape[0], : alpha.shape[1]]
    body = cv2.erode(cv2.inRange(alpha, 128, 255), np.ones((7, 7)))
    thin = cv2.subtract(cv2.inRange(alpha, 96, 255), cv2.dilate(body, np.ones((11, 11))))
    beside = cv2.subtract(cv2.dilate(body, np.ones((17, 17))), cv2.dilate(thin, np.ones((13, 13))))
    return cv2.min(narrow, cv2.blur(beside, (5, 5))), length
