"""Finishes a selection's cut-out on another thread, while the person looks at a quick version of it."""

from collections.abc import Callable
from concurrent.futures import Executor, Future

from ellipselex.decoders.base import Decoder
from ellipselex.selection import Selection
from ellipselex.store import Store
from ellipselex_ui.workflow.screen import Cutout


class CutoutMaker:
    """It keeps only the latest cut-out. `wake` is called from another thread when that is finished."""

    def __init__(self, store: Store, threads: Executor, wake: Callable[[], None]) -> None:
        self._store, self._threads, self._wake = store, threads, wake
        self._latest: tuple[Decoder, Future[Cutout | None]] | None = None

    def begin(self, selection: Selection) -> Future[Cutout | None]:
        """Start on the selection's cut-out, unless that has been done. The result is None if its mask is empty."""
        if self._latest and self._latest[0] is selection.decoder:
            return self._latest[1]
        if self._latest:
            self._latest[1].cancel()
        selection.mask()  # on this thread, which the decoder belongs to
        future = self._threads.submit(self._finish, selection.fork())
        future.add_done_callback(lambda _: self._wake())
        self._latest = selection.decoder, future
        return future

    def finished(self, selection: Selection) -> Cutout | None:
        """The selection's cut-out, if it is ready."""
        if not self._latest or self._latest[0] is not selection.decoder:
            return None
        future = self._latest[1]
        return future.result() if future.done() and not (future.cancelled() or future.exception()) else None

    def _finish(self, selection: Selection) -> Cutout | None:
        mask = selection.mask(full_size=True)
        if cutout := Cutout.finished(selection.scene, mask):
            self._threads.submit(self._store.prepare, selection.scene, mask)  # so that saving finds the files encoded
        return cutout
