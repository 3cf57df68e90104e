"""The files that a COCO document's images name, and which way up their annotations are."""

import os
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path, PureWindowsPath

import numpy as np
from PIL import ExifTags
from PIL import Image as Pillow

from ellipselex.arrays import Mask, Shape
from ellipselex.files import is_file
from ellipselex.store.layout import Json

SIDEWAYS = 5, 6, 7, 8  # EXIF's codes that swap width and height
_DEEPEST = 100  # folders in a path
_PNG_METADATA = b"eXIf", b"exif", b"XML:com.adobe.xmp"  # the chunks that can hold a turn


def usual_folders(path: Path) -> list[Path]:
    """Beside the file, or COCO's own layout: annotations/instances_val2017.json and val2017/."""
    split, parent = path.stem.rpartition("_")[2], path.parent
    places = (root / below for root in (parent, parent.parent) for below in (f"images/{split}", split, "images", ""))
    return [folder for folder in places if folder.is_dir()]


def file_name(entry: Json) -> PureWindowsPath:
    return PureWindowsPath(str(entry.get("file_name")))  # reads either kind of slash


def folded(name: str) -> str:
    """Windows and macOS take names for the same that differ in letter case or in how accents are encoded."""
    return unicodedata.normalize("NFC", name).casefold().encode(errors="replace").decode()


class ImageFinder:
    def __init__(self, entries: Iterable[Json], folders: Sequence[Path]) -> None:
        self._folders = folders
        self._namesakes = Counter(folded(file_name(entry).name) for entry in entries)
        self._listings: dict[Path, dict[str, Path]] = {}

    def __call__(self, entry: Json) -> Path | None:
        name = file_name(entry)
        # A path from the labeller's machine may mean nothing here, and then its last part is tried, if no other has it.
        relatives = dict.fromkeys([name.as_posix(), *[name.name] * (self._namesakes[folded(name.name)] == 1)])
        candidates = [folder / relative for relative in relatives for folder in self._folders]
        found = next(filter(is_file, candidates), None)
        return found or next(filter(is_file, map(self._spelled_otherwise, candidates)), None)

    def _spelled_otherwise(self, path: Path) -> Path | None:
        if (parent := path.parent) == path or len(path.parts) > _DEEPEST:
            return None
        if parent not in self._listings:
            listing = self._listings[parent] = {}
            folder = parent if os.path.isdir(parent) else self._spelled_otherwise(parent)  # noqa: PTH112, never raises
            with suppress(OSError, ValueError), os.scandir(folder or parent) as entries:
                listing.update((folded(entry.name), Path(entry.path)) for entry in entries)
        return self._listings[parent].get(folded(path.name))


def orientation_of(path: Path | None) -> int:
    with suppress(Exception), Path(path or "").open("rb") as file:  # Pillow raises errors of every type on bad data
        image = Pillow.open(file)
        if image.format == "PNG":  # asking one decodes all of it, since the tag may follow the pixels
            file.seek(0)
            content = file.read()
            if not any(name in content for name in _PNG_METADATA):
                return 1
        return int(image.getexif().get(ExifTags.Base.Orientation, 1))
    return 1


def turn_between(described: Shape, upright: Shape, path: Path | None) -> int | None:
    """EXIF's code for the turn from an image as a COCO file describes it to upright, or None if they do not fit."""
    if described == upright:
        return 1
    return turn if described == upright[::-1] and (turn := orientation_of(path)) in SIDEWAYS else None


def turned(mask: Mask, turn: int, *, back: bool = False) -> Mask:
    """A mask of a sideways photograph's stored pixels made upright, or `back` again."""
    if turn not in SIDEWAYS:
        return mask
    axes = {5: (), 6: (1,), 7: (0, 1), 8: (0,)}[turn]
    return np.flip(mask, axes).T if back else np.flip(mask.T, axes)
