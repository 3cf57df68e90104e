"""Writes one format's files, with a copy of each image that is safe to hand on. A file that someone edited is kept."""

import io
import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple, Self

from msgspec import Struct
from PIL import Image as Pillow

from ellipselex.errors import EllipselexError
from ellipselex.file_names import safe_stem
from ellipselex.files import delete, explained, holds, is_file, shown, stamp, write_atomically
from ellipselex.images import read_picture
from ellipselex.images.metadata import without_metadata
from ellipselex.images.orientation import orientation_of
from ellipselex.images.writing import png
from ellipselex.store.exports.snapshot import ExportImage, Snapshot
from ellipselex.store.images import ImageFile, bare_hash
from ellipselex.store.index import Index
from ellipselex.store.layout import EXPORTS, KEPT, RECORDS, DamagedFileError, dump_versioned, load_versioned
from ellipselex.store.records import ImageChange, short_hash
from ellipselex.writers import writers

_WRITERS = 8
_JPEG_SUFFIXES = ".jpg", ".jpeg", ".jpe", ".jfif", ".mpo"


class Written(Struct):
    source: str | None = None  # changes whenever the content would
    sha256: str = ""
    stamp: str | None = None


class Manifest(Struct):
    """What was last written to each file, by its name from the output folder. It is derived."""

    files: dict[str, Written] = {}


class Labels(NamedTuple):
    """The file with one image's objects."""

    name: str  # with {} for the stem of the image's copy
    source: object  # changes whenever the content would
    make: Callable[[str, Counter[str]], bytes]  # takes the copy's name, and counts the objects that it leaves out


class ExportFiles:
    """The files of one format. Their names start from the format's folder."""

    def __init__(self, index: Index, snapshot: Snapshot, format: str) -> None:
        self._index, self._snapshot, self._folder, self._top = index, snapshot, snapshot.folder, EXPORTS[format]
        self._path, self._before = self._folder / RECORDS / f"export-{format}.json", dict[str, Written]()
        with suppress(DamagedFileError):
            self._before = load_versioned("manifest", self._path, Manifest).files if self._path.exists() else {}
        self._after, self._kept, self._has_changed = dict[str, Written](), set[str](), False
        self._present: dict[str, list[str]] = defaultdict(list)  # the earlier files, by the image id in their names
        self._spared: set[str] = set()  # the stems of files that stay, though they cannot be made again
        self._new_hashes: list[ImageChange] = []  # of copies that were encoded again, to know them on their return
        self.left_out = Counter[str]()  # objects, by reason
        self.remarks: list[str] = []

    @contextmanager
    def writing(self) -> Iterator[Self]:
        """At its end, the files of earlier exports that were not written again are deleted."""
        with explained("write", self._folder / self._top):
            for path in filter(Path.is_file, (self._folder / self._top).rglob("*")):
                self._present[path.stem.rpartition("-")[2]].append(path.relative_to(self._folder).as_posix())
            with writers(_WRITERS) as self._begin:
                yield self
            self._delete_stale()
        if self._after != self._before:
            write_atomically(self._path, dump_versioned("manifest", Manifest(self._after)))
        if self._new_hashes:
            self._index.add(self._index.new_record(self._new_hashes))
        if reasons := "; ".join(f"{reason}: {count:,}" for reason, count in self.left_out.most_common() if count):
            self.remarks.append(f"leaves out some objects ({reasons})")
        if self._kept:
            place = shown(self._folder / KEPT)
            self.remarks.append(f"had files that someone had changed, which are kept in {place}: {len(self._kept)}")
        if self.remarks:
            self._index.warn(f"{self._top} {', and '.join(self.remarks)}")

    def labelled(self) -> list[ExportImage]:
        """The images that may be trained on. One with no objects shows none only if someone has finished it."""
        images = [image for image in self._snapshot.images if image.objects or image.known.finished]
        if count := len(self._snapshot.images) - len(images):
            self.remarks.append(f"leaves out images that nobody has labelled or finished: {count:,}")
        return images

    def write(self, name: str, content: bytes | None, source: str | None = None) -> None:
        """With no `content`, the file stays as it is."""
        name = self._full(name)
        self._after[name] = self._before[name] if content is None else Written(source, sha256(content).hexdigest())
        if content is not None:
            self._begin(partial(self._put, name, content))

    def add_image(self, image: ExportImage, folder: str = "", labels: Labels | None = None) -> str | None:
        """Writes an image upright and with no metadata, and its labels. Gives the copy's name, or None for neither.

        If the picture is missing, its copy from an earlier export stands in for it.
        """
        known, original, left_out = image.known, image.path or self._earlier_copy(image), Counter[str]()
        stem = f"{safe_stem((image.path or known.last_path(self._folder)).stem)}-{image.id}"
        if not original:
            self._leave_out(image, stem, "image file has changed" if known.hashes else "image unreadable")
            return None
        name, text = stem + (".jpg" if original.suffix.lower() in _JPEG_SUFFIXES else ".png"), None
        if labels:
            source = short_hash(json.dumps([name, labels.source]).encode())
            text = None if self._is_current(labels.name.format(stem), source) else labels.make(name, left_out)
            self.left_out += left_out
            if left_out and not text:  # an empty file would say that there is nothing in the image
                return None
        try:
            copy = None if self._is_current(f"{folder}/{name}", known.key) else _bare_image(original, name)
        except (EllipselexError, OSError):
            self._leave_out(image, stem, "image unreadable")
            return None
        self.write(f"{folder}/{name}", copy, known.key)
        if labels:
            self.write(labels.name.format(stem), text, None if left_out else source)  # so the next export warns too
        if copy and known.hashes and (value := bare_hash(copy)) not in known.hashes:
            self._new_hashes.append(ImageChange(known.key, [value]))
        return name

    def _leave_out(self, image: ExportImage, stem: str, reason: str) -> None:
        is_there = is_file(image.known.last_path(self._folder))
        self.left_out[reason if is_there else "image file missing"] += len(image.objects)
        self._spared.add(stem)

    def _full(self, name: str) -> str:
        return "/".join(filter(None, [self._top, *name.split("/")]))

    def _is_current(self, name: str, source: str) -> bool:
        written = self._before.get(name := self._full(name), Written())
        return bool(written.source == source and written.stamp and written.stamp == stamp(self._folder / name))

    def _earlier_copy(self, image: ExportImage) -> Path | None:
        """It is known by its hash, or else by the manifest of 0.3.0, which has no stamps and recorded no such hash."""
        for name in (name for name in self._present[str(image.id)] if name.endswith((".jpg", ".png"))):
            file, written = ImageFile(self._folder / name), self._before.get(name, Written())
            is_listed = written.sha256 in file.hashes() and (not written.stamp or written.source == image.known.key)
            if file.shape and (is_listed or not image.known.hashes.isdisjoint(file.hashes())):
                image.known.shape = file.shape
                return file.path
        return None

    def _delete_stale(self) -> None:
        """Ours are also known by their names, since a folder that was copied in brings files that no manifest lists."""
        stems = {safe_stem(Path(place.name).stem) for image in self._snapshot.known for place in image.places}
        ids = set(map(str, self._snapshot.catalogue.image_ids))
        for name in {name for names in self._present.values() for name in names} - self._after.keys():
            stem, _, number = (path := self._folder / name).stem.rpartition("-")
            has_our_name = stem in stems and number in ids and path.suffix in (".jpg", ".png", ".json", ".txt")
            if (has_our_name or name in self._before) and path.stem not in self._spared:
                self._keep_if_edited(name, b"")
                delete(path)
                self._has_changed = True
        if self._has_changed:  # Ultralytics trusts its caches while the files' sizes stay the same
            for path in (self._folder / self._top).glob("labels/*.cache"):
                delete(path)

    def _put(self, name: str, content: bytes) -> None:
        if not holds(path := self._folder / name, content):
            write_atomically(path, content, last_look=partial(self._keep_if_edited, name, content))
            self._has_changed = True
        self._after[name].stamp = stamp(path)

    def _keep_if_edited(self, name: str, replacement: bytes) -> None:
        path, written = self._folder / name, self._before.get(name, Written())
        if not path.is_file() or stamp(path) == written.stamp:
            return
        found = sha256(content := path.read_bytes()).hexdigest()
        if found != written.sha256 and not replacement.startswith(content):  # one that is cut short holds no edit
            write_atomically(self._folder / KEPT / f"{path.stem}-{found[:12]}{path.suffix}", content)
            self._kept.add(name)


def _bare_image(path: Path, name: str) -> bytes:
    """The file's own bytes if every tool reads them as we do, and otherwise the picture as the window showed it."""
    format = "JPEG" if name.endswith(".jpg") else "PNG"
    with suppress(Exception), Pillow.open(path, formats=[format]) as image:  # its errors are of every type
        is_plain = image.mode in ("RGB", "L") and not image.has_transparency_data and orientation_of(path) == 1
        is_plain &= not any("16" in str(tile.args) for tile in image.tile)
        if is_plain and (bare := without_metadata(path.read_bytes())):
            return bare
    pixels, file = read_picture(path).pixels, io.BytesIO()
    if format == "PNG":
        return png(pixels)
    Pillow.fromarray(pixels).save(file, "JPEG", quality=95, subsampling=0)
    return file.getvalue()
