"""Runs the models and the proposers on one picture, in the background, while its questions go on."""

import threading
from collections.abc import Callable
from contextlib import suppress

from ellipselex.decoders.registry import describe_method
from ellipselex.memory import release_freed_memory
from ellipselex.models.inference import load_networks
from ellipselex.scene import Scene
from ellipselex_ui.workflow import BACKGROUND_THREAD
from ellipselex_ui.workflow.options import RunOptions

_one_at_a_time = threading.Lock()  # someone who skips through a folder must not set a dozen model runs going


def load_in_background(options: RunOptions) -> threading.Thread | None:
    """Loads the networks while the first picture is read."""

    def load() -> None:
        with _one_at_a_time, suppress(Exception):  # the first `Preparation` meets the same failure, and reports it
            load_networks(options.models, with_detector=with_detector)

    if not options.uses_models:
        return None
    with_detector = describe_method(options.method).uses_detector
    (thread := threading.Thread(target=load, name=BACKGROUND_THREAD, daemon=True)).start()
    return thread


class Preparation:
    """`Scene.prepare` on a thread that nobody has to wait for. `changed` is called from that thread."""

    def __init__(self, scene: Scene, options: RunOptions, changed: Callable[[], None]) -> None:
        # It stays pending until the workflow has taken in its results.
        self.pending = options.uses_models or bool(options.models.proposers)
        self.started = self.finished = False
        self.ready = False  # whether it has ended with the models in use
        self.abandoned = False  # set it, and a run that has not begun never does
        self.error: Exception | None = None
        self.download: tuple[int, int] | None = None  # bytes done and bytes in all, while one is going on
        self._scene, self._options, self._changed = scene, options, changed
        self._thread: threading.Thread | None = None

    def start(self) -> None:
        """Begins the run, if there is one to make and it has not begun."""
        if self.pending and not self.started:
            self.started = True
            self._thread = threading.Thread(target=self._run, name=BACKGROUND_THREAD, daemon=True)
            self._thread.start()

    def join(self) -> None:
        """Waits for a run that has begun, but not for a download, which may take minutes."""
        while self._thread and self._thread.is_alive() and not self.download:
            self._thread.join(0.1)

    def _run(self) -> None:
        try:
            with _one_at_a_time:
                if self._options.uses_models and not self.abandoned:
                    self.ready = self._scene.prepare(method=self._options.method, progress=self.note_progress)
                elif not self.abandoned:
                    self._scene.propose()
        except Exception as error:  # raised again by the workflow, on its own thread
            self.error = error
        self.download, self.finished = None, True
        self._changed()
        release_freed_memory()

    def note_progress(self, _name: str, done: int, total: int) -> None:
        self.download = None if 0 < total <= done else (done, total)
        self._changed()
