"""What the runner needs to know of an experiment, of whichever kind."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ellipselex.errors import EllipselexError
from ellipselex.models.settings import Models
from ellipselex.scene import Scene
from ellipselex_simulate.datasets.base import LabelledImage, Target
from ellipselex_simulate.rows import ObjectRow
from ellipselex_simulate.scoring import Truth


class Subject(NamedTuple):
    """One object to try things on. The objects of an image share its scene."""

    scene: Scene
    image: LabelledImage
    target: Target
    truth: Truth

    @property
    def names(self) -> tuple[str, str]:
        return self.image.id, self.target.id

    def columns(self) -> dict[str, Any]:
        """What every row tells of its object."""
        area, (height, width) = self.truth.area, self.scene.full_shape
        named = {"image": self.image.id, "object": self.target.id, "category": self.target.category}
        return {**named, "area": area, "share": area / (height * width)}


@dataclass(frozen=True, kw_only=True)
class Plan(ABC):
    """All that decides the rows, besides the data. It is sent to the workers."""

    seeds: tuple[int, ...]
    max_side: int
    models: Models

    def __post_init__(self) -> None:
        if not self.seeds or min(self.seeds) < 0:
            raise EllipselexError(f"the seeds must be one or more whole numbers of 0 or more, not {self.seeds}")
        if self.max_side < 1:
            raise EllipselexError(f"max_side must be a positive whole number, not {self.max_side!r}")
        labels = self.labels()
        if not labels:
            raise EllipselexError("there is no condition to try")
        if repeated := next((label for label in labels if labels.count(label) > 1), None):
            raise EllipselexError(f"two conditions are both {', '.join(repeated)}; drop one, or give it a name")

    @abstractmethod
    def labels(self) -> Sequence[tuple[str, ...]]:
        """The conditions as text, as the rows carry them."""

    @abstractmethod
    def settings(self) -> dict[str, Any]:
        """The other fields of its own that the rows depend on."""

    @abstractmethod
    def parts(self) -> Iterable[object]:
        """The functions, classes and segmenters' specs whose code or files the rows depend on."""

    @abstractmethod
    def rows(self, subjects: Iterator[Subject]) -> Iterator[ObjectRow[Any]]:
        """The work of one job."""

    def objects_per_job(self) -> int | None:
        """None makes a job of each image."""
        return None


def whole(name: str, value: int) -> int:
    """A NumPy integer as a plain one, which JSON can hold."""
    try:
        return operator.index(value)
    except TypeError:
        raise EllipselexError(f"{name} must be a whole number, not {value!r}") from None


def distinct_seeds(seeds: Iterable[int]) -> tuple[int, ...]:
    return tuple(dict.fromkeys(whole("each of the seeds", seed) for seed in seeds))
