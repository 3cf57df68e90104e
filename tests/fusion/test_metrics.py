import numpy as np

from ellipselex import Ellipse, metrics


def test_boundary_f_is_the_same_by_a_tree_as_by_distance_transforms(monkeypatch):
    masks = [Ellipse(600, 700, angle, 650, 0.7).mask((1200, 1400)) for angle in (0, 0.1)]
    by_tree = metrics.boundary_f(*masks)
    monkeypatch.setattr(metrics, "_LEAST_FOR_TREE", np.inf)
    assert 0 < by_tree == metrics.boundary_f(*masks) < 1
