"""Random numbers and smooth random fields."""

import math

import cv2
import numpy as np
from numpy.random import Generator

from ellipselex.arrays import Array


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def smooth_noise(rng: Generator, side: int, wavelength: float) -> Array:
    """A square field with a standard deviation of about 1, which changes over about `wavelength` pixels."""
    knots = rng.standard_normal((int(side / wavelength) + 2,) * 2, dtype=np.float32)
    return cv2.resize(knots, (side, side), interpolation=cv2.INTER_CUBIC)


def blurred(values: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(values, (0, 0), sigma)


def signed_depth(mask: Array) -> Array:
    """The distance from a mask's edge, which is positive inside."""
    inside, outside = (cv2.distanceTransform(side.view(np.uint8), cv2.DIST_L2, 5) for side in (mask, ~mask))
    return np.where(mask, inside - 0.5, 0.5 - outside).clip(-200, 200)
