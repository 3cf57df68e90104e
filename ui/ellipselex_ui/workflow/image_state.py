"""The open picture: its saved objects, and the models' work on it."""

from collections.abc import Callable

from ellipselex.arrays import Mask
from ellipselex.errors import EllipselexError
from ellipselex.store import SavedObject, Store
from ellipselex_ui.workflow.image_queue import QueuedImage
from ellipselex_ui.workflow.options import RunOptions
from ellipselex_ui.workflow.preparation import Preparation
from ellipselex_ui.workflow.screen import Cutout, SavedPicture


class ImageState:
    def __init__(self, queued: QueuedImage, store: Store, options: RunOptions, wake: Callable[[], None]) -> None:
        self.queued, self.scene, self.index = queued, queued.scene, queued.index
        self.models = Preparation(queued.scene, options, wake)
        self.failed = False  # once work on the picture has failed, none is begun in advance
        self.prefetched_next = False
        self.notice = ""  # about a saved object that cannot be shown
        self.bare_picture = SavedPicture(queued.scene, {}, {})
        self._store = store
        self._cutouts: dict[str, Cutout | None] = {}  # by their outlines
        self.refresh()

    def refresh(self) -> None:
        """Read the saved objects again."""
        self.objects, self.removed = self._store.objects(self.scene), self._store.objects(self.scene, removed=True)
        cutouts = {saved.number: cutout for saved in self.objects if (cutout := self.cutout(saved))}
        self.picture = SavedPicture(self.scene, cutouts, {saved.number: saved.label for saved in self.objects})

    def find(self, saved_id: str | None) -> SavedObject | None:
        return next((saved for saved in (*self.objects, *self.removed) if saved.id == saved_id), None)

    def cutout(self, saved: SavedObject) -> Cutout | None:
        """None for an object whose mask is damaged, which must not keep the person from the picture."""
        if (key := str(saved.geometry)) not in self._cutouts:
            try:
                self._cutouts[key] = Cutout.of(self.scene, saved.patch())
            except EllipselexError as error:
                self._cutouts[key], self.notice = None, f"{error}, and is not shown"
        return self._cutouts[key]

    def show_as(self, saved: SavedObject, cutout: Cutout) -> None:
        """Show an object that has just been saved with its soft edges, which would be slow to make again."""
        self._cutouts[str(saved.geometry)] = cutout

    def taken(self, but: SavedObject | None = None) -> list[Mask]:
        """The masks of the saved objects, at the working size."""
        others = (cutout for number, cutout in self.picture.objects.items() if not but or number != but.number)
        return [cutout.patch.mask() for cutout in others]

    @property
    def revisions(self) -> tuple[str, ...]:
        """Identifies the saved objects as they are now. It changes with every save."""
        return tuple(f"{saved.id}-v{saved.revision}" for saved in self.objects)
