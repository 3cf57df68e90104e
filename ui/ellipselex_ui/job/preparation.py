"""Getting the models ready for one picture while its questions go on."""

import gc
import threading
from collections.abc import Callable
from functools import cache

from ellipselex.decoders.registry import Method
from ellipselex.scene import Scene
from ellipselex_ui.job import MODELS_THREAD

_one_at_a_time = threading.Lock()  # someone who skips through a folder must not set a dozen model runs going


@cache
def _spare_the_collector() -> None:
    """The models are millions of objects that stay, and each full collection over them would hold up a question."""
    gc.freeze()


class Preparation:
    """`Scene.prepare` on a thread that nobody has to wait for. `changed` is called from that thread."""

    def __init__(self, scene: Scene, method: Method, changed: Callable[[], None]) -> None:
        self.started = False
        self.finished = False
        self.abandoned = False  # set it, and a run that has not begun never does
        self.error: Exception | None = None
        self.download: tuple[int, int] | None = None  # bytes done and bytes in all, while one is going on
        self._scene, self._method, self._changed = scene, method, changed

    def start(self) -> None:
        self.started = True
        threading.Thread(target=self._run, name=MODELS_THREAD, daemon=True).start()

    def _run(self) -> None:
        try:
            with _one_at_a_time:
                if not self.abandoned:
                    self._scene.prepare(method=self._method, progress=self._heard)
        except Exception as error:  # raised again by the job, on its own thread
            self.error = error
        _spare_the_collector()
        self.download, self.finished = None, True
        self._changed()

    def _heard(self, _name: str, done: int, total: int) -> None:
        self.download = None if 0 < total <= done else (done, total)
        self._changed()
