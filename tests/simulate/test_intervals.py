import csv
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ellipselex_simulate as lab
from ellipselex_simulate.means import DIFFERENCE, POSITIVE, SHARE, mean_of
from ellipselex_simulate.report import plots
from ellipselex_simulate.simulation import tables

# Each gives a value from an image's difficulty and an object's own luck, both uniform from 0 to 1.
POPULATIONS = {
    "even": (lambda image, own: 0.8 * image + 0.2 * own, SHARE),
    "mostly near 1": (lambda image, own: 1 - 0.9 * image**5 - 0.1 * own, SHARE),
    "hit or miss": (lambda image, own: 1.0 * (image + own > 1.2), SHARE),
    "difference": (lambda image, own: 0.5 * (image**2 - own), DIFFERENCE),
    "count": (lambda image, own: np.floor(-3 * np.log(image * own)), POSITIVE),
}


@pytest.mark.parametrize("count", [6, 40])
@pytest.mark.parametrize("name", POPULATIONS)
def test_intervals_hold_the_true_mean_though_images_have_several_similar_objects(name, count):
    rng, (value_of, limits) = np.random.default_rng(0), POPULATIONS[name]
    truth, held = value_of(*rng.random((2, 10**6))).mean(), []
    for _ in range(600):
        images = np.repeat(np.arange(count), rng.geometric(0.4, count))
        mean = mean_of(value_of(rng.random(count)[images], rng.random(len(images))), images, limits)
        held.append(mean.low <= truth <= mean.high)
    assert 0.92 <= np.mean(held) <= (0.98 if count > 10 else 1)


@given(st.lists(st.tuples(st.floats(0, 1) | st.sampled_from([0, 1]), st.integers(0, 8)), min_size=1))
def test_an_interval_is_possible_and_needs_five_images(pairs):
    values, images = map(np.array, zip(*pairs, strict=True))
    mean = mean_of(values, images)
    assert (mean.objects, mean.images) == (len(values), len(set(images)))
    assert mean.has_interval == (mean.images >= 5)
    if mean.has_interval:
        assert 0 <= mean.low <= mean.value <= mean.high <= 1
        assert mean.low < mean.high


def test_a_mean_just_above_zero_is_as_sure_as_a_mean_of_zero():
    zeros, nearly = (mean_of([first, *[0] * 9], np.arange(10)) for first in (0, 1e-4))
    assert nearly.high == pytest.approx(zeros.high, abs=0.001)
    assert 0.2 < zeros.high < 0.31  # no success in 10 tries


@pytest.fixture(scope="module")
def row(shapes):
    return lab.simulate(shapes.sample(1), [lab.Condition("ellipse-high")], answers=3, workers=0).rows[0]


def test_the_curve_by_area_passes_through_no_small_or_empty_bin(row):
    shares = [0.0005] * 5 + [0.002] * 5 + [0.02] * 5 + [0.05]
    rows = [replace(row, image=str(n), share=share, f1=[0.8 * (share < 0.05)]) for n, share in enumerate(shares)]
    (axes,) = plots.by_area({"": {"a": lab.Summary(rows, [3])}}, "F1").axes
    (curve,) = (line for line in axes.lines if line.get_linestyle() != "None")
    assert np.array_equal(curve.get_ydata(), [0.8, 0.8, np.nan, 0.8, np.nan], equal_nan=True)
    assert [label.get_text()[-3:] for label in axes.get_xticklabels()] == ["(5)", "(5)", "(0)", "(5)", "(1)"]


def test_answers_until_done_show_when_the_method_never_was(row):
    def cell(*done):
        rows = [replace(row, done=each, stopped_at=1 if each else 3) for each in done]
        return tables.stopping({"": {"": lab.Summary(rows, [1, 2, 3])}}).lines[0][3]

    assert [cell(True, True), cell(True, False), cell(False, False)] == ["1.0", "> 2.0", "never"]


def test_the_files_give_counts_and_only_possible_intervals(tmp_path, no_figures):
    dataset = lab.generate(8)
    results = lab.simulate(dataset, [lab.Condition("ellipse-low")], answers=8, seeds=[0, 1], workers=0, out=tmp_path)
    lab.write_report(results, dataset)
    lines = [
        line
        for path in tmp_path.glob("f1-by-*.csv")
        for line in csv.DictReader(path.read_text("utf-8-sig").splitlines())
    ]
    assert max(int(line["objects"]) for line in lines) == len(dataset)
    assert {int(line["images"]) >= 5 for line in lines} == {True, False}
    for line in lines:
        if int(line["images"]) < 5:
            assert line["low_95"] == line["high_95"] == ""
        else:
            assert 0 <= float(line["low_95"]) <= float(line["f1"]) <= float(line["high_95"]) <= 1
