"""How each member's label map stands to the others'. The paper has no such features."""

import numpy as np

from ellipselex.arrays import Array
from ellipselex.choosing.votes import Votes


def agreement(votes: Votes) -> Array:
    """Three figures for each member, each against the members' mean."""
    areas, objects = votes.areas[votes.disputed], votes.areas @ (votes.labels > 0)
    weights = areas / (areas.sum() + 0.002)
    belief = weights @ votes.chances.mean(axis=2)
    certainty = weights @ votes.chances.diagonal(axis1=1, axis2=2)
    figures = np.array([belief, certainty, objects / (areas.sum() + 0.002)])
    return (figures - figures.mean(axis=1, keepdims=True)).ravel()
