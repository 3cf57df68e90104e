"""Previews of the uses of a saved object, which are made in the background while the person chooses."""

from collections.abc import Callable, Iterable
from concurrent.futures import Future
from functools import cached_property, partial

import cv2

from ellipselex import uses
from ellipselex.arrays import Mask
from ellipselex.base_scene import BaseScene
from ellipselex.store import SavedObject
from ellipselex_ui.workflow.screen import ResultPicture
from ellipselex_ui.workflow.workspace import Workspace

_SIDE = 1600  # pixels


class UsePreviews:
    """Each preview is the real result, reduced. The first result is kept whole, as it is the likeliest choice."""

    def __init__(self, scene: BaseScene, saved: SavedObject) -> None:
        self._scene, self.saved = scene, saved
        self._pictures: dict[str, Future[ResultPicture]] = {}
        self._first: dict[str, uses.Result] = {}

    @classmethod
    def of(cls, workspace: Workspace, saved: SavedObject) -> "UsePreviews":
        """Those of the latest object are kept with its picture."""
        scene = workspace.image.scene
        latest: list[UsePreviews] = scene.once("use previews", list)
        if not latest or latest[0].saved.geometry != saved.geometry:
            latest[:] = [cls(scene, saved)]
        return latest[0]

    def picture(self, use: str) -> ResultPicture | None:
        """None until it is ready. A use that fails has none, and says why once it is chosen."""
        made = self._pictures.get(use)
        return made.result() if made and made.done() and not (made.cancelled() or made.exception()) else None

    def ready(self, use: str) -> uses.Result | None:
        """The whole result, if it has been kept."""
        return self._first.get(use)

    def next_chore(self, wanted: Iterable[str], workspace: Workspace) -> Callable[[], None] | None:
        """Begins the next preview. They come one at a time, and only once the cut-out is finished."""
        use = next((use for use in wanted if use not in self._pictures), None)
        is_idle = all(made.done() for made in self._pictures.values()) and not workspace.output.finisher.is_busy
        return partial(self._begin, use, workspace) if use and is_idle else None

    def _begin(self, use: str, workspace: Workspace) -> None:
        self._pictures[use] = workspace.threads.submit(self._make, use, keep=not self._pictures)
        self._pictures[use].add_done_callback(lambda _: workspace.wake())

    def _make(self, use: str, *, keep: bool) -> ResultPicture:
        result = uses.make(use, self._scene, self._mask)
        if keep and use != "copy" and result.content:
            self._first[use] = result
        return ResultPicture(self._scene, cv2.cvtColor(result.srgb(_SIDE), cv2.COLOR_RGBA2mRGBA))

    @cached_property
    def _mask(self) -> Mask:
        return self.saved.mask()
