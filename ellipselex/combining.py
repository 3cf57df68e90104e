"""Adding one mask to another with no seam, and subtracting one with no sliver."""

import math

import cv2
import numpy as np

from ellipselex.arrays import Mask
from ellipselex.geometry import bounding_box, padded, window
from ellipselex.masks import pieces

_SEAM, _LEAST_SEAM = 0.01, 2  # half the widest gap that is a seam: of the square root of the area, and in pixels
_SCRAP = 0.02  # of what is left: a smaller piece that a subtraction cuts loose goes too


def joined(mask: Mask, part: Mask) -> Mask:
    """The union, with the thin gap filled where the two touch. Gaps elsewhere in either stay."""
    return _joined(mask, part, _seam_radius(mask | part))


def subtracted(mask: Mask, part: Mask) -> Mask:
    """The mask without the part, the thin rim that it would leave along the part, and the scraps that it cuts loose."""
    if not (mask & part).any():
        return mask.copy()
    left = ~_joined(~mask, part, _seam_radius(mask))  # a sliver is a seam between the part and the background
    crop = left[place := window(padded(bounding_box(mask), 1, (mask.shape[0], mask.shape[1])))]
    labels, areas = pieces(crop)
    cut = np.zeros(len(areas), dtype=bool)
    cut[labels[_grown(mask[place] > crop, 1)]] = True
    crop[(cut & (areas < _SCRAP * areas.sum()))[labels]] = False
    return left


def _seam_radius(mask: Mask) -> int:
    return max(round(_SEAM * math.sqrt(np.count_nonzero(mask))), _LEAST_SEAM)


def _joined(mask: Mask, part: Mask, radius: int) -> Mask:
    union = mask | part
    if not part.any():
        return union
    place = window(padded(bounding_box(part), 4 * radius + 1, (mask.shape[0], mask.shape[1])))
    closed = ~_grown(~_grown(union[place], radius), radius)
    # Only where the part brings something new: where it merely repeats the mask, the mask's own gaps are real.
    union[place] |= closed & _grown(mask[place], 2 * radius) & _grown(part[place] > mask[place], 2 * radius)
    return union


def _grown(mask: Mask, radius: int) -> Mask:
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE if radius > 1 else cv2.MORPH_RECT, (2 * radius + 1,) * 2)
    return cv2.dilate(mask.view(np.uint8), disc).view(bool)
