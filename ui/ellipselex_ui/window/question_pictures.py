"""A question's large picture, and the cards beside it."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from pygame import Rect

from ellipselex.arrays import Box
from ellipselex.geometry import Patch, padded
from ellipselex_ui.window import marks
from ellipselex_ui.window.colours import GROUND, INK, PANEL, Colour
from ellipselex_ui.window.picture_canvas import PictureCanvas, around
from ellipselex_ui.window.viewport import Viewport
from ellipselex_ui.workflow.screen import QuestionPicture

_TITLE, _TITLE_TEXT = 38, 25  # units of the layout, for the words over one of several pictures
_NEAR = (0, 0), (0.5, 0), (-0.5, 0), (0, -1), (1, 0), (-1, 0), (0, 1)  # steps of a number's own size
_CLOSER = 2  # how much the card of a dot enlarges its surroundings


def paint_question(canvas: PictureCanvas, main: Rect, cards: list[Rect], picture: QuestionPicture) -> Rect | None:
    """Gives the place for the cut-out so far or the target, if a card is left for it."""
    question = picture.question
    if question.object_patches:
        _paint_objects(canvas, main, cards, question.object_patches)
        return None
    if question.mask_patch and question.proposed_patch:
        viewport = _paint_before_and_after(canvas, main, question.view, question.mask_patch, question.proposed_patch)
    else:
        viewport = canvas.viewport(main, question.view)
        pixels = viewport.photo if picture.bare else marks.with_question(viewport, question, picture.saved)
        canvas.show(viewport, pixels, main)
    if not cards:
        return None
    if question.mask_patch:
        _paint_beside_a_fix(canvas, cards, picture, viewport)
        return None
    if question.point and not viewport.zoomed:
        y, x = question.point
        room = canvas.card(cards[0], "Closer")
        near = padded((y, x, y + 1, x + 1), min(room.size) / (2 * _CLOSER * viewport.zoom), canvas.scene.shape)
        closer = canvas.viewport(room, near, pen=1, wrap=False)
        canvas.show(closer, marks.with_question(closer, question), room)
    else:
        _paint_overview(canvas, cards[0], picture, viewport)
    return cards[1] if cards[1:] else None


def paint_numbers(
    canvas: PictureCanvas, viewport: Viewport, photo: Rect, places: Mapping[int, Patch], size: float, colour: Colour
) -> dict[int, Rect]:
    """Paint each object's number just above it, or as near as the other numbers allow, and give where they are."""
    spots, side = dict[int, Rect](), canvas.px(size)
    for number, place in places.items():
        if place.pixels.size:  # a few pixels of a huge picture can vanish at the working size
            top = viewport.on_screen(place.box[0], place.box[1] + int(np.median(np.flatnonzero(place.pixels[0]))))
            x, y = viewport.wrapped_point(*top)
            wanted = Rect(0, 0, side, side).move_to(midbottom=(photo.left + x, photo.top + y - viewport.pen))
            near = [wanted.move(right * side, down * side).clamp(photo) for right, down in _NEAR]
            spots[number] = next((each for each in near if each.collidelist(list(spots.values())) < 0), near[0])
            canvas.badge(number, size, colour, center=spots[number].center)
    return spots


def _paint_overview(canvas: PictureCanvas, card: Rect, picture: QuestionPicture, large: Viewport) -> None:
    room = canvas.card(card, "Object out of view? Answer from here" if large.zoomed else "Whole picture")
    overview = canvas.viewport(room, pen=1)
    # Unless it is needed to answer from, the overview is a place to see the photograph bare.
    is_marked = large.zoomed and not picture.bare
    pixels = marks.with_question(overview, picture.question, picture.saved) if is_marked else overview.photo.copy()
    if large.zoomed:
        marks.draw_view(pixels, overview, large.box)
    canvas.show(overview, pixels, room)


def _paint_beside_a_fix(canvas: PictureCanvas, cards: list[Rect], picture: QuestionPicture, large: Viewport) -> None:
    """The large picture's part of the photograph with little or nothing on it, and where that part is."""
    question = picture.question
    assert question.mask_patch
    room = canvas.card(cards[0], "Green is added, pink is taken away" if question.proposed_patch else "As photographed")
    same = canvas.viewport(room, question.view, pen=1, wrap=False)
    canvas.show(same, marks.with_question(same, question) if question.proposed_patch else same.photo, room)
    if cards[1:]:
        room = canvas.card(cards[1], "Your whole cut-out")
        overview = canvas.viewport(room, _union(around(question.mask_patch), large.box), pen=1, wrap=False)
        pixels = marks.with_objects(overview, [question.mask_patch])
        if large.zoomed:
            marks.draw_view(pixels, overview, large.box)
        canvas.show(overview, pixels, room)


def _paint_before_and_after(canvas: PictureCanvas, main: Rect, view: Box, old: Patch, new: Patch) -> Viewport:
    canvas.fill(main, GROUND)
    cells = _cells(canvas, main, [view, view])
    rooms = [_titled(canvas, cell, title) for cell, title in zip(cells, ("Old", "New"), strict=True)]
    viewport = canvas.viewport(rooms[0], view, wrap=False)
    for room, pixels in zip(rooms, marks.before_and_after(viewport, old, new), strict=True):
        canvas.show(viewport, pixels, room)
    return viewport


def _paint_objects(canvas: PictureCanvas, main: Rect, cards: list[Rect], objects: Sequence[tuple[Patch, str]]) -> None:
    """Each object enlarged under its label, which so covers nothing, and their places in the whole picture."""
    canvas.fill(main, GROUND)
    places = [place for place, _ in objects]
    views, numbered = [around(place, 0.2) for place in places], len(objects) > 1
    for number, ((place, label), view, cell) in enumerate(
        zip(objects, views, _cells(canvas, main, views), strict=False), 1
    ):
        room = _titled(canvas, cell, label, number * numbered)
        viewport = canvas.viewport(room, view, pen=1.4 if objects[3:] else 2, wrap=False)
        canvas.show(viewport, marks.with_objects(viewport, [place]), room)
    if not cards:
        return
    room = canvas.card(cards[0].unionall(cards), "Whole picture")
    overview = canvas.viewport(room, pen=1)
    photo = canvas.show(overview, marks.with_objects(overview, places), room)
    if numbered:
        paint_numbers(canvas, overview, photo, dict(enumerate(places, 1)), 20, INK)


def _cells(canvas: PictureCanvas, main: Rect, views: Sequence[Box]) -> list[Rect]:
    """The grid in which these views come out largest."""

    def size(cells: list[Rect]) -> float:
        _, room = canvas.parts_of_card(cells[0], _TITLE)
        return math.prod(min(room.height / (y1 - y0), room.width / (x1 - x0)) for y0, x0, y1, x1 in views)

    count = len(views)
    return max((canvas.grid(main, math.ceil(count / n), n) for n in range(1, min(count, 3) + 1)), key=size)[:count]


def _titled(canvas: PictureCanvas, cell: Rect, title: str, number: int = 0) -> Rect:
    """Paint a card with a large title, and give the room under it."""
    canvas.panel(cell, PANEL, 10)
    heading, room = canvas.parts_of_card(cell, _TITLE)
    left = canvas.badge(number, 26, INK, midleft=heading.midleft).right + canvas.px(8) if number else heading.left
    canvas.text(title, _TITLE_TEXT, bold=True, room=heading.right - left, midleft=(left, heading.centery))
    return room


def _union(one: Box, other: Box) -> Box:
    return min(one[0], other[0]), min(one[1], other[1]), max(one[2], other[2]), max(one[3], other[3])
