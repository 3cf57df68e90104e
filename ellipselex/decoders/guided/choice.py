"""Which question to ask short of an offer: the one that is expected to teach most, and is easy to answer."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ellipselex.arrays import Array, Shape
from ellipselex.decoders.guided.belief import Sample
from ellipselex.decoders.guided.outlines import AREA, MIDDLE, Outline, together
from ellipselex.decoders.guided.probes import (
    Area,
    Dot,
    Line,
    Probe,
    Reply,
    area_chances,
    blur,
    dot_chances,
    dot_chances_in_boxes,
    line_chances,
    past_line,
    points_in_boxes,
    shares_inside,
    stacked,
)
from ellipselex.decoders.guided.rivals import rivals
from ellipselex.error_model import ErrorModel
from ellipselex.panoramas import long_axis, section_shape
from ellipselex.questions import Kind

# A question's worth is its information in bits, changed by these.
_WHICH = 0.8  # the part of it that has to be about which object is meant
_RELEVANCE = 0.5  # for parting objects that differ much, over those that differ little
_CLOSE_CALL = 0.35  # against the chance that the person has to squint
_SAME_KIND = 1.07  # for the kind of question that the person has just read
_WHOLE_OBJECTS = 1.25  # for "Is your object one of these?", which is the easiest to read
_ASKED, _UNANSWERED = 0.86, 0.35  # for each time that much the same was asked before, or got a "can't tell"

_LEVELS = np.array(
    [0.01, 0.04, 0.1, 0.18, 0.26, 0.33, 0.39, 0.44, 0.48, 0.52, 0.56, 0.61, 0.67, 0.74, 0.82, 0.9, 0.96, 0.99]
)
_DOTS_TRIED, _DOTS_SCORED = 500, 48
_MOST_OBJECTS = 4  # in one question
# While the middle nine tenths of the draws lie along more sections than this, the view is a thin strip.
_READABLE_SECTIONS = 2.5


class Choice(NamedTuple):
    probe: Probe
    sorting: float  # what it tells about which object is meant, as a share of the most that one answer can


class _Options(NamedTuple):
    kind: Kind
    probes: Sequence[Line | Dot | list[Outline]]
    chances: Array  # (draws, probes), of a true yes
    closeness: Array  # (probes,), the chance of a close call
    appeal: Array  # (probes,), 1 for a line or a dot if nothing like it was asked before


def best_probe(sample: Sample, errors: ErrorModel, last_kind: Kind | None, rng: np.random.Generator) -> Choice:
    best, sorting = -np.inf, 0.0
    chosen: Line | Dot | list[Outline] = Line(MIDDLE.start, 0, 1)
    for options in _options(sample, rng):
        worth, bits_on_which = _worth(options, sample, errors)
        worth *= _SAME_KIND if options.kind == last_kind else 1
        if worth.size and worth.max() > best:
            best, chosen, sorting = worth.max(), options.probes[int(worth.argmax())], bits_on_which[worth.argmax()]
    probe = Area(together(chosen)) if isinstance(chosen, list) else chosen
    return Choice(probe, float(sorting) / capacity(errors.mean_rate))


def sorting_of(chances: Array, sample: Sample, errors: ErrorModel) -> float:
    """The same as `Choice.sorting`, for a question to which each draw has these chances of a true yes."""
    return float(_bits_on_which(_heard_yes(chances, errors), sample)) / capacity(errors.mean_rate)


def capacity(error_rate: float) -> float:
    """The most bits that one answer can carry."""
    return float(1 - _entropy(np.array(max(error_rate, 1e-9))))


def _options(sample: Sample, rng: np.random.Generator) -> list[_Options]:
    """The questions to choose from. In a thin strip of a panorama, a person can judge only a line across it."""
    shape = sample.belief.shape
    axis = long_axis(shape)
    first, last = np.quantile(sample.measurements[:, MIDDLE.start + axis], (0.05, 0.95))
    if last - first > _READABLE_SECTIONS * section_shape(shape)[axis]:
        return list(_lines(sample, shape, axes=(axis,)))
    return [*_lines(sample, shape, axes=(0, 1)), *_dots(sample, shape, rng), *_groups(sample)]


def _worth(options: _Options, sample: Sample, errors: ErrorModel) -> tuple[Array, Array]:
    """Each question's worth, and the bits that it gives about which object is meant."""
    heard_yes = _heard_yes(options.chances, errors)
    mean, on_which = heard_yes.mean(axis=0), _bits_on_which(heard_yes, sample)
    bits = _WHICH * on_which + (1 - _WHICH) * (_entropy(mean) - _entropy(heard_yes).mean(axis=0))
    # The expected rise in how alike two draws are, as a share of what there is to gain.
    shifts = (heard_yes - mean).astype(np.float32) / len(heard_yes)
    gain = (shifts * (sample.likeness @ shifts)).sum(axis=0) / (mean * (1 - mean))
    relevance = np.sqrt(np.maximum(gain, 0) / (1.01 - sample.likeness.mean()))
    return (bits + _RELEVANCE * relevance) * (1 - _CLOSE_CALL * options.closeness) * options.appeal, on_which


def _heard_yes(chances: Array, errors: ErrorModel) -> Array:
    return errors.no_rate + (1 - errors.yes_rate - errors.no_rate) * chances


def _bits_on_which(heard_yes: Array, sample: Sample) -> Array:
    return _entropy(heard_yes.mean(axis=0)) - _entropy(sample.same_object @ heard_yes).mean(axis=0)


def _entropy(chance: Array) -> Array:
    return -chance * np.log2(chance) - (1 - chance) * np.log2(1 - chance)


def _lines(sample: Sample, shape: Shape, *, axes: tuple[int, ...]) -> Iterator[_Options]:
    """Lines in the gaps between the draws' edges or medians, at places on these axes."""
    rows = sample.measurements
    blurs = blur(rows)
    typical = float(np.median(blurs))
    ranked = np.sort(rows[:, : MIDDLE.stop], axis=0)[(_LEVELS * len(rows)).astype(int)]
    middle = (ranked[8] + ranked[9]) / 2
    places = np.round(
        np.vstack([(ranked[1:] + ranked[:-1]) / 2, middle + typical * np.array([[-5, -3, -2, 2, 3, 5]]).T])
    )
    kinds: dict[Kind, list[tuple[int, int]]] = {"any": [(0, -1), (1, -1), (2, 1), (3, 1)], "most": [(4, -1), (5, -1)]}
    for kind, sides in kinds.items():
        probes = [
            Line(column, int(at), side)
            for column, side in sides
            for at in sorted(set(places[:, column].tolist()))
            if column % 2 in axes and 0 < at < shape[column % 2]
        ]
        lines = stacked(probes)
        close = np.abs(past_line(lines, rows[:, lines.column])) < 1.3 * blurs[:, None]
        freshness = np.ones(len(probes))
        for reply, weight in _earlier(sample):
            if isinstance(reply.probe, Line):
                freshness *= weight ** (
                    (lines.column == reply.probe.column) & (np.abs(lines.at - reply.probe.at) <= typical)
                )
        yield _Options(kind, probes, line_chances(rows, lines), close.mean(axis=0), freshness)


def _dots(sample: Sample, shape: Shape, rng: np.random.Generator) -> Iterator[_Options]:
    """Dots on the outlines, where they disagree most."""
    stack, masked = sample.stack, len(sample.which)
    if not masked:
        return
    owners = rng.integers(len(sample.outlines), size=_DOTS_TRIED)
    dots = stack.samples[owners, rng.integers(stack.samples.shape[1], size=_DOTS_TRIED)]
    share = np.bincount(sample.which) / len(sample.measurements)
    covered = share @ stack.covers(np.arange(len(share)), dots[None, :, 0], dots[None, :, 1])
    dots = dots[np.argsort(np.abs(covered - share.sum() / 2) + 0.25 * rng.random(_DOTS_TRIED))[:_DOTS_SCORED]].astype(
        int
    )
    on_outlines = dot_chances(stack, dots)
    closeness = share @ (np.abs(on_outlines - 0.5) < 0.4)
    reach = 3 * float(np.median(blur(sample.measurements)))
    freshness = np.ones(len(dots))
    for reply, weight in _earlier(sample):
        if isinstance(reply.probe, Dot):
            freshness *= weight ** (np.hypot(*(dots - reply.probe).T) <= reach)
    chances = sample.for_draws(on_outlines, dot_chances_in_boxes(sample.box_only, dots))
    yield _Options("point", [Dot(y, x) for y, x in dots.tolist()], chances, closeness, freshness)


def _groups(sample: Sample) -> Iterator[_Options]:
    """Each two to four of the rival objects."""
    found = rivals(sample)
    groups = [group for size in range(2, _MOST_OBJECTS + 1) for group in combinations(range(len(found)), size)]
    if not groups:
        return
    members = np.array([[rival in group for group in groups] for rival in range(len(found))], dtype=np.float32)
    points = sample.stack.samples, points_in_boxes(sample.box_only)
    inside = np.transpose([sample.for_draws(*(shares_inside(rival.patch, each) for each in points)) for rival in found])
    chances = area_chances(inside @ members)
    # Someone who means only a part of an object cannot tell whether it is "one of these".
    is_part = sample.measurements[:, AREA, None] < 0.4 * np.array([rival.measurements[AREA] for rival in found])
    close = (np.abs(chances - 0.5) < 0.4) | ((inside * is_part) @ members > 0.5)
    appeal = _WHOLE_OBJECTS * np.prod([weight for reply, weight in _earlier(sample) if _is_unanswered_area(reply)])
    probes = [[found[rival] for rival in group] for group in groups]
    yield _Options("most", probes, chances, close.mean(axis=0), np.full(len(groups), appeal))


def _is_unanswered_area(reply: Reply) -> bool:
    return isinstance(reply.probe, Area) and reply.is_shrug


def _earlier(sample: Sample) -> Iterator[tuple[Reply, float]]:
    """Recent replies, and what each leaves of the worth of asking it again."""
    for reply in sample.belief.replies[-30:]:
        yield reply, _UNANSWERED if reply.is_shrug else _ASKED
