"""The two steps that give each region to a member, and the cross-validation that decides which of them to use.

Each step is cross-validated on the training images, and its score is lowered by half its standard error. The highest is
used, or else the best member alone.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ellipselex.arrays import Array
from ellipselex.choosing.cases import Case, tallies_of
from ellipselex.choosing.revision import Reviser
from ellipselex.choosing.scoring import mean_iou, resampled
from ellipselex.choosing.selectors import Selector
from ellipselex.choosing.settings import ChooserSettings

FOLDS = 5
STEPS = "best member", "one member an image", "regions revised"
_DEFAULT_REVISIONS = "vote", "learned"
_ERROR_PENALTY = 0.5  # the standard errors that are taken off a step's score


@dataclass(frozen=True, eq=False)
class Policy:
    selector: Selector
    reviser: Reviser
    revision: str
    steps: int = 2  # how far along STEPS it goes

    @classmethod
    def fit(cls, cases: Sequence[Case], settings: ChooserSettings) -> Self:
        selector = Selector.fit(cases, settings.selector, settings.features, settings.seed)
        return cls(selector, Reviser.fit(cases), settings.revision or _DEFAULT_REVISIONS[0])

    @classmethod
    def validated(cls, cases: Sequence[Case], settings: ChooserSettings) -> tuple[Self, list[float]]:
        """Fit a policy, choosing by cross-validation what the settings leave open. Also gives each step's mean IoU."""
        revisions = (settings.revision,) if settings.revision else _DEFAULT_REVISIONS
        members = tallies_of(cases)
        # Picking the best member afresh in each fold would set the bar too low where two are close.
        tallies = np.array([members[:, mean_iou(members.sum(axis=0)).argmax()]] * (2 + len(revisions)))
        for training, held_out in folds(len(cases), settings.seed):
            policy, test = cls.fit([cases[index] for index in training], settings), [cases[index] for index in held_out]
            options = replace(policy, steps=1), *(replace(policy, revision=revision) for revision in revisions)
            tallies[1:, held_out] = [option.tallies(test) for option in options]
        scores, samples = mean_iou(tallies.sum(axis=1)), np.array([resampled(each) for each in tallies])
        # A small, steady gain is worth more than a larger one that rests on a few images.
        adjusted = scores - _ERROR_PENALTY * np.nanstd(samples - samples[0], axis=1)
        revision = int(adjusted[2:].argmax())
        rows = [0, 1, 2 + revision]
        steps = int(adjusted[rows].argmax()) if settings.steps is None else settings.steps
        return replace(cls.fit(cases, settings), steps=steps, revision=revisions[revision]), scores[rows].tolist()

    def owners(self, case: Case) -> tuple[int, Array]:
        """The index of the member chosen for the image, and that of each region's member."""
        best = mean_iou(self.reviser.statistics.tallies).argmax()
        member = int(self.selector.choose([case])[0] if self.steps else best)
        if self.steps < 2:
            return member, np.full(len(case.votes.labels), member)
        return member, self.reviser.revise(case.votes, member, self.revision)

    def tallies(self, cases: Sequence[Case]) -> Array:
        return np.array([case.tally(self.owners(case)[1]) for case in cases])


def folds(count: int, seed: int) -> Iterator[tuple[Array, Array]]:
    """Yield the indices to train on and those held out, for each fold."""
    order = np.random.default_rng(seed).permutation(count)
    for held_out in np.array_split(order, min(FOLDS, count)):
        yield np.setdiff1d(order, held_out), held_out
