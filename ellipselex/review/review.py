"""One person going through the objects that are proposed for one picture."""

import copy
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from ellipselex.arrays import Mask
from ellipselex.base_scene import BaseScene
from ellipselex.decoders.guided.outlines import Outline
from ellipselex.error_model import Answer, ErrorModel, Likelihoods, checked_answer
from ellipselex.errors import EllipselexError
from ellipselex.geometry import Patch
from ellipselex.questions import Question
from ellipselex.review import extras
from ellipselex.review.belief import MOST_OPEN, Belief
from ellipselex.review.choice import MOST_SHOWN, best_group, sure_enough, view_of, waiting, worth_asking
from ellipselex.review.context import rivals
from ellipselex.review.examples import Examples
from ellipselex.review.finishing import finished
from ellipselex.review.names import checked_label, checked_labels
from ellipselex.review.near_misses import NearMiss, near_misses
from ellipselex.review.pool import Pool, has_models
from ellipselex.review.proposals import Proposal, Proposals, as_patch
from ellipselex.review.record import VERSION, Record, StoredProposal, StoredStep, read_record

_ONE_OBJECT = "Is this outlined and named rightly?"
_LEARNED_FROM = 20  # the latest answers; the proposals of earlier ones have left the belief
_NAMING_F1 = 0.5  # a taken object is thought to have the label of the best proposal that is this like it


class _Reply(NamedTuple):
    group: tuple[Proposal, ...]
    answer: Answer
    likelihoods: Likelihoods


@dataclass(slots=True)
class _Step:
    """The state after an answer or a settlement, and the proposals that were then shown."""

    errors: ErrorModel
    belief: Belief = field(default_factory=Belief)
    accepted: tuple[Proposal, ...] = ()  # the taken objects come first
    rejected: tuple[Proposal, ...] = ()
    reply: _Reply | None = None
    shown: tuple[Proposal, ...] = ()
    question: Question | None = None
    waiting: tuple[Proposals, list[Proposal]] | None = None  # the new proposals, and the pool that they are from


class Review:
    """Asks whether proposed objects are outlined and named rightly. `Scene.review` begins one.

    Use it from one thread at a time.
    """

    def __init__(
        self,
        scene: BaseScene,
        labels: Iterable[str] | None = None,
        *,
        error_rate: float | ErrorModel | None = None,
        taken: Iterable[ArrayLike] | None = None,
        examples: Examples | None = None,
        find_more: bool = True,
        thorough: bool = False,
    ) -> None:
        self.scene, self._find_more, self._thorough = scene, bool(find_more), bool(thorough)
        self._pool = Pool(scene, checked_labels(labels), examples)
        self._steps = [_Step(ErrorModel.of(error_rate))]
        masks = [as_patch(mask, "a taken mask", scene) for mask in (() if taken is None else taken)]
        if find_more and has_models(scene):
            for _ in extras.find_more(scene):
                pass
        self._steps[0].accepted = tuple(self._named(Outline(patch)) for patch in masks if patch.pixels.size)

    @classmethod
    def resumed(cls, scene: BaseScene, record: object, examples: Examples | None = None) -> Self:
        """Continues a review from its `record`, at the same question."""
        try:
            stored = read_record(record)
            if (stored.pixels_sha256, stored.shape) != (scene.picture.pixels_sha256, scene.shape):
                raise EllipselexError("the review's record is of another image, or of another working size")
            review = cls(scene, stored.labels, error_rate=stored.errors, examples=examples, find_more=stored.find_more)
            review._thorough = stored.thorough
            review._replay(stored)
        except (msgspec.ValidationError, ValueError, IndexError) as error:
            raise EllipselexError(f"the review's record is damaged: {error}") from error
        return review

    @property
    def done(self) -> bool:
        """Whether no proposal is left that is cheaper than selecting by questions. New proposals can undo it."""
        step = self._steps[-1]
        return not (step.shown or step.belief.proposals or self._waiting())

    @property
    def question(self) -> Question:
        """The current question, of the kind "objects". It stays until it is answered. There is none once `done`."""
        step = self._steps[-1]
        if self.done:
            raise EllipselexError("the review is done, and has no question")
        if not step.shown:
            doubted = step.reply and step.reply.answer.chance_yes == 0.5  # "can't tell": fewer may be easier to judge
            most = max(len(step.reply.group) // 2, 1) if step.reply and doubted else MOST_SHOWN
            group = best_group(step.belief, self._waiting(), step.errors, most, self.scene.shape)
            for each in group:
                others = *step.accepted, *step.belief.proposals, *step.shown
                step.shown += (each if each in step.belief.proposals else finished(self.scene, each, others),)
        if step.question is None:
            objects, view = [(each.patch, each.label) for each in step.shown], view_of(step.shown, self.scene.shape)
            step.question = Question("objects", view, objects=objects, text=_ONE_OBJECT if len(objects) == 1 else None)
        return step.question

    def answer(self, yes: bool, confidence: float = 1.0) -> None:
        """Answers the current question.

        Args:
            yes: whether every object shown has the right outline and the right label.
            confidence: from 0 to 1. Below 1 the answer counts for less. 0.5 is "can't tell": fewer objects are
                then shown, and a single one is passed over.
        """
        answer, group = checked_answer(yes, confidence), self._shown()
        step = self._weighed(answer)
        chances = {each: step.belief.chance([each]) for each in step.belief.proposals}
        accepted = [each for each in group if answer.chance_yes > 0.5 and chances[each] >= sure_enough(step.errors)]
        passed_over = group if answer.chance_yes == 0.5 and len(group) == 1 else ()
        rejected = [each for each, chance in chances.items() if chance < self._least or each in passed_over]
        self._advance(step, accepted, rejected)

    def settle(self, mask: ArrayLike | Patch | None = None, label: str | None = None) -> None:
        """Settles the one proposal on show without an answer, as after the person has renamed or fixed it.

        Args:
            mask: its outline, if that has changed.
            label: its label, if that has changed. With neither, the proposal is rejected.
        """
        if len(group := self._shown()) != 1:
            raise EllipselexError(f"only a single proposal can be settled, and {len(group)} are shown")
        if mask is None and label is None:
            self._advance(self._carried_on(), [], group)
        else:
            self._add(group[0].patch if mask is None else mask, group[0].label if label is None else label, group)

    def add(self, mask: ArrayLike | Patch, label: str) -> None:
        """Accepts an object that was found in another way. Its copies and parts are then skipped."""
        self._add(mask, label, ())

    def undo(self) -> bool:
        """Takes back the last `answer`, `settle` or `add`, and what it accepted. Returns False if there was none."""
        if len(self._steps) == 1:
            return False
        del self._steps[-1]
        return True

    def fork(self) -> Self:
        """Returns an independent copy, as for computing the next question before an answer has come."""
        other = copy.copy(self)
        other._steps = [replace(step) for step in self._steps]
        return other

    @property
    def objects(self) -> list[tuple[Mask, str]]:
        """The accepted objects as (mask, label), in the order of acceptance. Only `undo` takes any away."""
        return [(patch.mask(), label) for patch, label in self.object_patches]

    @property
    def object_patches(self) -> list[tuple[Patch, str]]:
        """`objects` without the cost of whole arrays."""
        return [(each.patch, each.label) for each in self._steps[-1].accepted[len(self._steps[0].accepted) :]]

    @property
    def rejected(self) -> list[NearMiss]:
        """The rejected proposals that are probably near an object not yet accepted, likeliest first."""
        step = self._steps[-1]
        return near_misses(self.scene, self._pool, (*step.accepted, *step.belief.proposals), step.rejected)

    @property
    def progress(self) -> float:
        """The share of the proposals that have a verdict, from 0 to 1. It can fall as new ones come up."""
        step = self._steps[-1]
        decided = len(step.accepted) - len(self._steps[0].accepted) + len(step.rejected)
        left = max(len(step.belief.proposals) + len(self._waiting()), len(step.shown))
        return decided / (decided + left) if left else 1.0

    @property
    def answers(self) -> tuple[Answer, ...]:
        """The answers so far, without those that were undone."""
        return tuple(step.reply.answer for step in self._steps if step.reply)

    @property
    def error_model(self) -> ErrorModel:
        """What is known of this person's errors. Pass it as the next review's or selection's `error_rate`."""
        return self._steps[-1].errors

    @property
    def record(self) -> dict[str, Any]:
        """The review as plain data for JSON, from which `Scene.resume_review` continues."""
        numbers: dict[Proposal, int] = {}

        def numbered(proposals: Sequence[Proposal]) -> list[int]:
            return [numbers.setdefault(each, len(numbers)) for each in proposals]

        steps = [
            StoredStep(
                step.reply.answer if step.reply else None,
                numbered(step.accepted[len(before.accepted) :]),
                numbered(step.rejected[len(before.rejected) :]),
                numbered(step.shown),
            )
            for before, step in zip([_Step(self.error_model), *self._steps], self._steps, strict=False)
        ]
        identity, proposals = (self.scene.picture.pixels_sha256, self.scene.shape), [*map(StoredProposal.of, numbers)]
        record = Record(
            VERSION,
            *identity,
            self._pool.labels,
            self._steps[0].errors,
            self._find_more,
            proposals,
            steps,
            self._thorough,
        )
        return msgspec.to_builtins(record, enc_hook=float)  # a rate may be one of NumPy's numbers

    def _replay(self, record: Record) -> None:
        proposals = [stored.proposal(self.scene.shape) for stored in record.proposals]
        for number, stored in enumerate(record.steps):
            accepted, rejected, shown = (
                [proposals[index] for index in indices] for indices in (stored.accepted, stored.rejected, stored.shown)
            )
            if stored.answer and not self._steps[-1].shown:
                raise ValueError("an answer has no question")
            step = self._weighed(checked_answer(*stored.answer)) if stored.answer else self._carried_on()
            self._advance(step, accepted, rejected)
            if len({*step.belief.proposals, *shown}) > MOST_OPEN or len({*shown}) < len(shown):
                raise ValueError("too many proposals are open")
            step.shown = tuple(shown)
            if not number:
                del self._steps[0]

    @property
    def _least(self) -> float:
        return worth_asking(self.scene, thorough=self._thorough)

    def _shown(self) -> tuple[Proposal, ...]:
        _ = self.question
        return self._steps[-1].shown

    def _waiting(self) -> list[Proposal]:
        step, pool = self._steps[-1], self._pool.current()
        if step.waiting is None or step.waiting[0] is not pool:
            step.waiting = pool, waiting(pool, step.belief, step.accepted, step.rejected, self._least)
        return step.waiting[1]

    def _carried_on(self) -> _Step:
        last = self._steps[-1]
        return _Step(last.errors, last.belief, last.accepted, last.rejected)

    def _weighed(self, answer: Answer) -> _Step:
        """The next step, before its verdicts."""
        step, group = self._carried_on(), self._steps[-1].shown
        step.reply = _Reply(group, answer, step.errors.likelihoods(answer))
        step.belief = step.belief.weighed(group, step.reply.likelihoods)
        if step.errors.learns:
            replies = [each.reply for each in (*self._steps, step) if each.reply][-_LEARNED_FROM:]
            groups, answers, weighed = zip(*replies, strict=True)
            step.errors = step.errors.learned(answers, weighed, step.belief.explanations(groups, step.accepted))
        return step

    def _advance(self, step: _Step, accepted: Sequence[Proposal], rejected: Sequence[Proposal]) -> None:
        step.belief = step.belief.without({*accepted, *rejected})
        step.accepted, step.rejected = (*step.accepted, *accepted), (*step.rejected, *rejected)
        self._steps.append(step)

    def _add(self, mask: ArrayLike | Patch, label: str, replaced: Sequence[Proposal]) -> None:
        if not (patch := as_patch(mask, "the object's mask", self.scene)).pixels.size:
            raise EllipselexError("the object's mask is empty")
        step, added = self._carried_on(), Proposal(Outline(patch), checked_label(label))
        still_open = [each for each in step.belief.proposals if each not in replaced]
        copies = np.flatnonzero(rivals(Proposals.of(still_open), added))
        self._advance(step, [added], [*replaced, *(still_open[index] for index in copies)])

    def _named(self, taken: Outline) -> Proposal:
        pool = self._pool.current()
        fits = pool.ratings * (pool.overlaps(taken)[0] > _NAMING_F1)
        return Proposal(taken, str(pool.labels[fits.argmax()]) if fits.any() else "")
