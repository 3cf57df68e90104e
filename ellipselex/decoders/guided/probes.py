"""Questions as geometry, and how likely a person with a given object in mind is to say yes to each.

The person is taken to be imprecise: near a line or an outline, either answer is plausible.
"""

from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from ellipselex.arrays import Array, Box, Shape
from ellipselex.boxes import box_areas
from ellipselex.decoders.guided.matches import Match, Standard
from ellipselex.decoders.guided.outlines import BOX, MIDDLE, SPREAD, Outline, Stack
from ellipselex.error_model import Likelihoods
from ellipselex.errors import EllipselexError
from ellipselex.geometry import Patch
from ellipselex.questions import Question

ONE_OF_THESE = "Is your object one of these?"  # the text of a `most` whose area is a few whole objects

_LAPSE = 0.004  # even a plain answer may go against a hypothesis, which is only ever close to the truth
_SHRUG_ODDS = 1.2
_BLUR, _LEAST_BLUR = 0.025, 0.9  # how well a person places an object: a share of its size, and pixels
_MOST_DOUBT = 0.08  # of the object's spread: people waver over what "most" is
_DOT_BLUR = 1.6  # an outline is less sure than the person's eye
_DOT_RING = np.array([(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)], dtype=np.float32).T
_DOT_INSIDE, _DOT_NEARBY = 0.93, 0.035  # that a dot well inside a hypothesis, or outside but near, is on the object
_MATCH_DOUBT = 0.03  # of F1: a person wavers over a mask that only just does
_SHARE_DOUBT, _AREA_LAPSE = 0.17, 0.02  # the same for the share of the object in an area, whose outline is rough
_BOX_POINTS = 0.5 + 0.28 * np.mgrid[-1:2, -1:2].reshape(2, -1).T.astype(np.float32)  # stand for an object in a box


class Line(NamedTuple):
    """`any` or `most` about one side of a level or upright line."""

    column: int  # the measurement that decides: an edge of the box for `any`, the median for `most`
    at: int
    side: int  # +1 if the area lies below or to the right, -1 if above or to the left


class LineArrays(NamedTuple):
    """The fields of many lines, as arrays."""

    column: Array
    at: Array
    side: Array


class Dot(NamedTuple):
    y: int
    x: int


class Area(NamedTuple):
    """`most` about an area of any shape."""

    patch: Patch


Probe: TypeAlias = Line | Dot | Area | Match


@dataclass(frozen=True)
class Reply:
    """A probe, and the probability of the answer received given a true yes and a true no."""

    probe: Probe
    if_yes: float
    if_no: float

    @classmethod
    def to(cls, question: Question, likelihoods: Likelihoods, standard: Standard) -> "Reply":
        shown = question.patch
        is_offer = question.kind == "match" and shown is not None and shown.pixels.any()
        probe = Match(Outline(shown), standard) if shown and is_offer else as_probe(question)
        return cls(probe, *np.exp(likelihoods).tolist())

    @property
    def is_shrug(self) -> bool:
        """Whether it is as good as "can't tell"."""
        return max(self.if_yes, self.if_no) < _SHRUG_ODDS * min(self.if_yes, self.if_no)

    @property
    def is_yes(self) -> bool:
        return self.if_yes > self.if_no and not self.is_shrug

    @property
    def is_no(self) -> bool:
        return self.if_yes < self.if_no and not self.is_shrug

    @property
    def error_rate(self) -> float:
        """The chance that it is wrong, if both answers were equally likely."""
        return min(self.if_yes, self.if_no) / (self.if_yes + self.if_no)

    def likelihood(self, chance_yes: Array) -> Array:
        return self.if_no + (self.if_yes - self.if_no) * chance_yes


def as_question(probe: Probe, view: Box, shape: Shape) -> Question:
    if isinstance(probe, Dot):
        return Question("point", view, point=(probe.y, probe.x))
    if isinstance(probe, Match):
        return Question("match", view, area=probe.shown.patch)
    if isinstance(probe, Area):
        return Question("most", view, area=probe.patch, text=ONE_OF_THESE)
    edges = [0, 0, *shape]
    edges[probe.column % 2 + (0 if probe.side > 0 else 2)] = probe.at
    area = Patch.rectangle((edges[0], edges[1], edges[2], edges[3]), shape)
    return Question("any" if probe.column < MIDDLE.start else "most", view, area=area)


def as_probe(question: Question) -> Line | Dot | Area:
    """The geometry of a `point`, `any` or `most` question."""
    if question.point is not None:
        return Dot(*question.point)
    area = question.patch
    if area is not None and area.pixels.any() and question.kind in ("any", "most"):
        moved = [index for index, edge in enumerate((0, 0, *area.shape)) if area.box[index] != edge]
        if len(moved) == 1 and area.pixels.all():
            axis, side = moved[0] % 2, 1 if moved[0] < 2 else -1
            return Line(axis + (MIDDLE.start if question.kind == "most" else 1 + side), area.box[moved[0]], side)
        if not moved and area.pixels.all() and question.kind == "most":  # all that a one-pixel image can ask
            return Line(MIDDLE.start, 0, 1)
        if question.kind == "most":
            return Area(area)
    raise EllipselexError(f"the guided method cannot weigh {question!r}")


def blur(measurements: Array) -> Array:
    """How unsure a person is of each object's place: a standard deviation in pixels."""
    return np.maximum(_BLUR * np.sqrt(box_areas(measurements)), _LEAST_BLUR)


def passes(distance: Array, doubt: Array | float) -> Array:
    """The chance that a distance is above 0, when it is seen with this standard deviation."""
    return 0.5 + (0.5 - _LAPSE) * np.tanh(0.85 * distance / doubt)


def past_line(lines: Line | LineArrays, values: Array) -> Array:
    """How far onto the marked side these values of the lines' own measurement lie."""
    return lines.side * (values - lines.at) - np.float32(0.5) * (lines.column < MIDDLE.start)


def stacked(lines: list[Line]) -> LineArrays:
    column, at, side = np.array(lines, dtype=np.float32).reshape(-1, 3).T
    return LineArrays(column.astype(int), at, side)


def line_chances(measurements: Array, lines: LineArrays) -> Array:
    """The chance of a true yes for each object and line: (N, lines)."""
    doubts = np.repeat(blur(measurements)[:, None], MIDDLE.stop, axis=1)
    doubts[:, MIDDLE] = np.hypot(doubts[:, MIDDLE], _MOST_DOUBT * measurements[:, SPREAD])
    return passes(past_line(lines, measurements[:, lines.column]), doubts[:, lines.column])


def dot_chances(stack: Stack, dots: Array) -> Array:
    """The chance of a true yes for each outline and each of the dots (D, 2): (N, D)."""
    rows = stack.measurements
    reach = _DOT_BLUR * blur(rows)[:, None, None]
    ys, xs = (dots[None, :, axis, None] + np.float32(0.5) + reach * _DOT_RING[axis] for axis in (0, 1))
    covered = stack.covers(np.arange(len(rows)), ys, xs).sum(axis=2, dtype=np.float32) / _DOT_RING.shape[1]
    return _DOT_INSIDE * covered + (1 - covered) * (_LAPSE + _DOT_NEARBY * (_radii(rows, dots) < 1.5))


def dot_chances_in_boxes(measurements: Array, dots: Array) -> Array:
    """The same for objects of which only the box is known. A yes is likeliest in the box's middle."""
    return _LAPSE + 0.88 * (0.5 + 0.5 * np.tanh(3.5 * (0.95 - _radii(measurements, dots))))


def _radii(measurements: Array, dots: Array) -> Array:
    """How far each dot is from each box's centre, where the ellipse that fills the box is at 1."""
    y0, x0, y1, x1 = measurements[:, BOX].T[..., None]
    ys, xs = dots.T.astype(np.float32) * 2 + 1
    return np.sqrt(((ys - y0 - y1) / (y1 - y0)) ** 2 + ((xs - x0 - x1) / (x1 - x0)) ** 2)


def points_in_boxes(measurements: Array) -> Array:
    """Points (N, 9, 2) that stand for objects of which only the box is known."""
    return measurements[:, None, :2] + _BOX_POINTS * (measurements[:, None, 2:4] - measurements[:, None, :2])


def shares_inside(patch: Patch, points: Array) -> Array:
    """The share of each object's points (N, ..., 2) that lie on a mask."""
    ys, xs = (np.floor(points[..., axis]).astype(np.int32) - patch.box[axis] for axis in (0, 1))
    height, width = patch.pixels.shape
    on = (ys >= 0) & (ys < height) & (xs >= 0) & (xs < width)
    on[on] = patch.pixels[ys[on], xs[on]]
    return on.mean(axis=1, dtype=np.float32)


def area_chances(shares: Array) -> Array:
    """The chance of a true yes to `most`, for objects that have these shares inside the area."""
    return _AREA_LAPSE + (1 - 2 * _AREA_LAPSE) * passes(shares - 0.5, _SHARE_DOUBT)


def match_chances(margins: Array) -> Array:
    """The chance of a true yes to a mask that passes by these margins."""
    return passes(margins, _MATCH_DOUBT)


def updated(belief: Array, chances: Array, reply: Reply) -> tuple[Array, Array]:
    """Each hypothesis's chance of a true yes, and its belief (N, cases) after the reply. `chances` are by case."""
    after = belief * reply.likelihood(chances).astype(np.float32)
    return (belief * chances).sum(axis=1), after / after.sum(axis=1, keepdims=True) + 1e-12  # no case is ruled out
