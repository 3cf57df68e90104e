import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ellipselex import Ellipse, EllipselexError, Prompt, Scene, segment
from ellipselex.geometry import Patch, bounding_box
from ellipselex.metrics import f1
from ellipselex.segmenters.prompted._min_cut import NEIGHBOURS, min_cut
from ellipselex_simulate import ExactPerson

GROWING = [f"region-growing:compare={mode}" for mode in ("seed", "neighbour", "region")]
SPECS = [*GROWING, "marker-watershed", "graph-cut"]


def prompts_for(mask):
    top, left, bottom, right = bounding_box(mask)
    y, x = top + 6, (left + right) // 2
    stroke, beside = np.zeros((2, *mask.shape), dtype=bool)
    stroke[y, x - 3 : x + 3] = beside[top - 5, left:right] = True
    return {
        "point": Prompt(points=((y, x),)),
        "points": Prompt(points=((y, x),), background_points=((top - 8, x), (100, 125))),
        "scribbles": Prompt(scribbles=stroke, background_scribbles=beside),
        "box": Prompt(box=(top - 2, left - 2, bottom + 2, right + 2)),
        "ellipse": Prompt(ellipse=Ellipse.in_box((top - 2, left - 3, bottom + 3, right + 2))),
        "mask": Prompt(mask=np.roll(mask, (2, -2), (0, 1))),
    }


@pytest.mark.parametrize("spec", SPECS)
@pytest.mark.parametrize("toy", ["disc", "bar", "tee", "dot"])
def test_every_kind_of_prompt_gives_the_toy(toys, spec, toy):
    scores = {
        kind: f1(segment(toys[0], spec, prompt=prompt) > 0, toys[1][toy])
        for kind, prompt in prompts_for(toys[1][toy]).items()
    }
    assert min(scores.values()) > 0.93, scores


def test_the_three_comparisons_follow_a_slope_to_different_lengths():
    slope = np.tile(np.arange(250, dtype=np.uint8), (20, 1))
    seed, neighbour, region = (
        segment(slope, spec, prompt=Prompt(points=((10, 0),)), tolerance=10)[10].sum() for spec in GROWING
    )
    assert seed == pytest.approx(28, abs=2)  # grey 27 has a lightness of 10
    assert seed < region < 150
    assert neighbour == 250


@pytest.mark.parametrize("spec", SPECS)
def test_an_object_may_touch_the_edge_of_the_image(spec):
    sky = np.mgrid[:60, :90][0] < 25
    image = np.where(sky[..., None], (120, 170, 250), (60, 90, 30)).astype(np.uint8)
    assert f1(segment(image, spec, prompt=Prompt(points=((10, 20),))) > 0, sky) > 0.98


@pytest.mark.parametrize("spec", SPECS)
def test_clicks_correct_a_mask(toys, spec):
    image, masks = toys
    prompt = Prompt(mask=masks["disc"] | masks["bar"], points=((135, 190),), background_points=((125, 70),))
    found = segment(image, spec, prompt=prompt) > 0
    assert found[masks["disc"]].mean() > 0.95
    assert found[masks["dot"]].mean() > 0.9
    assert not found[120:130, 65:75].any()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("spec", SPECS)
@settings(max_examples=25)
@given(seed=st.integers(0, 999), height=st.integers(1, 20), width=st.integers(2, 20), kind=st.integers(0, 4))
def test_marks_are_obeyed_on_any_image(spec, seed, height, width, kind):
    random = np.random.default_rng(seed)
    image = random.integers(0, 1 + 255 * (seed % 2), (height, width, 3), dtype=np.uint8)
    on, off = (divmod(int(place), width) for place in random.choice(height * width, 2, replace=False))
    shapes = [{}, {"box": (0, 0, height, width)}, {"box": (0, 0, 1, 1)}, {"ellipse": (0.5, 0.5, 0, 0.1, 1)}]
    shape = [*shapes, {"mask": random.random((height, width)) < 0.5}][kind]
    labels = segment(image, spec, prompt=Prompt(points=(on,), background_points=(off,), **shape))
    assert (labels[on], labels[off]) == (1, 0)
    if shape:
        assert segment(image, spec, prompt=Prompt(**shape)).shape == (height, width)


@pytest.mark.parametrize("spec", SPECS)
def test_it_refines_a_selection(toys, spec):
    truth = toys[1]["disc"]
    selection = Scene(toys[0]).select("n-questions", refine=spec, error_rate=0)
    for _ in range(25):
        selection.answer(bool(truth[selection.question.point]))
    assert f1(selection.mask(), truth) > 0.9


@pytest.mark.parametrize("prompt", [None, Prompt(), Prompt(background_points=((1, 1),))])
def test_it_says_that_it_needs_a_prompt(toys, prompt):
    with pytest.raises(EllipselexError, match="graph-cut needs a prompt"):
        segment(toys[0], "graph-cut", prompt=prompt)


@pytest.mark.parametrize("seed", range(8))
def test_the_cut_is_the_best_of_all(seed):
    random = np.random.default_rng(seed)
    odds = random.integers(-12, 13, (3, 4)) / 4
    ties = [random.integers(0, 4, odds[one].shape) / 4 for one, _, _ in NEIGHBOURS]
    start, free = random.random((3, 4)) < 0.5, random.random((3, 4)) < 0.7

    def worth(values):
        mask = start.copy()
        mask[free] = values
        broken = (tie[mask[one] != mask[other]] for tie, (one, other, _) in zip(ties, NEIGHBOURS, strict=True))
        return odds[mask].sum() - sum(map(np.sum, broken))

    found = min_cut(odds, ties, start, free)
    assert np.array_equal(found[~free], start[~free])
    assert worth(found[free]) == max(map(worth, itertools.product([False, True], repeat=free.sum())))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("spec", SPECS)
@settings(max_examples=25)
@given(seed=st.integers(0, 999), height=st.integers(1, 12), width=st.integers(1, 12))
def test_marks_of_background_may_cover_a_shape(spec, seed, height, width):
    random = np.random.default_rng(seed)
    image = random.integers(0, 1 + 255 * (seed % 2), (height, width, 3), dtype=np.uint8)
    off = random.random((height, width)) < random.choice([0.3, 0.8])
    for shape in {"box": (0, 0, height, width)}, {"ellipse": (height / 2, width / 2, 0, 2, 1)}:
        assert not segment(image, spec, prompt=Prompt(background_scribbles=off, **shape))[off].any()


@pytest.mark.parametrize("spec", ["region-growing", "marker-watershed", "graph-cut"])
def test_it_serves_the_guided_method_through_wrong_answers(toys, spec):
    truth, selection = toys[1]["tee"], Scene(toys[0]).select(refine=spec)
    person = ExactPerson(Patch.of(truth), np.random.default_rng(0))
    for number in range(45):
        selection.answer(person.answer(selection.question) != (number in (2, 9)))
        if selection.done:
            break
    assert selection.done
    assert f1(selection.mask(), truth) > 0.9


def test_one_click_sways_grabcut_on_a_large_picture():
    image = np.random.default_rng(0).integers(0, 40, (600, 600, 3), dtype=np.uint8)
    image[100:400, 100:500, 0] += 200
    image[400:500, 100:500, 1] += 200
    box = (80, 80, 520, 520)
    assert segment(image, "grabcut", prompt=Prompt(box=box))[400:500, 100:500].mean() > 0.9
    corrected = segment(image, "grabcut", prompt=Prompt(box=box, background_points=((451, 301),)))
    assert corrected[400:500, 100:500].mean() < 0.1 and corrected[100:400, 100:500].mean() > 0.9
