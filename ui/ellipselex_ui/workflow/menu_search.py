"""A Bayesian search for the option that a person means, from answers of which some are wrong."""

from collections.abc import Collection, Sequence
from enum import Enum

import numpy as np

from ellipselex.arrays import Array
from ellipselex.error_model import Answer, ErrorModel

Group = tuple[int, ...]

MOST_SCANNED = 12  # options that light up one by one; more do so in groups
_ALONE = 0.33  # the share from which an option is offered by itself
_SCAN_SHARE, _SCAN_GROUPS = 0.4, 6  # of what is left, for each group: the early ones take less waiting
_LATE = 0.75  # of the wrong presses in a scan, at most so many land on the next item
# The error rates up to which a no is taken at its word in choosing what to light next. After a wrong one, the person
# has to refuse all other options, which takes longer in a long list.
_BELIEVED, _BELIEVED_IN_LIST, _LONG_LIST = 0.06, 0.05, 20
_BELIEVED_AT_FIRST, _FIRST_ANSWERS = 0.09, 15  # until the rate is known, someone is taken to be accurate
_LEAST_RATE, _LEAST_WEIGHT = 0.004, 1e-12


class Stake(Enum):
    """How much an option risks: some error rates, and at each the largest doubt with which it may be taken.

    An accurate person is taken at their word. The more someone errs, the more it costs them to mend a mistake.
    """

    LIGHT = (0.12, 0.25), (0.3, 0.1)  # a step that is easily taken back
    LABEL = (0.06, 0.13, 0.17, 0.2), (0.12, 0.07, 0.01, 0.0006)  # a wrong label is told at once, and is soon changed
    SURE = (0.06, 0.1, 0.16, 0.2), (0.06, 0.015, 0.0015, 0.0006)  # it saves, drops or ends something

    def doubt(self, rate: float) -> float:
        rates, doubts = self.value
        return float(np.exp(np.interp(rate, rates, np.log(doubts))))


def _rate(errors: ErrorModel) -> float:
    return max(errors.mean_rate, _LEAST_RATE)


class MenuSearch:
    """A belief over the options, whose `weights` add up to 1. `hear` and `pick` give an index once it is settled.

    An option is settled only by an answer about it alone, so that the person has seen what they get.
    """

    def __init__(self, weights: Sequence[float], stakes: Sequence[Stake]) -> None:
        self.weights: Array = np.array(weights, dtype=float)
        self._stakes = stakes

    def lit(self, refused: Collection[int] = ()) -> Group:
        """The options that a yes stands for. Those `refused` wait for all others."""
        if len(self.weights) == 2:
            return (0,)
        ranked = self._ranked
        return self._leading(tuple(index for index in ranked if index not in refused) or ranked, 0.5)

    def believes_refusals(self, errors: ErrorModel) -> bool:
        """Whether this person errs seldom enough for a refused option to be left dark."""
        if len(self.weights) >= _LONG_LIST:
            return _rate(errors) <= _BELIEVED_IN_LIST
        is_new = errors.answer_count is not None and errors.answer_count < _FIRST_ANSWERS
        return _rate(errors) <= (_BELIEVED_AT_FIRST if is_new else _BELIEVED)

    @property
    def groups(self) -> list[Group]:
        """The steps of a scan: up to twelve options one by one in their order, or more in groups by their belief."""
        left, groups = self._ranked, list[Group]()
        if len(left) <= MOST_SCANNED:
            return [(index,) for index in sorted(left, key=lambda index: (self.weights[index] <= 0.5, index))]
        while left:
            groups.append(self._leading(left, _SCAN_SHARE) if len(groups) < _SCAN_GROUPS - 1 else left)
            left = left[len(groups[-1]) :]
        return groups

    def hear(self, answer: Answer, errors: ErrorModel, lit: Group) -> int | None:
        if_yes, if_no = np.maximum(np.exp(errors.likelihoods(answer)), _LEAST_RATE)
        likelihood = np.full(len(self.weights), if_no)
        likelihood[list(lit)] = if_yes
        last = len(self.weights) - 1
        about = lit if answer.chance_yes > 0.5 else (last,) if last <= 2 else ()  # noes lead to the last of a few
        return self._weigh(likelihood, about, errors)

    def pick(self, place: int, errors: ErrorModel, groups: Sequence[Group]) -> int | None:
        rate = _rate(errors)
        likelihood = np.full(len(self.weights), rate / max(len(groups) - 1, 1))
        if place:
            likelihood[list(groups[place - 1])] = _LATE * rate
        likelihood[list(groups[place])] = 1 - rate
        return self._weigh(likelihood, groups[place], errors)

    def _weigh(self, likelihood: Array, about: Group, errors: ErrorModel) -> int | None:
        weights = np.maximum(self.weights * likelihood, _LEAST_WEIGHT)
        self.weights = weights / weights.sum()
        if len(about) == 1 and 1 - self.weights[about[0]] <= self._stakes[about[0]].doubt(_rate(errors)):
            return about[0]
        return None

    @property
    def _ranked(self) -> Group:
        return tuple(np.argsort(-self.weights, kind="stable").tolist())

    def _leading(self, ranked: Group, share: float) -> Group:
        """As many of the first options in `ranked` as come nearest to holding `share` of its weight."""
        shares = np.cumsum(self.weights[list(ranked)])
        shares /= shares[-1]
        return ranked[: 1 if shares[0] >= _ALONE else int(np.abs(shares - share).argmin()) + 1]
