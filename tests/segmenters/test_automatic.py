import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from skimage import data, filters, measure

from ellipselex import EllipselexError, Prompt, Scene, segment
from ellipselex.metrics import f1
from ellipselex.segmenters.registry import segmenter

THRESHOLDS = ["threshold", "otsu", "adaptive-threshold", "adaptive-threshold:statistic=median"]
CONNECTED = [
    "canny",
    "multi-scale-gradient",
    "quadtree",
    "split-and-merge",
    "watershed",
    "watershed-merging",
    "agglomerative",
    "mean-shift",
    "superpixels",
]
DIVIDING = [*CONNECTED, "region-merging", "k-means", "divisive", "normalized-cuts"]


def best_f1(labels, mask):
    return f1(labels == np.bincount(labels[mask]).argmax(), mask)


@pytest.mark.parametrize(
    "spec",
    [
        "canny",
        "multi-scale-gradient",
        "region-merging",
        "split-and-merge",
        "split-and-merge:regions=5",
        "watershed:floor=6",
        "watershed-merging",
        "watershed-merging:regions=5",
        "k-means:clusters=5",
        "divisive:clusters=5,position=0,blur=0",
        "agglomerative:clusters=5",
        "agglomerative:clusters=5,linkage=average",
        "mean-shift",
        "normalized-cuts:regions=5",
    ],
)
def test_it_finds_each_toy_and_nothing_else(toys, spec):
    labels = segment(toys[0], spec)
    assert labels.max() == 4
    assert min(best_f1(labels, mask) for mask in toys[1].values()) > 0.95


@pytest.mark.parametrize("name", ["quadtree:min_side=1", "watershed", "superpixels:count=400"])
def test_a_fine_division_follows_the_outlines(toys, name):
    labels = segment(toys[0], name)
    for mask in toys[1].values():
        mostly_inside = np.bincount(labels.ravel(), mask.ravel()) > np.bincount(labels.ravel()) / 2
        assert f1(mostly_inside[labels], mask) > 0.93


def test_a_fixed_threshold_is_exclusive():
    ramp = np.arange(256, dtype=np.uint8)[None]
    assert np.array_equal(segment(ramp, "threshold", level=74), ramp > 74)
    assert np.array_equal(segment(ramp, "threshold:level=74,dark=true"), ramp <= 74)


def test_otsu_parts_a_worked_histogram_between_2_and_3():
    image = np.repeat(np.arange(6, dtype=np.uint8), [8, 7, 2, 6, 9, 4]).reshape(6, 6)
    assert np.array_equal(segment(image, "otsu"), image >= 3)
    assert np.array_equal(segment(image, "otsu", dark=True), image < 3)
    assert np.array_equal(segment(data.coins(), "otsu"), data.coins() > filters.threshold_otsu(data.coins()))


@pytest.mark.parametrize("options", ["", ",statistic=median", ",window=15", ",statistic=median,window=301"])
def test_an_adaptive_threshold_finds_ink_in_uneven_light(options):
    ink = np.zeros((200, 900), dtype=bool)
    ink[::10, :] = True
    page = (np.linspace(90, 240, 900) - 50 * ink).astype(np.uint8)
    assert f1(segment(page, "otsu", dark=True) > 0, ink) < 0.5
    assert f1(segment(page, f"adaptive-threshold:dark=true{options}") > 0, ink) > 0.99


def test_an_adaptive_threshold_agrees_with_scikit_image():
    page = data.page()
    expected = page > filters.threshold_local(page.astype(float), 15, "mean", offset=7.001)
    assert np.array_equal(segment(page, "adaptive-threshold", window=15, offset=7.001), expected)


@pytest.mark.parametrize("as_scene", [False, True])
def test_a_threshold_keeps_single_pixels_of_a_large_16_bit_image(as_scene):
    spots = np.random.default_rng(0).random((300, 2500)) < 0.05
    image = np.where(spots, 1300, 1100).astype(np.uint16)
    assert np.array_equal(segment(Scene(image) if as_scene else image, "otsu"), spots)


def test_a_large_image_gets_outlines_without_steps():
    ys, xs = np.mgrid[:800, :800]
    half = ys + xs < 800
    labels = segment(Scene((half * 200).astype(np.uint8), max_side=100), "k-means:clusters=2")
    assert f1(labels == 1, half) > 0.985
    assert abs(np.diff(labels[40:-40].sum(axis=1))).max() <= 2  # plain enlarging jumps by 8


def test_a_quadtree_splits_only_where_it_must():
    image = np.zeros((16, 16), dtype=np.uint8)
    image[:2, :2] = 255
    sizes = np.bincount(segment(image, "quadtree", min_side=1).ravel())
    assert sorted(sizes) == [4] * 4 + [16] * 3 + [64] * 3


def test_canny_closes_a_broken_outline():
    image = np.full((80, 120), 200, dtype=np.uint8)
    image[:, 59:61] = 0
    image[34:46] = 200
    closed, left_open = (segment(image, "canny", blur=1, gap=gap) for gap in (20, 2))
    assert closed[40, 20] != closed[40, 100]
    assert left_open[40, 20] == left_open[40, 100]
    with pytest.raises(EllipselexError, match="low of canny"):
        segment(image, "canny", low=30)


@pytest.mark.parametrize(
    ("affinity", "right"),
    [("intensity", (190, 190, 190)), ("colour", (190, 100, 100)), ("texture", None)],
)
def test_each_affinity_of_normalized_cuts_sees_its_own_difference(affinity, right):
    image = np.full((90, 150, 3), 128, dtype=np.uint8)
    image[:, 50:] = right or np.tile([[110], [110], [146], [146]], (25, 1))
    left = np.mgrid[:90, :150][1] < 50
    off = {"intensity": 0, "colour": 0, "texture": 0, "regions": 2, "max_cut": 2, "cells": 130, "distance": 0.1}
    assert best_f1(segment(image, "normalized-cuts", **off | {affinity: 2}), left) > 0.94
    assert best_f1(segment(image, "normalized-cuts", **off), left) < 0.92  # distance alone cuts near the middle


@pytest.mark.parametrize("name", DIVIDING)
def test_defaults_divide_a_photograph_the_same_way_each_time(name):
    photo = data.coffee()[::3, ::3]
    labels = segment(photo, name)
    assert np.array_equal(labels, segment(photo, name))
    assert labels.max() >= 3
    assert np.bincount(labels.ravel()).max() < 0.7 * labels.size
    if name in CONNECTED:
        assert measure.label(labels + 1, connectivity=1).max() == labels.max() + 1


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", THRESHOLDS + DIVIDING)
@settings(max_examples=12)
@given(image=arrays(np.uint8, st.tuples(st.integers(1, 14), st.integers(1, 14), st.sampled_from([1, 3]))))
def test_any_small_image_gets_labels_of_its_size(name, image):
    labels = segment(image, name)
    assert labels.shape == image.shape[:2]
    assert labels.dtype == np.int32
    assert set(labels.flat) <= {0, 1} if name in THRESHOLDS else np.bincount(labels.ravel()).all()


@pytest.mark.parametrize(
    "name", sorted(set(DIVIDING) - {"superpixels", "divisive", "agglomerative", "normalized-cuts"})
)
def test_a_blank_image_is_one_region(name):
    assert not segment(np.full((40, 60), 90, dtype=np.uint8), name).any()


@pytest.mark.parametrize(("dtype", "level"), [(np.uint16, 1200), (np.int16, -300), (np.float32, 0.25), (int, 10**9)])
@pytest.mark.parametrize("channels", [1, 3])
def test_a_level_is_in_the_image_s_own_units(dtype, level, channels):
    values = (level + np.random.default_rng(0).integers(-900, 900, (20, 40))).astype(dtype)
    values[0, 0] = level
    image = np.dstack([values] * channels)
    for source in image, Scene(image, max_side=10):
        assert np.array_equal(segment(source, "threshold", level=level), values > level)
        assert np.array_equal(segment(source, "threshold", level=level, dark=True), values <= level)
    assert segmenter("threshold", level=level)(Scene(image, max_side=10), Prompt()).labels.shape == (5, 10)


def test_a_level_follows_a_turned_file_and_marks_nothing_that_was_not_measured(tmp_path):
    values = np.array([[1, 2, -9999], [4, np.nan, 6]], dtype=np.float32)
    tifffile.imwrite(tmp_path / "a.tif", values, extratags=[(274, "H", 1, 6), (42113, "s", 0, "-9999")])
    assert segment(tmp_path / "a.tif", "threshold:level=4,dark=true").tolist() == [[1, 1], [0, 1], [0, 0]]
