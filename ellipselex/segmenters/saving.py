"""A folder of one segmenter's label images and overlays, in which no result replaces a different one."""

import itertools
import json
import unicodedata
from contextlib import suppress
from functools import cache
from pathlib import Path

from ellipselex.arrays import Array, Image
from ellipselex.errors import EllipselexError
from ellipselex.files import explained, write_atomically
from ellipselex.images import find_images
from ellipselex.label_maps import write_label_map
from ellipselex.store.cutouts import png
from ellipselex.store.layout import Json

_MARKER = "ellipselex-segments.json"
_FORMAT = {"format": "ellipselex-segments", "version": 1}
_FOLDERS = _LABELS, _OVERLAYS, _RECORDS = "labels", "overlays", "records"


def named_images(sources: list[Path]) -> list[tuple[Path, Path]]:
    """Each image, and its path below the folder that was named. Earlier results in that folder are passed over."""
    is_ours = cache(lambda folder: folder.name in _FOLDERS and (folder.parent / _MARKER).is_file())
    found: dict[Path, tuple[Path, Path]] = {}
    for source in sources:
        for image in find_images(source):
            name = Path(image.name) if image == source else image.relative_to(source)
            if not any(is_ours(source / folder) for folder in name.parents[:-1]):
                found.setdefault(image.resolve(), (image, name))
    if not found:
        raise EllipselexError("there are no images to segment but earlier results")
    return list(found.values())


class ResultFolder:
    """`settings` are all that shapes a result besides the image, as JSON values."""

    def __init__(self, folder: Path, settings: Json) -> None:
        self.folder = folder
        self.settings = settings
        self._own: dict[str, Path] = {}  # by image: the names of earlier results with these settings
        self._taken: set[str] = set()
        with explained("read", folder):
            for part in _FOLDERS:
                files = (path for path in (folder / part).rglob("*") if path.is_file())
                self._taken |= {_folded(path.relative_to(folder / part).with_suffix("")) for path in files}
            for path in (folder / _RECORDS).rglob("*.json"):
                with suppress(ValueError, KeyError, TypeError):  # its name stays taken
                    if (record := json.loads(path.read_bytes()))["settings"] == settings:
                        self._own[record["image"]] = path.relative_to(folder / _RECORDS).with_suffix("")

    def save(self, image: Path, name: Path, labels: Array, categories: dict[int, str], overlay: Image | None) -> Path:
        """Gives the label image's path. It is a PNG, or a NumPy file for more labels than 16 bits hold."""
        if not (self.folder / _MARKER).exists():
            write_atomically(self.folder / _MARKER, json.dumps(_FORMAT).encode())
        source = str(image.resolve())
        stem = self._own.get(source) or self._claim(name.with_suffix(""))
        record = {**_FORMAT, "image": source, "settings": self.settings, "categories": categories}
        write_atomically(self._path(_RECORDS, stem, ".json"), json.dumps(record).encode())
        path = self._path(_LABELS, stem, ".png" if labels.max() < 2**16 else ".npy")
        write_label_map(path, labels)
        if overlay is not None:
            write_atomically(self._path(_OVERLAYS, stem, ".png"), png(overlay))
        return path

    def _claim(self, wanted: Path) -> Path:
        """The first free name. Making its record's file settles a race with another process."""
        numbered = (wanted.with_name(f"{wanted.name}-{number}") for number in itertools.count(2))
        stems = itertools.chain([wanted], numbered)
        while True:
            if _folded(stem := next(stems)) not in self._taken:
                self._taken.add(_folded(stem))
                with explained("write", record := self._path(_RECORDS, stem, ".json")):
                    record.parent.mkdir(parents=True, exist_ok=True)
                    with suppress(FileExistsError):
                        record.touch(exist_ok=False)
                        return stem

    def _path(self, part: str, stem: Path, suffix: str) -> Path:
        return self.folder / part / stem.with_name(stem.name + suffix)


def _folded(stem: Path) -> str:
    """Windows and macOS take names that differ in case or in the encoding of accents for the same."""
    return unicodedata.normalize("NFC", str(stem)).casefold()
