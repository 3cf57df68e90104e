"""Matches the annotations of one image in a COCO file with the objects there, and finds what changed in them.

An annotation is matched by our own field, or else by its IoU. With no match it is a new object. An outline is unchanged
if it was only traced again, within a pixel and perhaps without its holes, or reduced to its box.
"""

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Hashable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import cv2
import msgspec
import numpy as np
from pycocotools import mask as coco_mask

from ellipselex.arrays import Shape
from ellipselex.coco.segmentations import NoMaskError, box_of, code_of, geometry_of_code, has_outline, outline_of
from ellipselex.files import Json
from ellipselex.run_lengths import patch_from_rle
from ellipselex.store.catalogue import new_fields, without
from ellipselex.store.images import KnownImage
from ellipselex.store.layout import BASE_TAG, TAG
from ellipselex.store.objects import NOT_STORED, StoredObject, label_of
from ellipselex.store.records import Revision, Time, encode_annotation, later

# The least IoU at which two annotations are one object. A person and their coat may overlap by more than the first.
_WITH_THE_SAME_LABEL, _WITH_THE_SAME_ID_TOO, _WITH_ANOTHER_LABEL = 0.5, 0.25, 0.85
_GEOMETRY = "segmentation", "area", "bbox"
_OBJECT_ID = re.compile("[0-9a-f]{12}")
_NEIGHBOURS = np.ones((3, 3), np.uint8)


@dataclass(eq=False)
class Outline:
    """An annotation's geometry."""

    fields: Json
    shape: Shape

    @cached_property
    def text(self) -> bytes:
        """Equal for equal geometry."""
        return msgspec.json.encode(outline_of(self.fields), order="sorted")

    @cached_property
    def code(self) -> Json | None:
        with suppress(NoMaskError):
            return code if tuple((code := code_of(outline_of(self.fields), self.shape))["size"]) == self.shape else None
        return None

    @cached_property
    def box(self) -> list[float]:
        """Left, top, width and height."""
        if self.code:
            return coco_mask.toBbox(self.code).tolist()
        with suppress(msgspec.ValidationError):  # a tool may shrink a thin object's box to no width
            return list(msgspec.convert(self.fields.get("bbox"), tuple[float, float, float, float]))
        return [0, 0, 0, 0]

    def is_rewritten(self, original: "Outline", *, by_tool: bool) -> bool:
        """Whether this is the original written again: as a box, or as polygons within a pixel, perhaps with no holes.

        Unless another tool wrote the file, any change to a polygon is an edit.
        """
        if self.text == original.text or (self.code and self.code == original.code):
            return True
        if not (self.code and original.code and has_outline(self.fields)):
            is_near = all(abs(one - other) <= 2 for one, other in zip(self.box, original.box, strict=True))
            return is_near and has_outline(original.fields) and any(self.box)
        is_polygon, was_polygon = (isinstance(each.fields.get("segmentation"), list) for each in (self, original))
        if not has_outline(original.fields) or not ((is_polygon and by_tool) or is_polygon != was_polygon):
            return False
        patches = patch_from_rle(self.code), patch_from_rle(original.code)
        (top, left), (bottom, right) = np.min([p.box[:2] for p in patches], 0), np.max([p.box[2:] for p in patches], 0)
        mine, exact = (each.within((top - 1, left - 1, bottom + 1, right + 1)).view(np.uint8) for each in patches)
        outer = cv2.findContours(exact, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        return any(
            (cv2.erode(mask, _NEIGHBOURS) <= mine).all() and (mine <= cv2.dilate(mask, _NEIGHBOURS)).all()
            for mask in (exact, cv2.drawContours(exact.copy(), outer, -1, (1,), cv2.FILLED))
        )

    def overlap(self, other: "Outline") -> float:
        """The IoU of the masks, or of the boxes if either has no mask."""
        of_boxes = float(coco_mask.iou([self.box], [other.box], [0])[0, 0])
        if of_boxes and self.code and other.code and has_outline(self.fields) and has_outline(other.fields):
            return float(coco_mask.iou([self.code], [other.code], [0])[0, 0])
        return of_boxes


class Incoming(Outline):
    """An annotation of the file that is being imported."""

    def __init__(self, fields: Json, shape: Shape, category: str) -> None:
        super().__init__(fields, shape)
        self.id, self.category, self.label = fields.get("id"), category, label_of(category)
        # The object that it was exported from and, if that had been revised, when its label and outline were set.
        self.tag = tag if isinstance(tag := fields.get(TAG), str) and _OBJECT_ID.fullmatch(tag) else None
        self.base = ["", ""]
        if self.tag and BASE_TAG in fields:
            with suppress(msgspec.ValidationError, ValueError):
                self.base = [later(at, 0) for at in msgspec.convert(fields[BASE_TAG], tuple[Time, Time])]


class Existing:
    """An object of the output folder with its id in our exports, and every label and outline that it has had."""

    def __init__(self, stored: StoredObject, id: object, image: KnownImage, shape: Shape) -> None:
        self.stored, self.id = stored, id
        self.labels = {label_of(each.category) for each in stored.history if each.category}
        self.was_untagged = stored.first.source == "adopted"  # as it is exported until it changes
        self.outlines: dict[Outline, Revision] = {}  # drawn on `shape`, as the file's are
        # The present one comes last, even if an earlier one was finished after it.
        for revision in sorted((r for r in stored.history if r.annotation), key=lambda each: each is stored.drawn):
            with suppress(NoMaskError):
                self.outlines[Outline(image.redrawn(revision, shape), shape)] = revision


def match(
    incoming: list[Incoming], existing: list[Existing], known_ids: Container[str], *, ids_are_ours: bool
) -> dict[Incoming, Existing]:
    """Pairs each annotation with at most one object, by the strongest sign first.

    A numeric id alone counts only in our own export, since many tools number all annotations afresh.
    """
    pairs: dict[Incoming, Existing] = {}
    free = dict.fromkeys(sorted(existing, key=lambda old: old.stored.removed))

    def pair(new: Incoming, old: Existing) -> None:
        if new not in pairs and old in free:
            pairs[new] = old
            del free[old]

    def pair_equal(key: Callable[[Incoming], Hashable], keys: Callable[[Existing], Iterable[Hashable]]) -> None:
        table = defaultdict(list)
        for old in free if len(pairs) < len(incoming) else ():
            for each in keys(old):
                table[each].append(old)
        for new in incoming if table else ():
            for old in sorted(table[key(new)], key=lambda old: (old.id != new.id, new.label not in old.labels)):
                # An annotation with another tag is another folder's object, whose records may yet arrive.
                if new.tag in (None, old.stored.id) or old.was_untagged:
                    pair(new, old)

    pair_equal(lambda new: (new.tag, new.text), lambda old: ((old.stored.id, o.text) for o in old.outlines))
    pair_equal(lambda new: new.tag, lambda old: [old.stored.id])
    for new in incoming:
        if new not in pairs and new.tag in known_ids:  # it was pasted from another annotation, tag and all
            new.tag, new.base = None, ["", ""]
    pair_equal(
        lambda new: (new.label, new.text),
        lambda old: ((label, outline.text) for label in old.labels for outline in old.outlines),
    )
    rest = [new for new in incoming if new not in pairs and new.tag is None]
    scores = [(_likeness(new, old), new, old) for new, old in _neighbours(rest, list(free))]
    for score, new, old in sorted(scores, key=lambda scored: -scored[0]):
        if score:
            pair(new, old)
    if ids_are_ours:  # it was redrawn altogether
        pair_equal(
            lambda new: new.tag or (repr(new.id), new.label),
            lambda old: [(repr(old.id), old.stored.label)] if old.was_untagged and not old.stored.removed else [],
        )
    return pairs


def _neighbours(incoming: list[Incoming], existing: list[Existing]) -> list[tuple[Incoming, Existing]]:
    """The pairs whose boxes nearly touch, or that have one id. Comparing all masks would take minutes in a crowd."""
    versions = [(old, outline.box) for old in existing for outline in old.outlines] if incoming else []
    if not versions:
        return []
    grown = np.array([new.box for new in incoming]) + np.array([-2, -2, 4, 4])
    touching = coco_mask.iou(
        grown, np.array([box for _, box in versions]) + np.array([0, 0, 1, 1]), [0] * len(versions)
    )
    by_id = {repr(old.id): old for old in existing}
    pairs = [(incoming[row], versions[column][0]) for row, column in np.argwhere(touching).tolist()]
    return list(dict.fromkeys([*pairs, *((new, by_id[repr(new.id)]) for new in incoming if repr(new.id) in by_id)]))


def _likeness(new: Incoming, old: Existing) -> float:
    """Higher for a likelier pair, and 0 for two objects."""
    same_label, same_id = new.label in old.labels, new.id == old.id
    overlap = max((new.overlap(outline) for outline in old.outlines), default=0)
    if any(new.is_rewritten(outline, by_tool=True) for outline in old.outlines):
        return 2 + same_label + 0.2 * overlap + 0.01 * same_id - 0.5 * old.stored.removed
    if same_id and (box := box_of(new.fields)) and any(box == box_of(o.fields) for o in old.outlines):
        return 1.9  # its outline was redrawn by hand, and its box left as it was
    if old.stored.removed:  # someone has drawn it afresh, and their work must not vanish with it
        return 0
    least = _WITH_ANOTHER_LABEL if not same_label else _WITH_THE_SAME_ID_TOO if same_id else _WITH_THE_SAME_LABEL
    return overlap + 0.5 * same_label + 0.1 * same_id if overlap >= least else 0


def revise(old: Existing, new: Incoming, remarks: Counter[str], exported_at: str | None) -> Iterator[Revision]:
    """The revisions that hold what someone changed.

    A value that the object has had since the file was exported is no change: the file is only an old copy.
    `exported_at` is None unless the file is our export with our fields, and empty if it does not give its time.
    """
    is_export = exported_at is not None
    stored, (labelled_at, drawn_at) = old.stored, new.base
    labels = [(each.at, {"label": label_of(each.category)}) for each in stored.history if each.category]
    if new_fields({"label": new.label}, labels, labelled_at):
        since = labelled_at or exported_at
        if since and any(each.at > since and each.category and each.source == "saved" for each in stored.history[1:]):
            remarks["edited labels of objects that were relabelled since, whose later labels stay"] += 1
        else:
            at = _time(old, labelled_at, new.category.encode(errors="replace"), parity=1)
            yield Revision(stored.id, stored.first.image, at, "edited", category=new.category)
    if not old.outlines:
        return
    current, stem = [*old.outlines][-1], stored.drawn.stem
    # Other tools work out `area` and `bbox` afresh, and set `iscrowd` on any run-length code.
    by_hand = ("area", "bbox", "iscrowd") if is_export and new.text == current.text else ()
    ignored = {*NOT_STORED, *_GEOMETRY, "iscrowd", "original_id"}.difference(by_hand)
    fields = new_fields(
        without(new.fields, *ignored), [(each.at, o.fields) for o, each in old.outlines.items()], drawn_at
    )
    if _is_redrawn(new, old, drawn_at, remarks, by_tool=not is_export):
        fields |= _new_geometry(new, current)
        stem = stem and f"{stem.rpartition('-v')[0]}-v{stored.revision + 1}"
    if fields:
        text = encode_annotation(current.fields | fields)
        at = _time(old, drawn_at, bytes(text), parity=0)
        yield Revision(stored.id, stored.first.image, at, "edited", annotation=text, shape=new.shape, stem=stem)


def _time(old: Existing, base: str, edit: bytes, *, parity: int) -> str:
    """An edit is dated just after the revision that it was made on, and not by the clock.

    So two computers that import it write the same revision, and what either has done since still holds. A file may be
    synced ahead of the record that it stems from, and then its `base` is that revision.
    """
    is_ahead = base and all(each.at != base for each in old.stored.history)
    return later(base if is_ahead else old.stored.saved_at, 2 + zlib.crc32(edit) % 100 * 2 + parity)


def _is_redrawn(outline: Outline, old: Existing, since: str, remarks: Counter[str], *, by_tool: bool) -> bool:
    """Whether an outline is to replace the object's. A mere box never does, nor an edit of an outdated outline."""
    start = max((number for number, each in enumerate(old.outlines.values()) if each.at <= since), default=0)
    versions = [*old.outlines][start:]
    if any(outline.is_rewritten(version, by_tool=by_tool) for version in versions):
        return False
    if has_outline(versions[-1].fields) and not (has_outline(outline.fields) and outline.code):
        remarks["outlines that are malformed or mere boxes, which replace no mask"] += 1
        return False
    overlaps = [outline.overlap(version) for version in versions]
    revisions = enumerate(map(old.outlines.__getitem__, versions))
    mended = max((number for number, each in revisions if each.source == "saved" and not each.completes), default=0)
    is_outdated = max(overlaps[:mended], default=0) > max(overlaps[mended:])
    remarks["edited outlines of objects that were mended since, whose mended masks stay"] += is_outdated
    return not is_outdated


def _new_geometry(outline: Outline, before: Outline) -> Json:
    """Someone who redraws an outline by hand leaves `area` and `bbox` as they were, so those are worked out."""
    given = {name: outline.fields[name] for name in _GEOMETRY if outline.fields.get(name) is not None}
    measured = without(geometry_of_code(outline.code), "segmentation") if outline.code else {}
    return measured | {name: value for name, value in given.items() if value != before.fields.get(name)}
