"""A belief over candidate masks.

The real object is never quite its candidate. So each candidate carries a belief about how far off each of its four
edges is: an answer about an edge then counts once however often it is asked, and says where to prompt SAM again.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ellipselex.arrays import Array
from ellipselex.decoders.guided.matches import TOLERANCE_PRIOR, Match
from ellipselex.decoders.guided.outlines import BOX, MIDDLE, Outline, Stack, measured
from ellipselex.decoders.guided.probes import (
    Area,
    Dot,
    Line,
    Reply,
    area_chances,
    blur,
    dot_chances,
    line_chances,
    match_chances,
    passes,
    past_line,
    shares_inside,
    stacked,
    updated,
)

# How far out from a candidate's edge the real one lies, in `_edge_units`, and how often it did on training images.
_OFFSETS = np.array([-14, -8, -4.5, -2.4, -1, 0, 1, 2.4, 4.5, 8, 14], dtype=np.float32)
_OFFSET_CHANCES = np.array([0.004, 0.009, 0.03, 0.075, 0.2, 0.3, 0.22, 0.09, 0.035, 0.02, 0.017], dtype=np.float32)
_UNIT_PIXELS, _UNIT_SHARE = 0.8, 0.015


@dataclass(frozen=True, eq=False)
class Hypotheses:
    outlines: tuple[Outline, ...]
    measurements: Array  # (N, 9)
    log_prior: Array  # (N,)
    log_likelihood: Array  # (N,), of all the answers
    offsets: Array  # (N, 4, offsets), the belief about each edge
    tolerances: Array  # (N, tolerances), the belief about how far off an offered mask may be
    chances: tuple[Array, ...] = ()  # for each question (N,): that its true answer was yes

    @classmethod
    def begin(cls, outlines: Sequence[Outline], log_prior: Array, replies: Sequence[Reply] = ()) -> Self:
        """Makes hypotheses and weighs the replies so far, exactly as if they had been there from the start."""
        offsets = np.broadcast_to(_OFFSET_CHANCES, (len(outlines), 4, len(_OFFSETS)))
        tolerances = np.tile(TOLERANCE_PRIOR, (len(outlines), 1))
        hypotheses = cls(tuple(outlines), measured(outlines), log_prior, np.zeros(len(outlines)), offsets, tolerances)
        return hypotheses.weighed(replies)

    @property
    def log_weights(self) -> Array:
        return self.log_prior + self.log_likelihood

    def weighed(self, replies: Sequence[Reply]) -> Self:
        rows, offsets, log_likelihood = self.measurements, self.offsets.copy(), self.log_likelihood.copy()
        chances, tolerances = self._shape_chances(replies), self.tolerances
        units, blurs = _edge_units(rows), blur(rows)[:, None]
        for k, reply in enumerate(replies):
            line = reply.probe
            if isinstance(line, Line) and line.column < MIDDLE.start:
                unit = units[:, line.column, None]
                edges = rows[:, line.column, None] + unit * _OFFSETS
                by_offset = passes(past_line(line, edges), np.hypot(blurs, unit * (0.2 + 0.2 * np.abs(_OFFSETS))))
                chances[k], offsets[:, line.column] = updated(offsets[:, line.column], by_offset, reply)
            elif isinstance(reply.probe, Match):
                margins = reply.probe.margins(self.outlines, rows)
                chances[k], tolerances = updated(tolerances, match_chances(margins), reply)
            log_likelihood += np.log(reply.likelihood(chances[k]))
        table = self.chances + tuple(chances[k] for k in range(len(replies)))
        return replace(self, log_likelihood=log_likelihood, offsets=offsets, tolerances=tolerances, chances=table)

    def _shape_chances(self, replies: Sequence[Reply]) -> dict[int, Array]:
        """Each hypothesis's chance of a true yes, by the reply's number. Edges and offers are left out."""
        probes = dict(enumerate(reply.probe for reply in replies))
        lines = {k: probe for k, probe in probes.items() if isinstance(probe, Line) and probe.column >= MIDDLE.start}
        dots = {k: probe for k, probe in probes.items() if isinstance(probe, Dot)}
        chances: dict[int, Array] = {}
        if lines:
            chances.update(zip(lines, line_chances(self.measurements, stacked(list(lines.values()))).T, strict=True))
        if dots:
            chances.update(zip(dots, dot_chances(Stack(self.outlines), np.array(list(dots.values()))).T, strict=True))
        if areas := {k: probe for k, probe in probes.items() if isinstance(probe, Area)}:
            points = Stack(self.outlines).samples
            chances.update({k: area_chances(shares_inside(area.patch, points)) for k, area in areas.items()})
        return chances

    def joined(self, other: "Hypotheses") -> "Hypotheses":
        return Hypotheses(
            self.outlines + other.outlines,
            np.concatenate([self.measurements, other.measurements]),
            np.concatenate([self.log_prior, other.log_prior]),
            np.concatenate([self.log_likelihood, other.log_likelihood]),
            np.concatenate([self.offsets, other.offsets]),
            np.concatenate([self.tolerances, other.tolerances]),
            tuple(map(np.concatenate, zip(self.chances, other.chances, strict=True))),
        )

    def only(self, kept: Array) -> "Hypotheses":
        arrays = self.measurements, self.log_prior, self.log_likelihood, self.offsets, self.tolerances
        outlines = tuple(self.outlines[index] for index in kept)
        measurements, log_prior, log_likelihood, offsets, tolerances = (array[kept] for array in arrays)
        chances = tuple(chance[kept] for chance in self.chances)
        return Hypotheses(outlines, measurements, log_prior, log_likelihood, offsets, tolerances, chances)

    def drawn(self, which: Array, rng: np.random.Generator) -> Array:
        """Measurements of real objects that these hypotheses may stand for."""
        rows = self.measurements[which]
        picks = (self.offsets[which].cumsum(axis=2)[..., :-1] < rng.random((len(which), 4, 1))).sum(axis=2)
        edges = rows[:, BOX] + _edge_units(rows) * _OFFSETS[picks]
        rows[:, :2], rows[:, 2:4] = np.minimum(edges[:, :2], edges[:, 2:] - 1), edges[:, 2:]
        return rows


def _edge_units(measurements: Array) -> Array:
    sides = measurements[:, 2:4] - measurements[:, :2]
    return np.tile(_UNIT_PIXELS + _UNIT_SHARE * sides, 2) * np.array([-1, -1, 1, 1], dtype=np.float32)
