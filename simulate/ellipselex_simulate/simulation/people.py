"""Simulated people, who answer from the true mask and the question alone.

The imprecise person sees the object shifted anew at each question, by a Gaussian on each axis that is rounded to
pixels, and does not see what moves out of the image. The deviation is the largest of 1 pixel, 3% of the square root of
the box's area, and 0.25% of the view's longer side (1% of the image's, when the object is out of view). Their threshold
for `most` is drawn from 0.3 to 0.7 each time, and that for `match` gets Gaussian noise of 0.05.
"""

import math
from collections.abc import Sequence
from functools import cached_property

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

from ellipselex.arrays import Box, Mask
from ellipselex.decoders.base import Task
from ellipselex.decoders.ellipse.lexicon import Lexicon
from ellipselex.errors import EllipselexError
from ellipselex.geometry import Patch, padded
from ellipselex.masks import outline_length, pieces
from ellipselex.questions import Question
from ellipselex_simulate.ellipse_fit import EllipseFit

_MATCH_THRESHOLDS = (0.65, 0.85)  # of IoU, drawn once per object
_CUTOUT_THRESHOLD = 0.85
_MATCH_DOUBT = 0.05
_MOST_THRESHOLDS = (0.3, 0.7)
_READABLE_OUTLINE = 4  # times the view's height plus width
_FLAW_RADIUS, _LEAST_FLAW = 0.01, 0.005  # shares of the square root of the object's area, and of that area
_FLAW_IN_AREA = 1 / 3
_RIGHT_F1 = 0.7


class ExactPerson:
    """A simulated person who answers exactly by the pixels, but guesses if an area is too intricate to read.

    Args:
        truth: The object's mask, in pixels of the working image.
        rng: The source of the person's guesses and thresholds.
        lexicon: The method's lexicon, which is needed for `order` questions.
        fit: An `EllipseFit` of the truth. People who share one search only once for their target ellipse.
        task: With "cutout", a `match` needs an IoU of 0.85. Otherwise the threshold is drawn from 0.65 to 0.85.
    """

    def __init__(
        self,
        truth: Patch,
        rng: np.random.Generator,
        *,
        lexicon: Lexicon | None = None,
        fit: EllipseFit | None = None,
        task: Task = "label",
    ) -> None:
        self.truth = truth
        self._rng = rng
        self._area = int(np.count_nonzero(truth.pixels))
        if not self._area:
            raise EllipselexError("a simulated person needs a true mask that is not empty")
        self._threshold = _CUTOUT_THRESHOLD if task == "cutout" else rng.uniform(*_MATCH_THRESHOLDS)
        self._lexicon = lexicon
        self._fit = fit

    @cached_property
    def target(self) -> tuple[int, ...]:
        """The letters of the ellipse that this person has in mind."""
        if self._lexicon is None:
            raise EllipselexError("a simulated person can answer `order` questions only of a method with a lexicon")
        return (self._fit or EllipseFit(self.truth)).best(self._lexicon)

    def answer(self, question: Question) -> bool:
        """The person's answer to the question: True for yes."""
        if is_intricate(question):
            return self._rng.random() < 0.5
        return self._judge(question) if _is_by_eye(question) else self.true_answer(question)

    def true_answer(self, question: Question) -> bool:
        """The answer by the pixels and this person's own threshold, with no guessing and no imprecision."""
        if question.letters is not None and question.kind == "order":
            return self.target >= tuple(question.letters)
        if question.mask_patch is not None:
            return self._judge_result(question, question.mask_patch)
        return self._iou(question) >= self._threshold if question.kind == "match" else self._sees(question, 0, 0)

    def is_close_call(self, question: Question) -> bool | None:
        """Whether the answer is a guess, a match near the threshold, or changed by moving the object by `blur`.

        It is None for `order` and for questions about a result, for which no imprecision is modelled. Calling it
        changes no later answer.
        """
        if not _is_by_eye(question):
            return None
        if is_intricate(question):
            return True
        if question.kind == "match":
            return abs(self._iou(question) - self._threshold) <= _MATCH_DOUBT
        step, unmoved = round(self.blur(question.view)), self._sees(question, 0, 0)
        return any(self._sees(question, *move) != unmoved for move in ((step, 0), (-step, 0), (0, step), (0, -step)))

    def blur(self, view: Box) -> float:
        """How unsure of the object's place a person is in this view: a standard deviation, in pixels."""
        shared = _overlap(view, self.truth.box)
        in_view = shared == self.truth.box or self.truth.within(shared).any()
        screen = 0.0025 * max(view[2] - view[0], view[3] - view[1]) if in_view else 0.01 * max(self.truth.shape)
        return max(1.0, 0.03 * math.sqrt(self.truth.pixels.size), screen)

    def _judge(self, question: Question) -> bool:
        return self.true_answer(question)

    def _judge_result(self, question: Question, mask: Patch) -> bool:
        """The answer to `missing`, `extra` or `better`."""
        if question.proposed_patch is not None:
            return _wrong_pixels(question.proposed_patch, self.truth) < _wrong_pixels(mask, self.truth)
        assert question.patch is not None
        missing, extra = flaws(mask, self.truth)
        return any(
            _shared_pixels(flaw, question.patch) >= _FLAW_IN_AREA * np.count_nonzero(flaw.pixels)
            for flaw in (missing if question.kind == "missing" else extra)
        )

    def _iou(self, question: Question) -> float:
        assert question.patch is not None
        inside = self._inside(question.patch, 0, 0)
        return inside / (self._area + int(np.count_nonzero(question.patch.pixels)) - inside)

    def _sees(self, question: Question, down: int, right: int, most: float = 0.5) -> bool:
        """The answer to `point`, `any` or `most` with the object moved. What leaves the image is not seen."""
        if question.kind == "point":
            assert question.point is not None
            y, x = round(question.point[0]) - down, round(question.point[1]) - right
            return bool(self.truth.within((y, x, y + 1, x + 1))[0, 0])
        assert question.patch is not None
        inside = self._inside(question.patch, down, right)
        if question.kind == "any" or inside in (0, self._area):
            return inside > 0
        height, width = self.truth.shape
        seen = self.truth.within(_overlap(self.truth.box, (-down, -right, height - down, width - right)))
        return inside > most * int(np.count_nonzero(seen))

    def _inside(self, area: Patch, down: int, right: int) -> int:
        """How many pixels of the moved object lie in the area."""
        shared = _overlap(area.box, _moved(self.truth.box, down, right))
        return int(np.count_nonzero(area.within(shared) & self.truth.within(_moved(shared, -down, -right))))


class ImprecisePerson(ExactPerson):
    """A simulated person who sees the object slightly shifted, and whose thresholds vary between questions.

    It takes the same arguments as `ExactPerson`.
    """

    def _judge(self, question: Question) -> bool:
        rng = self._rng
        if question.kind == "match":
            return self._iou(question) >= self._threshold + rng.normal(0, _MATCH_DOUBT)
        down, right = (round(shift) for shift in rng.normal(0, self.blur(question.view), 2).tolist())
        return self._sees(question, down, right, rng.uniform(*_MOST_THRESHOLDS))


class ReviewingPerson:
    """A simulated person who knows all the objects of a picture, as (mask, label), and answers `objects` questions."""

    def __init__(self, objects: Sequence[tuple[Patch, str]]) -> None:
        self.objects = objects

    def answer(self, question: Question) -> bool:
        """Whether each object shown is a different true one, with the right label and an F1 of 0.7 or more."""
        if question.kind != "objects":
            raise EllipselexError(f"a reviewing person answers only `objects` questions, not {question.kind!r}")
        shown = question.object_patches
        right = np.array(
            [[label == name and _f1(mask, truth) >= _RIGHT_F1 for truth, name in self.objects] for mask, label in shown]
        )
        return bool(right[linear_sum_assignment(right, maximize=True)].sum() == len(shown))


PEOPLE: dict[str, type[ExactPerson]] = {"exact": ExactPerson, "imprecise": ImprecisePerson}


def is_intricate(question: Question) -> bool:
    """Whether the area's outline within the view, counted in pixel sides, is too long to read."""
    area, view = question.patch, question.view
    if area is None:
        return False
    y0, x0, y1, x1 = area.box
    shown = area.within(_overlap(_overlap(view, (0, 0, *area.shape)), (y0 - 1, x0 - 1, y1 + 1, x1 + 1)))
    return bool(outline_length(shown) > _READABLE_OUTLINE * (view[2] - view[0] + view[3] - view[1]))


def _is_by_eye(question: Question) -> bool:
    """Whether imprecision is modelled for this kind of question."""
    return question.kind in ("most", "any", "point", "match")


def flaws(mask: Patch, truth: Patch) -> tuple[list[Patch], list[Patch]]:
    """The pieces that a mask lacks, and those that it has in excess, which are large and thick enough to be noticed.

    A flaw is a connected piece of what an opening by a disc leaves of the wrong pixels. The disc's radius is 1% of the
    square root of the object's area, and the piece has at least 0.5% of that area.
    """
    area = np.count_nonzero(truth.pixels)
    radius = max(round(_FLAW_RADIUS * math.sqrt(area)), 1)
    disc = (np.hypot(*np.ogrid[-radius : radius + 1, -radius : radius + 1]) <= radius).view(np.uint8)
    corners = np.array([truth.box, mask.box if mask.pixels.size else truth.box])
    frame = padded((*corners[:, :2].min(axis=0), *corners[:, 2:].max(axis=0)), 0, truth.shape)

    def noticed(wrong: Mask) -> list[Patch]:
        opened = cv2.morphologyEx(wrong.view(np.uint8), cv2.MORPH_OPEN, disc, borderValue=(0,))
        labels, areas = pieces(opened > 0)
        large = np.flatnonzero(areas >= _LEAST_FLAW * area)
        return [Patch.at(labels == label, *frame[:2], truth.shape) for label in large]

    has, wants = mask.within(frame), truth.within(frame)
    return noticed(wants > has), noticed(has > wants)


def _shared_pixels(one: Patch, other: Patch) -> int:
    return int(np.count_nonzero(one.pixels & other.within(one.box)))


def _wrong_pixels(mask: Patch, truth: Patch) -> int:
    return int(np.count_nonzero(mask.pixels) + np.count_nonzero(truth.pixels)) - 2 * _shared_pixels(mask, truth)


def _f1(mask: Patch, truth: Patch) -> float:
    return 2 * _shared_pixels(mask, truth) / int(np.count_nonzero(mask.pixels) + np.count_nonzero(truth.pixels))


def _overlap(one: Box, other: Box) -> Box:
    y0, x0 = max(one[0], other[0]), max(one[1], other[1])
    return y0, x0, max(min(one[2], other[2]), y0), max(min(one[3], other[3]), x0)


def _moved(box: Box, down: int, right: int) -> Box:
    return box[0] + down, box[1] + right, box[2] + down, box[3] + right
