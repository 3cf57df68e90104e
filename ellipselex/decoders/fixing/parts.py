"""The possible flaws of a mask: the connected pieces by which other masks differ from it."""

from collections.abc import Sequence
from enum import IntEnum
from functools import cached_property

import cv2
import numpy as np

from ellipselex.arrays import Array, Box, Mask
from ellipselex.boxes import box_areas, box_intersections
from ellipselex.decoders.fixing.grid import Grid
from ellipselex.decoders.fixing.sources import Origin, Source
from ellipselex.geometry import bounding_box, window

LEAST_SIZE = 0.003  # of the mask. A hole, a loose piece or a part in a close-up may be smaller.
_LEAST_DIFFERENCE = 0.001  # of a source from the mask
_LEAST_KEPT = 0.05  # of the mask, that a change must leave
_KIN = 0.6  # the F1 with the mask from which a source's pieces are also split at their necks
_FRINGE, _NECK = 2, 4  # cells: thinner differences are two tracings of one edge, or join two flaws
_PENS = {width: np.ones((width, width), np.uint8) for width in (_FRINGE, _NECK)}


class Cut(IntEnum):
    """How a part comes from its source."""

    ADDS = 0  # the source's pixels outside the mask are missing
    TAKES = 1  # its pixels inside the mask are extra
    KEEPS = 2  # the mask's pixels outside it are extra


class Parts:
    """Some K parts, each a run-length code over the grid, so that sums over all of them are one sparse product.

    Attributes:
        shared, source_sizes: for each source, its area within the mask and in all. Areas are shares of the mask's.
        source, cut, is_split: for each part, its source's number, its `Cut`, and whether it was split at its necks.
        is_missing: whether it lies outside the mask.
        sizes: its area.
        boxes: its box in the picture, (K, 4).
    """

    def __init__(self, grid: Grid, sources: Sequence[Source], close_ups: Sequence[Box] = ()) -> None:
        from scipy import sparse  # slow to import, and only fixing needs it

        self.grid, self.sources = grid, sources
        self.sampled = [grid.sampled(source.patch) for source in sources]
        self.shared, self.source_sizes = np.zeros((2, len(sources)))
        layers = self._differences()
        layer, rows, starts, stops, part = _runs([(top, left, cells) for _, _, _, top, left, cells in layers], grid)
        source, cut, pen = np.array([each[:3] for each in layers], dtype=int).reshape(-1, 3).T
        _, firsts, part = np.unique(np.where(pen[layer] == 1, -1 - layer, part), return_index=True, return_inverse=True)
        source, cut, pen = (each[layer[firsts]] for each in (source, cut, pen))
        count, width = len(firsts), grid.shape[1] + 1
        ends = np.concatenate([rows * width + stops, rows * width + starts])
        signs = np.repeat(np.array([1, -1], dtype=np.float32), len(rows))
        self._ends = sparse.csr_array((signs, (np.tile(part, 2), ends)), shape=(count, grid.shape[0] * width))
        boxes = np.tile(np.array([*grid.mask.shape, 0, 0])[:, None], count)
        for axis, (low, high) in enumerate(((rows, rows + 1), (starts, stops))):
            np.minimum.at(boxes[axis], part, grid.edges[axis][low])
            np.maximum.at(boxes[axis + 2], part, grid.edges[axis][high])
        sizes = self.sums(np.ones(grid.shape))
        is_close = (box_intersections(boxes.T, np.reshape(close_ups, (-1, 4))) > box_areas(boxes.T)[:, None] / 2).any(
            axis=1
        )
        fits = ((sizes >= LEAST_SIZE) | (pen == 1) | is_close) & ((cut == Cut.ADDS) | (sizes < 1 - _LEAST_KEPT))
        kept = np.flatnonzero(fits)
        self._ends, self.sizes, self.boxes = self._ends[kept], sizes[kept], boxes.T[kept]
        self.source, self.cut, self.is_split = source[kept], cut[kept], pen[kept] == _NECK
        self.is_missing = self.cut == Cut.ADDS

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def cores(self) -> Array:
        """The boxes (K, 4) that have the parts' centres and spreads."""
        places = (np.array(np.meshgrid(*self.grid.centres, indexing="ij")).T - self.grid.mask.box[:2]).T
        centres, squares = np.split(self.sums(np.concatenate([places, places**2])) / self.sizes[:, None], 2, axis=1)
        reach = np.sqrt(3 * np.maximum(squares - centres**2, 0)) + 0.5
        lows, highs = (centres + side * reach + 0.5 + self.grid.mask.box[:2] for side in (-1, 1))
        first, last = self.boxes[:, :2], self.boxes[:, 2:]
        return np.hstack([lows.clip(first, last - 1), highs.clip(first + 1, last)])

    def sums(self, values: Array) -> Array:
        """Each part's sum of values (rows, columns) or (N, rows, columns) times area: (K,) or (K, N)."""
        running = np.zeros((*values.shape[:-1], values.shape[-1] + 1))
        np.cumsum(values * self.grid.areas, axis=-1, out=running[..., 1:])
        return np.asarray(self._ends @ running.reshape(*values.shape[:-2], -1).T)

    def rim_means(self, values: Array) -> Array:
        """Each part's mean of values (rows, columns) at the left and right ends of its rows."""
        ends = abs(self._ends)
        return np.asarray(ends @ np.pad(values, ((0, 0), (0, 1))).ravel() / ends.sum(axis=1))

    def cells(self, numbers: Sequence[int] | Array) -> Mask:
        """Some parts as (N, rows, columns)."""
        ends = self._ends[np.asarray(numbers)].astype(np.int8).toarray().reshape(len(numbers), self.grid.shape[0], -1)
        return np.asarray(ends.cumsum(axis=2, dtype=np.int8)[..., :-1] < 0)

    def density(self, weights: Array) -> Array:
        """For each cell, the sum of the weights of the parts that hold it."""
        return np.asarray(-(weights @ self._ends).reshape(self.grid.shape[0], -1).cumsum(axis=1)[:, :-1])

    def _differences(self) -> list[tuple[int, Cut, int, int, int, Mask]]:
        """Each as its source, cut, least width, first row and column, and cells. It fills in the sources' areas."""
        grid, layers = self.grid, []
        own = bounding_box(grid.inside)
        for number, (source, cells) in enumerate(zip(self.sources, self.sampled, strict=True)):
            inside, areas = grid.inside[window(cells.box)], grid.areas[window(cells.box)]
            both = cells.pixels & inside
            size = self.source_sizes[number] = areas.sum(where=cells.pixels)
            shared = self.shared[number] = areas.sum(where=both)
            if source.origin == Origin.PIECE:  # it stays one part, however thin or scattered
                part = cells if size > LEAST_SIZE else grid.touched(source.patch)
                layers.append((number, Cut.ADDS if source.quality else Cut.TAKES, 1, *part.box[:2], part.pixels))
                continue
            found = []
            if size - shared >= _LEAST_DIFFERENCE:
                found.append((Cut.ADDS, cells.box, cells.pixels > inside))
            if _LEAST_DIFFERENCE <= shared < 0.85:
                found.append((Cut.TAKES, cells.box, both))
            if shared > (0.4 if source.origin == Origin.REGION else _LEAST_KEPT) and shared > 0.6 * min(size, 1):
                found.append((Cut.KEEPS, own, grid.inside[window(own)] > cells.within(own)))
            is_kin = 2 * shared / (1 + size) > _KIN and source.origin in (Origin.TRACING, Origin.LEVEL)
            for pen in (_FRINGE, _NECK) if is_kin else (_FRINGE,):
                layers += [(number, cut, pen, *box[:2], _opened(part, pen)) for cut, box, part in found]
        return layers


def _opened(cells: Mask, width: int) -> Mask:
    pen = _PENS[width]
    core = cv2.erode(cells.view(np.uint8), pen, anchor=(0, 0), borderValue=(0,))
    return cv2.dilate(core, pen, anchor=(width - 1, width - 1)).view(bool)


def _runs(layers: Sequence[tuple[int, int, Mask]], grid: Grid) -> tuple[Array, ...]:
    """The runs of all layers' connected pieces: each one's layer, row, first column, end and piece."""
    heights = np.array([len(cells) + 1 for _, _, cells in layers], dtype=int)
    begins = heights.cumsum() - heights
    # One tall image of all the layers is labelled far sooner than each by itself.
    tall = np.zeros((heights.sum() + 1, grid.shape[1] + 2), dtype=bool)
    for begin, (_, left, cells) in zip(begins.tolist(), layers, strict=True):
        tall[begin : begin + len(cells), left + 1 : left + 1 + cells.shape[1]] = cells
    labels = cv2.connectedComponents(tall.view(np.uint8), connectivity=4)[1]
    flat = tall.ravel()
    changes = np.flatnonzero(flat[1:] != flat[:-1])
    (rows, starts), stops = np.divmod(changes[::2], tall.shape[1]), changes[1::2] % tall.shape[1]
    layer = begins.searchsorted(rows, "right") - 1
    tops = np.array([top for top, _, _ in layers], dtype=int)
    return layer, rows - begins[layer] + tops[layer], starts, stops, labels[rows, starts + 1] - 1
