"""Where an object that nothing proposed may be: anywhere, but most likely beside a small detection.

What a detector misses is mostly one more of a crowd, or something that it boxed badly. A place is
(centre y, centre x, log size, log of height over width), in units of a section's sides (see `panoramas`).
"""

import numpy as np

from ellipselex.arrays import Array, Shape
from ellipselex.boxes import box_areas
from ellipselex.decoders.guided.outlines import AREA, BOX, MIDDLE, SPREAD
from ellipselex.panoramas import section_count, section_shape

# Anywhere: the centre is uniform, and the log size and aspect are normal.
_OBJECT_SIZES = np.array([[-3.1, 0.35], [1.15, 0.95]])  # their means and deviations
_SUBJECT_SIZES = np.array([[-1.1, 0.1], [0.75, 0.65]])
# Beside a detection: (share of the prior, the centre's deviation as a share of its sides, and of the image's).
_RINGS = ((0.5, 0.2, 0.01), (0.2, 0.7, 0.03))
_NEAR_SHIFT, _NEAR_DEVIATIONS = (0, 0, -0.2, 0), (0.38, 0.45)
_ANCHORS = 60  # detections for each section
_SCORE_POWER, _OBJECT_SIZE_POWER, _SUBJECT_SIZE_POWER = 0.7, -0.5, 1.5


class Places:
    """A density over places, from detections' `boxes` (N, 4) and `scores`, of which there may be none.

    `for_subjects` favours large places, for a cut-out.
    """

    def __init__(self, shape: Shape, boxes: Array, scores: Array, *, for_subjects: bool = False) -> None:
        self._sizes = _SUBJECT_SIZES if for_subjects else _OBJECT_SIZES
        size_power = _SUBJECT_SIZE_POWER if for_subjects else _OBJECT_SIZE_POWER
        self.shape, self._unit = shape, section_shape(shape)
        self._extent = np.divide(shape, self._unit, dtype=np.float32)  # of the image, in those units
        anchors = self.of(boxes)
        weights = (scores + 0.003) ** _SCORE_POWER * np.exp(size_power * anchors[:, 2])
        best = np.argsort(-weights)[: _ANCHORS * section_count(shape)]
        anchors, weights = anchors[best], weights[best] / weights[best].sum()
        others = np.broadcast_to(_NEAR_DEVIATIONS, (len(anchors), 2))
        self._means = np.vstack([anchors + _NEAR_SHIFT] * len(_RINGS))
        self._deviations = np.vstack([np.hstack([own * _sides(anchors) + whole, others]) for _, own, whole in _RINGS])
        self._shares = np.concatenate([share * weights for share, _, _ in _RINGS])
        self._anywhere = 1 - self._shares.sum()
        # Each normal's exponent, multiplied out into weights for (place², place, 1). The terms nearly cancel, which
        # float32 bears only while places are near 1.
        dtype = np.float32 if section_count(shape) == 1 else np.float64
        precisions = self._deviations**-2.0
        heights = np.log(self._shares / self._deviations.prod(axis=1) / (2 * np.pi) ** 2)
        constants = heights - (self._means**2 * precisions).sum(axis=1) / 2
        self._terms = np.vstack([-precisions.T / 2, (self._means * precisions).T, constants]).astype(dtype)

    def of(self, boxes: Array) -> Array:
        sides = np.log(np.maximum(boxes[:, 2:4] - boxes[:, :2], 1) / self._unit)
        centres = (boxes[:, :2] + boxes[:, 2:4]) / 2 / self._unit
        return np.column_stack([centres, sides.mean(axis=1), sides[:, 0] - sides[:, 1]]).astype(np.float32)

    def drawn(self, count: int, rng: np.random.Generator) -> Array:
        centres = rng.random((count, 2)) * self._extent
        places = np.hstack([centres, rng.normal(self._sizes[0], self._sizes[1], (count, 2))], dtype=np.float32)
        normals = np.searchsorted(np.cumsum(self._shares), rng.random(count))
        near = normals < len(self._shares)
        places[near] = rng.normal(self._means[normals[near]], self._deviations[normals[near]])
        return places

    def log_density(self, places: Array) -> Array:
        inside = (np.abs(places[:, :2] / self._extent - 0.5) <= 0.5).all(axis=1)
        means, deviations = self._sizes
        normal = np.exp(-(((places[:, 2:] - means) / deviations) ** 2).sum(axis=1) / 2)
        anywhere = self._anywhere * inside * normal / (2 * np.pi * deviations.prod() * self._extent.prod())
        places = places.astype(np.result_type(places, self._terms))
        exponents = np.hstack([places**2, places, np.ones((len(places), 1), dtype=np.float32)]) @ self._terms
        return np.log(anywhere + np.exp(np.maximum(exponents, -60)).sum(axis=1) + 1e-30)

    def mass_near(self, boxes: Array) -> Array:
        """The prior of boxes much like each of these, up to a constant: a larger box has more room to shift in."""
        places = self.of(boxes)
        return np.exp(self.log_density(places) + 2 * places[:, 2])

    def measurements(self, places: Array) -> Array:
        """The measurements of typical objects at these places, with their boxes cut to the image."""
        image, unit = np.array([self.shape, self._unit], dtype=np.float32)
        centres, halves = np.clip(places[:, :2], 0, self._extent) * unit, np.maximum(_sides(places) * unit / 2, 1)
        low, high = np.maximum(centres - halves, 0), np.minimum(centres + halves, image)
        rows = np.empty((len(places), AREA + 1), dtype=np.float32)
        rows[:, BOX], rows[:, MIDDLE], rows[:, SPREAD] = np.hstack([low, high]), (low + high) / 2, high - low
        rows[:, AREA] = 0.6 * box_areas(rows)
        return rows


def _sides(places: Array) -> Array:
    return np.exp(np.minimum(places[:, 2:3] + places[:, 3:] * np.array([0.5, -0.5], dtype=np.float32), 3))
