import itertools
from dataclasses import replace

import cv2
import numpy as np
import pygame
import pytest
from PIL import Image

from ellipselex import Ellipse, Question, Scene
from ellipselex.error_model import Answer
from ellipselex.geometry import Patch
from ellipselex_devices import Listener, Spec
from ellipselex_devices.filtering import Cue
from ellipselex_ui.profiles import Display, Profile
from ellipselex_ui.simulated.user import Hand
from ellipselex_ui.window import app, controls, lettering, marks, patterns
from ellipselex_ui.window.colours import GOLD
from ellipselex_ui.window.controls import Controls, Status
from ellipselex_ui.window.display import SMALLEST, opened_window
from ellipselex_ui.window.painter import Painter
from ellipselex_ui.window.speech import Speech
from ellipselex_ui.window.viewport import Viewport
from ellipselex_ui.workflow.screen import Command, Cutout, CutoutPicture, QuestionPicture, Screen, Stage, Words

from .ui_support import Unthreaded, answer_for, give

SHAPE = (200, 300)
PHOTOS = {
    "light": np.full((*SHAPE, 3), 255, np.uint8),
    "grey": np.full((*SHAPE, 3), 118, np.uint8),
    "dark": np.zeros((*SHAPE, 3), np.uint8),
    "busy": np.random.default_rng(0).integers(0, 256, (*SHAPE, 3), np.uint8),
}
VIEWS = [(0, 0, *SHAPE), (70, 120, 134, 184), (90, 0, 110, 300)]


def luminance(pixels):
    """WCAG's relative luminance."""
    level = pixels / 255
    return np.where(level <= 0.04045, level / 12.92, ((level + 0.055) / 1.055) ** 2.4) @ [0.2126, 0.7152, 0.0722]


@pytest.mark.parametrize(("kind", "view"), list(itertools.product(["most", "any", "match"], VIEWS)))
def test_every_pixel_of_a_marked_area_is_shown_as_photographed_and_the_rest_is_not(kind, view):
    area = Ellipse(100, 140, 0.5, 30, 0.5).mask(SHAPE)
    area[95, 170:183] = True  # a thin part
    viewport = Viewport.fitted(Scene(PHOTOS["grey"]), view, (800, 500), 2)
    bare = (marks.with_question(viewport, Question(kind, view, area=area)) == viewport.photo).all(axis=2)

    def shown_bare(mask):
        y0, x0, y1, x1 = viewport.box
        x, y = np.rint(viewport.on_screen(*(np.argwhere(mask[y0:y1, x0:x1]) + np.array([y0, x0])).T)).astype(int)
        return bare[y, x]

    assert shown_bare(area).all()
    assert not shown_bare(cv2.dilate(area.view(np.uint8), np.ones((7, 7))) == 0).any()


@pytest.mark.parametrize(("photo", "pen", "kind"), list(itertools.product(PHOTOS, [1, 2], ["most", "any"])))
def test_the_edge_of_a_marked_area_has_three_to_one_contrast_on_any_photograph(photo, pen, kind):
    viewport = Viewport.fitted(Scene(PHOTOS[photo]), VIEWS[0], (600, 400), pen)
    question = Question(kind, VIEWS[0], area=Patch.rectangle((0, 0, 200, 150), SHAPE))
    light = luminance(marks.with_question(viewport, question)) + 0.05
    beside, line = light[:, 299:300], light[:, 300 : 301 + 2 * (pen if kind == "most" else 2)]
    assert (np.maximum(line / beside, beside / line).max(axis=1) >= 3).all()
    assert light[:, 320:].std() > 0.01, "stripes show where dimming alone would not"


@pytest.mark.parametrize("view", VIEWS)
def test_the_pixel_under_the_dot_stays_bare(view):
    viewport = Viewport.fitted(Scene(PHOTOS["busy"]), view, (800, 500), 2)
    changed = (marks.with_question(viewport, Question("point", view, point=(100, 150))) != viewport.photo).any(axis=2)
    rows, columns = viewport.in_image()
    assert not changed[(abs(rows - 100) <= 0.5) & (abs(columns - 150) <= 0.5)].any()
    assert np.allclose(np.argwhere(changed).mean(axis=0)[::-1], viewport.on_screen(100, 150), atol=1.5)


def test_the_dot_leaves_its_surroundings_nearly_bare():
    viewport = Viewport.fitted(Scene(PHOTOS["grey"]), VIEWS[0], (900, 600), 2)
    changed = (marks.with_question(viewport, Question("point", VIEWS[0], point=(100, 150))) != viewport.photo).any(
        axis=2
    )
    assert changed[301 - 30 : 301 + 30, 451 - 30 : 451 + 30].mean() < 0.06


@pytest.mark.parametrize(("ground", "subject"), [(0, 12), (15, 35), (30, 60)])
def test_a_dark_object_differs_from_its_ground_no_less_under_the_stripes(ground, subject):
    veiled = [patterns.striped(np.full((60, 60, 3), grey, np.uint8), 2).astype(int) for grey in (ground, subject)]
    assert (veiled[1] - veiled[0]).min() >= 0.65 * (subject - ground)
    assert luminance(veiled[1]).mean() - luminance(veiled[0]).mean() > np.ptp(
        luminance(np.array([[ground] * 3, [subject] * 3]))
    )


def test_most_and_any_part_differ_in_the_shape_of_their_line_and_not_by_colour_alone():
    viewport, area = (
        Viewport.fitted(Scene(PHOTOS["grey"]), VIEWS[0], (600, 400), 2),
        Patch.rectangle((0, 0, 200, 150), SHAPE),
    )
    light = {
        kind: luminance(marks.with_question(viewport, Question(kind, VIEWS[0], area=area))) for kind in ("most", "any")
    }
    assert light["most"][:, 306].max() < 0.4 < light["any"][:, 306].max()


def test_a_fix_shows_bare_only_what_it_asks_about():
    viewport = Viewport.fitted(Scene(PHOTOS["busy"]), VIEWS[0], SHAPE[::-1], 1)
    mask, area = Patch.rectangle((20, 20, 180, 150), SHAPE), Patch.rectangle((50, 100, 150, 200), SHAPE)
    for kind, asked in ("missing", area.mask() & ~mask.mask()), ("extra", area.mask() & mask.mask()):
        shown = marks.with_question(viewport, Question(kind, VIEWS[0], mask=mask, area=area))
        assert np.array_equal((shown == viewport.photo).all(axis=2), asked)


def test_before_and_after_differ_only_in_the_change_which_is_ringed():
    viewport = Viewport.fitted(Scene(PHOTOS["dark"]), VIEWS[0], SHAPE[::-1], 1)
    old = Patch.rectangle((20, 20, 180, 150), SHAPE).mask()
    added = Patch.rectangle((90, 150, 110, 170), SHAPE).mask()
    before, after = marks.before_and_after(viewport, Patch.of(old), Patch.of(old | added))
    assert np.array_equal((before != after).any(axis=2), added)
    assert before[100, 135:150].max() > 200 > before[40, 25:145].max()


def test_saved_objects_are_marked_along_their_rims_and_what_lies_on_them_stays_bare():
    viewport, saved = (
        Viewport.fitted(Scene(PHOTOS["grey"]), VIEWS[0], SHAPE[::-1], 2),
        Ellipse(100, 130, 0, 60, 1).mask(SHAPE),
    )
    question = Question("most", VIEWS[0], area=Patch.rectangle((0, 0, 200, 150), SHAPE))
    changed = (
        marks.with_question(viewport, question, [Patch.of(saved)]) != marks.with_question(viewport, question)
    ).any(axis=2)
    rim, inside = saved & ~Ellipse(100, 130, 0, 54, 1).mask(SHAPE), Ellipse(100, 130, 0, 50, 1).mask(SHAPE)
    assert changed[rim].mean() > 0.9 and not changed[~saved | inside].any() and not changed[:, 150:153].any()


def test_a_viewport_holds_all_of_any_view_and_fits_its_room():
    chance, scene = np.random.default_rng(0), Scene(PHOTOS["grey"])
    for _ in range(500):
        (y0, y1), (x0, x1) = (sorted(chance.choice(side + 1, 2, replace=False).tolist()) for side in SHAPE)
        room = tuple(chance.integers(50, 900, 2).tolist())
        viewport = Viewport.fitted(scene, (y0, x0, y1, x1), room, 2)
        top, left, bottom, right = viewport.box
        assert 0 <= top <= y0 < y1 <= bottom <= SHAPE[0] and 0 <= left <= x0 < x1 <= right <= SHAPE[1]
        assert viewport.width <= room[0] and viewport.height <= room[1]


def painted(screen, size=(1200, 780), lit=None, status=None):
    surface = pygame.Surface(size)
    Painter().paint(surface, screen, lit, status or Status())
    return pygame.surfarray.array3d(surface).swapaxes(0, 1)


def asking(picture, **fields):
    return Screen(
        stage=Stage.ASKING, words=Words("?", "Hint", "y", "n"), picture=picture, caption="", progress=0, **fields
    )


@pytest.mark.parametrize("text_size", [1, 1.25, 1.5, 2])
def test_the_photograph_gets_four_fifths_of_a_small_screens_height_also_in_a_scan(text_size):
    scene = Scene(np.full((300, 400, 3), (1, 99, 1), np.uint8))
    profile = Profile(input=Spec.parse("keyboard,scheme=scan"), display=Display(text_size=text_size))
    picture = QuestionPicture(scene, Question("point", (0, 0, 300, 400), point=(9, 399)), None)
    shown = painted(asking(picture, profile=profile), (1366, 768), status=Status(Cue(), "Press", "keyboard"))
    assert (shown[:, 400] == (1, 99, 1)).all(axis=1).mean() >= 0.8


@pytest.mark.parametrize("text_size", [1, 2])
def test_a_rest_puts_a_band_across_the_window_and_moves_nothing(start, text_size):
    screen = replace(start().screen, profile=Profile(display=Display(text_size=text_size)))
    before, after = (painted(screen, status=Status(Cue(has_rested=rested))) for rested in (False, True))
    rows = np.flatnonzero((before != after).any(axis=(1, 2)))
    assert rows.max() < 150 and (after[rows] == GOLD).all(axis=2).mean() > 0.7


def test_each_of_six_tiny_objects_is_shown_large_and_uncovered_whatever_its_label():
    photo, boxes = PHOTOS["grey"].copy(), [(0, 10 * n, 8, 10 * n + 8) for n in range(6)]
    for n, (y0, x0, y1, x1) in enumerate(boxes):
        photo[y0:y1, x0:x1] = 255, 40 * n, 0
    objects = [(Patch.rectangle(box, SHAPE), "%s {0} \n\udcff" * 30) for box in boxes]
    shown = painted(asking(QuestionPicture(Scene(photo), Question("objects", VIEWS[0], objects=objects), None)))
    for n in range(6):
        assert (shown[:, :800] == (255, 40 * n, 0)).all(axis=2).sum() > 25**2


@pytest.mark.parametrize("size", [SMALLEST, (500, 1100), (40, 30)])
def test_every_kind_of_question_paints_with_any_masks(size):
    scene, chance = Scene(PHOTOS["busy"]), np.random.default_rng(0)
    masks = [np.ones(SHAPE, bool), np.zeros(SHAPE, bool), chance.random(SHAPE) < 0.01, np.eye(*SHAPE, 299, bool)]
    seen = set()
    for one, other, view in zip(masks, masks[1:] + masks[:1], itertools.cycle(VIEWS)):
        fields = {"mask": one, "area": other, "proposed": other, "objects": [(one, "a"), (other, "")]}
        kinds = {"any": ["area"], "missing": ["mask", "area"], "extra": ["mask", "area"]}
        for kind, names in (kinds | {"better": ["mask", "proposed"], "objects": ["objects"]}).items():
            question = Question(kind, view, **{name: fields[name] for name in names})
            seen.add(painted(asking(QuestionPicture(scene, question, None, saved=(Patch.of(one),))), size).tobytes())
        if cutout := Cutout.of(scene, one):
            seen.add(painted(asking(CutoutPicture(scene, cutout)), size).tobytes())
    assert len(seen) > 12


def test_the_overview_shows_marks_that_are_outside_the_view(start):
    screen, scene = start().screen, Scene(PHOTOS["grey"])
    areas = Patch.rectangle((0, 0, 200, 40), SHAPE), Patch.rectangle((0, 260, 200, 300), SHAPE)
    first, second = (
        painted(replace(screen, picture=QuestionPicture(scene, Question("most", VIEWS[1], area=area), None)))
        for area in areas
    )
    columns = np.flatnonzero((first != second).any(axis=(0, 2)))
    assert columns.size > 50 and columns.min() > 820


def test_the_answer_just_received_shows(start):
    screen = start().screen
    pictures = [painted(screen, lit=lit).tobytes() for lit in (None, Answer(True), Answer(False))]
    assert len(set(pictures)) == 3


@pytest.mark.parametrize("size", [SMALLEST, (500, 1100), (1920, 1080), (40, 30)])
def test_every_screen_paints_at_any_size_with_any_file_name(start, size, out):
    workflow, ordered = start(label=None), start(out.with_name("other"), method="ellipse-low")
    screens = [workflow.screen, *(give(workflow, yes) for yes in (True, False, True)), answer_for(workflow, 1)]
    screens += [Hand(0).choose(workflow, name) for name in ("Another label", "New label", "a", "Done", "Settings")]
    screens += [
        replace(screen, profile=Profile(display=Display(text_size=2, high_contrast=True))) for screen in screens[-6::2]
    ]
    screens += [ordered.screen, give(ordered, *[True] * 16)]
    name = "写真 صورة фото 🐈\udcff\0\n" * 20
    assert len({painted(replace(screen, caption=name, notice=name), size).tobytes() for screen in screens}) > 4


@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (900, 2)])
def test_a_picture_of_any_shape_paints(start, picture, shape):
    cv2.imwrite(str(picture), np.full(shape, 200, np.uint8))
    workflow = start(method="ellipse-low")
    assert not np.array_equal(painted(workflow.screen), painted(give(workflow, True, Command.SAVE)))


def test_the_picture_changes_no_more_than_six_times_a_second_however_fast_the_job_goes(start, monkeypatch):
    workflow, clock, changes = start(), [0.0], []

    class Window:
        size, title, grab_mouse = SMALLEST, "", False

        def get_surface(self):
            return pygame.Surface(self.size)

        def flip(self):
            changes.append(clock[0])

    monkeypatch.setattr(app, "now", lambda: clock[0])
    monkeypatch.setattr(controls, "now", lambda: clock[0])
    view = app.EventLoop(Window(), Unthreaded(workflow), Controls(Listener("keyboard")), Speech())
    for tick in range(100):
        clock[0] = tick / 100
        give(workflow, Command.UNDO if tick % 2 else True)
        view.draw()
    assert len(changes) == 6


def test_a_closed_window_that_is_freed_late_leaves_the_next_one_open(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    closed = []
    for count in range(1, 61):  # SDL often gives a window the address of an earlier one
        with opened_window(SMALLEST) as window:
            if count % 6 == 0:
                closed.clear()
            assert window.get_surface().size == SMALLEST
        closed.append(window)


def test_a_window_that_opens_behind_another_says_so_until_it_comes_to_the_front(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(controls, "now", lambda: clock[0])
    keys, port = Controls(Listener("keyboard")), Controls(Listener("udp:1"))
    assert not keys.status().cue.reason
    clock[0] = 2
    assert "not in front" in keys.status().cue.reason and not port.status().cue.reason
    keys.focus(held=True)
    assert not keys.status().cue.reason


@pytest.mark.parametrize("names", [("фото", "план"), ("صورة", "كتاب"), ("写真", "地図")])
def test_names_in_other_scripts_can_be_told_apart(names):
    if not any(lettering._has(path, names[0][0]) for path in lettering._system_fonts()):
        pytest.skip("needs a font with these letters")
    lines = [lettering.rendered(f"{name}.jpg", 30, False, (255, 255, 255)) for name in names]
    assert len({pygame.image.tobytes(line, "RGBA") for line in lines}) == 2


@pytest.mark.parametrize("tones", [(255, 255), (0, 0), (255, 0), (255, 128)])
def test_every_part_of_a_transparent_logo_shows_in_the_picture_and_in_its_cutout(tmp_path, tones):
    logo = np.zeros((100, 200, 4), np.uint8)
    logo[20:80, 20:80], logo[20:80, 120:180] = ((tone, tone, tone, 255) for tone in tones)
    Image.fromarray(logo).save(tmp_path / "logo.png")
    scene = Scene(tmp_path / "logo.png")
    photo = Viewport.fitted(scene, (0, 0, 100, 200), (200, 100), 2).photo
    cutout = patterns.on_chequers(Cutout.of(scene, logo[..., 3] > 0).pixels, (200, 100), 8)
    for shown in photo, cutout:
        grounds, parts = shown[0, :16].astype(int), shown[50, [50, 150]].astype(int)
        assert np.abs(grounds[:, None] - parts).max(axis=2).min() >= 30


@pytest.mark.parametrize("shape", [(60, 900), (900, 60)])
def test_a_panorama_is_wrapped_to_fill_its_room_and_loses_no_pixel(shape):
    scene = Scene(np.random.default_rng(0).integers(1, 256, (*shape, 3), np.uint8))
    plain, viewport = (Viewport.fitted(scene, (0, 0, *shape), (800, 500), 2, wrap=wrap) for wrap in (False, True))
    shown = viewport.wrapped(viewport.photo, (0, 0, 0))
    assert viewport.zoom > 2 * plain.zoom and shown.shape[0] <= 500 and shown.shape[1] <= 800
    assert shown.sum() == viewport.photo.sum()
    for x, y in np.random.default_rng(0).integers(0, (viewport.width, viewport.height), (50, 2)):
        assert (shown[viewport.wrapped_point(x, y)[::-1]] == viewport.photo[y, x]).all()
