"""Paints the buttons that say what a press means now."""

import math
from functools import lru_cache

import numpy as np
from pygame import Rect

from ellipselex.arrays import Array
from ellipselex.error_model import Answer
from ellipselex.geometry import Ellipse, Patch
from ellipselex.questions import Question
from ellipselex_devices.signals import MENU, NO, YES
from ellipselex_ui.window import marks, patterns
from ellipselex_ui.window.canvas import Canvas, Symbol
from ellipselex_ui.window.colours import BLUE, FAINT, GOLD, GROUND, INK, ORANGE, PANEL, RAISED, Colour
from ellipselex_ui.window.controls import Status
from ellipselex_ui.workflow.screen import Screen

ROW = 72  # units of the layout, with the gap
_GAP, _MENU_WIDTH = 10, 76
_MOST_ITEMS = 4  # of more, only the one that is lit is shown
# The left and the right end of the object in the example of a yes and of a no. The line is at one half.
_EXAMPLES = {"most": ((0.08, 0.7), (0.36, 0.95)), "any": ((0.34, 0.95), (0.7, 0.98))}


def paint_answer_buttons(
    canvas: Canvas, rect: Rect, screen: Screen, lit: Answer | None, status: Status, question: Question | None
) -> None:
    """A `question` about most or any part of the object gets an example on each button."""
    px, cue = canvas.px, status.cue
    if screen.has_menu and screen.profile.tuning.scheme == "scan":
        button = rect.move_to(width=px(_MENU_WIDTH)).move_to(right=rect.right)
        _paint_item(canvas, button, "Menu", GOLD, status, on=cue.choice == MENU)
        rect = rect.move_to(width=max(button.left - px(_GAP) - rect.left, 1))
    if len(screen.items) > _MOST_ITEMS or (screen.items and screen.tiles):
        place = int(cue.choice) if cue.choice in screen.choices[: len(screen.items)] else None
        _paint_item(canvas, rect, "" if place is None else screen.items[place].name, BLUE, status, on=place is not None)
    elif screen.items:
        for place, (item, button) in enumerate(zip(screen.items, _cells(canvas, rect, len(screen.items)), strict=True)):
            _paint_item(canvas, button, item.name, BLUE, status, on=cue.choice == str(place))
    else:
        for yes, button in zip((True, False), _cells(canvas, rect, 2), strict=True):
            _paint_answer(canvas, button, yes, screen.words.yes if yes else screen.words.no, lit, status, question)


def look_of(answer: Answer) -> tuple[Symbol, Colour, str]:
    if answer.chance_yes == 0.5:
        return "dash", FAINT, "Can't tell"
    return ("tick", BLUE, "Yes") if answer.chance_yes > 0.5 else ("cross", ORANGE, "No")


def _cells(canvas: Canvas, rect: Rect, count: int) -> list[Rect]:
    """As many rows as there is room for, in reading order."""
    gap, rows = canvas.px(_GAP), max(round(rect.height / canvas.px(ROW)), 1)
    columns = math.ceil(count / rows)
    width, height = (rect.width + gap) / columns, (rect.height + gap) / rows
    corners = ((rect.left + n % columns * width, rect.top + n // columns * height) for n in range(count))
    return [Rect(corner, (max(width - gap, 1), max(height - gap, 1))) for corner in corners]


def _paint_button(canvas: Canvas, button: Rect, colour: Colour, *, on: bool, offered: bool, live: bool = True) -> None:
    if offered:  # a frame tells it from the light of an answer just received
        canvas.panel(button.inflate(2 * canvas.px(4), 2 * canvas.px(4)), INK, 18)
    canvas.panel(button, colour if on else PANEL, border=colour if live else None)


def _paint_item(canvas: Canvas, button: Rect, name: str, colour: Colour, status: Status, *, on: bool) -> None:
    px, inner = canvas.px, button.inflate(-2 * canvas.px(8), 0)
    _paint_button(canvas, button, colour, on=on, offered=on)
    canvas.text(
        name, 26, GROUND if on else INK, bold=True, room=inner.width, center=(inner.centerx, inner.centery - px(5))
    )
    if on and status.cue.left is not None:
        canvas.bar(Rect(inner.left, button.bottom - px(17), inner.width, px(9)), status.cue.left, GROUND, INK)


def _paint_answer(
    canvas: Canvas, button: Rect, yes: bool, meaning: str, lit: Answer | None, status: Status, question: Question | None
) -> None:
    px, cue = canvas.px, status.cue
    symbol, colour, name = look_of(Answer(yes))
    offered = cue.choice == (YES if yes else NO)
    on = offered if cue.choice else lit is not None and look_of(lit)[0] == symbol
    ink, faint = (GROUND, GROUND) if on else (INK, FAINT) if meaning else (RAISED, RAISED)
    _paint_button(canvas, button, colour, on=on, offered=offered, live=bool(meaning))
    left, right, line = button.left + px(12), button.right - px(9), button.top + px(21)
    if question and question.patch and question.kind in _EXAMPLES and meaning:
        example = _example(question.kind, yes, px(48), _turns_to(question.patch))
        right = canvas.picture(example, midright=(right, button.centery)).left - px(6)
    canvas.text(meaning, 19, faint, room=right - left, midleft=(left, button.top + px(46)))
    disc, mark = (GROUND, colour) if on else (colour if meaning else RAISED, GROUND)
    left = canvas.badge(symbol, 26, disc, mark, midleft=(left, line)).right + px(7)
    left = canvas.text(name, 27, ink, bold=True, midleft=(left, line)).right + px(10)
    if offered and cue.left is not None:
        canvas.bar(Rect(left, line - px(6), max(right - left, 1), px(12)), cue.left, GROUND, INK)
        return
    for key in status.caps[not yes] if meaning else ():
        if left + px(12 + 9 * len(key)) < right:
            left = canvas.key(key, 14, midleft=(left, line)).right + px(5)


def _turns_to(area: Patch) -> int:
    """The quarter turns, anticlockwise, from the left to the side of the picture that an area lies on."""
    (y0, x0, y1, x1), (height, width) = area.box, area.shape
    down, right = (y0 + y1) / height - 1, (x0 + x1) / width - 1
    return int(np.argmax([-right, down, right, -down]))


@lru_cache(maxsize=16)
def _example(kind: str, yes: bool, height: int, turns: int) -> Array:
    """A small picture of an object for which this is the answer, marked as the question is, and on the same side."""
    across, along = (height, round(1.5 * height))[:: -1 if turns % 2 else 1]
    photo, pen = np.full((across, along, 3), 235, np.uint8), max(height // 40, 1)
    left, right = (end * along for end in _EXAMPLES[kind][not yes])
    photo[Ellipse.in_box((0.25 * across, left, 0.75 * across, right)).mask((across, along))] = 0, 50, 200
    clear = np.broadcast_to(np.arange(along) < along // 2, (across, along))
    photo, clear = np.rot90(photo, turns).copy(), np.rot90(clear, turns).copy()
    return marks.draw_area(patterns.striped(photo, pen), clear, photo, pen, any_part=kind == "any")
