"""Questions drawn on the photograph, as RGB arrays.

A marked area stays exactly as photographed. All else is faded and striped, and the line between them is light
beside black, so one of the two shows on any photograph. That line lies wholly outside the marked area.
"""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from ellipselex.arrays import Array, Box, Mask, Point
from ellipselex.geometry import Patch, bounding_box, padded, window
from ellipselex.questions import Question
from ellipselex_ui.window.colours import BLACK, GOLD, GREEN, PINK, WHITE, Colour
from ellipselex_ui.window.patterns import chequers, dotted, greys_behind, resized
from ellipselex_ui.window.viewport import Viewport
from ellipselex_ui.workflow.order_steps import NO, TIE, OrderStep

_SHIFT = 4  # OpenCV takes positions in sixteenths of a pixel
_RIM = 4  # pens
_GHOST = 0.16  # how much of the photograph shows through the chequers behind two versions of a cut-out


def with_question(viewport: Viewport, question: Question, saved: Sequence[Patch] = ()) -> Array:
    """The photograph with a question's marks, and with the objects that are saved already.

    The steps of an `order` question are drawn by `with_step` instead.
    """
    if question.kind == "objects":
        return with_objects(viewport, [patch for patch, _ in question.object_patches])
    if question.mask_patch and question.proposed_patch:
        return with_change(viewport, question.mask_patch, question.proposed_patch)
    if question.mask_patch and question.patch:
        draw = _with_missing if question.kind == "missing" else _with_extra
        return draw(viewport, viewport.covered(question.mask_patch), viewport.covered(question.patch))
    rims = _rims(viewport, saved)
    if question.patch is None:
        picture = _with_rims(viewport.photo, rims, viewport.pen)
        if question.point is not None:
            _draw_sight(picture, viewport, question.point)
        return picture
    clear = viewport.covered(question.patch)
    if question.kind == "match":  # stand off, as the object's own edge is what has to be seen
        clear = _grown(clear, viewport.pen)
    outside, inside = (_with_rims(each, rims, viewport.pen) for each in (viewport.striped, viewport.photo))
    return draw_area(outside, clear, inside, viewport.pen, any_part=question.kind == "any")


def draw_area(outside: Array, area: Mask, inside: Array, pen: int, *, any_part: bool) -> Array:
    """`inside` over `outside`, within a plain white line, or for `any_part` a pink one with beads."""
    if any_part:
        for contour in _contours(area):
            for x, y in _spaced(contour[:, 0], 13 * pen):
                if 0 < x < area.shape[1] - 1 and 0 < y < area.shape[0] - 1:  # the picture's own edge is no line
                    for ink, radius in (BLACK, 5 * pen), (PINK, 4 * pen):
                        cv2.circle(outside, (round(x), round(y)), radius, ink, -1, cv2.LINE_AA)
        return _outlined(outside, area, inside, max(pen, 2), PINK)  # any thinner, pink would lack contrast
    return _outlined(outside, area, inside, pen)


def with_objects(viewport: Viewport, objects: Sequence[Patch]) -> Array:
    """Whole objects left clear. Each line stands off a little, as the object's own edge is what has to be seen."""
    return _with_outlines(viewport, viewport.striped, objects, WHITE, stand_off=viewport.pen // 2)


def with_outlines(viewport: Viewport, objects: Sequence[Patch]) -> Array:
    return _with_outlines(viewport, viewport.photo, objects, GOLD)


def _with_outlines(
    viewport: Viewport, ground: Array, objects: Sequence[Patch], colour: Colour, stand_off: int = 0
) -> Array:
    picture, pen = ground.copy(), viewport.pen
    for patch in sorted(objects, key=lambda patch: -patch.pixels.size):  # or a large one would cover a small one's line
        area = viewport.covered(patch)
        near = window(padded(bounding_box(area), 3 * pen + 3, (viewport.height, viewport.width)))
        picture[near] = _outlined(
            picture[near].copy(), _grown(area[near], stand_off), viewport.photo[near], pen, colour
        )
    return picture


def _rims(viewport: Viewport, saved: Sequence[Patch]) -> Mask | None:
    """Where on the screen the saved objects are marked, if anywhere.

    Their insides stay bare, since what is still missing often lies on one, as a cup does in a hand.
    """
    rims = np.zeros(viewport.scene.shape, bool)
    for patch in saved:
        if patch.within(viewport.box).any():
            depths = cv2.distanceTransform(np.pad(patch.pixels, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
            rims[window(patch.box)] |= patch.pixels & (depths <= max(_RIM * viewport.pen / viewport.zoom, 2))
    return viewport.covered(Patch.of(rims)) if rims.any() else None


def _with_rims(ground: Array, rims: Mask | None, pen: int) -> Array:
    """Saved objects get gold dots, but no line, which is kept for the marked area."""
    picture = ground.copy()
    if rims is not None and rims.any():
        near = window(bounding_box(rims))
        picture[near] = cv2.copyTo(dotted(ground[near], pen), rims[near].view(np.uint8), ground[near].copy())
    return picture


def _with_missing(viewport: Viewport, mask: Mask, area: Mask) -> Array:
    """The photograph with the cut-out painted over, so that whatever is clear has been left out."""
    picture = _outlined(viewport.striped.copy(), area, viewport.photo, viewport.pen)
    painted = _tinted(viewport.photo, GREEN, 0.55)
    in_area = _outlined(painted.copy(), area, painted, viewport.pen)
    cv2.polylines(in_area, _contours(mask), True, BLACK, viewport.pen, cv2.LINE_AA)
    return cv2.copyTo(in_area, mask.view(np.uint8), picture)


def _with_extra(viewport: Viewport, mask: Mask, area: Mask) -> Array:
    """The cut-out alone on chequers, so that whatever is clear is in it."""
    cutout = cv2.copyTo(viewport.photo, mask.view(np.uint8), _board(viewport, mask))
    outside = cv2.copyTo(viewport.striped, mask.view(np.uint8), cutout.copy())
    return _outlined(outside, area, cutout, viewport.pen, PINK)


def before_and_after(viewport: Viewport, old: Patch, new: Patch) -> list[Array]:
    """Two versions of a cut-out on the same chequers, with the same ring around what differs."""
    masks = viewport.covered(old), viewport.covered(new)
    ground = cv2.addWeighted(_board(viewport, masks[0] | masks[1]), 1 - _GHOST, viewport.photo, _GHOST, 0)
    pictures = [cv2.copyTo(viewport.photo, mask.view(np.uint8), ground.copy()) for mask in masks]
    rings = _rings_around(masks[0] ^ masks[1], viewport.pen)
    for picture in pictures:
        _stroke(picture, rings, viewport.pen, WHITE)
    return pictures


def with_change(viewport: Viewport, old: Patch, new: Patch) -> Array:
    """The photograph, green where a cut-out would gain and pink where it would lose."""
    picture, before, after = viewport.photo.copy(), viewport.covered(old), viewport.covered(new)
    for change, colour in (after & ~before, GREEN), (before & ~after, PINK):
        cv2.copyTo(_tinted(viewport.photo, colour, 0.7), change.view(np.uint8), picture)
    return picture


def _rings_around(change: Mask, pen: int) -> list[Array]:
    """Loose outlines of a change. Slivers along an edge are left out, unless there is nothing else."""
    depths = cv2.distanceTransform(change.view(np.uint8), cv2.DIST_L2, 3)
    thick = depths > min(1.5 * pen, 0.5 * depths.max())
    near = cv2.distanceTransform((~thick).view(np.uint8), cv2.DIST_L2, 5) < 14 * pen
    return [cv2.convexHull(contour) for contour in _contours(near, outer=True)]


def _board(viewport: Viewport, mask: Mask) -> Array:
    """Chequers that a mask's pixels stand out from."""
    sample = np.dstack([resized(each, (64, 64)) for each in (viewport.photo, mask * np.uint8(255))])
    greys = greys_behind(cv2.cvtColor(sample, cv2.COLOR_RGBA2mRGBA))
    return chequers(greys, (viewport.width, viewport.height), 6 * viewport.pen)


def _tinted(photo: Array, colour: Colour, share: float) -> Array:
    return cv2.transform(photo, np.column_stack([(1 - share) * np.eye(3), share * np.array(colour)]))


def with_step(viewport: Viewport, step: OrderStep) -> Array:
    zones = step.zones(*viewport.in_image())
    tie, shown = zones == TIE, viewport.photo
    if tie.any():
        shown = cv2.copyTo(dotted(shown, viewport.pen), tie.view(np.uint8), shown.copy())
    picture = _outlined(viewport.striped.copy(), zones != NO, shown, viewport.pen)
    if tie.any():
        picture = _outlined(picture, tie, shown, viewport.pen, GOLD)
    return picture


def draw_tie(picture: Array, viewport: Viewport, step: OrderStep) -> None:
    """Outline an earlier step's dotted zone, which the step on show takes for granted."""
    _stroke(picture, _contours(_grown(step.zones(*viewport.in_image()) == TIE, viewport.pen)), viewport.pen, GOLD)


def draw_view(picture: Array, viewport: Viewport, view: Box) -> None:
    """Put corners around the part of an overview that is shown large. No marked area has corners alone."""
    margin = 2 * viewport.pen
    left, top = np.subtract(viewport.on_screen(view[0] - 0.5, view[1] - 0.5), margin)
    right, bottom = np.add(viewport.on_screen(view[2] - 0.5, view[3] - 0.5), margin)
    arm = min(right - left, bottom - top, 30 * viewport.pen) / 3.5
    corners = [
        np.array([(x + across, y), (x, y), (x, y + down)])
        for x, across in ((left, arm), (right, -arm))
        for y, down in ((top, arm), (bottom, -arm))
    ]
    _stroke(picture, corners, viewport.pen + 1, GOLD, closed=False)


def _draw_sight(picture: Array, viewport: Viewport, point: Point) -> None:
    """A fine ring that leaves the pixel in it bare, and arrowheads to find it by, which keep well away from it."""
    centre, pen = np.array(viewport.on_screen(*point)), viewport.pen
    radius = max(0.75 * viewport.zoom, pen) + pen + 2
    turns = np.linspace(0, 2 * math.pi, 48, endpoint=False)
    directions = np.column_stack([np.cos(turns), np.sin(turns)])
    for ink, reach in (BLACK, radius + max(pen / 2, 1)), (WHITE, radius):
        cv2.polylines(
            picture, [_fixed_point(centre + reach * directions)], True, ink, max(pen // 2, 1), cv2.LINE_AA, _SHIFT
        )
    for along, across in zip(directions[::12], np.roll(directions[::12], 1, axis=0), strict=True):
        tip, base = (centre + (radius + reach * pen) * along for reach in (16, 32))
        arrowhead = np.array([tip, base + 3.5 * pen * across, base - 3.5 * pen * across])
        _stroke(picture, [arrowhead], max(pen // 2, 1), BLACK)
        cv2.fillConvexPoly(picture, _fixed_point(arrowhead), PINK, cv2.LINE_AA, _SHIFT)


def _grown(mask: Mask, radius: int) -> Mask:
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1, 2 * radius + 1))
    return cv2.dilate(mask.astype(np.uint8), disc) > 0


def _contours(mask: Mask, *, outer: bool = False) -> list[Array]:
    mode = cv2.RETR_EXTERNAL if outer else cv2.RETR_LIST
    found, _ = cv2.findContours(mask.astype(np.uint8), mode, cv2.CHAIN_APPROX_SIMPLE)
    return [cv2.approxPolyDP(contour, 0.9, closed=True) for contour in found]


def _spaced(polygon: Array, step: float) -> Array:
    """Points at equal steps around a polygon."""
    closed = np.vstack([polygon, polygon[:1]])
    along = np.concatenate([[0], np.hypot(*np.diff(closed, axis=0).T).cumsum()])
    wanted = np.arange(step / 2, along[-1], step)
    return np.column_stack([np.interp(wanted, along, coordinates) for coordinates in closed.T])


def _outlined(outside: Array, area: Mask, inside: Array, pen: int, colour: Colour = WHITE) -> Array:
    """`inside` over `outside`, with a line around it. The line's inner half is painted over again."""
    contours = _contours(area)
    for ink, reach in (BLACK, 2 * pen), (colour, pen):
        cv2.polylines(outside, contours, True, ink, 2 * reach, cv2.LINE_AA)
    return cv2.copyTo(inside, area.astype(np.uint8), outside)


def _stroke(picture: Array, lines: list[Array], width: int, colour: Colour, *, closed: bool = True) -> None:
    for ink, thickness in (BLACK, 2 * width + 1), (colour, width):
        cv2.polylines(picture, [_fixed_point(line) for line in lines], closed, ink, thickness, cv2.LINE_AA, _SHIFT)


def _fixed_point(points: Array) -> Array:
    return np.rint(points * (1 << _SHIFT)).astype(np.int32)
