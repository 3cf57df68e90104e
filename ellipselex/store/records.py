"""Records, the only truth in an output folder. Each is written once, under a name that no other record has.

So two folders that are copied or synced together hold the records of both.

A record is `records/revisions/NNNN/TIME-ID.jsonl`. Its first line has `format` ("ellipselex-record"), `version` and the
fields of `Record`, and its second line is the list of `Revision`s. A field that changes nothing is left out. While a
record is damaged or half-synced, a warning says so and its objects are taken from `annotations.json`, if that has them.
"""

import os
import re
import uuid
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Literal, TypeAlias

import msgspec
from msgspec import Raw, Struct

from ellipselex.arrays import Shape
from ellipselex.files import Json
from ellipselex.store.layout import DamagedFileError, dump_versioned, load_versioned

RECORD_NAME = re.compile(r"[0-9T]+-[0-9a-f]{12}\.jsonl")
_TIME = r"^[12]\d{3}-\d\d-\d\dT[0-9:.]{15}\+00:00$"  # it sorts as text
Time: TypeAlias = Annotated[str, msgspec.Meta(pattern=_TIME)]
Stem: TypeAlias = Annotated[str, msgspec.Meta(pattern=r"^[\w-]*$")]  # it cannot lead out of a folder
Source: TypeAlias = Literal["saved", "edited", "adopted"]  # by the person, in our COCO export, or in another COCO file


class FilePlace(Struct, frozen=True, omit_defaults=True):
    """Where an image's file was seen, or where a COCO file says that it is. It is only a hint."""

    name: str  # from the output folder
    path: str = ""  # absolute; empty if no one has said where the image's folder is
    stamp: str = ""  # from `files.stamp`; empty if the file was not seen here
    size: int = 0
    sha256: str = ""
    orientation: int = 1  # EXIF's code

    def paths(self, folder: Path) -> list[Path]:
        """The name still holds if the output folder has moved with the image, and the path if it moved alone."""
        ways = (os.path.normpath(os.path.join(folder, way)) for way in (self.name, self.path) if way)  # noqa: PTH118
        return list(map(Path, dict.fromkeys(ways)))


class ImageChange(Struct, omit_defaults=True):
    """What was learned about an image. Keys that share a hash are one image, unless both are `listed_in` one file."""

    key: str
    hashes: list[str] = []  # of the pixels, the file, and the file without its metadata
    place: FilePlace | None = None
    shape: Shape | None = None  # upright
    entry: Json = {}  # its fields in a COCO file
    listed_in: str = ""  # stands for a COCO file, which may list the same pixels again with other annotations
    adopted: bool = False  # it came from that file, and is exported even with no objects
    listed_as: str = ""  # the way to it from the adopted images' folder, if its `file_name` may stay as it came
    license: str = ""  # the key of one
    finished: bool | None = None
    split: Literal["train", "val"] | None = None
    cutouts: list[str] = []  # they can show which file it is, if 0.3.0 knew only a hash that a rating has changed


class Revision(Struct, omit_defaults=True, gc=False):
    """A change to an object. What it leaves out stays as it was."""

    id: str
    image: str  # the key of an ImageChange
    at: str  # a Time, which is checked only when its record is loaded
    source: Source = "saved"
    first: bool = False  # it creates the object
    origin: str = ""  # the hash of the outline with which an import created it, so that two imports count once
    position: int = 0  # of an imported object in its file
    number: int = 0  # among its image's objects
    category: str | None = None  # the label, or the key of one of several categories with that name
    removed: bool | None = None
    annotation: Raw = Raw()  # COCO's, without the three ids
    shape: Shape = (0, 0)  # of the image that the annotation is drawn on, if that is known
    stem: Stem = ""  # of the names of its mask, cut-out and log
    completes: bool = False  # it only gives the revision with this stem its finished outline, and is not counted


class Record(Struct, omit_defaults=True):
    """One save, one import, or what one export has numbered."""

    at: Time
    images: list[ImageChange] = []
    revisions: list[Revision] = []
    entries: dict[str, dict[str, Json]] = {}  # changed fields of a COCO file's other parts, by section and key
    released: list[str] = []  # categories that give up their ids
    ids: dict[str, dict[str, int | str]] = {}  # claims by section and key; the earliest claim to an id holds
    files: list[str] = []  # marks of the files that were imported or exported, so that none is imported again


_ENCODER = msgspec.json.Encoder()
decode_revisions, encode_revisions = msgspec.json.Decoder(tuple[Revision, ...]).decode, _ENCODER.encode


def encode_annotation(fields: Json) -> Raw:
    return Raw(msgspec.json.format(_ENCODER.encode(fields), indent=0))


def now(after: str = "") -> str:
    """The time in UTC, but later than `after`, which a computer with a fast clock may have written."""
    return max(datetime.now(UTC).isoformat(timespec="microseconds"), after and later(after, 1))


def later(time: str, microseconds: int) -> str:
    return (datetime.fromisoformat(time) + timedelta(microseconds=microseconds)).isoformat(timespec="microseconds")


def new_id() -> str:
    """Random, so that no two runs choose the same, even in folders that are joined later."""
    return uuid.uuid4().hex[:12]


def short_hash(content: bytes, length: int = 24) -> str:
    return sha256(content).hexdigest()[:length]


def name_from(folder: Path, path: Path) -> str:
    """The way from a folder to a file, with forward slashes."""
    with suppress(ValueError):  # on Windows, there is none to another drive
        return os.path.relpath(path, folder).replace(os.sep, "/")
    return path.as_posix()


def dump_record(record: Record) -> tuple[str, bytes]:
    """A new record's name and content. The revisions have the second line to themselves, for a quicker parser."""
    name = f"{re.sub('[^0-9T]', '', record.at[:19])}-{new_id()}.jsonl"
    first_line = dump_versioned("record", msgspec.structs.replace(record, revisions=[]))
    return name, first_line + encode_revisions(record.revisions) + b"\n"


def load_record(path: Path) -> Record:
    try:
        first_line, _, rest = path.read_bytes().partition(b"\n")
        record = load_versioned("record", path, Record, first_line)
        record.revisions = list(decode_revisions(rest))
        msgspec.convert({revision.at for revision in record.revisions}, set[Time])
    except (OSError, msgspec.DecodeError, UnicodeError) as error:  # a sync client may list it before fetching it
        raise DamagedFileError(path) from error
    return record
