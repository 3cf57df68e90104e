"""After zoom-out features (Mostajabi, Yadollahpour and Shakhnarovich 2015): a cell with ever more around it."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.special import softmax

from ellipselex.arrays import Array
from ellipselex.choosing.members.base import Lesson, bolder, fitted, shares
from ellipselex.choosing.members.evidence import Evidence, squared_distances
from ellipselex.choosing.network import Examples, Network

_REACH = 0.08
_LOCAL, _NEAR, _SCENE = 0.6, 0.3, 0.1  # each level's weight, beside 1 for the segments
_BOLDNESS = 0.6


class ZoomOut(NamedTuple):
    classifier: Network

    @classmethod
    def fit(cls, lessons: Sequence[Lesson], classes: Sequence[str], seed: int) -> Self:
        return cls(fitted(lessons, _examples, seed))

    def chances(self, evidence: Evidence) -> Array:
        chances = softmax(bolder(self.classifier(_inputs(evidence)), _BOLDNESS), axis=1)
        return (chances + evidence.over_segments(chances)) / 2


def _inputs(evidence: Evidence) -> Array:
    """The cell, the cells near it, the segments that it lies in, and the scene."""
    local = evidence.features()
    near = shares(np.exp(-squared_distances(evidence.places / _REACH) / 2) * evidence.areas) @ local
    scene = np.broadcast_to(evidence.areas @ local, local.shape)
    return np.hstack([_LOCAL * local, _NEAR * near, evidence.over_segments(local), _SCENE * scene])


def _examples(lesson: Lesson) -> Examples:
    return lesson.drawn(_inputs(lesson.evidence))
