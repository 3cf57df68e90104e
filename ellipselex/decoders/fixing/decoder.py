"""The decoder of `Scene.fix`. Its mask changes only when the person says that a proposed change is better."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, partial
from statistics import fmean
from typing import ClassVar, Self

import numpy as np

from ellipselex.base_scene import BaseScene
from ellipselex.decoders.base import Decoder, MethodSpec, Setup
from ellipselex.decoders.fixing.asking import Asking
from ellipselex.decoders.fixing.belief import Belief, Test
from ellipselex.decoders.fixing.history import History
from ellipselex.decoders.fixing.replies import Reply
from ellipselex.decoders.fixing.sources import halves, scene_sources, spread
from ellipselex.decoders.fixing.survey import Survey
from ellipselex.error_model import ErrorModel, Likelihoods
from ellipselex.errors import EllipselexError
from ellipselex.geometry import Patch
from ellipselex.prompt import Prompt
from ellipselex.questions import Question

_DECIDED = 1.35  # the log-odds from which answers accept or refuse a change; one answer will do, at 20% wrong
_MOST_ASKS = 3  # about one change, while they are too unsure for that
_EARLIER_LOG_ODDS = 3.0  # of what the person decided at an earlier stage
_SOME_FLAW = 20.0  # the odds that a mask has a flaw, given that the person chose to fix it
_LEAST_RATE = 0.03  # even a right answer may be about another flaw than the one expected
_NO_MORE = 0.3  # the chance of a further flaw below which fixing is done
_PATIENCE = 16  # answers without a change, after which it is done too
_DOUBT, _MOST_DOUBT = 0.5, 1.2  # scale and limit the odds against a change, which the belief overrates
_LARGE_AREA = 0.5  # of the mask's box
_CLOSE_POINTS = 3  # at which SAM is prompted in an area that is pointed at
_SAME_PLACE = 0.75  # the IoU from which an area has been looked at closely already


@dataclass(frozen=True, eq=False)
class FixingDecoder(Decoder):
    """A mask, and the answers about its flaws.

    Attributes:
        mask: the mask now.
        refused: the changes that are never proposed again.
        replies: the answers. Several about one change, given one after another, are added up as one.
        before: the decoder before the last answer.
        asks: how often the last change has been asked about, if it is still undecided.
        unchanged: the answers since the mask last changed.
        is_first_mask: whether no change has been accepted yet.
    """

    refines_itself: ClassVar[bool] = True

    setup: Setup
    mask: Patch
    refused: tuple[Patch, ...]
    replies: tuple[Reply, ...]
    before: "FixingDecoder | None" = None
    asks: int = 0
    unchanged: int = 0
    is_first_mask: bool = True

    @classmethod
    def begin(cls, history: History, setup: Setup) -> Self:
        assert setup.start is not None
        mask, refused = Patch.of(setup.start), tuple(history.refused())
        noes = (Question("better", each.box, mask=mask, proposed=mask.difference(each)) for each in refused)
        yeses = (Question("better", each.box, mask=mask.difference(each), proposed=mask) for each in history.made())
        replies = (
            *(Reply(each, -_EARLIER_LOG_ODDS) for each in noes),
            *(Reply(each, _EARLIER_LOG_ODDS) for each in yeses),
        )
        return cls(setup, mask, refused, replies)

    def ask(self, errors: ErrorModel) -> Question:
        if self.asks:
            return self.replies[-1].question
        # Graded answers, as from a BCI, are less sure than the error rates say.
        doubts = [1 / (1 + math.exp(abs(reply.log_odds))) for reply in self.replies if not reply.is_shrug]
        return self._asking.question(max(errors.mean_rate, fmean(doubts or [0]), _LEAST_RATE))

    def sweep(self, question: Question) -> tuple[Question, ...]:
        return () if question.kind == "better" else self._asking.sweep(is_missing=question.kind == "missing")

    def weigh(self, question: Question, likelihoods: Likelihoods) -> "FixingDecoder":
        if question.kind not in ("missing", "extra", "better"):
            raise EllipselexError(f"fixing cannot weigh a question of kind {question.kind!r}")
        shown, proposed = question.mask_patch, question.proposed_patch
        if not shown or any(
            each and (each.shape != self.mask.shape or not each.pixels.size) for each in (shown, proposed)
        ):
            raise EllipselexError(f"fixing needs masks of the shape {self.mask.shape} that are not empty")
        # The question's own mask holds, since answers that are weighed again may add up differently.
        mask = self.mask if self.mask.same_as(shown) else shown
        reply = Reply(question, likelihoods.log_if_yes - likelihoods.log_if_no)
        after = replace(
            self, mask=mask, replies=(*self.replies, reply), before=self, asks=0, unchanged=self.unchanged + 1
        )
        if not proposed:
            return after
        total, asks = reply, 1
        if self.asks and question == self.replies[-1].question:
            total, asks = Reply(question, reply.log_odds + self.replies[-1].log_odds), self.asks + 1
            after = replace(after, replies=(*self.replies[:-1], total))
        if abs(total.log_odds) < _DECIDED and asks < _MOST_ASKS and not reply.is_shrug:
            return replace(after, asks=asks)
        if total.log_odds > 0 and not (total.is_shrug or reply.is_shrug):
            return replace(after, mask=proposed, unchanged=0, is_first_mask=False)
        return replace(after, refused=(*self.refused, mask.difference(proposed)))

    def estimate(self) -> Prompt:
        return Prompt(mask=self.mask.mask())

    @property
    def done(self) -> bool:
        return self.progress >= 1

    @property
    def progress(self) -> float:
        if self.before is None:
            return 0.0
        some = float(self._asking.belief.chance_of_any(np.ones((len(self._survey.parts), 1)))[0])
        return min(max((1 - some) / (1 - _NO_MORE), self.unchanged / _PATIENCE), 0.99 if self.asks else 1)

    @property
    def steady(self) -> bool:
        return True

    @cached_property
    def _survey(self) -> Survey:
        """It is made only when it is needed, so that going back to a version or inverting costs nothing."""
        if self.before is None:
            return Survey.of(self.setup.scene, self.mask, with_sam=self.setup.refine == "sam")
        waiting = [self.before]
        while "_survey" not in vars(waiting[-1]) and waiting[-1].before:
            waiting.append(waiting[-1].before)
        *_, earlier = (each._survey for each in reversed(waiting))  # the oldest first, or a long log would recurse
        if self.mask is not self.before.mask:
            reach = earlier.test(self.replies[-1]).reach[:, None]
            chance = float(self.before._asking.belief.chance_of_any(reach)[0])
            return earlier.changed(self.mask, min(_DOUBT * (1 - chance) / (chance + 1e-9), _MOST_DOUBT))
        return self._closer(earlier, area) if (area := self.replies[-1].pointed_at) and area.pixels.size else earlier

    @cached_property
    def _asking(self) -> Asking:
        return Asking(self._survey, self._belief_on(self._survey), self.replies, self.refused)

    def _belief_on(self, survey: Survey) -> Belief:
        tests = list(map(survey.test, self.replies))
        if self.is_first_mask:
            tests.append(Test(np.ones(len(survey.parts)), _SOME_FLAW))
        return Belief(survey.prior[0], tests)

    def _closer(self, survey: Survey, area: Patch) -> Survey:
        """Looks closer at an area in which the person sees a flaw, unless it is large or has been looked at.

        A change that was refused there may have been so by mistake, and comes within reach again as two halves.
        """
        refused = [change for change in self.refused if change.overlap(area) > change.pixels.sum() / 3]
        is_known = any(each.pointed_at and each.pointed_at.iou(area) > _SAME_PLACE for each in self.replies[:-1])
        is_large = area.pixels.size > _LARGE_AREA * self.mask.pixels.size and area.overlap(self.mask)
        if not refused and (is_known or is_large):
            return survey
        chances, grid = self._belief_on(survey).chances * survey.test(self.replies[-1]).reach, survey.grid
        wrong = survey.parts.density(chances).clip(0) * grid.cells(area)
        rows, columns = np.nonzero(wrong > 0.3 * wrong.max())
        likely = np.stack([grid.centres[0][rows], grid.centres[1][columns]], axis=1)[np.argsort(-wrong[rows, columns])]
        return survey.closer(
            area.box, spread(likely, _CLOSE_POINTS), [half for each in refused for half in halves(each)]
        )


def fixing_method(history: History) -> MethodSpec:
    """The method that fixes `Setup.start`."""
    return MethodSpec(partial(FixingDecoder.begin, history), can_mend=True, uses_detector=True, prepare=_prepare)


def _prepare(scene: BaseScene) -> None:
    scene_sources(scene, with_sam=True)
