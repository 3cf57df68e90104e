"""The middle of the window: one large picture, and cards beside it."""

from functools import lru_cache

from pygame import Rect, Surface

from ellipselex.base_scene import BaseScene
from ellipselex_ui.window import marks, patterns
from ellipselex_ui.window.canvas import Canvas, printable
from ellipselex_ui.window.colours import FAINT, GOLD, GROUND, PANEL
from ellipselex_ui.window.lettering import width_of
from ellipselex_ui.window.order_picture import paint_order
from ellipselex_ui.window.picture_canvas import PictureCanvas, around
from ellipselex_ui.window.question_pictures import paint_numbers, paint_question
from ellipselex_ui.workflow.screen import (
    Cutout,
    CutoutPicture,
    QuestionPicture,
    ResultPicture,
    SavedPicture,
    Screen,
    ScreenPicture,
    TargetPicture,
)

LEAST_CARD = 150  # units of the layout, of a card's height
_NARROW = 520  # units of the layout, below which a picture has no room for labels or a second one
_MOST_SAVED_SHOWN, _MOST_NAMED = 6, 12
_BESIDE_A_CUTOUT = 0.36  # the least share of the width that is worth giving to the photograph
_LEAST_SIZE_BESIDE = 0.85  # of the size that a cut-out would have alone


class PictureArea:
    """Paints on a surface of its own, which is kept until the picture or the room for it changes."""

    def __init__(self) -> None:
        self._surface = Surface((0, 0))
        self._painted: object = None
        self._spare_card: Rect | None = None
        # A viewport keeps its resized photograph, so an equal one is worth handing back.
        self._kept = lru_cache(maxsize=8)(lambda viewport: viewport)
        self._scene: BaseScene | None = None

    def paint(self, canvas: Canvas, main: Rect, side: Rect | None, picture: ScreenPicture, screen: Screen) -> None:
        """`side` gets one card, or two if it is high enough."""
        rect = main.union(side or main)
        if picture.scene is not self._scene:
            self._scene = picture.scene
            self._kept.cache_clear()
        if (wanted := (picture, main, side, canvas.unit, canvas.high_contrast)) != self._painted:
            self._painted, self._surface = wanted, Surface(rect.size)
            own = PictureCanvas(self._surface, canvas, picture.scene, self._kept)
            own.fill(self._surface.get_rect(), GROUND)
            main, side = main.move(-rect.left, -rect.top), side and side.move(-rect.left, -rect.top)
            self._spare_card = _paint_picture(own, main, side, picture, has_target=screen.target is not None)
        canvas.surface.blit(self._surface, rect)
        if self._spare_card:
            own = PictureCanvas(canvas.surface, canvas, picture.scene, self._kept)
            card = self._spare_card.move(rect.topleft)
            if screen.target:
                own.outlined(own.card(card, "Your target"), screen.target.patch, around(screen.target.patch))
            elif isinstance(picture, QuestionPicture):
                _paint_so_far(own, card, screen.so_far)


def _paint_picture(
    canvas: PictureCanvas, main: Rect, side: Rect | None, picture: ScreenPicture, *, has_target: bool
) -> Rect | None:
    """Gives the card that is left for what changes while the picture stays: the cut-out so far, or the target."""
    canvas.fill(main, PANEL)
    has_two = side is not None and (has_target or side.height > 2 * canvas.px(LEAST_CARD))
    cards = [] if not side else canvas.rows(side, 6, 9 if has_target else 5) if has_two else [side]
    if isinstance(picture, QuestionPicture):
        if picture.lexicon and picture.question.letters:
            return paint_order(canvas, main, side, picture.question, picture.lexicon, has_target=has_target)
        return paint_question(canvas, main, cards, picture)
    if isinstance(picture, TargetPicture):
        canvas.outlined(main, picture.target.patch, pen=2)
        if cards:
            canvas.cutout(picture.target.pixels, canvas.card(cards[0], "Cut out"))
        return cards[1] if cards[1:] else None
    if isinstance(picture, CutoutPicture):
        _paint_cutout(canvas, main, cards, picture.cutout)
    elif isinstance(picture, ResultPicture):
        canvas.picture(patterns.fitted(picture.pixels, main.size, canvas.px(14)), center=main.center)
    else:
        _paint_saved(canvas, main, side, picture)
    return None


def _paint_cutout(canvas: PictureCanvas, main: Rect, cards: list[Rect], cutout: Cutout) -> None:
    """The cut-out as large as it goes. What room it leaves shows it in the photograph: closely, and in the whole."""
    needed = patterns.size_on_chequers(cutout.pixels, main.size)[0] / (0.9 * main.width)
    share = min(max(needed, 0.5), 1 - _BESIDE_A_CUTOUT)
    if share >= _LEAST_SIZE_BESIDE * needed and main.width > canvas.px(_NARROW):
        canvas.fill(main, GROUND)
        main, beside = canvas.columns(main, share, 1 - share)
        cards = [beside, cards[0].unionall(cards)] if cards else canvas.rows(beside, 4, 3)
    canvas.cutout(cutout.pixels, main, 14)
    if cards[1:]:
        canvas.outlined(canvas.card(cards[0], "Its outline"), cutout.patch, around(cutout.patch, 0.08), pen=1.5)
    if cards:
        room = canvas.card(cards[-1], "Where it is")
        overview = canvas.viewport(room, pen=1)
        canvas.show(overview, marks.with_objects(overview, [cutout.patch]), room)


def _paint_saved(canvas: PictureCanvas, main: Rect, side: Rect | None, picture: SavedPicture) -> None:
    viewport, objects = canvas.viewport(main), picture.objects
    photo = canvas.show(viewport, marks.with_outlines(viewport, [cutout.patch for cutout in objects.values()]), main)
    spots = paint_numbers(canvas, viewport, photo, {number: each.patch for number, each in objects.items()}, 24, GOLD)
    if len(objects) <= _MOST_NAMED and main.width > canvas.px(_NARROW):
        taken = list(spots.values())
        for number, spot in spots.items():
            taken += _paint_label(canvas, picture.labels[number], spot, main, taken)
    if not side or not objects:
        return
    room = canvas.card(side, f"Saved from this picture: {len(objects)}")
    latest = list(objects.items())[-_MOST_SAVED_SHOWN:]
    columns = 1 if len(latest) <= 2 else 2
    for (number, cutout), tile in zip(latest, canvas.grid(room, columns + 1, columns, gap=8), strict=False):
        canvas.cutout(cutout.pixels, tile)
        canvas.badge(number, 26, GOLD, topleft=(tile.left + canvas.px(5), tile.top + canvas.px(5)))


def _paint_label(canvas: Canvas, label: str, badge: Rect, room: Rect, taken: list[Rect]) -> list[Rect]:
    """Paint a label beside its number, unless it would cover another on every side. Gives the place that it took."""
    width = min(width_of(printable(label), canvas.px(16), True), canvas.px(150)) + canvas.px(14)
    plate = badge.move_to(width=width)
    sides = plate.move_to(left=badge.right), plate.move_to(right=badge.left), plate.move_to(midbottom=badge.midtop)
    free = [each for each in sides if room.contains(each) and each.collidelist(taken) < 0][:1]
    for plate in free:
        canvas.panel(plate, GROUND, 8)
        canvas.text(label, 16, bold=True, room=plate.width - canvas.px(8), center=plate.center)
    return free


def _paint_so_far(canvas: PictureCanvas, rect: Rect, cutout: Cutout | None) -> None:
    """The mask is shown only as a cut-out, and never on the photograph, where it could pass for a marked area."""
    room = canvas.card(rect, "Your cut-out so far")
    if cutout:
        canvas.cutout(cutout.pixels, room)
    else:
        canvas.panel(room, GROUND, 8)
        canvas.text("Shown once it is steady", 17, FAINT, room=room.width, center=room.center)
