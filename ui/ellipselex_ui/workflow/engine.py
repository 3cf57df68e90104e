"""The loop that runs a task: an input gives a transition, and its effects are carried out one by one."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Generic, NamedTuple, Protocol, TypeVar

from ellipselex_devices.signals import Decision
from ellipselex_ui.workflow.effects import Effect
from ellipselex_ui.workflow.screen import Command, Input, Screen, ScreenPicture, Stage, Words

S = TypeVar("S")

# These first go back from a menu that holds an answer, which then counts.
_LEAVING = Command.SAVE, Command.NEXT, Command.QUIT, Command.CLOSE


class Transition(NamedTuple, Generic[S]):
    """The next state, and the effects to carry out before its screen is shown."""

    state: S
    effects: tuple[Effect, ...] = ()


class Task(Protocol[S]):
    """What a `Workflow` runs: selecting objects, or a study. `S` is the type of its state."""

    wake: Callable[[], None]  # the task calls it from any thread when it may have background work or a new screen

    def start(self) -> Transition[S]:
        """The first state, new or loaded."""

    def enter(self, state: S) -> Transition[S] | None:
        """Make the screen of a state that has no effects left, or give the transition that passes over it."""

    def screen(self, state: S, *, busy: bool) -> Screen:
        """The screen of the state last entered or, while `busy` with effects, only what all screens share."""

    def update(self, state: S, given: Input, decision: Decision | None) -> Transition[S]:
        """What an input leads to. It changes nothing."""

    def perform(self, state: S, effect: Effect) -> Transition[S]:
        """Carry out an effect. Any effects that follow from it come before those that are waiting."""

    def background(self, state: S) -> Callable[[], Transition[S] | None] | None:
        """One short piece of work that nobody asked for, if there is any."""

    def recover(self, state: S, error: Exception, effect: Effect | None, *, asked: bool) -> Transition[S]:
        """Where to go on after a failure, or raise it to end the run. `asked` says that an input led to it."""

    def store(self, state: S, effects: tuple[Effect, ...]) -> S:
        """Write the state to disk, and give it back, with a notice if that failed."""

    def checkpoint(self, state: S) -> Callable[[], Transition[S]]:
        """A function that comes back to this state and pauses there. No lasting effect may run in between."""


class Workflow(Generic[S]):
    """Holds a task's state. Use it from one thread: `receive` inputs, `work` while it `has_work`, show each `screen`.

    `receive` is quick, and leaves slow effects to `work`. When either returns, the state is on disk.
    """

    def __init__(self, task: Task[S]) -> None:
        self.task = task
        self.turn = 0  # goes up whenever the switches come to mean something else
        self.state, self.effects = task.start()
        self._running: Effect | None = None
        self._picture: ScreenPicture | None = None  # of the last screen, which stays while effects run
        self._advance(partial(Transition, self.state), asked=False)
        self._store()

    @property
    def screen(self) -> Screen:
        screen = self.task.screen(self.state, busy=bool(self.effects))
        if self.effects and (busy := self.effects[0].busy):
            screen = replace(screen, stage=busy[0], words=Words(busy[1]), picture=self._picture or screen.picture)
        return replace(screen, turn=self.turn)

    @property
    def stage(self) -> Stage:
        return self.screen.stage

    def receive(self, given: Input, decision: Decision | None = None) -> None:
        """Take an input. `decision` is the device's, and is None for an assistant's key."""
        self.finish_effects()
        if given in _LEAVING and self.screen.holds_answer:
            self.receive(Command.MENU)
            self.finish_effects()
        if self.stage is not Stage.CLOSED:
            is_press = bool(decision) or not isinstance(given, Command)
            self.follow(partial(self.task.update, self.state, given, decision), is_press=is_press)

    def follow(self, step: Callable[[], Transition[S]], *, is_press: bool = True) -> None:
        """Make a transition, in the place of any effects that are waiting.

        A press uses up its turn even if nothing changes, so that the next one is not taken for a repeat.
        """
        meaning, self.effects = None if is_press else self.screen.meaning, ()
        self._advance(step, asked=True)
        self.turn += is_press or self.screen.meaning != meaning
        self._store()

    @property
    def has_work(self) -> bool:
        return bool(self.effects or self.task.background(self.state))

    def work(self) -> None:
        """Carry out the next slow effect, or else do one piece of background work."""
        if self.effects:
            self._advance(self._perform_next, asked=True)
            self.turn += 1
            self._store()
        elif step := self.task.background(self.state):
            state, meaning = self.state, self.screen.meaning
            self._advance(step, asked=False)
            self.turn += self.screen.meaning != meaning
            if self.effects or self.state != state:
                self._store()

    def finish_effects(self) -> None:
        while self.effects:
            self.work()

    def close(self) -> None:
        """End now, and ask nothing."""
        self.receive(Command.CLOSE)
        self.finish_effects()

    def _advance(self, step: Callable[[], Transition[S] | None], *, asked: bool, recoveries: int = 2) -> None:
        """Follow a step's transition until a screen is reached, or an effect that is left for `work`."""
        try:
            transition = step()
            while transition:
                self.state, self.effects = transition.state, (*transition.effects, *self.effects)
                if self.effects:
                    transition = None if self.effects[0].busy else self._perform_next()
                elif not (transition := self.task.enter(self.state)):
                    self._picture = self.screen.picture
        except Exception as error:
            failed, self._running, self.effects = self._running, None, ()
            if not recoveries:
                raise
            recovery = self.task.recover(self.state, error, failed, asked=asked)
            self._advance(lambda: recovery, asked=asked, recoveries=recoveries - 1)

    def _perform_next(self) -> Transition[S]:
        self._running, self.effects = self.effects[0], self.effects[1:]
        transition = self.task.perform(self.state, self._running)
        self._running = None
        return transition

    def _store(self) -> None:
        self.state = self.task.store(self.state, self.effects)
