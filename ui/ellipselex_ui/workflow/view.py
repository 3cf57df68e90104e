"""What a screen function gives: a view, which says what is shown and what a press leads to."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias, TypeVar

from ellipselex_devices.signals import Decision
from ellipselex_ui.workflow.engine import Transition
from ellipselex_ui.workflow.places import Place
from ellipselex_ui.workflow.screen import Screen, Stage, SwitchInput, Words
from ellipselex_ui.workflow.state import State
from ellipselex_ui.workflow.transitions import Next
from ellipselex_ui.workflow.workspace import Workspace


class Timeout(NamedTuple):
    """Where a view leads by itself, if no press is made in it."""

    seconds: float
    then: Next
    warning: str  # shown meanwhile as a notice, which is also spoken


class View:
    """The base of all views. Most screens are a `menu.Menu`. By itself, this one only says something.

    Once `expired` returns True, the screen function is called again.
    """

    def __init__(
        self, stage: Stage, words: Words, *, expired: Callable[[], bool] = lambda: False, timeout: Timeout | None = None
    ) -> None:
        self.stage, self.words, self.expired, self.timeout = stage, words, expired, timeout

    def show(self, state: State, screen: Screen) -> Screen:
        """Add this view to `screen`, which has only what all screens share."""
        return replace(screen, stage=self.stage, words=self.words)

    def press(self, state: State, workspace: Workspace, press: SwitchInput, decision: Decision | None) -> Next:
        """What a press leads to. `decision` is None for an assistant's key."""
        return Transition(state)

    def next_chore(self) -> Callable[[], None] | None:
        """A short piece of work to do while the person thinks, if there is any."""
        return None


# It gives a transition if its place has nothing to show, such as the menu of an object that is gone.
ScreenFunction: TypeAlias = Callable[[Any, State, Workspace], View | Next]
F = TypeVar("F", bound=ScreenFunction)

SCREENS: dict[type[Place], ScreenFunction] = {}


def screen_of(place: type[Place]) -> Callable[[F], F]:
    """Register a function, or a view's class, that takes (place, state, workspace) as the screen of a place."""

    def register(function: F) -> F:
        SCREENS[place] = function
        return function

    return register
