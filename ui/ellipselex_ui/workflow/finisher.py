"""Finishes saved objects and makes their uses on a thread of its own, so that neither holds up a press."""

import gc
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
import numpy as np
from msgspec.structs import replace

from ellipselex import uses
from ellipselex.arrays import Mask
from ellipselex.base_scene import BaseScene
from ellipselex.errors import EllipselexError
from ellipselex.files import Json, delete, entries_of, write_atomically
from ellipselex.finishing import true_outline
from ellipselex.log import Log
from ellipselex.run_lengths import from_rle, to_rle
from ellipselex.scene import Scene
from ellipselex.selection import Selection
from ellipselex.store import SavedObject, Store
from ellipselex.store.layout import RECORDS, dump_versioned, load_versioned
from ellipselex_ui.workflow import name_as_background
from ellipselex_ui.workflow.options import RunOptions
from ellipselex_ui.workflow.screen import Cutout

_NOTES = f"{RECORDS}/pending-jobs"
_MOST_TRIES = 2  # in later runs. A job that uses up the memory must not end every run.
_FAILURES = {"": "The cut-out is not finished", "copy": "Not copied"}


class Outcome(NamedTuple):
    """What became of one job."""

    finished: SavedObject | None = None
    cutout: Cutout | None = None  # of that object, if its picture is open
    is_copied: bool = False
    path: Path | None = None  # of the picture that a use made
    error: str = ""


class _Note(msgspec.Struct):
    pixels_sha256: str
    saved_id: str
    revision: int
    use: str = ""  # empty for the edges
    mask: Json = {}  # for the edges: what the person accepted, at the working size
    tries: int = 0


class _Job(NamedTuple):
    note: _Note
    selection: Selection | None
    outcome: Future[Outcome]


class Finisher:
    """Does its jobs in order, so a use is made from the finished cut-out. `wake` is called after each.

    A job that an export would not make up for has a note in the output folder until it is done, for after a kill.
    Only `wait` may be called from more than one thread.
    """

    def __init__(self, store: Callable[[], Store], wake: Callable[[], None]) -> None:
        self.thread = ThreadPoolExecutor(1, initializer=name_as_background)
        self.open_picture = ""  # the hash of its pixels
        self._store, self._wake = store, wake
        self._jobs: deque[_Job] = deque()

    def finish(self, scene: BaseScene, saved: SavedObject, selection: Selection | None = None) -> None:
        """Write the PNG files of an object that was saved without them. With a selection, it gets its true outline."""
        note = _Note(scene.picture.pixels_sha256, saved.id, saved.revision)
        if not selection:
            return self._begin(note, lambda: self._finish(scene, saved, saved.mask()))
        note.mask = to_rle(selection.mask())
        own, name = selection.fork(), self._write_note(note)
        return self._begin(note, lambda: self._finish(scene, saved, own.mask(full_size=True), name), selection)

    def use(self, scene: BaseScene, saved: SavedObject, use: str, ready: uses.Result | None = None) -> None:
        """Copy an object, or make a picture of it. `ready` is the result, if a preview has made it already."""
        note = _Note(scene.picture.pixels_sha256, saved.id, saved.revision, use)
        self._begin(note, partial(self._use, scene, saved, use, ready, self._write_note(note)))

    @property
    def is_busy(self) -> bool:
        return bool(self._jobs)

    @property
    def has_outcome(self) -> bool:
        return bool(self._jobs) and self._jobs[0].outcome.done()

    def outcomes(self) -> Iterator[Outcome]:
        """Takes those of the jobs that are done, and frees any picture but the open one that they were the last of."""
        while self.has_outcome:
            picture = self._jobs[0].note.pixels_sha256
            yield self._jobs.popleft().outcome.result()
            if picture not in (self.open_picture, *(job.note.pixels_sha256 for job in self._jobs)):
                gc.collect()  # the collector counts objects, and not a photograph's megabytes

    def selection_of(self, saved: SavedObject) -> Selection | None:
        """The selection that an object is still to get its true outline from, if any."""
        selections = (job.selection for job in reversed(self._jobs) if job.note.saved_id == saved.id)
        return next(filter(None, selections), None)

    def wait(self, *, for_open_picture: bool = True, seconds: float | None = None) -> None:
        """Wait for the jobs so far, or only for those of pictures that have been left."""
        spared = None if for_open_picture else self.open_picture
        wait([job.outcome for job in tuple(self._jobs) if job.note.pixels_sha256 != spared], seconds)

    def close(self) -> None:
        """Wait for the jobs, but not for a cut-out that was only on show."""
        self.wait()
        self.thread.shutdown(wait=False, cancel_futures=True)

    def interrupted(self) -> list[str]:
        """The names of the notes of jobs that are not done, in their order."""
        return [path.name for path in entries_of(self._notes) if path.suffix == ".json"]

    def go_on_with(self, name: str, open_scene: Scene, options: RunOptions) -> None:
        """Begin an earlier run's job again."""
        try:
            note = load_versioned("job", self._notes / name, _Note)
        except EllipselexError:
            return self._discard(name)
        return self._begin(note, partial(self._again, note, name, open_scene, options))

    def _again(self, note: _Note, name: str, open_scene: Scene, options: RunOptions) -> Outcome:
        """Edges wait for a run that finds their picture. A use does not, as it would come as a surprise by then."""
        if note.use == "copy" or note.tries >= _MOST_TRIES:  # the clipboard may hold something else by now
            self._discard(name)
            raise EllipselexError("the program ended first")
        if not (found := self._find(note, open_scene, options)):
            if not note.use:
                return Outcome()
            self._discard(name)
            raise EllipselexError("the photograph has moved or changed")
        scene, saved = found
        self._write_note(replace(note, tries=note.tries + 1), name)
        if note.use:
            return self._use(scene, saved, note.use, None, name)
        return self._finish(scene, saved, _outline_again(scene, saved, from_rle(note.mask), options), name)

    def _find(self, note: _Note, open_scene: Scene, options: RunOptions) -> tuple[Scene, SavedObject] | None:
        store = self._store()
        for path in None, *store.image_paths(note.saved_id):
            with suppress(EllipselexError):
                scene = Scene(path, models=options.models) if path else open_scene
                if scene.picture.pixels_sha256 == note.pixels_sha256:
                    objects = *store.objects(scene), *store.objects(scene, removed=True)
                    revisions = (each for one in objects if one.id == note.saved_id for each in store.revisions(one))
                    return next(((scene, each) for each in revisions if each.revision == note.revision), None)
        return None

    def _begin(self, note: _Note, work: Callable[[], Outcome], selection: Selection | None = None) -> None:
        def outcome() -> Outcome:
            failure = _FAILURES.get(note.use, "Your picture was not made")
            try:
                return work()
            except EllipselexError as error:
                return Outcome(error=f"{failure}: {error}")
            except Exception as error:
                logging.getLogger(__name__).error("An error in finishing a cut-out", exc_info=error)
                return Outcome(error=f"{failure}: {repr(error)[:200]}")

        self._jobs.append(_Job(note, selection, future := self.thread.submit(outcome)))
        future.add_done_callback(lambda _: self._wake())

    def _finish(self, scene: BaseScene, saved: SavedObject, mask: Mask, name: str = "") -> Outcome:
        finished = self._store().complete(scene, saved, mask)
        self._discard(name)
        is_shown = scene.picture.pixels_sha256 == self.open_picture
        return Outcome(finished, Cutout.finished(scene, mask) if is_shown else None)

    def _use(self, scene: BaseScene, saved: SavedObject, use: str, ready: uses.Result | None, name: str) -> Outcome:
        """Doing it again after a kill makes no second file, since the first is found to be the same."""
        try:
            finished = next(each for each in self._store().revisions(saved) if each.revision == saved.revision)
            result = ready or uses.make(use, scene, finished.mask())
            if use != "copy":
                return Outcome(path=result.save())
            result.copy()
            return Outcome(is_copied=True)
        finally:
            self._discard(name)

    @property
    def _notes(self) -> Path:
        """It moves with the output folder."""
        return self._store().folder / _NOTES

    def _write_note(self, note: _Note, name: str = "") -> str:
        name = name or f"{time.time_ns()}-{len(self._jobs):04}.json"
        with suppress(EllipselexError):  # the job is done all the same, and tells of a full disk
            write_atomically(self._notes / name, dump_versioned("job", note))
        return name

    def _discard(self, name: str) -> None:
        if name:
            with suppress(OSError):
                delete(self._notes / name)


def _outline_again(scene: Scene, saved: SavedObject, accepted: Mask, options: RunOptions) -> Mask:
    """The outline that the earlier run would have made. If its log now leads elsewhere, the models are left out."""
    with suppress(EllipselexError):
        log = Log.load(saved.log_path)
        selection = scene.resume(log, method=options.method if options.matches(log) else None)
        if np.array_equal(selection.mask(), accepted):
            return selection.mask(full_size=True)
    return true_outline(scene, accepted, with_sam=False)
