"""Means with confidence intervals, for any kind of experiment."""

import math
from collections.abc import Sequence
from typing import Generic, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ellipselex.arrays import Array
from ellipselex.errors import EllipselexError
from ellipselex_simulate.rows import AnyRow

Limits: TypeAlias = tuple[float, float]  # the least and the greatest value that a measure can take
SHARE: Limits = 0, 1
DIFFERENCE: Limits = -1, 1  # between two shares
POSITIVE: Limits = 0, math.inf

LEAST_IMAGES = 5  # for an interval
AREAS = ("under 0.1%", "0.1 to 0.3%", "0.3 to 1%", "1 to 3%", "3 to 10%", "10 to 30%", "over 30%")  # of the image
_AREA_EDGES = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3)
# A small sample often misses a method's rare failures, and then looks too steady. So each end of an interval allows
# for this fraction of an image at the measure's limit. It was chosen by simulation on training images.
_UNSEEN_EXTREMES = 0.02


class Mean(NamedTuple):
    """A mean and its confidence interval. It is formatted as "0.62 (0.55 to 0.68)".

    Attributes:
        value: The mean.
        low: The interval's lower end. NaN if the mean is of fewer than five images.
        high: The interval's upper end, or NaN likewise.
        objects: How many objects the mean is of. An object that was repeated with several seeds counts once.
        images: How many images those objects are in.
    """

    value: float
    low: float
    high: float
    objects: int
    images: int

    @property
    def has_interval(self) -> bool:
        return not math.isnan(self.low)

    def __format__(self, spec: str) -> str:
        spec = spec or ".3f"
        return f"{self.value:{spec}}" + (f" ({self.low:{spec}} to {self.high:{spec}})" if self.has_interval else "")


class Censored(NamedTuple):
    """The clicks or answers that were needed to reach a target, which some rows may not have reached in the budget.

    It is formatted as "4.2" if all rows reached the target, as "> 6.5" if some did, and as "never" if none did.

    Attributes:
        capped: The mean, with a row that never reached the target counted at the budget.
        reached: The share of the rows that reached the target.
    """

    capped: Mean
    reached: Mean

    def __format__(self, spec: str) -> str:
        if not self.reached.value:
            return "never"
        return f"{'> ' * (self.reached.value < 1)}{self.capped.value:{spec or '.1f'}}"


def mean_of(
    values: ArrayLike, images: Array, limits: Limits = SHARE, *, seeds: int = 1, confidence: float = 0.95
) -> Mean:
    """The mean of the values. The images are the independent draws, because the objects of one image are alike.

    Args:
        values: One for each object and seed.
        images: Each value's image, as a number from 0.
        limits: The range that the values can take.
        seeds: How many values each object has.
        confidence: The two-sided level of the interval.
    """
    numbers, sizes = np.asarray(values, dtype=float), np.bincount(images)
    totals, sizes = np.bincount(images, numbers)[sizes > 0], sizes[sizes > 0]
    return Mean(*ratio_interval(totals, sizes, limits, confidence), math.ceil(len(numbers) / seeds), len(sizes))


def ratio_interval(
    totals: Array, weights: Array, limits: Limits = SHARE, confidence: float = 0.95
) -> tuple[float, float, float]:
    """The sum of the images' totals over the sum of their weights, and the ends of its interval, which may be NaN."""
    value = float(totals.sum() / weights.sum())
    if len(weights) < LEAST_IMAGES:
        return value, math.nan, math.nan
    without_each = (totals.sum() - totals) / (weights.sum() - weights)
    draws = (
        weights.sum() ** 2 / np.square(weights).sum()
    )  # Kish's effective number, as a few images may outweigh the rest
    return value, *jackknife_interval(value, without_each, draws, limits, confidence)


def jackknife_interval(
    value: float, without_each: Array, draws: float, limits: Limits, confidence: float = 0.95
) -> tuple[float, float]:
    """A confidence interval that stays within the limits, from an estimate and its values without each image.

    It is Jeffreys's interval for a proportion, at the sample size that has the jackknife's variance, and widened as
    Student's t is for so many independent `draws` (after Korn and Graubard 1998). With no upper limit, the beta
    distribution becomes a gamma distribution.
    """
    from scipy.special import betaincinv, gammaincinv, ndtri, stdtrit

    (least, most), count, tail = limits, len(without_each), (1 - confidence) / 2
    is_bounded = math.isfinite(most)
    scale = most - least if is_bounded else 1
    share = (min(max(value, least), most) - least) / scale
    variance = np.square((without_each - value) / scale).sum() * (count - 1) / count
    widening = (stdtrit(max(draws - 1, 1.5), tail) / ndtri(tail)) ** 2

    def end(quantile: float, to_limit: float) -> float:
        padded = variance + _UNSEEN_EXTREMES * (to_limit / count) ** 2
        if not is_bounded:
            rate = (share / padded if share else draws) / widening
            return least + float(gammaincinv(share * rate + 0.5, quantile) / rate)
        # No bounded measure is less certain than a proportion of so many draws.
        size = max(share * (1 - share) / padded if padded else 0, draws) / widening
        return least + scale * float(betaincinv(share * size + 0.5, (1 - share) * size + 0.5, quantile))

    return min(end(tail, share), value), max(end(1 - tail, 1 - share if is_bounded else share), value)


class Means(Generic[AnyRow]):
    """The means of one condition's rows.

    Attributes:
        counts: The counts of answers or clicks at which the masks were scored.
        scores: Each row's score at each of the `counts`.
        headline: Each row's main score.
    """

    def __init__(self, rows: Sequence[AnyRow], counts: Sequence[int], scores: Array, headline: Array) -> None:
        self.rows, self.counts, self.scores, self.headline = rows, list(counts), scores, headline
        self.label = rows[0].label
        numbers: dict[str, int] = {}
        self.images = np.array([numbers.setdefault(row.image, len(numbers)) for row in rows])
        self._seeds, self._keys = len({row.seed for row in rows}), [row.key for row in rows]

    def at(self, count: int) -> Mean:
        """The mean score after so many answers or clicks, which must be one of the `counts`."""
        return self._mean(self._scores_at(count))

    def by_count(self) -> dict[int, Mean]:
        """The mean score at each of the `counts`."""
        return {count: self.at(count) for count in self.counts}

    def lead_over(self, other: Self, at: int | None = None, *, confidence: float = 0.95) -> Mean:
        """The mean difference in score on the same objects. Pairing removes the spread from easy to hard objects.

        Args:
            other: Another condition of the same run.
            at: One of the `counts`. Left out, the headline scores are compared.
            confidence: The two-sided level of the interval.
        """
        if self._keys != other._keys:
            raise EllipselexError("a paired difference needs two conditions with the same objects and seeds")
        ours, theirs = (each.headline if at is None else each._scores_at(at) for each in (self, other))
        return self._mean(ours - theirs, DIFFERENCE, confidence=confidence)

    def _scores_at(self, count: int) -> Array:
        if count not in self.counts:
            raise EllipselexError(f"there is no score at {count!r}, only at {', '.join(map(str, self.counts))}")
        return self.scores[:, self.counts.index(count)]

    def mean(self, column: str) -> Mean | None:
        """The mean of a field of the rows, such as "stopped_f1". None if no row has a value for it."""
        given = [getattr(row, column) for row in self.rows]
        values = np.array(given, dtype=float)
        known = ~np.isnan(values)
        is_count = any(type(each) is int for each in given)
        return self._mean(values[known], POSITIVE if is_count else SHARE, among=known) if known.any() else None

    def by_area(self) -> dict[str, Mean]:
        """The mean headline score in each of AREAS that has an object."""
        return self._by(AREAS, np.digitize([row.share for row in self.rows], _AREA_EDGES))

    def by_category(self) -> dict[str, Mean]:
        """The mean headline score of each category, in alphabetical order."""
        numbers = {name: number for number, name in enumerate(sorted({row.category for row in self.rows}))}
        return self._by(list(numbers), np.array([numbers[row.category] for row in self.rows]))

    def _by(self, names: Sequence[str], groups: Array) -> dict[str, Mean]:
        return {
            names[group]: self._mean(self.headline[groups == group], among=groups == group)
            for group in np.unique(groups).tolist()
        }

    def _mean(
        self, values: ArrayLike, limits: Limits = SHARE, *, among: Array | None = None, confidence: float = 0.95
    ) -> Mean:
        images = self.images if among is None else self.images[among]
        return mean_of(values, images, limits, seeds=self._seeds, confidence=confidence)

    def _censored(self, counts: Sequence[int], reached: Sequence[bool], budget: int) -> Censored:
        return Censored(self._mean(counts, (0, budget)), self._mean(reached))
