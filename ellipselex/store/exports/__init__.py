"""The exports, one module to a format. They change no object, and record only ids, hashes and files' places."""

from pathlib import Path

from ellipselex.coco.documents import NotCocoError, content_of
from ellipselex.files import holds, shown, stamp, write_atomically
from ellipselex.memory import collector_paused
from ellipselex.store.coco_import import import_edits, keep_copy
from ellipselex.store.exports.coco import coco_file, write_coco_dataset, write_coco_polygons
from ellipselex.store.exports.files import ExportFiles
from ellipselex.store.exports.labelme import write_labelme
from ellipselex.store.exports.pngs import restore_pngs
from ellipselex.store.exports.snapshot import Snapshot
from ellipselex.store.exports.yolo import number_for_yolo, write_yolo
from ellipselex.store.index import Index
from ellipselex.store.layout import ANNOTATIONS
from ellipselex.store.records import short_hash

_WRITERS = {
    "coco-polygons": write_coco_polygons,
    "coco-dataset": write_coco_dataset,
    "labelme": write_labelme,
    "yolo": write_yolo,
}


class EditedError(Exception):
    """Someone has changed `annotations.json` since it was last imported."""


@collector_paused()
def export(index: Index, formats: list[str], images: Path | None) -> None:
    """Imports any edits to `annotations.json` and replaces it, and then writes the other formats."""
    seen = stamp(path := index.folder / ANNOTATIONS)
    try:
        import_edits(index, images)
    except NotCocoError as error:
        index.warn(f"{error}. It could not be read, and is kept as {keep_copy(index.folder, content_of(path)).name}")

    def check_unedited() -> None:
        if stamp(path) != seen:
            raise EditedError

    snapshot = Snapshot(index, images)
    if "yolo" in formats:
        number_for_yolo(snapshot)
    content, record = coco_file(snapshot), snapshot.catalogue.record
    # The record comes first, so that no one takes the file for an edited one, even after a kill.
    record.files = [f"exported {short_hash(content)}"]
    if record.files[0] not in snapshot.catalogue.files or record.ids or record.entries or record.images:
        index.add(record)
    if not holds(path, content):
        write_atomically(path, content, last_look=check_unedited)
        index.note_seen(str(stamp(path)))
    restore_pngs(snapshot, index)
    _warn_of_missing(snapshot, index)
    for name in (name for name in formats if name != "coco"):
        with ExportFiles(index, snapshot, name).writing() as files:
            _WRITERS[name](snapshot, files)


def _warn_of_missing(snapshot: Snapshot, index: Index) -> None:
    missing = [image for image in snapshot.images if image.objects and not image.path]
    for what, images in {
        "lists pictures that cannot be found": [i for i in missing if i.known.hashes and not i.is_replaced],
        "leaves out the objects of pictures whose files now hold other pixels": [i for i in missing if i.is_replaced],
    }.items():
        if images:
            example = shown(images[0].known.last_path(snapshot.folder))
            remedy = "If they were moved, export with --images and their folder"
            index.warn(f"{ANNOTATIONS} {what}: {len(images):,}, such as {example}. {remedy}")
