"""A belief about which parts are flaws, when there may be any number of them.

It is the Poisson multi-Bernoulli filter of multi-target tracking. Flaws that nothing has revealed are a Poisson process
over the parts. Each answer that reveals one adds a Bernoulli component: at most one flaw, which is one of some parts.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ellipselex.arrays import Array


class Test(NamedTuple):
    """An answer, as a test of whether any of some parts is a flaw."""

    reach: Array  # (K,), the chance that each part would show in it, if it were a flaw
    ratio: float  # the answer's likelihood if one shows, over that if none does


class Belief:
    """The parts' prior chances, after some tests. `chances` is then the expected number of flaws that each part is."""

    def __init__(self, prior: Array, tests: Iterable[Test]) -> None:
        self._hidden, self._revealed = prior, np.zeros((0, len(prior)))
        for test in sorted(tests, key=lambda test: test.ratio > 1):  # ruling out first loses the least
            self._weigh(*test)
        self.chances: Array = self._hidden + self._revealed.sum(axis=0)

    def chance_of_any(self, reach: Array, among: Array | slice = slice(None)) -> Array:
        """The chance that a flaw shows in each of Q tests, which reach (K, Q) the parts, or only those `among`."""
        none = np.exp(-self._hidden[among] @ reach) * (1 - self._revealed[:, among] @ reach).clip(0).prod(axis=0)
        return np.asarray(1 - none)

    def _weigh(self, reach: Array, ratio: float) -> None:
        expected, absent = self._hidden @ reach, np.maximum(1 - self._revealed @ reach, 1e-9)
        none = np.exp(-expected) * absent.prod()
        evidence = ratio + (1 - ratio) * none
        shown = ratio / evidence  # multiplies the chance of a flaw that would show
        unshown = (ratio + (1 - ratio) * none / absent) / evidence  # and of a revealed one that would not
        self._revealed = self._revealed * (shown * reach + unshown[:, None] * (1 - reach))
        reached = self._hidden * reach * shown
        if ratio > 1 and expected > 0:
            first = reached * -np.expm1(-expected) / expected
            self._revealed, reached = np.vstack([self._revealed, first]), reached - first
        self._hidden = self._hidden * (1 - reach) + reached
