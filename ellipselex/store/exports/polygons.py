"""Traces a mask as polygons that fill exactly its pixels again. Points are (x, y).

COCO, LabelMe and YOLO have no holes, so each hole is joined to its piece's outline by a cut of no width.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import TypeAlias

import cv2
import numpy as np

from ellipselex.arrays import Array, Shape
from ellipselex.coco.segmentations import NoMaskError, code_of, outline_of, polygons_of
from ellipselex.files import Json
from ellipselex.geometry import Patch
from ellipselex.run_lengths import patch_from_rle
from ellipselex.store.objects import StoredObject

Links: TypeAlias = dict[int, list[tuple[int, int, int]]]  # by ring: its point, another ring, and that one's point


def outlined(
    annotations: Iterable[tuple[StoredObject, Json]], shape: Shape, left_out: Counter[str]
) -> Iterator[tuple[StoredObject, Json, list[Array], bool]]:
    """Adds to each object and its annotation a polygon for each piece, and whether those were traced from a mask."""
    for stored, annotation in annotations:
        try:
            if (outline := outline_of(annotation)) and isinstance(outline, list):
                yield stored, annotation, [np.clip(each, 0, shape[::-1]) for each in polygons_of(outline, shape)], False
            elif tuple((code := code_of(outline, shape))["size"]) == shape:
                yield stored, annotation, through_centres(patch_from_rle(code)), True
            else:
                raise NoMaskError("mask and image differ in size")
        except NoMaskError as reason:
            left_out[str(reason)] += 1


def through_centres(patch: Patch) -> list[Array]:
    """One polygon for each piece, for readers that fill the pixels of the outline too, as OpenCV and Pillow do."""
    top, left = patch.box[:2]
    return [_corners(ring) + np.array([left, top]) for ring in _pieces(patch.pixels.astype(np.uint8))]


def along_edges(patch: Patch) -> list[Array]:
    """One polygon for each piece, for readers that fill the pixels whose centres are inside, as pycocotools does."""
    top, left = patch.box[:2]
    # At twice the size, each pixel of the outline touches just one corner of the original's pixels.
    doubled = patch.pixels.astype(np.uint8).repeat(2, axis=0).repeat(2, axis=1)
    return [_corners((ring + 1) // 2) + np.array([left, top]) for ring in _pieces(doubled)]


def as_one(polygons: list[Array]) -> Array:
    """Several pieces as one polygon, which crosses between them by the shortest lines there are (Prim's tree)."""
    if len(polygons) == 1:
        return polygons[0]
    from scipy.spatial import KDTree

    points, owners = np.concatenate(polygons), np.repeat(np.arange(len(polygons)), list(map(len, polygons)))
    starts = np.searchsorted(owners, np.arange(len(polygons)))
    gaps, nearest = np.full(len(points), np.inf), np.zeros(len(points), dtype=int)
    links: Links = defaultdict(list)
    waiting, latest = np.flatnonzero(owners != 0), 0
    while waiting.size:
        distances, indices = KDTree(polygons[latest]).query(points[waiting])
        closer = distances < gaps[waiting]
        gaps[waiting[closer]], nearest[waiting[closer]] = (
            distances[closer],
            starts[latest] + np.asarray(indices)[closer],
        )
        point = waiting[gaps[waiting].argmin()]
        parent, latest = int(owners[nearest[point]]), int(owners[point])
        links[parent].append((nearest[point] - starts[parent], latest, point - starts[latest]))
        waiting = waiting[owners[waiting] != latest]
    return _spliced(polygons, links, 0)


def _pieces(pixels: Array) -> list[Array]:
    contours, tree = cv2.findContours(pixels, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    rings = [contour.reshape(-1, 2) for contour in contours]
    is_hole = [bool(parent >= 0) for parent in tree[0, :, 3]] if rings else []
    links = _cuts(pixels, rings, is_hole) if any(is_hole) else {}
    return [_spliced(rings, links, index) for index, hole in enumerate(is_hole) if not hole]


def _cuts(pixels: Array, rings: list[Array], is_hole: list[bool]) -> Links:
    """From the top of each hole straight up to the next ring. It runs inside the mask, so drawing it does no harm."""
    tops = [int(ring[:, 1].argmin()) for ring in rings]
    ends: dict[tuple[int, int], list[int]] = defaultdict(list)
    is_end = np.zeros(pixels.shape, dtype=bool)
    for hole in np.flatnonzero(is_hole).tolist():
        x, y = rings[hole][tops[hole]].tolist()
        gaps = np.flatnonzero(pixels[:y, x] == 0)
        y = int(gaps[-1]) + 1 if gaps.size else 0
        ends[x, y].append(hole)
        is_end[y, x] = True
    links: Links = defaultdict(list)
    # Where rings share a pixel, the highest takes the cut, so that no holes are linked in a circle.
    for index in sorted(range(len(rings)), key=lambda index: (rings[index][tops[index], 1], is_hole[index])):
        ring = rings[index]
        for point in np.flatnonzero(is_end[ring[:, 1], ring[:, 0]]).tolist():
            links[index] += [(point, hole, tops[hole]) for hole in ends.pop(tuple(ring[point].tolist()), [])]
    return links


def _spliced(rings: list[Array], links: Links, first: int) -> Array:
    """One way round a ring that also goes over each link, round the ring at its end, and back."""
    parts = []
    stack: list[Array | tuple[int, int]] = [(first, 0)]
    while stack:
        if not isinstance(step := stack.pop(), tuple):
            parts.append(step)
            continue
        index, start = step
        count, done = len(rings[index]), 0
        closed = rings[index][(start + np.arange(count + 1)) % count]
        steps: list[Array | tuple[int, int]] = []
        for at, other, entry in sorted(((at - start) % count, *end) for at, *end in links.get(index, [])):
            steps += [closed[done : at + 1], (other, entry)]
            done = at
        stack += reversed([*steps, closed[done:]])
    return np.concatenate(parts)[:-1]


def _corners(ring: Array) -> Array:
    """Without the points where it goes straight on, but with the three that every reader wants."""
    moved = ring[(ring != np.roll(ring, 1, axis=0)).any(axis=1)]
    heading = np.sign(moved - np.roll(moved, 1, axis=0))  # every step is level, upright or diagonal
    corners = moved[(heading != np.roll(heading, -1, axis=0)).any(axis=1)] if len(moved) else ring[:1]
    return corners if len(corners) >= 3 else corners[[0, -1, -1]]
