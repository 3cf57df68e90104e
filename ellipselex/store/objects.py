"""`StoredObject`, which follows from an object's revisions, and `SavedObject`, which shows one to callers."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from operator import attrgetter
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
by_age = attrgetter("first.at", "first.position")
_FILES = {"mask": f"{MASKS}/{{}}.png", "cutout": f"{CUTOUTS}/{{}}.png", "log": f"{LOGS}/{{}}.jsonl"}


class StoredObject(msgspec.Struct, gc=False, eq=False):
    """An object with its revisions. They hold no cycles, and the garbage collector would be slow on 100,000."""

    id: str
    history: tuple[Revision, ...]
    first: Revision
    labelled: Revision
    drawn: Revision
    category: str
    saved_at: str
    removed: bool

    @property
    def is_whole(self) -> bool:
        """False until the record that created it has arrived."""
        return bool(self.category and self.drawn.annotation)

    @property
    def revision(self) -> int:
        return sum(not each.completes for each in self.history)

    @property
    def revised_at(self) -> str:
        """As `saved_at`, but finishing an outline does not count."""
        return next(each.at for each in reversed(self.history) if not each.completes)

    def versions(self) -> Iterator["StoredObject"]:
        """The object after each revision, with that revision's finished outline."""
        for count in (count for count, each in enumerate(self.history, 1) if not each.completes):
            yield object_after([*self.history[:count], *(each for each in self.history[count:] if each.completes)])

    @property
    def label(self) -> str:
        return label_of(self.category)

    @property
    def fields(self) -> Json:
        """Its COCO annotation, without ids."""
        return msgspec.json.decode(self.drawn.annotation)


def label_of(category: str) -> str:
    """Categories of one name have keys such as "mouse" and "mouse\\0" + "1"."""
    return category.partition("\0")[0]


def object_after(revisions: Iterable[Revision]) -> StoredObject:
    """The latest revision of each part holds, so a label from one computer and an outline from another both do."""
    if len(history := tuple(revisions)) > 1:
        ordered = sorted({each.at: each for each in history}.values(), key=lambda each: each.at)
        # If two computers imported the object, the later import must not undo the changes made between.
        history = *[each for each in ordered if each.first][:1], *(each for each in ordered if not each.first)
    first = labelled = drawn = history[0]
    removed = False
    for revision in history:
        labelled = labelled if revision.category is None else revision
        is_outdated = revision.completes and revision.stem != drawn.stem
        drawn = revision if revision.annotation and not is_outdated else drawn
        removed = removed if revision.removed is None else revision.removed
    return StoredObject(first.id, history, first, labelled, drawn, labelled.category or "", history[-1].at, removed)


def distinct(objects: list[StoredObject]) -> list[StoredObject]:
    """One image's objects, without the unchanged doubles of a file that two folders each adopted before they joined."""
    if not objects or objects[0].first.at == objects[-1].first.at:
        return objects
    revised = [each for each in objects if len(each.history) > 1]
    kept = {each.first.origin: each.first.at for each in (*reversed(objects), *revised)}
    return [o for o in objects if not o.first.origin or len(o.history) > 1 or o.first.at == kept[o.first.origin]]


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
