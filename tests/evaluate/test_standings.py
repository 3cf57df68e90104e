from dataclasses import replace

import numpy as np
import pytest

import ellipselex_simulate as lab
from ellipselex_simulate.evaluation.interaction import Interaction
from ellipselex_simulate.evaluation.standings import advice_on


@pytest.fixture(scope="module")
def standing(square):
    (row,) = lab.evaluate(square, ["otsu"], protocols=["hybrid"], workers=0).rows

    def make(curves, clicks=1, seconds=1.0):
        rows = [replace(row, image=str(n), iou=[0, *curve], first_seconds=seconds) for n, curve in enumerate(curves)]
        return lab.Standing(rows, clicks, Interaction())

    return make


def test_an_object_keeps_its_last_mask_and_one_that_never_gets_there_counts_in_full(standing):
    both = standing([[0.5, 0.87, 0.95], [0.2, 0.4, 0.4, 0.6]], clicks=4)
    assert both.score.value == pytest.approx((0.5 + 0.87 + 0.95 + 0.95 + 1.6) / 8)
    assert both.iou(4).value == pytest.approx((0.95 + 0.6) / 2)
    assert [(mean.value, share) for mean, share in map(both.clicks_to, (0.85, 0.9))] == [(3, 0.5), (3.5, 0.5)]


def test_a_small_steady_lead_shows_though_the_objects_differ_widely(standing):
    rng = np.random.default_rng(0)
    ease = rng.uniform(0.2, 0.9, (20, 1))
    luck = rng.normal(0, 0.01, (20, 1))
    panel = {
        "slow": standing(ease + 0.021, seconds=2),
        "quick": standing(ease + 0.02 + luck - luck.mean(), seconds=1),
        "worse": standing(ease + luck, seconds=0.1),
    }
    assert panel["slow"].score.margin > 0.05
    assert advice_on(panel) == ("slow", ["quick"], "quick")
    assert advice_on({"a": standing([[0.9]]), "b": standing([[0.1]])}).level == ["b"]  # one image proves nothing


def test_among_many_equal_methods_luck_seldom_rules_one_out(standing):
    rng, panel = np.random.default_rng(0), {str(name): standing([[0]] * 15) for name in range(10)}
    named = []
    for _ in range(300):
        for each in panel.values():
            each.headline = rng.normal(size=15)
        best, level, _ = advice_on(panel)
        named.append("0" in (best, *level))
    assert 0.93 < np.mean(named) < 1
