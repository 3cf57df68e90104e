"""The LabelMe export: each image, with a JSON file of polygons beside it."""

import json
from collections import Counter
from functools import partial

import numpy as np

from ellipselex.coco.documents import is_crowd
from ellipselex.coco.segmentations import has_outline
from ellipselex.store.exports.files import ExportFiles, Labels
from ellipselex.store.exports.polygons import outlined
from ellipselex.store.exports.snapshot import ExportImage, Snapshot

LABELME_VERSION = "5.0.1"  # of the files; LabelMe warns of another major version than its own


def write_labelme(snapshot: Snapshot, files: ExportFiles) -> None:
    for image in files.labelled():
        source = [(snapshot.annotation_ids[each.id], len(each.history), each.saved_at) for each in image.objects]
        files.add_image(image, labels=Labels("{}.json", source, partial(_labelme_file, snapshot, image)))


def _labelme_file(snapshot: Snapshot, image: ExportImage, name: str, left_out: Counter[str]) -> bytes:
    shapes, (height, width) = [], image.known.shape or (0, 0)
    for stored, annotation, polygons, _ in outlined(image.upright_annotations(left_out), (height, width), left_out):
        kind = "polygon" if has_outline(annotation) else "rectangle"
        flags = {"iscrowd": True} if is_crowd(annotation) else {}
        common = {"group_id": snapshot.annotation_ids[stored.id], "shape_type": kind, "flags": flags}
        for points in polygons:
            corners = points if kind == "polygon" else np.array([points.min(axis=0), points.max(axis=0)])
            shapes.append({"label": stored.label, "points": corners.tolist(), **common})
    about = {"imagePath": name, "imageData": None, "imageHeight": height, "imageWidth": width}
    return json.dumps({"version": LABELME_VERSION, "flags": {}, "shapes": shapes, **about}).encode() + b"\n"
