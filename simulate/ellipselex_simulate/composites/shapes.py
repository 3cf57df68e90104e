"""Random alpha mattes: solid things, fur, long hair, wires and foliage."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from ellipselex.arrays import Array
from ellipselex_simulate.composites.fields import blurred, log_uniform, signed_depth, smooth_noise

KINDS = {"solid": 0.48, "fur": 0.17, "hair": 0.19, "wires": 0.09, "foliage": 0.07}  # with their shares
_ZOOM = 3  # shapes are drawn this much larger, and then averaged


class Figure(NamedTuple):
    """A square matte from 0 to 1, and the light and shade of its strands, from -1 to 1."""

    kind: str
    alpha: Array
    shading: Array


def figure(rng: Generator, side: int, kind: str) -> Figure:
    body = _body(rng, side)
    depth = signed_depth(cv2.resize(body, (side, side), interpolation=cv2.INTER_AREA) > 127)
    shading = np.full_like(body, 128)
    if kind in ("fur", "hair"):
        alpha = _coat(rng, body, depth, shading, long=kind == "hair")
    else:
        if kind == "wires":
            _add_wires(rng, body, depth, int(rng.integers(2, 14)))
        elif kind == "foliage":
            _add_wires(rng, body, depth, int(rng.integers(0, 8)))
            _add_leaves(rng, body, depth, shading)
        alpha = _averaged(body)
    return Figure(kind, alpha, 2 * _averaged(shading) - 1)


def _averaged(large: Array) -> Array:
    return cv2.resize(large, None, fx=1 / _ZOOM, fy=1 / _ZOOM, interpolation=cv2.INTER_AREA) / np.float32(255)


def _body(rng: Generator, side: int) -> Array:
    """A large uint8 mask with curved or straight edges, and at times notches, knobs and holes."""
    large = side * _ZOOM
    if rng.random() < 0.65:
        field = smooth_noise(rng, large, _ZOOM * log_uniform(rng, 50, 300))
        field += smooth_noise(rng, large, _ZOOM * log_uniform(rng, 8, 40)) * log_uniform(rng, 0.003, 0.12)
        body = (field > np.quantile(field[::16, ::16], rng.uniform(0.4, 0.6))) * np.uint8(255)
    else:
        angles = np.linspace(0, 2 * np.pi, rng.integers(4, 9), endpoint=False) + rng.choice([0, rng.uniform(0, 7)])
        angles += rng.normal(0, 0.12, len(angles))
        corners = large * (0.5 + rng.uniform(0.3, 0.55, (len(angles), 1)) * _directions(angles))
        body = cv2.fillPoly(np.zeros((large, large), np.uint8), [corners.astype(np.int32)], 255)
        body = cv2.bitwise_not(body) if rng.random() < 0.25 else body
    for _ in range(rng.choice([0, 0, 2, 6])):
        rim = np.argwhere(body[1::4, ::4] != body[:-1:4, ::4])[:, ::-1] * 4
        if len(rim):
            sides = [_ZOOM * log_uniform(rng, 3, 60) for _ in range(2)]
            block = cv2.boxPoints(((rng.choice(rim) + rng.normal(0, 20, 2)).tolist(), sides, rng.uniform(0, 180)))
            cv2.fillPoly(body, [block.astype(np.int32)], int(rng.choice([0, 255])))
    return (blurred(body, log_uniform(rng, 0.5, 6)) > 127) * np.uint8(255)


def _directions(angles: Array) -> Array:
    return np.stack([np.cos(angles), np.sin(angles)], -1)


def _roots(rng: Generator, depth: Array, deepest: float, count: int) -> tuple[Array, Array]:
    """Places (x, y) just inside the edge, and the angle that points outwards at each."""
    near = np.abs(depth - deepest / 2)
    ys, xs = rng.choice(np.argwhere(near <= max(deepest / 2, near.min())), count).T
    down, across = np.gradient(blurred(depth, 4))
    return np.stack([xs, ys], 1) + rng.random((count, 2)), np.arctan2(-down[ys, xs], -across[ys, xs])


def _curves(rng: Generator, roots: Array, angles: Array, lengths: Array, curl: float) -> Array:
    """Lines of 10 points each, in the large picture's pixels, that bend by about `curl` radians."""
    bends = rng.normal(0, curl / 10, (len(roots), 1)) + rng.normal(0, curl / 8, (len(roots), 10))
    steps = _directions(angles[:, None] + bends.cumsum(1)) * lengths[:, None, None] / 9
    return (_ZOOM * (roots[:, None] + steps.cumsum(1) - steps[:, :1])).astype(np.int32)


def _coat(rng: Generator, body: Array, depth: Array, shading: Array, *, long: bool) -> Array:
    """The alpha of a body with tufts of strands. Fur stands out from the edge, and long hair lies along it."""
    side, length = len(depth), log_uniform(rng, 25, 130) if long else log_uniform(rng, 4, 32)
    clear = 1 - blurred(_averaged(body), log_uniform(rng, 0.5, 4))
    lean = rng.choice([-1, 1]) * rng.uniform(0.9, 1.55) if long else rng.normal(0, 0.5)
    sway, vigour = rng.uniform(0.1, 0.5) * smooth_noise(rng, side, 40), np.exp(0.4 * smooth_noise(rng, side, 30))
    density, tuft = log_uniform(rng, 15, 250) if long else log_uniform(rng, 120, 900), rng.choice([1, 1, 3, 8])
    for layer in range(5):
        strays = layer == 4
        count = int(rng.integers(1, 14)) if strays else int(density / tuft) + 1
        roots, angles = _roots(rng, depth, 2 + length * (0.1 if long else 0.5), count)
        xs, ys = roots.T.astype(int)
        angles += lean + sway[ys, xs] + rng.normal(0, 0.6 if strays else rng.uniform(0.05, 0.3), count)
        lengths = length * vigour[ys, xs] * rng.uniform(0.4, 1.2, count)
        lines = _curves(rng, roots, angles, lengths, 1.5 if strays else rng.uniform(0.2, 1))
        if not strays:
            lines = lines.repeat(tuft, 0)
            ends = rng.normal(0, _ZOOM * (1 + length / 50), (2, len(lines), 1, 2))
            lines = (lines + ends[0] + ends[1] * np.linspace(0, 1, 10)[:, None]).astype(np.int32)
        width = int(rng.choice([1, 1, 2]))
        strands = _averaged(cv2.polylines(np.zeros_like(body), list(lines), False, 255, width))
        clear *= 1 - strands * rng.uniform(0.4, 1)
        for inwards in 0, *rng.uniform(0, 40, 3):  # the same strands also texture the body
            moved = lines - (_ZOOM * inwards * _directions(angles - lean)).repeat(len(lines) // count, 0)[:, None]
            cv2.polylines(shading, list(moved[:: 2 if inwards else 1].astype(np.int32)), False, rng.uniform(0, 255), 2)
    return 1 - clear


def _add_wires(rng: Generator, body: Array, depth: Array, count: int) -> None:
    """Draws rods, cables and at times a lattice, which stand out from the body."""
    if not count:
        return
    roots, angles = _roots(rng, depth, 3, count)
    lines = _curves(rng, roots, angles + rng.normal(0, 0.6, count), rng.uniform(20, 160, count), rng.choice([0, 1.5]))
    width = log_uniform(rng, 1, 8)
    for line in lines:
        cv2.polylines(body, [line], False, 255, max(round(_ZOOM * width * rng.uniform(0.5, 1.3)), 2))
    if rng.random() < 0.4:
        places, pitch = (
            np.indices(body.shape, dtype=np.float32).transpose(1, 2, 0),
            _ZOOM * (width + log_uniform(rng, 5, 40)),
        )
        for angle in rng.uniform(0, np.pi, rng.integers(1, 3)):
            body[(places @ _directions(angle).astype(np.float32)) % pitch < _ZOOM * width] = 255


def _add_leaves(rng: Generator, body: Array, depth: Array, shading: Array) -> None:
    """Draws leaves around the edge, with gaps between them."""
    size = log_uniform(rng, 4, 25)
    roots, angles = _roots(rng, depth, 3, int(rng.uniform(500, 1400) / size))
    for root, angle in zip(roots, angles, strict=True):
        centre = _ZOOM * (root + _directions(angle) * rng.normal(size / 2, 14))
        axes = _ZOOM * size * rng.uniform((0.4, 0.08), (1.1, 0.5))
        leaf = centre.tolist(), (2 * axes).tolist(), rng.uniform(0, 180)
        cv2.ellipse(body, leaf, 0 if rng.random() < 0.15 else 255, cv2.FILLED)
        cv2.ellipse(shading, leaf, rng.uniform(0, 255), cv2.FILLED)
