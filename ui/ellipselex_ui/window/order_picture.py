"""An ellipse method's question: its deciding step large, and all four steps beside it."""

import numpy as np
from pygame import Rect

from ellipselex.decoders.ellipse.lexicon import Lexicon
from ellipselex.geometry import padded
from ellipselex.questions import Question
from ellipselex_ui.window import marks, patterns
from ellipselex_ui.window.canvas import Canvas
from ellipselex_ui.window.colours import FAINT, GROUND, INK, PANEL, RAISED
from ellipselex_ui.window.picture_canvas import PictureCanvas
from ellipselex_ui.workflow.order_steps import STEP_OF_LETTER, OrderStep, order_steps


def paint_order(
    canvas: PictureCanvas, main: Rect, side: Rect | None, question: Question, lexicon: Lexicon, *, has_target: bool
) -> Rect | None:
    """Gives the place for the cut-out so far or the target, if one is due."""
    assert question.letters
    shape, steps, focus = canvas.scene.shape, order_steps(lexicon, question.letters), STEP_OF_LETTER[question.focus]
    viewport = canvas.viewport(main, question.view, wrap=False)
    pixels = marks.with_step(viewport, steps[focus])
    if focus:
        marks.draw_tie(pixels, viewport, steps[0])
    canvas.picture(pixels, center=main.center)
    if not side:
        return None
    rows = canvas.rows(side, *[1] * (len(steps) + (focus == len(steps) - 1 or has_target)), gap=5)
    y, x, _, semi_major, _ = lexicon.ellipse(question.letters)
    around = padded((y, x, y, x), max(1.25 * semi_major, 0.12 * max(shape)), shape)
    for number, (step, row) in enumerate(zip(steps, rows, strict=False)):
        room = _paint_step_card(canvas, row, number, step, chosen=number == focus, last=step is steps[-1])
        thumbnail = canvas.viewport(room, around if number else None, pen=1, wrap=False)
        canvas.picture(marks.with_step(thumbnail, step), center=room.center)
    return rows[-1] if len(rows) > len(steps) else None


def _paint_step_card(canvas: Canvas, rect: Rect, number: int, step: OrderStep, *, chosen: bool, last: bool) -> Rect:
    """Paint a step's rule, and give the room for its picture."""
    px = canvas.px
    canvas.panel(rect, PANEL, 12, border=INK if chosen else None)
    inner = rect.inflate(-2 * px(8), -2 * px(4))
    room = inner.move_to(width=px(158)).move_to(right=inner.right)
    pitch = min(inner.height / 4, px(26))
    lines = [round(inner.centery + (line - 1.5) * pitch) for line in range(4)]
    disc, ink = (INK, GROUND) if chosen else (RAISED, INK)
    left = canvas.badge(number + 1, 21, disc, ink, midleft=(inner.left, lines[0])).right + px(7)
    canvas.text(step.name, 17, bold=True, room=room.left - left, midleft=(left, lines[0]))
    plain = np.full((px(17), px(21), 3), 150, np.uint8)
    rules = [(plain, "clear: Yes"), (patterns.striped(plain, 1), "striped: No")]
    rules += [] if last else [(patterns.dotted(plain, 1), f"dotted: step {number + 2}")]
    for (swatch, rule), line in zip(rules, lines[1:], strict=False):
        canvas.picture(swatch, midleft=(inner.left, line))
        canvas.text(rule, 16, INK if chosen else FAINT, room=room.left - left, midleft=(left, line))
    return room
