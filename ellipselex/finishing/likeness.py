"""Whether parts of a picture have the colours of an object or of its background."""

import numpy as np

from ellipselex.arrays import Array, Image, Mask

EVEN = 0.35  # the likeness that favours neither side. It is under a half because a rough mask holds some background
_BINS = 16  # for each channel


def background_likeness(image: Image, *masks: Mask) -> Array:
    """For each pixel, from 0 to 1, how much commoner its colour is outside the masks than inside.

    Pixels on which the masks differ are left out, or a disputed part would vouch for itself.
    """
    levels = image // np.uint8(256 // _BINS)
    bins = (levels[..., 0].astype(np.uint16) * _BINS + levels[..., 1]) * _BINS + levels[..., 2]
    sides = np.logical_and.reduce(masks), ~np.logical_or.reduce(masks)
    inside, outside = (np.bincount(bins[side], minlength=_BINS**3) / max(side.sum(), 1) for side in sides)
    return ((outside + 1e-9 * EVEN) / (inside + outside + 1e-9)).astype(np.float32)[bins]


def mean_likeness(likeness: Array, labels: Array, areas: Array) -> Array:
    """The mean for each of a mask's `pieces`."""
    within = labels > 0
    return np.bincount(labels[within], likeness[within], len(areas)) / np.maximum(areas, 1)
