"""The part of a picture around an object, at the size at which its edge is worked on."""

import math
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from ellipselex.arrays import Array, Box, Mask, Shape
from ellipselex.geometry import bounding_box, padded, window

_MOST_PIXELS = 3_000_000  # of an object's box. A larger one is reduced, so that its hair stays within the edge's reach
_MARGIN = 32  # reduced pixels around the object


@dataclass(frozen=True)
class Reduction:
    """A box of the picture, and the whole number by which it is reduced."""

    box: Box
    factor: int

    @classmethod
    def around(cls, mask: Mask) -> Self:
        y0, x0, y1, x1 = tight = bounding_box(mask)
        factor = max(math.ceil(math.sqrt((y1 - y0) * (x1 - x0) / _MOST_PIXELS)), 1)
        return cls(padded(tight, _MARGIN * factor, (mask.shape[0], mask.shape[1])), factor)

    @property
    def shape(self) -> Shape:
        """The box's size before it is reduced."""
        return self.box[2] - self.box[0], self.box[3] - self.box[1]

    def of(self, layer: Array) -> Array:
        """The box of a full-size uint8 array, reduced. A mask becomes 0 to 255."""
        crop = layer[window(self.box)]
        crop = crop.view(np.uint8) * np.uint8(255) if crop.dtype == bool else crop
        if self.factor == 1:
            return crop
        below, right = (-side % self.factor for side in self.shape)
        whole = cv2.copyMakeBorder(crop, 0, below, 0, right, cv2.BORDER_REPLICATE)
        return cv2.resize(whole, None, fx=1 / self.factor, fy=1 / self.factor, interpolation=cv2.INTER_AREA)

    def restored(self, reduced: Array) -> Array:
        """A reduced array at the box's own size."""
        if self.factor == 1:
            return reduced
        large = cv2.resize(reduced, None, fx=self.factor, fy=self.factor, interpolation=cv2.INTER_CUBIC)
        return large[: self.shape[0], : self.shape[1]]
