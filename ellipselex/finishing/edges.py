"""Runs the edge network in tiles along a mask's edge, so that the work grows with the outline and not the area."""

from collections.abc import Iterator

import cv2
import numpy as np

from ellipselex.arrays import Array, Box, Image, Mask
from ellipselex.geometry import window
from ellipselex.models.edges import edge_network

_CELL = 8  # tiles are placed on a grid of this many pixels
REACH = 24  # the pixels on each side of the edge that may change
_CORE, _CONTEXT = 128, 16  # a tile answers for its core, and sees this much more on each side
_SIZE_STEP = 32  # a small object's tile is smaller, in steps, since the runtime prepares for each shape
_FLOOR = 0.02  # alpha this near to 0 or 1 is taken to be there, so that no haze is left


def edge_alpha(image: Image, mask: Mask, doubt: float) -> Array:
    """The uint8 alpha of an object whose mask may be off by about `doubt` pixels."""
    height, width = mask.shape
    core = [min(_CORE, side + -side % _SIZE_STEP) for side in mask.shape]
    borders = _CONTEXT, _CONTEXT + -height % _SIZE_STEP, _CONTEXT, _CONTEXT + -width % _SIZE_STEP
    framed, cover = (cv2.copyMakeBorder(each, *borders, cv2.BORDER_REFLECT) for each in (image, mask.view(np.uint8)))
    fade = np.outer(*(_fade(side) for side in core))
    doubts = np.full((1, 1, 1, 1), doubt, np.float32)
    change, weight = np.zeros((2, *cover.shape), np.float32)
    near, network = _near_the_edge(cover[_CONTEXT:-_CONTEXT, _CONTEXT:-_CONTEXT]), edge_network()
    for tile in map(window, _tiles(near, core[0] // _CELL, core[1] // _CELL)):
        colours, rough = framed[tile].transpose(2, 0, 1).astype(np.float32, order="C"), cover[tile].astype(np.float32)
        [alpha] = network(colours[None] / 255, rough[None, None], doubts)
        change[tile] += fade * (((alpha[0, 0] - _FLOOR) / (1 - 2 * _FLOOR)).clip(0, 1) - rough)
        weight[tile] += fade
    inner = np.s_[_CONTEXT : _CONTEXT + height, _CONTEXT : _CONTEXT + width]
    allowed = cv2.resize(near.astype(np.float32), None, fx=_CELL, fy=_CELL)[:height, :width]
    return cv2.convertScaleAbs(cover[inner] + allowed * change[inner] / (weight[inner] + 1e-9), alpha=255)


def _fade(core: int) -> Array:
    """The weights across a tile, which fall towards its ends so that no seam shows."""
    places = np.arange(core + 2 * _CONTEXT, dtype=np.float32) + 0.5
    return np.minimum(np.minimum(places, places[::-1]) / (2 * _CONTEXT), 1) ** 2


def _near_the_edge(cover: Array) -> Mask:
    """The cells within reach of the edge."""
    edge = cv2.morphologyEx(cover, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) * np.uint8(255)
    cells = cv2.resize(edge, None, fx=1 / _CELL, fy=1 / _CELL, interpolation=cv2.INTER_AREA)
    return cv2.dilate(cells, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * REACH // _CELL + 1,) * 2)) > 0


def _tiles(cells: Mask, rows: int, columns: int) -> Iterator[Box]:
    """Few tiles whose cores cover the cells. Each begins at the first open cell's row, where it covers the most."""
    left = cells.copy()
    while left.any():
        row, column = divmod(int(left.argmax()), left.shape[1])
        y = min(row, len(left) - rows)
        starts = range(max(column - columns + 1, 0), min(column, left.shape[1] - columns) + 1)
        x = max(starts, key=lambda start: np.count_nonzero(left[y : y + rows, start : start + columns]))
        left[y : y + rows, x : x + columns] = False
        yield y * _CELL, x * _CELL, (y + rows) * _CELL + 2 * _CONTEXT, (x + columns) * _CELL + 2 * _CONTEXT
