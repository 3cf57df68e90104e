"""A label map drawn over its image."""

import cv2
import numpy as np

from ellipselex.arrays import Array, Image
from ellipselex.region_metrics import boundaries

_TINT = 0.45
_HUE_STEP = 0.618034  # the golden ratio keeps near numbers far apart in hue


def overlay(pixels: Image, labels: Array, *, clear_zero: bool) -> Image:
    """Each label tinted and outlined in a colour of its own. With `clear_zero`, label 0 is left as it is."""
    hues = (np.arange(labels.max() + 1) * _HUE_STEP + 0.86) % 1 * 180
    shades = np.stack([hues, np.full_like(hues, 215), np.full_like(hues, 255)], axis=1)
    colours = cv2.cvtColor(shades.astype(np.uint8)[None], cv2.COLOR_HSV2RGB)[0][labels]
    drawn = cv2.addWeighted(pixels, 1 - _TINT, colours, _TINT, 0)
    width = 1 + max(labels.shape) // 1000
    outlines = cv2.dilate(boundaries(labels).view(np.uint8), np.ones((width, width), np.uint8))
    cv2.copyTo(colours, outlines, drawn)
    if clear_zero:
        cv2.copyTo(pixels, (labels == 0).view(np.uint8), drawn)
    return np.asarray(drawn, dtype=np.uint8)
