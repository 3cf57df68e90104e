"""Bringing a label map from the working size to the image's own."""

import cv2
import numpy as np

from ellipselex.arrays import Array, Shape
from ellipselex.images.levels import in_bands


def enlarged_labels(labels: Array, shape: Shape) -> Array:
    """int32 labels with slanted borders in place of pixel steps: the four nearest small pixels vote by nearness."""
    labels = labels.astype(np.int32, copy=False)
    if labels.shape == shape:
        return labels
    framed = cv2.copyMakeBorder(labels, 1, 1, 1, 1, cv2.BORDER_REPLICATE)
    sides = np.s_[:-1], np.s_[1:]
    corners = [np.ascontiguousarray(rows[:, part]) for rows in (framed[:-1], framed[1:]) for part in sides]
    mixed = (corners[0] != corners[1]) | (corners[0] != corners[2]) | (corners[0] != corners[3])
    (tops, downs), (lefts, rights) = map(_places, labels.shape, shape)
    large = np.empty(shape, dtype=np.int32)

    def fill(rows: slice) -> None:
        large[rows] = corners[0][tops[rows]].take(lefts, axis=1)
        ys, xs = np.nonzero(mixed[tops[rows]].take(lefts, axis=1))
        cells = tops[rows][ys] * mixed.shape[1] + lefts[xs]
        large[rows][ys, xs] = _vote([corner.take(cells) for corner in corners], downs[rows][ys], rights[xs])

    in_bands(fill, large)
    return large


def _places(small: int, large: int) -> tuple[Array, Array]:
    """For each large pixel, the framed small pixel before it, and how far past that it lies."""
    past, before = np.modf((np.arange(large) + 0.5) * small / large + 0.5)
    return before.astype(np.intp), past.astype(np.float32)


def _vote(voters: list[Array], down: Array, right: Array) -> Array:
    weights = [vertical * horizontal for vertical in (1 - down, down) for horizontal in (1 - right, right)]
    winner, most = voters[0], np.zeros_like(down)
    for candidate in voters:
        votes = sum(weight * (voter == candidate) for voter, weight in zip(voters, weights, strict=True))
        winner, most = np.where(votes > most, candidate, winner), np.maximum(votes, most)
    return winner
