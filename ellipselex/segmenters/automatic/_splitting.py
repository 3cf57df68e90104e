"""The quadtree of an image."""

import cv2
import numpy as np

from ellipselex.arrays import Array
from ellipselex.classical.pixels import squared
from ellipselex.label_maps import renumbered


def blocks(colours: Array, tolerance: float, min_side: int) -> Array:
    """Squares, each quartered while its colours span more than the tolerance. The image's edges cut them short."""
    lowest, highest, side = colours, colours, 1
    uneven = [np.zeros(colours.shape[:2], dtype=bool)]  # for each size of block, from single pixels up
    while lowest.shape[:2] != (1, 1):
        lowest, highest = _halved(lowest, np.minimum), _halved(highest, np.maximum)
        uneven.append((squared(highest - lowest) > tolerance**2) & (side >= min_side))
        side *= 2
    labels, count = np.zeros((1, 1), dtype=np.int32), 1
    for parents, children in zip(uneven[:0:-1], uneven[-2::-1], strict=True):
        labels, split = (_doubled(values, children) for values in (labels, parents))
        added = int(np.count_nonzero(split))
        labels[split] = np.arange(count, count + added)
        count += added
    return renumbered(labels)


def _halved(values: Array, extreme: np.ufunc) -> Array:
    even = cv2.copyMakeBorder(values, 0, values.shape[0] % 2, 0, values.shape[1] % 2, cv2.BORDER_REPLICATE)
    rows = extreme(even[::2], even[1::2])
    return extreme(rows[:, ::2], rows[:, 1::2])


def _doubled(values: Array, like: Array) -> Array:
    return values.repeat(2, axis=0).repeat(2, axis=1)[: like.shape[0], : like.shape[1]]
