"""The screen before the questions: a moving picture that a press freezes, or a still one to look at first."""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal, TypeAlias

from ellipselex.error_model import Answer
from ellipselex_devices.signals import Decision
from ellipselex_ui.picking.feed import REWIND, Feed, Frame
from ellipselex_ui.profiles import Profile
from ellipselex_ui.workflow.effects import Effect
from ellipselex_ui.workflow.engine import Transition
from ellipselex_ui.workflow.screen import Command, Input, Item, Pick, SavedPicture, Screen, Stage, Words

Phase: TypeAlias = Literal["looking", "frozen", "skipped", "quit"]

_ENDINGS: dict[object, Phase] = {Command.QUIT: "quit", Command.CLOSE: "quit", Command.NEXT: "skipped"}


class FreezeTask:
    """An `engine.Task`, which documents its methods. When it ends, `frame` is the one that was on show."""

    def __init__(self, source: Feed | Frame, profile: Profile, caption: str) -> None:
        self.wake: Callable[[], None] = lambda: None
        self._feed, self._caption = source if isinstance(source, Feed) else None, caption
        # Someone who waits for their moment is not idle, and their press must not be spent on ending a pause.
        self._profile = replace(profile, input=profile.input.changed({"idle": "0"}))
        if self._feed:
            self._feed.on_change = lambda: self.wake()
        self._show(source.latest if isinstance(source, Feed) else source)

    def _show(self, frame: Frame) -> None:
        self.frame, self.picture = frame, SavedPicture(frame.scene, {}, {})

    def start(self) -> Transition[Phase]:
        return Transition("looking")

    def enter(self, state: Phase) -> None:
        return None

    def screen(self, state: Phase, *, busy: bool) -> Screen:
        if self._feed:
            no = f"Back {REWIND} seconds" if self._feed.is_video else "Not yet"
            words = Words("Freeze the picture?", "Wait until your object is in clear view.", "Freeze", no)
        else:
            words = Words("Ready to select an object?", "Pick one, and keep it in mind.", "Start", "Not yet")
        # A scan has only this item, so that the moment to press is not tied to the scan's steps.
        items = (Item(words.yes),) if self._profile.tuning.scheme == "scan" else ()
        if state != "looking":
            words, items = Words("One moment…"), ()
        stage = Stage.READY if state == "looking" else Stage.CLOSED
        return Screen(
            stage=stage, words=words, picture=self.picture, caption=self._caption, items=items, profile=self._profile
        )

    def update(self, state: Phase, given: Input, decision: Decision | None) -> Transition[Phase]:
        if isinstance(given, Pick) or (isinstance(given, Answer) and given.chance_yes > 0.5):
            return Transition("frozen")
        if isinstance(given, Answer) and self._feed:
            self._feed.rewind()
        return Transition(_ENDINGS.get(given, state))

    def background(self, state: Phase) -> Callable[[], None] | None:
        feed = self._feed
        if not feed or state != "looking":
            return None
        if feed.error:
            raise feed.error
        return None if feed.latest is self.frame else lambda: self._show(feed.latest)

    def perform(self, state: Phase, effect: Effect) -> Transition[Phase]:
        raise AssertionError("it has no effects")

    def recover(self, state: Phase, error: Exception, effect: Effect | None, *, asked: bool) -> Transition[Phase]:
        raise error

    def store(self, state: Phase, effects: tuple[Effect, ...]) -> Phase:
        return state

    def checkpoint(self, state: Phase) -> Callable[[], Transition[Phase]]:
        return self.start
