"""The cells on which a mask's flaws are weighed: fine on the mask, and ever coarser out to the picture's border."""

import math

import cv2
import numpy as np

from ellipselex.arrays import Array, Box, FloatBox, Mask
from ellipselex.geometry import Patch

_ACROSS_OBJECT, _ACROSS_BOX = 64, 120  # cells to the square root of the mask's area, and at most to that of its box
_MARGIN = 5  # fine cells beyond the box
_GROWTH = 1.08  # of each further cell over the one before


class Grid:
    """Rows and columns that cover the whole picture.

    Attributes:
        step: the side of a fine cell, in pixels.
        edges: for rows and for columns, the pixel at which each begins, and the picture's end.
        centres: the pixel at which each row and each column is sampled.
        areas: each cell's area, as a share of the mask's.
        inside: which cells are in the mask.
    """

    def __init__(self, mask: Patch) -> None:
        area = np.count_nonzero(mask.pixels)
        self.mask = mask
        self.step = max(1.0, math.sqrt(area) / _ACROSS_OBJECT, math.sqrt(mask.pixels.size) / _ACROSS_BOX)
        self.edges = [_edges(mask.box[axis], mask.box[axis + 2], mask.shape[axis], self.step) for axis in (0, 1)]
        self.centres = [(edges[:-1] + edges[1:]) // 2 for edges in self.edges]
        self.areas = (np.outer(*map(np.diff, self.edges)) / area).astype(np.float32)
        self.shape = self.areas.shape[0], self.areas.shape[1]
        self.inside = self.cells(mask)

    def sampled(self, patch: Patch) -> Patch:
        """A patch of the picture as a patch of cells. Its box need not be tight."""
        ys, xs = self.centres
        (top, bottom), (left, right) = (
            ys.searchsorted(patch.box[::2]).tolist(),
            xs.searchsorted(patch.box[1::2]).tolist(),
        )
        pixels = patch.pixels[ys[top:bottom] - patch.box[0]].take(xs[left:right] - patch.box[1], axis=1)
        return Patch((top, left, bottom, right), pixels, self.shape)

    def touched(self, patch: Patch) -> Patch:
        """The cells that hold any pixel of a patch, however small."""
        cells, places = np.zeros(self.shape, dtype=bool), np.argwhere(patch.pixels) + patch.box[:2]
        cells[tuple(self.edges[axis].searchsorted(places[:, axis], "right") - 1 for axis in (0, 1))] = True
        return Patch.of(cells)

    def cells(self, patch: Patch) -> Mask:
        return self.sampled(patch).mask()

    def values(self, values: Array, over: FloatBox, outside: float) -> Array:
        """Samples values that are spread evenly over a box of the picture."""
        ys, xs = (
            (centres + 0.5 - over[axis]) * values.shape[axis] / (over[axis + 2] - over[axis]) - 0.5
            for axis, centres in enumerate(self.centres)
        )
        across, down = np.meshgrid(xs.astype(np.float32), ys.astype(np.float32))
        sampled = cv2.remap(values, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        sampled[(ys < -1) | (ys > values.shape[0])] = sampled[:, (xs < -1) | (xs > values.shape[1])] = outside
        return sampled

    def pixels(self, cells: Mask, box: Box) -> Mask:
        """Cells as the pixels of a box of the picture."""
        rows, columns = (
            edges.searchsorted(np.arange(box[axis], box[axis + 2]), "right") - 1
            for axis, edges in enumerate(self.edges)
        )
        return cells[rows].take(columns, axis=1)


def _edges(low: int, high: int, length: int, step: float) -> Array:
    fine = low + step * np.arange(-_MARGIN, math.ceil((high - low) / step) + _MARGIN + 1)
    farther = step * np.cumsum(_GROWTH ** np.arange(1, math.log(length + 1, _GROWTH) + 1))
    return np.unique(
        np.concatenate([[0, length], fine[0] - farther, fine, fine[-1] + farther]).clip(0, length).astype(int)
    )
