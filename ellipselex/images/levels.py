"""Bringing samples of any depth to 8 bits."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from ellipselex.arrays import Array, Mask

HOT_PIXEL_FACTOR = 4  # lone pixels that widen the range this many times over are left out of it


def bands(array: Array) -> Iterator[slice]:
    """Runs of rows, so that arithmetic in floats needs little memory however large the image."""
    rows = max(2, 2**17 // array.shape[1])
    return (slice(top, top + rows) for top in range(0, len(array), rows))


def in_bands(work: Callable[[slice], None], array: Array) -> None:
    """Call `work` with each of the `bands`, on all cores if there are enough of them to gain by it."""
    if len(runs := list(bands(array))) < 16:
        for rows in runs:
            work(rows)
        return
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        list(pool.map(work, runs))


def full_scale(samples: Array) -> int:
    """The number that stands for opaque, or for solid ink."""
    if samples.dtype.kind == "u" and samples.itemsize <= 4:
        return int(np.iinfo(samples.dtype).max)
    highest = np.max(samples, where=np.isfinite(samples), initial=0)
    return next((full for full in (1, 255) if highest < full + 1), 65535)


def by_type(samples: Array) -> Array:
    """For alpha and ink, whose numbers are shares of a full scale and so are never stretched."""
    return samples if samples.dtype == np.uint8 else _scaled(samples, 0, full_scale(samples), None)


def stretched(samples: Array, *, visible: Mask | None, no_data: float | None) -> Array:
    """(H, W, channels) with the range that they really use spread over 0 to 255, alike in every channel."""
    if samples.dtype == np.uint8 or samples.dtype == bool:
        return by_type(samples)
    low, high = _used_range(samples, visible, no_data)
    if not low < high:  # a blank image is black or mid grey
        low, high = (0, 2 * high) if high > 0 else (0, 1)
    return _scaled(samples, low, high, no_data)


def as_grey(samples: Array, no_data: float | None) -> Array:
    """(H, W) floats in the samples' own units, from grey or RGB. What was not measured is NaN."""
    weights = np.array([299, 587, 114] if samples.shape[2] == 3 else [1000])  # whole, so that grey stays exact
    grey = np.empty(samples.shape[:2], dtype=_floats(samples[:1], None).dtype)
    for rows in bands(samples):
        with np.errstate(over="ignore", invalid="ignore"):
            grey[rows] = _floats(samples[rows], no_data) @ weights / 1000
    return grey


def _used_range(samples: Array, visible: Mask | None, no_data: float | None) -> tuple[float, float]:
    extremes = []
    for rows in bands(samples):
        band = _floats(samples[rows], no_data)
        band[np.isinf(band)] = np.nan
        if visible is not None:
            band[~visible[rows]] = np.nan
        # The extremes of all pixels, and those that two neighbours reach together.
        pairs = (band, band), (band[1:], band[:-1]), (band[:, 1:], band[:, :-1])
        lows = [np.fmin.reduce(np.maximum(*pair), axis=None, initial=np.inf) for pair in pairs]
        highs = [np.fmax.reduce(np.minimum(*pair), axis=None, initial=-np.inf) for pair in pairs]
        extremes.append((lows[0], min(lows[1:]), -highs[0], -max(highs[1:])))
    low, shared_low, high, shared_high = (np.min(extremes, axis=0) * (1, 1, -1, -1)).tolist()
    large = samples.size >= 256  # among a handful of pixels, none is an outlier
    if large and 0 < HOT_PIXEL_FACTOR * (shared_high - shared_low) < high - low:
        return shared_low, shared_high
    return low, high


def _scaled(samples: Array, low: float, high: float, no_data: float | None) -> Array:
    levels = np.empty(samples.shape, dtype=np.uint8)
    for rows in bands(samples):
        with np.errstate(over="ignore"):
            band = (_floats(samples[rows], no_data) - low) / (high - low)
        levels[rows] = np.rint(np.fmin(np.fmax(band, 0), 1) * 255)  # fmax makes NaN black
    return levels


def _floats(samples: Array, no_data: float | None) -> Array:
    """A copy that holds every value exactly."""
    band = samples.astype(np.float32 if samples.itemsize <= 2 else np.float64)
    if no_data is not None:
        band[samples == no_data] = np.nan
    return band
