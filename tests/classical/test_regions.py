from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from skimage.measure import label
from skimage.morphology import local_minima
from skimage.segmentation import watershed

from ellipselex.classical.regions import at_borders, borders
from ellipselex.classical.watershed import basins

SHAPES = array_shapes(min_dims=2, max_dims=2, max_side=14)
TERRACES = arrays(np.int32, SHAPES, elements=st.integers(0, 3))


@given(SHAPES, st.integers(0, 1000))
def test_with_no_level_ground_the_basins_are_those_of_flooding(shape, seed):
    relief = np.random.default_rng(seed).permutation(np.prod(shape)).reshape(shape).astype(np.float32)
    assert np.array_equal(basins(relief), np.maximum(watershed(relief), 1) - 1)


@given(TERRACES)
def test_on_terraces_each_minimum_has_one_connected_basin(heights):
    labels = basins(heights.astype(np.float32))
    minima = label(local_minima(np.pad(heights, 1, constant_values=9), connectivity=1)[1:-1, 1:-1], connectivity=1)
    assert np.array_equal(labels[minima > 0] + 1, minima[minima > 0])
    assert label(labels, background=-1, connectivity=1).max() == labels.max() + 1 == minima.max()


def test_a_level_ridge_is_parted_in_its_middle():
    assert basins(np.float32([[0, 5, 5, 5, 5, 5, 5, 1]])).tolist() == [[0, 0, 0, 0, 1, 1, 1, 1]]


@given(TERRACES)
def test_borders_are_counted_pixel_by_pixel(labels):
    values, lengths, strengths = np.arange(labels.size).reshape(labels.shape), Counter(), Counter()
    for y, x in np.ndindex(labels.shape):
        for other in (y + 1, x), (y, x + 1):
            if np.less(other, labels.shape).all() and labels[other] != labels[y, x]:
                pair = tuple(sorted((labels[other], labels[y, x])))
                lengths[pair] += 1
                strengths[pair] += values[other]
    pairs, totals = borders(labels, at_borders(labels, values)[1])
    assert np.vstack([pairs, totals]).T.tolist() == [
        [*pair, lengths[pair], strengths[pair]] for pair in sorted(lengths)
    ]
