"""Many boxes at once, as arrays (N, 4) of (y0, x0, y1, x1). Further columns are passed over."""

import numpy as np

from ellipselex.arrays import Array


def box_intersections(boxes: Array, others: Array) -> Array:
    """The area that each of the boxes shares with each of the others."""
    heights = np.minimum(boxes[:, None, 2], others[:, 2]) - np.maximum(boxes[:, None, 0], others[:, 0])
    widths = np.minimum(boxes[:, None, 3], others[:, 3]) - np.maximum(boxes[:, None, 1], others[:, 1])
    return np.maximum(heights, 0) * np.maximum(widths, 0)


def box_areas(boxes: Array) -> Array:
    return (boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1])


def box_f1(boxes: Array, others: Array) -> Array:
    return 2 * box_intersections(boxes, others) / (box_areas(boxes)[:, None] + box_areas(others) + 1e-6)
