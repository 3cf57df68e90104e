from functools import partial

import cv2
import numpy as np
import pytest
from skimage import data

from ellipselex import EllipselexError, ModelUnavailableWarning, Scene
from ellipselex.finishing import close_up, matte, outline, true_outline
from ellipselex.masks import as_mask, enlarged
from ellipselex.metrics import f1


def working(scene, mask):
    return as_mask(mask, "the mask", scene.shape, scene.full_shape)


def lollipop(canvas):
    """A ring with a thin stick that runs out of the picture."""
    cv2.circle(canvas, (480, 300), 160, 255, 130)
    cv2.line(canvas, (480, 480), (530, 820), 255, 14)


def test_a_rough_edge_moves_onto_the_photograph_s_and_keeps_thin_parts_holes_and_the_border(composite):
    thing = composite(lollipop)
    scene = Scene(thing.image, max_side=120)
    rough = np.roll(working(scene, thing.mask), 1, axis=1)
    found = true_outline(scene, rough, with_sam=False)
    assert (found ^ thing.mask).sum() < 0.35 * (enlarged(rough, scene.full_shape) ^ thing.mask).sum()
    assert found[135:].any(axis=1).all() and not found[75, 120]


def test_whatever_sam_draws_the_approved_object_stays(composite, monkeypatch):
    thing = composite(lollipop)
    approved, drawn = thing.mask, thing.mask.copy()
    drawn[135:] = drawn[55:95, 150:] = False  # the stick and a side
    drawn[45:105, 90:150] = drawn[60:90, 40:70] = True  # the hole and a lump

    def logits(scene, approved, reduction):
        return np.where(reduction.of_mask(drawn), np.float32(9), np.float32(-9))

    monkeypatch.setattr(outline, "close_up_logits", logits)
    found = true_outline(Scene(thing.image), approved, with_sam=True)
    assert f1(found, approved) > 0.98 and found[135:].any(axis=1).all()


@pytest.mark.parametrize("is_real", [True, False])
def test_a_gap_that_sam_finds_opens_only_if_the_background_shows_there(composite, disc, monkeypatch, is_real):
    def pierced(canvas):
        cv2.circle(cv2.circle(canvas, (480, 400), 250, 255, cv2.FILLED), (480, 400), 28, 0, cv2.FILLED)

    thing = composite(pierced)
    sam_draws(monkeypatch, thing.mask)
    found = true_outline(Scene((thing if is_real else disc).image), disc.mask, with_sam=True)
    assert found[97:103, 117:123].mean() == (0 if is_real else 1)


def test_sam_from_close_up_mends_a_lumpy_mask_and_keeps_a_hole_that_the_person_made(coffee, composite):
    def slab(canvas):
        cv2.fillPoly(canvas, [np.array([(300, 300), (1300, 250), (1400, 1200), (250, 1200)])], 255)

    thing = composite(slab, (600, 800), 2)
    scene, wanted = Scene(thing.image, max_side=200), thing.mask.copy()
    wanted[300:340, 400:440] = False
    rough = working(scene, wanted)
    rough[60:68, 165:171] = True
    found = true_outline(scene, rough, with_sam=True)
    assert not found[304:336, 404:436].any() and found[-1, 140:680].all()
    assert (found ^ wanted).sum() < 0.4 * (enlarged(rough, scene.full_shape, keep_specks=True) ^ wanted).sum()


def test_if_sam_fails_the_photograph_s_pixels_still_give_an_outline(disc, monkeypatch):
    def fail(*_):
        raise MemoryError

    monkeypatch.setattr(close_up, "_encoding", fail)
    with pytest.warns(ModelUnavailableWarning):
        assert f1(true_outline(Scene(disc.image), disc.mask, with_sam=True), disc.mask) > 0.99


def test_a_result_is_remembered_and_may_be_changed_by_its_caller(disc, monkeypatch):
    scene, mask = Scene(disc.image), disc.mask
    true_outline(scene, mask, with_sam=False)[:] = False
    monkeypatch.setattr(outline, "edge_alpha", None)
    assert f1(true_outline(scene, mask, with_sam=False), disc.mask) > 0.99 and np.array_equal(mask, disc.mask)


def test_empty_full_and_tiny_masks_stay_so_and_one_of_another_size_is_refused(disc):
    scene = Scene(disc.image, max_side=60)
    mask = np.zeros(scene.shape, bool)
    assert not true_outline(scene, mask, with_sam=False).any()
    assert true_outline(scene, ~mask, with_sam=False).all()
    mask[2, 2] = True
    assert 0 < true_outline(scene, mask, with_sam=False).sum() < 60
    with pytest.raises(EllipselexError, match="shape"):
        true_outline(scene, mask[1:], with_sam=False)


def sam_draws(monkeypatch, mask):
    monkeypatch.setattr(outline, "close_up_logits", lambda _, __, reduction: reduction.of_mask(mask) * 18.0 - 9)


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("is_real", [True, False])
def test_a_narrow_gap_along_the_border_closes_only_if_the_object_goes_on_there(composite, turns, is_real):
    def slab(top):
        return composite(lambda canvas: cv2.rectangle(canvas, (100, top), (1100, 300), 255, cv2.FILLED), (400, 1200), 1)

    short, thing = slab(12), slab(12 if is_real else 0)
    scene = Scene(np.rot90(thing.image, turns).copy(), max_side=1200)
    found = np.rot90(true_outline(scene, np.rot90(short.mask, turns), with_sam=False), -turns)
    assert (found ^ thing.mask).sum() < 500  # the gap has 12,000


def test_a_small_lump_of_background_that_sam_drops_is_not_kept_as_a_limb(composite, monkeypatch):
    thing = composite(lambda canvas: cv2.circle(canvas, (400, 400), 300, 255, cv2.FILLED), (800, 800), 1)
    approved = thing.mask.copy()
    approved[388:412, 690:745] = True  # 0.4% of the object
    sam_draws(monkeypatch, thing.mask)
    assert not true_outline(Scene(thing.image), approved, with_sam=True)[:, 704:].any()


@pytest.mark.parametrize(("is_alive", "least", "most"), [(False, 0.5, 1.2), (True, -0.25, 0.25)])
def test_only_a_lifeless_thing_is_cut_inside_its_edge(composite, monkeypatch, is_alive, least, most):
    def with_aerial(canvas):
        cv2.line(cv2.circle(canvas, (1200, 1200), 400, 255, cv2.FILLED), (1200, 800), (1200, 600), 255, 5)

    thing = composite(with_aerial, (1200, 2000), 2)
    sam_draws(monkeypatch, thing.mask)
    monkeypatch.setattr(outline, "_is_alive", lambda *_: is_alive)
    scene = Scene(thing.image, max_side=2000)
    mask = true_outline(scene, thing.mask, with_sam=True)
    for layer in mask, matte(scene, mask).full_size()[..., 3] / 255:
        assert least < (thing.alpha - layer).sum() / (2 * np.pi * 200) < most
        assert (layer[305:400].sum(axis=1) > 2).all()


def test_the_detector_tells_people_and_animals_from_things(coffee):
    for image, expected in (data.astronaut(), True), (data.chelsea(), True), (data.coffee(), False):
        scene = Scene(image)
        assert outline._is_alive(scene, np.ones(scene.shape, bool)) is expected


@pytest.mark.parametrize("is_background", [True, False])
def test_a_larger_part_goes_only_if_sam_and_its_colours_both_say_so(composite, monkeypatch, is_background):
    def box(canvas, *, with_lid):
        cv2.rectangle(canvas, (50, 100), (450, 500), 255, cv2.FILLED)
        cv2.rectangle(canvas, (150, 70), (350, 99), 255 * with_lid, cv2.FILLED)  # 4% of it

    bare, lidded = (composite(partial(box, with_lid=each), (550, 500), 1) for each in (False, True))
    sam_draws(monkeypatch, bare.mask)
    found = true_outline(Scene((bare if is_background else lidded).image), lidded.mask, with_sam=True)
    assert found[75:95, 160:340].mean() == (not is_background)
