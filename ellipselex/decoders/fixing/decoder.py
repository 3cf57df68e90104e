"""The decoder of `Scene.fix`. Its mask changes only when the person says that a proposed change is better."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain
from typing import ClassVar

import numpy as np

from ellipselex.arrays import Array, Box
from ellipselex.base_scene import BaseScene
from ellipselex.boxes import box_f1
from ellipselex.decoders.base import Decoder, MethodSpec, Setup
from ellipselex.decoders.fixing.belief import Belief, Test
from ellipselex.decoders.fixing.changes import with_changes
from ellipselex.decoders.fixing.choice import bundle, ranked_areas, ranked_changes
from ellipselex.decoders.fixing.replies import Reply
from ellipselex.decoders.fixing.sources import halves, scene_sources, spread
from ellipselex.decoders.fixing.survey import Survey
from ellipselex.error_model import ErrorModel, Likelihoods
from ellipselex.errors import EllipselexError
from ellipselex.geometry import Patch, padded
from ellipselex.prompt import Prompt
from ellipselex.questions import Question

T = {"bar": 1, "same": 0.8, "close": 1, "scale": 1.0, "rate": 0.03}
_DECIDED = 1.0  # the log-odds from which the answers about a change accept or refuse it
_MOST_ASKS = 3  # about one change, while they are too unsure for that
_SOME_FLAW = 20.0  # the odds that a mask has a flaw, given that the person chose to fix it
_SAME_CHANGE = 0.8  # IoU
_NO_MORE = 0.3  # the chance of a further flaw below which fixing is done
_PATIENCE = 16  # answers without a change, after which it is done too
_CLOSE_POINTS = 3
_CONTEXT, _LEAST_VIEW, _LEAST_SHARE = 0.3, 96, 0.4  # a view's margin, and its least side in pixels and of the mask's


@dataclass(frozen=True, eq=False)
class FixingDecoder(Decoder):
    """Attributes:
    setup: its `start` is the mask that fixing began from.
    mask: the mask now.
    replies: the answers so far. Those about one change, given one after another, are added up as one.
    refused: the changes that may not be proposed again, from this stage and from earlier ones.
    before: the decoder before the last answer.
    """

    refines_itself: ClassVar[bool] = True

    setup: Setup
    mask: Patch
    refused: tuple[Patch, ...]
    replies: tuple[Reply, ...] = ()
    before: "FixingDecoder | None" = None
    asks: int = 0
    unchanged: int = 0

    def ask(self, errors: ErrorModel) -> Question:
        if self.asks:
            return self.replies[-1].question
        rate, parts = max(errors.mean_rate, T["rate"]), self.survey.parts
        allowed = self._allowed()
        changes = ranked_changes(parts, self.belief, self.survey.prior[1], allowed, rate)
        worth, area = next(self._area_questions(rate))
        proposals = (
            self._proposal(bundle(parts, self.belief, number, allowed)) for each, number in changes if each > worth
        )
        return next(filter(None, proposals), area)

    def weigh(self, question: Question, likelihoods: Likelihoods) -> "FixingDecoder":
        if question.kind not in ("missing", "extra", "better"):
            raise EllipselexError(f"fixing cannot weigh a question of kind {question.kind!r}")
        if not (question.mask_patch and question.mask_patch.pixels.size):
            raise EllipselexError("a question about fixing needs a `mask` that is not empty")
        log_odds, earlier, asks = likelihoods.log_if_yes - likelihoods.log_if_no, self.replies, 1
        # The question's own mask holds, since answers that are weighed again may add up differently.
        mask = self.mask if self.mask.same_as(question.mask_patch) else question.mask_patch
        after = replace(self, mask=mask, before=self, asks=0, unchanged=self.unchanged + 1)
        if question.kind != "better" or not question.proposed_patch or not question.proposed_patch.pixels.size:
            return replace(after, replies=(*earlier, Reply(question, log_odds)))
        is_shrug = log_odds == 0
        if self.asks and question == earlier[-1].question:
            log_odds, earlier, asks = log_odds + earlier[-1].log_odds, earlier[:-1], self.asks + 1
        after = replace(after, replies=(*earlier, Reply(question, log_odds)))
        if abs(log_odds) < _DECIDED and asks < _MOST_ASKS and not is_shrug:
            return replace(after, asks=asks)
        if log_odds > 0 and not is_shrug:
            return replace(after, mask=question.proposed_patch, unchanged=0)
        return replace(after, refused=(*self.refused, _change_of(question)))

    def estimate(self) -> Prompt:
        return Prompt(mask=self.mask.mask())

    @property
    def done(self) -> bool:
        return self.progress >= 1

    @property
    def progress(self) -> float:
        if self.asks or not self.replies:
            return 0.0
        some = float(self.belief.chance_of_any(np.ones((len(self.survey.parts), 1)))[0])
        return min(max((1 - some) / (1 - _NO_MORE), self.unchanged / _PATIENCE), 1)

    @property
    def steady(self) -> bool:
        return True

    @cached_property
    def survey(self) -> Survey:
        """It is made only when it is needed, so that going back to a version or combining costs nothing."""
        if self.before is None:
            return Survey.of(self.setup.scene, self.mask, with_sam=self.setup.refine == "sam")
        waiting = [self.before]
        while "survey" not in vars(waiting[-1]) and waiting[-1].before:
            waiting.append(waiting[-1].before)
        earlier = [each.survey for each in reversed(waiting)][-1]  # oldest first, which keeps the recursion shallow
        if self.mask is not self.before.mask:
            return earlier.changed(self.mask)
        last = self.replies[-1]
        return self._closer(earlier, last) if last.question.patch and last.log_odds > 0 and T["close"] else earlier

    @cached_property
    def belief(self) -> Belief:
        return self._belief_on(self.survey)

    def _belief_on(self, survey: Survey) -> Belief:
        tests = list(map(survey.test, self.replies))
        if self.unchanged == len(self.replies):
            tests.append(Test(np.ones(len(survey.parts)), _SOME_FLAW))
        return Belief(T["scale"] * survey.prior[0], tests)

    def _closer(self, survey: Survey, reply: Reply) -> Survey:
        """Looks closer at an area in which the person sees a flaw, unless it is large or has been looked at."""
        area, grid = reply.question.patch, survey.grid
        assert area
        others = [each.question.patch.box for each in self.replies[:-1] if each.question.patch and each.log_odds > 0]
        more = [
            half for change in self.refused if change.overlap(area) > change.pixels.sum() / 3 for half in halves(change)
        ]
        seen = others and box_f1(np.array([area.box]), np.array(others)).max() > 0.85
        if not area.pixels.size or (
            not more and (seen or (area.pixels.size > 0.5 * self.mask.pixels.size and area.overlap(self.mask)))
        ):
            return survey
        wrong = survey.parts.density(self._belief_on(survey).chances * survey.test(reply).reach) * grid.cells(area)
        rows, columns = np.nonzero(wrong > 0.3 * wrong.max())
        points = np.stack([grid.centres[0][rows], grid.centres[1][columns]], axis=1)
        first = int(wrong[rows, columns].argmax()) if len(rows) else 0
        return survey.closer(area.box, spread(points, _CLOSE_POINTS, first=first), more)

    def _allowed(self) -> Array:
        """Which parts may be proposed. None may repeat a refusal, or undo a change until the person points there."""
        parts, grid = self.survey.parts, self.survey.grid
        allowed, pointed = np.ones((2, len(parts)), dtype=bool)
        pointed[:] = False
        for reply in reversed(self.replies):
            test = self.survey.test(reply)
            if reply.question.kind != "better":
                pointed |= (test.reach > 0.5) & (test.ratio > 1)
            elif T["bar"]:
                allowed &= pointed | (test.reach < 0.6 * self.survey.prior[1])
        for change in self.refused:
            cells = grid.cells(change)
            shared = parts.sums(cells)
            allowed &= shared < T["same"] * (parts.sizes + grid.areas.sum(where=cells) - shared)
        return allowed

    def _proposal(self, numbers: Sequence[int]) -> Question | None:
        proposed = Patch.of(with_changes(self.mask.mask(), self.survey.parts, numbers))
        change = Patch.of(proposed.mask() ^ self.mask.mask())
        if not (proposed.pixels.size and change.pixels.size) or any(
            change.iou(each) > T["same"] for each in self.refused
        ):
            return None
        return Question("better", self._view(change.box), mask=self.mask, proposed=proposed)

    def _area_questions(self, rate: float) -> Iterator[tuple[float, Question]]:
        """Questions about areas with their worth, the best first, but none that the person could not answer."""
        shape = self.mask.shape
        shrugs = [each.question for each in self.replies if each.log_odds == 0]
        everywhere = [(-math.inf, self.unchanged % 2 == 0, (0, 0, *shape))]
        for worth, is_missing, box in chain(ranked_areas(self.survey.parts, self.belief, rate), everywhere):
            area = Patch.rectangle(padded(box, self.survey.grid.step, shape), shape)
            question = Question("missing" if is_missing else "extra", self._view(area.box), mask=self.mask, area=area)
            if worth == -math.inf or not any(
                each.kind == question.kind and each.patch and each.patch.iou(area) > 0.7 for each in shrugs
            ):
                yield worth, question

    def _view(self, box: Box) -> Box:
        """A box around what is asked about, with enough of the object to tell where it is."""
        shape, low, high = np.array(self.mask.shape), np.array(box[:2]), np.array(box[2:])
        least = max(_LEAST_VIEW, _LEAST_SHARE * math.sqrt(self.mask.pixels.size))
        sides = np.minimum(np.maximum(high - low + 2 * _CONTEXT * math.sqrt(np.prod(high - low)), least), shape)
        y0, x0 = np.clip((low + high - sides) / 2, 0, shape - sides).tolist()
        return padded((y0, x0, y0 + sides[0], x0 + sides[1]), 0, self.mask.shape)


def fixing_method(refusals: Sequence[Question] = ()) -> MethodSpec:
    """The method that fixes `Setup.start`, and never proposes the changes of these `better` questions."""
    return MethodSpec(partial(_begin, refusals), can_mend=True, uses_detector=True, prepare=_prepare)


def _begin(refusals: Sequence[Question], setup: Setup) -> FixingDecoder:
    assert setup.start is not None
    return FixingDecoder(setup, Patch.of(setup.start), tuple(map(_change_of, refusals)))


def _prepare(scene: BaseScene) -> None:
    scene_sources(scene, with_sam=True)


def _change_of(question: Question) -> Patch:
    assert question.mask_patch and question.proposed_patch
    return Patch.of(question.mask_patch.mask() ^ question.proposed_patch.mask())
