"""What people cut out: a prominent subject, or a group of them."""

from itertools import combinations

import cv2
import numpy as np

from ellipselex.arrays import Array, Shape
from ellipselex.base_scene import BaseScene
from ellipselex.decoders.guided.candidates import Candidates
from ellipselex.decoders.guided.outlines import AREA, BOX, MIDDLE, Outline, Stack, together
from ellipselex.decoders.guided.parts import brush, grown
from ellipselex.geometry import Patch, padded
from ellipselex.models.inference import sam_encoding
from ellipselex.panoramas import section_shape

_GRID = 32  # cells a side of the saliency map
_NEAREST = 12  # of the border's cells, that a cell is compared with
_AT_BORDER = 0.01  # of the picture's longer side

_CONSIDERED, _MOST_MEMBERS = 60, 5
_LEAST_SHARE, _MOST_OVERLAP = 0.02, 0.3  # of the prior, for a member; of the smaller of two members
_TOUCHING, _APART = 0.3, 0.12  # a group's prior, over the geometric mean of its members'
_GAP = 0.01  # of the picture's longer side, across which two subjects touch


def subject_features(scene: BaseScene, found: Candidates) -> Array:
    """The candidates' own features, and how large, central, whole and salient each is: (N, F)."""
    stack, shape = Stack(found.outlines), np.array(scene.shape)
    rows = stack.measurements
    size = np.minimum(rows[:, AREA] / np.prod(section_shape(scene.shape)), 1)
    top, left, bottom, right = (np.abs(rows[:, BOX] - (0, 0, *shape)) < _AT_BORDER * shape.max()).T
    salient = _saliency(scene, with_sam=found.generators != "regions")
    cells = np.minimum(stack.samples * _GRID // shape, _GRID - 1).astype(int)
    saliency, share = salient[cells[..., 0], cells[..., 1]].mean(axis=1), rows[:, AREA] / shape.prod()
    overlap = 2 * saliency * share / (share + salient.mean())  # the F1 with the salient part of the picture
    off_centre = np.abs(rows[:, MIDDLE] / shape - 0.5)
    # The factors bring the features to about the same range.
    added = [2 * np.sqrt(size), 2 * size, 4 * off_centre, top, bottom, 1 * left + right, 2 * saliency, 4 * overlap]
    return np.column_stack([*added, found.features]).astype(np.float32)


def _saliency(scene: BaseScene, *, with_sam: bool) -> Array:
    """How unlike the picture's border each cell is, from 0 to 1: in SAM's features, or else in colour."""
    if with_sam:
        tokens = sam_encoding(scene).coarse
        rows, columns = (((np.arange(_GRID) + 0.5) * side / _GRID).astype(int) for side in tokens.shape[:2])
        grid = tokens[rows][:, columns]
    else:
        grid = cv2.cvtColor(cv2.resize(scene.image, (_GRID, _GRID), interpolation=cv2.INTER_AREA), cv2.COLOR_RGB2Lab)
    cells, border = grid.reshape(_GRID**2, -1).astype(np.float32), np.ones((_GRID, _GRID), dtype=bool)
    border[2:-1, 2:-2] = False  # the bottom counts for less, as subjects stand on it
    squares, at_border = (cells**2).sum(axis=1), border.ravel()
    distances = np.sqrt(np.maximum(squares[:, None] + squares[at_border] - 2 * cells @ cells[at_border].T, 0))
    unlike = np.partition(distances, _NEAREST, axis=1)[:, :_NEAREST].mean(axis=1)
    low, high = np.median(unlike[at_border]), np.quantile(unlike, 0.97)
    return np.clip((unlike - low) / max(high - low, 1e-3), 0, 1).reshape(_GRID, _GRID)


def groups(outlines: list[Outline], prior: Array, shape: Shape) -> tuple[list[Outline], Array]:
    """Unions of the likeliest separate subjects, with their priors: each two, and the first three, four and five."""
    likeliest = np.argsort(-prior, kind="stable")[:_CONSIDERED]
    if not likeliest.size:
        return [], np.zeros(0)
    stack = Stack([outlines[index] for index in likeliest])
    f1, areas = stack.f1(), stack.measurements[:, AREA]
    overlaps = stack.intersections() > _MOST_OVERLAP * np.minimum(areas[:, None], areas)
    shares, free = (f1 > 0.7) @ prior[likeliest], np.ones(len(likeliest), dtype=bool)
    members: dict[Outline, float] = {}
    for index in np.argsort(-(f1**8) @ prior[likeliest], kind="stable"):
        if free[index] and shares[index] >= _LEAST_SHARE and len(members) < _MOST_MEMBERS:
            members[outlines[likeliest[index]]] = shares[index]
            free &= ~overlaps[index]
    ranked, gap = tuple(members), _GAP * max(section_shape(shape))
    found = [*combinations(ranked, 2), *(ranked[:count] for count in range(3, len(ranked) + 1))]
    priors = [
        (_TOUCHING if len(group) > 2 or _touch(group[0].patch, group[1].patch, gap) else _APART)
        * np.exp(np.mean([np.log(members[member]) for member in group]))
        for group in found
    ]
    return [Outline(together(group)) for group in found], np.array(priors)


def _touch(one: Patch, other: Patch, gap: float) -> bool:
    frame = padded(other.box, gap, other.shape)
    near = one.within(frame)
    return bool(near.any() and (grown(near, brush(gap)) & other.within(frame)).any())
