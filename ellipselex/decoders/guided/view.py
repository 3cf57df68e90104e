"""Chooses the part of the picture that a question is shown in."""

import numpy as np

from ellipselex.arrays import Box
from ellipselex.decoders.guided.belief import Sample
from ellipselex.decoders.guided.matches import Match
from ellipselex.decoders.guided.probes import Area, Dot, Probe
from ellipselex.panoramas import section_shape

_CONTEXT = 1.5  # the view's size over what it has to show
_LEAST_SIDE = 96  # pixels; closer in, an object is no longer recognised
_KEEP = 1.7  # the last view stays while it is at most this much too large, as each move must be followed by eye


def view_for(probe: Probe, sample: Sample, last: Box | None) -> Box:
    """A box around an offered mask, or around the likely objects and the mark. Close up, it has a section's shape."""
    shape, section = np.array([sample.belief.shape, section_shape(sample.belief.shape)])
    low, high = sample.extent
    if isinstance(probe, Match):
        low, high = np.reshape(probe.shown.box, (2, 2))
    elif isinstance(probe, Area):
        low, high = np.minimum(low, probe.patch.box[:2]), np.maximum(high, probe.patch.box[2:])
    else:
        mark = np.array(probe) if isinstance(probe, Dot) else np.where(np.arange(2) == probe.column % 2, probe.at, low)
        low, high = np.minimum(low, mark - 3), np.maximum(high, mark + 4)
    low, high = np.clip(low, 0, shape), np.clip(high, 0, shape)
    sections = max(_CONTEXT * ((high - low) / section).max(), _LEAST_SIDE / section.max())
    shares = np.minimum(sections * (section / shape), 1)  # of the picture's height and width
    axis = int(section[1] < shape[1])  # the views of a wide panorama may differ only in width
    holds_all = last and (last[:2] <= low).all() and (high <= last[2:]).all()
    if last and holds_all and last[axis + 2] - last[axis] <= _KEEP * shares[axis] * shape[axis]:
        return last
    sides = np.ceil(shape * np.where(shares * _KEEP >= 1, 1, shares))
    corner = np.clip(np.round((low + high - sides) / 2), 0, shape - sides)
    return int(corner[0]), int(corner[1]), int(corner[0] + sides[0]), int(corner[1] + sides[1])
