"""Finds more objects while the person reads: the detector sees tiles of the picture, and SAM outlines its boxes."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ellipselex.arrays import Array
from ellipselex.base_scene import BaseScene
from ellipselex.boxes import box_f1
from ellipselex.decoders.guided.proposals import masks_in_boxes, stored_proposals
from ellipselex.geometry import Patch
from ellipselex.models.detector_views import sections, tiles, view_detections
from ellipselex.panoramas import section_count
from ellipselex.review.views import Views, detector_views

_SAME_OBJECT = 0.75  # the F1 of two views' boxes
_LEAST_SCORE = 0.08  # of a fused box
_MOST_BOXES = 60  # for each section
_BOXES_A_STEP = 30


def find_more(scene: BaseScene) -> Iterator[None]:
    """Does the work in steps of one run of a model each, yielding between them. `Scene.prepare` must have succeeded.

    Any thread may run it, and may stop at any step. A later call goes on from there.
    """
    if not (detector := scene.models.detector):
        return
    for view in (*sections(scene.shape), *tiles(scene.shape)):
        view_detections(scene, detector, view)
        yield
    for part in range(len(_boxes(scene, detector))):
        _masks(scene, detector, part)
        yield
    _finished(scene).add(detector)


def has_found_more(scene: BaseScene) -> bool:
    """Whether `find_more` has run to its end."""
    return scene.models.detector in _finished(scene)


def extra_masks(scene: BaseScene, detector: str) -> Iterator[tuple[list[Patch], Array, Array]]:
    """Batches of SAM's masks for the fused boxes, with a row of `ProposalFacts` for each and the boxes it numbers."""
    for part, boxes in enumerate(_boxes(scene, detector)):
        yield *_masks(scene, detector, part), boxes


def _finished(scene: BaseScene) -> set[str]:
    return scene.once("found more", set)


def _masks(scene: BaseScene, detector: str, part: int) -> tuple[list[Patch], Array]:
    key = f"part {part} of the proposals in tiles of {scene.full_shape} 2"
    propose = partial(masks_in_boxes, scene, [tuple(box) for box in _boxes(scene, detector)[part].tolist()])
    return scene.once(key, lambda: stored_proposals(scene, key, propose))


def _boxes(scene: BaseScene, detector: str) -> list[Array]:
    def batches() -> list[Array]:
        boxes = _fused(detector_views(scene, detector, more=True))[: _MOST_BOXES * section_count(scene.shape)]
        return [boxes[first : first + _BOXES_A_STEP] for first in range(0, len(boxes), _BOXES_A_STEP)]

    return scene.once("fused boxes", batches)


def _fused(by_kind: Views) -> Array:
    """One box for each object, best first: the weighted mean of the box that each view has for it."""
    views = by_kind.every
    boxes, chances = np.concatenate([view.boxes for view in views]), np.concatenate([view.chances for view in views])
    view_of = np.repeat(np.arange(len(views)), [len(view.boxes) for view in views])
    scores, classes = chances.max(axis=1), chances.argmax(axis=1)
    free, fused, fused_scores = scores > _LEAST_SCORE, [], []
    for lead in np.argsort(-scores, kind="stable").tolist():
        if not free[lead]:
            continue
        f1 = box_f1(boxes[[lead]], boxes)[0]
        alike = np.flatnonzero(free & (f1 > _SAME_OBJECT) & (classes == classes[lead]))
        alike = alike[np.argsort(-(scores * f1)[alike], kind="stable")]
        members = alike[np.unique(view_of[alike], return_index=True)[1]]
        free[members] = free[lead] = False
        if members.size:  # a box with no area is not even like itself
            fused.append(np.average(boxes[members], axis=0, weights=scores[members]))
            fused_scores.append(scores[members].sum() / max(sum(view.sees(fused[-1][None])[0] for view in views), 1))
    best_first = np.argsort(-np.array(fused_scores), kind="stable")
    return np.array(fused).reshape(-1, 4)[best_first[: np.count_nonzero(np.greater(fused_scores, _LEAST_SCORE))]]
