"""The COCO exports: `annotations.json`, the same with polygons, and a data set with its own images."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress

from ellipselex.coco.documents import SECTIONS, is_crowd
from ellipselex.coco.segmentations import NoMaskError, code_of
from ellipselex.files import Json
from ellipselex.run_lengths import patch_from_rle
from ellipselex.store.catalogue import merged
from ellipselex.store.exports.files import ExportFiles
from ellipselex.store.exports.polygons import along_edges
from ellipselex.store.exports.snapshot import ExportImage, Snapshot
from ellipselex.store.layout import BASE_TAG, TAG, VERSIONS
from ellipselex.store.objects import StoredObject
from ellipselex.store.records import encode_annotation, name_from


def coco_file(snapshot: Snapshot, *, polygons: bool = False) -> bytes:
    """The content of `annotations.json`. An image is left out if its name would lead to another picture."""
    document = _document(snapshot, [image.entry for image in snapshot.images if not image.is_replaced])
    if any(image.known.listed_as for image in snapshot.images):
        document["info"][TAG]["images"] = name_from(snapshot.folder, snapshot.root)
    lines = (
        _line(snapshot, each, image, _as_listed(each, image, polygons) if polygons or image.is_sideways else None)
        for each, image in snapshot.present.items()
        if not image.is_replaced
    )
    return _dumps(document, lines)


def write_coco_polygons(snapshot: Snapshot, files: ExportFiles) -> None:
    files.write("", coco_file(snapshot, polygons=True))


def write_coco_dataset(snapshot: Snapshot, files: ExportFiles) -> None:
    """Laid out as CVAT's own export, which Datumaro recognises."""
    entries, lines = [], []
    for image in files.labelled():
        if (name := files.add_image(image, "images/default")) and (shape := image.known.shape):
            # Other fields may tell of the labeller's folders, or of where the photograph was taken.
            entry = {field: value for field, value in image.entry.items() if field in ("id", "license")}
            entries.append(entry | {"file_name": name, "width": shape[1], "height": shape[0]})
            lines += [_line(snapshot, o, image, fields) for o, fields in image.upright_annotations(files.left_out)]
    files.write("annotations/instances_default.json", _dumps(_document(snapshot, entries), lines))


def _document(snapshot: Snapshot, images: list[Json]) -> Json:
    """With no annotations yet."""
    catalogue, entries = snapshot.catalogue, snapshot.catalogue.entries
    histories = [*entries["document"].values(), *entries["categories"].values(), *(i.entries for i in snapshot.known)]
    times = [*(each.saved_at for each in snapshot.objects), *(at for history in histories for at, _ in history)]
    licenses = {key: merged(history) for key, history in entries["licenses"].items()}
    return {
        "info": merged(entries["document"]["info"]) | {TAG: {"version": VERSIONS["output"], "saved_at": max(times)}},
        "licenses": [e | {"id": catalogue.id_of("licenses", key)} if "id" in e else e for key, e in licenses.items()],
        **merged(entries["document"]["extras"]),
        "images": images,
        "categories": list(snapshot.categories.values()),
        "annotations": [],
    }


def _as_listed(stored: StoredObject, image: ExportImage, polygons: bool) -> Json | None:
    """An annotation the same way up as its image is listed, and perhaps traced. None if it stays as it is stored."""
    fields, (height, width) = None, stored.drawn.shape
    if width == image.entry.get("height") != height == image.entry.get("width"):
        with suppress(NoMaskError):
            fields = image.known.redrawn(stored.drawn, (width, height))
    # A crowd stays a run-length code, as COCO has it, and so does a code that cannot be read.
    if polygons and isinstance((coded := fields or stored.fields).get("segmentation"), dict) and not is_crowd(coded):
        with suppress(NoMaskError):
            rings = along_edges(patch_from_rle(code_of(coded["segmentation"], (0, 0))))
            fields = coded | {"segmentation": [each.ravel().tolist() for each in rings]}
    return fields


def _line(snapshot: Snapshot, stored: StoredObject, image: ExportImage, fields: Json | None) -> bytes:
    """An annotation with its ids and tags. Text is joined, since parsing 100,000 would take seconds."""
    text, tags = encode_annotation(fields) if fields else stored.drawn.annotation, ""
    if len(stored.history) > 1:
        tags = f', "{TAG}": "{stored.id}", "{BASE_TAG}": ["{stored.labelled.at}", "{stored.drawn.at}"]'
    elif stored.first.source != "adopted":
        tags = f', "{TAG}": "{stored.id}"'
    ids = int(snapshot.annotation_ids[stored.id]), image.id, snapshot.categories[stored.category]["id"]
    return b'{"id": %d, "image_id": %d, "category_id": %d, %s%s}' % (*ids, memoryview(text)[1:-1], tags.encode())


def _dumps(document: Json, annotations: Iterable[bytes]) -> bytes:
    """One entry to a line, for editors and diffs. It is ASCII, since pycocotools reads in the locale's encoding."""
    lines = list[bytes]()
    for name, value in document.items():
        if name not in SECTIONS:
            entries = [json.dumps(value).encode()]
        elif entries := [*annotations] if name == "annotations" else [json.dumps(entry).encode() for entry in value]:
            entries[0] = b"[\n" + entries[0]
            entries[-1] += b"\n]"
        else:
            entries = [b"[]"]
        entries[0] = b"%s: %s" % (json.dumps(name).encode(), entries[0])
        lines += entries
    lines[0] = b"{\n" + lines[0]
    lines[-1] += b"\n}\n"
    if (content := b",\n".join(lines)).isascii():
        return content
    return re.sub(r"[^\0-\x7f]+", lambda match: json.dumps(match[0])[1:-1], content.decode()).encode()
