"""Iterated conditional modes (Besag 1986) over regions, for the mean GCE* to an ensemble plus an entropy term.

With n pixels, L members, and n_ij pixels shared by our region i of area a_i and any member's region j of area b_j,

    mean GCE* = 1 - sum_ij (n_ij² / a_i + n_ij² / b_j) / (2 n L)

so a move changes only the entries of the tables n_ij that the moved pixels lie in.

The search starts from the member with the least energy. It takes every move that lowers the energy, and ends at a local
minimum or after 30 sweeps.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
from numba import njit

from ellipselex.arrays import Array

_LEAST_GAIN = 1e-12  # less is rounding
_CROWD = 32  # a column with more entries, such as the ground between many cells, is searched and not read through

Function = TypeVar("Function", bound=Callable[..., Any])


def _compiled(**options: Any) -> Callable[[Function], Function]:
    """Compile with numba, and cache the machine code on disk if any folder for it is writable."""

    def decorate(function: Function) -> Function:
        try:
            return cast("Function", njit(cache=True, **options)(function))
        except RuntimeError:  # numba found no folder to write to
            return cast("Function", njit(**options)(function))

    return decorate


class FusionProblem(NamedTuple):
    """An atom is a set of pixels that no member divides. A column is a region of one of the members."""

    columns: Array  # (atoms, L)
    sizes: Array  # (atoms,), in pixels
    column_areas: Array
    column_starts: Array  # where each column's entries begin; it has room for one per atom of its own
    beta: float
    entropy: float  # the one aimed at, in bits


class FusionState(NamedTuple):
    """The fused regions, and the non-zero entries of their contingency tables with every member."""

    labels: Array  # (atoms,)
    areas: Array  # by region
    squares: Array  # by region, the sum of n_ij²
    entry_counts: Array  # by column
    leaders: Array  # by column, the region that last grew to be its largest
    entry_regions: Array  # in rising order within a column
    entry_pixels: Array
    sums: Array  # of both terms of the GCE* above, and of a_i log a_i


def problem_of(members: Array, sizes: Array, beta: float, entropy: float) -> FusionProblem:
    """Set up the problem from each member's label for each atom, (L, atoms), numbered from 0 with no gaps."""
    counts = members.max(axis=1) + 1
    columns = np.ascontiguousarray((members + (np.cumsum(counts) - counts)[:, None]).T, dtype=np.int32)
    areas = np.concatenate([np.bincount(member, sizes) for member in members])
    room = np.concatenate([np.bincount(member) for member in members])
    return FusionProblem(columns, sizes.astype(np.float64), areas, np.cumsum(room) - room, float(beta), float(entropy))


def state_of(problem: FusionProblem, labels: Array) -> FusionState:
    atoms, entries = len(labels), problem.columns.size
    state = FusionState(
        labels.astype(np.int64),
        np.zeros(atoms),
        np.zeros(atoms),
        np.zeros(len(problem.column_areas), dtype=np.int32),
        np.zeros(len(problem.column_areas), dtype=np.int32),
        np.empty(entries, dtype=np.int32),
        np.empty(entries),
        np.zeros(2),
    )
    _visit(problem, state, *_blocks(labels), -1, True)
    return state


def energy(problem: FusionProblem, state: FusionState) -> float:
    return _energy(problem, problem.sizes.sum(), *state.sums)


def sweep(problem: FusionProblem, state: FusionState) -> int:
    """Offer a move to each piece that a member cuts from a region, to each atom and to each region. Count the moves."""
    atoms, members = problem.columns.shape
    moves = 0
    for member in range(members):
        pieces = problem.columns[:, member].astype(np.int64) * atoms + state.labels
        moves += _visit(problem, state, *_blocks(pieces), member, False)
    moves += _visit(problem, state, *_blocks(np.arange(atoms)), -1, False)
    return moves + _visit(problem, state, *_blocks(state.labels), -1, False)


def _blocks(keys: Array) -> tuple[Array, Array]:
    """The atoms in an order in which those with one key are a run, and the runs' bounds."""
    order = np.argsort(keys, kind="stable")
    return order, np.concatenate([[0], np.flatnonzero(np.diff(keys[order])) + 1, [len(keys)]])


@_compiled()
def _energy(problem: FusionProblem, total: float, agreement: float, spread: float) -> float:
    entropy = math.log2(total) - spread / total
    return 1 - agreement / (2 * total * problem.columns.shape[1]) + problem.beta * abs(entropy - problem.entropy)


@_compiled()
def _change(state: FusionState, region: int, size: float, squares: float, scaled: float) -> tuple[float, float]:
    """How `sums` change when a region's area, its sum of n_ij² and its sum of n_ij² / b_j grow by these."""
    before, after = max(state.areas[region], 1.0), max(state.areas[region] + size, 1.0)
    agreement = (state.squares[region] + squares) / after - state.squares[region] / before + scaled
    return agreement, after * math.log2(after) - before * math.log2(before)


@_compiled(inline="always")
def _find(problem: FusionProblem, state: FusionState, column: int, region: int) -> tuple[int, float]:
    """Where a column's entry for a region is or would be, and its pixels."""
    low = problem.column_starts[column]
    high = end = low + state.entry_counts[column]
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if state.entry_regions[middle] < region else (low, middle)
    return low, state.entry_pixels[low] if low < end and state.entry_regions[low] == region else 0.0


@_compiled()
def _add(problem: FusionProblem, state: FusionState, region: int, columns: Array, pixels: Array, size: float) -> None:
    """Put a block into a region, or with a negative size take it out. `pixels` are the block's, by column."""
    regions, counts, squares, scaled = state.entry_regions, state.entry_pixels, 0.0, 0.0
    for column in columns:
        entry, before = _find(problem, state, column, region)
        after, end = (
            before + math.copysign(pixels[column], size),
            problem.column_starts[column] + state.entry_counts[column],
        )
        squares += after * after - before * before
        scaled += (after * after - before * before) / problem.column_areas[column]
        if after > _find(problem, state, column, state.leaders[column])[1]:
            state.leaders[column] = region
        if before == 0:
            state.entry_counts[column] += 1
            for to in range(end, entry, -1):
                regions[to], counts[to] = regions[to - 1], counts[to - 1]
        regions[entry], counts[entry] = region, after
        if after == 0:
            state.entry_counts[column] -= 1
            for to in range(entry, end - 1):
                regions[to], counts[to] = regions[to + 1], counts[to + 1]
    agreement, spread = _change(state, region, size, squares, scaled)
    state.sums[0] += agreement
    state.sums[1] += spread
    state.areas[region] += size
    state.squares[region] += squares


@_compiled()
def _overlaps(
    problem: FusionProblem, state: FusionState, source: int, columns: Array, pixels: Array, rivals: Array, shared: Array
) -> int:
    """List the regions that share a column with a block, but of a crowded column only the leader, and count them.

    With the block's pixels u_j, a rival i gets 2 sum_j u_j n_ij in `shared`, then that with each term over b_j, then 1.
    """
    rivals[0], shared[source, 2], count = source, 1, 1
    for crowded in False, True:
        for column in columns:
            own, share = 2 * pixels[column], 2 * pixels[column] / problem.column_areas[column]
            start, entries = problem.column_starts[column], state.entry_counts[column]
            if crowded:
                for rival in range(count if entries > _CROWD else 0):
                    theirs = _find(problem, state, column, rivals[rival])[1]
                    shared[rivals[rival], 0] += own * theirs
                    shared[rivals[rival], 1] += share * theirs
            elif entries > _CROWD:
                leader = state.leaders[column]
                if not shared[leader, 2] and state.areas[leader]:
                    rivals[count], shared[leader, 2], count = leader, 1, count + 1
            else:
                for entry in range(start, start + entries):
                    region = state.entry_regions[entry]
                    if not shared[region, 2]:
                        rivals[count], shared[region, 2], count = region, 1, count + 1
                    shared[region, 0] += own * state.entry_pixels[entry]
                    shared[region, 1] += share * state.entry_pixels[entry]
    return count


@_compiled()
def _best_rival(
    problem: FusionProblem,
    state: FusionState,
    total: float,
    columns: Array,
    pixels: Array,
    size: float,
    rivals: Array,
    shared: Array,
) -> int:
    """Where a block, which is now in the first of the rivals, has the least energy. It leaves `shared` as zeros."""
    source, squares, scaled = int(rivals[0]), 0.0, 0.0
    for column in columns:
        squares += pixels[column] ** 2
        scaled += pixels[column] ** 2 / problem.column_areas[column]
    out = _change(state, source, -size, squares - shared[source, 0], scaled - shared[source, 1])
    best, least = source, _energy(problem, total, state.sums[0], state.sums[1]) - _LEAST_GAIN
    for rival in rivals:
        region = int(rival)
        into = _change(state, region, size, squares + shared[region, 0], scaled + shared[region, 1])
        value = _energy(problem, total, state.sums[0] + out[0] + into[0], state.sums[1] + out[1] + into[1])
        if region != source and value < least:
            best, least = region, value
        shared[region, 0] = shared[region, 1] = shared[region, 2] = 0
    return best


@_compiled(nogil=True)
def _visit(problem: FusionProblem, state: FusionState, order: Array, bounds: Array, member: int, filling: bool) -> int:
    """Move each block to its best region or, when `filling` empty tables, enter it where it is.

    A block that is most of a region of `member` may found a new region. If any could, slivers along the members'
    boundaries would.
    """
    total, regions, moves, unused = problem.sizes.sum(), len(state.areas), 0, 0
    pixels, columns = np.zeros(len(problem.column_areas)), np.empty(len(problem.column_areas), dtype=np.int32)
    shared, rivals = np.zeros((regions, 3)), np.empty(regions, dtype=np.int64)
    for block in range(len(bounds) - 1):
        atoms, count, size = order[bounds[block] : bounds[block + 1]], 0, 0.0
        for atom in atoms:
            size += problem.sizes[atom]
            for column in problem.columns[atom]:
                if pixels[column] == 0:
                    columns[count], count = column, count + 1
                pixels[column] += problem.sizes[atom]
        source, touched = int(state.labels[atoms[0]]), columns[:count]
        if filling:
            _add(problem, state, source, touched, pixels, size)
        else:
            count = _overlaps(problem, state, source, touched, pixels, rivals, shared)
            founds = member >= 0 and 2 * size > problem.column_areas[problem.columns[atoms[0], member]]
            if founds and size < state.areas[source]:  # so there are fewer regions than atoms, and a label is free
                while state.areas[unused] > 0:
                    unused = (unused + 1) % regions
                rivals[count], count = unused, count + 1
            target = _best_rival(problem, state, total, touched, pixels, size, rivals[:count], shared)
            if target != source:
                _add(problem, state, source, touched, pixels, -size)
                _add(problem, state, target, touched, pixels, size)
                for atom in atoms:
                    state.labels[atom] = target
                moves += 1
        for column in touched:
            pixels[column] = 0
    return moves
