"""The one thread that owns the job, so that the window never waits for it."""

import gc
import queue
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Protocol

from ellipselex_devices.signals import Decision
from ellipselex_ui.job.screen import Command, Input, Screen, Stage


class Task(Protocol):
    """What the window can run: the main job, which explains these, or a copy task."""

    wake: Callable[[], None]

    @property
    def stage(self) -> Stage: ...
    @property
    def screen(self) -> Screen: ...
    @property
    def has_work(self) -> bool: ...
    def receive(self, given: Input, decision: Decision | None = None) -> None: ...
    def work(self) -> None: ...
    def close(self) -> None: ...


class Worker:
    """Inputs go in by `give`, from any thread. `screen` is always the latest, and `changed` is set with it."""

    def __init__(self, job: Task, changed: threading.Event | None = None) -> None:
        self.screen: Screen = job.screen
        self.changed = changed or threading.Event()
        self._job = job
        self._inbox: queue.SimpleQueue[tuple[Input, int, Decision | None] | None] = queue.SimpleQueue()
        self._error: Exception | None = None
        self._thread = threading.Thread(target=self._run, name="ellipselex-job")
        job.wake = lambda: self._inbox.put(None)

    def start(self) -> None:
        self._thread.start()

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    def give(self, given: Input, turn: int, decision: Decision | None = None) -> None:
        """A press counts only if the `turn` that the person saw is still the job's."""
        self._inbox.put((given, turn, decision))

    def stop(self) -> None:
        """Close the job, wait for what it has to save, and raise whatever ended it early."""
        self.give(Command.CLOSE, self.screen.turn)
        self._thread.join()
        if self._error:
            raise self._error

    def _run(self) -> None:
        try:
            while self._job.stage is not Stage.CLOSED:
                self._step()
                before, self.screen = self.screen, self._job.screen
                if self.screen != before:
                    self.changed.set()
                if before.stage is Stage.OPENING:  # the collector counts objects, and not a photograph's megabytes
                    gc.collect()
        except Exception as error:
            self._error = error
            with suppress(Exception):  # the first error is the one to tell of
                self._job.close()

    def _step(self) -> None:
        try:
            message = self._inbox.get(block=not self._job.has_work)
        except queue.Empty:
            self._job.work()
            return
        if message is not None:
            given, turn, decision = message
            if (isinstance(given, Command) and not decision) or turn == self.screen.turn:
                self._job.receive(given, decision)
