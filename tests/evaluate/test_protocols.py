import time
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import ellipselex
import ellipselex_simulate as lab
from ellipselex import EllipselexError, ModelUnavailableError
from ellipselex.geometry import Patch
from ellipselex.metrics import boundary_f, f1, iou
from ellipselex.segmenters.base import Partition, Region
from ellipselex_simulate.evaluation.degradations import Degradation
from ellipselex_simulate.evaluation.picking import Pieces

here = partial(lab.evaluate, workers=0, by_hand=False)
SHAPE = (40, 60)


def rectangle(*box):
    return Patch.rectangle(box, SHAPE).mask()


def prompted(draw):
    """A method of one's own that draws a mask from the prompt. The warm-up, on another image, does not reach it."""

    def segment(scene, prompt):
        return [Region(Patch.of(draw(prompt)))] if scene.shape == SHAPE else []

    return lab.Contender(segment, name="own", prompted=True)


def by_protocol(results):
    return {row.label.protocol: row for row in results.rows}


def test_a_perfect_automatic_method_takes_one_click_or_a_box(square):
    rows = by_protocol(here(square, ["otsu"]))
    assert list(rows["algorithm-assists"].iou) == [0, 1]
    assert list(rows["user-assists"].iou) == list(rows["hybrid"].iou) == [0, 0, 1]
    assert [row.actions for row in rows.values()] == [{"click": 1}, {"box": 1}, {"box": 1}]


def test_the_measures_of_a_known_correction(square):
    half, whole, prompts = rectangle(10, 10, 30, 20), rectangle(10, 10, 30, 30), []

    def draw(prompt):
        prompts.append(prompt)
        return whole if prompt.points else half

    (row,) = here(square, [prompted(draw)], protocols="user-assists").rows
    assert [(prompt.box, prompt.points) for prompt in prompts] == [
        ((10, 10, 30, 30), ()),
        ((10, 10, 30, 30), ((14, 24),)),  # the first of the deepest pixels in the missing half
    ]
    assert list(row.iou) == [0, 0, 0.5, 1]
    assert (row.gain, row.area_ratio, row.expansion_factor, row.clicks_to(0.85)) == (0.5, 0.5, 2, 3)
    assert (row.initial.f1, row.initial.boundary_f) == pytest.approx((2 / 3, boundary_f(half, whole)), abs=1e-5)
    assert np.array_equal(row.initial.mask(SHAPE), half)
    assert len(row.redraw_seconds) == 1


def test_only_the_brush_gets_past_a_method_that_clicks_make_worse(square):
    method = prompted(lambda prompt: rectangle(10, 10, 30, 12 if prompt.points else 20))
    rows = by_protocol(here(square, [method], clicks=30))
    assert (rows["user-assists"].gain, rows["user-assists"].best_iou) == (pytest.approx(-0.4), 0.5)
    assert rows["user-assists"].clicks_to(0.85) is None
    for protocol in ("algorithm-assists", "hybrid"):
        assert list(rows[protocol].iou) == sorted(rows[protocol].iou)
        assert rows[protocol].refined.iou >= 0.9
    assert not rows["algorithm-assists"].redraw_seconds


@pytest.mark.parametrize("start", ["box", "click", "scribbles"])
@pytest.mark.parametrize("person", ["exact", "imprecise"])
def test_a_method_gets_pixels_and_truthful_marks_and_never_the_mask(shapes, start, person):
    dataset, seen = shapes.sample(1), []
    ((image, target),) = dataset.objects()
    truth = target.patch().mask()

    def spy(scene, prompt):
        if np.array_equal(scene.image, image.source) and prompt.box != (50, 70, 130, 170):
            seen.append((scene, prompt))
        return [Region(Patch.rectangle((0, 0, 90, 120), scene.shape))]

    here(dataset, [lab.Contender(spy, prompted=True)], start=start, person=person, clicks=10)
    assert len(seen) > 6
    for scene, prompt in seen:
        inside, outside = prompt.marks(scene.shape)
        assert (prompt.mask, prompt.ellipse, scene.path) == (None, None, None)
        assert not (inside & ~truth).any()
        assert not (outside & truth).any()
        assert inside.sum() < 0.5 * truth.sum()
        assert len({*prompt.points, *prompt.background_points}) == len(prompt.points + prompt.background_points)
    first = seen[0][1]
    assert (first.box == target.patch().box) == (start == "box" and person == "exact")
    assert [marks.any() for marks in first.marks(truth.shape)] == [start != "box", start == "scribbles"]


@settings(max_examples=25)
@given(st.integers(0, 10**6), st.integers(4, 12), st.sampled_from(["box", "click", "scribbles"]))
def test_on_any_object_the_clicks_are_counted_and_the_brush_never_harms(labelled, seed, clicks, start):
    rng = np.random.default_rng(seed)
    height, width = rng.integers(1, 12, 2)
    mask = np.kron(rng.random((height, width)) < rng.random(), np.ones([rng.integers(1, 5)] * 2)) > 0
    mask.flat[0] = True
    pixels = rng.integers(0, 256, (*mask.shape, 3), dtype=np.uint8)
    for row in here(labelled(pixels, mask), ["otsu"], clicks=clicks, start=start, by_hand=True).rows:
        dragged = sum(row.actions.get(action, 0) for action in ("box", "stroke", "dab"))
        assert row.clicks == row.actions.get("click", 0) + 2 * dragged <= clicks
        assert row.iou[-1] == row.refined.iou == pytest.approx(iou(row.refined.mask(mask.shape), mask), abs=1e-5)
        assert all(score < 0.9 for score in row.iou[:-1])
        assert row.label.protocol == "user-assists" or list(row.iou) == sorted(row.iou)


def test_undecided_pixels_are_neither_scored_nor_clicked(labelled):
    dataset = labelled(np.zeros((*SHAPE, 3), np.uint8), rectangle(10, 10, 30, 30), void=rectangle(10, 30, 30, 60))
    prompts = []
    method = prompted(lambda prompt: prompts.append(prompt) or rectangle(10, 15, 30, 60))
    (row,) = here(dataset, [method], protocols=["user-assists"], clicks=5).rows
    assert row.initial.iou == row.area_ratio == 0.75
    assert (len(prompts[-1].points), prompts[-1].background_points) == (3, ())


def test_a_reduced_image_is_scored_at_its_full_size(shapes):
    dataset = shapes.sample(1)
    truth = next(dataset.objects())[1].patch().mask()
    (row,) = here(dataset, ["grabcut"], protocols=["hybrid"], max_side=120, clicks=4).rows
    assert row.refined.f1 == pytest.approx(f1(row.refined.mask(truth.shape), truth), abs=1e-4)
    assert row.refined.f1 > 0.8


def test_a_refusal_scores_nothing_and_brings_a_click_on_the_background(square):
    def draw(prompt):
        if not prompt.background_points:
            raise EllipselexError("own needs both")
        return rectangle(10, 10, 30, 30)

    (row,) = here(square, [prompted(draw)], protocols=["user-assists"], start="click").rows
    assert (list(row.iou), row.refusal, row.expansion_factor) == ([0, 0, 1], "own needs both", None)


def test_a_missing_model_stops_the_run(square):
    def draw(prompt):
        raise ModelUnavailableError("no model")

    with pytest.raises(ModelUnavailableError):
        here(square, [prompted(draw)])


def test_each_method_pays_for_its_own_work_on_an_image_and_not_for_loading(shapes):
    loaded, looks = [], []

    def slow(scene, prompt):
        loaded.append(scene)
        scene.once("look", lambda: (looks.append(1), time.sleep(0.02)))
        return []

    dataset = shapes.of_images(["2"])
    rows = here(dataset, [lab.Contender(slow, name=name, prompted=True) for name in "ab"], clicks=3).rows
    assert len(looks) == 4  # for each, a warm-up and then the image, whatever its objects and protocols
    assert not np.array_equal(loaded[0].image, dataset.images[0].source)
    assert all(row.first_seconds >= 0.019 for row in rows)


def test_marks_pick_among_the_regions():
    labels = np.zeros(SHAPE, dtype=int)
    labels[5:15, 5:25] = labels[25:35, 5:25] = 1
    labels[np.eye(40, 60, 30, dtype=bool) | np.eye(40, 60, 31, dtype=bool)] = 2
    pieces, upper = Pieces(Partition(labels), SHAPE), rectangle(5, 5, 15, 25)

    def picked(**marks):
        return pieces.picked(ellipselex.Prompt(**marks))

    assert np.array_equal(picked(points=((8, 8),)), upper)  # and not the other piece of its class
    assert np.array_equal(picked(box=(4, 4, 36, 26), background_points=((30, 8),)), upper)
    assert np.array_equal(picked(points=((9, 8),), background_points=((9, 21),)), rectangle(5, 5, 15, 15))
    assert np.array_equal(picked(box=(5, 5, 15, 10)), rectangle(5, 5, 15, 10))


def test_a_box_takes_a_thin_object_without_its_ground():
    bracket = rectangle(5, 5, 35, 35) & ~rectangle(7, 7, 33, 35)
    picked = Pieces(Partition(bracket.astype(int)), SHAPE).picked(ellipselex.Prompt(box=(5, 5, 35, 35)))
    assert np.array_equal(picked, bracket)


def test_a_learned_background_is_taken_only_where_the_method_missed_the_object():
    ring = rectangle(5, 5, 25, 25) & ~rectangle(10, 10, 20, 20)
    for regions in (Partition(ring.astype(int), ("background", "cat")), [Region(Patch.of(ring))]):
        for box, expected in (((5, 5, 25, 25), ring), ((5, 40, 15, 50), rectangle(5, 40, 15, 50))):
            assert np.array_equal(Pieces(regions, SHAPE).picked(ellipselex.Prompt(box=box)), expected)


def test_an_automatic_method_that_refuses_an_image_scores_nothing(square):
    def refusing(scene, prompt):
        if scene.shape == SHAPE:
            raise EllipselexError("too small")
        return []

    rows = here(square, [lab.Contender(refusing, prompted=False)], clicks=2).rows
    assert [(row.initial.iou, row.refusal, row.first_seconds) for row in rows] == [(0, "too small", None)] * 3


def test_degradations_have_their_stated_strength():
    def applied(text, image, seed=0):
        return Degradation.parse(text).applied(image, seed, "a").astype(float)

    grey, edge = np.full((100, 100, 3), 128, np.uint8), np.zeros((9, 100, 3), np.uint8)
    edge[:, 50:] = 255
    assert (applied("noise:10", grey) - 128).std() == pytest.approx(10, abs=0.2)
    assert np.array_equal(applied("noise", grey), applied("noise:20", grey))
    assert not np.array_equal(applied("noise", grey), applied("noise", grey, seed=1))
    slope = np.diff(applied("blur:4", edge)[0, :, 0]) / 255
    assert np.sqrt(slope @ (np.arange(99) - 49) ** 2) == pytest.approx(4, abs=0.15)
    light = (applied("low-light:0.1", grey) / 128) ** 2.2
    assert light.mean() == pytest.approx(0.1 * (1 + 0.25) / 2, rel=0.03)


def test_all_methods_see_the_same_degraded_image_and_noise_hurts_a_threshold(square):
    seen = {"a": [], "b": []}
    spies = [
        lab.Contender(lambda scene, prompt, got=got: got.append(scene.image) or [], name=name, prompted=False)
        for name, got in seen.items()
    ]
    results = here(square, [*spies, "otsu"], protocols=["algorithm-assists"], degradations=["noise:150"])
    assert np.array_equal(seen["a"][-1], seen["b"][-1])
    assert np.array_equal(seen["a"][-2], square.images[0].source)
    clean, noisy = results.where(method="otsu")
    assert clean.initial.iou == 1 > noisy.initial.iou + 0.1


def test_a_threshold_in_a_16_bit_files_own_units_holds_on_degraded_images_too(labelled, tmp_path):
    mask = rectangle(10, 10, 30, 30)
    Image.fromarray(np.where(mask, 3000, 1000).astype(np.uint16)).save(tmp_path / "cells.png")
    dataset, methods = labelled(tmp_path / "cells.png", mask), ["threshold:level=2000", "threshold:level=4000"]
    rows = here(dataset, methods, protocols=["algorithm-assists"], degradations=["noise:5"]).rows
    assert [(round(row.initial.iou, 2), row.refusal) for row in rows] == [(1, None), (0.17, None)] * 2
