"""The next picture, read and prepared while the person works on this one.

A process of its own could have a lower priority, but its copy of the models would double the memory in use.
"""

from concurrent.futures import Executor, Future
from pathlib import Path

from ellipselex.files import stamp
from ellipselex.scene import Scene
from ellipselex_ui.job.plan import Plan
from ellipselex_ui.job.preparation import Preparation


class Ahead:
    """Nothing depends on it: what has failed, or has not been begun, is done when the picture opens."""

    def __init__(self, plan: Plan, helpers: Executor) -> None:
        self._plan, self._helpers = plan, helpers
        self._read: dict[tuple[Path, str | None], Future[Scene]] = {}  # at most one, by its file's stamp

    def begin(self, path: Path, *, with_models: bool) -> None:
        self._read = {(path, stamp(path)): self._helpers.submit(self._opened, path, with_models)}

    def scene(self, path: Path) -> Scene:
        read, self._read = self._read.get((path, stamp(path))), {}
        return read.result() if read and not read.exception() else self._opened(path, False)

    def _opened(self, path: Path, with_models: bool) -> Scene:
        scene = Scene(path, models=self._plan.models)
        if with_models:
            Preparation(scene, self._plan, lambda: None).start()
        return scene
