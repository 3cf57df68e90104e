"""Reviews of real photographs, with the real models."""

import numpy as np
import pytest
from scipy import ndimage
from skimage import data, filters, measure, segmentation

from ellipselex import EllipselexError, Examples, Models, ModelUnavailableError, ModelUnavailableWarning, Scene
from ellipselex.decoders.guided.proposals import seen_in_boxes
from ellipselex.metrics import f1
from ellipselex.models import hub
from ellipselex.models.detector_views import tiles
from ellipselex.models.inference import detections, sam_encoding
from ellipselex.models.shaper import reshaped
from ellipselex.review.candidates import found_candidates
from ellipselex.review.extras import has_found_more


def all_accepted(review):
    while not review.done:
        review.answer(True)
    return review.objects


@pytest.fixture(scope="module")
def coins(coffee):
    """A photograph of 24 coins, with no detector, and their masks."""
    grey = data.coins()
    scene = Scene(np.dstack([grey] * 3), models=Models(detector=None))
    markers = np.select([grey < 30, grey > 150], [1, 2])
    pieces = measure.label(ndimage.binary_fill_holes(segmentation.watershed(filters.sobel(grey), markers) == 2))
    masks = [pieces == piece.label for piece in measure.regionprops(pieces) if piece.area > 500]
    assert len(masks) == 24
    return scene, masks


def test_a_review_finds_the_cup_and_takes_in_the_tiles(coffee, cup_rim):
    scene = Scene(data.coffee())
    scene.once("sam", lambda: sam_encoding(coffee))
    review, steps = scene.review(["Cup", "Spoon"], error_rate=0, find_more=False), scene.find_more()
    question = review.question
    next(steps)
    assert not has_found_more(scene) and not found_candidates(scene)[0]
    assert len(list(scene.find_more())) >= 5
    assert has_found_more(scene)
    assert review.question is question
    objects = dict(map(reversed, reversed(all_accepted(review))))
    assert objects.keys() == {"Cup", "Spoon"}
    assert objects["Cup"][cup_rim].mean() > 0.9
    assert objects["Cup"].sum() < 2.5 * cup_rim.sum()
    outlines, counts = found_candidates(scene)
    assert 1 < counts.sum() < 5 and {*outlines} <= {*scene.select().decoder.sample.belief.masks.outlines}


def test_the_shaper_draws_a_cup_with_its_coffee(coffee, cup_rim):
    box = tuple(detections(coffee, coffee.models.detector)["boxes"][0].tolist())
    [shaped] = reshaped(found := seen_in_boxes(coffee, [box]), [box])
    own, drawn = (found[0].patch(logits).mask() for logits in (found[0].logits[0], shaped))
    assert drawn[cup_rim].mean() > max(0.97, own[cup_rim].mean()) and drawn.sum() < 1.5 * own.sum()


def test_a_rejected_outline_is_kept_for_renaming(coffee, cup_rim):
    review = coffee.review(["cup"], error_rate=0, find_more=False)
    while not review.done:
        review.answer(False)
    best = review.rejected[0]
    assert best.mask[cup_rim].mean() > 0.9
    review.add(best.mask, "mug")
    assert all(f1(miss.mask, best.mask) < 0.6 for miss in review.rejected)


def test_only_a_mask_like_a_detection_gets_its_label(coffee):
    cup = all_accepted(coffee.review("cup", error_rate=0, find_more=False))[0][0]
    corner = np.zeros(coffee.shape, dtype=bool)
    corner[:120, :120] = True
    assert coffee.label_chances(cup, ["CUP", "dog"])["CUP"] > 0.6
    assert sum(coffee.label_chances(corner).values()) < 0.2
    assert coffee.label_chances(corner & False) == {}


@pytest.mark.parametrize("shape", [(480, 640), (1, 1), (576, 6000), (3000, 400)])
def test_tiles_cover_the_picture(shape):
    covered = np.zeros(shape, dtype=bool)
    for y0, x0, y1, x1 in tiles(shape):
        covered[y0:y1, x0:x1] = True
    assert covered.all()
    assert len(tiles(shape)) <= 4 * max(shape) / min(shape)


def test_examples_lead_to_the_other_coins(coins, coffee, cup_rim, tmp_path):
    scene, masks = coins
    examples = Examples()
    review = scene.review(["coin"], error_rate=0, taken=masks[8:11], examples=examples)
    assert review.done
    for mask in masks[8:11]:
        examples.add(scene, mask, "Coin")
    while not review.done:
        review.answer(all(max(f1(mask, coin) for coin in masks) > 0.7 for mask, _ in review.question.objects))
    assert 18 <= len(review.objects) <= 21
    assert len(review.answers) < 1.3 * len(review.objects)

    examples.save(tmp_path / "examples")
    loaded = Examples.load(tmp_path / "examples")
    assert scene.label_chances(masks[20], examples=loaded)["Coin"] > 0.6
    assert scene.label_chances(~np.any(masks, axis=0), examples=loaded)["Coin"] < 0.2
    assert coffee.label_chances(cup_rim, examples=loaded)["Coin"] < 0.2
    (tmp_path / "examples").write_bytes((tmp_path / "examples").read_bytes()[:-9])
    with pytest.raises(EllipselexError, match="damaged"):
        Examples.load(tmp_path / "examples")


def test_examples_are_kept_only_when_needed_and_by_key(coffee, cup_rim):
    examples = Examples()
    examples.add(coffee, cup_rim, "CUP", key="1")
    assert not examples
    examples.add(coffee, cup_rim, "mug", key="1")
    examples.add(coffee, cup_rim, "espresso", key="1")
    assert list(coffee.label_chances(cup_rim, ["mug", "espresso"], examples=examples)) == ["espresso"]
    examples.remove("1")
    assert not examples
    for number in range(50):
        examples.add(coffee, cup_rim, "mug", key=str(number))
    assert [each.key for each in examples.kept] == [str(number) for number in range(10, 50)]


def test_with_no_models_a_review_is_done_at_once(toys, monkeypatch):
    def unavailable(*_, **__):
        raise ModelUnavailableError("no network")

    monkeypatch.setattr(hub, "local_folder", lambda *_, **__: None)
    monkeypatch.setattr(hub, "_download", unavailable)
    scene, examples = Scene(toys[0]), Examples()
    with pytest.warns(ModelUnavailableWarning):
        examples.add(scene, toys[1]["disc"], "disc")
        review = scene.review(examples=examples, taken=[toys[1]["bar"]])
    assert review.done
    assert (review.objects, review.rejected, list(scene.find_more())) == ([], [], [])
    assert scene.label_chances(toys[1]["disc"], examples=examples) == {}
    assert scene.resume_review(review.record).done
