import csv
from dataclasses import replace

import numpy as np
import pytest

import ellipselex_simulate as lab
from ellipselex.geometry import Patch
from ellipselex.segmenters.base import Partition, Region
from ellipselex_simulate.evaluation import tables
from ellipselex_simulate.evaluation.interaction import Interaction
from ellipselex_simulate.evaluation.standings import advice_on


@pytest.fixture(scope="module")
def standing(square):
    (row,) = lab.evaluate(square, ["otsu"], protocols=["hybrid"], workers=0).rows

    def make(curves, clicks=1, seconds=1.0):
        rows = [replace(row, image=str(n), iou=[0, *curve], first_seconds=seconds) for n, curve in enumerate(curves)]
        return lab.Standing(rows, range(1, clicks + 1), Interaction())

    return make


def test_an_object_keeps_its_last_mask(standing):
    both = standing([[0.5, 0.87, 0.95], [0.2, 0.4, 0.4, 0.6]], clicks=4)
    assert both.score.value == pytest.approx((0.5 + 0.87 + 0.95 + 0.95 + 1.6) / 8)
    assert both.at(4).value == pytest.approx((0.95 + 0.6) / 2)


def test_the_interval_of_a_gain_that_cannot_be_negative_is_not(standing):
    assert standing([[1]] * 6).of("gain").low == 0


def test_clicks_to_a_level_show_when_objects_never_got_there(standing):
    both = standing([[0.5, 0.87, 0.95], [0.2, 0.4, 0.4, 0.6]], clicks=4)
    assert [f"{both.clicks_to(level)}" for level in (0.5, 0.85, 0.9, 0.99)] == ["2.5", "> 3.0", "> 3.5", "never"]
    assert tables.effort({"hybrid": {"a": both}}).lines[0][2:4] == ["> 3.0 (50% did)", "> 3.5 (50% did)"]


@pytest.fixture(scope="module")
def good_and_bad(square):
    """Ten images, a prompted method with an IoU of 0.7, and a quicker automatic one with 0.4."""
    dataset = lab.Dataset("ten", tuple(replace(square.images[0], id=str(number)) for number in range(10)))

    def good(scene, prompt):
        return [Region(Patch.rectangle((10, 10, 30, 24), scene.shape))]

    def bad(scene, prompt):
        return Partition(Patch.rectangle((10, 10, 30, 60), scene.shape).mask().astype(int))

    return dataset, [lab.Contender(good, prompted=True), lab.Contender(bad, prompted=False)]


@pytest.mark.parametrize(("start", "clicks"), [("box", 2), ("scribbles", 4), ("click", 2)])
def test_an_unfinished_drag_is_not_scored_as_an_empty_mask(good_and_bad, start, clicks):
    results = lab.evaluate(*good_and_bad, protocols=["algorithm-assists"], start=start, clicks=clicks, workers=0)
    standings = {label.method: each for label, each in lab.rank(results).items()}
    for each in standings.values():
        assert each.score.value == pytest.approx(each.of("refined.iou").value)
        assert min(mean.value for mean in each.by_count().values()) > 0
    advice = lab.recommend(results)["algorithm-assists", "clean"]
    assert "bad" not in (advice.best, *advice.level, advice.fastest)


def test_no_table_or_file_gives_clicks_to_a_level_that_was_never_reached(good_and_bad, tmp_path, no_figures):
    results = lab.evaluate(*good_and_bad, protocols=["algorithm-assists"], clicks=2, workers=0)
    assert {(line[4], line[5]) for line in tables.overview(tables.by_protocol(lab.rank(results))).lines} == {
        ("never", "never")
    }
    assert lab.write_report(results, good_and_bad[0], tmp_path).read_text("utf-8").count("<td>never</td>") == 6
    with (tmp_path / "means.csv").open(encoding="utf-8-sig", newline="") as file:
        lines = list(csv.DictReader(file))
    assert {line["mean"] for line in lines if line["measure"].startswith("clicks_to")} == {""}
    assert {(line["mean"], line["images"]) for line in lines if line["measure"] == "reached_90"} == {("0", "10")}


def test_a_faster_method_is_recommended_only_if_it_is_shown_to_be_as_good(standing):
    rng = np.random.default_rng(0)
    ease, luck = rng.uniform(0.3, 0.7, (40, 1)), rng.normal(0, 0.01, (40, 1))
    luck -= luck.mean()
    panel = {
        "slow": standing(ease + 0.031, seconds=2),
        "quick": standing(ease + 0.03 + luck, seconds=1),
        "erratic": standing(ease + 0.02 + 10 * luck, seconds=0.5),
        "worse": standing(ease + luck, seconds=0.1),
    }
    assert panel["slow"].score.low < panel["worse"].score.value  # only pairing tells them apart
    assert advice_on(panel) == ("slow", ["quick"], "quick", ["erratic"])


@pytest.mark.parametrize("images", [1, 4])
def test_too_few_images_recommend_nothing_but_the_top_score(standing, images):
    panel = {"a": standing([[0.9]] * images, seconds=2), "b": standing([[0.89]] * images)}
    assert advice_on(panel) == ("a", [], "a", ["b"])


@pytest.mark.parametrize(("behind", "noise"), [(0, 0.1), (0.02, 0.01)])
def test_luck_seldom_rules_out_an_equal_method_or_recommends_a_worse_one(standing, behind, noise):
    rng, panel = np.random.default_rng(0), {name: standing([[0]] * 40) for name in "abcd"}
    wrong = []
    for _ in range(200):
        for name, each in panel.items():
            each.headline = rng.normal(0.5 - behind * (name != "a"), noise, size=40)
        best, level, _, undecided = advice_on(panel)
        wrong.append("a" not in (best, *level, *undecided) or bool(behind and level))
    assert np.mean(wrong) < 0.07
