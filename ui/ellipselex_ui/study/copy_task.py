"""The copy task of a study, which runs on the same engine as selecting does.

    target -> questions -> next target -> ... -> end

The intended answer is an exact simulated person's, who sees the same target and the same question.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from ellipselex.error_model import Answer, ErrorModel
from ellipselex.errors import EllipselexError
from ellipselex.scene import Scene
from ellipselex.selection import Selection
from ellipselex_devices.signals import Decision, now
from ellipselex_simulate import ExactPerson
from ellipselex_simulate.datasets.base import Dataset, UnusableError
from ellipselex_simulate.scoring import Truth
from ellipselex_ui.profiles import Profile
from ellipselex_ui.study.session_files import SessionFiles
from ellipselex_ui.study.timeline import Timeline
from ellipselex_ui.study.trials import Trial
from ellipselex_ui.workflow import words
from ellipselex_ui.workflow.effects import Close, Effect
from ellipselex_ui.workflow.engine import Transition
from ellipselex_ui.workflow.options import RunOptions
from ellipselex_ui.workflow.preparation import Preparation
from ellipselex_ui.workflow.screen import (
    Command,
    Cutout,
    CutoutPicture,
    Input,
    QuestionPicture,
    Screen,
    ScreenPicture,
    Stage,
    TargetPicture,
    Words,
)


class StudyState(Struct, frozen=True, kw_only=True):
    stage: Stage = Stage.OPENING
    target: int = 0  # counted from 1
    errors: ErrorModel | None = None  # as learned from the earlier targets
    trials: tuple[Trial, ...] = ()
    answered_at: float = 0.0  # when the last answer came, or the questions began


class NextTarget(Effect, frozen=True):
    """Open the next target or, after the last, show the results."""

    busy, lasting = (Stage.OPENING, "One moment…"), True


class RecordAnswer(Effect, frozen=True):
    """Give the selection an answer, and measure it."""

    answer: Answer
    time: float
    by_device: bool
    score: float | None


class CopyTask:
    """An `engine.Task`, which documents its methods. There is no undo, as every answer is a measurement."""

    def __init__(
        self,
        dataset: Dataset,
        options: RunOptions,
        sheets: SessionFiles,
        *,
        most_answers: int,
        profile: Profile | None = None,
        timeline: Timeline | None = None,
    ) -> None:
        self.wake: Callable[[], None] = lambda: None
        self._options, self._sheets, self._most_answers = options, sheets, most_answers
        self._profile, self._timeline = profile or Profile(), timeline
        self._asked: tuple[Selection, Trial] | None = None  # the question on show, and its row so far
        self._answers: tuple[Trial, ...] = ()  # as last stored
        self._has_news = False  # from the timeline
        if timeline:
            timeline.on_change = self._hear_timeline
        self._targets = list(dataset.objects())
        if not self._targets:
            raise EllipselexError(f"{dataset.name} has no object to copy")
        dataset.warn_of_ambiguous_orientation()

    def start(self) -> Transition[StudyState]:
        return self._open_next(StudyState())

    def enter(self, state: StudyState) -> None:
        selection = self._selection
        if state.stage is Stage.ASKING:
            self._picture: ScreenPicture = QuestionPicture(selection.scene, selection.question, selection.lexicon)
            row = self._question_row(state)
            if self._timeline:
                self._timeline.questions[row.answer] = row
        elif state.stage is Stage.END and (cutout := Cutout.of(selection.scene, selection.mask())):
            self._picture = CutoutPicture(selection.scene, cutout)
        elif state.stage is not Stage.CLOSED:
            self._picture = self._target

    def screen(self, state: StudyState, *, busy: bool) -> Screen:
        asking = state.stage is Stage.ASKING
        return Screen(
            stage=state.stage,
            words=words.of_question(self._selection.question) if asking and not busy else self._words(state.stage),
            picture=self._picture,
            caption=f"Target {state.target} of {len(self._targets)}",
            answers=self._selection.answers if asking else (),
            progress=self._selection.progress if asking else None,
            status=words.model_status(self._models.download) if state.stage is Stage.WAITING else "",
            notice=words.of_models(self._target.scene),
            target=self._target.target,
            profile=self._profile,
        )

    def _words(self, stage: Stage) -> Words:
        if stage is Stage.READY:
            return Words(
                "Ready to select this target?", "It is outlined. Answer the questions about it.", "Start", "Wait"
            )
        if stage is Stage.WAITING:
            return Words("Here is your next target", "The questions begin once the model is ready.")
        if stage is Stage.PAUSED:
            return Words("Paused. Go on?", words.RAPID_PRESSES, "Go on", "Stay paused")
        if stage is Stage.END:
            return Words("All done. Close the window?", self._sheets.headline(), "Close", "Wait")
        return Words("Closing…")

    def update(self, state: StudyState, given: Input, decision: Decision | None) -> Transition[StudyState]:
        said_yes = isinstance(given, Answer) and given.chance_yes > 0.5
        if given in (Command.QUIT, Command.CLOSE) or (said_yes and state.stage is Stage.END):
            return Transition(state, (Close(),))
        if given is Command.NEXT and state.stage is not Stage.END:
            return Transition(state, (NextTarget(),))
        if isinstance(given, Answer) and state.stage is Stage.ASKING:
            time, score = (decision.time, decision.score) if decision else (now(), None)
            return Transition(state, (RecordAnswer(given, time, decision is not None, score),))
        if said_yes and state.stage in (Stage.READY, Stage.PAUSED):
            return Transition(replace(state, stage=Stage.ASKING, answered_at=decision.time if decision else now()))
        return Transition(state)

    def perform(self, state: StudyState, effect: Effect) -> Transition[StudyState]:
        if isinstance(effect, RecordAnswer):
            return self._record(state, effect)
        self._models.abandoned = True
        if isinstance(effect, Close):
            return Transition(replace(state, stage=Stage.CLOSED))
        if state.target == len(self._targets):
            return Transition(replace(state, stage=Stage.END))
        return self._open_next(state)

    def _open_next(self, state: StudyState) -> Transition[StudyState]:
        image, target = self._targets[state.target]
        scene = Scene(image.source, models=self._options.models)
        try:
            self._truth = Truth(scene, image, target)
        except UnusableError as error:
            raise EllipselexError(f"object {target.id} of image {image.id} cannot be a target: {error}") from error
        cutout = Cutout.of(scene, self._truth.mask)
        assert cutout, "a data set has no empty mask"
        self._target = TargetPicture(scene, cutout)
        self._models = Preparation(scene, self._options, lambda: self.wake())
        self._selection = self._options.begin(scene, errors=state.errors, wait=not self._models.pending)
        chance = np.random.default_rng([self._options.seed, state.target + 1])
        self._person = ExactPerson(self._truth.working, chance, lexicon=self._selection.lexicon)
        stage = Stage.WAITING if self._models.pending else Stage.READY
        return Transition(replace(state, stage=stage, target=state.target + 1))

    def _question_row(self, state: StudyState) -> Trial:
        """The row of the present question. It is made once, as the intended answer may be the toss of a coin."""
        if not self._asked or self._asked[0] is not self._selection:
            question, (image, target) = self._selection.question, self._targets[state.target - 1]
            row = Trial(
                target=state.target,
                image=image.id,
                object=target.id,
                answer=len(self._selection.answers) + 1,
                kind=question.kind,
                intended=bool(self._person.answer(question)),
                close_call=bool(self._person.is_close_call(question)),
            )
            self._asked = self._selection, row
        return self._asked[1]

    def _record(self, state: StudyState, effect: RecordAnswer) -> Transition[StudyState]:
        answer, asked = effect.answer, self._question_row(state)
        selection = self._selection = self._selection.fork()
        selection.answer(*answer)
        (f1,) = self._truth.settled([self._truth.score(selection)])
        trial = asked._replace(
            received=None if answer.chance_yes == 0.5 else bool(answer.chance_yes > 0.5),
            confidence=answer.confidence,
            score=effect.score,
            by="device" if effect.by_device else "assistant",
            seconds=effect.time - state.answered_at,
            f1=f1,
            end_time=effect.time,
        )
        state = replace(state, trials=(*state.trials, trial), answered_at=effect.time)
        if selection.done or len(selection.answers) >= self._most_answers:
            return Transition(replace(state, errors=selection.error_model), (NextTarget(),))
        return Transition(state)

    def background(self, state: StudyState) -> Callable[[], Transition[StudyState] | None] | None:
        if self._has_news:
            return self.write_rows
        if state.stage is not Stage.WAITING:
            return None
        if not self._models.started:
            return self._models.start
        return partial(self._join_models, state) if self._models.finished else None

    def _join_models(self, state: StudyState) -> Transition[StudyState]:
        if self._models.error:
            raise self._models.error
        self._selection.join_evidence()
        return Transition(replace(state, stage=Stage.READY))

    def recover(
        self, state: StudyState, error: Exception, effect: Effect | None, *, asked: bool
    ) -> Transition[StudyState]:
        """A study has an experimenter at hand, who must know of any failure."""
        raise error

    def store(self, state: StudyState, effects: tuple[Effect, ...]) -> StudyState:
        self._answers = state.trials
        self.write_rows()
        return state

    def write_rows(self) -> None:
        """Bring the session's files up to date."""
        self._has_news = False
        self._sheets.write(self._timeline.rows(self._answers) if self._timeline else self._answers)

    def _hear_timeline(self) -> None:
        self._has_news = True
        self.wake()

    def checkpoint(self, state: StudyState) -> Callable[[], Transition[StudyState]]:
        selection = self._selection

        def take_back() -> Transition[StudyState]:
            self._selection = selection
            is_at_work = state.stage in (Stage.READY, Stage.ASKING)
            return Transition(replace(state, stage=Stage.PAUSED) if is_at_work else state)

        return take_back
