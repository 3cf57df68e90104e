"""What the detector has found in each view of a picture, and how far that supports each label for a box."""

from typing import NamedTuple

import numpy as np

from ellipselex.arrays import Array, Box, Shape
from ellipselex.base_scene import BaseScene
from ellipselex.boxes import box_f1
from ellipselex.models.detector_views import sections, tiles, view_detections
from ellipselex.models.inference import detections
from ellipselex.models.naming import class_names

_AT_THE_EDGE = 0.015  # of a view's side: a box this near to an edge inside the picture is taken to be cut off
_LEAST_SCORE = 0.01


class View(NamedTuple):
    """The detections in one part of the picture, without those that its edges cut off."""

    limits: Array  # (4,), the box within which it sees whole objects
    boxes: Array  # (N, 4)
    chances: Array  # (N, classes)

    def sees(self, boxes: Array) -> Array:
        """Whether each of the boxes lies wholly in the view."""
        return np.asarray(((boxes[:, :2] >= self.limits[:2]) & (boxes[:, 2:4] <= self.limits[2:])).all(axis=1))


class Views(NamedTuple):
    """The views of a picture by their kind. Only the first kind is there before `extras.find_more` has run."""

    plain: list[View]
    mirrored: list[View]
    tiles: list[View]

    @property
    def every(self) -> list[View]:
        return [view for kind in self for view in kind]


def detector_views(scene: BaseScene, detector: str, *, more: bool) -> Views:
    found = detections(scene, detector)
    chances = np.eye(len(class_names(detector)), dtype=np.float32)[found["classes"]] * found["scores"][:, None]
    plain = _view((0, 0, *scene.shape), scene.shape, found["boxes"], chances)

    def views(boxes: list[Box]) -> list[View]:
        return [_view(box, scene.shape, **view_detections(scene, detector, box)) for box in boxes if more]

    return Views([plain], views(sections(scene.shape)), views(tiles(scene.shape)))


def _view(box: Box, shape: Shape, boxes: Array, chances: Array) -> View:
    inwards = np.array([1, 1, -1, -1])
    margins = np.where(np.equal(box, (0, 0, *shape)), -1, _AT_THE_EDGE * np.tile(np.subtract(box[2:], box[:2]), 2))
    view = View(box + inwards * margins, boxes, chances.astype(np.float32))
    kept = view.sees(boxes) & (view.chances.sum(axis=1) > _LEAST_SCORE)
    return view._replace(boxes=boxes[kept], chances=view.chances[kept])


def support(views: list[View], boxes: Array, power: float, classes: int) -> tuple[Array, Array]:
    """How strongly some views say that each box holds an object of each class.

    A detection counts by its probability, times its box's F1 with the box to the given power.

    Returns:
        The strongest detection's count (N, classes), averaged over the views that see the box; and how many do (N,).
    """
    total, seeing = np.zeros((len(boxes), classes), dtype=np.float32), np.zeros(len(boxes))
    for view in views:
        seen = np.flatnonzero(view.sees(boxes))
        seeing[seen] += 1
        weights = box_f1(boxes[seen], view.boxes) ** power
        for found in np.flatnonzero(view.chances.max(axis=0, initial=0) > _LEAST_SCORE):
            total[seen, found] += (weights * view.chances[:, found]).max(axis=1)
    return total / np.maximum(seeing, 1)[:, None], seeing
