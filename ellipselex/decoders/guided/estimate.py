"""Turns the belief into one mask."""

import cv2
import numpy as np

from ellipselex.arrays import Mask
from ellipselex.base_scene import BaseScene
from ellipselex.decoders.base import Setup
from ellipselex.decoders.guided.belief import Sample
from ellipselex.decoders.guided.matches import Match
from ellipselex.decoders.guided.outlines import BOX
from ellipselex.decoders.guided.parts import brush, solid
from ellipselex.decoders.guided.probes import Dot
from ellipselex.decoders.guided.reprompting import tracings
from ellipselex.geometry import Ellipse, Patch, padded, window
from ellipselex.masks import outline_length, without_specks
from ellipselex.metrics import f1
from ellipselex.panoramas import section_shape

_KIN = 0.4  # the F1 with the lead from which a hypothesis has a vote
_MAJORITY = 0.45  # F1 pays for taking a pixel at a little under even odds
_GRAIN = 0.025  # how far the edge from a quick prompt strays, as a share of the object's longer side
_LEAST_TRACED = 0.13  # of a section's side; even a quick prompt gives smaller objects in full detail
_SMOOTHING, _MOST_SMOOTHING = 0.025, 1.5  # a share of the object's thickness, and pixels


def best_mask(sample: Sample, setup: Setup) -> Patch:
    """The finished mask that the answers so far point to."""
    shape, central = setup.scene.shape, (sample.box_f1**2).mean(axis=1)
    if sample.lead is None or sample.expected_f1 < 0.6 * central.max():
        return Patch.of(Ellipse.in_box(tuple(sample.measurements[central.argmax(), BOX].tolist())).mask(shape))
    voted = _voted(sample, sample.lead)
    if setup.start is not None:  # the edges that the person kept are not traced or smoothed again
        mask = voted.mask()
        return voted if np.array_equal(mask, setup.start) else Patch.of(without_specks(mask))
    # A part is there by a dot or a refusal, or as labellers draw it. Otherwise it is only a quick prompt's error.
    is_drawn = setup.task == "label" or any(isinstance(reply.probe, Dot | Match) for reply in sample.belief.replies)
    return finished_patch(setup.scene, voted, with_sam=setup.refine == "sam", keep_parts=is_drawn)


def finished_patch(scene: BaseScene, patch: Patch, *, with_sam: bool, keep_parts: bool = True) -> Patch:
    """A rough mask made fit to save: its edges traced in full detail if it is large, smoothed, and without specks."""
    frame = padded(patch.box, 4 + 2 * _GRAIN * max(patch.pixels.shape), scene.shape)
    crop = patch.within(frame)
    if with_sam and np.divide(patch.pixels.shape, section_shape(scene.shape)).max() > _LEAST_TRACED:
        crop = _retraced(crop, [traced.within(frame) for traced in tracings(scene, patch)], keep_parts=keep_parts)
    return Patch.at(without_specks(_smoothed(crop)), *frame[:2], scene.shape)


def _voted(sample: Sample, lead: int) -> Patch:
    """The vote, pixel by pixel, of the leading hypothesis and those like it. Rival objects have no say."""
    weights = sample.belief.weights[sample.indices] * (sample.outline_f1[lead] > _KIN)
    voters = np.flatnonzero(weights).tolist()
    boxes = np.array([sample.outlines[index].box for index in voters])
    corner = boxes[:, :2].min(axis=0)
    votes = np.zeros(boxes[:, 2:].max(axis=0) - corner, dtype=np.float32)
    for index, box in zip(voters, boxes - np.tile(corner, 2), strict=True):
        votes[window(box)] += np.float32(weights[index] / weights.sum()) * sample.outlines[index].patch.pixels
    voted = Patch.at(votes > _MAJORITY, int(corner[0]), int(corner[1]), sample.belief.shape)
    return voted if voted.pixels.size else sample.outlines[lead].patch


def _retraced(mask: Mask, traced: list[Mask], *, keep_parts: bool) -> Mask:
    """The closest tracing, if it is close. With `keep_parts`, the mask decides where they differ by a whole part."""
    closest = max(traced, key=lambda other: f1(other, mask), default=mask)
    pen = brush(_GRAIN * max(mask.shape) / 2)
    retraced = (closest | solid(mask > closest, pen)) > solid(closest > mask, pen) if keep_parts else closest
    return retraced if f1(retraced, mask) > 0.85 else mask


def _smoothed(mask: Mask) -> Mask:
    """Removes single-pixel fraying. The blur follows the thickness, so that thin objects keep their shape."""
    thickness = 4 * np.count_nonzero(mask) / max(outline_length(mask), 1)
    blur = min(_SMOOTHING * thickness, _MOST_SMOOTHING)
    smooth = cv2.GaussianBlur(mask.astype(np.float32), (0, 0), max(blur, 0.1), borderType=cv2.BORDER_REPLICATE) > 0.5
    return smooth if smooth.any() else mask
