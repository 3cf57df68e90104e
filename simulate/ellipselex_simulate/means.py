"""Means with confidence intervals, for any kind of experiment."""

from collections.abc import Sequence
from typing import Generic, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ellipselex.arrays import Array
from ellipselex_simulate.journal import AnyRow

AREAS = ("under 0.1%", "0.1 to 0.3%", "0.3 to 1%", "1 to 3%", "3 to 10%", "10 to 30%", "over 30%")  # of the image
_AREA_EDGES = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3)


class Mean(NamedTuple):
    value: float
    margin: float  # half of the 95% interval; NaN if all came from one image
    rows: int

    def __format__(self, spec: str) -> str:
        spec = spec or ".3f"
        return f"{self.value:{spec}}" + ("" if np.isnan(self.margin) else f" ± {self.margin:{spec.lstrip('+')}}")


def mean_of(values: ArrayLike, images: Array, *, confidence: float = 0.95) -> Mean:
    """`images` numbers each value's image. Objects of one image are alike, so the images are the independent draws."""
    from scipy.special import stdtrit

    numbers = np.asarray(values, dtype=float)
    mean, drawn = float(numbers.mean()), np.count_nonzero(np.bincount(images))
    if drawn < 2:
        return Mean(mean, np.nan, len(numbers))
    error = np.sqrt(np.square(np.bincount(images, numbers - mean)).sum() * drawn / (drawn - 1)) / len(numbers)
    return Mean(mean, float(stdtrit(drawn - 1, (1 + confidence) / 2) * error), len(numbers))


class Means(Generic[AnyRow]):
    """Of some rows, usually one condition's. `headline` is each row's main score."""

    def __init__(self, rows: Sequence[AnyRow], headline: Array) -> None:
        self.rows, self.headline = rows, headline
        numbers: dict[str, int] = {}
        self.images = np.array([numbers.setdefault(row.image, len(numbers)) for row in rows])

    def mean(self, column: str) -> Mean | None:
        """Of a field of the rows, such as "stopped_at". None if no row has it."""
        values = np.array([getattr(row, column) for row in self.rows], dtype=float)
        known = ~np.isnan(values)
        return mean_of(values[known], self.images[known]) if known.any() else None

    def by_area(self) -> dict[str, Mean]:
        """The headline score in each of AREAS that has an object."""
        return self._by(AREAS, np.digitize([row.share for row in self.rows], _AREA_EDGES))

    def by_category(self) -> dict[str, Mean]:
        """The headline score, in alphabetical order."""
        numbers = {name: number for number, name in enumerate(sorted({row.category for row in self.rows}))}
        return self._by(list(numbers), np.array([numbers[row.category] for row in self.rows]))

    def _by(self, names: Sequence[str], groups: Array) -> dict[str, Mean]:
        return {
            names[group]: mean_of(self.headline[groups == group], self.images[groups == group])
            for group in np.unique(groups).tolist()
        }
