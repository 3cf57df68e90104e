"""Turns proposals into candidates for a selection by questions."""

import numpy as np

from ellipselex.arrays import Array
from ellipselex.decoders.guided.outlines import Outline
from ellipselex.review.proposals import Proposals

_LEAST_RATING = 0.01
_ALIKE_F1 = 0.7


def weighted(proposals: Proposals) -> tuple[list[Outline], Array]:
    """The likely outlines, each with the number of objects that it is expected to stand for.

    Outlines of one object share its chance, so the weights add up to about the number of objects that they find.
    """
    likely = proposals.only(proposals.ratings > _LEAST_RATING)
    ratings = np.minimum(np.bincount(likely.outline_of, likely.ratings, len(likely.outlines)), 1)
    distinct = Proposals(likely.outlines, np.arange(len(ratings)), np.full(len(ratings), ""), ratings)
    copies = [ratings @ (distinct.overlaps(outline)[0] > _ALIKE_F1) for outline in likely.outlines]
    return list(likely.outlines), ratings**2 / np.maximum(copies, ratings)
