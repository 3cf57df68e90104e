"""The joint posterior over the proposals that have been shown and have no verdict yet."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from ellipselex.arrays import Array
from ellipselex.error_model import Explanations, Likelihoods
from ellipselex.review.proposals import Proposal

MOST_OPEN = 10  # proposals in a belief, whose table has 2 ** MOST_OPEN entries
_MOST_CHANCE = 0.99  # no proposal is surer than this before it is shown
_EXPLANATIONS = 32


@dataclass(frozen=True, eq=False)
class Belief:
    """An exact table, since a no to several proposals makes each one's chance depend on the others."""

    proposals: tuple[Proposal, ...] = ()
    table: Array = field(default_factory=lambda: np.ones(()))  # an axis for each proposal: wrong, right

    def chance(self, group: Collection[Proposal]) -> float:
        """The chance that all of a group are right. Those that are not in the belief are independent."""
        new = [min(proposal.chance, _MOST_CHANCE) for proposal in group if proposal not in self.proposals]
        return float(self.table[self._all_right(group)].sum() * np.prod(new))

    def weighed(self, group: Sequence[Proposal], likelihoods: Likelihoods) -> Self:
        """The belief after an answer to whether all of a group are right."""
        new = tuple(proposal for proposal in group if proposal not in self.proposals)
        table = self.table
        for proposal in new:
            table = np.multiply.outer(table, [1 - self.chance([proposal]), self.chance([proposal])])
        after = type(self)(self.proposals + new, table * np.exp(likelihoods.log_if_no))
        after.table[after._all_right(group)] *= np.exp(likelihoods.log_if_yes - likelihoods.log_if_no)
        after.table[...] /= after.table.sum()
        return after

    def without(self, decided: Collection[Proposal]) -> Self:
        """The belief about the other proposals."""
        axes = tuple(axis for axis, proposal in enumerate(self.proposals) if proposal in decided)
        kept = tuple(proposal for proposal in self.proposals if proposal not in decided)
        return type(self)(kept, np.asarray(self.table.sum(axis=axes)))

    def explanations(self, groups: Sequence[Sequence[Proposal]], accepted: Collection[Proposal]) -> Explanations:
        """The likeliest states, and their true answers about some groups. A verdict already given counts as true."""
        states = np.argsort(-self.table, axis=None, kind="stable")[:_EXPLANATIONS]
        is_right = dict(zip(self.proposals, np.unravel_index(states, self.table.shape), strict=True))
        answers = np.ones((len(states), len(groups)))
        for number, group in enumerate(groups):
            for proposal in group:
                answers[:, number] *= is_right.get(proposal, proposal in accepted)
        return Explanations(self.table.ravel()[states], answers)

    def _all_right(self, group: Collection[Proposal]) -> tuple[int | slice, ...]:
        return tuple(1 if proposal in group else slice(None) for proposal in self.proposals)
