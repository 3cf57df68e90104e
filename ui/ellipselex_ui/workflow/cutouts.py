"""The cut-out on show: a quick version at once, and the finished one when another thread has made it."""

import weakref
from collections.abc import Callable
from concurrent.futures import Executor, Future
from typing import NamedTuple

from ellipselex.selection import Selection
from ellipselex.store import Store
from ellipselex_ui.workflow.screen import Cutout


class _Begun(NamedTuple):
    selection: Selection
    quick: Cutout | None
    finished: Future[Cutout | None]
    files: Future[None]


class CutoutMaker:
    """It keeps only the latest cut-out. `wake` is called from the other thread when that is finished."""

    def __init__(self, store: Store, thread: Executor, wake: Callable[[], None]) -> None:
        self._store, self._thread, self._wake = store, thread, wake
        self._latest: _Begun | None = None

    def begin(self, selection: Selection) -> None:
        """Start on the selection's cut-out, and on its files so that saving finds them encoded."""
        if self._latest and self._latest.selection.decoder is selection.decoder:
            return
        self.cancel()
        quick, fork = Cutout.of(selection.scene, selection.mask()), selection.fork()
        own = weakref.proxy(fork)  # cancelled work stays in the thread's queue, and must not hold the picture
        finished = self._thread.submit(lambda: Cutout.finished(own.scene, own.mask(full_size=True)))
        finished.add_done_callback(lambda _: self._wake())
        files = self._thread.submit(lambda: self._store.prepare(own.scene, own.mask(full_size=True)))
        self._latest = _Begun(fork, quick, finished, files)

    def cancel(self) -> None:
        """Drop the work that has not begun."""
        if self._latest:
            self._latest.finished.cancel()
            self._latest.files.cancel()
        self._latest = None

    def finished(self, selection: Selection) -> Cutout | None:
        """The selection's finished cut-out, if it is ready."""
        if not self._latest or self._latest.selection.decoder is not selection.decoder:
            return None
        future = self._latest.finished
        return future.result() if future.done() and not future.exception() else None

    def best(self, selection: Selection) -> Cutout | None:
        """The finished cut-out, or else the quick one. None if it is empty, or has not been begun."""
        if not self._latest or self._latest.selection.decoder is not selection.decoder:
            return None
        return self.finished(selection) or self._latest.quick
