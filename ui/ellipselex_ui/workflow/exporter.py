"""Runs exports on a thread of their own, so that none holds up the person."""

import queue
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ellipselex.errors import EllipselexError
from ellipselex.files import delete, entries_of, write_atomically
from ellipselex.store.layout import EXPORTS

_DELAY = 0.5  # seconds before an automatic export, so that the screen after a save is drawn first
_REST = 30  # times as long as the last export took. An export grows with the folder, and its share of the time must not


class ExportResult(NamedTuple):
    format: str
    name: str = ""  # of the file or folder that was written
    error: str = ""


class Exporter:
    """`export` writes one format and gives its path. The exporter's thread calls `wait` before each, and `done` after.

    Until a chosen export has succeeded, or the person has seen that it failed, an empty file with its format's name
    lies in the folder that `pending` gives. After a kill, the next run finds it there.
    """

    def __init__(
        self,
        export: Callable[[str], Path],
        wait: Callable[[], None],
        done: Callable[[], None],
        pending: Callable[[], Path],
    ) -> None:
        self.results: queue.SimpleQueue[ExportResult] = queue.SimpleQueue()  # of those chosen, and of all that fail
        self._export, self._wait, self._done, self._pending = export, wait, done, pending
        self._changed = threading.Condition()
        self._chosen: list[str] = []
        self._refresh_at: float | None = None  # when `annotations.json` is next brought up to date
        self._rested_at = 0.0
        self._closing = False
        self._thread = threading.Thread(target=self._run, name="ellipselex-export", daemon=True)

    @property
    def was_used(self) -> bool:
        return self._thread.ident is not None

    def export(self, format: str) -> None:
        """Write a format that the person has chosen, as soon as possible."""
        with self._changed:
            write_atomically(self._pending() / format, b"")
            if format not in self._chosen:
                self._chosen.append(format)
            self._notify()

    def interrupted(self) -> list[str]:
        """The formats that an earlier run was asked for, and did not finish."""
        return [path.name for path in entries_of(self._pending()) if path.name in EXPORTS]

    def settle(self, format: str) -> None:
        """A later run need not make this export, unless it has been chosen again meanwhile."""
        with self._changed, suppress(OSError):
            if format not in self._chosen:
                delete(self._pending() / format)

    def refresh(self) -> None:
        """Bring `annotations.json` up to date, at leisure."""
        with self._changed:
            self._refresh_at = self._refresh_at or time.monotonic() + _DELAY
            self._notify()

    def close(self) -> None:
        """Wait for the exports that were chosen, and drop a refresh that has not begun."""
        with self._changed:
            self._closing = True
            self._changed.notify()
        if self.was_used:
            self._thread.join()

    def _notify(self) -> None:
        self._changed.notify()
        if not self.was_used:
            self._thread.start()

    def _run(self) -> None:
        while request := self._wait_for_request():
            self._wait()
            (format, chosen), began = request, time.monotonic()
            try:
                path = self._export(format)
            except Exception as error:  # whatever it is, the person must not take the export for done
                reason = str(error) if isinstance(error, EllipselexError) else repr(error)
                self.results.put(ExportResult(format, error=reason))
            else:
                if chosen:
                    self.settle(format)
                    self.results.put(ExportResult(format, path.name))
            self._rested_at = time.monotonic() + _REST * (time.monotonic() - began)
            self._done()

    def _wait_for_request(self) -> tuple[str, bool] | None:
        """The next format, and whether the person chose it. None once the exporter is closed."""
        with self._changed:
            while not self._chosen:
                if self._closing:
                    return None
                wait = self._refresh_at and max(self._refresh_at, self._rested_at) - time.monotonic()
                if wait is not None and wait <= 0:
                    self._refresh_at = None
                    return "coco", False
                self._changed.wait(wait)
            return self._chosen.pop(0), True
