"""The masks that SAM proposes before any answer: for the detector's boxes, and for grids of points."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import IntEnum
from itertools import chain
from typing import NamedTuple

import numpy as np

from ellipselex.arrays import Array, FloatBox
from ellipselex.base_scene import BaseScene
from ellipselex.geometry import Patch
from ellipselex.models.hub import fetch_models
from ellipselex.models.inference import detections, sam_encoding, stored
from ellipselex.models.sam_prompts import SamMasks, SamPrompt, distinct_masks, point_grid, stability
from ellipselex.models.shaper import reshaped
from ellipselex.panoramas import section_around, section_count, section_shape

_DETECTIONS, _WIDE_POINTS, _NEAR_POINTS = 60, 24, 40  # prompts for each section of the picture
_NEAR_WINDOWS = 3.5  # so many windows of a near point span a section, on each axis


class ProposalSource(IntEnum):
    REGION = 0
    DETECTION = 1
    WIDE_POINT = 2  # prompted with a whole section in view, for large objects
    NEAR_POINT = 3  # prompted close up, for small ones


class ProposalFacts(NamedTuple):
    source: ProposalSource
    quality: float  # SAM's score
    stability: float
    agreeing: int  # how many of SAM's four candidate masks it stands for
    detection: int = -1
    reshaped: bool = False


def sam_proposals(scene: BaseScene) -> tuple[list[Patch], Array]:
    """The masks, and a row of `ProposalFacts` for each."""
    return stored_proposals(scene, "proposals 6", lambda: chain(_from_detections(scene), _from_points(scene)))


def stored_proposals(
    scene: BaseScene, key: str, propose: Callable[[], Iterable[tuple[Patch, ProposalFacts]]]
) -> tuple[list[Patch], Array]:
    """What `propose` gives, as masks and rows of facts. The scene and the disk cache keep it under `key`."""
    folders = list(fetch_models(scene.models).values())
    arrays = scene.once((key, *folders), lambda: stored(scene, key, folders, lambda: _packed(propose())))
    patches, used = [], 0
    for y0, x0, y1, x1 in arrays["boxes"].tolist():
        pixels = np.unpackbits(arrays["bits"][used:], count=(y1 - y0) * (x1 - x0)).view(bool)
        patches.append(Patch((y0, x0, y1, x1), pixels.reshape(y1 - y0, x1 - x0), scene.shape))
        used += math.ceil(pixels.size / 8)
    return patches, arrays["facts"]


def _packed(proposals: Iterable[tuple[Patch, ProposalFacts]]) -> dict[str, Array]:
    """The proposals as the cache stores them. Each mask is packed as it comes, since a panorama has thousands."""
    found = [(np.packbits(patch.pixels), patch.box, facts) for patch, facts in proposals]
    return {
        "bits": np.concatenate([np.zeros(0, dtype=np.uint8), *(bits for bits, _, _ in found)]),
        "boxes": np.array([box for _, box, _ in found], dtype=np.int32),
        "facts": np.array([facts for _, _, facts in found], dtype=np.float32).reshape(-1, len(ProposalFacts._fields)),
    }


def _from_detections(scene: BaseScene) -> Iterator[tuple[Patch, ProposalFacts]]:
    if scene.models.detector:
        best = detections(scene, scene.models.detector)["boxes"][: _DETECTIONS * section_count(scene.shape)]
        yield from masks_in_boxes(scene, [tuple(box) for box in best.tolist()])


def masks_in_boxes(scene: BaseScene, boxes: Sequence[FloatBox]) -> Iterator[tuple[Patch, ProposalFacts]]:
    """The shaper's mask and SAM's for each box, whose number is the facts' `detection`."""
    found = seen_in_boxes(scene, boxes)
    for number, (masks, logits) in enumerate(zip(found, reshaped(found, boxes), strict=True)):
        if (patch := masks.patch(logits)).pixels.size:
            yield (
                patch,
                ProposalFacts(
                    ProposalSource.DETECTION, masks.scores.max(), stability(logits), 4, number, reshaped=True
                ),
            )
        yield from (
            (each[0], ProposalFacts(ProposalSource.DETECTION, *each[1:], number)) for each in distinct_masks(masks)
        )


def seen_in_boxes(scene: BaseScene, boxes: Sequence[FloatBox]) -> list[SamMasks]:
    return sam_encoding(scene).decode([SamPrompt(window=box, box=box) for box in boxes], side=14)


def _from_points(scene: BaseScene) -> Iterator[tuple[Patch, ProposalFacts]]:
    shape, sections = scene.shape, section_count(scene.shape)
    down, across = (side / (2 * _NEAR_WINDOWS) for side in section_shape(shape))
    wide = [
        SamPrompt(window=section_around((y, x, y, x), shape), points=((y, x),))
        for y, x in point_grid(_WIDE_POINTS * sections, shape)
    ]
    near = [
        SamPrompt(window=(y - down, x - across, y + down, x + across), points=((y, x),))
        for y, x in point_grid(_NEAR_POINTS * sections, shape)
    ]
    for source, prompts, side in ((ProposalSource.WIDE_POINT, wide, 20), (ProposalSource.NEAR_POINT, near, 14)):
        for masks in sam_encoding(scene).decode(prompts, side=side):
            yield from ((each[0], ProposalFacts(source, *each[1:])) for each in distinct_masks(masks, first=1))
