"""The whole belief: candidate masks on top of the catch-all, and a sample that stands for both."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ellipselex.arrays import Array, Shape
from ellipselex.boxes import box_f1
from ellipselex.decoders.guided import box_particles
from ellipselex.decoders.guided.box_particles import BoxParticles, resampled
from ellipselex.decoders.guided.hypotheses import Hypotheses
from ellipselex.decoders.guided.matches import Match
from ellipselex.decoders.guided.offers import error_rate, unwanted
from ellipselex.decoders.guided.outlines import BOX, Outline, Stack
from ellipselex.decoders.guided.probes import Reply, match_chances
from ellipselex.error_model import ErrorModel, Explanations

_DRAWS = 160
_BOX_ONLY_F1 = 0.8  # between a mask and an object that is known only to have the same box
_LEFT_OUT = 0.06  # of the belief, on each side of its extent


class Prospect(NamedTuple):
    """How a mask would fare as an offer."""

    chance: float  # of a true yes
    doubt: float  # the chance that the person does not want it
    both: float  # the chance of a true yes to a mask that they do not want
    chances: Array  # of a true yes, for each mask and then each box

    def doubt_after_yes(self, errors: ErrorModel) -> float:
        """The doubt that would be left if a yes were heard."""
        trust = 1 - errors.yes_rate - errors.no_rate
        return (errors.no_rate * self.doubt + trust * self.both) / (errors.no_rate + trust * self.chance)


@dataclass(frozen=True, eq=False)
class Belief:
    masks: Hypotheses
    boxes: BoxParticles
    replies: tuple[Reply, ...] = ()

    @property
    def shape(self) -> Shape:
        return self.boxes.prior.shape

    def weighed(self, reply: Reply, rng: np.random.Generator) -> "Belief":
        replies = (*self.replies, reply)
        return Belief(self.masks.weighed([reply]), self.boxes.weighed(replies, rng), replies)

    @cached_property
    def weights(self) -> Array:
        """The posterior of each mask, and then of each box."""
        log_weights = np.concatenate([self.masks.log_weights, self.boxes.log_weights])
        weights = np.exp(log_weights - log_weights.max())
        return weights / weights.sum()

    def prospect(self, match: Match) -> Prospect:
        """It is computed over the whole belief, as a sample is too small to show a doubt of 1 in 300."""
        boxes = self.boxes.measurements()
        margins = np.vstack(
            [match.margins(self.masks.outlines, self.masks.measurements), match.margins_in_boxes(boxes)]
        )
        tolerances = np.vstack([self.masks.tolerances, box_particles.judged(boxes, self.replies)[1]])
        yeses, doubts = match_chances(margins), unwanted(margins, error_rate(self.replies))
        table = (tolerances * np.array([yeses, doubts, yeses * doubts])).sum(axis=2)
        chance, doubt, both = (table @ self.weights).tolist()
        return Prospect(chance, doubt, both, table[0])


class Sample:
    """Equally likely objects drawn from a belief: first those that have a mask, then those that have only a box."""

    def __init__(self, belief: Belief, rng: np.random.Generator) -> None:
        count = len(belief.masks.outlines)
        self.drawn = resampled(belief.weights, _DRAWS, rng)  # numbers in `belief.weights`
        masks, boxes = self.drawn[self.drawn < count], self.drawn[self.drawn >= count] - count
        self.belief = belief
        self.indices, self.which = np.unique(masks, return_inverse=True)  # the distinct hypotheses, and each draw's
        self.outlines: Sequence[Outline] = [belief.masks.outlines[index] for index in self.indices]
        self.stack = Stack(self.outlines)
        self.box_only = belief.boxes.measurements()[boxes]
        self.measurements = np.concatenate([belief.masks.drawn(masks, rng), self.box_only])

    def for_draws(self, of_outlines: Array, of_boxes: Array) -> Array:
        """One table for all draws, from one for the distinct outlines and one for the draws with only a box."""
        return np.concatenate([of_outlines[self.which], of_boxes])

    @cached_property
    def extent(self) -> tuple[Array, Array]:
        """The corners (y, x) of a box around all but a few outlying draws."""
        ranked, outliers = np.sort(self.measurements[:, BOX], axis=0), int(_LEFT_OUT * len(self.measurements))
        return ranked[outliers, :2], ranked[-1 - outliers, 2:]

    @cached_property
    def outline_f1(self) -> Array:
        """The F1 between each two of the distinct outlines."""
        return self.stack.f1(least=0.2)

    @cached_property
    def f1(self) -> Array:
        """The F1 of each draw against each distinct outline."""
        return self.for_draws(self.outline_f1, _BOX_ONLY_F1 * box_f1(self.box_only, self.stack.measurements) ** 2)

    @cached_property
    def box_f1(self) -> Array:
        """The F1 between the boxes of each two draws."""
        return box_f1(self.measurements, self.measurements)

    @cached_property
    def likeness(self) -> Array:
        """How alike each two draws are, from 0 to 1."""
        likeness, masked = self.box_f1**2, len(self.which)
        likeness[:masked, :masked] = (
            0.25 * likeness[:masked, :masked] + 0.75 * self.outline_f1[self.which][:, self.which]
        )
        return likeness

    @cached_property
    def same_object(self) -> Array:
        """For each draw, even weights over the draws that are much the same object."""
        same = self.likeness > 0.5
        return (same / same.sum(axis=1, keepdims=True)).astype(np.float32)

    @cached_property
    def lead(self) -> int | None:
        """The number of the outline with the best expected F1."""
        return int(self.f1.mean(axis=0).argmax()) if self.outlines else None

    @cached_property
    def expected_f1(self) -> float:
        """The lead's mean F1 against the draws. It is optimistic, as no hypothesis is quite the real object."""
        return 0.0 if self.lead is None else float(self.f1[:, self.lead].mean())

    @cached_property
    def agreement(self) -> float:
        """The chance that the object is the lead, more or less."""
        return 0.0 if self.lead is None else float((self.f1[:, self.lead] > 0.5).mean())

    def explaining(self, answered: Belief) -> Explanations:
        """These draws, weighed by the one more reply that `answered` has. It must have the same masks."""
        of_outlines = np.array([chance[self.indices] for chance in answered.masks.chances]).T
        chances = np.concatenate([of_outlines, box_particles.chances(self.box_only, answered.replies)])
        counts = np.concatenate([np.bincount(self.which), np.ones(len(self.box_only))])
        weights = counts * answered.replies[-1].likelihood(chances[:, -1])
        return Explanations(weights / weights.sum(), chances)
