"""The interface between the runner and each kind of experiment."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple

from ellipselex.errors import EllipselexError
from ellipselex.models.settings import Models
from ellipselex.scene import Scene
from ellipselex_simulate.datasets.base import LabelledImage, Target
from ellipselex_simulate.rows import ObjectRow
from ellipselex_simulate.scoring import Truth


class SceneObject(NamedTuple):
    """One labelled object, with the scene of its image and its true mask."""

    scene: Scene
    image: LabelledImage
    target: Target
    truth: Truth

    @property
    def names(self) -> tuple[str, str]:
        return self.image.id, self.target.id

    def columns(self) -> dict[str, Any]:
        """The fields of a row that describe its object."""
        area, (height, width) = self.truth.area, self.scene.full_shape
        named = {"image": self.image.id, "object": self.target.id, "category": self.target.category}
        return {**named, "area": area, "share": area / (height * width)}


@dataclass(frozen=True, kw_only=True)
class ExperimentPlan(ABC):
    """Everything that decides an experiment's rows, other than the data. It is sent to the workers."""

    seeds: tuple[int, ...]
    max_side: int | None  # None leaves the working size to `Scene`
    models: Models

    def __post_init__(self) -> None:
        if not self.seeds:
            raise EllipselexError("there must be one or more seeds")
        labels = self.labels()
        if not labels:
            raise EllipselexError("there is no condition to try")
        if repeated := next((label for label in labels if labels.count(label) > 1), None):
            raise EllipselexError(f"two conditions are both {', '.join(repeated)}; drop one, or give it a name")

    @abstractmethod
    def labels(self) -> Sequence[tuple[str, ...]]:
        """The conditions, as the tuples of text that the rows carry."""

    @abstractmethod
    def settings(self) -> dict[str, Any]:
        """The subclass's own fields that the rows depend on, for the header of the results."""

    @abstractmethod
    def parts(self) -> Iterable[object]:
        """The functions, classes and segmenters' specs whose code or files the rows depend on."""

    @abstractmethod
    def rows(self, subjects: Iterator[SceneObject]) -> Iterator[ObjectRow[Any]]:
        """Run every condition on the objects of one batch."""

    def repeats_0_3(self) -> bool:
        """Whether the built-in methods in the plan work as they did in 0.3.0, so that its runs can go on."""
        return True

    def objects_per_batch(self) -> int | None:
        """The size of a batch, or None for one batch per image."""
        return None


def distinct_seeds(seeds: Iterable[int]) -> tuple[int, ...]:
    return tuple(dict.fromkeys(whole("each of the seeds", seed, 0) for seed in seeds))


def whole(name: str, value: object, least: int, most: float = math.inf) -> int:
    """Check that a setting is a whole number in its range, and turn a NumPy integer into one that JSON can hold."""
    if not (isinstance(value, Integral) and least <= int(value) <= most):
        limits = f"of {least} or more" if most == math.inf else f"from {least} to {most}"
        raise EllipselexError(f"{name} must be a whole number {limits}, not {value!r}")
    return int(value)
