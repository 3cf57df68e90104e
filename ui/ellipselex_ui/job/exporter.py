"""Keeping `annotations.json` up to date away from the person's path."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

from ellipselex.errors import EllipselexError

_DELAY = 0.5  # seconds, so that the screen after a save is drawn first
_REST = 30  # times as long as the last export took. An export grows with the folder, and its share of the time must not


class Exporter:
    def __init__(self, export: Callable[[], object]) -> None:
        self.done: Callable[[], None] = lambda: None  # called from another thread; the store may have a notice
        self._export = export
        self._due, self._closing = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="ellipselex-export", daemon=True)

    @property
    def needed(self) -> bool:
        """Whether there has been any request."""
        return self._thread.ident is not None

    def request(self) -> None:
        self._due.set()
        if not self.needed:
            self._thread.start()

    def close(self) -> None:
        self._closing.set()
        self._due.set()
        if self.needed:
            self._thread.join()

    def _run(self) -> None:
        while self._due.wait() and not self._closing.wait(_DELAY):
            self._due.clear()
            began = time.perf_counter()
            with suppress(EllipselexError):  # the last export, at the end, tells of what still stands in its way
                self._export()
            self.done()
            if self._closing.wait(_REST * (time.perf_counter() - began)):
                return
