"""The few whole objects between which the belief is divided, for the question "Is your object one of these?"."""

import numpy as np

from ellipselex.decoders.guided.belief import Sample
from ellipselex.decoders.guided.outlines import AREA, Outline, together
from ellipselex.masks import outline_length

_MOST_RIVALS = 6
_LEAST_SHARE, _LEAST_TOTAL = 0.05, 0.5  # of the belief, for one rival and for all together
_LEAST_SIZE = 0.03  # a rival's side, as a share of the longer side of all that the view must hold
_MOST_OVERLAP = 0.15  # of the smaller of two rivals
_READABLE = 4.0  # the longest outline of all rivals, in heights plus widths of the box around them


def rivals(sample: Sample) -> list[Outline]:
    """Separate objects that hold most of the belief and are easy to see together, likeliest first. May be empty."""
    if not sample.outlines:
        return []
    stack, rows = sample.stack, sample.stack.measurements
    areas = rows[:, AREA]
    overlaps = stack.intersections() > _MOST_OVERLAP * np.minimum(areas[:, None], areas)
    low, high = sample.extent
    free = np.sqrt(areas) >= _LEAST_SIZE * (high - low).max()
    shares, typicality = (sample.f1 > 0.5).mean(axis=0), (sample.f1**2).mean(axis=0)
    chosen: list[int] = []
    for index in np.argsort(-typicality, kind="stable").tolist():
        if free[index] and shares[index] >= _LEAST_SHARE and len(chosen) < _MOST_RIVALS:
            chosen.append(index)
            free &= ~overlaps[index]
    if len(chosen) < 3 or shares[chosen].sum() < _LEAST_TOTAL:
        return []
    found = [sample.outlines[index] for index in chosen]
    area = together(found).pixels
    return found if outline_length(np.pad(area, 1)) <= _READABLE * sum(area.shape) else []
