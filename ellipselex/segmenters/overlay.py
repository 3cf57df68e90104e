"""A label map drawn over its image."""

import cv2
import numpy as np

from ellipselex.arrays import Array, Image
from ellipselex.images.levels import in_bands
from ellipselex.region_metrics import boundaries

_TINT = 0.45
_HUE_STEP = 0.618034  # the golden ratio keeps near numbers far apart in hue


def overlay(pixels: Image, labels: Array, *, clear_zero: bool) -> Image:
    """Each label tinted and outlined in a colour of its own. With `clear_zero`, label 0 is left as it is."""
    hues = (np.arange(labels.max() + 1) * _HUE_STEP + 0.86) % 1 * 180
    shades = np.stack([hues, np.full_like(hues, 215), np.full_like(hues, 255)], axis=1)
    palette = cv2.cvtColor(shades.astype(np.uint8)[None], cv2.COLOR_HSV2RGB)[0]
    width, drawn = 1 + max(labels.shape) // 1000, np.empty_like(pixels)

    def draw(rows: slice) -> None:
        top = max(rows.start - width, 0)  # an outline reaches in from the rows around
        around = boundaries(labels[top : rows.stop + width]).view(np.uint8)
        outlines = cv2.dilate(around, np.ones((width, width), np.uint8))[rows.start - top : rows.stop - top]
        colours = palette.take(labels[rows], axis=0)
        band = cv2.copyTo(colours, outlines, cv2.addWeighted(pixels[rows], 1 - _TINT, colours, _TINT, 0))
        drawn[rows] = cv2.copyTo(pixels[rows], (labels[rows] == 0).view(np.uint8), band) if clear_zero else band

    in_bands(draw, labels)
    return drawn
