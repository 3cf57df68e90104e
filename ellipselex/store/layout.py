"""The names in an output folder, and the format and version that each of its own files carries.

Beside the records themselves, `records/` holds:

    draft.json, set-aside/  the work in progress, and unfinished objects
    examples.safetensors    what was learned of the person's labels; it may be deleted
    export-FORMAT.json      what an export last wrote, so that the next is quicker
    pending-exports/        an empty file for each export that was chosen in the window and has not finished
    pending-jobs/           a note for each cut-out or use that the window has still to finish
    removed/, kept/         the files of removed objects, and edited files that an export has replaced
    0.3.0/                  the records of release 0.3.0, after they were converted
"""

import json
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias, TypeVar

import msgspec

from ellipselex.errors import EllipselexError
from ellipselex.files import explained, shown

Warn: TypeAlias = Callable[[str], None]
Stored = TypeVar("Stored")

# The newest version of each format. Only 0.3.0 wrote the last three, and `migration` reads them.
VERSIONS = {"output": 2, "record": 1, "draft": 1, "manifest": 1, "job": 1, "object": 2, "ledger": 2, "adoptions": 1}
MARKER = "ellipselex.json"
ANNOTATIONS = "annotations.json"
MASKS, CUTOUTS, LOGS, RECORDS, ARRAYS = "masks", "cutouts", "logs", "records", "arrays"
EXPORTS = {
    "coco": ANNOTATIONS,
    "coco-polygons": "annotations-polygons.json",
    "coco-dataset": "export-coco",
    "labelme": "export-labelme",
    "yolo": "export-yolo",
}
SUB_FOLDERS = MASKS, CUTOUTS, LOGS, RECORDS, ARRAYS, EXPORTS["coco-dataset"], EXPORTS["labelme"], EXPORTS["yolo"]
REVISIONS = f"{RECORDS}/revisions"
DRAFT = f"{RECORDS}/draft.json"
REMOVED = f"{RECORDS}/removed"
KEPT = f"{RECORDS}/kept"
TAG = "ellipselex"  # the field that ties a COCO file's `info`, an image or an annotation to the records
BASE_TAG = "ellipselex_revised"  # in a revised object's annotation: when its label and its outline were last set


class DamagedFileError(EllipselexError):
    """One of our own files no longer holds what was written."""

    def __init__(self, path: Path) -> None:
        super().__init__(f"{shown(path)} is damaged")


class Versioned(msgspec.Struct):
    format: str
    version: int


def dump_versioned(kind: str, content: object) -> bytes:
    """One line of JSON. msgspec's own encoder would refuse a path that is not valid Unicode."""
    fields = {"format": f"ellipselex-{kind}", "version": VERSIONS[kind], **msgspec.to_builtins(content)}
    return json.dumps(fields).encode() + b"\n"


def load_versioned(kind: str, path: Path, schema: type[Stored], content: bytes | None = None) -> Stored:
    """Reads a file of this kind, or the part of it that is given as `content`. A later version is refused."""
    try:
        with explained("read", path):
            fields = json.loads(path.read_bytes() if content is None else content)
        found = msgspec.convert(fields, Versioned)
        if found.format != f"ellipselex-{kind}":
            raise DamagedFileError(path)
        if found.version > VERSIONS[kind]:
            raise EllipselexError(f"{shown(path)} has version {found.version}, which needs a newer EllipseLex")
        return msgspec.convert(fields, schema)
    except (ValueError, msgspec.ValidationError) as error:
        raise DamagedFileError(path) from error
