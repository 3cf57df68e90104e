"""Turns a part, which is known only as cells, into a change of the mask's pixels."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from ellipselex.base_scene import BaseScene
from ellipselex.combining import joined, subtracted
from ellipselex.decoders.fixing.parts import Cut, Parts
from ellipselex.decoders.fixing.sources import Origin, deep_points, traced
from ellipselex.geometry import Patch, padded
from ellipselex.masks import pieces, without_small_pieces
from ellipselex.models.sam_prompts import distinct_masks

_ALIKE = 0.65  # the IoU from which a tracing is of the same change
_LARGE = 0.05  # of the mask: for a larger change, SAM also traces the whole object as it would then be
_SMOOTHING = 1.5  # pixels
_PINHOLE = 0.005  # of a change
_REACH = 0.12  # how far a tracing may move a change's edge, in square roots of its area


def with_change(parts: Parts, number: int) -> Patch:
    """The mask with a part added or taken away, along its source's own edge."""
    mask, source, adds = parts.grid.mask, parts.sources[parts.source[number]], bool(parts.is_missing[number])
    if source.origin == Origin.PIECE:
        return Patch.of(mask.mask() | source.patch.mask() if adds else mask.mask() > source.patch.mask())
    return _applied(mask, _pixels_of(parts, number), adds=adds)


def with_traced_change(scene: BaseScene, parts: Parts, number: int) -> Patch | None:
    """The same along SAM's close tracing of the change, since most sources are rough. None if it finds no such edge."""
    if parts.sources[parts.source[number]].origin in (Origin.TRACING, Origin.PIECE):
        return None
    rough = _pixels_of(parts, number)
    best = max(_tracings(scene, parts, number, rough), key=rough.iou, default=None) if rough.pixels.size else None
    return _applied(parts.grid.mask, best, adds=parts.is_missing[number]) if best and best.iou(rough) > _ALIKE else None


def _pixels_of(parts: Parts, number: int) -> Patch:
    grid, cut, box = parts.grid, parts.cut[number], parts.boxes[number]
    near = cv2.dilate(parts.cells([number])[0].view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)
    frame = padded(tuple(box.tolist()), 4 * grid.step + 0.1 * (box[2:] - box[:2]).max(), grid.mask.shape)
    # Blurring rounds the cells' corners, which show where the part is cut out of a longer difference.
    reach = cv2.blur(grid.pixels(near, frame).view(np.uint8) * np.uint8(255), (int(2 * grid.step) | 1,) * 2) > 100
    source, inside = parts.sources[parts.source[number]].patch.within(frame), grid.mask.within(frame)
    return Patch.at(reach & (source != (cut == Cut.KEEPS)) & (inside != (cut == Cut.ADDS)), *frame[:2], grid.mask.shape)


def _tracings(scene: BaseScene, parts: Parts, number: int, rough: Patch) -> Iterator[Patch]:
    """The change as SAM draws it as a thing of its own, and as the difference to the object that would result."""
    mask, adds = parts.grid.mask, bool(parts.is_missing[number])
    reach = _REACH * math.sqrt(np.count_nonzero(rough.pixels)) + 2
    frame = padded(rough.box, reach, mask.shape)
    near = cv2.distanceTransform((~rough.within(frame)).view(np.uint8), cv2.DIST_L2, 3) <= reach
    open_to_change = mask.within(frame) != adds
    for thing, *_ in distinct_masks(traced(scene, rough)):
        yield Patch.at(thing.within(frame) & open_to_change, *frame[:2], mask.shape)
    if parts.sizes[number] > _LARGE and (result := mask.difference(rough)).pixels.size:
        point = deep_points(rough, 1)
        for whole, *_ in distinct_masks(traced(scene, result, point if adds else (), () if adds else point)):
            yield Patch.at((whole.within(frame) == adds) & open_to_change & near, *frame[:2], mask.shape)


def _applied(mask: Patch, change: Patch, *, adds: bool) -> Patch:
    """The mask after a change, which is first rid of its fraying, its crumbs and the pinholes that it would leave."""
    frame = padded(change.box, 6, mask.shape)
    done, pixels = mask.within(frame) == adds, change.within(frame)
    beside = cv2.dilate(pixels.view(np.uint8), np.ones((5, 5), np.uint8)).view(bool)
    smooth = beside & (cv2.GaussianBlur((done | pixels).astype(np.float32), (0, 0), _SMOOTHING) > 0.5) & ~done
    if smooth.sum() > 0.8 * pixels.sum():  # or else it is a thin thing, which the blur would erase
        pixels = without_small_pieces(smooth)
    gaps, areas = pieces(np.pad(~(done | pixels), 1, constant_values=True), connectivity=4)
    areas[gaps[0, 0]] = 0
    is_pinhole = (
        np.isin(np.arange(len(areas)), gaps[1:-1, 1:-1][beside]) & (areas > 0) & (areas < _PINHOLE * pixels.sum())
    )
    part = Patch.at(pixels | is_pinhole[gaps[1:-1, 1:-1]], *frame[:2], mask.shape).mask()
    return Patch.of((joined if adds else subtracted)(mask.mask(), part))
