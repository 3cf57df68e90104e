"""Carries an object on to the picture's border, which segmenters often stop a few pixels short of."""

import cv2
import numpy as np

from ellipselex.arrays import Box, Image, Mask, Shape

_DEPTH = 0.015  # of the box's longer side: the widest gap that is in doubt
_CLEARANCE = np.ones((7, 7), np.uint8)  # around the mask's edge, which may lie on either side of the true one


def reaching_the_border(image: Image, mask: Mask, box: Box, shape: Shape) -> Mask:
    """The mask with its narrow gaps along the border closed, unless the background runs on into them.

    `image` and `mask` cover a `box` of a picture of this `shape`.
    """
    mask, depth = mask.copy(), round(_DEPTH * max(mask.shape))
    at_border = box[0] == 0, box[3] == shape[1], box[2] == shape[0], box[1] == 0
    for turns in np.flatnonzero(at_border).tolist():
        rows, colours = np.rot90(mask, turns)[: 3 * depth], np.rot90(image, turns)[: 3 * depth]
        gaps = np.zeros(rows.shape, bool)
        gaps[:depth] = ~rows[:depth] & np.maximum.accumulate(rows[:depth][::-1])[::-1]
        if gaps.any():
            rows |= gaps & ~_flooded_by_background(colours, rows, ~rows & ~gaps)
    return mask


def _flooded_by_background(image: Image, inside: Mask, outside: Mask) -> Mask:
    """The watershed's choice: each open pixel joins the side from which it is reached across the weakest edges."""
    front, back = (cv2.erode(side.astype(np.uint8), _CLEARANCE) for side in (inside, outside))
    markers = np.pad(2 * front + back, 1).astype(np.int32)  # OpenCV leaves a frame of one pixel undecided
    cv2.watershed(cv2.copyMakeBorder(cv2.GaussianBlur(image, (0, 0), 1), 1, 1, 1, 1, cv2.BORDER_REPLICATE), markers)
    return np.isin(markers[1:-1, 1:-1], (0, 1))
