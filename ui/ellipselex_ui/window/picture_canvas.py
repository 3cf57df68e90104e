"""A canvas for the pictures of one scene, and the cards that hold them."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from pygame import Rect, Surface

from ellipselex.arrays import Array, Box
from ellipselex.base_scene import BaseScene
from ellipselex.geometry import Patch, padded
from ellipselex_ui.window import marks, patterns
from ellipselex_ui.window.canvas import Canvas
from ellipselex_ui.window.colours import FAINT, PANEL
from ellipselex_ui.window.viewport import Viewport

GAP = 10  # units of the layout
_CAPTION, _EDGE = 30, 6
_LEAST_VIEW = 64  # pixels of the working image


class PictureCanvas(Canvas):
    """Has the unit and the contrast of `like`. `kept` hands back an earlier viewport that equals a new one."""

    def __init__(self, surface: Surface, like: Canvas, scene: BaseScene, kept: Callable[[Viewport], Viewport]) -> None:
        super().__init__(surface, like.unit, high_contrast=like.high_contrast)
        self.scene, self._kept = scene, kept

    def viewport(self, room: Rect, view: Box | None = None, *, pen: float = 2, wrap: bool = True) -> Viewport:
        size, pen = (max(room.width, 1), max(room.height, 1)), self.px(pen + self.high_contrast)
        return self._kept(Viewport.fitted(self.scene, view or (0, 0, *self.scene.shape), size, pen, wrap=wrap))

    def show(self, viewport: Viewport, pixels: Array, room: Rect) -> Rect:
        """Put a drawing of a viewport in the middle of its room, and give where it is."""
        return self.picture(viewport.wrapped(pixels, PANEL), center=room.center)

    def cutout(self, rgba: Array, room: Rect, square: float = 8) -> None:
        size = max(room.width, 1), max(room.height, 1)
        self.picture(patterns.on_chequers(rgba, size, self.px(square)), center=room.center)

    def outlined(self, room: Rect, place: Patch, view: Box | None = None, *, pen: float = 1) -> None:
        viewport = self.viewport(room, view, pen=pen, wrap=view is None)
        self.show(viewport, marks.with_outlines(viewport, [place]), room)

    def rows(self, rect: Rect, *shares: float, gap: float = GAP) -> list[Rect]:
        between = self.px(gap)
        edges = np.rint(np.cumsum([0, *shares]) / sum(shares) * (rect.height + between)).astype(int).tolist()
        return [
            Rect(rect.left, rect.top + top, rect.width, max(bottom - top - between, 1))
            for top, bottom in pairwise(edges)
        ]

    def columns(self, rect: Rect, *shares: float, gap: float = GAP) -> list[Rect]:
        return [_transposed(row) for row in self.rows(_transposed(rect), *shares, gap=gap)]

    def grid(self, rect: Rect, rows: int, columns: int, *, gap: float = GAP) -> list[Rect]:
        lines = self.rows(rect, *[1] * rows, gap=gap)
        return [cell for line in lines for cell in self.columns(line, *[1] * columns, gap=gap)]

    def card(self, rect: Rect, caption: str) -> Rect:
        """Paint a card, and give the room under its caption."""
        self.panel(rect, PANEL, 10)
        heading, room = self.parts_of_card(rect, _CAPTION)
        self.text(caption, 17, FAINT, bold=True, room=heading.width, midleft=heading.midleft)
        return room

    def parts_of_card(self, rect: Rect, caption: float) -> tuple[Rect, Rect]:
        """Where a card has a caption of this height, and where its picture."""
        edge, top = self.px(_EDGE), rect.top + self.px(caption)
        room = Rect(rect.left + edge, top, max(rect.width - 2 * edge, 1), max(rect.bottom - edge - top, 1))
        return Rect(room.left + edge // 2, rect.top + 1, max(room.width - edge, 1), top - rect.top), room


def around(place: Patch, share: float = 0.15) -> Box:
    """A view of an object, with this share of its size as a margin. A tiny one gets more, to be known by."""
    size = max(place.pixels.shape)
    return padded(place.box, max(share * size + 4, (_LEAST_VIEW - size) / 2), place.shape)


def _transposed(rect: Rect) -> Rect:
    return Rect(rect.top, rect.left, rect.height, rect.width)
