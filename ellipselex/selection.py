"""One person finding one object: the questions, the answers, undo and the mask."""

import copy
from dataclasses import dataclass, replace
from typing import Self

from ellipselex.arrays import Mask
from ellipselex.base_scene import BaseScene
from ellipselex.decoders.base import Decoder, Setup
from ellipselex.decoders.ellipse.decoder import EllipseDecoder
from ellipselex.decoders.ellipse.lexicon import Lexicon
from ellipselex.decoders.registry import describe_method, method_name
from ellipselex.error_model import Answer, ErrorModel, Likelihoods, checked_answer
from ellipselex.errors import EllipselexError
from ellipselex.geometry import Patch
from ellipselex.log import Event, Log, SelectionSettings
from ellipselex.masks import enlarged, mended, without_specks
from ellipselex.preparation import prepare_scene
from ellipselex.prompt import Prompt
from ellipselex.questions import Question
from ellipselex.segmenters.registry import segmenter, segmenter_name


@dataclass(slots=True)
class _Step:
    """The state after some answers, and the question that was then asked."""

    decoder: Decoder
    errors: ErrorModel
    question: Question | None = None


class Selection:
    """The search for one object, begun by `Scene.select` or `Scene.resume`. Use it from one thread at a time."""

    def __init__(
        self, scene: BaseScene, settings: SelectionSettings, *, wait: bool = True, proposing: bool = False
    ) -> None:
        self.scene = scene
        self.settings = settings
        self._method = describe_method(settings.method)
        self._events: list[Event] = []
        self._answers: list[Answer] = []
        self._weighed: list[Likelihoods] = []
        self._steps: list[_Step] = []
        self._last_masks: tuple[Decoder, dict[bool, Patch]] | None = None  # by whether they have the full size
        self._proposing = wait or proposing or not scene.models.proposers
        self.refine = "grabcut" if settings.refine == "sam" else settings.refine  # the segmenter in use now
        if not (wait and self.join_evidence()):
            self._restart_decoder()

    @classmethod
    def replayed(cls, scene: BaseScene, settings: SelectionSettings, events: list[Event]) -> Self:
        """Rebuilds a logged selection. It reuses the logged questions, since rounding could change a new choice."""
        selection = cls(scene, settings, wait="evidence" in events, proposing=True)
        for event in events:
            if isinstance(event, Question):
                selection._steps[-1].question = event
            elif isinstance(event, Answer):
                if selection._steps[-1].question is None:
                    raise EllipselexError("the log has an answer without its question")
                selection.answer(*event)
            elif event == "undo":
                selection.undo()
        selection._events = list(events)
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
        self._weigh(self.question, answer)
        self._events.append(answer)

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
        decoder = self.decoder
        if self._last_masks is None or self._last_masks[0] is not decoder:
            self._last_masks = decoder, {False: Patch.of(self._refined(decoder))}
        patches, settings = self._last_masks[1], self.settings
        if patch := patches.get(bool(full_size)):
            return patch.mask()
        if settings.start is None or settings.full_start is None:
            mask = enlarged(patches[False].mask(), self.scene.full_shape)
        else:
            mask = mended(settings.full_start, settings.start, patches[False].mask())
        patches[True] = Patch.of(mask)
        return mask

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
        settings = self.settings
        given = settings.seed, settings.effort, self.refine, settings.taken, settings.start
        decoder = self._method.begin(Setup(self.scene, *given, self._proposing, settings.task))
        if not isinstance(decoder, Decoder):
            raise EllipselexError(f"the method {method_name(settings.method)!r} did not return an ellipselex.Decoder")
        questions, answers = [step.question for step in self._steps], self._answers
        self._steps, self._answers, self._weighed = [_Step(decoder, settings.errors)], [], []
        for number, question in enumerate(questions):
            self._steps[-1].question = question
            if question is not None and number < len(answers):
                self._weigh(question, answers[number])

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
