"""Region growing: neighbours join while they are like the seed, like the pixel beside them, or like the region.

The background grows too, and the prompt decides the pixels that both reach.
"""

from typing import Literal

import numpy as np

from ellipselex.arrays import Array, Mask
from ellipselex.base_scene import BaseScene
from ellipselex.classical.pixels import denoised, squared
from ellipselex.classical.reach import distance_to, reachable, touching
from ellipselex.prompt import Prompt
from ellipselex.segmenters.base import Region
from ellipselex.segmenters.options import Difference
from ellipselex.segmenters.prompted._clues import Clues

_TOLERANCES = {"seed": 12.0, "neighbour": 3.0, "region": 16.0}
_MOST_SEEDS = 64  # whose colours are compared
_DEVIATIONS = 1.5  # from the square root of 3 on, a region would follow a slope of colour for ever


def segment_region_growing(
    scene: BaseScene,
    prompt: Prompt,
    *,
    compare: Literal["seed", "neighbour", "region"] = "region",
    tolerance: Difference | None = None,
) -> list[Region]:
    """The background grows too. The prompt decides what both reach and, if it has a shape, what neither does."""
    if (clues := Clues.of(scene, prompt)) is None:
        return []
    grow = {"seed": _like_seed, "neighbour": reachable, "region": _like_region}[compare]
    colours, tolerance = denoised(clues.colours), _TOLERANCES[compare] if tolerance is None else tolerance
    grown = grow(colours, clues.core, tolerance) & ~clues.outside
    if clues.outside.any():
        ground = grow(colours, clues.outside, tolerance)
        in_doubt = grown == ground if clues.drawn else grown & ground
        grown = np.where(in_doubt, clues.depth > 0, grown)
    return clues.regions(grown)


def _like_seed(colours: Array, seeds: Mask, tolerance: float) -> Mask:
    from scipy.spatial import KDTree

    known = colours[seeds]
    tree = KDTree(known[:: -(-len(known) // _MOST_SEEDS)])
    return touching(seeds | (tree.query(colours, distance_upper_bound=tolerance + 1)[0] <= tolerance), seeds)


def _like_region(colours: Array, seeds: Mask, tolerance: float) -> Mask:
    """The region's mean and spread are taken anew each time that it has grown by twice as far as before."""
    region, reach = seeds, 2
    while reach < 2 * max(seeds.shape):
        known = colours[region]
        spread = _DEVIATIONS**2 * np.cov(known.T, bias=True) + (tolerance**2 + 1e-4) * np.eye(3)
        whitening = np.linalg.cholesky(np.linalg.inv(spread)).astype(np.float32)
        alike = squared((colours - known.mean(axis=0, dtype=float).astype(np.float32)) @ whitening) <= 1
        grown = touching(region | (alike & (distance_to(region) <= reach)), seeds)
        if np.array_equal(grown, region):
            break
        region, reach = grown, 2 * reach
    return region
