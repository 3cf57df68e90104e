import gc
import weakref
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from skimage import data

from ellipselex import EllipselexError, Scene
from ellipselex.finishing import edges, matte, matting, reduction
from ellipselex.geometry import bounding_box

RED = 201, 61, 41


def alpha_of(image, mask):
    return matte(Scene(image), mask).full_size()[..., 3] / 255


def furry(canvas):
    cv2.circle(canvas, (480, 400), 240, 255, cv2.FILLED)
    for angle, lean, length in np.random.default_rng(0).uniform((0, -0.08, 250), (2 * np.pi, 0.08, 310), (500, 3)):
        root, tip = 230 * np.exp(1j * angle), length * np.exp(1j * (angle + lean))
        cv2.line(canvas, *((round(480 + end.real), round(400 + end.imag)) for end in (root, tip)), 255)


def test_a_hard_edge_is_smooth_and_stays_crisp(disc):
    alpha = alpha_of(disc.image, disc.mask)
    rim = 2 * np.pi * 62.5
    assert 0.4 * rim < ((alpha > 0.1) & (alpha < 0.9)).sum() < 1.5 * rim
    assert np.abs(alpha - disc.alpha).sum() < 0.2 * rim
    radii = np.hypot(*(np.indices(alpha.shape) - np.array([99.6, 119.6])[:, None, None]))
    assert (alpha[radii < 60] == 1).all() and not alpha[radii > 65].any()


def test_fur_gets_partial_alpha_and_loses_the_background_s_colour(composite):
    fur = composite(furry)
    rgba = matte(Scene(fur.image), fur.mask).full_size()
    assert np.abs(rgba[..., 3] / 255 - fur.alpha).sum() < 0.5 * np.abs(fur.mask - fur.alpha).sum()
    partial = (rgba[..., 3] > 40) & (rgba[..., 3] < 215)
    assert np.abs(rgba[partial, :3] - RED).mean() < 0.25 * np.abs(fur.image[partial] - RED).mean()
    assert np.array_equal(rgba[rgba[..., 3] == 255, :3], fur.image[rgba[..., 3] == 255])


def test_a_large_object_has_the_full_picture_s_detail(disc, composite, monkeypatch):
    large = composite(lambda canvas: cv2.circle(canvas, (962, 799), 600, 255, cv2.FILLED), (801, 962), 2)
    monkeypatch.setattr(reduction, "_MOST_PIXELS", 30_000)
    assert reduction.Reduction.around(large.mask).factor == 4
    assert np.abs(alpha_of(large.image, large.mask) - large.alpha).sum() < 0.45 * 2 * np.pi * 300


@settings(max_examples=25)
@given(
    st.integers(1, 70), st.integers(1, 70), st.integers(0, 99), st.sampled_from([1, 256]), st.sampled_from([60, 1e6])
)
def test_any_mask_in_any_picture_stays_visible_and_hides_the_rest(height, width, seed, levels, most_pixels):
    rng, mask = np.random.default_rng(seed), np.zeros((height, width), bool)
    for y, x, down, across in rng.integers((0, 0, 1, 1), (height, width, 30, 30), (rng.integers(1, 4), 4)):
        mask[y : y + down, x : x + across] = True
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reduction, "_MOST_PIXELS", most_pixels * 10)
        result = matte(Scene(rng.integers(0, levels, (height, width, 3), dtype=np.uint8)), mask)
    rgba = result.full_size()
    assert rgba[mask, 3].mean() > 110
    assert not rgba[rgba[..., 3] == 0].any()
    assert result.box == bounding_box(rgba[..., 3] > 0)


@pytest.mark.parametrize("place", [np.s_[0, 0], np.s_[20, 30], np.s_[20, 5:55], np.s_[:, :]])
def test_a_single_pixel_a_line_and_the_whole_picture_are_kept(place):
    mask = np.zeros((50, 60), bool)
    mask[place] = True
    assert alpha_of(np.full((50, 60, 3), 90, np.uint8), mask)[mask].min() > 0.5


def test_a_mask_that_ignores_the_picture_is_still_what_is_cut_out():
    mask = np.zeros((400, 600), bool)
    mask[60:300, 150:420] = True
    mask[150:170, 250:270] = False
    found = alpha_of(data.coffee(), mask) > 0.5
    assert (found ^ mask).sum() < 0.02 * mask.sum() and not found[153:167, 253:267].any()


def test_what_the_picture_s_own_transparency_hides_does_not_show(disc):
    results = []
    for hidden in 0, 255:
        rgba = np.dstack([disc.image, (255 * disc.alpha).round().astype(np.uint8)])
        rgba[disc.alpha == 0, :3] = hidden
        results.append(matte(Scene(rgba), disc.mask).full_size())
    assert np.array_equal(*results)
    assert (results[0][..., 3] <= rgba[..., 3]).all() and results[0][..., 3].sum() > 0.99 * rgba[..., 3].sum()


def test_the_network_s_work_grows_with_the_outline(monkeypatch):
    calls = []
    monkeypatch.setattr(edges, "edge_network", lambda: lambda _, mask, doubt: calls.append(1) or [mask])
    counts = []
    for radius in 200, 800:
        mask = cv2.circle(np.zeros((1700, 1700), np.uint8), (850, 850), radius, 1, cv2.FILLED) > 0
        assert np.array_equal(edges.edge_alpha(np.zeros((1700, 1700, 3), np.uint8), mask, 1), 255 * mask)
        counts.append(len(calls) - sum(counts))
    assert counts[1] < 5 * counts[0]  # the area is 16 times as large


def test_threads_share_one_result_which_goes_with_the_picture(disc):
    scene = Scene(disc.image)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(matte, [scene] * 4, [disc.mask, disc.mask * 255, disc.mask, ~disc.mask]))
    assert results[0] is results[1] is results[2] is not results[3]
    assert not results[0].pixels.flags.writeable
    assert np.array_equal(results[0].pixels, matte(Scene(disc.image), disc.mask).pixels)
    kept = weakref.ref(results[0])
    del scene, results, pool
    gc.collect()
    assert kept() is None


def test_an_empty_mask_gives_nothing_and_one_of_another_size_is_refused(disc):
    assert not matte(Scene(disc.image), disc.mask & False).full_size().any()
    with pytest.raises(EllipselexError, match="shape"):
        matte(Scene(disc.image), disc.mask[::2, ::2])


def test_a_fleck_that_only_haze_joins_to_the_object_goes(disc, monkeypatch):
    alpha = disc.mask * np.uint8(255)
    alpha[100, 182:195], alpha[99:102, 195:198] = 10, 160
    monkeypatch.setattr(matting, "edge_alpha", lambda *_: reduction.Reduction.around(disc.mask).of(alpha).copy())
    assert not alpha_of(disc.image, disc.mask)[:, 187:].any()


def test_a_clipping_path_s_gentle_slope_has_no_steps(composite):
    def slab(canvas):
        cv2.fillPoly(canvas, [np.array([(400, 400), (3600, 800), (3600, 2000), (400, 2000)])], 255)

    thing = composite(slab, (1200, 2000), 2)
    inside = cv2.erode(thing.mask.view(np.uint8), np.ones((3, 3))) > 0
    heights = alpha_of(thing.image, inside)[:600, 300:1700].sum(axis=0)
    assert np.abs(heights - inside[:600, 300:1700].sum(axis=0)).mean() < 0.3
    assert np.abs(np.diff(heights)).max() < 0.35  # the mask's are a whole pixel
