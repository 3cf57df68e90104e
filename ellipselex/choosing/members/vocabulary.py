"""What the detector's categories mean in a data set. It is learned, so the classes need not be VOC's."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np

from ellipselex.arrays import Array
from ellipselex.choosing.members.base import Lesson, shares
from ellipselex.choosing.members.evidence import Evidence

# VOC's names for COCO's categories, where they differ by more than a space.
_SYNONYMS = {"aeroplane": "airplane", "motorbike": "motorcycle", "sofa": "couch", "tvmonitor": "tv"}
_NAME_WORTH = 2.0  # detections
_SURE_SCORE = 0.9


class Vocabulary(NamedTuple):
    kinds: Array  # the detector's categories that were met in training
    meanings: Array  # (kinds, classes): how many of the detections of a kind were of each class
    names: Array  # the classes, spelled as a detector would

    @classmethod
    def fit(cls, lessons: Sequence[Lesson], classes: Sequence[str]) -> Self:
        kinds, which = np.unique(np.concatenate([lesson.evidence.kinds for lesson in lessons]), return_inverse=True)
        found = [
            shares(lesson.evidence.segments @ lesson.truth) * (lesson.evidence.scores > _SURE_SCORE)[:, None]
            for lesson in lessons
        ]
        meanings = np.zeros((len(kinds), len(classes)))
        np.add.at(meanings, which, np.concatenate(found))
        return cls(kinds, meanings, np.array(list(map(_spelling, classes))))

    def detections(self, evidence: Evidence, power: float) -> Iterator[tuple[int, Array]]:
        """Each detection's segment, and its chance of each class. DETR's scores run high, so take a power of them."""
        for index in np.flatnonzero(evidence.scores).tolist():
            chances = evidence.scores[index] ** power * self._meaning(evidence.kinds[index])
            chances[0] += 1 - chances.sum()
            yield index, chances

    def _meaning(self, kind: str) -> Array:
        """A class of the same name counts as a few detections of it. With none, the background counts as one."""
        counts = self.meanings[self.kinds == kind].sum(axis=0) + _NAME_WORTH * (self.names == _spelling(kind))
        counts[0] += _spelling(kind) not in self.names
        return shares(counts)


def _spelling(name: str) -> str:
    letters = re.sub(r"[\W_]", "", name.casefold())
    return _SYNONYMS.get(letters, letters)
