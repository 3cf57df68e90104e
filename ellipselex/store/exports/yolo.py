"""The YOLO export for segmentation, as Ultralytics reads it. Class numbers and the split never change."""

from collections import Counter
from functools import partial

from ellipselex.coco.documents import is_crowd
from ellipselex.coco.segmentations import has_outline
from ellipselex.files import Json
from ellipselex.store.exports.files import ExportFiles, Labels
from ellipselex.store.exports.polygons import as_one, outlined
from ellipselex.store.exports.snapshot import ExportImage, Snapshot
from ellipselex.store.objects import label_of
from ellipselex.store.records import ImageChange

_TRAIN_PER_VAL = 4


def number_for_yolo(snapshot: Snapshot) -> None:
    """Claims a class number for each new label, and a side of the split for each new image."""
    for key in sorted(snapshot.categories, key=lambda key: snapshot.categories[key]["id"]):
        snapshot.catalogue.id_of("classes", label_of(key), lowest=0)
    images = [image.known for image in snapshot.images if image.objects or image.known.finished]
    counts = Counter(image.split for image in images)
    sides = {value: image.split for image in images if image.split for value in image.hashes}  # copies share one
    # In the order of their keys, which spreads a series of like photographs over both sides.
    for image in sorted((image for image in images if not image.split), key=lambda image: image.key):
        if not (side := next(filter(None, map(sides.get, image.hashes)), None)):
            side = "val" if counts["train"] > _TRAIN_PER_VAL * counts["val"] else "train"
            counts[side] += 1
        image.split = side
        sides.update(dict.fromkeys(image.hashes, side))
        snapshot.catalogue.record.images.append(ImageChange(image.key, split=side))


def write_yolo(snapshot: Snapshot, files: ExportFiles) -> None:
    import yaml  # slow, and most exports do without

    classes, sides = snapshot.catalogue.ids["classes"], set()
    for image in files.labelled():
        side, source = image.known.split, [(classes[o.label], len(o.history), o.saved_at) for o in image.objects]
        labels = Labels(f"labels/{side}/{{}}.txt", source, partial(_labels, classes, image))
        if files.add_image(image, f"images/{side}", labels):
            sides.add(side)
    if len(sides) == 1:
        files.remarks.append(f"has only {sides.pop()} images; label another picture, as training needs train and val")
    names = {int(number): label for label, number in classes.items()}
    settings = {
        "train": "images/train",
        "val": "images/val",
        "names": {number: names.get(number, f"unused {number}") for number in range(max(names, default=-1) + 1)},
    }
    files.write("data.yaml", yaml.safe_dump(settings, sort_keys=False).encode())


def _labels(classes: dict[str, int | str], image: ExportImage, name: str, left_out: Counter[str]) -> bytes:
    annotations, shape, lines = list(image.upright_annotations(left_out)), image.known.shape or (0, 0), []
    left_out.update(filter(None, (_unfit(annotation) for _, annotation in annotations)))
    for stored, _, polygons, traced in outlined((each for each in annotations if not _unfit(each[1])), shape, left_out):
        shares = (as_one(polygons) + 0.5 * traced) / shape[::-1]  # Ultralytics rounds down to whole pixels
        lines.append(f"{classes[stored.label]}" + " %.6f" * shares.size % tuple(shares.ravel().tolist()) + "\n")
    return "".join(lines).encode()


def _unfit(annotation: Json) -> str | None:
    return "crowd" if is_crowd(annotation) else None if has_outline(annotation) else "no segmentation"
