"""The object alone: cropped, or as a sticker."""

import math

import cv2
import numpy as np
from numpy.typing import ArrayLike

from ellipselex.arrays import Array
from ellipselex.geometry import bounding_box, window
from ellipselex.uses.result import Result
from ellipselex.uses.subject import Photograph, cut_out, depth_in, lay_over, straight

_BORDER, _LEAST_BORDER = 0.03, 3  # of the object's longer side, and in pixels
_ROUNDING = 0.8  # in borders: the radius of the tightest inward curve that a sticker's edge takes
_FINEST = 12  # pixels to a border's width are enough to work out its shape
_VISIBLE = 48  # the alpha from which a hair gets a border


def crop(image: Photograph, mask: ArrayLike) -> Result:
    """The object on a transparent ground, cropped to it. The arguments are those of `use`."""
    picture, subject = cut_out(image, mask)
    return Result.of(picture, subject.pixels, "cut-out")


def sticker(image: Photograph, mask: ArrayLike) -> Result:
    """The object within a smooth white border, on a transparent ground. The arguments are those of `use`."""
    picture, subject = cut_out(image, mask)
    border = max(_BORDER * max(subject.pixels.shape), _LEAST_BORDER)
    pad = math.ceil((1.5 + _ROUNDING) * border)
    rgba = cv2.copyMakeBorder(subject.pixels, pad, pad, pad, pad, cv2.BORDER_CONSTANT, value=(0, 0, 0, 0))
    paper = _paper(rgba[..., 3], border)
    kept = window(bounding_box(np.maximum(paper, rgba[..., 3]) > 0))
    pixels = cv2.merge([paper[kept]] * 4)
    lay_over(pixels, rgba[kept])
    return Result.of(picture, straight(pixels), "sticker")


def _paper(alpha: Array, border: float) -> Array:
    """The alpha of a sticker's paper: the object grown by more than its border, and shrunk again by the excess."""
    factor = max(border / _FINEST, 1)
    solid = (alpha >= min(_VISIBLE, alpha.max())) * np.uint8(255)
    outside = cv2.resize(solid, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA) == 0
    grown = depth_in(outside) <= (1 + _ROUNDING) * border / factor
    depth = cv2.GaussianBlur(depth_in(grown), (0, 0), 0.15 * border / factor) * factor - _ROUNDING * border
    # The depth is enlarged, and not the paper's alpha, so that its edge is one pixel soft at any size.
    depth = cv2.resize(depth, alpha.shape[::-1], interpolation=cv2.INTER_LINEAR)
    return cv2.convertScaleAbs(np.clip(depth, 0, 1, out=depth), alpha=255)
