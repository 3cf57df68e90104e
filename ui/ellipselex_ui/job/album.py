"""The pictures to go through, and the folder that their objects are saved in."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from ellipselex.errors import EllipselexError
from ellipselex.files import is_file
from ellipselex.images import find_images
from ellipselex.images.finding import natural_key
from ellipselex.scene import Scene
from ellipselex.selection import Selection
from ellipselex.store import SavedObject, Store
from ellipselex.store.layout import MARKER
from ellipselex_ui.job import BACKGROUND_THREAD
from ellipselex_ui.job.ahead import Ahead
from ellipselex_ui.job.exporter import Exporter
from ellipselex_ui.job.plan import Plan


@dataclass(frozen=True)
class Page:
    """One open picture."""

    scene: Scene
    name: str
    index: int  # among the album's files
    mending: SavedObject | None  # the object that the plan reopens


class Album:
    """Use it in a `with` block, whose end brings `annotations.json` and the plan's exports up to date.

    With `alone`, no other such album may use the output folder meanwhile.
    """

    def __init__(
        self, sources: Sequence[Path], out: Path, plan: Plan, *, report: Callable[[str], None], alone: bool = False
    ) -> None:
        self.plan, self.out, self.report = plan, out, report
        self.sources = [whole_path(source) for source in sources]
        self.paths = find_images(sources)
        self.folder: Path | None = None  # one that the person has chosen in the place of the sources
        self.saved: set[str] = set()  # the ids of the objects saved in this run
        self.skipped: list[str] = []  # the reasons, on the way to the latest page
        self.exporter = Exporter(lambda: self.store.export())
        self.helpers = ThreadPoolExecutor(3, initializer=_let_outlive)  # they read and encode, and write nothing
        self.ahead = Ahead(plan, self.helpers)
        self._alone, self._held = alone, ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._held:
            self.helpers.shutdown(wait=False, cancel_futures=True)  # a drive may stall
            self.exporter.close()
            if "store" in vars(self) and self._has_exports():
                self.store.export(["coco", *self.plan.exports])  # raises what stopped an earlier one, if it holds

    def _has_exports(self) -> bool:
        """Also with nothing saved now: an earlier run may have been killed between a save and its export."""
        plan, store = self.plan, self.store
        wanted = self.saved or self.exporter.needed or plan.exports or plan.annotations
        return bool(wanted or store.export_path("coco").exists() or store.labels())

    @property
    def is_new(self) -> bool:
        return not is_file(self.out / MARKER)

    @cached_property
    def store(self) -> Store:
        """Made once a picture has opened, so that a mistyped name leaves no empty folder behind."""
        store = Store(self.out)
        if self._alone:
            self._held.enter_context(store.claim())
        if self.plan.annotations:
            source = self.sources[0]
            store.adopt(self.plan.annotations, source if source.is_dir() else source.parent)
        return store

    def index_of(self, path: Path) -> int | None:
        found = (index for index, each in enumerate(self.paths) if each.name == path.name and whole_path(each) == path)
        return next(found, None)

    def index_after(self, gone: Path, sources: Sequence[Path]) -> int | None:
        """The picture that followed one that is gone, in a run on these sources, or else the last that came before."""
        place, places = _place(gone, sources), (_place(whole_path(path), sources) for path in self.paths)
        known = [(other, index) for index, other in enumerate(places) if other] if place else []
        return next((index for other, index in known if other > place), known[-1][1] if known else None)

    def first_page(self) -> Page:
        if page := self.page_from(0):
            return page
        raise EllipselexError(f"none of the {len(self.paths)} files can be used")

    def page_from(self, first: int, *, backwards: bool = False, mend: bool = True) -> Page | None:
        """The next picture that can be used. A bad file is skipped with its reason, unless it is the only one."""
        self.skipped = []
        for index in range(first, -1, -1) if backwards else range(first, len(self.paths)):
            path, wanted = self.paths[index], self.plan.mend if mend else None
            try:
                scene = self.ahead.scene(path)
            except EllipselexError as error:
                self._skip(str(error))
                continue
            if wanted is None:
                return Page(scene, path.name, index, None)
            if mending := next((each for each in self.store.objects(scene)[::-1] if wanted in (0, each.number)), None):
                return Page(scene, path.name, index, mending)
            self._skip(f"{path} has no {f'object {wanted}' if wanted else 'object'} to mend in {self.out}")
        return None

    def turn_to(self, folder: Path, found: Callable[[], list[Path]] | None = None) -> Page:
        """Go through another folder. If it has no picture that can be used, the album stays as it is."""
        earlier, self.paths = self.paths, found() if found else find_images(folder)
        try:
            if page := self.page_from(0, mend=False):
                self.folder, earlier = folder, self.paths
                return page
            raise EllipselexError(self.skipped[0])
        finally:
            self.paths = earlier

    def save(self, selection: Selection, label: str | None, *, replaces: SavedObject | None) -> SavedObject:
        saved = self.store.save(selection, label=label, replaces=replaces)
        self.saved.add(saved.id)
        return saved

    def _skip(self, reason: str) -> None:
        if len(self.paths) == 1:
            raise EllipselexError(reason)
        self.skipped.append(reason)
        self.report(f"skipped: {reason}")


def _let_outlive() -> None:
    threading.current_thread().name = BACKGROUND_THREAD


def _place(path: Path, sources: Sequence[Path]) -> list[object]:
    """It sorts as `find_images` lists: a folder's own files before its folders. Empty for a path from elsewhere."""
    for number, source in enumerate(sources):
        if path.is_relative_to(source):
            *folders, name = path.relative_to(source).parts or ("",)
            return [number, *((1, natural_key(folder)) for folder in folders), (0, natural_key(name))]
    return []


def whole_path(path: Path) -> Path:
    """Absolute, but with links left as they are, since the person knows a file by the link's name."""
    return Path(os.path.normpath(path.absolute()))
