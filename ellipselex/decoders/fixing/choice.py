"""Chooses between asking where a flaw is and proposing a change, by what each is expected to be worth.

An answer is worth the bits that it gives, times the value of the flaws that they are about. A change that is accepted
is worth the value of the pixels that it puts right, on top of that.
"""

from collections.abc import Iterator
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from ellipselex.arrays import Array, Box
from ellipselex.boxes import box_areas, box_f1, box_intersections
from ellipselex.decoders.fixing.belief import Belief
from ellipselex.decoders.fixing.parts import Parts
from ellipselex.decoders.fixing.replies import is_better, shows_in_area

_SIZE_POWER = 0.75  # a small flaw is worth more than its area
_BIT = 1.4  # the worth of a bit about a flaw, against that of fixing it
_HARM = 1.2  # the cost of accepting a change by mistake, against its size; higher, and large changes are never tried
_CHANGES = 28  # that are compared for one question
_ANCHORS, _WEIGHED = 8, 300  # parts of each kind whose boxes make up the areas, and that count in comparing those
_CUTS = (0.2, 0.35, 0.5, 0.65, 0.8)  # shares of the belief at which the picture is cut in two


class Area(NamedTuple):
    worth: float
    is_missing: bool  # or else it is asked about for extra parts
    box: Box
    chance: float  # of a yes


def value_of(sizes: Array) -> Array:
    return np.asarray(sizes**_SIZE_POWER)


def ranked_changes(parts: Parts, belief: Belief, fits: Array, allowed: Array, rate: float) -> list[tuple[float, int]]:
    """The parts that are most worth proposing, each after its worth and the best first."""
    chances, values = belief.chances, value_of(parts.sizes)
    wrong = np.minimum(parts.density(chances * fits), 1)
    promise = parts.sums(wrong) / parts.sizes * values * (chances * fits) ** 0.25 * allowed
    numbers = np.argsort(-promise)[: min(_CHANGES, np.count_nonzero(promise > 0))]
    if not len(numbers):
        return []
    shares = parts.sums(parts.cells(numbers)) / parts.sizes[numbers]
    reach = is_better(shares) * fits[:, None]
    yes, weights = belief.chance_of_any(reach), chances[:, None] * reach
    weights /= weights.sum(axis=0) + 1e-300
    gains = (weights * np.maximum(2 * shares - 1, 0.1)).sum(axis=0) * values[numbers]
    about = np.minimum(values @ weights, 2 * values[numbers])
    worth = yes * (1 - rate) * gains - _HARM * (1 - yes) * rate * values[numbers] + _BIT * _bits(yes, rate) * about
    return sorted(zip(worth.tolist(), numbers.tolist(), strict=True), reverse=True)


def ranked_areas(parts: Parts, belief: Belief, rate: float) -> list[Area]:
    """The boxes that are most worth asking about, the best first."""
    ranked = []
    for is_missing in (True, False):
        stakes = belief.chances * value_of(parts.sizes) ** 0.5 * (parts.is_missing == is_missing)
        among = np.argsort(-stakes)[: min(_WEIGHED, np.count_nonzero(stakes))]
        if not len(among):
            continue
        boxes, cores = np.array(list(_boxes(parts.boxes[among], stakes[among]))), parts.cores[among]
        reach = shows_in_area(box_intersections(cores, boxes) / box_areas(cores)[:, None])
        chances, yes = belief.chances[among], belief.chance_of_any(reach, among)
        total = chances @ reach + 1e-300
        close_calls = yes * (chances @ _entropy(reach)) / total
        about = (chances * value_of(parts.sizes[among])) @ reach / total
        worth = _BIT * (_bits(yes, rate) - close_calls * _bits(0.5, rate)) * about
        for each, box, chance in zip(worth.tolist(), boxes.tolist(), yes.tolist(), strict=True):
            ranked.append(Area(each, is_missing, tuple(box), chance))
    return sorted(ranked, reverse=True)


def _boxes(boxes: Array, stakes: Array) -> Iterator[Array]:
    """Boxes around one, two or the first few of the likeliest places, and around halves and quarters of the belief."""
    anchors, left = list[int](), stakes.copy()
    while len(anchors) < _ANCHORS and left.any():
        anchors.append(int(left.argmax()))
        left[box_f1(boxes[anchors[-1:]], boxes)[0] > 0.5] = 0
        left[anchors[-1]] = 0
    groups = [*combinations(anchors, 1), *combinations(anchors, 2), *(anchors[:end] for end in range(3, len(anchors)))]
    yield from (_around(boxes[list(group)]) for group in groups)
    likely = stakes.cumsum() - stakes <= 0.93 * stakes.sum()
    yield from (_around(boxes), whole := _around(boxes[likely]))
    cuts = np.quantile(boxes[:, :2] + boxes[:, 2:], _CUTS, axis=0, weights=stakes, method="inverted_cdf") // 2
    spans = [[(whole[axis], whole[axis + 2])] for axis in (0, 1)]
    for axis, at in product((0, 1), cuts):
        spans[axis] += [(whole[axis], at[axis]), (at[axis], whole[axis + 2])]
    for (y0, y1), (x0, x1) in product(*spans):
        if y0 < y1 and x0 < x1:
            yield np.array([y0, x0, y1, x1], dtype=int)


def _around(boxes: Array) -> Array:
    return np.concatenate([boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)])


def _bits(yes: Array | float, rate: float) -> Array:
    """What an answer tells, if it is truly yes with this chance and arrives wrong at this rate."""
    return _entropy(rate + np.asarray(yes) * (1 - 2 * rate)) - _entropy(np.asarray(rate))


def _entropy(chance: Array) -> Array:
    both = np.clip([chance, 1 - chance], 1e-12, 1)
    return np.asarray(-(both * np.log2(both)).sum(axis=0))
