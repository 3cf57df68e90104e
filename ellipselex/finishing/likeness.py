"""Whether parts of a picture have the colours of an object or of its background."""

import numpy as np

from ellipselex.arrays import Array, Image, Mask

EVEN = 0.35  # the likeness that favours neither side. It is under a half because a rough mask holds some background
_BINS = 16  # for each channel


def background_likeness(image: Image, mask: Mask) -> Array:
    """For each pixel, from 0 to 1, how much commoner its colour is outside the mask than inside."""
    levels = image // np.uint8(256 // _BINS)
    bins = (levels[..., 0].astype(np.uint16) * _BINS + levels[..., 1]) * _BINS + levels[..., 2]
    inside, outside = (np.bincount(bins[side], minlength=_BINS**3) / max(side.sum(), 1) for side in (mask, ~mask))
    return (outside / (inside + outside + 1e-9)).astype(np.float32)[bins]


def mean_likeness(likeness: Array, labels: Array, areas: Array) -> Array:
    """The mean for each of a mask's `pieces`."""
    within = labels > 0
    return np.bincount(labels[within], likeness[within], len(areas)) / np.maximum(areas, 1)
