"""The part of a picture around an object, at the size at which its edge is worked on, and the way back."""

import math
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from ellipselex.arrays import Array, Box, Image, Mask, Shape
from ellipselex.geometry import bounding_box, padded, window
from ellipselex.memory import large_job

_MOST_PIXELS = 2_500_000  # of an object's box. A larger one is reduced, which keeps its hair within the edge's reach
_MARGIN = 32  # reduced pixels around the object, or fewer around a small one
_LARGE_PIXELS = 2_000_000
_TILE = 64
_NOISE = 30.0  # the variance of a colour, below which it says little about alpha


@dataclass(frozen=True)
class Reduction:
    """A box of the picture, and the whole number by which it is reduced."""

    box: Box
    factor: int

    @classmethod
    def around(cls, mask: Mask) -> Self:
        y0, x0, y1, x1 = tight = bounding_box(mask)
        factor = max(math.ceil(math.sqrt((y1 - y0) * (x1 - x0) / _MOST_PIXELS)), 1)
        margin = min(max(y1 - y0, x1 - x0) // 4 + 4, _MARGIN * factor)
        return cls(padded(tight, margin, (mask.shape[0], mask.shape[1])), factor)

    @property
    def shape(self) -> Shape:
        """The box's size before it is reduced."""
        return self.box[2] - self.box[0], self.box[3] - self.box[1]

    def turn(self) -> AbstractContextManager[None]:
        """Waits for other work that takes much memory, if this work does."""
        return large_job if self.shape[0] * self.shape[1] > _LARGE_PIXELS else nullcontext()

    def of(self, layer: Array) -> Array:
        """The box of a full-size uint8 array, reduced."""
        return shrunk(layer[window(self.box)], self.factor)

    def of_mask(self, mask: Mask) -> Mask:
        """The box of a full-size mask, reduced. A line that is thinner than a reduced pixel stays."""
        cover = shrunk(mask[window(self.box)].view(np.uint8) * np.uint8(255), self.factor)
        return (cover > 127) | ((cover > 0) & (cv2.dilate(cover, np.ones((3, 3))) <= 127))

    def restored(self, alpha: Array, small: Image, pixels: Image) -> Array:
        """A reduced uint8 alpha at the box's own size, with the detail that the full picture has over the `small` one.

        Around each pixel, alpha is taken to be linear in the colour, as in a guided filter (He et al. 2013).
        """
        if (factor := self.factor) == 1:
            return alpha
        large, pixels = enlarged_by(alpha, factor, self.shape), pixels[window(self.box)]
        for tile in edge_tiles(alpha, _TILE):
            around = padded(tile, 3, (alpha.shape[0], alpha.shape[1]))
            colours, opacity = small[window(around)].astype(np.float32), alpha[window(around)].astype(np.float32)
            opacities = cv2.merge([opacity] * 3)
            variance = summed(_mean(colours * colours) - _mean(colours) ** 2) + _NOISE
            slopes = (_mean(colours * opacities) - _mean(colours) * _mean(opacities)) / variance[..., None]
            place = window(_times(around, factor))
            shape = large[place].shape
            detail = pixels[place] - enlarged_by(colours, factor, shape)
            sharp = enlarged_by(opacity, factor, shape) + summed(enlarged_by(slopes, factor, shape) * detail)
            inner = window(_times(tuple(np.subtract(tile, 2 * around[:2])), factor))
            # Cubic curves overshoot a little, which must leave neither haze nor pinholes.
            large[window(_times(tile, factor))] = (1.04 * sharp[inner] - 4.6).clip(0, 255)
        return large


def shrunk(layer: Array, factor: int) -> Array:
    """The means of squares of pixels. The last row and column are repeated to fill their squares."""
    if factor == 1:
        return layer
    below, right = (-side % factor for side in layer.shape[:2])
    whole = cv2.copyMakeBorder(layer, 0, below, 0, right, cv2.BORDER_REPLICATE)
    return cv2.resize(whole, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)


def enlarged_by(layer: Array, factor: int, shape: tuple[int, ...]) -> Array:
    """The opposite of `shrunk`, for a layer that had this shape."""
    return cv2.resize(layer, None, fx=factor, fy=factor, interpolation=cv2.INTER_CUBIC)[: shape[0], : shape[1]]


def edge_tiles(alpha: Array, side: int) -> Iterator[Box]:
    """The squares of a grid in or beside which a uint8 alpha is neither all clear nor all opaque."""
    height, width = alpha.shape
    for top in range(0, height, side):
        for left in range(0, width, side):
            least, most, _, _ = cv2.minMaxLoc(
                alpha[max(top - 2, 0) : top + side + 2, max(left - 2, 0) : left + side + 2]
            )
            if most > 0 and least < 255:
                yield top, left, min(top + side, height), min(left + side, width)


def summed(colours: Array) -> Array:
    """The sum of three channels, which NumPy is slow at."""
    return cv2.transform(colours, np.ones((1, 3))).reshape(colours.shape[:2])


def _times(box: tuple[int, ...], factor: int) -> Box:
    return box[0] * factor, box[1] * factor, box[2] * factor, box[3] * factor


def _mean(values: Array) -> Array:
    return cv2.blur(values, (3, 3))
