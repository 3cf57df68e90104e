"""Makes the next question from the belief: what may be asked, and the view that it is shown in."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ellipselex.arrays import Array, Box
from ellipselex.boxes import box_f1
from ellipselex.decoders.fixing.belief import Belief
from ellipselex.decoders.fixing.changes import with_change, with_traced_change
from ellipselex.decoders.fixing.choice import Area, ranked_areas, ranked_changes
from ellipselex.decoders.fixing.replies import Reply
from ellipselex.decoders.fixing.survey import Survey
from ellipselex.geometry import Patch, padded
from ellipselex.questions import Question

_SAME_CHANGE = 0.7  # IoU
_SAME_AREA, _LIKE_AREA = 0.964, 0.824  # F1
_SETTLED = 3.5  # the log-odds of the answers about an area, past which it is not asked about again
_CONTRADICTS = 0.6  # a part's reach in an answered `better`, from which proposing it would go against that answer
_CONTEXT, _LEAST_VIEW, _LEAST_SHARE = 0.3, 96, 0.4  # a view's margin, and its least side in pixels and of the mask's
_SWEEP_STEP = 0.17  # the least chance that each step of a sweep adds, or it is not worth the wait
_SWEEP_RATE = 0.05


@dataclass(frozen=True, eq=False)
class Asking:
    survey: Survey
    belief: Belief
    replies: Sequence[Reply]
    refused: Sequence[Patch]

    def question(self, rate: float) -> Question:
        """The question that is worth the most, if answers are wrong at this rate."""
        area = next(self._areas(rate))
        changes = ranked_changes(self.survey.parts, self.belief, self.survey.prior[1], self._allowed(), rate)
        proposals = (each for worth, number in changes if worth > area.worth for each in self._proposals(number))
        return next(proposals, None) or self._about(area, area)

    def sweep(self, *, is_missing: bool) -> tuple[Question, ...]:
        """The best area of one kind, between a smaller one and a larger one that are worth asking about too."""
        areas = [area for area in self._areas(_SWEEP_RATE) if area.is_missing == is_missing and area.worth > 0]
        if not areas:
            return ()
        inner = [area for area in areas if _is_step(area, areas[0]) and area.chance > _SWEEP_STEP]
        steps = [*inner[:1], areas[0], *[area for area in areas if _is_step(areas[0], area)][:1]]
        return tuple(self._about(area, steps[-1]) for area in steps) if len(steps) > 1 else ()

    def _allowed(self) -> Array:
        """Which parts may be proposed. None repeats a refusal, or contradicts an answer until it is pointed at."""
        parts, grid, fits = self.survey.parts, self.survey.grid, self.survey.prior[1]
        allowed, pointed_at = np.ones(len(parts), dtype=bool), np.zeros(len(parts), dtype=bool)
        for reply in reversed(self.replies):
            reach, ratio = self.survey.test(reply)
            old, new = reply.question.mask_patch, reply.question.proposed_patch
            if old and new:
                made = (grid.cells(old) != grid.inside) & (grid.cells(new) == grid.inside)
                undoes = parts.sums(made) > parts.sizes / 2 if made.any() else False
                allowed &= pointed_at | ~(undoes | (reach >= _CONTRADICTS * fits))
            elif ratio > 1:
                pointed_at |= reach > 0.5
        for change in self.refused:
            shared = parts.sums(cells := grid.cells(change))
            allowed &= shared < _SAME_CHANGE * (parts.sizes + grid.areas.sum(where=cells) - shared)
        return allowed

    def _proposals(self, number: int) -> Iterator[Question]:
        """A part's change as SAM traces it, and as it is, but neither if it has been refused."""
        survey, mask = self.survey, self.survey.mask
        if survey.tracing and (sharp := with_traced_change(survey.scene, survey.parts, number)):
            yield from self._proposing(mask, sharp)
        yield from self._proposing(mask, with_change(survey.parts, number))

    def _proposing(self, mask: Patch, proposed: Patch) -> Iterator[Question]:
        change = mask.difference(proposed)
        is_new = all(change.iou(each) <= _SAME_CHANGE for each in self.refused)
        if is_new and proposed.pixels.size and change.pixels.size:
            yield Question("better", self._view(change.box), mask=mask, proposed=proposed)

    def _areas(self, rate: float) -> Iterator[Area]:
        """The areas, the best first, less those that need no further answer. The whole picture always comes last."""
        mask = self.survey.mask
        asked = [
            (each, each.question.patch.box)
            for each in self.replies
            if each.question.patch and each.question.mask_patch and each.question.mask_patch.same_as(mask)
        ]
        boxes = np.reshape([box for _, box in asked], (-1, 4))
        missing = np.array([each.question.kind == "missing" for each, _ in asked], dtype=bool)
        log_odds, shrugs = np.reshape([(each.log_odds, each.is_shrug) for each, _ in asked], (-1, 2)).T
        for area in ranked_areas(self.survey.parts, self.belief, rate):
            f1 = box_f1(np.array([self._marked(area).box]), boxes)[0] * (missing == area.is_missing)
            if abs(log_odds @ (f1 > _SAME_AREA)) <= _SETTLED and not shrugs @ (f1 > _LIKE_AREA):
                yield area
        yield Area(-math.inf, len(self.replies) % 2 == 0, (0, 0, *self.survey.mask.shape), 0)

    def _about(self, area: Area, in_view: Area) -> Question:
        view = self._view(self._marked(in_view).box)
        return Question("missing" if area.is_missing else "extra", view, mask=self.survey.mask, area=self._marked(area))

    def _marked(self, area: Area) -> Patch:
        shape = self.survey.mask.shape
        return Patch.rectangle(padded(area.box, self.survey.grid.step, shape), shape)

    def _view(self, box: Box) -> Box:
        """A box around what is asked about, with enough of the object to tell where it is."""
        mask = self.survey.mask
        shape, low, high = np.array(mask.shape), np.array(box[:2]), np.array(box[2:])
        least = max(_LEAST_VIEW, _LEAST_SHARE * math.sqrt(mask.pixels.size))
        sides = np.minimum(np.maximum(high - low + 2 * _CONTEXT * math.sqrt(np.prod(high - low)), least), shape)
        y0, x0 = np.clip((low + high - sides) / 2, 0, shape - sides).tolist()
        return padded((y0, x0, y0 + sides[0], x0 + sides[1]), 0, mask.shape)


def _is_step(inner: Area, outer: Area) -> bool:
    is_within = all(
        outer.box[axis] <= inner.box[axis] and inner.box[axis + 2] <= outer.box[axis + 2] for axis in (0, 1)
    )
    return is_within and outer.chance > inner.chance + _SWEEP_STEP
