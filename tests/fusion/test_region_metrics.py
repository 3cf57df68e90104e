import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.metrics import mutual_info_score, rand_score

from ellipselex import EllipselexError
from ellipselex.region_metrics import mutual_scores, region_scores

maps = arrays(np.int64, (5, 7), elements=st.sampled_from([-3, 0, 1, 2, 7, 2**40]), fill=st.nothing())


def split_at(column):
    return np.broadcast_to(np.arange(20) >= column, (10, 20))


@given(maps, maps)
def test_scores_equal_their_definitions(ours, truth):
    scores, a, b = region_scores(ours, truth), ours.ravel(), truth.ravel()
    with_a, with_b = a[:, None] == a, b[:, None] == b
    errors = [((one & ~other).sum(1) / one.sum(1)).mean() for one, other in ((with_a, with_b), (with_b, with_a))]
    nats = mutual_info_score(a, a) + mutual_info_score(b, b) - 2 * mutual_info_score(a, b)
    best = [max((mine & true).sum() / (mine | true).sum() for mine in with_a) for true in with_b]
    assert scores.pri == pytest.approx(rand_score(a, b))
    assert scores.voi == pytest.approx(nats / np.log(2), abs=1e-9)
    assert (scores.gce, scores.gce_star) == pytest.approx((min(errors), np.mean(errors)))
    assert scores.covering == pytest.approx(np.mean(best))


@given(maps)
def test_the_names_of_regions_do_not_matter(labels):
    assert region_scores(5 - labels, [labels, labels * 2]) == pytest.approx((1, 0, 0, 0, 0, 1))


def test_a_refinement_has_no_gce_but_has_gce_star():
    scores = region_scores(split_at(10), np.zeros((10, 20)))
    assert (scores.gce, scores.gce_star, scores.voi, scores.covering) == (0, 0.25, 1, 0.5)


def test_bde_is_the_distance_between_boundaries():
    assert region_scores(split_at(5), split_at(15)).bde == 9.5  # each line is two pixels thick
    assert region_scores(split_at(5), [split_at(15), split_at(5)]).bde == 4.75


def test_a_region_for_each_pixel_needs_no_square_table():
    labels = np.arange(300 * 300).reshape(300, 300)
    assert region_scores(labels, labels[::-1]) == pytest.approx((1, 0, 0, 0, 0, 1))


def test_mutual_scores_leave_out_each_map_against_itself():
    assert mutual_scores([split_at(10), split_at(10), split_at(0)]).voi == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    ("truths", "cause"),
    [(np.zeros((20, 10)), "differ in size"), (np.full((10, 20), 0.5), "whole numbers"), ([], "no true label map")],
)
def test_what_cannot_be_scored_is_named(truths, cause):
    with pytest.raises(EllipselexError, match=cause):
        region_scores(split_at(3), truths)
