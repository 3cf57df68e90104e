"""Picks objects in one frame after another, with one window, one device and one set of models."""

import tempfile
import threading
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Self

from ellipselex.base_scene import Source
from ellipselex.errors import EllipselexError
from ellipselex.scene import Scene
from ellipselex_devices.listener import Listener
from ellipselex_devices.markers import MarkerOutlet
from ellipselex_devices.signals import now
from ellipselex_ui.console import say
from ellipselex_ui.picking.feed import Feed, Frame
from ellipselex_ui.picking.freezing import FreezeTask
from ellipselex_ui.picking.result import Picked, result_marker
from ellipselex_ui.picking.sources import live_source
from ellipselex_ui.picking.tasks import FrameTask
from ellipselex_ui.profiles import Profile
from ellipselex_ui.window.app import PICTURE_STAYS
from ellipselex_ui.window.lasting import LastingWindow
from ellipselex_ui.workflow.engine import S, Task, Workflow
from ellipselex_ui.workflow.options import RunOptions
from ellipselex_ui.workflow.preparation import Preparation, load_in_background
from ellipselex_ui.workflow.screen import Cutout, CutoutPicture, SavedPicture, Screen, Stage, Words
from ellipselex_ui.workflow.workspace import Workspace

_FRAME_STAYS = PICTURE_STAYS + 0.02  # seconds; the window must show each frame, since a press freezes the latest


class PickSession:
    """The work of `Picker`, from settings that have been checked. Use it in a `with` block, or `close` it.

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
        guesses_labels: bool = False,
    ) -> None:
        self.has_quit, self._guesses_labels = False, guesses_labels
        self._saves, self._count, self._turn = out is not None, 0, threading.Lock()
        self._window: LastingWindow | None = None
        self._feed: Feed | None = None
        self._preparation: Preparation | None = None
        with ExitStack() as opened:
            self._listener = opened.enter_context(listener)
            self._markers = MarkerOutlet(markers) if markers else None
            # The screens need an output folder. With no `out`, nothing is saved in it.
            folder = out or Path(opened.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
            self._workspace = opened.enter_context(Workspace([], folder, options, profile, report=say, exclusive=True))
            self._errors = self._workspace.first_estimates()
            self._opened: ExitStack | None = opened.pop_all()
        self._loading = load_in_background(options)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Closes the window, the device and any camera, and brings the output folder's exports up to date."""
        with self._opened or ExitStack():
            self._opened, self._markers = None, None
            self._close_window()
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
        if not self._opened:
            raise EllipselexError("this picker has been closed")
        if not self._turn.acquire(blocking=False):
            raise EllipselexError("a person can pick in only one frame at a time")
        picked, self.has_quit = None, False
        try:
            picked = self._pick(frame)
        finally:
            self._turn.release()
            if self._markers:
                self._markers.send(result_marker(picked), now())
        return picked

    def _pick(self, source: Source | int) -> Picked | None:
        self._count += 1
        live = live_source(source)
        if self._feed and (self._feed.source != live or self._feed.error):
            self._close_feed()
        if live is None:
            scene = Scene(source, models=self._workspace.options.models)  # type: ignore[arg-type]  # it refuses a bool
            self._open(scene, name := scene.path.name if scene.path else f"Frame {self._count}")
            # A scan would set off before the person had seen the frame.
            if self._workspace.scanning and not self._looked(FreezeTask(Frame(scene), self._workspace.profile, name)):
                return None
            return self._select()
        feed = self._feed = self._feed or Feed(live)
        while True:  # whoever leaves a frozen frame wants another
            task = FreezeTask(feed, self._workspace.profile, feed.name)
            with feed.playing(_FRAME_STAYS, lambda: task.wake()):  # noqa: B023 (it ends with the block)
                if not self._looked(task):
                    return None
            self._open(Scene(task.frame.scene.picture, models=self._workspace.options.models), feed.name)
            if (picked := self._select()) or self.has_quit:
                return picked and replace(picked, seconds=task.frame.seconds)

    def _open(self, scene: Scene, name: str) -> None:
        self._workspace.open(self._workspace.queue.hold(scene, name))
        self._preparation = self._workspace.image.models
        self._preparation.start()

    def _looked(self, task: FreezeTask) -> bool:
        """Whether the person wants to select in the task's frame."""
        workflow = self._run(task)
        if workflow.state != "frozen":
            self._end(None, SavedPicture(task.frame.scene, {}, {}), has_quit=workflow.state == "quit")
        return workflow.state == "frozen"

    def _select(self) -> Picked | None:
        task = FrameTask(self._workspace, self._errors, saves=self._saves, guesses_label=self._guesses_labels)
        workflow, image = self._run(task), self._workspace.image
        self._errors, cutout = workflow.state.errors, task.picked and Cutout.of(image.scene, task.picked.mask)
        picture = CutoutPicture(image.scene, cutout) if cutout else image.bare_picture
        self._end(task.picked, picture, has_quit=task.has_quit)
        return task.picked

    def _run(self, task: Task[S]) -> Workflow[S]:
        try:
            workflow = Workflow(task)
            self._opened_window().run(workflow)
        except BaseException:
            self._close_window()  # it would go on showing a question that nobody listens to
            raise
        return workflow

    def _end(self, picked: Picked | None, picture: CutoutPicture | SavedPicture, *, has_quit: bool) -> None:
        self.has_quit = has_quit
        if has_quit:
            self._close_window()
            self._close_feed()
            return
        words = Words(f"You picked: {picked.label}" if picked else "Nothing was picked", "Wait for the next picture.")
        screen = Screen(stage=Stage.CLOSED, words=words, picture=picture, caption="", profile=self._workspace.profile)
        self._opened_window().rest(screen)

    def _opened_window(self) -> LastingWindow:
        if not self._window:
            full_screen = self._workspace.profile.display.full_screen
            self._window = LastingWindow(self._listener, self._markers, full_screen=full_screen)
        return self._window

    def _close_window(self) -> None:
        if window := self._window:
            self._window = None
            window.close()

    def _close_feed(self) -> None:
        if feed := self._feed:
            self._feed = None
            feed.close()
