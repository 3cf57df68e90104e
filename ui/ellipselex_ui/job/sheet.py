"""The picture at hand: its saved objects, and the models' work on it."""

from collections.abc import Callable

from ellipselex.arrays import Mask
from ellipselex.store import SavedObject
from ellipselex.store.layout import DamagedFileError
from ellipselex_ui.job.album import Album, Page
from ellipselex_ui.job.preparation import Preparation
from ellipselex_ui.job.screen import Cutout, SavedPicture


class Sheet:
    def __init__(self, album: Album, page: Page, wake: Callable[[], None]) -> None:
        self.page, self.scene = page, page.scene
        self.models = Preparation(page.scene, album.plan, wake)
        self.failed = False  # once work on it has, none is done unasked
        self.looked_ahead = False  # at the next picture
        self.bare = SavedPicture(page.scene, {}, {})
        self._store = album.store
        self._cutouts: dict[tuple[str, int], Cutout | None] = {}
        self.refresh()

    def refresh(self) -> None:
        """Read the saved objects again."""
        self.objects, self.removed = self._store.objects(self.scene), self._store.objects(self.scene, removed=True)
        cutouts = {saved.number: cutout for saved in self.objects if (cutout := self.cutout(saved))}
        self.picture = SavedPicture(self.scene, cutouts, {saved.number: saved.label for saved in self.objects})

    def cutout(self, saved: SavedObject) -> Cutout | None:
        if (key := (saved.id, saved.revision)) not in self._cutouts:
            try:
                self._cutouts[key] = Cutout.of(self.scene, saved.patch())
            except DamagedFileError as error:  # it must not keep the person from the picture
                self._cutouts[key], self._store.notice = None, f"{error}, and is not shown"
        return self._cutouts[key]

    def taken(self, but: SavedObject | None) -> list[Mask]:
        others = (cutout for number, cutout in self.picture.objects.items() if not but or number != but.number)
        return [cutout.place.mask() for cutout in others]

    @property
    def revisions(self) -> list[str]:
        """It changes with every save."""
        return [saved.record_name for saved in self.objects]
