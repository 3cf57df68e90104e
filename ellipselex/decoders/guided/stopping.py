"""When more answers would gain little."""

from dataclasses import dataclass, replace
from typing import Self

from ellipselex.decoders.base import Setup

# The expected F1 at which to stop. It is against the hypotheses, so it is higher than the real one will be.
_GOALS = {"quick": 0.89, "careful": 0.96}
_MENDING_GOAL = 0.95  # a saved mask starts out close to right
_PATIENCE, _GIVING_WAY = 20, 0.002  # after so many answers, the goal falls by this with each further one
_STILL_DONE = 0.88  # of the goal


@dataclass(frozen=True)
class Stopping:
    """Decides when a selection is done. It changes only after two answers in a row, so one wrong answer cannot."""

    goal: float
    latest: float  # expected F1
    answers: int = 0
    done: bool = False

    @classmethod
    def begin(cls, setup: Setup, expected_f1: float) -> Self:
        goal = max(_GOALS[setup.effort], 0 if setup.start is None else _MENDING_GOAL)
        return cls(goal, expected_f1)

    def after(self, expected_f1: float) -> Self:
        goal = self.goal - _GIVING_WAY * min(max(self.answers - _PATIENCE, 0), 50)
        worse, better = sorted((self.latest, expected_f1))
        done = better >= _STILL_DONE * goal if self.done else self.answers > 0 and worse >= goal
        return replace(self, latest=expected_f1, answers=self.answers + 1, done=done)
