"""The objects of a label image, in one pass over it however many they are."""

import numpy as np
from pycocotools import mask as coco_mask

from ellipselex.arrays import Array, Shape
from ellipselex.masks import pieces
from ellipselex_simulate.datasets.base import Target

_LEAST_PIXELS = 4  # of a piece that is an object


def targets_of(labels: Array) -> list[Target]:
    """One for each value but 0, which is its id."""
    shape = labels.shape[0], labels.shape[1]
    return [Target(str(value), "object", shape, counts) for value, counts in _codes(labels, 0, shape).items()]


def commonest_classes(objects: Array, classes: Array) -> dict[int, int]:
    """For each value in a map of objects, from a map of 16-bit classes. It counts by runs, which are few."""
    objects, classes = objects.ravel(), classes.ravel()
    starts = np.append(0, np.flatnonzero((objects[1:] != objects[:-1]) | (classes[1:] != classes[:-1])) + 1)
    values, numbers = np.unique(objects[starts], return_inverse=True)
    pairs, which = np.unique(numbers << 16 | classes[starts], return_inverse=True)
    areas = np.bincount(which, np.diff(starts, append=objects.size))
    pairs = pairs[np.lexsort((-pairs, areas))]  # so the last of an object's is its largest class, and the lowest such
    return dict(zip(values[pairs >> 16].tolist(), (pairs & 0xFFFF).tolist(), strict=True))


def pieces_of(target: Target, category: str) -> list[Target]:
    """Its connected pieces, without specks."""
    patch = target.patch()
    labels, areas = pieces(patch.pixels)
    top, left, bottom, _ = patch.box
    codes = _codes(np.pad(labels, ((top, target.shape[0] - bottom), (0, 0))), left, target.shape)
    least = min(_LEAST_PIXELS, areas.max())
    return [
        Target(f"{target.id}.{label}", category, target.shape, counts)
        for label, counts in codes.items()
        if areas[label] >= least
    ]


def _codes(columns: Array, left: int, shape: Shape) -> dict[int, str]:
    """Each value's run-length code, from an image's whole columns that begin at `left`."""
    flat = columns.ravel(order="F")
    edges = np.concatenate([[0], np.flatnonzero(flat[1:] != flat[:-1]) + 1, [flat.size]])
    runs = np.flatnonzero(flat[edges[:-1]])
    runs = runs[np.argsort(flat[edges[runs]], kind="stable")]
    values, firsts = np.unique(flat[edges[runs]], return_index=True)
    spans = np.column_stack([edges[runs], edges[runs + 1]]) + left * shape[0]
    codes = {}
    for value, own in zip(values.tolist(), np.split(spans, firsts[1:]), strict=False):
        counts = np.trim_zeros(np.diff(own.ravel(), prepend=0, append=shape[0] * shape[1]), "b").tolist()
        codes[value] = coco_mask.frPyObjects({"size": list(shape), "counts": counts}, *shape)["counts"].decode("ascii")
    return codes
