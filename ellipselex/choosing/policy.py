"""Who gets which region: the two steps of selection, and the check that they help."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ellipselex.arrays import Array
from ellipselex.choosing.cases import Case, tallies_of
from ellipselex.choosing.revision import Reviser
from ellipselex.choosing.scoring import mean_iou, resampled
from ellipselex.choosing.selectors import Selector

FOLDS = 5
STEPS = "best member", "one member an image", "regions revised"


@dataclass(frozen=True, eq=False)
class Policy:
    selector: Selector
    reviser: Reviser
    revision: str
    steps: int = 2  # how far along STEPS it goes

    @classmethod
    def fit(cls, cases: Sequence[Case], selector: str, features: Sequence[str], revision: str, seed: int) -> Self:
        return cls(Selector.fit(cases, selector, features, seed), Reviser.fit(cases), revision)

    @classmethod
    def validated(
        cls, cases: Sequence[Case], selector: str, features: Sequence[str], revision: str, seed: int
    ) -> tuple[Self, list[float]]:
        """A policy that takes only the steps that helped in cross-validation, and each step's mean IoU there."""
        members = tallies_of(cases)
        # Picking the best member afresh in each fold would set the bar too low where two are close.
        tallies = np.array([members[:, mean_iou(members.sum(axis=0)).argmax()]] * len(STEPS))
        for taught, held_out in folds(len(cases), seed):
            policy = cls.fit([cases[index] for index in taught], selector, features, revision, seed)
            for steps in range(1, len(STEPS)):
                tallies[steps, held_out] = replace(policy, steps=steps).tallies([cases[index] for index in held_out])
        scores, samples = mean_iou(tallies.sum(axis=1)), np.array([resampled(each) for each in tallies])
        # A gain within its standard error is as likely to be a loss on other images.
        helps = scores - scores[0] > np.nanstd(samples - samples[0], axis=1)
        steps = int(np.where(helps, scores, 0).argmax())
        return replace(cls.fit(cases, selector, features, revision, seed), steps=steps), scores.tolist()

    def owners(self, case: Case) -> tuple[int, Array]:
        """The member for the image, and then each region's."""
        best = mean_iou(self.reviser.statistics.tallies).argmax()
        member = int(self.selector.choose([case])[0] if self.steps else best)
        if self.steps < 2:
            return member, np.full(len(case.votes.labels), member)
        return member, self.reviser.revise(case.votes, member, self.revision)

    def tallies(self, cases: Sequence[Case]) -> Array:
        return np.array([case.tally(self.owners(case)[1]) for case in cases])


def folds(count: int, seed: int) -> Iterator[tuple[Array, Array]]:
    """The indices to train on, and those held out."""
    order = np.random.default_rng(seed).permutation(count)
    for held_out in np.array_split(order, min(FOLDS, count)):
        yield np.setdiff1d(order, held_out), held_out
