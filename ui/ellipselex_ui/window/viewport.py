"""A part of the photograph at the size that it has on the screen."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from ellipselex.arrays import Array, Box, Mask
from ellipselex.base_scene import BaseScene
from ellipselex.geometry import Patch, padded, window
from ellipselex_ui.window.colours import Colour
from ellipselex_ui.window.patterns import resized, striped

_PANORAMA = 3  # the ratio of its sides from which a picture may be wrapped
_WORTH_WRAPPING = 1.5  # how much larger wrapping must make it
_MOST_PIECES, _PIECE_GAP = 9, 8  # the gap is in pixels


@dataclass(frozen=True)
class Viewport:
    """A box of the working image, shown at some size. `pen` is the width of a thin line.

    A long view of a panorama is drawn as one strip, which `wrapped` then cuts into `pieces`, like lines of text.
    """

    scene: BaseScene
    box: Box
    width: int
    height: int
    pen: int
    pieces: int = 1

    @classmethod
    def fitted(cls, scene: BaseScene, view: Box, room: tuple[int, int], pen: int, *, wrap: bool = False) -> Self:
        """All of `view`, as large as fits in `room` (width, height), with as much around it as fills the rest."""
        y0, x0, y1, x1 = padded(view, 0, scene.shape)
        rooms = {1: room}
        if wrap and max(scene.shape) >= _PANORAMA * min(scene.shape):
            rooms |= {count: _strip(room, count, scene.shape[1] > scene.shape[0]) for count in range(2, _MOST_PIECES)}
        zooms = {count: min(width / (x1 - x0), height / (y1 - y0)) for count, (width, height) in rooms.items()}
        pieces = max(zooms, key=lambda count: zooms[count] / (1 if count == 1 else _WORTH_WRAPPING))
        zoom, room = zooms[pieces], rooms[pieces]
        y0, y1 = _widened(y0, y1, room[1] / zoom, scene.shape[0])
        x0, x1 = _widened(x0, x1, room[0] / zoom, scene.shape[1])
        width, height = max(round((x1 - x0) * zoom), 1), max(round((y1 - y0) * zoom), 1)
        return cls(scene, (y0, x0, y1, x1), width, height, pen, pieces)

    def wrapped(self, pixels: Array, ground: Colour) -> Array:
        """A drawing of this viewport as it goes on the screen: in rows, or for a tall panorama in columns."""
        if self.pieces == 1:
            return pixels
        strip = pixels if self._is_wide else pixels.swapaxes(0, 1)
        pitch, length = strip.shape[0] + _PIECE_GAP, self._piece_length
        rows = np.full((self.pieces * pitch - _PIECE_GAP, length, 3), ground, np.uint8)
        for row in range(self.pieces):
            piece = strip[:, row * length : (row + 1) * length]
            rows[row * pitch : row * pitch + piece.shape[0], : piece.shape[1]] = piece
        return rows if self._is_wide else rows.swapaxes(0, 1)

    def wrapped_point(self, x: float, y: float) -> tuple[float, float]:
        """Where `wrapped` puts a point of the drawing."""
        piece = min(max(int((x if self._is_wide else y) // self._piece_length), 0), self.pieces - 1)
        if self._is_wide:
            return x - piece * self._piece_length, y + piece * (self.height + _PIECE_GAP)
        return x + piece * (self.width + _PIECE_GAP), y - piece * self._piece_length

    @property
    def _is_wide(self) -> bool:
        return self.scene.shape[1] > self.scene.shape[0]

    @property
    def _piece_length(self) -> int:
        return math.ceil((self.width if self._is_wide else self.height) / self.pieces)

    @property
    def zoom(self) -> float:
        return self.width / (self.box[3] - self.box[1])

    @property
    def zoomed(self) -> bool:
        return self.box != (0, 0, *self.scene.shape)

    def on_screen(self, y: float, x: float) -> tuple[float, float]:
        """Where a point of the image is, as (x, y)."""
        y0, x0, y1, _ = self.box
        return (x - x0 + 0.5) * self.zoom - 0.5, (y - y0 + 0.5) * self.height / (y1 - y0) - 0.5

    def in_image(self) -> tuple[Array, Array]:
        """The y of each row, (height, 1), and the x of each column, (width,)."""
        y0, x0, y1, x1 = self.box
        rows = (np.arange(self.height, dtype=np.float32) + 0.5) * ((y1 - y0) / self.height) + (y0 - 0.5)
        columns = (np.arange(self.width, dtype=np.float32) + 0.5) * ((x1 - x0) / self.width) + (x0 - 0.5)
        return rows[:, None], columns

    @cached_property
    def photo(self) -> Array:
        pixels, box = self.scene.image, self.box
        if self.zoom > 1.5:  # the full-size picture has detail that the working one lacks
            scales = [full / side for full, side in zip(self.scene.full_shape, self.scene.shape, strict=True)] * 2
            y0, x0, y1, x1 = (round(edge * scale) for edge, scale in zip(box, scales, strict=True))
            pixels, box = self.scene.picture.pixels, (y0, x0, y1, x1)
        return resized(pixels[window(box)], (self.width, self.height))

    @cached_property
    def striped(self) -> Array:
        return striped(self.photo, self.pen)

    def covered(self, patch: Patch) -> Mask:
        """The screen's pixels that a mask covers. Its steps are smoothed, but no pixel's centre changes sides."""
        pixels = patch.within(self.box)
        level = pixels * np.uint8(255)
        if self.zoom > 1:
            blurred = cv2.GaussianBlur(level, (0, 0), 0.7, borderType=cv2.BORDER_REPLICATE)
            level = np.where(pixels, np.maximum(blurred, 150), np.minimum(blurred, 105))
        return cv2.resize(level, (self.width, self.height), interpolation=cv2.INTER_LINEAR) > 127


def _strip(room: tuple[int, int], pieces: int, is_wide: bool) -> tuple[int, int]:
    """The (width, height) of a strip whose pieces fill `room`."""
    along, across = room if is_wide else room[::-1]
    along, across = pieces * along, max((across + _PIECE_GAP) // pieces - _PIECE_GAP, 1)
    return (along, across) if is_wide else (across, along)


def _widened(start: int, stop: int, wanted: float, limit: int) -> tuple[int, int]:
    length = min(max(math.floor(wanted + 1e-6), stop - start), limit)
    start = min(max(start - (length - (stop - start)) // 2, 0), limit - length)
    return start, start + length
