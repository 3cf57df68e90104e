"""Finds the changes to a mask that would make it something other than the object that the person approved."""

import math

import cv2
import numpy as np

from ellipselex.arrays import Array, Mask
from ellipselex.finishing.likeness import EVEN, mean_likeness
from ellipselex.masks import pieces

# Lengths are shares of the square root of the object's area, and areas are shares of that area.
_PART_RADIUS, _PART_AREA = 0.012, 0.005  # a substantial part holds such a disc, and is this large
_SMALL_AREA, _MOST_AREA = 0.02, 0.05  # of a part that may change sides on any evidence, and on strong evidence
_STRONG = 0.45  # how far past even the likeness then is. SAM alone cannot take it so far
_LIMB_LENGTH = 0.05  # a thin part that stands out this far is a limb, and no scrap
_HOLE_AREA = 0.0005
_LEAST_PIXELS = 2.0  # for each of those lengths, and the side of each area


def overreach(approved: Mask, changed: Mask, likeness: Array | None = None) -> Mask:
    """The places where a changed mask adds or loses a substantial part, loses a limb or a piece, or fills a hole.

    With each pixel's `likeness` to the background, a small part may change sides if its colours agree.
    """
    area = np.count_nonzero(approved)
    radius, length = (max(share * math.sqrt(area), _LEAST_PIXELS) for share in (_PART_RADIUS, _LIMB_LENGTH))
    added, lost = changed & ~approved, approved & ~changed
    places, parts = np.zeros_like(approved), np.zeros_like(approved)
    if (tips := lost & (_distance_to(changed) > length)).any():
        tips &= _distance_to(~approved) < length / 2  # the middle of a gap is as far from the changed mask
    for change, sign in (added, -1), (lost, 1):
        if (cores := _distance_to(~change) > radius).any():
            labels, areas = pieces(_distance_to(cores) <= radius)
            substantial = (areas >= _PART_AREA * area) | (np.bincount(labels[tips], minlength=len(areas)) > 0)
            substantial[0] = False
            parts |= substantial[labels]
            if likeness is not None:
                needed = np.where(areas > _SMALL_AREA * area, _STRONG, 0)
                agrees = sign * (mean_likeness(likeness, labels, areas) - EVEN) > needed
                substantial &= ~agrees | (areas > _MOST_AREA * area)
            if substantial.any():
                places |= _distance_to(substantial[labels]) <= radius  # with the corners that a disc misses
    if tips.any():
        tips &= _distance_to(parts) > radius  # those have been judged
        places |= pieces_touching(lost & (_distance_to(tips) <= 1.5 * length), tips)
    least = max(_HOLE_AREA * area, _LEAST_PIXELS**2)
    return places | mostly_gone(~approved, added, least) | mostly_gone(approved, lost, _PART_AREA * area)


def pieces_touching(mask: Mask, seeds: Mask) -> Mask:
    """The pieces of a mask that share a pixel with the seeds."""
    labels, areas = pieces(mask)
    touched = np.bincount(labels[mask & seeds], minlength=len(areas)) > 0
    return mask if touched[1:].all() else touched[labels]


def mostly_gone(mask: Mask, gone: Mask, least_area: float) -> Mask:
    """The pieces of a mask, from some area up, of which most is gone."""
    labels, areas = pieces(mask, connectivity=4)
    chosen = (areas >= least_area) & (np.bincount(labels[gone], minlength=len(areas)) > 0.6 * areas)
    return chosen[labels] if chosen.any() else np.zeros_like(mask)


def _distance_to(mask: Mask) -> Array:
    return cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 3)
