"""The pictures that a run goes through."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Executor, Future
from dataclasses import dataclass
from pathlib import Path

from ellipselex.errors import EllipselexError
from ellipselex.images import find_images
from ellipselex.images.finding import natural_key
from ellipselex.scene import Scene
from ellipselex.store import SavedObject
from ellipselex_ui.workflow.options import RunOptions
from ellipselex_ui.workflow.output import Output
from ellipselex_ui.workflow.prefetch import Prefetcher


@dataclass(frozen=True)
class QueuedImage:
    """A picture of the queue that has been read."""

    scene: Scene
    path: Path
    index: int  # in the queue's `paths`
    mending: SavedObject | None  # the object that `--mend` reopens


class ImageQueue:
    def __init__(
        self,
        sources: Sequence[Path],
        options: RunOptions,
        output: Output,
        threads: Executor,
        report: Callable[[str], None],
    ) -> None:
        self.sources = [absolute(source) for source in sources]
        self.folder: Path | None = None  # one that the person has chosen in the place of the sources
        self._skipped: list[str] = []
        self.prefetcher = Prefetcher(options, threads)
        self._mend, self._output, self._threads, self._report = options.mend, output, threads, report
        self._searches: dict[Path, Future[list[Path]]] = {}  # at most one
        self.paths = find_images(sources, skipped=self._note_skipped) if sources else []

    def hold(self, scene: Scene, name: str) -> QueuedImage:
        """Make a picture that is in memory the queue's only one."""
        self.paths = [Path(name)]
        return QueuedImage(scene, self.paths[0], 0, None)

    def index_of(self, path: Path) -> int | None:
        found = (index for index, each in enumerate(self.paths) if each.name == path.name and absolute(each) == path)
        return next(found, None)

    def index_after(self, gone: Path, sources: Sequence[Path]) -> int | None:
        """The index of the picture that followed a deleted one in a run on `sources`, or else of the last before it."""
        key, keys = _sort_key(gone, sources), (_sort_key(absolute(path), sources) for path in self.paths)
        known = [(other, index) for index, other in enumerate(keys) if other] if key else []
        return next((index for other, index in known if other > key), known[-1][1] if known else None)

    def read_first(self) -> QueuedImage:
        if image := self.read_from(0):
            return image
        raise EllipselexError(f"none of the {len(self.paths)} files can be used")

    def read_from(self, first: int, *, backwards: bool = False, mend: bool = True) -> QueuedImage | None:
        """Read the first usable picture from an index on. A bad file is skipped, or raises if it is the only one.

        With `mend`, a picture that lacks the object that `--mend` names is skipped too.
        """
        for index in range(min(first, len(self.paths) - 1), -1, -1) if backwards else range(first, len(self.paths)):
            path, wanted = self.paths[index], self._mend if mend else None
            try:
                scene = self.prefetcher.scene(path)
            except EllipselexError as error:
                self._skip(str(error))
                continue
            if wanted is None:
                return QueuedImage(scene, path, index, None)
            store = self._output.store
            if mending := next((each for each in store.objects(scene)[::-1] if wanted in (0, each.number)), None):
                return QueuedImage(scene, path, index, mending)
            self._skip(f"{path} has no {f'object {wanted}' if wanted else 'object'} to mend in {store.folder}")
        return None

    def search(self, folder: Path) -> Future[list[Path]]:
        """The search for a folder's pictures, begun now if need be. It runs on another thread until `stop_search`."""
        if folder not in self._searches:
            self.stop_search()
            searches = self._searches

            def check() -> None:
                if searches is not self._searches:
                    raise CancelledError

            searches[folder] = self._threads.submit(find_images, folder, watch=check, skipped=self._note_skipped)
        return self._searches[folder]

    def stop_search(self) -> None:
        self._searches = {}

    def change_folder(self, folder: Path) -> QueuedImage:
        """Go through another folder, and read its first picture. If none can be used, the queue stays as it is."""
        earlier, self.paths = self.paths, self.search(folder).result()
        try:
            if image := self.read_from(0, mend=False):
                self.folder, earlier = folder, self.paths
                return image
            raise EllipselexError(self.take_skipped()[-1])
        finally:
            self.paths = earlier

    def take_skipped(self) -> list[str]:
        """Why files have been passed over since the last call."""
        skipped, self._skipped = self._skipped, []
        return skipped

    def _skip(self, reason: str) -> None:
        if len(self.paths) == 1:
            raise EllipselexError(reason)
        self._note_skipped(reason)

    def _note_skipped(self, reason: str) -> None:
        self._skipped.append(reason)
        self._report(f"skipped: {reason}")


def _sort_key(path: Path, sources: Sequence[Path]) -> list[object]:
    """Sorts as `find_images` lists: a folder's own files before its folders. Empty for a path outside the sources."""
    for number, source in enumerate(sources):
        if path.is_relative_to(source):
            *folders, name = path.relative_to(source).parts or ("",)
            return [number, *((1, natural_key(folder)) for folder in folders), (0, natural_key(name))]
    return []


def absolute(path: Path) -> Path:
    """The absolute path, with links left as they are, since the person knows a file by the link's name."""
    return Path(os.path.normpath(path.absolute()))
