"""The copy task, which the window runs as it does the main job.

    target -> questions -> next target -> ... -> end

The intended answer is an exact simulated person's, who sees the same target and the same question.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ellipselex.error_model import Answer
from ellipselex.errors import EllipselexError
from ellipselex.scene import Scene
from ellipselex_devices.signals import Decision, now
from ellipselex_simulate import ExactPerson
from ellipselex_simulate.datasets.base import Dataset, UnusableError
from ellipselex_simulate.scoring import Truth
from ellipselex_ui.job import words
from ellipselex_ui.job.plan import Plan
from ellipselex_ui.job.preparation import Preparation
from ellipselex_ui.job.screen import (
    Command,
    Cutout,
    CutoutPicture,
    Input,
    Picture,
    QuestionPicture,
    Screen,
    Stage,
    TargetPicture,
    Words,
)
from ellipselex_ui.profiles import Profile
from ellipselex_ui.study.sheets import Sheets, Trial


class CopyTask:
    """There is no undo, as every answer is a measurement."""

    def __init__(
        self, dataset: Dataset, plan: Plan, sheets: Sheets, *, most_answers: int, profile: Profile | None = None
    ) -> None:
        self.wake: Callable[[], None] = lambda: None
        self._plan, self._sheets, self._most_answers = plan, sheets, most_answers
        self._profile = profile or Profile()
        self._targets = list(dataset.objects())
        if not self._targets:
            raise EllipselexError(f"{dataset.name} has no object to copy")
        dataset.warn_of_unclear_turns()
        self._answered_at = now()
        self._number = self._turn = 0
        self._open_next()

    @property
    def screen(self) -> Screen:
        asking = self.stage is Stage.ASKING
        return Screen(
            turn=self._turn,
            stage=self.stage,
            words=words.of_question(self._selection.question) if asking else self._words(),
            picture=self._picture,
            place=f"Target {self._number} of {len(self._targets)}",
            answers=self._selection.answers if asking else (),
            progress=self._selection.progress if asking else None,
            status=words.model_status(self._models.download) if self.stage is Stage.WAITING else "",
            notice=words.of_models(self._scene),
            target=self._target,
            profile=self._profile,
        )

    def receive(self, given: Input, decision: Decision | None = None) -> None:
        self._turn += 1
        if given in (Command.QUIT, Command.CLOSE):
            self.close()
        elif given is Command.NEXT and self.stage is not Stage.END:
            self._go_on()
        elif isinstance(given, Answer):
            if self.stage is Stage.ASKING:
                self._answer(given, decision)
            elif given.chance_yes > 0.5 and self.stage is Stage.READY:
                self._ask()
            elif given.chance_yes > 0.5 and self.stage is Stage.END:
                self.close()

    @property
    def has_work(self) -> bool:
        return self.stage is Stage.WAITING and (self._models.finished or not self._models.started)

    def work(self) -> None:
        if not self._models.started:
            self._models.start()
        elif self._models.error:
            raise self._models.error
        else:
            self._selection.join_evidence()
            self._enter(Stage.READY, self._picture)

    def close(self) -> None:
        self._models.abandoned = True
        self._enter(Stage.CLOSED, self._picture)

    def _words(self) -> Words:
        if self.stage is Stage.READY:
            return Words(
                "Ready to select this target?", "It is outlined. Answer the questions about it.", "Start", "Wait"
            )
        if self.stage is Stage.WAITING:
            return Words("Here is your next target", "The questions begin once the model is ready.")
        if self.stage is Stage.END:
            return Words("All done. Close the window?", self._sheets.headline(), "Close", "Wait")
        return Words("Closing…")

    def _enter(self, stage: Stage, picture: Picture) -> None:
        self.stage, self._picture = stage, picture
        self._turn += 1

    def _open_next(self) -> None:
        image, target = self._targets[self._number]
        self._number += 1
        scene = self._scene = Scene(image.source, models=self._plan.models)
        try:
            self._truth = Truth(scene, image, target)
        except UnusableError as error:
            raise EllipselexError(f"object {target.id} of image {image.id} cannot be a target: {error}") from error
        self._target = Cutout.of(scene, self._truth.mask)
        assert self._target, "a data set has no empty mask"
        self._models = Preparation(scene, self._plan, lambda: self.wake())
        coming = self._models.coming
        self._selection = self._plan.begin(scene, wait=not coming)
        chance = np.random.default_rng([self._plan.seed, self._number])
        self._person = ExactPerson(self._truth.working, chance, lexicon=self._selection.lexicon)
        self._enter(Stage.WAITING if coming else Stage.READY, TargetPicture(scene, self._target))

    def _ask(self) -> None:
        selection = self._selection
        if not selection.answers:
            self._answered_at = now()
        self._enter(Stage.ASKING, QuestionPicture(self._scene, selection.question, selection.lexicon))

    def _answer(self, answer: Answer, decision: Decision | None) -> None:
        selection, question, (image, target) = (
            self._selection,
            self._selection.question,
            self._targets[self._number - 1],
        )
        before, self._answered_at = self._answered_at, decision.time if decision else now()
        selection.answer(*answer)
        (f1,) = self._truth.settled([self._truth.score(selection)])
        self._sheets.add(
            Trial(
                target=self._number,
                image=image.id,
                object=target.id,
                answer=len(selection.answers),
                kind=question.kind,
                intended=self._person.answer(question),
                received=None if answer.chance_yes == 0.5 else answer.chance_yes > 0.5,
                confidence=answer.confidence,
                score=decision.score if decision else None,
                close_call=bool(self._person.is_close_call(question)),
                by="device" if decision else "assistant",
                seconds=self._answered_at - before,
                f1=f1,
            )
        )
        if selection.done or len(selection.answers) >= self._most_answers:
            self._plan = replace(self._plan, error_rate=selection.error_model)
            self._go_on()
        else:
            self._ask()

    def _go_on(self) -> None:
        self._models.abandoned = True
        if self._number < len(self._targets):
            self._open_next()
        else:
            cutout = Cutout.of(self._scene, self._selection.mask())
            self._enter(Stage.END, CutoutPicture(self._scene, cutout) if cutout else self._picture)
