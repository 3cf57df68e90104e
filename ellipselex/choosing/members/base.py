"""What a built-in member is, and what it learns from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol, Self

import numpy as np

from ellipselex.arrays import Array
from ellipselex.choosing.members.evidence import Evidence
from ellipselex.choosing.network import Examples, Network, Recipe

_DRAWS = 256  # examples kept of an image
_USUAL_IMAGES = 170
_LINEAR = Recipe(loss="softmax", steps=300, rate=0.004, decay=4.0, dropout=0.4)


@dataclass(frozen=True, eq=False)
class Lesson:
    evidence: Evidence
    truth: Array  # (cells, classes): the share of the image that is of each class, in each cell
    _examples: dict[Callable[["Lesson"], Examples], Examples] = field(default_factory=dict)

    def drawn(self, inputs: Array) -> Examples:
        """Some of the cells, at random. Small classes get more than their share, since each class counts alike."""
        truth = self.truth
        weights = truth @ (truth.sum(axis=0) + 1e-3) ** -0.5
        if not weights.any():
            return Examples(inputs[:0].astype(np.float16), truth[:0], weights[:0])
        draws = np.random.default_rng(0).multinomial(_DRAWS, weights.astype(float) / weights.sum(dtype=float))
        rows = np.flatnonzero(draws)
        return Examples(inputs[rows].astype(np.float16), shares(truth[rows]), draws[rows] * weights.sum())

    def examples(self, make: Callable[["Lesson"], Examples]) -> Examples:
        """Made once, for all the folds."""
        if make not in self._examples:
            self._examples[make] = make(self)
        return self._examples[make]


class Member(Protocol):
    """A named tuple of arrays, or of such tuples, so that it can be saved."""

    @classmethod
    def fit(cls, lessons: Sequence[Lesson], classes: Sequence[str], seed: int) -> Self: ...

    def chances(self, evidence: Evidence) -> Array:
        """(cells, classes)"""


def fitted(
    lessons: Sequence[Lesson], make: Callable[[Lesson], Examples], seed: int, recipe: Recipe = _LINEAR
) -> Network:
    """More images get more steps."""
    steps = round(recipe.steps * max(len(lessons) / _USUAL_IMAGES, 0.1) ** 0.5)
    examples = Examples.joined([lesson.examples(make) for lesson in lessons])
    return Network.fit(examples, replace(recipe, steps=steps), seed)


def cell_classifier(lessons: Sequence[Lesson], seed: int, *, hidden: int = 0) -> Network:
    """On `Evidence.features`. With no hidden units it is a logistic regression."""
    return fitted(lessons, _cell_examples, seed, replace(_LINEAR, hidden=hidden))


def _cell_examples(lesson: Lesson) -> Examples:
    return lesson.drawn(lesson.evidence.features())


def bolder(logits: Array, amount: float) -> Array:
    """With the background less likely. A classifier takes an unfamiliar object for it, which costs IoU."""
    return logits - amount * (np.arange(logits.shape[1]) == 0).astype(logits.dtype)


def shares(amounts: Array) -> Array:
    """Each row divided by its sum, if it has one."""
    return amounts / np.maximum(amounts.sum(axis=-1, keepdims=True), 1e-20)
