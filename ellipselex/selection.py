"""One person making one cut-out: the questions, the answers, undo, the mask and its versions."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self, get_args

import numpy as np

from ellipselex.arrays import Mask
from ellipselex.base_scene import BaseScene
from ellipselex.combining import joined, subtracted
from ellipselex.decoders.base import Decoder, Setup
from ellipselex.decoders.ellipse.decoder import EllipseDecoder
from ellipselex.decoders.ellipse.lexicon import Lexicon
from ellipselex.decoders.fixing.decoder import fixing_method
from ellipselex.decoders.fixing.history import History
from ellipselex.decoders.registry import describe_method, method_name
from ellipselex.error_model import Answer, ErrorModel, Likelihoods, checked_answer
from ellipselex.errors import EllipselexError, unknown
from ellipselex.finishing import true_outline
from ellipselex.geometry import Patch
from ellipselex.log import Event, Log, SelectionSettings
from ellipselex.masks import enlarged, without_specks
from ellipselex.preparation import prepare_scene
from ellipselex.prompt import Prompt
from ellipselex.questions import Question
from ellipselex.review.examples import Examples
from ellipselex.segmenters.registry import segmenter, segmenter_name
from ellipselex.stages import Action, Stage, Version, at_full_size, line_of

_SAME_OBJECT = 0.3  # the IoU from which a mask that was shown is a version of the present one


@dataclass(slots=True)
class _Step:
    """The state after some answers, and the question that was then asked."""

    decoder: Decoder
    errors: ErrorModel
    question: Question | None = None


class Selection:
    """The making of one cut-out, begun by `Scene.select`, `Scene.fix` or `Scene.resume`.

    A selection is at one stage: selecting, fixing, or selecting a part to add or subtract. `then` leads to the next.
    Use it from one thread at a time.
    """

    def __init__(
        self,
        scene: BaseScene,
        settings: SelectionSettings,
        earlier: Sequence[Event] = (),
        *,
        wait: bool = True,
        proposing: bool = False,
        examples: Examples | None = None,
    ) -> None:
        """`earlier` holds the events of the stages before, and ends in the `Stage` that begins this one."""
        self.scene = scene
        self.settings = settings
        self._examples = examples
        self._events = list(earlier)
        self._stage = next((event for event in reversed(earlier) if isinstance(event, Stage)), None)
        self._versions = _versions_in(settings, earlier)
        self._method = describe_method(settings.method)
        if self._stage and self.stage == "fix":
            self._method = fixing_method(History(earlier, line_of(self._versions[self._stage.start], self._versions)))
        self._answers: list[Answer] = []
        self._weighed: list[Likelihoods] = []
        self._steps: list[_Step] = []
        self._last_masks: tuple[Decoder, dict[str, Patch]] | None = None
        self._proposing = wait or proposing or not scene.models.proposers
        self.refine = "grabcut" if settings.refine == "sam" else settings.refine  # the segmenter in use now
        if not (wait and self.join_evidence()):
            self._restart_decoder()

    @classmethod
    def replayed(
        cls, scene: BaseScene, settings: SelectionSettings, events: list[Event], examples: Examples | None = None
    ) -> Self:
        """Rebuilds a logged selection. It reuses the logged questions, since rounding could change a new choice."""
        first = max((number + 1 for number, event in enumerate(events) if isinstance(event, Stage)), default=0)
        selection = cls(scene, settings, events[:first], wait="evidence" in events, proposing=True, examples=examples)
        for event in events[first:]:
            if isinstance(event, Question):
                selection._steps[-1].question = event
            elif isinstance(event, Answer):
                if (question := selection._steps[-1].question) is None:
                    raise EllipselexError("the log has an answer without its question")
                selection._weigh(question, event)
            elif event == "undo":
                selection.undo()
        selection._events, selection._versions = list(events), _versions_in(settings, events)
        return selection

    @property
    def question(self) -> Question:
        """The current question, which stays the same until it is answered. There is one even after `done`."""
        step = self._steps[-1]
        if step.question is None:
            question = step.decoder.ask(step.errors.for_asking(len(self._answers)))
            if not isinstance(question, Question) or (question.patch and question.patch.shape != self.scene.shape):
                raise EllipselexError(f"a decoder's `ask` must return a Question about an image of {self.scene.shape}")
            step.question = question
            self._events.append(question)
        return step.question

    def answer(self, yes: bool, confidence: float = 1.0) -> None:
        """Answers the current question.

        Args:
            yes: the answer.
            confidence: from 0 to 1. Below 1 the answer counts for less, and 0.5 is "can't tell".
        """
        answer = checked_answer(yes, confidence)
        question = self.question
        before = self._patch("mask") if self.stage == "fix" else None
        self._weigh(question, answer)
        self._events.append(answer)
        if before and not before.same_as(self._patch("mask")):
            self.keep_version()

    def undo(self) -> bool:
        """Takes back the last answer, whose question then comes again. Returns False if there was none."""
        if not self._answers:
            return False
        del self._steps[-1], self._answers[-1], self._weighed[-1]
        self._events.append("undo")
        return True

    def pose(self, question: Question) -> None:
        """Replaces the current question with one of your own, of a kind that the method can weigh."""
        if question is not self._steps[-1].question:
            self._steps[-1].question = question
            self._events.append(question)

    def fork(self) -> Self:
        """Returns an independent copy, as for computing the next question before an answer has come."""
        other = copy.copy(self)
        other._events, other._answers, other._weighed = list(self._events), list(self._answers), list(self._weighed)
        other._versions = list(self._versions)
        other._steps = [replace(step) for step in self._steps]
        return other

    def join_evidence(self) -> bool:
        """Brings in the models and the proposers after `select(wait=False)`. Returns whether any joined now.

        It waits for them, unless `Scene.prepare` has finished. Answers so far count as if the models had been
        there from the start, and the question on show stays.
        """
        with_models = self.refine != self.settings.refine and prepare_scene(self.scene, self._method)
        if self._proposing and not with_models:
            return False
        self._proposing = True
        if with_models:
            self.refine = self.settings.refine
            self._events.append("evidence")
        self._restart_decoder()
        return True

    def mask(self, *, full_size: bool = False) -> Mask:
        """Returns the best mask so far, as bool (H, W). Asking for it changes no later question.

        Args:
            full_size: give it at the picture's own size, and not at the working size.
        """
        return self._patch("full" if full_size else "mask").mask()

    def part(self) -> Mask:
        """Returns the part that is being added or subtracted, as bool (H, W). At other stages it is `mask()`."""
        return self._patch("part").mask()

    def then(self, step: Action | Literal["invert"]) -> Self:
        """Returns a new selection that goes on from this one's mask, with the same options and the same log.

        Args:
            step: "fix" asks about the mask's flaws. "add" and "subtract" select another part, and `mask()` is then
                the two combined. "invert" gives everything else, ready to be fixed.
        """
        if step not in (steps := (*get_args(Action), "invert")):
            raise unknown("step", step, steps)
        other, mask = self.fork(), self.mask()
        if not mask.any() or (step == "invert" and mask.all()):
            raise EllipselexError(f"cannot {step}: the cut-out {'is the whole picture' if mask.any() else 'is empty'}")
        number = other._number_of(other._present())
        if step == "invert":
            return other._next("fix", other._number_of(Version(Patch.of(~mask), number, inverts=True)))
        return other._next(step, number)

    def abandoned(self) -> Self:
        """Returns a new selection whose mask is `start`: the cut-out as it was before this stage."""
        if self._start_number is None:
            raise EllipselexError("there is no earlier cut-out to go back to")
        return self._next("fix", self._start_number)

    def restored(self, index: int) -> Self:
        """Returns a new selection whose mask is `versions[index]`. The present mask becomes one of its versions."""
        versions = self._listed()
        if not (isinstance(index, int | np.integer) and -len(versions) <= index < len(versions)):
            raise EllipselexError(f"there is no version {index!r}: the selection has {len(versions)}")
        other = self.fork()
        other.keep_version()
        return other._next("fix", other._number_of(versions[index]))

    def keep_version(self) -> None:
        """Adds the present mask to the versions. Call it on showing a cut-out, so that the person can have it back."""
        self._number_of(self._present())

    @property
    def versions(self) -> list[Patch]:
        """The other cut-outs that this one has been, each once and the oldest first, at the working size."""
        return [version.patch for version in self._listed()]

    @property
    def stage(self) -> Action | Literal["select"]:
        """What the questions are for: "select", "fix", "add" or "subtract"."""
        return self._stage.action if self._stage else "select"

    @property
    def start(self) -> Patch | None:
        """The cut-out that this stage began from, if any."""
        return None if self._start_number is None else self._versions[self._start_number].patch

    @property
    def decoder(self) -> Decoder:
        """The method's belief after the answers so far."""
        return self._steps[-1].decoder

    @property
    def estimate(self) -> Prompt:
        """The decoder's best guess, before refinement."""
        return self.decoder.estimate()

    @property
    def done(self) -> bool:
        """Whether more answers would gain little. It is only advice: answering can go on."""
        return self.decoder.done

    @property
    def accepted(self) -> bool:
        """Whether the person has just said yes to `mask()` as their object, surely enough to save it unasked."""
        return self.decoder.accepted

    @property
    def progress(self) -> float:
        """How near the selection is to `done`, from 0 to 1. It can fall after a surprising answer."""
        return self.decoder.progress

    @property
    def steady(self) -> bool:
        """Whether the mask has stopped jumping about, and so is worth showing."""
        return self.decoder.steady

    @property
    def answers(self) -> tuple[Answer, ...]:
        """The answers so far, without those that were undone."""
        return tuple(self._answers)

    @property
    def error_model(self) -> ErrorModel:
        """What is known of this person's errors. Pass it as the next selection's `error_rate`."""
        return self._steps[-1].errors

    @property
    def lexicon(self) -> Lexicon | None:
        """The lexicon of an ellipse method, or None for another method."""
        decoder = self.decoder
        return decoder.lexicon if isinstance(decoder, EllipseDecoder) else None

    @property
    def log(self) -> Log:
        """The settings, questions and answers so far, from which `Scene.resume` continues."""
        scene, models = self.scene, self.scene.fallback.logged_names()
        return Log(scene.sha256, scene.shape, models, self.settings, list(self._events), scene.picture.pixels_sha256)

    def _weigh(self, question: Question, answer: Answer) -> None:
        step = self._steps[-1]
        errors = step.errors
        likelihoods = errors.likelihoods(answer)
        decoder = step.decoder.weigh(question, likelihoods)
        if decoder is step.decoder or not isinstance(decoder, Decoder):
            raise EllipselexError("a decoder's `weigh` must return a new Decoder and leave the old one for undo")
        self._answers.append(answer)
        self._weighed.append(likelihoods)
        if errors.learns and (explanations := decoder.explanations()) is not None:
            errors = errors.learned(self._answers, self._weighed, explanations)
        self._steps.append(_Step(decoder, errors))

    def _restart_decoder(self) -> None:
        """Starts a decoder with the models that are ready now, and gives it the answers so far."""
        settings, errors = self.settings, (self._stage or self.settings).errors
        decoder = self._method.begin(self._setup())
        if not isinstance(decoder, Decoder):
            raise EllipselexError(f"the method {method_name(settings.method)!r} did not return an ellipselex.Decoder")
        questions, answers = [step.question for step in self._steps], self._answers
        self._steps, self._answers, self._weighed = [_Step(decoder, errors)], [], []
        for number, question in enumerate(questions):
            self._steps[-1].question = question
            if question is not None and number < len(answers):
                self._weigh(question, answers[number])

    def _setup(self) -> Setup:
        settings, start = self.settings, self.start.mask() if self.start else None
        given = settings.seed, settings.effort, self.refine, settings.taken, start
        setup = Setup(self.scene, *given, self._proposing, settings.task, examples=self._examples)
        if start is None or self.stage in ("select", "fix"):
            return setup
        return replace(setup, start=None, taken=(*setup.taken, start), within=~start if self.stage == "add" else start)

    @property
    def _start_number(self) -> int | None:
        return self._stage.start if self._stage else None if self.settings.start is None else 0

    def _next(self, action: Action, start: int) -> Self:
        events = [*self._events, Stage(action, start, ErrorModel.of(self.error_model))]
        return type(self)(
            self.scene,
            self.settings,
            events,
            wait=self.refine == "sam",
            proposing=self._proposing,
            examples=self._examples,
        )

    def _present(self) -> Version:
        return Version(self._patch("mask"), self._start_number)

    def _number_of(self, version: Version) -> int:
        """A version's number. It is logged if it is new."""
        for number, kept in enumerate(self._versions):
            if version.parent in (number, kept.parent) and kept.patch.same_as(version.patch):
                return number
        self._versions.append(version)
        self._events.append(version)
        return len(self._versions) - 1

    def _listed(self) -> list[Version]:
        """The kept versions, and the masks like the present one that a `match` showed while selecting."""
        present, listed, selecting = self._patch("mask"), list[Version](), True
        first = None if self.settings.start is None else 0
        for event in (*self._versions[: first is not None], *self._events):
            selecting &= not isinstance(event, Stage)
            shown = event.patch if selecting and isinstance(event, Question) and event.kind == "match" else None
            version = Version(shown, first) if shown and shown.iou(present) > _SAME_OBJECT else event
            if isinstance(version, Version) and version.patch.pixels.size:
                seen = present, *(each.patch for each in listed)
                listed += [] if any(map(version.patch.same_as, seen)) else [version]
        return listed

    def _patch(self, which: Literal["part", "mask", "full"]) -> Patch:
        """The decoder's own mask, the cut-out that results, or that at the full size. Each is made once."""
        if self._last_masks is None or self._last_masks[0] is not self.decoder:
            self._last_masks = self.decoder, {}
        patches = self._last_masks[1]
        if which not in patches:
            make = {"part": lambda: self._refined(self.decoder), "mask": self._combined, "full": self._at_full_size}
            patches[which] = Patch.of(make[which]())
        return patches[which]

    def _combined(self) -> Mask:
        if self.start is None or self.stage in ("select", "fix"):
            return self.part()
        if not self._answers:
            return self.start.mask()
        return (joined if self.stage == "add" else subtracted)(self.start.mask(), self.part())

    def _at_full_size(self) -> Mask:
        first = self.settings.start if self.scene.shape == self.scene.full_shape else self.settings.full_start
        return at_full_size(self._present(), self._versions, first, self._outline)

    def _outline(self, mask: Mask, is_first: bool) -> Mask:
        """SAM does not look again at a changed mask, where it might undo what the person has just chosen."""
        if self.settings.task == "cutout" and self.refine is not None:
            return true_outline(self.scene, mask, with_sam=is_first and self.refine == "sam")
        return enlarged(mask, self.scene.full_shape)

    def _refined(self, decoder: Decoder) -> Mask:
        estimate, shape = decoder.estimate(), self.scene.shape
        if not isinstance(estimate, Prompt):
            raise EllipselexError(f"a decoder's `estimate` must return a Prompt, not {type(estimate).__name__}")
        estimate = estimate.fitted(shape)
        extent, (inside, outside) = estimate.extent(shape), estimate.marks(shape)
        rough = inside if extent is None else extent
        if self.refine is None or decoder.refines_itself or not rough.any():
            return rough
        if segmenter_name(self.refine) == "grabcut" and extent is None and not outside.any():
            return rough  # it cannot start from marks on the object alone
        regions = segmenter(self.refine)(self.scene, estimate)
        return without_specks(regions[0].patch.mask() if regions else rough)


def _versions_in(settings: SelectionSettings, events: Sequence[Event]) -> list[Version]:
    """The versions by their numbers. Each event must name only versions that came before it."""
    versions = [] if settings.start is None else [Version(Patch.of(settings.start))]
    for event in events:
        named = event.start if isinstance(event, Stage) else event.parent if isinstance(event, Version) else None
        if named is not None and not (named < len(versions) and versions[named].patch.pixels.size):
            raise EllipselexError("the log names a version that it does not have")
        if isinstance(event, Version):
            versions.append(event)
    return versions
