"""Dividing an image into regions, and measuring them and their borders. Labels run from 0 with no gaps."""

import cv2
import numpy as np

from ellipselex.arrays import Array
from ellipselex.classical.pixels import squared


def superpixels(colours: Array, count: int, *, compactness: float = 10, rounds: int = 5) -> Array:
    from skimage.segmentation import slic

    span = float(np.ptp(colours)) or 1  # slic divides the colours by this
    return slic(colours, count, compactness / span, rounds, convert2lab=False, start_label=0, min_size_factor=0.25)


def linked(colours: Array, tolerance: float) -> Array:
    """The regions within which one can go from pixel to pixel by steps of colour no larger than the tolerance."""
    # Pixels lie at the even places of a grid twice as fine, and their links between them.
    grid = np.zeros((2 * colours.shape[0] - 1, 2 * colours.shape[1] - 1), dtype=np.uint8)
    grid[::2, ::2] = 1
    grid[1::2, ::2] = squared(np.diff(colours, axis=0)) <= tolerance**2
    grid[::2, 1::2] = squared(np.diff(colours, axis=1)) <= tolerance**2
    return cv2.connectedComponents(grid, connectivity=4)[1][::2, ::2] - 1


def sums(labels: Array, values: Array) -> Array:
    """(labels, channels): each label's total of values that have one more axis."""
    flat = labels.ravel().astype(np.intp)
    return np.stack([np.bincount(flat, channel) for channel in values.reshape(len(flat), -1).T], axis=1)


def means(labels: Array, values: Array) -> Array:
    return sums(labels, values) / np.bincount(labels.ravel())[:, None]


def at_borders(labels: Array, values: Array) -> Array:
    """(2, N): the values on both sides, wherever two pixels above or beside each other differ in their labels."""
    found = []
    for one, other in (np.s_[:-1], np.s_[1:]), (np.s_[:, :-1], np.s_[:, 1:]):
        meet = labels[one] != labels[other]
        found.append(np.stack([values[one][meet], values[other][meet]]))
    return np.hstack(found)


def borders(labels: Array, strengths: Array | float = 0) -> tuple[Array, Array]:
    """Each pair of regions that touch (2, B), and the length and summed strength of their border (2, B).

    `strengths` has a value for each place that `at_borders` gives.
    """
    ends = at_borders(labels, labels)
    return pooled(ends, np.stack(np.broadcast_arrays(np.ones(ends.shape[1]), strengths)))


def pooled(ends: Array, values: Array) -> tuple[Array, Array]:
    """Each pair of different ends (2, N) once, the lower end first, with the sums of its values (V, N)."""
    apart = ends[0] != ends[1]
    one, other = (end[apart].astype(np.int64) for end in ends)
    keys, which = np.unique(np.minimum(one, other) << 32 | np.maximum(one, other), return_inverse=True)
    return np.stack(np.divmod(keys, 2**32)), np.array([np.bincount(which, row[apart]) for row in values])
