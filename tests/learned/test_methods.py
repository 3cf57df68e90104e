import json
import pickle
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.numpy import save_file
from sklearn.ensemble import RandomForestClassifier

from ellipselex import EllipselexError, Models, Prompt, Scene, segment
from ellipselex.metrics import iou
from ellipselex.models.pixel_classifiers import MAX_DEPTH, forest_scores
from ellipselex.models.weights import Weights, read_weights
from ellipselex.segmenters.registry import segmenter
from ellipselex_simulate import ExactPerson
from ellipselex_simulate.datasets.generated import generate_cells
from ellipselex_simulate.training.options import Options
from ellipselex_simulate.training.pixel_classifiers import tree_arrays
from ellipselex_simulate.training.pixel_labels import IGNORED, PixelLabels
from ellipselex_simulate.training.run import train
from ellipselex_simulate.training.semantic import with_seams

# Enough steps that any seed passes, since another processor's rounding acts as another seed.
BRIEFLY = {
    "random-forest": Options(steps=16),
    "svm": Options(steps=12),
    "fcn": Options(steps=40, batch_size=2),
    "u-net": Options(steps=30, batch_size=2),
    "mask-r-cnn": Options(steps=200, batch_size=1),
}


@pytest.fixture(scope="module")
def forest(cells, tmp_path_factory):
    out = tmp_path_factory.mktemp("forest") / "f.safetensors"
    return train("random-forest", cells, out, options=BRIEFLY["random-forest"]).path


@pytest.mark.parametrize("method", BRIEFLY)
def test_it_beats_otsu_and_a_constant_on_a_new_image(method, cells, new_cells, tmp_path, request):
    if BRIEFLY[method].batch_size:
        request.getfixturevalue("backbone")
    if method == "random-forest":
        path = request.getfixturevalue("forest")
    else:
        path = train(method, cells, tmp_path / "model.pth", options=BRIEFLY[method]).path  # its name does not matter
    image, truth = new_cells[0], new_cells[1].any(0)
    otsu = segment(image, "otsu") > 0
    assert iou(segment(image, method, weights=path) > 0, truth) > 0.1 + max(iou(otsu, truth), truth.mean())
    regions = segmenter(f"{method}:weights={path}")(Scene(image), Prompt())
    if method == "mask-r-cnn":
        scores = [region.score for region in regions]
        assert scores == sorted(scores, reverse=True) and {region.category for region in regions} == {"cell"}
    else:
        assert regions.categories == ("background", "cell")
    for odd in (image[:1, :1], image[:3], np.zeros((40, 33, 3), np.uint8)):
        assert segment(odd, method, weights=path).shape == odd.shape[:2]


def test_a_trained_proposer_gets_a_cell_in_fewer_answers(cells, forest, tmp_path):
    def answers(scene, truth):
        selection, person = scene.select(refine=None, error_rate=0), ExactPerson(truth, np.random.default_rng(0))
        while iou(selection.mask(), truth.mask()) < 0.7 and len(selection.answers) < 20:
            selection.answer(person.answer(selection.question))
        return len(selection.answers)

    def total(models):
        count = 0
        for image in generate_cells(4, side=110, seed=1).images:
            scene, truths = Scene(image.source, models=models), (target.patch() for target in image.targets)
            count += sum(answers(scene, truth) for truth in truths if truth.pixels.sum() > 150)
        return count

    # One forest needs from 0.4 to 0.9 of the answers, by its seed.
    others = [train("random-forest", cells, tmp_path / str(n), options=Options(steps=16, seed=n)).path for n in (1, 2)]
    helped = [total(Models(proposers=[f"random-forest:weights={path}"])) for path in (forest, *others)]
    assert np.mean(helped) < 0.8 * total(Models())


def test_a_forest_learns_no_colour_from_grey_images(forest):
    arrays = read_weights(forest, "random-forest").arrays
    on_colour = np.isin(arrays["features"], (1, 2))  # CIELAB's a and b, in which grey is 0 but for rounding
    assert np.abs(arrays["thresholds"][on_colour]).max(initial=0) < 0.5


def test_a_forest_run_from_arrays_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(600, 5)).astype(np.float32)
    classes = (features[:, 0] > 0) + (features[:, 1] * features[:, 2] > 0.2).astype(int)
    stock = RandomForestClassifier(4, max_depth=MAX_DEPTH, min_samples_leaf=3, random_state=0).fit(
        features[:400], classes[:400]
    )
    arrays = {}
    for tree in stock.estimators_:
        arrays |= tree_arrays(arrays, tree, 3)
    assert np.allclose(forest_scores(arrays, features[400:]), stock.predict_proba(features[400:]), atol=0.003)


def test_a_seam_parts_touching_objects_of_one_class_only():
    objects = np.array([[1, 1, 1, 2, 2, 2, 3, 3, 0, IGNORED]] * 3)
    classes, weights = with_seams(PixelLabels(np.empty(0), objects, np.array([0, 1, 1, 2, IGNORED])))
    assert classes[1].tolist() == [1, 1, 0, 0, 1, 1, 2, 2, 0, 0]
    assert weights[1].tolist() == [1, 1, 6, 6, 1, 1, 1, 1, 1, 0]


def test_a_model_that_reduces_images_gives_labels_of_the_full_size(folder, tmp_path):
    masks = np.zeros((3, 300, 400), np.uint8)
    masks[:, 60:220, 100:330] = 255
    data = folder(masks)
    path = train("random-forest", data, tmp_path / "f.safetensors", options=Options(steps=16)).path
    assert read_weights(path, "random-forest").settings["size"] == 256
    assert iou(segment(data / "images" / "0.png", "random-forest", weights=path) > 0, masks[0] > 0) > 0.97


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


@pytest.mark.parametrize("method", BRIEFLY)
def test_loading_runs_no_code(method, new_cells, tmp_path):
    (tmp_path / "model.safetensors").write_bytes(pickle.dumps(Trap(tmp_path / "ran")))
    torch.save({"weight": Trap(tmp_path / "ran")}, tmp_path / "model.pth")
    for name in ("model.safetensors", "model.pth"):
        with pytest.raises(EllipselexError, match="damaged"):
            segment(new_cells[0], method, weights=tmp_path / name)
    assert not (tmp_path / "ran").exists()


def test_a_pth_file_of_something_else_is_refused(new_cells, tmp_path):
    for number, content in enumerate([[torch.ones(1)], {"epoch": 3}, {"weight": torch.ones(1)}]):
        torch.save(content, tmp_path / f"{number}.pth")
        with pytest.raises(EllipselexError, match="damaged"):
            segment(new_cells[0], "mask-r-cnn", weights=tmp_path / f"{number}.pth")


def test_an_unusable_model_file_says_why(forest, new_cells, tmp_path):
    good = read_weights(forest, "random-forest")
    (tmp_path / "cut").write_bytes(forest.read_bytes()[:-100])
    Weights("svm", good.settings, good.arrays).save(tmp_path / "other")
    Weights(good.method, good.settings, good.arrays | {"children": good.arrays["children"] + 10**6}).save(
        tmp_path / "wild"
    )
    save_file(good.arrays, tmp_path / "foreign")
    save_file(good.arrays, tmp_path / "newer", {"ellipselex": json.dumps({"version": 2})})
    messages = {
        "cut": "damaged",
        "other": "of 'svm'",
        "wild": "damaged",
        "foreign": "no model file",
        "newer": "upgrade",
    }
    for name, message in (messages | {"absent": "cannot read", ".": "cannot read"}).items():
        with pytest.raises(EllipselexError, match=message):
            segment(new_cells[0], "random-forest", weights=tmp_path / name)
    with pytest.raises(EllipselexError, match="ellipselex train"):
        segment(new_cells[0], "u-net")


def test_a_file_edited_by_hand_is_refused_and_does_not_mislead(forest, new_cells, tmp_path):
    good = read_weights(forest, "random-forest")
    deep = good.arrays["children"].copy()
    deep[-1] = 10**6  # a node that few pixels reach
    notes = [{"size": 0}, {"size": float("inf")}, {"categories": ["background"]}, {"categories": "ab"}]
    arrays = [{"children": deep}, {"threshold": np.array([np.nan])}, {"roots": good.arrays["roots"][:0]}]
    for number, (note, changed) in enumerate([*((each, {}) for each in notes), *(({}, each) for each in arrays)]):
        Weights(good.method, good.settings | note, good.arrays | changed).save(tmp_path / str(number))
        with pytest.raises(EllipselexError, match="damaged"):
            segment(new_cells[0], "random-forest", weights=tmp_path / str(number))


def test_a_model_file_that_is_replaced_is_read_again(forest, new_cells, tmp_path):
    good, path = read_weights(forest, "random-forest"), tmp_path / "f.safetensors"
    good.save(path)
    assert segment(new_cells[0], "random-forest", weights=path).any()
    Weights(good.method, good.settings | {"note": ""}, good.arrays | {"threshold": np.array([-1.0])}).save(path)
    assert not segment(new_cells[0], "random-forest", weights=path).any()


@pytest.mark.parametrize(("method", "score"), [("random-forest", 0.688), ("svm", 0.712)])
def test_a_model_of_version_1_does_as_it_did(method, score, new_cells):
    """It would not if the pixel features changed."""
    path = Path(__file__).with_name("version_1") / f"{method}.safetensors"
    assert iou(segment(new_cells[0], method, weights=path) > 0, new_cells[1].any(0)) == pytest.approx(score, abs=0.01)
