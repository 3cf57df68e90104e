"""The label map that agrees best with an ensemble of them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np

from ellipselex.arrays import Array
from ellipselex.errors import EllipselexError
from ellipselex.label_maps import LabelSources, as_label_maps, renumbered

MOST_REGIONS = 10_000  # in one map
_GENTLE_BETA, _FIRM_BETA = 0.01, 0.2
_MOST_SWEEPS = 30  # photographs need under 10


@dataclass(frozen=True, eq=False)
class Fusion:
    labels: Array  # numbered from 0, the largest region first
    energies: tuple[float, ...]  # of the best member, then after each sweep that moved something
    entropy: float  # the one aimed at, in bits


def fuse(label_maps: LabelSources, *, beta: float | None = None, entropy: float | None = None) -> Array:
    """One label map from several of an image, given as arrays or files. Its regions are numbered from 0, largest first.

    It lowers the mean GCE* to the maps plus `beta` times the distance of its regions' entropy from `entropy`, which is
    in bits: 3 is as in 8 regions of one size. Left out, that is the maps' mean entropy. `beta` is by default 0.2 if
    `entropy` is given, which is enough to reach it, and else 0.01.
    """
    return fusion_of(label_maps, beta=beta, entropy=entropy).labels


def fusion_of(label_maps: LabelSources, *, beta: float | None = None, entropy: float | None = None) -> Fusion:
    """As `fuse`, with the course that the energy took."""
    for name, value in ("beta", beta), ("entropy", entropy):
        if value is not None and not (isinstance(value, Real) and 0 <= float(value) < math.inf):
            raise EllipselexError(f"{name} must be a number of 0 or more, not {value!r}")
    maps = as_label_maps(label_maps)
    if not maps:
        raise EllipselexError("there is no label map to fuse")
    atoms, examples = _atoms(maps)
    members = [labels.ravel()[examples] for labels in maps]
    fusion = fuse_atoms(members, np.bincount(atoms), beta=beta, entropy=entropy)
    return replace(fusion, labels=fusion.labels[atoms].reshape(maps[0].shape))


def fuse_atoms(members: Sequence[Array], sizes: Array, *, beta: float | None, entropy: float | None) -> Fusion:
    """For members that label the same sets of pixels, such as superpixels, of these sizes."""
    from ellipselex.fusion import icm

    numbered = np.array([renumbered(member) for member in members])
    if (most := int(numbered.max()) + 1) > MOST_REGIONS:
        raise EllipselexError(f"a map has {most:,} labels, and the limit is {MOST_REGIONS:,}; is it a photograph?")
    if beta is None:
        beta = _GENTLE_BETA if entropy is None else _FIRM_BETA
    if entropy is None:
        entropy = float(np.mean([entropy_of(np.bincount(member, sizes)) for member in numbered]))
    problem = icm.problem_of(numbered, sizes, beta, entropy)
    state = min((icm.state_of(problem, member) for member in numbered), key=lambda state: icm.energy(problem, state))
    energies = [icm.energy(problem, state)]
    while len(energies) <= _MOST_SWEEPS and icm.sweep(problem, state):
        energies.append(icm.energy(problem, state))
    ranks = np.argsort(np.argsort(-state.areas, kind="stable")).astype(np.int32)
    return Fusion(ranks[state.labels], tuple(energies), entropy)


def entropy_of(areas: Array) -> float:
    """In bits, of regions that are not empty."""
    shares = areas / areas.sum()
    return float(shares @ np.log2(1 / shares))


def _atoms(maps: list[Array]) -> tuple[Array, Array]:
    """Each pixel's atom, the set of those that share all its labels, and one pixel of each atom."""
    # Neighbours in a row mostly share their atom, so only the first of each run is sorted.
    begins = np.zeros(maps[0].size, dtype=bool)
    begins[0] = True
    for flat in map(np.ravel, maps):
        begins[1:] |= flat[1:] != flat[:-1]
    firsts = np.flatnonzero(begins)
    runs = np.zeros(len(firsts), dtype=np.int64)
    for labels in maps:
        runs = renumbered(runs + renumbered(labels.ravel()[firsts]) * (runs.max() + np.int64(1)))
    examples = np.empty(runs.max() + 1, dtype=np.intp)
    examples[runs] = firsts
    return np.repeat(runs, np.diff(firsts, append=len(begins))), examples
