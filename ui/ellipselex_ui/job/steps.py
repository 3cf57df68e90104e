"""A step is one screen of the job, and what presses do there."""

from collections.abc import Callable
from dataclasses import replace

from ellipselex_devices.signals import Decision
from ellipselex_ui.job.screen import Picture, Press, Screen, Stage, Words

Action = Callable[[], None]


class Step:
    """By itself, one that only says something."""

    def __init__(self, stage: Stage, words: Words, picture: Picture | None = None) -> None:
        self.stage, self.words, self.picture = stage, words, picture

    def shown(self, screen: Screen) -> Screen:
        """The job's screen with this step on it."""
        return replace(screen, words=self.words, picture=self.picture or screen.picture)

    def receive(self, press: Press, decision: Decision | None) -> None:
        pass

    def chore(self) -> Action | None:
        """A short piece of work for while the person thinks."""
        return None


class Busy(Step):
    """Something slow, with a word on the screen meanwhile. The task must lead to another step."""

    def __init__(self, stage: Stage, heading: str, task: Action, picture: Picture | None = None) -> None:
        super().__init__(stage, Words(heading), picture)
        self.task = task
