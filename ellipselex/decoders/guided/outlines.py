"""Masks summarised so that hundreds can be compared, or asked a question, in one array operation."""

from collections.abc import Sequence
from functools import cached_property

import cv2
import numpy as np

from ellipselex.arrays import Array
from ellipselex.boxes import box_intersections
from ellipselex.geometry import Patch, window

_GRID = 48  # cells a side, over the mask's box
_SAMPLES = 96
_SAMPLE_RANKS = (np.arange(_SAMPLES) + 0.5) / _SAMPLES
_QUANTILES = np.array([0.3, 0.5, 0.7])

# Columns of a measurements array. Coordinates here run along pixel borders: pixel y spans y to y + 1.
BOX, MIDDLE, SPREAD, AREA = slice(0, 4), slice(4, 6), slice(6, 8), 8


class Outline:
    """A mask that is not empty, with a coarse grid and some sample points that stand for it.

    It keeps its pixels as bits, since the candidates of one picture would otherwise take 100 MB.
    """

    def __init__(self, patch: Patch) -> None:
        self.box, self._shape = patch.box, patch.shape
        self._bits = np.packbits(patch.pixels, axis=1)

    @property
    def patch(self) -> Patch:
        pixels = np.unpackbits(self._bits, axis=1, count=self.box[3] - self.box[1])
        return Patch(self.box, pixels.view(bool), self._shape)

    @cached_property
    def grid(self) -> Array:
        """Whether the mask covers the centre of each cell, inside a frame of empty cells."""
        framed = np.zeros((_GRID + 2, _GRID + 2), dtype=np.uint8)
        pixels = self.patch.pixels.view(np.uint8)
        framed[1:-1, 1:-1] = cv2.resize(pixels, (_GRID, _GRID), interpolation=cv2.INTER_NEAREST_EXACT)
        if np.count_nonzero(framed) < _SAMPLES:  # a thin shape slips between the centres
            framed[1:-1, 1:-1] = cv2.resize(pixels.astype(np.float32), (_GRID, _GRID), interpolation=cv2.INTER_AREA) > 0
        return framed

    @cached_property
    def samples(self) -> Array:
        """Points (y, x) spread evenly over the mask."""
        cells = np.flatnonzero(self.grid[1:-1, 1:-1])
        chosen = cells[(_SAMPLE_RANKS * cells.size).astype(int)]
        y0, x0, y1, x1 = self.box
        points = np.empty((_SAMPLES, 2), dtype=np.float32)
        points[:, 0] = y0 + (chosen // _GRID + 0.5) * ((y1 - y0) / _GRID)
        points[:, 1] = x0 + (chosen % _GRID + 0.5) * ((x1 - x0) / _GRID)
        return points

    @cached_property
    def measurements(self) -> Array:
        """The box, the median (y, x), the length on each axis of an even bar as dense in the middle, the area."""
        box, samples = self.box, self.samples
        low, middle, high = np.sort(samples, axis=0)[(_QUANTILES * _SAMPLES).astype(int)].tolist()
        spread = [max((high[axis] - low[axis]) / 0.4, 1) for axis in (0, 1)]
        return np.array([*box, *middle, *spread, np.count_nonzero(self.patch.pixels)], dtype=np.float32)


def measured(outlines: Sequence[Outline]) -> Array:
    return np.array([outline.measurements for outline in outlines], dtype=np.float32).reshape(-1, AREA + 1)


def together(outlines: Sequence[Outline]) -> Patch:
    """The union of one or more outlines."""
    boxes = np.array([outline.box for outline in outlines])
    corner = boxes[:, :2].min(axis=0)
    union = np.zeros(boxes[:, 2:].max(axis=0) - corner, dtype=bool)
    for outline, box in zip(outlines, boxes - np.tile(corner, 2), strict=True):
        union[window(box)] |= outline.patch.pixels
    return Patch.at(union, int(corner[0]), int(corner[1]), outlines[0].patch.shape)


class Stack:
    """Several outlines, stacked into arrays."""

    def __init__(self, outlines: Sequence[Outline]) -> None:
        self.measurements = measured(outlines)
        self.samples = np.array([outline.samples for outline in outlines]).reshape(-1, _SAMPLES, 2)
        self._cells = np.array([outline.grid for outline in outlines], dtype=np.uint8).ravel()

    def covers(self, which: Array, ys: Array, xs: Array) -> Array:
        """1 where the outlines numbered `which` (N,) cover the points (N, ...), and 0 elsewhere."""
        y0, x0, y1, x1 = self.measurements[which, BOX].T.reshape(4, -1, *[1] * (ys.ndim - 1))
        rows = np.clip((ys - y0) * (_GRID / (y1 - y0)) + 1, 0, _GRID + 1).astype(np.int32)
        columns = np.clip((xs - x0) * (_GRID / (x1 - x0)) + 1, 0, _GRID + 1).astype(np.int32)
        return self._cells[(which.reshape(y0.shape) * (_GRID + 2) + rows) * (_GRID + 2) + columns]

    def intersections(self, first: int = 0, *, least_f1: float = 0.0) -> Array:
        """The area that each outline from `first` on shares with each of all, counted on the smaller one's samples.

        Pairs that cannot reach `least_f1` are left at 0.
        """
        boxes, areas = self.measurements[:, BOX], self.measurements[:, AREA]
        most = np.minimum(box_intersections(boxes[first:], boxes), np.minimum(areas[first:, None], areas))
        wanted = 2 * most > least_f1 * (areas[first:, None] + areas)
        wanted[:, first:] = np.tril(wanted[:, first:], -1)
        rows, columns = np.nonzero(wanted)
        row_is_smaller = areas[rows + first] < areas[columns]
        small, large = np.where(row_is_smaller, [rows + first, columns], [columns, rows + first])
        points = self.samples[small]
        shared = np.zeros(most.shape, dtype=np.float32)
        shared[rows, columns] = areas[small] * self.covers(large, points[..., 0], points[..., 1]).sum(axis=1) / _SAMPLES
        shared[:, first:] += shared[:, first:].T + np.diag(areas[first:])
        return shared

    def f1(self, first: int = 0, *, least: float = 0.0) -> Array:
        """The F1 of each outline from `first` on against every outline. Pairs that cannot reach `least` get 0."""
        areas = self.measurements[:, AREA]
        return 2 * self.intersections(first, least_f1=least) / (areas[first:, None] + areas)


def f1_with(outline: Outline, others: Sequence[Outline]) -> Array:
    return Stack([*others, outline]).f1(len(others))[0, :-1]
