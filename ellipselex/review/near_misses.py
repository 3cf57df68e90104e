"""Rejected proposals that may have only a wrong name, or an outline that needs a little fixing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np

from ellipselex.arrays import Array, Mask
from ellipselex.base_scene import BaseScene
from ellipselex.decoders.guided.outlines import AREA
from ellipselex.geometry import Patch
from ellipselex.review.context import rivals
from ellipselex.review.label_chances import label_chances
from ellipselex.review.networks import log_odds, predict
from ellipselex.review.pool import Pool
from ellipselex.review.proposals import Proposal, Proposals

_LEAST_CHANCE = 0.2


@dataclass(frozen=True, eq=False)
class NearMiss:
    """A rejected proposal.

    Attributes:
        patch: its outline, which `mask` gives as a whole array.
        label: the label with which it was rejected.
        chance: that it has an F1 of 0.5 or more with an object, of any label, that has not been accepted.
    """

    patch: Patch
    label: str
    chance: float
    _guess: Callable[[], dict[str, float]] = field(repr=False)

    @cached_property
    def labels(self) -> dict[str, float]:
        """The probability of each label for the outline, likeliest first."""
        return self._guess()

    @property
    def mask(self) -> Mask:
        return self.patch.mask()


def near_misses(
    scene: BaseScene, pool: Pool, accepted: Sequence[Proposal], rejected: Sequence[Proposal]
) -> list[NearMiss]:
    """The likely ones, likeliest first, and one for each object."""
    among, found = Proposals.of(rejected), []
    chances = predict("near", near_features(rejected, accepted))
    for proposal in accepted:
        chances[rivals(among, proposal)] = 0
    while chances.max(initial=0) >= _LEAST_CHANCE:
        proposal = rejected[best := int(chances.argmax())]
        guess = partial(label_chances, scene, proposal.patch, pool.labels, pool.examples)
        found.append(NearMiss(proposal.patch, proposal.label, float(chances[best]), guess))
        chances[best] = chances[rivals(among, proposal)] = 0
    return found


def near_features(rejected: Sequence[Proposal], accepted: Sequence[Proposal]) -> Array:
    """A row of features for each rejected proposal."""
    among = Proposals.of(rejected)
    nearest, copies = np.zeros((3, len(rejected))), np.zeros(len(rejected))
    for proposal in accepted:
        nearest = np.maximum(nearest, among.overlaps(proposal.outline))
    for proposal in rejected:
        copies += among.overlaps(proposal.outline)[0] ** 2 * proposal.rating
    own = log_odds(among.ratings) / 4, log_odds(np.array([proposal.chance for proposal in rejected])) / 4
    return np.stack([*own, *nearest, copies, np.log(among.measurements[:, AREA]) / 3 - 2], axis=1, dtype=np.float32)
