"""A simulated person with a mouse. They know the true mask, and the segmenter gets only their marks.

A box is the tightest one, and a first click is at the object's deepest pixel. Scribbles are a straight stroke through
that pixel along the object's long axis, and a loop around the object. A correcting click is at the deepest pixel of the
missing or the surplus area, and a dab is the widest disc there that does not cross the true outline.

The imprecise person misses each side of a box by a Gaussian 5% of it, takes any pixel at least half as deep, and dabs
up to 20% wider or narrower. If a method has refused marks on the object alone, the next click is on the background.
"""

import itertools
import math
from typing import Literal, NamedTuple, TypeAlias

import cv2
import numpy as np

from ellipselex.arrays import Array, Box, Mask, Point
from ellipselex.classical.reach import distance_to
from ellipselex.geometry import Ellipse, Patch, padded
from ellipselex.masks import as_mask
from ellipselex.metrics import iou
from ellipselex.prompt import Prompt
from ellipselex_simulate.evaluation.interaction import Action
from ellipselex_simulate.evaluation.picking import Pieces
from ellipselex_simulate.plan import SceneObject
from ellipselex_simulate.seeds import generator

Start: TypeAlias = Literal["box", "click", "scribbles"]
Aim: TypeAlias = Literal["exact", "imprecise"]

FIRST_ACTIONS: dict[Start, tuple[Action, ...]] = {"box": ("box",), "click": ("click",), "scribbles": ("stroke",) * 2}

_BOX_SLIP = 0.05  # the deviation of each side of an imprecise box, as a share of its length
_BRUSH_SLIP = 0.2  # an imprecise brush is up to this much too large or too small
_LOOP_GAP = 0.15  # between the object and the stroke around it, in square roots of its area


class Click(NamedTuple):
    point: Point
    on_object: bool


class Marks(NamedTuple):
    prompt: Prompt
    actions: tuple[Action, ...]


class MousePerson:
    """Marks one object, in the working image's pixels, and ignores pixels that the labellers left undecided."""

    def __init__(self, subject: SceneObject, aim: Aim, seed: int) -> None:
        scene, self._patch = subject.scene, subject.truth.working
        self._truth, self._exact, self._names = self._patch.mask(), aim == "exact", (seed, *subject.names)
        decided = subject.truth.scored(np.ones(scene.full_shape, dtype=bool))
        self._background = as_mask(decided, "the scored pixels", scene.shape, scene.full_shape) & ~self._truth
        self._decided = self._truth | self._background
        # How far a brush can reach from each pixel before it paints something wrong.
        self._room = np.where(self._truth, distance_to(self._background), distance_to(self._truth))
        self.begin()

    def begin(self) -> None:
        """Start afresh with the same random numbers, so that the differences between methods are less noisy."""
        self._rng, self._unclicked = generator("marks", *self._names), np.ones_like(self._truth)

    def iou(self, mask: Mask) -> float:
        return iou(mask & self._decided, self._truth)

    def first_marks(self, start: Start) -> Marks:
        self._rng = generator("first marks", *self._names)
        point = self._aim(self._patch, _depths(self._patch))
        if start == "scribbles":
            prompt = Prompt(scribbles=self._stroke(point), background_scribbles=self._loop())
        else:
            prompt = Prompt(box=self._box()) if start == "box" else Prompt(points=(point,))
        return Marks(prompt, FIRST_ACTIONS[start])

    def best_piece(self, pieces: Pieces) -> Mask | None:
        """The piece with the highest IoU with the object, or None if the method found nothing there."""
        shared = pieces.overlaps(self._truth) * pieces.found
        ious = shared / (np.count_nonzero(self._truth) + pieces.overlaps(self._background))
        return pieces.labels == ious.argmax() if shared.any() else None

    def click(self, mask: Mask) -> Click | None:
        """Click in the middle of the thickest error, never twice on one pixel. None if no error is left."""
        wrong = (self._truth & ~mask, True), (self._background & mask, False)
        patches = [(Patch.of(pixels & self._unclicked), on_object) for pixels, on_object in wrong]
        errors = [(patch, _depths(patch), on_object) for patch, on_object in patches if patch.pixels.size]
        if not errors:
            return None
        patch, depths, on_object = max(errors, key=lambda error: error[1].max())
        point = self._aim(patch, depths)
        self._unclicked[point] = False
        return Click(point, on_object)

    def dab(self, click: Click) -> Mask:
        """The widest round brush that fits there without crossing the object's outline."""
        shape, (y, x) = self._patch.shape, click.point
        radius = min(0.97 * float(self._room[y, x]), math.hypot(*shape))  # as the distances are approximate
        if not self._exact:
            radius *= 1 + self._rng.uniform(-_BRUSH_SLIP, _BRUSH_SLIP)
        return Ellipse(y, x, 0, radius, 1).mask(shape)

    def _aim(self, patch: Patch, depths: Array) -> Point:
        """Pick the patch's deepest pixel or, for the imprecise person, any that is at least half as deep."""
        index = depths.argmax() if self._exact else self._rng.choice(np.flatnonzero(depths >= depths.max() / 2))
        y, x = divmod(int(index), depths.shape[1])
        return patch.box[0] + y, patch.box[1] + x

    def _box(self) -> Box:
        y0, x0, y1, x1 = self._patch.box
        if self._exact:
            return y0, x0, y1, x1
        slips = self._rng.normal(0, _BOX_SLIP, 4) * (y1 - y0, x1 - x0, y1 - y0, x1 - x0)
        return padded(tuple(np.round(slips + self._patch.box)), 0, self._patch.shape)

    def _stroke(self, through: Point) -> Mask:
        """A straight stroke along the object's long axis, which ends on each side before the outline."""
        angle, (top, left) = Ellipse.from_moments(self._patch.pixels).angle, self._patch.box[:2]
        depths, stroke = np.pad(_depths(self._patch), 1), np.zeros_like(self._truth)
        y, x = through[0] - top + 1, through[1] - left + 1
        for turn in (angle, angle + math.pi):
            for step in itertools.count():
                at = round(y + step * math.sin(turn)), round(x + step * math.cos(turn))
                if depths[at] < depths[y, x] / 3:  # at the latest on the frame of zeros
                    break
                stroke[at[0] + top - 1, at[1] + left - 1] = True
        return _thick(stroke) & self._truth

    def _loop(self) -> Mask:
        """A loop around the object at a distance, as far as the image allows."""
        gap = max(4, _LOOP_GAP * math.sqrt(np.count_nonzero(self._truth)))
        hull = cv2.convexHull(cv2.findNonZero(self._truth.view(np.uint8)))
        away = distance_to(cv2.fillConvexPoly(np.zeros(self._truth.shape, dtype=np.uint8), hull, (1,)) > 0)
        return (away >= gap) & (away < gap + 3)


def _depths(patch: Patch) -> Array:
    """The distance to the patch's outline from each pixel in its box. The image's border counts as outline."""
    return distance_to(~np.pad(patch.pixels, 1))[1:-1, 1:-1]


def _thick(line: Mask) -> Mask:
    return cv2.dilate(line.view(np.uint8), np.ones((3, 3), np.uint8)) > 0
