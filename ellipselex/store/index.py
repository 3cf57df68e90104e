"""Reads and writes an output folder's records, through an index that finds one image's without reading the others.

The index is disposable. It is kept in memory, or for a large folder in the user's cache, which is not synced.

A folder is large with over 200 records, or 2 MB of them. Its index, in `ellipselex/indexes`, is built again if it is
missing, and deleted after 30 days without use. With no index, 25,000 objects take 60 to 130 ms to open, against 10 ms.
"""

import json
import os
import sqlite3
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import platformdirs

from ellipselex.file_names import folded
from ellipselex.files import delete, explained, stamp, sync_folder, write_atomically
from ellipselex.store import records
from ellipselex.store.images import KnownImage, known_images
from ellipselex.store.layout import ANNOTATIONS, REVISIONS, DamagedFileError, Warn
from ellipselex.store.location import FolderLocation
from ellipselex.store.objects import StoredObject, by_age, object_after
from ellipselex.store.records import ImageChange, Record, Revision

Result = TypeVar("Result")

LARGE_BYTES = 2 * 10**6  # about 4,000 adopted objects, which take as long to export as starting Python does
_RECORDS_PER_FOLDER = 200  # a folder is listed again when it changes, and that must stay quick
_UNUSED_SECONDS = 30 * 24 * 3600
_VERSION = 3  # raise it when the tables change
_TABLES = """
    PRAGMA page_size = 16384;
    PRAGMA cache_size = -16000;
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS stamps (name PRIMARY KEY, stamp);
    CREATE TABLE IF NOT EXISTS records (folder, name, at, catalogue, PRIMARY KEY (folder, name));
    CREATE TABLE IF NOT EXISTS images (key, name, at, change);
    CREATE TABLE IF NOT EXISTS hashes (hash, key, PRIMARY KEY (hash, key)) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS objects (id PRIMARY KEY, image, category, chosen_at, history);
    CREATE TABLE IF NOT EXISTS categories (name PRIMARY KEY, count);
    CREATE INDEX IF NOT EXISTS records_by_time ON records (at);
    CREATE INDEX IF NOT EXISTS images_by_key ON images (key);
    CREATE INDEX IF NOT EXISTS images_by_name ON images (name);
    CREATE INDEX IF NOT EXISTS objects_by_image ON objects (image);
    CREATE INDEX IF NOT EXISTS objects_by_choice ON objects (category, chosen_at) WHERE chosen_at > '';
"""
_AMONG = "IN (SELECT value FROM json_each(?))"


class Index:
    """Threads may share one, and processes share its file."""

    def __init__(self, location: FolderLocation, warn: Warn) -> None:
        self.location, self.warn, self._lock = location, warn, threading.RLock()
        self.damaged: set[Path] = set()  # records that cannot be read at present
        name = sha256(os.fsencode(self.folder)).hexdigest()[:24]
        self._path = platformdirs.user_cache_path("ellipselex") / "indexes" / f"{name}-{_VERSION}.sqlite"
        self._database = _connect(":memory:")
        if self.is_large():
            self._move_to_cache()

    @property
    def folder(self) -> Path:
        return self.location.path

    def is_large(self) -> bool:
        """Whether the folder has many records, or large ones, or a large `annotations.json`."""
        with explained("read", folder := self.folder):
            if len(_names_in(folder / REVISIONS)) > 1:
                return True
            paths = *folder.glob(ANNOTATIONS), *(folder / REVISIONS).glob("*/*.jsonl")
            return sum(path.stat().st_size for path in paths) > LARGE_BYTES

    @contextmanager
    def changing(self) -> Iterator[Record]:
        """Gives a new record to fill and write, while no other thread or process on this computer makes one."""
        with self.location.lock("save"), explained("write to", self.folder):
            self.refresh()
            yield self.new_record()

    def new_record(self, images: Iterable[ImageChange] = ()) -> Record:
        return Record(records.now(after=self._rows("SELECT coalesce(max(at), '') FROM records")[0][0]), [*images])

    def write(self, record: Record) -> None:
        """The record is on the disk if this returns, and only then. The next `refresh` takes it in."""
        name, content = records.dump_record(record)
        if len(content) > LARGE_BYTES:
            with self._lock:
                self._move_to_cache()
                self.refresh()
        count = self._rows("SELECT coalesce(max(rowid), 0) FROM records")[0][0]
        path = self.folder / REVISIONS / f"{count // _RECORDS_PER_FOLDER:04}" / name
        write_atomically(path, content)
        for folder in path.parents[:3]:
            sync_folder(folder)

    def add(self, record: Record) -> None:
        self.write(record)
        self.refresh()

    def refresh(self, *, thorough: bool = False) -> None:
        """Takes in the records that are new. With `thorough`, it does not trust the folders' time stamps."""
        self._safely(lambda: self._refresh(thorough))

    def catalogue_records(self) -> list[Record]:
        """The records that change more than images and objects, oldest first and without those."""
        rows = self._rows("SELECT catalogue FROM records WHERE catalogue NOT NULL ORDER BY at, name")
        return [msgspec.convert(json.loads(text), Record) for (text,) in rows]

    def image_changes(self, condition: str = "1", *lists: Iterable[str]) -> list[tuple[str, ImageChange]]:
        """With their times, oldest first."""
        rows = self._rows(f"SELECT at, change FROM images WHERE {condition} ORDER BY at, rowid", *lists)
        return [(at, msgspec.convert(json.loads(text), ImageChange)) for at, text in rows]

    def objects(self, condition: str = "1", *lists: Iterable[str]) -> list[StoredObject]:
        """Oldest first, and removed ones too."""
        rows = self._rows(f"SELECT history FROM objects WHERE image NOT NULL AND {condition}", *lists)
        return sorted((object_after(records.decode_revisions(text)) for (text,) in rows), key=by_age)

    def images(self, hashes: Iterable[str], *, name: str = "") -> list[KnownImage]:
        """The images with one of these keys or hashes, and those that were listed under a file name but not seen."""
        named = self._rows(f"SELECT key FROM images WHERE name {_AMONG}", [_name_key(name)])
        hashes = {*hashes, *(key for (key,) in named)}
        while True:
            history = self.image_changes(f"key IN (SELECT key FROM hashes WHERE hash {_AMONG})", hashes)
            if hashes >= (more := {value for _, change in history for value in (change.key, *change.hashes)}):
                return known_images(history, self.objects(f"image {_AMONG}", more))
            hashes |= more

    def find(self, id: str) -> tuple[KnownImage, StoredObject] | None:
        """An object, with its image."""
        for found in self.objects(f"id {_AMONG}", [id]):
            key = found.first.image
            return next(((image, found) for image in self.images([key]) if key in image.keys), None)
        return None

    def categories_in_use(self) -> list[str]:
        """Those that the person chose, latest first, and then the others by frequency."""
        latest = "SELECT max(chosen_at) FROM objects WHERE category = name AND chosen_at > ''"
        query = f"SELECT name FROM categories WHERE name > '' AND count ORDER BY ({latest}) DESC, count DESC, name"
        return [category for (category,) in self._rows(query)]

    def has_seen(self, export_stamp: str) -> bool:
        """Whether `annotations.json` had this stamp when it was last written or imported."""
        return bool(self._rows(f"SELECT 1 FROM stamps WHERE name = '' AND stamp {_AMONG}", [export_stamp]))

    def note_seen(self, export_stamp: str) -> None:
        self._rows("REPLACE INTO stamps SELECT '', value FROM json_each(?)", [export_stamp])

    def _rows(self, query: str, *lists: Iterable[str]) -> list[Any]:
        return self._safely(lambda: self._database.execute(query, [json.dumps([*each]) for each in lists]).fetchall())

    def _safely(self, action: Callable[[], Result]) -> Result:
        """If the index's file is damaged or cannot be written, the index is built again in memory."""
        with self._lock:
            try:
                return action()
            except (sqlite3.DatabaseError, OSError):
                self._database.close()
                _delete_index(self._path)
                self._database = _connect(":memory:")
                self._refresh(thorough=True)
                return action()

    def _move_to_cache(self) -> None:
        """Opens the index's file, and deletes those of folders that are no longer used."""
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._path.touch(0o600)
            for other in self._path.parent.glob("*.sqlite"):
                if time.time() - other.stat().st_mtime > _UNUSED_SECONDS:
                    _delete_index(other)
            self._database = _connect(self._path)
        except (sqlite3.DatabaseError, OSError):
            _delete_index(self._path)

    def _refresh(self, thorough: bool) -> None:
        with self._database as database:
            database.execute("BEGIN IMMEDIATE")  # before listing, or another process's new record would seem deleted
            while not self._take_in_new(thorough):  # records were deleted, or this is another folder of the same name
                for table in "stamps", "records", "images", "hashes", "objects", "categories":
                    database.execute(f"DELETE FROM {table}")

    def _take_in_new(self, thorough: bool) -> bool:
        """False if a record that was indexed is gone."""
        database, top = self._database, self.folder / REVISIONS
        stamps = dict(database.execute("SELECT * FROM stamps WHERE name != ''").fetchall())
        folders = sorted({*_names_in(top), *stamps})
        for name in folders:
            # The last two are written to so often that their stamps may lag.
            if (seen := stamp(top / name)) == stamps.get(name) and not thorough and name not in folders[-2:]:
                continue
            indexed = {each for (each,) in database.execute("SELECT name FROM records WHERE folder = ?", [name])}
            if not indexed <= (present := set(_names_in(top / name))):
                return False
            new = [top / name / each for each in sorted(present - indexed) if records.RECORD_NAME.fullmatch(each)]
            for path in new:
                self._take_in(path)
            if new or seen != stamps.get(name):
                database.execute("REPLACE INTO stamps VALUES (?, ?)", [name, "" if self.damaged & {*new} else seen])
        return True

    def _take_in(self, path: Path) -> None:
        try:
            record = records.load_record(path)
        except DamagedFileError as error:
            if path not in self.damaged:
                self.warn(f"{error} or still being copied, and is left out until it can be read")
            self.damaged.add(path)
            return
        self.damaged.discard(path)
        database, rest = self._database, msgspec.structs.replace(record, images=[], revisions=[])
        text = None if rest == Record(record.at) else _as_text(rest)
        database.execute("INSERT INTO records VALUES (?, ?, ?, ?)", [path.parent.name, path.name, record.at, text])
        for change in record.images:
            name = _name_key(change.place.name) if change.place and not change.place.stamp else None
            database.execute("INSERT INTO images VALUES (?, ?, ?, ?)", [change.key, name, record.at, _as_text(change)])
            hashes = ((value, change.key) for value in (change.key, *change.hashes))
            database.executemany("INSERT OR IGNORE INTO hashes VALUES (?, ?)", hashes)
        self._take_in_revisions(record.revisions)

    def _take_in_revisions(self, revisions: list[Revision]) -> None:
        database, ids = self._database, json.dumps([revision.id for revision in revisions])
        earlier = database.execute(f"SELECT id, category, history FROM objects WHERE id {_AMONG}", [ids]).fetchall()
        histories = defaultdict(list, {id: [*records.decode_revisions(text)] for id, _, text in earlier})
        for revision in revisions:
            histories[revision.id].append(revision)
        rows = [_row(object_after(history)) for history in histories.values()]
        database.executemany("REPLACE INTO objects VALUES (?, ?, ?, ?, ?)", rows)
        gains = Counter(category for _, _, category, _, _ in rows)
        gains.subtract(category for _, category, _ in earlier)
        count = "INSERT INTO categories VALUES (?1, ?2) ON CONFLICT (name) DO UPDATE SET count = count + ?2"
        database.executemany(count, gains.items())


def _row(stored: StoredObject) -> tuple[object, ...]:
    """An object that is not whole has no image, and one that is removed has no category either."""
    image = stored.first.image if stored.is_whole else None
    category = stored.category if image and not stored.removed else ""
    chosen_at = max((revision.at for revision in stored.history if revision.source == "saved"), default="")
    return stored.id, image, category, chosen_at, records.encode_revisions(stored.history)


def _connect(path: Path | str) -> sqlite3.Connection:
    database = sqlite3.connect(path, timeout=120, isolation_level=None, check_same_thread=False)
    database.executescript(_TABLES)
    return database


def _delete_index(path: Path) -> None:
    for ending in "", "-wal", "-shm":
        with suppress(OSError):
            delete(path.with_name(path.name + ending))


def _names_in(folder: Path) -> list[str]:
    with explained("read", folder), suppress(FileNotFoundError, NotADirectoryError):
        return [name for name in os.listdir(folder) if name.isascii()]  # noqa: PTH208, which is slower
    return []


def _name_key(path: str) -> str:
    """A file's name in a form that SQLite takes, even if it is not valid Unicode."""
    return ascii(folded(path.rpartition("/")[2]))


def _as_text(content: object) -> str:
    return json.dumps(msgspec.to_builtins(content))
