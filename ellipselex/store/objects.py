"""An object's present state, which follows from its revisions, and `SavedObject`, which shows it to callers."""

import json
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from ellipselex.arrays import Mask
from ellipselex.errors import EllipselexError
from ellipselex.files import Json
from ellipselex.geometry import Patch
from ellipselex.run_lengths import patch_from_rle
from ellipselex.store.layout import BASE_TAG, CUTOUTS, LOGS, MASKS, REMOVED, TAG
from ellipselex.store.records import Revision

NOT_STORED = "id", "image_id", "category_id", TAG, BASE_TAG  # the fields of an annotation that an export adds
_FILES = {"mask": f"{MASKS}/{{}}.png", "cutout": f"{CUTOUTS}/{{}}.png", "log": f"{LOGS}/{{}}.jsonl"}


class ObjectState(msgspec.Struct, gc=False):
    """An object after all of its revisions. It is a row of the index."""

    id: str
    image: str
    created_at: str
    origin: str
    number: int  # 0 if it came from a COCO file
    revision: int
    saved_at: str
    chosen_at: str  # when the person last changed it, or empty
    category: str
    removed: bool
    height: int  # of the image that the annotation is drawn on, or 0
    width: int
    annotation: bytes  # JSON as it is exported, but without the three ids
    stem: str
    has_log: bool

    @property
    def label(self) -> str:
        return label_of(self.category)

    @property
    def fields(self) -> Json:
        """The annotation without our tags."""
        return {name: value for name, value in msgspec.json.decode(self.annotation).items() if name not in NOT_STORED}


def label_of(category: str) -> str:
    """Categories of one name have keys such as "mouse" and "mouse\\0" + "1"."""
    return category.partition("\0")[0]


def in_order(revisions: list[Revision]) -> list[Revision]:
    """An object's history. If two computers imported it, the later import must not undo the changes made between."""
    if len(revisions) == 1:
        return revisions
    ordered = sorted({revision.at: revision for revision in revisions}.values(), key=lambda revision: revision.at)
    return [each for each in ordered if each.first][:1] + [each for each in ordered if not each.first]


def state_after(history: list[Revision]) -> ObjectState | None:
    """The latest revision of each part holds, so a label from one computer and an outline from another both do.

    None if the record that created the object has not arrived.
    """
    labelled, drawn, removed, chosen_at, logs = None, None, False, "", list[str]()
    for revision in history:
        labelled = labelled if revision.category is None else revision
        drawn = revision if revision.annotation else drawn
        removed = removed if revision.removed is None else revision.removed
        if revision.source == "saved":
            chosen_at, logs = revision.at, [*logs, revision.stem]
    if not (labelled and drawn):
        return None
    first, last = history[0], history[-1]
    tags: Json = {TAG: first.id} if first.source != "adopted" or last is not first else {}
    if last is not first:
        tags[BASE_TAG] = [labelled.at, drawn.at]
    annotation = bytes(drawn.annotation)
    return ObjectState(
        id=first.id,
        image=first.image,
        created_at=first.at,
        origin=first.origin,
        number=first.number,
        revision=len(history),
        saved_at=last.at,
        chosen_at=chosen_at,
        category=labelled.category or "",
        removed=removed,
        height=drawn.shape[0],
        width=drawn.shape[1],
        annotation=annotation[:-1] + b", " + json.dumps(tags).encode()[1:] if tags else annotation,
        stem=drawn.stem,
        has_log=drawn.stem in logs,
    )


def distinct(states: list[ObjectState]) -> list[ObjectState]:
    """One image's objects, without the unchanged doubles of a file that two folders each adopted before they joined."""
    if not states or states[0].created_at == states[-1].created_at:
        return states
    kept = {state.origin: state for state in (*reversed(states), *(state for state in states if state.revision > 1))}
    return [
        state
        for state in states
        if not state.origin or state.revision > 1 or state.created_at == kept[state.origin].created_at
    ]


def file_names(stem: str, *, removed: bool = False, log: bool = True) -> dict[str, str]:
    """Where a revision's files belong, from the output folder. Those of a removed object wait out of view."""
    folder = f"{REMOVED}/" if removed else ""
    return {kind: folder + name.format(stem) for kind, name in _FILES.items() if stem and (log or kind != "log")}


@dataclass(frozen=True, kw_only=True)
class SavedObject:
    """One revision of an object. Mending, relabelling, removing or restoring it makes the next, with the same `id`.

    Attributes:
        folder: The output folder.
        id: Twelve hexadecimal digits that never change.
        revision: 1 for a new object.
        number: Its place among the image's objects, from 1.
        label: What it is called.
        saved_at: The time of this revision, in UTC and ISO 8601.
        files: The names of its `mask`, `cutout` and `log`, from the output folder, where it has them.
        geometry: COCO's `segmentation`, `area` and `bbox`, for the upright image.
        removed: Whether it is left out of the exports.
    """

    folder: Path = field(repr=False)
    id: str
    revision: int
    number: int
    label: str
    saved_at: str
    files: dict[str, str] = field(repr=False, compare=False)
    geometry: Json = field(repr=False, compare=False)
    removed: bool = False

    @property
    def mask_path(self) -> Path:
        return self._path("mask")

    @property
    def cutout_path(self) -> Path:
        return self._path("cutout")

    @property
    def log_path(self) -> Path:
        return self._path("log")

    def _path(self, kind: str) -> Path:
        if kind not in self.files:
            raise EllipselexError(
                f"object {self.number} was not selected here, and has no {kind} file until it is mended"
            )
        return self.folder / self.files[kind]

    def mask(self) -> Mask:
        """The mask as bool (H, W), at the image's full size. It comes from the record, and not from the PNG."""
        return self.patch().mask()

    def patch(self) -> Patch:
        """The mask as its bounding box and the pixels within, which is quicker for a small object in a large image."""
        return patch_from_rle(self.geometry["segmentation"])
