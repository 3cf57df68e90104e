"""A simulated person's hands at the window: how they work the switches, and the presses and time that it takes.

Time is modelled, in steps of the scan: a press takes 0.65 of one, and every item that is let pass takes a whole one.
"""

import os
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from ellipselex.questions import Question
from ellipselex_devices.signals import MENU, NO, YES, Decision
from ellipselex_ui.profiles import Profile
from ellipselex_ui.workflow.engine import Workflow
from ellipselex_ui.workflow.options import RunOptions
from ellipselex_ui.workflow.screen import CutoutPicture, QuestionPicture, Screen, ScreenPicture, Stage
from ellipselex_ui.workflow.state import State
from ellipselex_ui.workflow.task import SelectTask
from ellipselex_ui.workflow.workspace import Workspace

REACTION = 0.65


@contextmanager
def launched(
    source: Path, out: Path, options: RunOptions, profile: Profile | None = None, *, first_start: bool = False
) -> Iterator[tuple[Workflow[State], Workspace]]:
    """`ellipselex select` with no window, at its first screen."""
    with (
        patch.dict(os.environ, XDG_PICTURES_DIR=str(out)),  # a wrong press must put nothing in the real folder
        Workspace([source], out, options, profile, report=lambda _: None, exclusive=True) as workspace,
    ):
        workflow = Workflow(SelectTask(workspace, first_start=first_start))
        settle(workflow)
        yield workflow, workspace


def settle(workflow: Workflow[Any], *, at_once: bool = False) -> Screen:
    """Let the workflow and its models finish their work. `at_once` leaves out the look-ahead of a question."""
    while workflow.stage is not Stage.CLOSED and (
        workflow.screen.status or (workflow.has_work and not (at_once and workflow.stage is Stage.ASKING))
    ):
        workflow.work() if workflow.has_work else time.sleep(0.01)
    return workflow.screen


def names_on(screen: Screen) -> list[str]:
    """The names of the options on offer."""
    return [tile.name for tile in screen.tiles] or [screen.words.yes, screen.words.no]


def choice_for(screen: Screen, *wanted: str) -> str:
    """What to press for the first of these options that is on offer. The start of a name will do."""
    names = names_on(screen)
    exact = [names.index(name) for name in wanted[:1] if name in names]
    place = next(iter(exact or (n for start in wanted for n, name in enumerate(names) if name.startswith(start))))
    if screen.items:
        return next(str(step) for step, item in enumerate(screen.items) if place in item.tiles)
    return YES if place in (screen.lit if screen.tiles else (0,)) else NO


def choice_in_questions(screen: Screen, is_true: Callable[[Question], bool]) -> str:
    """What to press for the question, or the sweep, on the screen."""

    def holds(picture: ScreenPicture | None) -> bool:
        assert isinstance(picture, QuestionPicture | CutoutPicture) and picture.question
        return is_true(picture.question)

    if not screen.items:
        return YES if holds(screen.picture) else NO
    steps = enumerate(screen.items[:-1])
    return str(next((step for step, item in steps if holds(item.picture)), len(screen.items) - 1))


class Hand:
    """Gets a share of its presses wrong. In a scan, half of those are late, and the others fall on any other item."""

    def __init__(self, wrong: float, seed: int = 0, *, step_seconds: float = 1.5, at_once: bool = True) -> None:
        self._at_once = at_once
        self.wrong, self.chance, self.step_seconds = wrong, np.random.default_rng(seed), step_seconds
        self.presses, self.seconds = Counter[Stage](), defaultdict[Stage, float](float)

    def landing(self, place: int, count: int) -> int:
        if self.chance.random() >= self.wrong:
            return place
        return (place + (1 if self.chance.random() < 0.5 else int(self.chance.integers(1, count)))) % count

    def decision(self, screen: Screen, meant: str) -> Decision:
        tuning, choices, rested = screen.profile.tuning, screen.choices, None
        if tuning.scheme == "scan":
            place = self.landing(choices.index(meant), len(choices))
            choice, seconds = choices[place], (place + REACTION) * self.step_seconds
        else:
            if meant == MENU and MENU in choices:  # the way to it is to wait and then, unless trials are timed, say no
                self.seconds[screen.stage] += tuning.wait
                if tuning.respond:
                    return Decision(MENU, 0, 0)
                rested = REACTION * self.step_seconds
            place = self.landing(choices.index(NO if meant == MENU else meant), 2)
            choice, seconds = choices[place], REACTION * self.step_seconds
        self.presses[screen.stage] += 1
        self.seconds[screen.stage] += seconds
        return Decision(choice, 0, 0, control="switch", delay=REACTION * self.step_seconds, rested=rested)

    def press(self, workflow: Workflow[State], meant: str) -> Screen:
        decision = self.decision(workflow.screen, meant)
        if (given := workflow.screen.input_of(decision)) is not None:
            workflow.receive(given, decision)
        return settle(workflow, at_once=self._at_once)

    def choose(self, workflow: Workflow[State], *path: str) -> Screen:
        """Work through menus to one option after another, pressing until each is taken."""
        for name in path:
            self.press(workflow, MENU if name == MENU else choice_for(workflow.screen, name))
            while workflow.state.menu:
                self.press(workflow, choice_for(workflow.screen, name))
        return workflow.screen
