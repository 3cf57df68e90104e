"""What an answer says about the flaws of the mask as it is now, which may have changed since the question."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from ellipselex.arrays import Array, Mask
from ellipselex.decoders.fixing.belief import Test
from ellipselex.decoders.fixing.parts import Parts
from ellipselex.geometry import Patch
from ellipselex.masks import pieces
from ellipselex.questions import Question

_MOST_LOG_ODDS = 4.0  # no answer is trusted further, since a real flaw is never quite one of the parts


@dataclass(frozen=True, eq=False)
class Reply:
    question: Question
    log_odds: float  # of the answer, if the true one is yes against no

    @property
    def is_shrug(self) -> bool:
        return abs(self.log_odds) < 1e-6

    @property
    def pointed_at(self) -> Patch | None:
        """The area, if the person saw a flaw in it."""
        return self.question.patch if self.log_odds > 0 and not self.is_shrug else None


def shows_in_area(share: Array) -> Array:
    """The chance that a person sees a flaw in an area that holds this share of it."""
    return np.clip((share - 0.2) / 0.3, 0, 1)


def is_better(share: Array) -> Array:
    """The chance that a change is for the better, if a flaw covers this share of it."""
    return np.clip((share - 0.3) / 0.35, 0, 1)


def as_test(reply: Reply, parts: Parts, fits: Array) -> Test:
    """`fits` is each part's chance of outlining its flaw well."""
    question, grid = reply.question, parts.grid
    assert question.mask_patch
    ratio, then = math.exp(min(max(reply.log_odds, -_MOST_LOG_ODDS), _MOST_LOG_ODDS)), grid.cells(question.mask_patch)
    if question.proposed_patch:
        proposed = grid.cells(question.proposed_patch)
        change, made = proposed ^ then, proposed == grid.inside
        size = grid.areas.sum(where=change) + 1e-9
        now = grid.areas.sum(where=change & made) / size
        if (now > 0.5) != (ratio > 1):  # later answers have overruled this one
            return Test(np.zeros(len(parts)), 1.0)
        if now > 0.5:  # the change is in the mask, so a flaw would be one that undoes it
            return Test(fits * is_better(parts.sums(change & made) / size + 1 - now), 1 / ratio)
        return Test(fits * is_better(parts.sums(change > made) / size + now), ratio)
    assert question.patch
    area, is_missing = grid.cells(question.patch), question.kind == "missing"
    open_then = ~then if is_missing else then
    repaired = open_then & (grid.inside != then)
    if (seen := _seen_in(repaired, area, grid.areas)).any():
        return Test(is_better(parts.sums(seen) / grid.areas.sum(where=seen)), 1 / ratio)
    reach = shows_in_area(parts.sums(area & open_then) / parts.sizes) * (parts.is_missing == is_missing)
    if repaired.any():  # a part beside a repair was then one flaw with it, which lay mostly outside the area
        reach *= parts.sums(cv2.dilate(repaired.view(np.uint8), np.ones((3, 3), np.uint8))) < 1e-5
    return Test(reach, ratio)


def _seen_in(flaws: Mask, area: Mask, areas: Array) -> Mask:
    """Those connected pieces of the flaws that a person would see in the area."""
    labels = pieces(flaws)[0]
    sizes, inside = (np.bincount(labels.ravel(), (areas * each).ravel()) for each in (flaws, flaws & area))
    return np.asarray(((inside > sizes / 3) & (sizes > 0.003))[labels])
