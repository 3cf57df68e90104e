"""After SDS (Hariharan et al. 2014): objects are detected and segmented, then rescored and refined by their regions."""

import re
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.special import log_softmax, softmax

from ellipselex.arrays import Array
from ellipselex.choosing.members.base import Lesson, bolder, cell_classifier, shares
from ellipselex.choosing.members.evidence import Evidence
from ellipselex.choosing.network import Network

# VOC's names for COCO's categories, where they differ by more than a space.
_SYNONYMS = {"aeroplane": "airplane", "motorbike": "motorcycle", "sofa": "couch", "tvmonitor": "tv"}
_NAME_WORTH = 2.0  # detections
_SCORE_POWER = 2  # DETR's scores run high
_REGION_SAY, _CELL_SAY = 0.6, 0.6  # the classifier's weight on a whole detection, and on each cell
_DOUBT = 0.02  # the chance left to every class that the detector did not name, or did not find
_SURER = 3.0  # in log odds, for each image of a class
_BOLDNESS = 2.0


class Sds(NamedTuple):
    kinds: Array  # the detector's categories that were met in training
    meanings: Array  # (kinds, classes): how many of the detections of a kind were of each class
    names: Array  # the classes, spelled as a detector would
    classifier: Network
    sightings: Array  # the training images that held each class

    @classmethod
    def fit(cls, lessons: Sequence[Lesson], classes: Sequence[str], seed: int) -> Self:
        """What the detector's categories mean is learned, so the classes need not be VOC's."""
        kinds, which = np.unique(np.concatenate([lesson.evidence.kinds for lesson in lessons]), return_inverse=True)
        found = [
            shares(lesson.evidence.segments @ lesson.truth) * (lesson.evidence.scores > 0.9)[:, None]
            for lesson in lessons
        ]
        meanings = np.zeros((len(kinds), len(classes)))
        np.add.at(meanings, which, np.concatenate(found))
        names, sightings = np.array(list(map(_spelling, classes))), sum(each.truth.any(axis=0) for each in lessons)
        return cls(kinds, meanings, names, cell_classifier(lessons, seed), np.asarray(sightings))

    def chances(self, evidence: Evidence) -> Array:
        looks = log_softmax(self.classifier(evidence.features()), axis=1)
        # The classifier cannot speak against a class that it has hardly seen.
        looks = np.maximum(looks, looks.max(axis=1, keepdims=True) - _SURER * self.sightings)
        claims = np.full(looks.shape, _DOUBT)
        for segment, kind, score, look in zip(
            evidence.segments, evidence.kinds, evidence.scores, evidence.in_segments(looks), strict=True
        ):
            if score:
                prior = score**_SCORE_POWER * self._meaning(kind)
                prior[0] += 1 - prior.sum()
                rescored = softmax(np.log(prior + _DOUBT) + _REGION_SAY * look)
                claims[segment] = np.maximum(claims[segment], rescored)
        claims[:, 0] = np.maximum(1 - claims[:, 1:].max(axis=1), _DOUBT)
        return softmax(bolder(np.log(claims) + _CELL_SAY * looks, _BOLDNESS), axis=1)

    def _meaning(self, kind: str) -> Array:
        """A class of the same name counts as a few detections of it. With none, the background counts as one."""
        counts = self.meanings[self.kinds == kind].sum(axis=0) + _NAME_WORTH * (self.names == _spelling(kind))
        counts[0] += _spelling(kind) not in self.names
        return shares(counts)


def _spelling(name: str) -> str:
    letters = re.sub(r"[\W_]", "", name.casefold())
    return _SYNONYMS.get(letters, letters)
