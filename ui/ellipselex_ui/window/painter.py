"""The whole window: the question on top, the picture on the left, and the menu and the switches on its right."""

import pygame
from pygame import Rect, Surface

from ellipselex.error_model import Answer
from ellipselex.questions import Question
from ellipselex_devices.signals import MENU
from ellipselex_ui.profiles import Display
from ellipselex_ui.window import answer_buttons, keys, tiles
from ellipselex_ui.window.answer_buttons import look_of, paint_answer_buttons
from ellipselex_ui.window.canvas import Canvas
from ellipselex_ui.window.colours import BLUE, FAINT, GOLD, GROUND, INK, PANEL, PINK, RAISED
from ellipselex_ui.window.controls import Status
from ellipselex_ui.window.picture_canvas import GAP
from ellipselex_ui.window.pictures import LEAST_CARD, PictureArea
from ellipselex_ui.workflow import words
from ellipselex_ui.workflow.screen import (
    Item,
    QuestionPicture,
    ResultPicture,
    SavedPicture,
    Screen,
    ScreenPicture,
    Stage,
)

_DESIGNED_FOR = (1200, 780)  # the window in which one unit of the layout is one pixel
_MARGIN, _SIDE, _HEADING, _HINT, _FOOTER, _NOTICE, _STRIP, _TALLY = 14, 360, 50, 24, 32, 28, 56, 46
_LEAST_ROW = 33  # high, or a list becomes a grid
_PLAIN_KEYBOARD = Status()
_PHASES = {"look": "Look. Do not answer yet", "respond": "Answer now", "rest": "Rest"}
_ANSWERS_SHOWN = 7
_ROOMY = 1.25  # the text size up to which the tally and the assistant's keys have room
_STRESSED = {
    "most": ("most", INK),
    "any": ("any part", PINK),
    "missing": ("left out", INK),
    "extra": ("something else", PINK),
}


class Painter:
    def __init__(self) -> None:
        self._pictures = PictureArea()

    def paint(
        self, surface: Surface, screen: Screen, lit: Answer | None = None, status: Status = _PLAIN_KEYBOARD
    ) -> None:
        """`lit` is an answer that has just been received."""
        display = screen.profile.display
        canvas, roomy = canvas_on(surface, display), display.text_size <= _ROOMY
        # What is large already grows less, so that the photograph keeps its room.
        large, medium, small = (canvas.scaled(display.text_size**power) for power in (1, 0.55, 0.35))
        canvas.fill(surface.get_rect(), GROUND)
        page, gap = surface.get_rect().inflate(-2 * canvas.px(_MARGIN), 0), canvas.px(GAP)
        item = _lit_item(screen, status)
        picture = item.picture or screen.picture
        stressed = _stressed(screen, picture)
        top = _paint_heading(canvas.scaled(display.text_size**0.72), page, screen.words.heading, stressed)
        top = _paint_hint(small, page.move_to(top=top), screen, has_rested=status.cue.has_rested) + canvas.px(5)
        page = page.move_to(top=top, height=page.height - top)
        if screen.notice:
            line = _take(page, medium.px(_NOTICE), 0).move(0, -canvas.px(2))
            medium.text(screen.notice, 19, GOLD, bold=True, room=line.width, midleft=line.midleft)
        side = page.move_to(width=small.px(_SIDE)).move_to(right=page.right)
        main = page.move_to(width=max(side.left - gap - page.left, 1))
        footer = _take(side, small.px(_FOOTER), 0)
        _take(main, footer.height if roomy else canvas.px(5), 0)
        has_strip = bool(status.settings and screen.stage is not Stage.BINDING) or status.cue.phase in _PHASES
        # The main menu never becomes a grid, as there the photograph is the point. If it is long, it gets the side.
        left_over = side.height - medium.px(2 * answer_buttons.ROW) - has_strip * small.px(_STRIP)
        below = screen.stage is Stage.READY and len(screen.tiles) * large.px(_LEAST_ROW) > left_over
        column, rows = (main, 1) if below else (side, 2)
        buttons = _take(column, rows * medium.px(answer_buttons.ROW) - gap, gap)
        strip = _take(column, small.px(_STRIP), gap) if has_strip else None
        has_tally = roomy and screen.progress is not None and not screen.tiles
        tally = _take(side, small.px(_TALLY), gap) if has_tally else None

        self._paint_body(small, large, main, side, screen, picture, item.tiles or screen.lit)
        if tally:
            _paint_tally(small, tally, screen)
        if strip:
            _paint_strip(small, strip, status)
        if status.cue.phase == "pause":
            _paint_pause(medium, buttons, status.cue.reason)
        elif screen.stage is not Stage.BINDING:
            paint_answer_buttons(medium, buttons, screen, lit, status, stressed)
        _paint_footer(small, footer.union(footer.move_to(left=page.left)) if roomy else footer, screen)

    def _paint_body(
        self,
        canvas: Canvas,
        large: Canvas,
        main: Rect,
        side: Rect,
        screen: Screen,
        picture: ScreenPicture,
        lit: tuple[int, ...],
    ) -> None:
        cramped = len(screen.tiles) * large.px(_LEAST_ROW) > side.height
        grid = screen.grid or (cramped and screen.stage is not Stage.READY)
        if screen.tiles and grid:
            self._pictures.paint(canvas, side, None, picture, screen)
            tiles.paint_grid(large, main, screen.tiles, lit)
        elif screen.tiles:
            rows = _take(side, min(len(screen.tiles) * large.px(tiles.ROW), side.height), canvas.px(GAP))
            has_card = side.height > canvas.px(LEAST_CARD) and not isinstance(picture, SavedPicture | ResultPicture)
            self._pictures.paint(canvas, main, side if has_card else None, picture, screen)
            tiles.paint_list(large, rows, screen.tiles, lit)
        else:
            self._pictures.paint(canvas, main, side, picture, screen)


def _take(rect: Rect, height: int, gap: int) -> Rect:
    """Cut a band off the bottom of `rect`, which then ends `gap` above it."""
    band = rect.move_to(height=height).move_to(bottom=rect.bottom)
    rect.height = max(rect.height - height - gap, 1)
    return band


def canvas_on(surface: Surface, display: Display) -> Canvas:
    """A canvas whose unit grows with the surface, so that a dense display gets more pixels and not smaller text."""
    unit = min(surface.width / _DESIGNED_FOR[0], surface.height / _DESIGNED_FOR[1])
    return Canvas(surface, unit, high_contrast=display.high_contrast)


def icon() -> Surface:
    surface = Surface((256, 256), pygame.SRCALPHA)
    Canvas(surface, 1).badge("tick", 256, BLUE, topleft=(0, 0))
    return surface


def _lit_item(screen: Screen, status: Status) -> Item:
    choice = status.cue.choice
    if not screen.items or choice not in screen.choices:
        return Item("")
    return Item("", picture=screen.items[-1].picture) if choice == MENU else screen.items[int(choice)]


def _stressed(screen: Screen, picture: ScreenPicture) -> Question | None:
    """The question on show, if the heading asks it in words that could be misread as another kind's."""
    if not (isinstance(picture, QuestionPicture) and picture.question.kind in _STRESSED):
        return None
    return picture.question if _STRESSED[picture.question.kind][0] in screen.words.heading else None


def _paint_heading(canvas: Canvas, page: Rect, heading: str, stressed: Question | None) -> int:
    """Paint the heading, and give the y below it."""
    line = canvas.text(heading, 38, bold=True, room=page.width, midleft=(page.left, canvas.px(27)))
    if stressed:
        canvas.stress(line, heading, *_STRESSED[stressed.kind])
    return canvas.px(_HEADING)


def _paint_hint(canvas: Canvas, rect: Rect, screen: Screen, *, has_rested: bool) -> int:
    """Paint the hint at the top of `rect`, and give the y below it, which is the same on every screen."""
    lines, step = 1 + (screen.profile.display.text_size > _ROOMY), canvas.px(_HINT)
    band = rect.move_to(height=lines * step)
    if has_rested:
        panel = band.move(0, canvas.px(3))  # clear of the line under a stressed word
        canvas.panel(panel, GOLD, 8)
        inner = panel.inflate(-2 * canvas.px(10), 0)
        canvas.text(words.RESTED, 16 + 5 * lines, GROUND, bold=True, room=inner.width, midleft=inner.midleft)
    else:
        for number, text in enumerate(canvas.wrapped(screen.words.hint, 20, band.width, lines=lines)):
            canvas.text(text, 20, FAINT, room=band.width, midleft=(band.left, band.top + number * step + step // 2))
    return band.bottom


def _paint_pause(canvas: Canvas, rect: Rect, reason: str) -> None:
    """Say why no press counts, in the place of the buttons."""
    canvas.panel(rect, GOLD)
    inner, lines = rect.inflate(-2 * canvas.px(12), 0), max(rect.height // canvas.px(30), 1)
    for number, text in enumerate(canvas.wrapped(f"Paused: {reason}.", 25, inner.width, lines=lines)):
        middle = inner.top + canvas.px(19 + 29 * number)
        canvas.text(text, 23, GROUND, bold=True, room=inner.width, midleft=(inner.left, middle))


def _paint_strip(canvas: Canvas, rect: Rect, status: Status) -> None:
    """Paint the device's strip: its period with a countdown, and its settings."""
    px, cue = canvas.px, status.cue
    inner = rect.inflate(-2 * px(12), 0)
    now_is_the_time = cue.phase == "respond"
    ground, ink, faint = (INK, GROUND, RAISED) if now_is_the_time else (PANEL, INK, FAINT)
    canvas.panel(rect, ground, 10)
    said = _PHASES.get(cue.phase, "") if cue.phase in ("look", "rest") or not status.how else status.how
    canvas.text(said, 21, ink, bold=True, room=inner.width, midleft=(inner.left, rect.top + px(16)))
    canvas.text(status.settings, 15, faint, room=inner.width, midleft=(inner.left, rect.top + px(37)))
    if cue.left is not None and not cue.choice:
        track = Rect(inner.left, rect.bottom - px(9), inner.width, px(6))
        canvas.bar(track, cue.left, ink, FAINT if now_is_the_time else RAISED)


def _paint_tally(canvas: Canvas, rect: Rect, screen: Screen) -> None:
    """The latest answers, and how far along the selection is."""
    px = canvas.px
    canvas.panel(rect, PANEL, 10)
    inner = rect.inflate(-2 * px(12), 0)
    line, right = rect.top + px(17), inner.right
    for age, answer in enumerate(reversed(screen.answers[-_ANSWERS_SHOWN:])):
        symbol, colour, _ = look_of(answer)
        look = (24, colour, GROUND) if age == 0 else (17, RAISED, FAINT)
        right = canvas.badge(symbol, *look, midright=(right, line)).left - px(3)
    count = len(screen.answers)
    said = f"Answer {count}: {look_of(screen.answers[-1])[2]}" if count else "No answers yet"
    canvas.text(said, 18, bold=True, room=right - px(4) - inner.left, midleft=(inner.left, line))
    canvas.bar(Rect(inner.left, rect.bottom - px(14), inner.width, px(8)), screen.progress or 0, INK, RAISED)


def _paint_footer(canvas: Canvas, rect: Rect, screen: Screen) -> None:
    px, left = canvas.px, rect.left
    roomy = screen.profile.display.text_size <= _ROOMY
    for key, action in keys.key_hints(screen) if roomy else ():
        left = canvas.key(key, 13, midleft=(left, rect.centery)).right + px(7)
        left = canvas.text(action, 16, FAINT, midleft=(left, rect.centery)).right + px(16)
    aside = screen.status or screen.caption
    canvas.text(aside, 16, INK if screen.status else FAINT, room=rect.right - left, midright=rect.midright)
