"""The catch-all: a belief over every box in the image, as particles, for objects that nothing proposed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ellipselex.arrays import Array
from ellipselex.decoders.guided.matches import TOLERANCE_PRIOR, Match
from ellipselex.decoders.guided.places import Places
from ellipselex.decoders.guided.probes import (
    Area,
    Dot,
    Line,
    Reply,
    area_chances,
    dot_chances_in_boxes,
    line_chances,
    match_chances,
    points_in_boxes,
    shares_inside,
    stacked,
    updated,
)

_PARTICLES = 900
_SWEEPS = 4
_JITTER = (0.002, 0.002, 0.03, 0.05)
_AFRESH = 0.25


@dataclass(frozen=True, eq=False)
class BoxParticles:
    prior: Places
    particles: Array  # (N, 4), places
    log_weights: Array  # (N,); they sum to the prior mass times the likelihood of all the answers
    hints: tuple[Reply, ...] = ()  # what was known beforehand, as if it had been answered

    @classmethod
    def begin(cls, prior: Places, mass: float, rng: np.random.Generator, hints: Sequence[Reply] = ()) -> Self:
        particles = prior.drawn(_PARTICLES, rng)
        log_weights = np.log(mass / _PARTICLES) + _log_likelihood(prior.measurements(particles), hints)
        return cls(prior, particles, log_weights.astype(float), tuple(hints))

    def scaled(self, factor: float) -> Self:
        return replace(self, log_weights=self.log_weights + np.log(factor))

    def measurements(self) -> Array:
        return self.prior.measurements(self.particles)

    def weighed(self, replies: Sequence[Reply], rng: np.random.Generator) -> "BoxParticles":
        """The belief after the last of these replies. The earlier ones have been weighed already."""
        *earlier, last = replies
        offers = [reply for reply in earlier if isinstance(reply.probe, Match)]  # only they bear on a later answer
        log_weights = self.log_weights + np.log(last.likelihood(chances(self.measurements(), [*offers, last])[:, -1]))
        total = np.logaddexp.reduce(log_weights)
        weights = np.exp(log_weights - total)
        if 1 / (weights @ weights) > 0.6 * _PARTICLES:
            return replace(self, log_weights=log_weights)
        particles = self._moved(self.particles[resampled(weights, _PARTICLES, rng)], [*self.hints, *replies], rng)
        return replace(self, particles=particles, log_weights=np.full(_PARTICLES, total - np.log(_PARTICLES)))

    def _moved(self, particles: Array, replies: Sequence[Reply], rng: np.random.Generator) -> Array:
        """Metropolis steps, which spread copies out again and leave the belief as it is."""
        prior = self.prior
        density, likelihood = prior.log_density(particles), _log_likelihood(prior.measurements(particles), replies)
        for _ in range(_SWEEPS):
            # Differences between particles have the belief's own scale and direction, whatever it has become.
            one, other = particles[rng.integers(_PARTICLES, size=(2, _PARTICLES))]
            steps = (one - other) * (rng.random(one.shape) < 0.7) + rng.normal(0, _JITTER, one.shape)
            proposed = particles + (steps * np.exp(rng.uniform(-2.8, 0, (_PARTICLES, 1)))).astype(np.float32)
            # Some jump afresh, so that a place lost to wrong answers can be found again.
            afresh = rng.random(_PARTICLES) < _AFRESH
            proposed[afresh] = prior.drawn(int(afresh.sum()), rng)
            new_density = prior.log_density(proposed)
            new_likelihood = _log_likelihood(prior.measurements(proposed), replies)
            odds = np.where(afresh, 0, new_density - density) + new_likelihood - likelihood
            accepted = -rng.exponential(size=_PARTICLES) < odds
            particles = np.where(accepted[:, None], proposed, particles)
            density, likelihood = np.where(accepted, [new_density, new_likelihood], [density, likelihood])
        return particles


def resampled(weights: Array, count: int, rng: np.random.Generator) -> Array:
    """Indices drawn by weight, evenly spaced so that little is left to chance."""
    return np.minimum(np.searchsorted(np.cumsum(weights), (np.arange(count) + rng.random()) / count), len(weights) - 1)


def chances(measurements: Array, replies: Sequence[Reply]) -> Array:
    """For each box and each reply's question, the chance that the true answer is yes: (N, K)."""
    table = np.empty((len(measurements), len(replies)), dtype=np.float32)
    lines = {k: reply.probe for k, reply in enumerate(replies) if isinstance(reply.probe, Line)}
    dots = {k: reply.probe for k, reply in enumerate(replies) if isinstance(reply.probe, Dot)}
    if lines:
        table[:, list(lines)] = line_chances(measurements, stacked(list(lines.values())))
    if dots:
        table[:, list(dots)] = dot_chances_in_boxes(measurements, np.array(list(dots.values())))
    for k, reply in enumerate(replies):
        if isinstance(reply.probe, Area):
            table[:, k] = area_chances(shares_inside(reply.probe.patch, points_in_boxes(measurements)))
    if offers := [k for k, reply in enumerate(replies) if isinstance(reply.probe, Match)]:
        table[:, offers] = np.transpose(judged(measurements, replies)[0])
    return table


def judged(measurements: Array, replies: Sequence[Reply]) -> tuple[list[Array], Array]:
    """Each box's chance of a true yes to each offer among the replies, and its belief about the tolerance after all."""
    table, tolerances = [], np.tile(TOLERANCE_PRIOR, (len(measurements), 1))
    for reply in replies:
        if isinstance(match := reply.probe, Match):
            chance, tolerances = updated(tolerances, match_chances(match.margins_in_boxes(measurements)), reply)
            table.append(chance)
    return table, tolerances


def _log_likelihood(measurements: Array, replies: Sequence[Reply]) -> Array:
    if_yes, if_no = np.array([(reply.if_yes, reply.if_no) for reply in replies], dtype=np.float32).reshape(-1, 2).T
    return np.log(if_no + (if_yes - if_no) * chances(measurements, replies)).sum(axis=1)
