"""Masks with real flaws, for fitting and measuring `Scene.fix`."""

import cv2
import numpy as np

from ellipselex import Prompt, Scene
from ellipselex.arrays import Mask
from ellipselex.decoders.fixing.sources import deep_points
from ellipselex.geometry import Patch
from ellipselex.masks import as_mask
from ellipselex.segmenters.prompted.sam import segment_sam
from ellipselex_simulate.datasets.base import LabelledImage
from ellipselex_simulate.simulation.people import flaws

_LARGE = 96**2  # pixels, as COCO defines it
_SMALL_FLAW = 0.005, 0.02  # shares of the object


def large_objects(image: LabelledImage, scene: Scene) -> list[Patch]:
    """The image's large objects at the working size, the largest first. An undecided rim is split down its middle."""
    masks = [target.patch().mask() for target in image.targets]
    if image.void and (void := image.void.patch().mask()).any():
        masks = [mask | (void & (_distances(mask) < np.minimum(_distances(~(mask | void)), 4))) for mask in masks]
    fitted = (as_mask(mask, "a true mask", scene.shape, scene.full_shape) for mask in masks)
    return [Patch.of(mask) for mask in sorted(fitted, key=np.count_nonzero, reverse=True) if mask.sum() >= _LARGE]


def clicked(scene: Scene, truth: Patch) -> list[Patch]:
    """SAM's masks for one click at the object's deepest point, its own pick first."""
    return [region.patch for region in segment_sam(scene, Prompt(points=deep_points(truth, 1)))]


def flaw_area(mask: Patch, truth: Patch) -> float:
    """The area of a mask's flaws, as a share of the object's."""
    missing, extra = flaws(mask, truth)
    return sum(int(flaw.pixels.sum()) for flaw in missing + extra) / int(truth.pixels.sum())


def with_one_of_its_flaws(mask: Patch, truth: Patch, rng: np.random.Generator) -> Patch | None:
    """The true mask with just one of another mask's small flaws, or None if that has none."""
    low, high = np.multiply(_SMALL_FLAW, truth.pixels.sum())
    small = [flaw for kind in flaws(mask, truth) for flaw in kind if low <= flaw.pixels.sum() <= high]
    return Patch.of(truth.mask() ^ small[rng.integers(len(small))].mask()) if small else None


def with_a_disc_wrong(truth: Patch, rng: np.random.Generator) -> Patch | None:
    """The true mask with a small bite, bump or hole at a random place, or None if the draw gave no single flaw."""
    mask, area = truth.mask(), truth.pixels.sum()
    kind, size = rng.choice(["bite", "bump", "hole"]), rng.uniform(*_SMALL_FLAW) * area
    radius = np.sqrt(size / np.pi * (1 if kind == "hole" else 2))
    depth = _distances(~mask)
    if not len(places := np.argwhere(depth > radius + 2 if kind == "hole" else depth == 1)):
        return None
    y, x = places[rng.integers(len(places))]
    disc = np.hypot(*np.ogrid[-y : mask.shape[0] - y, -x : mask.shape[1] - x]) <= radius
    spoiled = Patch.of(mask | disc if kind == "bump" else mask > disc)
    is_single = sum(map(len, flaws(spoiled, truth))) == 1
    return spoiled if is_single and flaw_area(spoiled, truth) <= _SMALL_FLAW[1] else None


def _distances(mask: Mask) -> np.ndarray:
    """Each pixel's distance from the mask."""
    return cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 5)
