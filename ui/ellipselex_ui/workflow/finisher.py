"""Finishes saved objects and makes their uses on a thread of its own, so that neither holds up a press."""

import logging
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec

from ellipselex import uses
from ellipselex.base_scene import BaseScene
from ellipselex.errors import EllipselexError
from ellipselex.files import delete, entries_of, write_atomically
from ellipselex.log import Log
from ellipselex.scene import Scene
from ellipselex.selection import Selection
from ellipselex.store import SavedObject, Store
from ellipselex.store.layout import RECORDS, dump_versioned, load_versioned
from ellipselex_ui.workflow import name_as_background
from ellipselex_ui.workflow.effects import Effect
from ellipselex_ui.workflow.options import RunOptions
from ellipselex_ui.workflow.screen import Cutout

_NOTES = f"{RECORDS}/pending-jobs"


class Outcome(NamedTuple):
    """What became of one job."""

    saved: SavedObject
    cutout: Cutout | None = None  # with its finished edges
    is_copied: bool = False
    path: Path | None = None  # of the picture that a use made
    error: str = ""


class _Note(msgspec.Struct):
    picture: str
    pixels_sha256: str
    saved_id: str
    revision: int
    use: str  # empty for the edges


class _Job(NamedTuple):
    pixels_sha256: str
    saved: SavedObject
    selection: Selection | None
    outcome: Future[Outcome]


class Finisher:
    """Does its jobs in order, so a use is made from the finished cut-out. `wake` is called after each.

    A job that an export would not make up for has a note in the output folder until it is done, for after a kill.
    Only `wait` may be called from more than one thread.
    """

    def __init__(self, store: Callable[[], Store], wake: Callable[[], None]) -> None:
        self.thread = ThreadPoolExecutor(1, initializer=name_as_background)
        self._store, self._wake = store, wake
        self._jobs: deque[_Job] = deque()

    def finish(self, scene: BaseScene, saved: SavedObject, selection: Selection | None = None) -> None:
        """Write the PNG files of an object that was saved without them. With a selection, it gets its true outline."""
        note = self._write_note(scene, saved) if selection else None
        work = partial(self._finish, scene, saved, selection and selection.fork(), note)
        self._begin(scene, saved, work, selection)

    def use(self, scene: BaseScene, saved: SavedObject, use: str, ready: uses.Result | None = None) -> None:
        """Copy an object, or make a picture of it. `ready` is the result, if a preview has made it already."""
        self._begin(scene, saved, partial(self._use, scene, saved, use, ready, self._write_note(scene, saved, use)))

    @property
    def is_busy(self) -> bool:
        return bool(self._jobs)

    @property
    def has_outcome(self) -> bool:
        return bool(self._jobs) and self._jobs[0].outcome.done()

    def outcomes(self) -> Iterator[Outcome]:
        """Takes those of the jobs that are done."""
        while self.has_outcome:
            yield self._jobs.popleft().outcome.result()

    def selection_of(self, saved: SavedObject) -> Selection | None:
        """The selection that an object is still to get its true outline from, if any."""
        return next((job.selection for job in reversed(self._jobs) if job.selection and job.saved.id == saved.id), None)

    def wait(self, *, but_of: BaseScene | None = None, seconds: float | None = None) -> None:
        """Wait for the jobs so far, or for those of all pictures but one."""
        spared = but_of and but_of.picture.pixels_sha256
        wait([job.outcome for job in tuple(self._jobs) if job.pixels_sha256 != spared], seconds)

    def close(self) -> None:
        """Wait for the jobs, but not for a cut-out that was only on show."""
        self.wait()
        self.thread.shutdown(wait=False, cancel_futures=True)

    def interrupted(self) -> list[Path]:
        """The notes of jobs that are not done, in their order."""
        return sorted(path for path in entries_of(self._store().folder / _NOTES) if path.suffix == ".json")

    def go_on_with(self, path: Path, open_scene: Scene, options: RunOptions) -> None:
        """Begin an earlier run's job again. Its note stays only if its picture cannot be read now."""
        try:
            note = load_versioned("job", path, _Note)
        except EllipselexError:
            return _discard(path)
        is_open = note.pixels_sha256 == open_scene.picture.pixels_sha256
        scene, store = open_scene if is_open else Scene(note.picture, models=options.models), self._store()
        objects = *store.objects(scene), *store.objects(scene, removed=True)
        revisions = (each for saved in objects if saved.id == note.saved_id for each in store.revisions(saved))
        if not (saved := next((each for each in revisions if each.revision == note.revision), None)):
            return _discard(path)

        def finish() -> Outcome:
            try:
                log = Log.load(saved.log_path)
                selection = scene.resume(log, method=options.method if options.matches(log) else None)
                return self._finish(scene, saved, selection, path)
            except Exception:
                _discard(path)  # or it would fail at every start. The object keeps the outline that it has.
                raise

        return self._begin(scene, saved, partial(self._use, scene, saved, note.use, None, path) if note.use else finish)

    def _begin(
        self, scene: BaseScene, saved: SavedObject, work: Callable[[], Outcome], selection: Selection | None = None
    ) -> None:
        def outcome() -> Outcome:
            try:
                return work()
            except EllipselexError as error:
                return Outcome(saved, error=f"{Effect.failure}: {error}")
            except Exception as error:
                logging.getLogger(__name__).error("An error in finishing a cut-out", exc_info=error)
                return Outcome(saved, error=f"{Effect.failure}: {repr(error)[:200]}")

        self._jobs.append(_Job(scene.picture.pixels_sha256, saved, selection, future := self.thread.submit(outcome)))
        future.add_done_callback(lambda _: self._wake())

    def _finish(self, scene: BaseScene, saved: SavedObject, selection: Selection | None, note: Path | None) -> Outcome:
        mask = selection.mask(full_size=True) if selection else saved.mask()
        self._store().complete(scene, saved, mask)
        _discard(note)
        return Outcome(saved, Cutout.finished(scene, mask))

    def _use(
        self, scene: BaseScene, saved: SavedObject, use: str, ready: uses.Result | None, note: Path | None
    ) -> Outcome:
        """Doing it again after a kill makes no second file, since the first is found to be the same."""
        try:
            finished = next(each for each in self._store().revisions(saved) if each.revision == saved.revision)
            result = ready or uses.make(use, scene, finished.mask())
            if use != "copy":
                return Outcome(saved, path=result.save())
            result.copy()
            return Outcome(saved, is_copied=True)
        finally:
            _discard(note)

    def _write_note(self, scene: BaseScene, saved: SavedObject, use: str = "") -> Path | None:
        picture = str(scene.path.absolute()) if scene.path else ""
        note = _Note(picture, scene.picture.pixels_sha256, saved.id, saved.revision, use)
        path = self._store().folder / _NOTES / f"{time.time_ns()}-{len(self._jobs):04}.json"
        with suppress(EllipselexError):  # the job is done all the same, and tells of a full disk
            write_atomically(path, dump_versioned("job", note))
            return path
        return None


def _discard(note: Path | None) -> None:
    if note:
        with suppress(OSError):
            delete(note)
