"""When to offer the mask as the result, and when a yes to it is sure enough to save it by."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ellipselex.arrays import Array
from ellipselex.decoders.base import Task
from ellipselex.decoders.guided.matches import Match
from ellipselex.decoders.guided.outlines import Outline, f1_with
from ellipselex.decoders.guided.probes import Reply

# The doubt with which a mask may be saved, by the person's error rate. Mending a mistake costs more the more they err.
_RATES, _DOUBTS = (0.06, 0.125, 0.2), (0.06, 0.04, 0.002)
_UNWANTED = 0.1  # a mask that falls short by this much F1 is plainly unwanted; one that nearly does counts in part
# Between these error rates, so much F1 is added to the shortfall: a wrong press would too often be what saves a mask
# that the person wavers over.
_NOISY_RATES, _CAUTION = (0.14, 0.21), 0.025
_USUAL_RATE = 0.08
_RECENT = 8  # answers that the error rate is read from

# What an offer saves and costs, in presses.
_UNCONFIRMED = 0.6  # saved by a yes that has to be confirmed, where one that is accepted saves 1
_POLISHING, _SORTING = 0.3, 1.4  # the worth of a bit about the outline, and of a halving of the rival objects
_AT_STAKE = 0.55, 0.93  # the expected F1 up to which other questions have all that worth, and from which they have none
# The least chance of a yes for an offer, by the pixels: questions can mend a large outline, but not a small one.
_AREAS, _LEAST_CHANCES = (300, 10_000), (0.1, 0.33)
# The same while the expected F1 is low, when each question still gains much. The prior knows a picture's subject better
# than it knows what is to be labelled, which may be any region.
_UNSETTLED, _LEAST_WHILE_UNSETTLED = (0.76, 0.86), {"cutout": 0.38, "label": 0.55}

_SAME_OBJECT, _SAME_MASK = 0.8, 0.96  # F1
# The other answers that come before an object is offered again, by its refusals. Someone who keeps refusing has a flaw
# in mind, and only the other questions can find it.
_REFUSALS, _GAPS = (0, 1, 2, 3, 5), (1, 2, 2, 5, 9)
_AFTER_SAVING = 6
_LIKELY_SLIP = 0.4
_PATIENCE = 4  # other answers that leave a refused mask as it was, after which the no is taken for a slip


class Verdicts(NamedTuple):
    """What the person has said so far about the object that a mask shows."""

    since_object: float  # other answers since it was last offered in any form, or infinity
    since_refusal: float  # other answers since this very mask was refused, or infinity
    refusals: int  # noes and "can't tell"s to it in any form, less yeses

    @classmethod
    def on(cls, mask: Outline, replies: Sequence[Reply]) -> "Verdicts":
        since, since_object, since_refusal, refusals, refusals_of_mask = 0, np.inf, np.inf, 0, 0
        for reply in reversed(replies):
            f1 = f1_with(mask, [reply.probe.shown])[0] if isinstance(reply.probe, Match) else 0
            if f1 <= _SAME_OBJECT:
                since += not reply.is_shrug
                continue
            since_object, refusals = min(since_object, since), refusals + (-1 if reply.is_yes else 1)
            if f1 > _SAME_MASK:
                refusals_of_mask += reply.is_no - reply.is_yes
                since_refusal = min(since_refusal, since) if reply.is_no else since_refusal
        return cls(since_object, since_refusal if refusals_of_mask >= 0 else np.inf, refusals)

    def allow_object(self, *, was_accepted: bool) -> bool:
        """Whether enough other questions have come since the object was last offered."""
        return self.since_object >= (
            _AFTER_SAVING if was_accepted else float(np.interp(self.refusals, _REFUSALS, _GAPS))
        )

    def allow_mask(self, chance: float) -> bool:
        """Whether this very mask may be offered. `chance` is that of a yes, which after a refusal is that of a slip."""
        return self.since_refusal >= _PATIENCE or chance >= _LIKELY_SLIP


def saving(
    chance: float, task: Task, *, accepts: bool, forgone: float, bits: float, expected_f1: float, area: float
) -> float:
    """The presses that an offer is expected to save over the best other question. It is negative for a loss.

    Args:
        chance: of a true yes.
        task: what the mask is for.
        accepts: whether one yes would be sure enough.
        forgone: how much more the other question tells about which object is meant, in halvings.
        bits: the most that one of this person's answers can carry.
        expected_f1: of the mask.
        area: of the mask, in pixels.
    """
    cost = np.interp(expected_f1, _AT_STAKE, (1, 0)) * (_POLISHING * bits + _SORTING * max(forgone, 0))
    by_area = np.interp(np.log(area), np.log(_AREAS), _LEAST_CHANCES)
    least = max(by_area, np.interp(expected_f1, _UNSETTLED, (_LEAST_WHILE_UNSETTLED[task], 0)))
    return float(min(chance * (1 if accepts else _UNCONFIRMED) - cost, chance - least))


def error_rate(replies: Sequence[Reply]) -> float:
    """The share of wrong answers that the latest replies were weighed with."""
    rates = [reply.error_rate for reply in replies if not reply.is_shrug][-_RECENT:]
    return float(np.mean(rates)) if rates else _USUAL_RATE


def unwanted(margins: Array, rate: float) -> Array:
    """How far masks that pass by these margins count as unwanted, from 0 to 1."""
    shortfall = np.interp(rate, _NOISY_RATES, (0, _CAUTION)) - margins
    return np.clip(shortfall / _UNWANTED, 0, 1) ** 2


def allowed_doubt(rate: float) -> float:
    """How likely a mask may be unwanted when it is saved, for a person with this error rate."""
    return float(np.exp(np.interp(rate, _RATES, np.log(_DOUBTS))))
