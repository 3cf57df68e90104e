"""After SDS (Hariharan et al. 2014): objects are detected and segmented, then rescored and refined by their regions."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.special import log_softmax, softmax

from ellipselex.arrays import Array
from ellipselex.choosing.members.base import Lesson, bolder, cell_classifier
from ellipselex.choosing.members.evidence import Evidence
from ellipselex.choosing.members.vocabulary import Vocabulary
from ellipselex.choosing.network import Network

_SCORE_POWER = 2
_REGION_SAY, _CELL_SAY = 0.6, 0.6  # the classifier's weight on a whole detection, and on each cell
_DOUBT = 0.02  # the chance left to every class that the detector did not name, or did not find
_SURER = 3.0  # in log odds, for each image of a class
_BOLDNESS = 2.0


class Sds(NamedTuple):
    vocabulary: Vocabulary
    classifier: Network
    sightings: Array  # the training images that held each class

    @classmethod
    def fit(cls, lessons: Sequence[Lesson], classes: Sequence[str], seed: int) -> Self:
        sightings = np.sum([lesson.truth.any(axis=0) for lesson in lessons], axis=0)
        return cls(Vocabulary.fit(lessons, classes), cell_classifier(lessons, seed), sightings)

    def chances(self, evidence: Evidence) -> Array:
        looks = log_softmax(self.classifier(evidence.features()), axis=1)
        # The classifier cannot speak against a class that it has hardly seen.
        looks = np.maximum(looks, looks.max(axis=1, keepdims=True) - _SURER * self.sightings)
        claims, segment_looks = np.full(looks.shape, _DOUBT), evidence.in_segments(looks)
        for index, prior in self.vocabulary.detections(evidence, _SCORE_POWER):
            rescored = softmax(np.log(prior + _DOUBT) + _REGION_SAY * segment_looks[index])
            cells = evidence.segments[index]
            claims[cells] = np.maximum(claims[cells], rescored)
        claims[:, 0] = np.maximum(1 - claims[:, 1:].max(axis=1), _DOUBT)
        return softmax(bolder(np.log(claims) + _CELL_SAY * looks, _BOLDNESS), axis=1)
