"""Turns the files of release 0.3.0 into records. The files then move to `records/0.3.0/`, and are not read again.

It can be repeated, as after a kill or on two computers: it gives the same revisions the same times.
"""

import json
import re
import sqlite3
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from ellipselex import files
from ellipselex.coco import documents as coco
from ellipselex.coco.segmentations import declared_shape
from ellipselex.errors import EllipselexError
from ellipselex.files import Json
from ellipselex.store import layout
from ellipselex.store.catalogue import Catalogue, without
from ellipselex.store.coco_import import CocoImport
from ellipselex.store.images import ImageFile, known_images
from ellipselex.store.index import Index
from ellipselex.store.layout import BASE_TAG, RECORDS, TAG, DamagedFileError
from ellipselex.store.objects import NOT_STORED, StoredObject
from ellipselex.store.records import (
    FilePlace,
    ImageChange,
    Record,
    Revision,
    Time,
    encode_annotation,
    new_id,
    short_hash,
)
from ellipselex.store.relinking import relink

Stored = TypeVar("Stored")
_OLD_NAME = re.compile(r"[0-9a-f]{24}-\d+x\d+|adopted-[0-9a-f]{12}(\.sqlite)?|(adopted|exported|labels|seen)\.json")
_LONG_AGO = "2000-01-01T00:00:00.000000+00:00"  # so that its ids and places come before all that were recorded since


class OldImage(Struct, frozen=True):
    id: str
    sha256: str
    width: int
    height: int
    file_name: str
    path: str | None
    turn: int = 1


class OldRevision(Struct):
    id: str
    revision: int
    number: int
    label: str
    saved_at: Time
    image: OldImage
    files: dict[str, str]
    geometry: Json
    changed: list[str] = msgspec.field(default_factory=lambda: ["geometry"])
    removed: bool = False
    adopted: Json | None = None


class OldAdoption(Struct):
    name: str
    adopted_at: Time = _LONG_AGO
    images: str = "."
    images_path: str = ""


class OldAdoptions(Struct):
    files: list[OldAdoption] = []


class Exported(Struct):
    id: int | None = None
    revision: int = 1
    export: int = 0
    file_name: str = ""
    adopted: bool = False
    removed: Json | None = None  # its entry with anyone's edits


class OldLedger(Struct):
    name: str = ""
    images: dict[str, Exported] = {}
    categories: dict[str, int] = {}
    objects: dict[str, Exported] = {}
    adoptions: dict[str, Json] = {}  # the `export` that first had each, and by section the ids that had to change
    root: str | None = None


class OldManifest(Struct):
    classes: list[str] = []


def migrate(index: Index) -> None:
    """Does nothing if the folder has no files of 0.3.0."""
    top = index.folder / RECORDS
    if not any(_OLD_NAME.fullmatch(path.name) for path in files.entries_of(top)):
        return
    with index.changing() as record:
        old = [path for path in files.entries_of(top) if _OLD_NAME.fullmatch(path.name)]
        stamps = [files.stamp(each) for path in old for each in files.entries_of(path) or [path]]
        record.files = [f"migrated {short_hash(repr(stamps).encode())}"]
        if not old or record.files[0] in Catalogue(index.catalogue_records(), record).files:
            return
        migration = _Migration(index)
        migration.run(old)
        index.add(record)
        if migration.is_whole:  # otherwise they stay, for when the rest has been synced
            (target := top / "0.3.0" / new_id()).mkdir(parents=True)
            for path in old:
                files.move(path, target / path.name)


class _Migration:
    def __init__(self, index: Index) -> None:
        self._index, self._folder, self.is_whole = index, index.folder, True
        self._ledger = self._load("ledger", "exported.json", OldLedger) or OldLedger()
        # The key that an adopted image goes by. It is another's if 0.3.0 exported the two as one.
        images = sorted(self._ledger.images.items(), key=lambda item: item[1].adopted)
        owners = {image.id: key for key, image in reversed(images)}
        self._keys = {key: owners[image.id] for key, image in images if image.adopted}
        self._times = [_LONG_AGO]  # of the adoptions that were exported
        # A copy in an export is the adopted file itself, if it has the size that was noted then.
        copies = (ImageFile(path) for path in self._folder.glob("export-*/**/*") if path.suffix in (".jpg", ".png"))
        self._copies = {(copy.path.stem.rpartition("-")[2], copy.size): copy for copy in copies}

    def _load(self, kind: str, name: str | Path, schema: type[Stored]) -> Stored | None:
        path = self._folder / RECORDS / name
        try:
            return layout.load_versioned(kind, path, schema) if path.exists() else None
        except DamagedFileError as error:
            self._skip(error)
            return None

    def _skip(self, error: DamagedFileError) -> None:
        self._index.warn(f"{error}, and is left out until it can be read")
        self.is_whole = False

    def _catalogue(self, record: Record) -> Catalogue:
        return Catalogue(self._index.catalogue_records(), record)

    def run(self, old: list[Path]) -> None:
        paths = (each for path in old for each in files.entries_of(path) if re.fullmatch(r"\w+-v\d+\.json", each.name))
        past = sorted(filter(None, (self._load("object", path, OldRevision) for path in paths)), key=_order)
        self._take_ids()
        listed = self._load("adoptions", "adopted.json", OldAdoptions) or OldAdoptions()
        adoptions = {adoption.name: adoption for adoption in listed.files}
        copies = {path.stem.removeprefix("adopted-"): path for path in old if path.suffix == ".sqlite"}
        for name in sorted(copies, key=lambda name: [*adoptions, name].index(name)):
            try:
                self._take_adoption(adoptions.get(name) or OldAdoption(name), copies[name])
            except (sqlite3.Error, json.JSONDecodeError):
                self._skip(DamagedFileError(copies[name]))
        self._take_objects(past)
        relink(self._index, known_images(self._index.image_changes()))
        self._take_edits(past)

    def _take_ids(self) -> None:
        ledger, manifest = self._ledger, self._load("manifest", "export-yolo.json", OldManifest) or OldManifest()
        ids: dict[str, dict[str, int | str]] = {
            "images": {self._keys.get(key, key): e.id for key, e in ledger.images.items() if e.id is not None},
            "categories": dict(ledger.categories),
            "annotations": {key: entry.id for key, entry in ledger.objects.items() if entry.id},
            "classes": {label: number for number, label in enumerate(manifest.classes)},
        }
        self._index.add(Record(_LONG_AGO, ids=ids))

    def _take_adoption(self, adoption: OldAdoption, path: Path) -> None:
        """0.3.0 kept an adopted file in SQLite, with a row for each image and its annotations."""
        with closing(sqlite3.connect(path)) as database:
            document = coco.parse(database.execute("SELECT json FROM header").fetchall()[0][0].encode())
            rows = database.execute("SELECT id, bytes, json FROM images ORDER BY rowid").fetchall()
        images: list[Any] = [(key, size or 0, *json.loads(row)) for key, size, row in rows]
        document["annotations"] = [each for *_, annotations in images for each in annotations.values()]
        notes = self._ledger.adoptions.get(adoption.name, {})

        def renumbered(section: str, entry: Json) -> Json:
            number = notes.get(section, {}).get(str(entry.get("id")))
            return entry if number is None else {"original_id": entry["id"]} | entry | {"id": number}

        job = CocoImport(self._index, document, self._catalogue(Record(adoption.adopted_at)))
        keeps_names = self._ledger.root == adoption.name or not (self._ledger.images or self._keys)
        by_name: dict[str, str] = {}
        for own_key, size, name, entry, annotations in images:
            # Someone may have added an annotation to our export, or listed a file twice.
            key = entry[TAG] if str(entry.get(TAG)) in self._ledger.images else by_name.setdefault(name, own_key)
            if (key := self._keys.setdefault(own_key, key)) == own_key:
                whole = adoption.images_path and f"{adoption.images_path}/{name}"
                change = ImageChange(key, place=FilePlace(f"{adoption.images}/{name}", whole, size=size))
                change.listed_as, entry = name if keeps_names else "", renumbered("images", entry)
                if copy := self._copies.get((str(entry.get("id")), size)):
                    change.hashes, change.shape = copy.hashes(), copy.shape
                job.add_image(change, entry)
            for id, annotation in annotations.items():
                new = job.incoming(renumbered("annotations", annotation), declared_shape(entry) or (0, 0))
                job.add_object(int(id[5:], 16), id, key, new, "adopted")  # the id ends in its place in the file
                if "export" in notes:
                    self._ledger.objects.setdefault(id, Exported(export=notes["export"]))
        job.save()
        self._times += [adoption.adopted_at] if "export" in notes else []

    def _take_objects(self, past: list[OldRevision]) -> None:
        record, before, cutouts = Record(_LONG_AGO), dict[str, OldRevision](), defaultdict[str, list[str]](list)
        for old in past:
            record.revisions.append(_converted(old, before.get(old.id), self._keys.get(old.image.id, old.image.id)))
            before[old.id], name = old, old.files.get("cutout", "")
            cutouts[old.image.id] += [name] if "geometry" in old.changed and files.is_file(self._folder / name) else []
        present = set(self._keys)
        for image in dict.fromkeys(old.image for old in past):
            place = FilePlace(image.file_name, image.path or "", sha256=image.sha256, orientation=image.turn)
            change = ImageChange(self._keys.get(image.id, image.id), [image.sha256], place, (image.height, image.width))
            if image.path:
                change.cutouts = cutouts[image.id][-3:]
            else:  # an array, whose hash is worked out again from its PNG
                change.hashes = ImageFile(self._folder / image.file_name).hashes(decode=True)
            record.images.append(change)
            present.update([image.id] if any(map(files.is_file, place.paths(self._folder))) else [])
        # 0.3.0 took two copies of a file for two images, so the same object may have been saved in both.
        listed = {e.file_name: self._keys.get(key, key) for key, e in self._ledger.images.items() if key in present}
        record.images += [ImageChange(key, listed_in=self._ledger.name) for key in listed.values()]
        catalogue = self._catalogue(record)
        for label in self._ledger.categories:
            catalogue.category(label)
        self._index.add(record)

    def _take_edits(self, past: list[OldRevision]) -> None:
        """0.3.0 kept hand edits only in `annotations.json`. With our tags added, it is imported as any export is."""
        path, ledger = self._folder / layout.ANNOTATIONS, self._ledger
        catalogue = self._catalogue(self._index.new_record())
        try:
            document = coco.read(path, needs=(), content=(content := coco.content_of(path)))
        except EllipselexError:  # whoever next opens it says what is wrong
            return
        catalogue.record.files = [mark := f"imported {short_hash(content)}"]
        match document["info"].get(TAG):
            case {"ledger": ledger.name, "export": int(export)} if mark not in catalogue.files:
                exported = {name: entry for name, entry in ledger.objects.items() if entry.export <= export}
            case _:  # it is imported as any other file is
                return
        keys = {repr((image.id, image.file_name)): self._keys.get(key, key) for key, image in ledger.images.items()}
        for entry in document["images"]:
            if key := keys.get(repr((entry.get("id"), entry.get("file_name")))):
                entry.setdefault(TAG, key)
        tagged = {str(annotation.get(TAG)) for annotation in document["annotations"]}
        ids, images = ({repr(entry.get("id")) for entry in document[name]} for name in ("annotations", "images"))
        removed = (entry.removed for name, entry in ledger.objects.items() if entry.removed and name not in tagged)
        document["annotations"] += [entry for entry in removed if repr(entry.get("image_id")) in images]
        as_exported = (old for old in past if old.id in exported and old.revision == exported[old.id].revision)
        times = {old.id: old.saved_at for old in as_exported}
        document["info"][TAG]["saved_at"] = max([*times.values(), *self._times])
        for annotation in document["annotations"]:
            if at := times.get(str(annotation.get(TAG))):
                annotation[BASE_TAG] = [at, at]
        latest = max((entry.export for name, entry in exported.items() if name in tagged), default=0)

        def is_deleted(absent: StoredObject) -> bool:
            """0.3.0 took any absence for a deletion. But an old copy of the file lacks the newest objects, and another
            computer's has their ids for others, and those were lost."""
            entry = exported.get(absent.id)
            if not entry or entry.revision != len(absent.history) or repr(entry.id) in ids:
                return False
            return entry.export <= latest or not absent.first.number

        CocoImport(self._index, document, catalogue).run(path, content, None, is_deleted, all_ids_count=True)


def _converted(old: OldRevision, previous: OldRevision | None, image: str) -> Revision:
    is_first = old.revision == 1
    revision = Revision(old.id, image, old.saved_at, first=is_first, number=old.number if is_first else 0)
    if "geometry" in old.changed:
        fields = without(old.adopted["annotation"], *NOT_STORED) if old.adopted else {"iscrowd": 0}
        revision.annotation = encode_annotation(fields | old.geometry)
        revision.shape = old.image.height, old.image.width
        revision.stem = re.sub(r"[^\w-]", "_", Path(old.files.get("mask", "")).stem)
    if "label" in old.changed or not (previous or old.adopted):
        revision.category = old.label
    if old.removed != bool(previous and previous.removed):
        revision.removed = old.removed
    return revision


def _order(old: OldRevision) -> tuple[str, int]:
    return old.saved_at, old.revision
