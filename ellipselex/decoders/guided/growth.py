"""New hypotheses where the belief gathers: masks for its boxes, and the leading mask with a part mended.

A new mask takes its prior from the hypotheses that it resembles, and gains a little where the catch-all has much.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ellipselex.arrays import Array, Point
from ellipselex.boxes import box_f1
from ellipselex.decoders.base import Setup
from ellipselex.decoders.guided.belief import Belief, Sample
from ellipselex.decoders.guided.hypotheses import Hypotheses
from ellipselex.decoders.guided.outlines import BOX, Outline, Stack, f1_with, measured
from ellipselex.decoders.guided.parts import edits, nearby_regions, touching
from ellipselex.decoders.guided.probes import Dot
from ellipselex.decoders.guided.reprompting import BoxPrompt, anchor, masks_for
from ellipselex.panoramas import section_count

_PROMPTS = 3  # in one step
_LEAST_SUPPORT = 0.06  # the share of the belief near a box that makes it worth a prompt
_NEAR, _APART, _SEEN = 0.7, 0.85, 0.92  # F1 of boxes: about the same object, one prompt a step, one prompt ever
_FOUND = 0.6  # the agreement from which the lead is worth a sharp prompt, and mending
_OWN_PRIOR_SAM, _OWN_PRIOR_OTHER = 0.2, 0.027  # scales the prior of a mask that resembles no hypothesis
_INHERITED, _SHARP_INHERITED = 0.35, 0.8  # a near copy's claim on a hypothesis's prior
_KINSHIP = 0.15  # how fast that claim falls with F1
_COPY = 0.985
# A part can be right although the mask that it comes from is unlikely, so a supplier's belief counts only partly.
_PRIOR_POWER, _LIKELIHOOD_POWER = 0.6, 0.3
_MOST_HYPOTHESES = 1200  # for each section of the picture
_SAVED_ODDS = 40  # that the object is a saved mask, give or take a part, and not something else


class _Mending(NamedTuple):
    share: float  # of the mask's prior, that its edits take
    edits: int
    suppliers: int  # hypotheses that parts are taken from
    nearby: float  # the weight of each local region, where those hypotheses together have 1


_OF_LEAD = _Mending(share=0.7, edits=24, suppliers=14, nearby=0.1)
_OF_SUBJECT = _OF_LEAD._replace(share=0.4)  # SAM seldom misses a part of a prominent subject
_OF_SAVED = _Mending(share=0.93, edits=60, suppliers=60, nearby=0.003)


@dataclass(frozen=True, eq=False)
class Growth:
    """Adds hypotheses to a belief, and remembers what it has tried so that nothing is tried twice."""

    setup: Setup
    prompted: Array = field(default_factory=lambda: np.zeros((0, 4)))
    sharpened: tuple[Outline, ...] = ()
    mended: tuple[Outline, ...] = ()

    def step(self, sample: Sample, rng: np.random.Generator) -> tuple["Growth", Belief]:
        """Does one piece of work after an answer: no more, so that the next question is never late."""
        belief = sample.belief
        if sample.lead is not None and sample.agreement > _FOUND:
            lead = sample.outlines[sample.lead]
            if not (f1_with(lead, self.sharpened) > 0.85).any():
                box = np.median(sample.measurements[sample.f1[:, sample.lead] > 0.5, BOX], axis=0)
                inside, outside = _dots_in(box, belief)
                prompt = BoxPrompt(box, (*inside, *anchor(lead.patch)), outside)
                return replace(self, sharpened=(*self.sharpened, lead)), self._reprompted(belief, [prompt], sharp=True)
            if not (f1_with(lead, self.mended) > 0.96).any():
                return self._mending(belief, lead, _OF_SUBJECT if self.setup.task == "cutout" else _OF_LEAD)
        boxes = self._unseen_boxes(sample, rng)
        if not len(boxes):
            return self, belief
        prompts = [BoxPrompt(box, *_dots_in(box, belief)) for box in boxes]
        return replace(self, prompted=np.vstack([self.prompted, boxes])), self._reprompted(belief, prompts, sharp=False)

    def around(self, saved: Outline, belief: Belief) -> tuple["Growth", Belief]:
        """Puts most of the prior on a saved mask and its edits. Its box is prompted with each side moved out and in."""
        box = saved.measurements[BOX]
        reach = 0.35 * np.tile(box[2:] - box[:2], 2) * (-1, -1, 1, 1)
        prompts = [BoxPrompt(box + reach * step) for step in (np.zeros(4), *np.eye(4), *-np.eye(4))]
        belief = self._reprompted(belief, prompts, sharp=False)
        belief = _with(belief, belief.masks.log_prior, [saved], np.log([_SAVED_ODDS]))
        return replace(self, sharpened=(saved,))._mending(belief, saved, _OF_SAVED)

    def _mending(self, belief: Belief, base: Outline, plan: _Mending) -> tuple["Growth", Belief]:
        masks = belief.masks
        belief_in = _PRIOR_POWER * masks.log_prior + _LIKELIHOOD_POWER * masks.log_likelihood
        worth = touching(base, masks.outlines, masks.measurements) * np.exp(belief_in - belief_in.max())
        chosen = np.argsort(-worth)[: min(plan.suppliers, np.count_nonzero(worth))]
        nearby = nearby_regions(base, self.setup.scene.image)
        suppliers = [*(masks.outlines[index] for index in chosen), *nearby]
        shares = np.concatenate([worth[chosen] / worth[chosen].sum(), np.full(len(nearby), plan.nearby)])
        found = edits(base, suppliers, shares, plan.edits)
        weights = np.array([weight for _, weight in found]) ** 0.7 + 1e-12
        parent, log_prior = masks.outlines.index(base), masks.log_prior.copy()
        inherited = log_prior[parent] + np.log(plan.share * weights / weights.sum())
        log_prior[parent] += np.log(1 - plan.share)
        grown = _with(belief, log_prior, [Outline(patch) for patch, _ in found], inherited)
        return replace(self, mended=(*self.mended, base)), grown

    def _unseen_boxes(self, sample: Sample, rng: np.random.Generator) -> Array:
        """The best-supported draws that no mask or earlier prompt accounts for."""
        boxes = sample.measurements[:, BOX]
        known = np.vstack([self.prompted, sample.stack.measurements[:, BOX]])
        unseen = box_f1(boxes, known).max(axis=1, initial=0) < _SEEN
        chosen = []
        for _ in range(_PROMPTS):
            support = ((sample.box_f1 > _NEAR) * sample.box_f1) @ unseen / len(boxes) * unseen
            if support.max() < _LEAST_SUPPORT:
                break
            chosen.append(int((support * rng.uniform(0.7, 1, len(boxes))).argmax()))
            unseen &= sample.box_f1[chosen[-1]] < _APART
        return boxes[chosen]

    def _reprompted(self, belief: Belief, prompts: Sequence[BoxPrompt], *, sharp: bool) -> Belief:
        """The belief with the masks that these prompts find."""
        found = list(masks_for(self.setup, prompts, sharp=sharp))
        if not found:
            return belief
        masks, outlines = belief.masks, [Outline(patch) for patch, _ in found]
        rows, weights = measured(outlines), np.array([weight for _, weight in found])
        kin = np.flatnonzero(box_f1(masks.measurements, rows).max(axis=1) > 0.6)
        f1 = Stack([*(masks.outlines[index] for index in kin), *outlines]).f1(len(kin), least=0.5)
        kinship = np.exp((f1 - 1) / _KINSHIP) * (f1 > 0.5)
        new = np.tril(f1, len(kin) - 1).max(axis=1) < _COPY
        shares = ((_SHARP_INHERITED if sharp else _INHERITED) * weights * new)[:, None] * kinship[:, : len(kin)]
        shares /= 1 + shares.sum(axis=0)
        scale = _OWN_PRIOR_SAM if self.setup.refine == "sam" else _OWN_PRIOR_OTHER
        own = scale * weights * belief.boxes.prior.mass_near(rows) / kinship.sum(axis=1)
        log_prior = masks.log_prior.copy()
        priors = np.log(shares @ np.exp(log_prior[kin]) + own + 1e-300)
        log_prior[kin] += np.log1p(-shares.sum(axis=0))
        return _with(belief, log_prior, [outlines[index] for index in np.flatnonzero(new)], priors[new])


def _with(belief: Belief, log_prior: Array, outlines: list[Outline], their_log_prior: Array) -> Belief:
    """The belief with new hypotheses added. `log_prior` is what the old ones have left."""
    if not outlines:
        return belief
    added = Hypotheses.begin(outlines, their_log_prior, belief.replies)
    masks = replace(belief.masks, log_prior=log_prior).joined(added)
    most = _MOST_HYPOTHESES * section_count(belief.shape)
    if len(masks.outlines) > most:  # the catch-all can bring back whatever goes
        masks = masks.only(np.sort(np.argsort(-masks.log_weights)[: most - 100]))
    return Belief(masks, belief.boxes, belief.replies)


def _dots_in(box: Array, belief: Belief) -> tuple[tuple[Point, ...], tuple[Point, ...]]:
    """The dots in a box that were said to be on the object, and off it."""
    dots = [
        (reply.probe, reply.if_yes / reply.if_no)
        for reply in belief.replies
        if isinstance(reply.probe, Dot) and box[0] <= reply.probe.y < box[2] and box[1] <= reply.probe.x < box[3]
    ]
    return tuple(dot for dot, odds in dots if odds > 2), tuple(dot for dot, odds in dots if odds < 0.5)
