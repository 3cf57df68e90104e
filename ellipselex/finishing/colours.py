"""Takes the old background's colour out of partly transparent pixels."""

from collections.abc import Iterator

import cv2
import numpy as np

from ellipselex.arrays import Array, Box
from ellipselex.geometry import padded, window

_TILE, _REACH = 96, 24  # in reduced pixels


def clean_colours(rgba: Array, factor: int) -> None:
    """Replaces the colours of partly transparent pixels by the object's own, in place."""
    shape, cleaned = (rgba.shape[0], rgba.shape[1]), []
    for tile in _edge_tiles(rgba[..., 3], _TILE * factor):
        y0, x0, _, _ = around = padded(tile, _REACH * factor, shape)
        inner = window((tile[0] - y0, tile[1] - x0, tile[2] - y0, tile[3] - x0))
        cleaned.append((tile, _foreground(rgba[window(around)], factor)[inner]))
    for tile, colours in cleaned:
        rgba[window(tile)][..., :3] = colours


def _edge_tiles(alpha: Array, side: int) -> Iterator[Box]:
    for top in range(0, alpha.shape[0], side):
        for left in range(0, alpha.shape[1], side):
            tile = alpha[top : top + side, left : left + side]
            if tile.max() > 0 and tile.min() < 255:
                yield top, left, top + tile.shape[0], left + tile.shape[1]


def _foreground(rgba: Array, factor: int) -> Array:
    """Blur fusion (Forte and Pitié 2021): local means of both layers, corrected to explain each pixel."""
    colours, alpha = rgba[..., :3].astype(np.float32), rgba[..., 3:] / np.float32(255)
    front = back = colours
    for side in 2 * _REACH * factor + 1, 6 * factor + 1:
        front, back = (
            cv2.blur(layer * weight, (side, side)) / (cv2.blur(weight, (side, side))[..., None] + 1e-5)
            for layer, weight in ((front, alpha), (back, 1 - alpha))
        )
        front = (front + alpha * (colours - alpha * front - (1 - alpha) * back)).clip(0, 255)
    return (front + 0.5).astype(np.uint8)
