"""A menu's options. Each keeps its place, and those that a yes or a press stands for are lit."""

import math
from collections.abc import Collection, Sequence
from functools import lru_cache

from pygame import Rect

from ellipselex.arrays import Array
from ellipselex_ui.window import patterns
from ellipselex_ui.window.canvas import Canvas
from ellipselex_ui.window.colours import BLUE, GROUND, INK, PANEL, Colour
from ellipselex_ui.workflow.screen import Tile

ROW = 58  # units of the layout, for an option in a list
_GAP, _TEXT = 6, 23
_WORD_SHAPE, _THUMBNAIL_SHAPE = 3.9, 1.2  # a tile's width over its height
_FEW = 12  # options, whose names get the width of two columns
_CAPTION = 0.2  # of a thumbnail's tile


def paint_list(canvas: Canvas, rect: Rect, tiles: Sequence[Tile], lit: Collection[int]) -> None:
    for index, (tile, cell) in enumerate(zip(tiles, _cells(canvas, rect, len(tiles), 1), strict=False)):
        ink = _paint_ground(canvas, cell, on=index in lit)
        size, left = min(_TEXT, 0.62 * cell.height / canvas.unit), cell.left + canvas.px(10)
        if index in lit:
            canvas.badge("tick", 1.15 * size, GROUND, BLUE, midleft=(left, cell.centery))
        left += canvas.px(1.15 * size + 9)
        right = cell.right - canvas.px(8)
        if tile.thumbnail is not None:
            height = max(cell.height - canvas.px(6), 1)
            spot = Rect(0, 0, round(1.4 * height), height).move_to(midright=(right, cell.centery))
            canvas.picture(_thumbnail(tile, spot.size), center=spot.center)
            right = spot.left - canvas.px(4)
        canvas.text(tile.name, size, ink, bold=index in lit, room=right - left, midleft=(left, cell.centery))


def paint_grid(canvas: Canvas, rect: Rect, tiles: Sequence[Tile], lit: Collection[int]) -> None:
    """Words run down the columns, as in an index, and pictures along the rows."""
    pictured = any(tile.thumbnail is not None for tile in tiles)
    shape = _THUMBNAIL_SHAPE if pictured else _WORD_SHAPE
    columns = min(max(round(math.sqrt(len(tiles) * rect.width / max(rect.height, 1) / shape)), 2), len(tiles))
    columns = 2 if len(tiles) <= _FEW and not pictured else columns
    rows = math.ceil(len(tiles) / columns)
    tallest = rect.width // columns if pictured else canvas.px(1.4 * ROW)
    cells = _cells(canvas, rect.move_to(height=min(rect.height, rows * tallest)), rows, columns)
    if not pictured:
        cells.sort(key=lambda cell: cell.left)
    for index, (tile, cell) in enumerate(zip(tiles, cells, strict=False)):
        ink, inner = _paint_ground(canvas, cell, on=index in lit), cell.inflate(-cell.width // 14, 0)
        if tile.thumbnail is not None:
            edge = canvas.px(8)
            inner = inner.move_to(height=min(round(_CAPTION * cell.height) + edge, canvas.px(ROW - 14))).move_to(
                bottom=cell.bottom
            )
            size = max(cell.width - 2 * edge, 1), max(inner.top - cell.top - edge, 1)
            canvas.picture(_thumbnail(tile, size), midtop=(cell.centerx, cell.top + edge))
        text = min(_TEXT, 0.55 * inner.height / canvas.unit)
        canvas.text(tile.name, text, ink, bold=index in lit, room=inner.width, center=inner.center)


def _cells(canvas: Canvas, rect: Rect, rows: int, columns: int) -> list[Rect]:
    gap = min(canvas.px(_GAP), rect.height // (8 * rows))
    width, height = (rect.width + gap) / columns, (rect.height + gap) / rows
    return [
        Rect(rect.left + column * width, rect.top + row * height, max(width - gap, 1), max(height - gap, 1))
        for row in range(rows)
        for column in range(columns)
    ]


def _paint_ground(canvas: Canvas, cell: Rect, *, on: bool) -> Colour:
    """Lit is light with dark, bold letters, and so tells without its colour. Gives the colour for letters."""
    canvas.panel(cell, BLUE if on else PANEL, 9)
    return GROUND if on else INK


@lru_cache(maxsize=32)
def _thumbnail(tile: Tile, size: tuple[int, int]) -> Array:
    assert tile.thumbnail is not None
    return patterns.fitted(tile.thumbnail, size, 8)
