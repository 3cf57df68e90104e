"""Stripes, dots and chequers, on RGB arrays."""

import cv2
import numpy as np

from ellipselex.arrays import Array
from ellipselex_ui.window.colours import GOLD

_LIGHT_BOARD, _GREY_BOARD, _DARK_BOARD = (238, 212), (164, 142), (74, 96)
_NOTICEABLE = 0.03  # the share of a cut-out that must not vanish into its board
_FILL, _MOST_ZOOM = 0.92, 8  # of a cut-out on its board

# The veil's tones. Shadows are lifted and gain contrast, and there is room at both ends for the stripes.
_TONES = np.interp(np.arange(256), (0, 12, 40, 110, 255), (26, 46, 72, 108, 196)).astype(np.uint8)
_SATURATION, _LUMA = 0.75, np.array([0.299, 0.587, 0.114])
_FADED = _SATURATION * np.eye(3) + (1 - _SATURATION) * _LUMA


def resized(pixels: Array, size: tuple[int, int]) -> Array:
    stride = max(pixels.shape[1] // (3 * size[0]), 1)  # averaging all of a huge picture would hold up the window
    shrinking = size[0] < pixels.shape[1]
    return cv2.resize(pixels[::stride, ::stride], size, interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_CUBIC)


def striped(photo: Array, pen: int) -> Array:
    """The photograph faded, under sparse stripes. They are added to it, so even the detail under them shows."""
    period = 8 * pen + 6
    across = np.add.outer(np.arange(period), np.arange(period)) % period - period // 2
    light, dark = (np.clip(0.5 * pen + 0.7 - np.abs(across - offset), 0, 1) for offset in (0, pen + 1))
    faded = cv2.transform(cv2.LUT(photo, _TONES), _FADED)
    return cv2.addWeighted(faded, 1, tiled(np.dstack([26 + 46 * light - 26 * dark] * 3), photo), 1, -26)


def dotted(photo: Array, pen: int) -> Array:
    period = 3 * pen + 2
    offsets = np.arange(period) - period // 2
    dot = np.clip(0.5 * pen + 0.6 - np.hypot(offsets[:, None], offsets), 0, 1)
    return cv2.addWeighted(photo, 0.6, tiled(np.multiply.outer(0.3 + 0.7 * dot, GOLD), photo), 1, 0)


def chequers(greys: tuple[int, int], size: tuple[int, int], square: int) -> Array:
    """A chequerboard of this (width, height)."""
    board = np.empty((size[1], size[0], 3), np.uint8)
    board[:] = tiled(np.dstack([np.kron([greys, greys[::-1]], np.ones((square, square)))] * 3), board)
    return board


def size_on_chequers(rgba: Array, size: tuple[int, int]) -> tuple[int, int]:
    """The (width, height) that `on_chequers` gives a cut-out."""
    zoom = min(_FILL * size[0] / rgba.shape[1], _FILL * size[1] / rgba.shape[0], _MOST_ZOOM)
    return max(round(rgba.shape[1] * zoom), 1), max(round(rgba.shape[0] * zoom), 1)


def on_chequers(rgba: Array, size: tuple[int, int], square: int) -> Array:
    """A premultiplied cut-out, in the middle of a chequerboard of this (width, height)."""
    board, (width, height) = chequers(greys_behind(rgba), size, square), size_on_chequers(rgba, size)
    layer = resized(rgba, (width, height))
    top, left = (size[1] - height) // 2, (size[0] - width) // 2
    under = board[top : top + height, left : left + width]
    through = cv2.cvtColor(255 - layer[..., 3], cv2.COLOR_GRAY2RGB)
    under[:] = cv2.add(cv2.multiply(under, through, scale=1 / 255), cv2.cvtColor(layer, cv2.COLOR_RGBA2RGB))
    return board


def fitted(rgba: Array, size: tuple[int, int], square: int) -> Array:
    """A premultiplied picture as large as fits in this (width, height), on chequers unless it is opaque."""
    if rgba[..., 3].min() < 255:
        return on_chequers(rgba, size, square)
    height, width = rgba.shape[:2]
    zoom = min(size[0] / width, size[1] / height)
    return cv2.cvtColor(resized(rgba, (max(round(width * zoom), 1), max(round(height * zoom), 1))), cv2.COLOR_RGBA2RGB)


def greys_behind(rgba: Array) -> tuple[int, int]:
    """The greys of a chequerboard that a cut-out stands out from: light, dark for a pale object, or between the two."""
    sample = resized(rgba, (64, 64)).reshape(-1, 4).astype(float)
    solid = sample[sample[:, 3] > 64]
    palest, brightest = (reduce(solid[:, :3], axis=1) * 255 / solid[:, 3] for reduce in (np.min, np.max))
    if not solid.size or np.mean(palest > 200) < _NOTICEABLE:
        return _DARK_BOARD if solid.size and solid[:, :3].mean() > 0.6 * solid[:, 3].mean() else _LIGHT_BOARD
    return _DARK_BOARD if np.mean(brightest < 110) < _NOTICEABLE else _GREY_BOARD


def tiled(tile: Array, like: Array) -> Array:
    height, width = like.shape[:2]
    repeats = height // tile.shape[0] + 1, width // tile.shape[1] + 1, 1
    return np.tile(tile.astype(np.uint8), repeats)[:height, :width]
