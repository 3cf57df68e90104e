"""After FCN (Long, Shelhamer and Darrell 2015): 1 x 1 convolutions score two stages of the network."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.special import softmax

from ellipselex.arrays import Array
from ellipselex.choosing.members.base import Lesson, bolder, fitted
from ellipselex.choosing.members.evidence import Evidence
from ellipselex.choosing.network import Examples, Network

_SKIP = 0.1  # the earlier stage's weight
_BOLDNESS = 1.0


class Fcn(NamedTuple):
    scorer: Network

    @classmethod
    def fit(cls, lessons: Sequence[Lesson], classes: Sequence[str], seed: int) -> Self:
        return cls(fitted(lessons, _examples, seed))

    def chances(self, evidence: Evidence) -> Array:
        """Averaging within SAM's segments gives the coarse scores their edges."""
        return evidence.over_segments(softmax(bolder(self.scorer(_inputs(evidence)), _BOLDNESS), axis=1))


def _inputs(evidence: Evidence) -> Array:
    """Scoring and enlarging are both linear, so they may come in either order."""
    return np.hstack([_SKIP * evidence.features(0), evidence.features(1)])


def _examples(lesson: Lesson) -> Examples:
    return lesson.drawn(_inputs(lesson.evidence))
