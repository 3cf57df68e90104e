"""Chooses the proposals to ask about together, and the view in which they are shown."""

import math
from collections.abc import Sequence

import numpy as np

from ellipselex.arrays import Box, Shape
from ellipselex.base_scene import BaseScene
from ellipselex.boxes import box_areas
from ellipselex.decoders.guided.outlines import BOX, measured
from ellipselex.error_model import ErrorModel
from ellipselex.panoramas import section_shape
from ellipselex.review.belief import MOST_OPEN, Belief
from ellipselex.review.context import chances_after, rivals
from ellipselex.review.proposals import Proposal, Proposals

MOST_SHOWN = 6

_ANSWERS_TO_SELECT, _ANSWERS_WITHOUT_A_DETECTOR = 11, 18
_PRESSES_IN_THE_WINDOW = 25  # for one of the hard objects that a review leaves, with its menus
_MOST_DOUBT, _DOUBT_A_BIT = 0.025, 0.045  # of an accepted proposal; the latter for each bit that an answer carries
_CAUTION = 1.35  # a learned error rate may be too low by this factor, as a review's answers say little about it
_BITS_FOR_A_YES = 0.1  # what it is worth that a proposal is shown and passes, which even a sure one needs
_CONTEXT = 1.3  # the view's size over what it has to show
_LEAST_VIEW = 160  # pixels; closer in, an object cannot be named for lack of its surroundings
_LEAST_SIZE = 0.055  # an object's size over the view's longer side: 40 pixels in a picture 720 wide


def worth_asking(scene: BaseScene, *, thorough: bool) -> float:
    """The chance under which a proposal costs more than selecting by questions. Wrong answers raise both costs."""
    if thorough:
        return 1 / _PRESSES_IN_THE_WINDOW
    return 1 / (_ANSWERS_TO_SELECT if scene.models.detector else _ANSWERS_WITHOUT_A_DETECTOR)


def sure_enough(errors: ErrorModel) -> float:
    """The chance from which a proposal is accepted. Removing a false object costs more the more a person errs."""
    rate = min(_CAUTION * errors.mean_rate, 0.4) if errors.learns else errors.mean_rate
    return 1 - min(_DOUBT_A_BIT * _capacity(rate), _MOST_DOUBT)


def waiting(
    pool: Proposals, belief: Belief, accepted: Sequence[Proposal], rejected: Sequence[Proposal], least: float
) -> list[Proposal]:
    """The new proposals whose chance is `least` or more, likeliest first: for each object, the best of its rivals."""
    chances = chances_after(pool, accepted, rejected)
    for proposal in belief.proposals:
        chances[rivals(pool, proposal)] = 0
    found = []
    while chances.max(initial=0) >= least:
        best = chances.argmax()
        outline, rating = pool.outlines[pool.outline_of[best]], float(pool.ratings[best])
        found.append(Proposal(outline, str(pool.labels[best]), rating, float(chances[best]), outline.box))
        chances[best] = chances[rivals(pool, found[-1])] = 0
    return found


def best_group(belief: Belief, new: Sequence[Proposal], errors: ErrorModel, most: int, shape: Shape) -> list[Proposal]:
    """The likeliest open proposal, or else the likeliest new one, with others while they make the answer worth more."""

    def worth(group: list[Proposal]) -> float:
        right = belief.chance(group)
        yes = right * (1 - errors.yes_rate) + (1 - right) * errors.no_rate
        noise = right * _entropy(errors.yes_rate) + (1 - right) * _entropy(errors.no_rate)
        return (_entropy(yes) - noise) / _capacity(errors.mean_rate) + _BITS_FOR_A_YES * right * len(group)

    ranked = sorted([*belief.proposals, *new], key=lambda proposal: -belief.chance([proposal]))
    group = [next(proposal for proposal in ranked if proposal in belief.proposals or not belief.proposals)]
    for proposal in ranked:
        larger = [*group, proposal]
        fits = len(larger) <= most and len({*larger, *belief.proposals}) <= MOST_OPEN
        if proposal not in group and fits and worth(larger) > worth(group) and _is_legible(larger, shape):
            group = larger
    return group


def view_of(group: Sequence[Proposal], shape: Shape) -> Box:
    """A box around the proposals and their surroundings, of a section's shape where the picture allows."""
    boxes, section = measured([proposal.outline for proposal in group])[:, BOX], np.array(section_shape(shape))
    low, high = boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)
    zoom = max(_CONTEXT * ((high - low) / section).max(), _LEAST_VIEW / section.max())
    sides = np.minimum(np.ceil(zoom * section), shape)
    top, left = np.clip(np.round((low + high - sides) / 2), 0, shape - sides)
    return int(top), int(left), int(top + sides[0]), int(left + sides[1])


def _is_legible(group: Sequence[Proposal], shape: Shape) -> bool:
    y0, x0, y1, x1 = view_of(group, shape)
    smallest = box_areas(measured([proposal.outline for proposal in group])).min()
    return math.sqrt(smallest) >= _LEAST_SIZE * max(y1 - y0, x1 - x0)


def _capacity(rate: float) -> float:
    return 1 - _entropy(rate)


def _entropy(chance: float) -> float:
    return -sum(each * math.log2(each) for each in (chance, 1 - chance) if each > 0)
