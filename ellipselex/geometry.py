"""Boxes, ellipses and masks kept as crops. Pixel (y, x) has its centre at the coordinates (y, x)."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from ellipselex.arrays import Array, Box, Mask, Shape


def window(box: Box) -> tuple[slice, slice]:
    """The index that cuts a box out of an image."""
    return slice(box[0], box[2]), slice(box[1], box[3])


def bounding_box(mask: Mask) -> Box:
    """The tightest box around a mask; (0, 0, 0, 0) for an empty one."""
    rows = np.flatnonzero(mask.any(axis=1))
    if not rows.size:
        return 0, 0, 0, 0
    columns = np.flatnonzero(mask[rows[0] : rows[-1] + 1].any(axis=0))
    return int(rows[0]), int(columns[0]), int(rows[-1]) + 1, int(columns[-1]) + 1


def padded(box: tuple[float, float, float, float], margin: float, shape: Shape) -> Box:
    """A box grown by a margin in pixels and cut to the image, of which it keeps at least one pixel."""
    y0 = min(max(math.floor(box[0] - margin), 0), shape[0] - 1)
    x0 = min(max(math.floor(box[1] - margin), 0), shape[1] - 1)
    y1 = max(min(math.ceil(box[2] + margin), shape[0]), y0 + 1)
    x1 = max(min(math.ceil(box[3] + margin), shape[1]), x0 + 1)
    return y0, x0, y1, x1


@dataclass(frozen=True, eq=False)
class Patch:
    """A mask kept as its bounding box and the pixels within, so that it costs what the object does."""

    box: Box
    pixels: Mask
    shape: Shape  # of the whole image

    @classmethod
    def of(cls, mask: Mask) -> Self:
        return cls.at(mask, 0, 0, (mask.shape[0], mask.shape[1]))

    @classmethod
    def at(cls, crop: Mask, top: int, left: int, shape: Shape) -> Self:
        """From a crop whose first pixel lies at (top, left) of an image."""
        y0, x0, y1, x1 = inner = bounding_box(crop)
        return cls((top + y0, left + x0, top + y1, left + x1), crop[window(inner)].copy(), shape)

    @classmethod
    def rectangle(cls, box: Box, shape: Shape) -> Self:
        return cls(box, np.broadcast_to(np.True_, (box[2] - box[0], box[3] - box[1])), shape)

    def within(self, box: Box) -> Mask:
        """The mask's pixels inside another box."""
        out = np.zeros((box[2] - box[0], box[3] - box[1]), dtype=bool)
        top, left = self.box[:2]
        y0, x0, y1, x1 = max(box[0], top), max(box[1], left), min(box[2], self.box[2]), min(box[3], self.box[3])
        if y0 < y1 and x0 < x1:
            shared = self.pixels[y0 - top : y1 - top, x0 - left : x1 - left]
            out[y0 - box[0] : y1 - box[0], x0 - box[1] : x1 - box[1]] = shared
        return out

    def mask(self) -> Mask:
        return self.within((0, 0, *self.shape))

    def same_as(self, other: "Patch") -> bool:
        """Whether two tightly boxed patches hold the same pixels."""
        return self.box == other.box and np.array_equal(self.pixels, other.pixels)

    def difference(self, other: "Patch") -> "Patch":
        """The pixels that are in one and not in the other."""
        return Patch.of(self.mask() ^ other.mask())

    def overlap(self, other: "Patch") -> int:
        """How many pixels are in both."""
        return int(np.count_nonzero(self.pixels & other.within(self.box)))

    def iou(self, other: "Patch") -> float:
        shared = self.overlap(other)
        return shared / max(int(np.count_nonzero(self.pixels) + np.count_nonzero(other.pixels)) - shared, 1)

    def sampled(self, shape: Shape) -> Self:
        """The mask in a resized copy of its image, by nearest-neighbour sampling."""
        ys, xs = ((2 * np.arange(small) + 1) * own // (2 * small) for small, own in zip(shape, self.shape, strict=True))
        (top, bottom), (left, right) = ys.searchsorted(self.box[::2]).tolist(), xs.searchsorted(self.box[1::2]).tolist()
        return self.at(self.pixels[ys[top:bottom] - self.box[0]][:, xs[left:right] - self.box[1]], top, left, shape)


class Ellipse(NamedTuple):
    """An ellipse with its centre at (y, x)."""

    y: float
    x: float
    angle: float  # radians, from +x toward +y
    semi_major: float  # pixels
    ratio: float  # minor axis over major axis

    @classmethod
    def from_moments(cls, mask: Mask) -> Self:
        """The ellipse with the centre and second moments of a mask that is not empty."""
        points = np.argwhere(mask)
        centre = points.mean(axis=0)
        # A pixel is a unit square, whose own variance is 1/12.
        variances, axes = np.linalg.eigh(np.cov(points.T, bias=True) + np.eye(2) / 12)
        angle = math.atan2(axes[0, 1], axes[1, 1]) % math.pi
        minor, major = np.sqrt(variances).tolist()
        return cls(float(centre[0]), float(centre[1]), angle, 2 * major, minor / major)

    @classmethod
    def in_box(cls, box: tuple[float, float, float, float]) -> Self:
        """The upright ellipse that fills a box."""
        y0, x0, y1, x1 = box
        minor, major = sorted((y1 - y0, x1 - x0))
        return cls(
            (y0 + y1 - 1) / 2, (x0 + x1 - 1) / 2, math.pi / 2 if y1 - y0 > x1 - x0 else 0, major / 2, minor / major
        )

    def scaled(self, factor: float) -> Self:
        return self._replace(semi_major=self.semi_major * factor)

    def radii(self, shape: Shape) -> Array:
        """How far out each pixel lies: 0 at the centre, and 1 on the ellipse."""
        ys = np.arange(shape[0], dtype=np.float32)[:, None] - self.y
        xs = np.arange(shape[1], dtype=np.float32) - self.x
        sin, cos = math.sin(self.angle), math.cos(self.angle)
        return np.sqrt((xs * cos + ys * sin) ** 2 + ((ys * cos - xs * sin) / self.ratio) ** 2) / self.semi_major

    def mask(self, shape: Shape) -> Mask:
        """The pixels whose centres lie inside."""
        starts, stops = ellipse_spans(self, np.arange(shape[0]), shape[1])
        columns = np.arange(shape[1], dtype=starts.dtype)
        return (columns >= starts[:, None]) & (columns < stops[:, None])


def ellipse_spans(ellipses: ArrayLike, rows: Array, width: int) -> tuple[Array, Array]:
    """The half-open run of columns that each ellipse (..., 5) covers in each row (R,): starts and stops, (..., R).

    This is the one definition of an ellipse's pixels. With it, overlaps are counted without drawing.
    """
    fields = np.asarray(ellipses, dtype=float)
    y, x, angle, major, ratio = (fields[..., index, None] for index in range(5))
    sin, cos, minor = np.sin(angle), np.cos(angle), major * ratio
    half_height_squared = (major * sin) ** 2 + (minor * cos) ** 2
    below = rows - y
    room = half_height_squared - below * below
    half = np.sqrt(np.maximum(room, 0)) * (major * minor / half_height_squared)
    middle = x + below * (sin * cos * (major**2 - minor**2) / half_height_squared)
    starts = np.minimum(np.maximum(np.ceil(middle - half), 0), width)
    stops = np.minimum(np.maximum(np.floor(middle + half) + 1, starts), width)
    return starts.astype(np.int32), np.where(room < 0, starts, stops).astype(np.int32)
