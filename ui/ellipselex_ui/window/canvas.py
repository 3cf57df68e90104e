"""Text and smooth shapes, in the window's colours."""

import unicodedata
from functools import lru_cache
from typing import Literal

import cv2
import numpy as np
import pygame
from pygame import Rect, Surface

from ellipselex.arrays import Array
from ellipselex_ui.window.colours import BLACK, FAINT, GROUND, INK, PANEL, RAISED, WHITE, Colour
from ellipselex_ui.window.lettering import rendered, width_of

_HIGH_CONTRAST = {GROUND: BLACK, PANEL: BLACK, RAISED: (96, 96, 96), INK: WHITE, FAINT: WHITE}

Spot = tuple[int, int]  # (x, y)
Symbol = Literal["tick", "cross", "dash"]
_STROKES: dict[Symbol, list[list[tuple[float, float]]]] = {
    "tick": [[(0.28, 0.52), (0.44, 0.67), (0.72, 0.35)]],
    "cross": [[(0.33, 0.33), (0.67, 0.67)], [(0.67, 0.33), (0.33, 0.67)]],
    "dash": [[(0.3, 0.5), (0.7, 0.5)]],
}
_SMOOTH = 3  # shapes are drawn this many times too large, and reduced
_LEAST_TEXT, _ANY_ROOM = 10, 100_000  # pixels


def printable(text: str) -> str:
    """Replace what SDL refuses to draw: control characters, and the surrogates of an undecodable file name."""
    return "".join(c if c.isprintable() else "?" for c in unicodedata.normalize("NFC", text))


class Canvas:
    """A surface to draw on. `unit` is the size in pixels of one unit of the layout."""

    def __init__(self, surface: Surface, unit: float, *, high_contrast: bool = False) -> None:
        self.surface, self.unit, self.high_contrast = surface, unit, high_contrast

    def scaled(self, factor: float) -> "Canvas":
        return Canvas(self.surface, factor * self.unit, high_contrast=self.high_contrast)

    def fill(self, rect: Rect, colour: Colour) -> None:
        self.surface.fill(self._shown(colour), rect)

    def _shown(self, colour: Colour) -> Colour:
        return _HIGH_CONTRAST.get(colour, colour) if self.high_contrast else colour

    def px(self, units: float) -> int:
        return max(round(units * self.unit), 1)

    def text(
        self,
        text: str,
        size: float,
        colour: Colour = INK,
        *,
        bold: bool = False,
        room: int = _ANY_ROOM,
        **anchor: Spot,
    ) -> Rect:
        """One line, placed like a `Rect`. To fit in `room` it first shrinks, and then loses its middle."""
        line = _line(printable(text), max(self.px(size), _LEAST_TEXT), self._shown(colour), bold, room)
        return self.surface.blit(line, line.get_rect(**anchor))

    def stress(self, line: Rect, text: str, words: str, colour: Colour) -> None:
        """Colour and underline some words of a bold line that `text` has put at `line`, if it has them."""
        before, found, after = printable(text).partition(words)
        if found:
            start, stop, end = (width_of(each, 100, True) for each in (before, before + found, before + found + after))
            span = line.move_to(left=line.left + line.width * start // end, width=line.width * (stop - start) // end)
            self.surface.fill(colour, span, pygame.BLEND_RGB_MIN)
            self.fill(span.move_to(height=max(span.height // 14, 1)).move_to(bottom=span.bottom), colour)

    def wrapped(self, text: str, size: float, room: int, *, lines: int) -> list[str]:
        """Break a text into exactly `lines` lines. The last takes all that is left."""
        words, filled = printable(text).split(" "), []
        for _ in range(lines - 1):
            fitting = (
                n for n in range(len(words), 0, -1) if width_of(" ".join(words[:n]), self.px(size), False) <= room
            )
            count = next(fitting, 1)
            filled.append(" ".join(words[:count]))
            words = words[count:]
        return [*filled, " ".join(words)]

    def bar(self, track: Rect, share: float, ink: Colour, ground: Colour) -> None:
        self.panel(track, ground)
        self.panel(track.move_to(width=max(round(track.width * share), track.height)), ink)

    def panel(self, rect: Rect, colour: Colour, radius: float = 14, *, border: Colour | None = None) -> None:
        border = border or (RAISED if self.high_contrast and colour == PANEL else None)
        colour = self._shown(colour)
        if border:
            self.panel(rect, border, radius)
            rect, radius = rect.inflate(-2 * self.px(2), -2 * self.px(2)), radius - 2
        corner = min(self.px(radius), rect.width // 2, rect.height // 2)
        self.surface.fill(colour, rect.inflate(-2 * corner, 0))
        self.surface.fill(colour, rect.inflate(0, -2 * corner))
        if corner > 0:
            disc = _disc(2 * corner, colour)
            for place in ("topleft", "topright", "bottomleft", "bottomright"):
                quarter, target = Rect(0, 0, corner, corner), Rect(0, 0, corner, corner)
                setattr(quarter, place, getattr(disc.get_rect(), place))
                setattr(target, place, getattr(rect, place))
                self.surface.blit(disc, target, quarter)

    def badge(self, symbol: Symbol | int, size: float, colour: Colour, ink: Colour = GROUND, **anchor: Spot) -> Rect:
        """A disc with a symbol or a number on it."""
        disc = _disc(self.px(size), self._shown(colour), None if isinstance(symbol, int) else symbol, self._shown(ink))
        rect = self.surface.blit(disc, disc.get_rect(**anchor))
        if isinstance(symbol, int):
            self.text(str(symbol), 0.62 * size, ink, bold=True, center=rect.center)
        return rect

    def key(self, name: str, size: float, **anchor: Spot) -> Rect:
        """A key cap."""
        width, height = _line(name, max(self.px(size), _LEAST_TEXT), INK, True, _ANY_ROOM).size
        cap = Rect(0, 0, max(width + self.px(size), height), height + self.px(size / 4)).move_to(**anchor)
        self.panel(cap, RAISED, size / 2.5)
        self.text(name, size, bold=True, center=cap.center)
        return cap

    def picture(self, pixels: Array, **anchor: Spot) -> Rect:
        image = pygame.image.frombuffer(np.ascontiguousarray(pixels).data, pixels.shape[1::-1], "RGB")
        return self.surface.blit(image, image.get_rect(**anchor))


@lru_cache(maxsize=512)
def _line(text: str, size: int, colour: Colour, bold: bool, room: int) -> Surface:
    """Render a line of text. It is drawn large and reduced, as SDL spaces small letters unevenly."""
    large, shown, kept = _SMOOTH * size, text, len(text) // 2
    least_scale = max(0.7, _LEAST_TEXT / size) / _SMOOTH
    while (width := width_of(shown, large, bold)) * least_scale > room and kept > 1:
        kept -= 1
        shown = f"{text[:kept]}…{text[-kept:]}"
    if not width:
        return Surface((0, size))
    return pygame.transform.smoothscale_by(rendered(shown, large, bold, colour), min(1 / _SMOOTH, max(room, 1) / width))


@lru_cache(maxsize=128)
def _disc(side: int, colour: Colour, symbol: Symbol | None = None, ink: Colour = WHITE) -> Surface:
    large = _SMOOTH * side
    rgba = cv2.merge([np.full((large, large), level, np.uint8) for level in (*colour, 0)])
    cv2.circle(rgba, (large - 1, large - 1), large - 1, (*colour, 255), cv2.FILLED, shift=1)  # in half pixels
    if symbol:
        strokes = [np.rint(np.array(stroke) * large).astype(np.int32) for stroke in _STROKES[symbol]]
        cv2.polylines(rgba, strokes, False, (*ink, 255), max(large // 9, 1))
    small = cv2.resize(rgba, (side, side), interpolation=cv2.INTER_AREA)
    return pygame.image.frombytes(small.tobytes(), (side, side), "RGBA")
