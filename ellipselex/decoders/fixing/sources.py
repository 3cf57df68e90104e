"""The masks from which changes are cut: SAM's, the regions' and those that the mask's own shape suggests."""

import math
from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import chain, product
from typing import NamedTuple

import cv2
import numpy as np

from ellipselex.arrays import Array, Box, Mask, Point, Shape
from ellipselex.base_scene import BaseScene
from ellipselex.boxes import box_intersections
from ellipselex.decoders.guided.candidates import regions
from ellipselex.decoders.guided.proposals import ProposalFacts, ProposalSource, sam_proposals
from ellipselex.decoders.guided.regions import merged_regions
from ellipselex.geometry import Patch, padded, window
from ellipselex.masks import SPECK_SHARE, pieces
from ellipselex.models.inference import detections, sam_encoding
from ellipselex.models.sam_prompts import EDGE_LOGIT, SamMasks, SamPrompt, distinct_masks

_LEVELS = (-4.0, -1.8, 1.8, 4.0)  # looser and tighter cuts of SAM's mask, which differ just where it is unsure
_SHARP_TOKENS, _WIDE_TOKENS, _NEAR_TOKENS = 36, 20, 14  # how finely SAM reads a prompt's window
_FAR_REGIONS = 40  # the last that were merged
_EDGE_PROMPTS = 14
_SMOOTHINGS = (0.05, 0.11, 0.22)  # radii, as shares of the square root of the mask's area
_MOST_PIECES = 8  # holes, and loose pieces
_PINHOLE = 0.001  # of the mask: a smaller hole or piece is offered only with the others like it
_NOTCH = 0.01  # of the mask: a smaller gap between it and the picture's border is a hole too
_HALF = 0.62
_REGIONS_SIDE = 240  # pixels to which a crop is reduced for finding its regions


class Origin(IntEnum):
    REGION = 0
    DETECTION = 1  # SAM's mask for a box of the detector
    POINT = 2  # SAM's mask for a point
    TRACING = 3  # SAM's mask for the mask's own box
    LEVEL = 4  # a looser or tighter cut of that
    EXTENSION = 5  # SAM's mask for a larger or smaller box
    SMOOTHING = 6  # the mask with its dents filled, or its bumps cut off; or half of a refused change
    PIECE = 7  # a hole or a loose piece, or all the small ones


class Source(NamedTuple):
    patch: Patch
    origin: Origin
    quality: float = 0.0  # SAM's score, how long a region lasted, or a smoothing's radius
    stability: float = 0.0
    detected: float = 0.0  # the detector's score
    doubt: float = 0.0  # for a change that was made, the odds before the answer that it was for the worse


def scene_sources(scene: BaseScene, *, with_sam: bool) -> list[Source]:
    """The regions of the whole picture, which make every place reachable, and SAM's proposals."""

    def compute() -> list[Source]:
        found = [Source(each.patch, Origin.REGION, life) for each, life in zip(*regions(scene), strict=True)]
        if not with_sam:
            return found
        scores = detections(scene, scene.models.detector)["scores"] if scene.models.detector else np.zeros(0)
        for patch, row in zip(*sam_proposals(scene), strict=True):
            facts = ProposalFacts(*row.tolist())
            if facts.source == ProposalSource.DETECTION:
                found.append(
                    Source(patch, Origin.DETECTION, facts.quality, facts.stability, scores[int(facts.detection)])
                )
            else:
                found.append(Source(patch, Origin.POINT, facts.quality, facts.stability))
        return found

    return scene.once(("fixing sources", with_sam), compute)


def near(sources: Sequence[Source], mask: Patch) -> list[Source]:
    """Those of a scene's sources that lie by a mask, and the largest regions, which cover the rest of the picture."""
    frame = np.array([padded(mask.box, 0.1 * max(mask.pixels.shape), mask.shape)])
    boxes = np.array([source.patch.box for source in sources]).reshape(-1, 4)
    kept = box_intersections(boxes, frame)[:, 0] > 0
    kept[np.flatnonzero([source.origin == Origin.REGION for source in sources])[-_FAR_REGIONS:]] = True
    return [sources[number] for number in np.flatnonzero(kept).tolist()]


def traced(scene: BaseScene, mask: Patch, on: Sequence[Point] = (), off: Sequence[Point] = ()) -> SamMasks:
    """SAM's masks for a mask's box, with points that are known to be on the object and off it."""
    around = padded(mask.box, 0.08 * max(mask.pixels.shape), mask.shape)
    prompt = SamPrompt(window=around, box=mask.box, points=(*deep_points(mask, 2), *on), background_points=tuple(off))
    return sam_encoding(scene).decode([prompt], side=_SHARP_TOKENS if max(mask.pixels.shape) > 200 else 24)[0]


def tracing_sources(tracing: SamMasks) -> list[Source]:
    mean = tracing.logits.mean(axis=0)
    levels = [Source(tracing.patch(mean, EDGE_LOGIT + level), Origin.LEVEL, 0.5, level / 4) for level in _LEVELS]
    return [*_found([tracing], Origin.TRACING), *levels]


def extensions(scene: BaseScene, mask: Patch) -> list[Source]:
    """SAM's masks for the mask's box with each side moved out and in, and for its inner points with no box."""
    box, points = np.array(mask.box, dtype=float), deep_points(mask, 3)
    outward = np.tile(box[2:] - box[:2], 2) * (-1, -1, 1, 1)
    boxes = [padded(tuple(box + outward * step), 0, mask.shape) for step in (*0.3 * np.eye(4), *-0.25 * np.eye(4))]
    prompts = [SamPrompt(window=each, box=each, points=points[:1]) for each in boxes]
    for reach, count in ((0.4, 3), (1.5, 1)):
        around = padded(mask.box, reach * max(mask.pixels.shape), mask.shape)
        prompts.append(SamPrompt(window=around, points=points[:count]))
    return list(_found(sam_encoding(scene).decode(prompts, side=_WIDE_TOKENS), Origin.EXTENSION))


def things_at(scene: BaseScene, points: Sequence[Point], reach: float) -> list[Source]:
    """SAM's masks of what lies at some points, seen close up."""
    prompts = [SamPrompt(window=(y - reach, x - reach, y + reach, x + reach), points=((y, x),)) for y, x in points]
    return list(_found(sam_encoding(scene).decode(prompts, side=_NEAR_TOKENS), Origin.POINT)) if prompts else []


def things_along(scene: BaseScene, mask: Patch) -> list[Source]:
    """SAM's masks of what lies just inside and just outside a mask's edge."""
    size = math.sqrt(np.count_nonzero(mask.pixels))
    frame, gap = padded(mask.box, 0.1 * size, mask.shape), max(0.05 * size, 1.5)
    inside = mask.within(frame)
    depths = (cv2.distanceTransform(side.view(np.uint8), cv2.DIST_L2, 3) for side in (inside, ~inside))
    rings = [np.argwhere(np.abs(depth - gap) < 1) + frame[:2] for depth in depths]
    return things_at(scene, [point for ring in rings for point in spread(ring, _EDGE_PROMPTS // 2)], 0.4 * size)


def regions_in(scene: BaseScene, box: Box, count: int) -> list[Source]:
    """The regions of a crop, at its own scale."""
    crop = scene.image[window(box)]
    size = crop.shape[1], crop.shape[0]
    zoom = min(_REGIONS_SIDE / math.sqrt(size[0] * size[1]), 1)
    small = cv2.resize(crop, [max(round(zoom * side), 1) for side in size], interpolation=cv2.INTER_AREA)
    patches, lives = merged_regions(np.asarray(small, dtype=np.uint8), count, cell_count=count)
    return [
        Source(_placed(patch, box, scene.shape), Origin.REGION, life)
        for patch, life in zip(patches, lives, strict=True)
    ]


def shape_sources(mask: Patch, step: float) -> list[Source]:
    """A mask's holes and loose pieces, and the mask without its dents or its bumps. `step` is a cell's side."""
    size = math.sqrt(np.count_nonzero(mask.pixels))
    frame = padded(mask.box, 2 * step, mask.shape)
    inside, found = mask.within(frame), []
    holes, hole_areas = pieces(~inside, connectivity=4)
    sides = holes[0], holes[:, 0], holes[-1], holes[:, -1]
    for side, is_border in zip(sides, np.equal(frame, (0, 0, *mask.shape)), strict=True):
        hole_areas[side[hole_areas[side] > is_border * _NOTCH * size**2]] = 0
    loose, loose_areas = pieces(inside)
    loose_areas[loose_areas.argmax()] = 0
    for labels, areas in ((holes, hole_areas), (loose, loose_areas)):
        specks = (areas > 0) & (areas < SPECK_SHARE * size**2)
        alone = areas > (_PINHOLE * size**2 if specks.sum() > 1 else 0)
        each = (labels == label for label in np.argsort(-areas)[: min(alone.sum(), _MOST_PIECES)])
        for piece in chain([specks[labels]] if specks.sum() > 1 else [], each):  # one answer can clear all specks
            found.append(Source(Patch.at(piece, *frame[:2], mask.shape), Origin.PIECE, float(labels is not loose)))
    zoom = min(2 / step, 1)
    small = cv2.resize(inside.view(np.uint8), [max(round(zoom * side), 1) for side in inside.shape[::-1]]).view(bool)
    for radius, fills in product(_SMOOTHINGS, (True, False)):
        smooth = Patch.of(_smoothed(small, max(radius * size * zoom, 1.5), fills=fills))
        if smooth.pixels.size:
            found.append(Source(_placed(smooth, frame, mask.shape), Origin.SMOOTHING, 5 * radius, float(fills)))
    return found


def halves(change: Patch) -> list[Source]:
    """A little over half of a change, from each end of its longer side. Accepting either overrules its refusal."""
    axis = int(change.pixels.shape[1] > change.pixels.shape[0])
    counts = np.expand_dims(change.pixels.sum(axis=1 - axis).cumsum() / change.pixels.sum(), 1 - axis)
    both = (
        Patch.at(change.pixels & side, *change.box[:2], change.shape) for side in (counts <= _HALF, counts > 1 - _HALF)
    )
    return [Source(half, Origin.SMOOTHING) for half in both if half.pixels.size]


def deep_points(patch: Patch, count: int) -> tuple[Point, ...]:
    """Points far apart and well inside a mask, the deepest first."""
    depth = cv2.distanceTransform(np.pad(patch.pixels, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    deep = np.argwhere(depth >= 0.6 * depth.max())
    return spread(deep + patch.box[:2], count, first=int(depth[tuple(deep.T)].argmax()))


def spread(points: Array, count: int, *, first: int = 0) -> tuple[Point, ...]:
    """Some of the points (N, 2), each the farthest from those before."""
    if not len(points):
        return ()
    chosen, points = [points[first]], points[:: 1 + len(points) // 500]
    while len(chosen) < min(count, len(points)):
        chosen.append(points[np.square(points[:, None] - chosen).sum(axis=2).min(axis=1).argmax()])
    return tuple((int(y), int(x)) for y, x in chosen)


def _found(results: Sequence[SamMasks], origin: Origin) -> Iterator[Source]:
    for masks in results:
        yield from (Source(patch, origin, score, stability) for patch, score, stability, _ in distinct_masks(masks))


def _smoothed(mask: Mask, radius: float, *, fills: bool) -> Mask:
    """A closing or an opening by a disc. Distance transforms take the same time for any radius."""
    margin = math.ceil(radius) + 2
    kept = np.pad(mask, margin) != fills  # a closing is an opening of the background
    core = cv2.distanceTransform(kept.view(np.uint8), cv2.DIST_L2, 5) > radius
    opened = kept & (cv2.distanceTransform((~core).view(np.uint8), cv2.DIST_L2, 5) <= radius + 1)
    return np.asarray(opened[margin:-margin, margin:-margin] != fills)


def _placed(patch: Patch, box: Box, shape: Shape) -> Patch:
    """A patch of a reduced crop, as one of the picture."""
    zoom = np.tile(np.subtract(box[2:], box[:2]) / patch.shape, 2)
    inner = padded(patch.box, 1, patch.shape)
    y0, x0, y1, x1 = np.round(inner * zoom).astype(int).tolist()
    level = cv2.resize(patch.within(inner).view(np.uint8) * np.uint8(255), (x1 - x0, y1 - y0))
    return Patch.at(level > 127, box[0] + y0, box[1] + x0, shape)
