"""How a person judges a mask that is offered as their object.

Whether a mask will do depends on how demanding the person is, and on how close the hypothesis is to the real object.
Neither changes between two questions. So each hypothesis carries a belief about their sum, the tolerance: a refusal
then counts once however often it is repeated, and a near copy of a refused mask is expected to be refused too.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ellipselex.arrays import Array
from ellipselex.boxes import box_f1
from ellipselex.decoders.base import Setup
from ellipselex.decoders.guided.outlines import AREA, Outline, f1_with

# The tolerances, in standard deviations. The first is that of someone whom no mask pleases, and whose refusals would
# otherwise be taken for wrong answers.
_STEPS = np.array([-4.5, -1.9, -1.25, -0.6, 0, 0.6, 1.25, 1.9, 2.5], dtype=np.float32)
TOLERANCE_PRIOR = np.array([0.025, 0.04, 0.11, 0.205, 0.25, 0.205, 0.115, 0.04, 0.01], dtype=np.float32)
# The usual F1 of a right hypothesis with the real object, by its area in pixels.
_LOG_AREAS, _USUAL_F1 = np.log([100, 20_000]), (0.82, 0.97)
_SPREADS = 1, 0.65  # what is left of the tolerance's spread, at the same areas
_BOX_ONLY_F1 = 0.9  # stands for the F1 with an object that is known only to have the same box


class Standard(NamedTuple):
    """The F1 with the real object that a person asks for, and the standard deviation of the tolerance."""

    f1: float
    spread: float

    @classmethod
    def of(cls, setup: Setup, answers: int) -> "Standard":
        """The standard after so many answers: the longer it takes, the less people ask for."""
        usual = _STANDARDS[setup.task]
        relenting = min(_RELENTING * answers, _MOST_RELENTING)
        return usual._replace(f1=usual.f1 + _CAREFUL * (setup.effort == "careful") - relenting)


_STANDARDS = {"label": Standard(0.85, 0.08), "cutout": Standard(0.9, 0.055)}
_CAREFUL = 0.02
_RELENTING, _MOST_RELENTING = 0.002, 0.1  # of F1, for each answer and in all


@dataclass(frozen=True, eq=False)
class Match:
    """The question "Is this your object?"."""

    shown: Outline
    standard: Standard

    def margins(self, outlines: Sequence[Outline], measurements: Array) -> Array:
        """By how much F1 the mask passes, for each of these hypotheses and each tolerance: (N, tolerances)."""
        near = np.flatnonzero(box_f1(measurements, self.shown.measurements[None])[:, 0] > 0.3)
        f1 = np.zeros(len(outlines), dtype=np.float32)
        f1[near] = f1_with(self.shown, [outlines[index] for index in near.tolist()])
        return self._margins(f1)

    def margins_in_boxes(self, measurements: Array) -> Array:
        """The same for objects of which only the box is known."""
        return self._margins(_BOX_ONLY_F1 * box_f1(measurements, self.shown.measurements[None])[:, 0])

    def _margins(self, f1: Array) -> Array:
        size = np.log(self.shown.measurements[AREA])
        usual, spread = (float(np.interp(size, _LOG_AREAS, ends)) for ends in (_USUAL_F1, _SPREADS))
        # Near copies differ by as much as any of them is off, so the two errors do not simply add up. If they did, a
        # no to a good mask would count for every variant with a part added or taken away.
        with_object = 1 - np.hypot(1 - f1[:, None], 1 - usual)
        return with_object - self.standard.f1 + spread * self.standard.spread * _STEPS
