"""Turns proposals into candidates for a selection by questions."""

import numpy as np

from ellipselex.arrays import Array
from ellipselex.base_scene import BaseScene
from ellipselex.decoders.guided.outlines import Outline
from ellipselex.review.detected import detected_proposals
from ellipselex.review.extras import has_found_more
from ellipselex.review.proposals import Proposals

_LEAST_RATING = 0.01
_ALIKE_F1 = 0.7


def found_candidates(scene: BaseScene) -> tuple[list[Outline], Array]:
    """The detector's proposals as `weighted` gives them, if `find_more` has run. Otherwise there are none."""
    if not (has_found_more(scene) and (detector := scene.models.detector)):
        return [], np.zeros(0)
    return scene.once("found candidates", lambda: weighted(detected_proposals(scene, detector, more=True)))


def weighted(proposals: Proposals) -> tuple[list[Outline], Array]:
    """The likely outlines, each with the number of objects that it is expected to stand for.

    Outlines of one object share its chance, so the weights add up to about the number of objects that they find.
    """
    likely = proposals.only(proposals.ratings > _LEAST_RATING)
    ratings = np.minimum(np.bincount(likely.outline_of, likely.ratings, len(likely.outlines)), 1)
    distinct = Proposals(likely.outlines, np.arange(len(ratings)), np.full(len(ratings), ""), ratings)
    copies = [ratings @ (distinct.overlaps(outline)[0] > _ALIKE_F1) for outline in likely.outlines]
    return list(likely.outlines), ratings**2 / np.maximum(copies, ratings)
