"""Picks objects in one frame after another, with one window, one device and one set of models."""

import gc
import tempfile
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Self

from ellipselex.base_scene import Source
from ellipselex.errors import EllipselexError
from ellipselex.files import shown
from ellipselex.scene import Scene
from ellipselex_devices.listener import Listener
from ellipselex_devices.markers import MarkerOutlet
from ellipselex_devices.signals import now
from ellipselex_ui.console import say
from ellipselex_ui.picking.feed import Feed, Frame
from ellipselex_ui.picking.frame_task import FrameTask
from ellipselex_ui.picking.freezing import FreezeTask
from ellipselex_ui.picking.result import Picked
from ellipselex_ui.picking.sources import live_source
from ellipselex_ui.profiles import Profile
from ellipselex_ui.window.app import PICTURE_STAYS
from ellipselex_ui.window.lasting import LastingWindow
from ellipselex_ui.workflow.engine import S, Task, Workflow
from ellipselex_ui.workflow.image_queue import QueuedImage
from ellipselex_ui.workflow.options import RunOptions
from ellipselex_ui.workflow.preparation import Preparation, load_in_background
from ellipselex_ui.workflow.screen import Cutout, CutoutPicture, SavedPicture, Screen, Stage, Words
from ellipselex_ui.workflow.workspace import Workspace

_FRAME_STAYS = PICTURE_STAYS + 0.02  # seconds; the window must show each frame, since a press freezes the latest


class PickSession:
    """The work of `Picker` and of `--once`, from settings that have been checked. Use it in a `with` block.

    Attributes:
        has_quit: whether the person closed the window in the last `pick`. The next one opens it again.
    """

    def __init__(
        self,
        options: RunOptions,
        profile: Profile,
        listener: Listener,
        *,
        out: Path | None,
        markers: str | None,
        files: Sequence[Path] = (),
        guesses_labels: bool = False,
    ) -> None:
        self.has_quit, self._guesses_labels = False, guesses_labels
        self._saves, self._count, self._turn = out is not None, 0, threading.RLock()
        self._feed: Feed | None = None
        self._preparation: Preparation | None = None
        with ExitStack() as opened:
            # The screens need an output folder. With no `out`, nothing is saved in it.
            folder = out or Path(opened.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
            workspace = Workspace(files, folder, options, profile, report=say, exclusive=True)
            self._workspace, self._errors = opened.enter_context(workspace), workspace.first_estimates()
            opened.enter_context(listener)
            self._markers = MarkerOutlet(markers) if markers else None
            self._window: LastingWindow | None = LastingWindow(listener, self._markers)
            self._opened = opened.pop_all()
        self._loading = load_in_background(options)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Closes the window, the device and any camera, and brings the output folder's exports up to date.

        Another thread may call it during a `pick`, which then returns None.
        """
        while not self._turn.acquire(timeout=0.1):
            if window := self._window:
                window.ask_to_close()
        with ExitStack() as closing:
            closing.callback(self._turn.release)
            closing.enter_context(self._opened)
            if self._window:
                self._window.close()
            self._window = self._markers = None
            self._close_feed()
            # Python aborts if it ends while a network runs.
            for work in self._loading, self._preparation:
                if work:
                    work.join()

    def pick(self, frame: Source | int) -> Picked | None:
        """Lets the person select one object, and waits until they have.

        Args:
            frame: an RGB array or an image file; or a video file or a camera's number, which a press freezes.

        Returns:
            The object, or None if the person left the frame or closed the window.
        """
        return self._in_turn(lambda: self._in_frame(frame))

    def pick_in_files(self) -> Picked | None:
        """As `pick`, in the first of the session's `files`. Whoever leaves a picture gets the next."""
        return self._in_turn(self._in_files)

    def _in_turn(self, pick: Callable[[], Picked | None]) -> Picked | None:
        if not self._turn.acquire(blocking=False):
            raise EllipselexError("a person can pick in only one frame at a time")
        picked, self.has_quit = None, False
        try:
            if not self._window:
                raise EllipselexError("this picker has been closed")
            picked = pick()
        finally:
            if self._markers:
                self._markers.send(f"result {picked.to_json() if picked else 'null'}", now())
            self._turn.release()
        return picked and replace(picked, frame=picked.frame.copy())  # the caller may draw on it

    def _in_files(self) -> Picked | None:
        queue = self._workspace.queue
        image: QueuedImage | None = queue.read_first()
        while image:
            if (picked := self._in_still(image)) or self.has_quit:
                return picked
            image = queue.read_from(image.index + 1)
        return None

    def _in_frame(self, source: Source | int) -> Picked | None:
        self._count += 1
        live, queue, models = live_source(source), self._workspace.queue, self._workspace.options.models
        if self._feed and not self._feed.shows(live):
            self._close_feed()
        if live is None:
            scene = Scene(source, models=models)  # type: ignore[arg-type]  # it refuses a bool
            return self._in_still(queue.hold(scene, scene.path.name if scene.path else f"Frame {self._count}"))
        feed = self._feed = self._feed or Feed(live)
        while True:  # whoever leaves a frozen frame wants another
            with feed.playing(_FRAME_STAYS):
                state = self._run(task := FreezeTask(feed, self._workspace.profile, feed.name))
            if state != "frozen":
                return self._end(None, task.picture, has_quit=state == "quit")
            self._open(queue.hold(Scene(task.frame.scene.picture, models=models), feed.name))
            if (picked := self._select()) or self.has_quit:
                return picked and replace(picked, seconds=task.frame.seconds)

    def _in_still(self, image: QueuedImage) -> Picked | None:
        self._open(image)
        if self._workspace.scanning:  # a scan would set off before the person had seen the frame
            task = FreezeTask(Frame(image.scene), self._workspace.profile, image.path.name)
            if (state := self._run(task)) != "frozen":
                return self._end(None, task.picture, has_quit=state == "quit")
        return self._select()

    def _open(self, image: QueuedImage) -> None:
        self._workspace.open(image)
        self._preparation = self._workspace.image.models
        self._preparation.start()

    def _select(self) -> Picked | None:
        task = FrameTask(self._workspace, self._errors, saves=self._saves, guesses_label=self._guesses_labels)
        gc.collect()  # of earlier frames. The collector counts objects, and not a photograph's megabytes.
        state, image = self._run(task), self._workspace.image
        self._errors, path = state.errors, task.picked and task.picked.mask_path
        if path and not path.is_file():
            self._end(None, image.bare_picture, has_quit=False)
            raise EllipselexError(f"the mask could not be written to {shown(path)}")
        cutout = task.picked and Cutout.of(image.scene, task.picked.mask)
        picture = CutoutPicture(image.scene, cutout) if cutout else image.bare_picture
        return self._end(task.picked, picture, has_quit=task.has_quit)

    def _run(self, task: Task[S]) -> S:
        """Shows a task until it ends, and gives its last state."""
        assert self._window
        self._window.run(workflow := Workflow(task))
        return workflow.state

    def _end(self, picked: Picked | None, picture: CutoutPicture | SavedPicture, *, has_quit: bool) -> Picked | None:
        """Leaves the result on show, or closes the window and the camera if the person has quit."""
        assert self._window
        self.has_quit, profile = has_quit, self._workspace.profile
        words = Words(f"You picked: {picked.label}" if picked else "Nothing was picked", "Wait for the next picture.")
        if has_quit:
            self._window.hide()
            self._close_feed()
        else:
            self._window.rest(Screen(stage=Stage.CLOSED, words=words, picture=picture, caption="", profile=profile))
        return picked

    def _close_feed(self) -> None:
        if feed := self._feed:
            self._feed = None
            feed.close()
