"""How far along a selection is: the answers so far, as a share of all that it is expected to take."""

import numpy as np

from ellipselex.decoders.guided.belief import Sample
from ellipselex.decoders.guided.choice import capacity
from ellipselex.decoders.guided.offers import error_rate
from ellipselex.decoders.guided.outlines import AREA

# The bits that are still needed until a mask is accepted, fitted on simulated selections in training images: in any
# case, for each unit of expected F1 that is missing, and for each factor of e by which the object is small.
_ALWAYS, _FOR_F1, _FOR_SMALLNESS = 1.0, 5.0, 0.4
_LARGE = 10  # the logarithm of an area in pixels
_TO_CONFIRM = 1.25  # bits, once the mask has had a yes
_MOST = 0.95


def progress(sample: Sample, *, confirming: bool) -> float:
    """From 0 to under 1. `confirming` says that the mask has just had a yes."""
    replies = [reply for reply in sample.belief.replies if not reply.is_shrug]
    smallness = np.clip(_LARGE - np.log(sample.measurements[:, AREA]).mean(), 0, 5)
    bits = _TO_CONFIRM if confirming else _ALWAYS + _FOR_F1 * (1 - sample.expected_f1) + _FOR_SMALLNESS * smallness
    return min(float(len(replies) / (len(replies) + bits / capacity(error_rate(replies)))), _MOST)
