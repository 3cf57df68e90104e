"""The whole photograph, with the object blurred out beyond recovery."""

import math

import cv2
import numpy as np
from numpy.typing import ArrayLike

from ellipselex.arrays import Array, Mask
from ellipselex.geometry import bounding_box, padded, window
from ellipselex.images.levels import bands
from ellipselex.masks import pieces
from ellipselex.uses.result import Result
from ellipselex.uses.subject import Photograph, checked, depth_in, premultiplied, straight

# Lengths are in margins, of which one is this share of the square root of the object's area, or so many pixels.
_MARGIN, _LEAST_MARGIN = 0.05, 8
_CLOSING, _FADE, _BLUR = 4, 1.5, 2
_FINEST = 8  # pixels to a margin are enough to work out the shape
_LEVEL = 16  # the average is rounded to a multiple of this


def hide(image: Photograph, mask: ArrayLike) -> Result:
    """The photograph with the object blurred out. The arguments are those of `use`.

    A blur or a mosaic of the object's own pixels can be undone. So the object, its holes and a margin around it are
    first replaced by one rounded average colour, and only that is blurred, into the surroundings.
    """
    picture, mask = checked(image, mask)
    margin = max(_MARGIN * math.sqrt(np.count_nonzero(mask)), _LEAST_MARGIN)
    place = window(padded(bounding_box(mask), (1 + _FADE + 3 * _BLUR) * margin, (mask.shape[0], mask.shape[1])))
    pixels, factor = np.array(premultiplied(picture)), margin / _FINEST
    part = pixels[place]
    size, solid = (part.shape[1], part.shape[0]), mask[place] * np.uint8(255)
    small = math.ceil(size[0] / factor), math.ceil(size[1] / factor)
    beyond = _beyond_the_margin(cv2.resize(solid, small, interpolation=cv2.INTER_AREA) > 0)
    fade = np.clip(1 - beyond / _FADE, 0, 1)
    cover = cv2.resize(cv2.convertScaleAbs(fade**2 * (3 - 2 * fade), alpha=255), size, interpolation=cv2.INTER_LINEAR)
    cover = np.maximum(cover, solid)  # a speck can vanish at the reduced size
    average = np.array(cv2.mean(part, solid)[: part.shape[2]])
    np.copyto(part, np.minimum(np.rint(average / _LEVEL) * _LEVEL, 255).astype(np.uint8), where=cover[..., None] == 255)
    blurred = cv2.GaussianBlur(cv2.resize(part, small, interpolation=cv2.INTER_AREA), (0, 0), _BLUR * _FINEST)
    blurred = cv2.resize(blurred, size, interpolation=cv2.INTER_LINEAR)
    for rows in bands(part):
        weights = cover[rows] / np.float32(255)
        part[rows] = cv2.blendLinear(blurred[rows], part[rows], weights, 1 - weights)
    return Result.of(picture, straight(pixels), "blurred out")


def _beyond_the_margin(mask: Mask) -> Array:
    """How far each pixel lies outside the margin, in margins. The outline is rounded off, since it tells too."""
    pad = (_CLOSING + 1) * _FINEST
    around = pieces(depth_in(~np.pad(mask, pad)) > _CLOSING * _FINEST, connectivity=4)[0]
    closed = depth_in(around != around[0, 0]) > _CLOSING * _FINEST  # all but the outside, so holes are filled
    # Two pixels more allow for the reduced size.
    return (depth_in(~(closed[pad:-pad, pad:-pad] | mask)) - 2) / _FINEST - 1
