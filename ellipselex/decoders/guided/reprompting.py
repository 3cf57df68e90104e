"""Prompts the refiner again, for new masks in the boxes that the answers point to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ellipselex.arrays import Array, Box, Point, Shape
from ellipselex.base_scene import BaseScene
from ellipselex.boxes import box_areas
from ellipselex.decoders.base import Setup
from ellipselex.geometry import Ellipse, Patch, padded
from ellipselex.models.inference import sam_encoding
from ellipselex.models.sam_prompts import EDGE_LOGIT, SamMasks, SamPrompt, distinct_masks
from ellipselex.models.shaper import reshaped
from ellipselex.prompt import Prompt
from ellipselex.segmenters.prompted.grabcut import segment_grabcut
from ellipselex.segmenters.registry import segmenter

_MOST_POINTS = 3  # of each kind, the latest
_FILLED_AREAS, _FILLED_WEIGHTS = (1500, 8000), (1, 0.2)  # in a large box, SAM's own outline is the better one
_LEVEL_STEPS = (-1.8, 1.6)  # a looser and a tighter cut, which differ just where SAM is unsure


@dataclass(frozen=True)
class BoxPrompt:
    box: Array  # (4,)
    points: tuple[Point, ...] = ()
    background_points: tuple[Point, ...] = ()


def masks_for(setup: Setup, prompts: Sequence[BoxPrompt], *, sharp: bool) -> Iterator[tuple[Patch, float]]:
    """Masks for the prompts, each with a weight up to 1. `sharp` takes longer, for finer edges and more variants."""
    found = _by_sam(setup, prompts, sharp) if setup.refine == "sam" else _by_segmenter(setup, prompts[0], sharp)
    return ((patch, weight) for patch, weight in found if patch.pixels.size)


def _by_sam(setup: Setup, prompts: Sequence[BoxPrompt], sharp: bool) -> Iterator[tuple[Patch, float]]:
    for_sam = [
        SamPrompt(
            window=tuple(asked.box.tolist()),
            box=tuple(asked.box.tolist()),
            points=asked.points[-_MOST_POINTS:],
            background_points=asked.background_points[-_MOST_POINTS:],
        )
        for asked in prompts
    ]
    found = sam_encoding(setup.scene).decode(for_sam, side=None if sharp else 14)
    if setup.task == "label":  # labellers draw roughly, and a cut-out needs the real edge
        filled = reshaped(found, [prompt.window for prompt in for_sam])
        weights = np.interp(box_areas(np.array([asked.box for asked in prompts])), _FILLED_AREAS, _FILLED_WEIGHTS)
        yield from zip(map(SamMasks.patch, found, filled), weights.tolist(), strict=True)
    for masks in found:
        for patch, score, _, agreeing in distinct_masks(masks):
            yield patch, score**2 * (agreeing / 4) ** 0.5
        if sharp:
            mean = masks.logits.mean(axis=0)
            yield from ((masks.patch(mean, EDGE_LOGIT + step), 0.25) for step in _LEVEL_STEPS)


def _by_segmenter(setup: Setup, asked: BoxPrompt, sharp: bool) -> Iterator[tuple[Patch, float]]:
    scene = setup.scene
    box = padded(tuple(np.round(asked.box).tolist()), 0, scene.shape)
    prompt = Prompt(ellipse=Ellipse.in_box(box), points=asked.points, background_points=asked.background_points)
    yield from _plain_shapes(box, scene.shape)
    if setup.refine == "grabcut":
        # A dot may be a wrong answer, or lie right at the edge, so it marks only its own pixel.
        regions = segment_grabcut(scene, prompt, rounds=1, max_pixels=6000 if sharp else 2500, dab=0)
    else:
        regions = list(segmenter(setup.refine)(scene, prompt)) if setup.refine else []
    yield from ((region.patch, 0.7) for region in regions[:3])


def _plain_shapes(box: Box, shape: Shape) -> Iterator[tuple[Patch, float]]:
    """An ellipse, a rounded rectangle and two slanted ellipses, for objects that colour does not set apart."""
    ys, xs = (2 * (np.arange(side) + 0.5) / side - 1 for side in (box[2] - box[0], box[3] - box[1]))
    squares, products = ys[:, None] ** 2 + xs**2, ys[:, None] * xs
    yield Patch.at(squares <= 1, *box[:2], shape), 0.5
    yield Patch.at(squares**2 - 2 * products**2 <= 1, *box[:2], shape), 0.25
    for slant in (-0.6, 0.6):
        yield Patch.at(squares + 2 * slant * products <= 1 - slant**2, *box[:2], shape), 0.2


def tracings(scene: BaseScene, patch: Patch) -> list[Patch]:
    """SAM's candidate masks for a mask's box, in full detail."""
    prompt = SamPrompt(window=patch.box, box=patch.box, points=anchor(patch))
    [masks] = sam_encoding(scene).decode([prompt])
    return [masks.patch(logits) for logits in masks.logits]


def anchor(patch: Patch) -> tuple[Point, ...]:
    """The mask's deepest point, if it fills so little of its box that the box alone may mean something else."""
    if patch.pixels.mean() > 0.35:
        return ()
    depth = cv2.distanceTransform(np.pad(patch.pixels, 1).view(np.uint8), cv2.DIST_L1, 3)[1:-1, 1:-1]
    y, x = divmod(int(depth.argmax()), depth.shape[1])
    return ((patch.box[0] + y, patch.box[1] + x),)
