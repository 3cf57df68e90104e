"""What the person decided at earlier stages, which a new round of fixing must respect."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ellipselex.error_model import Answer
from ellipselex.geometry import Patch
from ellipselex.masks import pieces
from ellipselex.questions import Question
from ellipselex.stages import Version

_PLAIN_NO = 0.25  # the chance of a yes up to which an answer is a refusal
_MOST_PIECES = 8  # of one stage's changes, the largest


@dataclass(frozen=True, eq=False)
class History:
    """The log's events before a stage, and the line of versions that leads to its start."""

    events: Sequence[object]
    line: Sequence[Version]

    def refused(self) -> Iterator[Patch]:
        """The changes to which the person said no, and did not undo that."""
        asked: list[tuple[Question | None, Answer]] = []
        question = None
        for event in self.events:
            if isinstance(event, Question):
                question = event
            elif isinstance(event, Answer):
                asked.append((question, event))
            elif event == "undo" and asked:
                question = asked.pop()[0]
        for question, answer in asked:
            if question and question.mask_patch and question.proposed_patch and answer.chance_yes <= _PLAIN_NO:
                yield question.mask_patch.difference(question.proposed_patch)

    def made(self) -> Iterator[Patch]:
        """The pieces that the person added or took away."""
        for before, after in pairwise(self.line):
            if not after.inverts and (change := before.patch.difference(after.patch)).pixels.size:
                labels, areas = pieces(change.pixels)
                for label in np.argsort(-areas)[: min(len(areas) - 1, _MOST_PIECES)]:
                    yield Patch.at(labels == label, *change.box[:2], change.shape)
