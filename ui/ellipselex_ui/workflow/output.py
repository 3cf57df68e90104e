"""The output folder of one run: its store and its exports."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

from ellipselex.arrays import Mask
from ellipselex.base_scene import BaseScene
from ellipselex.files import is_file
from ellipselex.log import Log
from ellipselex.masks import enlarged
from ellipselex.selection import Selection
from ellipselex.store import SavedObject, Store
from ellipselex.store.layout import MARKER, RECORDS
from ellipselex_ui.workflow.exporter import Exporter
from ellipselex_ui.workflow.finisher import Finisher
from ellipselex_ui.workflow.options import RunOptions

_PENDING = f"{RECORDS}/pending-exports"


class Output:
    """With `exclusive`, no other window may use the folder until `close`.

    `images_folder` is where the file names in the run's `--annotations` count from.
    """

    def __init__(
        self, folder: Path, options: RunOptions, images_folder: Path, wake: Callable[[], None], *, exclusive: bool
    ) -> None:
        self.is_new = not is_file(folder / MARKER)
        self.saved: set[str] = set()  # the ids of the objects saved in this run
        self.finisher = Finisher(lambda: self.store, wake)
        self.exporter = Exporter(
            lambda format: self.store.export(format), self.finisher.wait, wake, lambda: self.store.folder / _PENDING
        )
        self._first_folder, self._options, self._images_folder = folder, options, images_folder
        self._exclusive, self._claim = exclusive, ExitStack()
        self._labels: list[str] | None = None

    @cached_property
    def store(self) -> Store:
        """Made once a picture has opened, so that a mistyped name leaves no empty folder behind."""
        store = Store(self._first_folder)
        if self._exclusive:
            self._claim.enter_context(store.claim())
        if self._options.annotations:
            store.adopt(self._options.annotations, self._images_folder)
        return store

    @property
    def labels(self) -> list[str]:
        """The labels that saved objects have, the latest first."""
        if self._labels is None:
            self._labels = self.store.labels()
        return self._labels

    def forget_labels(self) -> None:
        """Call this when an object has been relabelled, removed or restored."""
        self._labels = None

    def save(self, selection: Selection, label: str | None, *, replaces: SavedObject | None) -> SavedObject:
        """Save at once, and leave a cut-out's true outline and the PNG files to the `finisher`."""
        scene = selection.scene
        if selection.settings.task == "cutout":
            mask = enlarged(selection.mask(), scene.full_shape, keep_specks=True)
        else:
            mask = selection.mask(full_size=True)
        saved = self._record(scene, mask, label, replaces, selection.log)
        self.finish(selection, saved)
        return saved

    def finish(self, selection: Selection, saved: SavedObject) -> None:
        """The second half of `save`. Only a cut-out's outline can change."""
        self.finisher.finish(selection.scene, saved, selection if selection.settings.task == "cutout" else None)

    def save_mask(
        self, scene: BaseScene, mask: Mask, label: str | None = None, *, replaces: SavedObject | None = None
    ) -> SavedObject:
        """As `save`, for a mask of the full size that is to stay as it is."""
        saved = self._record(scene, mask, label, replaces, None)
        self.finisher.finish(scene, saved)
        return saved

    def _record(
        self, scene: BaseScene, mask: Mask, label: str | None, replaces: SavedObject | None, log: Log | None
    ) -> SavedObject:
        saved = self.store.save_mask(scene, mask, label, replaces, log=log, pngs=False)
        self.saved.add(saved.id)
        if self._labels is not None:
            self._labels = list(dict.fromkeys([saved.label, *self._labels]))
        return saved

    def close(self) -> None:
        """Bring `annotations.json` and the run's `--export` formats up to date."""
        with self._claim:
            self.exporter.close()
            self.finisher.close()
            if "store" in vars(self) and self._needs_export():
                self.store.export(["coco", *self._options.exports])

    def _needs_export(self) -> bool:
        """Also with nothing saved now: an earlier run may have been killed between a save and its export."""
        wanted = self.saved or self.exporter.was_used or self._options.exports or self._options.annotations
        return bool(wanted or self.store.export_path("coco").exists() or self.labels)
