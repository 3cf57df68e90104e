"""Quick, varied segmentations of one image's superpixels, for fusing.

The poster does not describe its ensemble, so this one is ours. The image is cut into about 1,500 SLIC superpixels. A
colour member is K-means with 6 to 16 clusters on local histograms of colour and texture. Each member then loses the
borders that a person would draw with a chance under about `merging`. A logistic model gives that chance from the change
of colour and texture (8 weights) or, in the deep ensemble, also from DINOv2's features and SAM's masks (21). Both were
fitted on 70 BSDS training images.
"""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal, TypeAlias

import cv2
import numpy as np
from scipy.special import expit

from ellipselex.arrays import Array, Image
from ellipselex.base_scene import BaseScene
from ellipselex.fusion.appearance import Appearance
from ellipselex.fusion.cells import Cells
from ellipselex.fusion.consensus import fuse_atoms
from ellipselex.fusion.deep_features import DeepFeatures

Classifier: TypeAlias = Callable[[np.random.Generator], Array]  # gives each cell a class

BORDER_WEIGHTS = Path(__file__).with_name("borders.json")  # from `python benchmarks/fusion.py BSDS fit`
_LEAST_SHARE = 0.003  # of the image, for a region
_TEXTURE_WEIGHT, _PLACE_WEIGHT, _COLOUR_WEIGHT = 0.6, 0.5, 0.01
_MASK_CHANCE = 0.6  # that a member takes a mask which SAM is sure of


@dataclass(frozen=True, eq=False)
class Ensemble:
    cells: Cells
    members: list[Array]  # each gives every cell's region

    def member(self, index: int) -> Array:
        """One member as a label map."""
        return self.members[index][self.cells.labels]

    def fused(self, *, beta: float | None = None, entropy: float | None = None) -> Array:
        """Fuse the members into a label map whose regions are connected."""
        fusion = fuse_atoms(self.members, self.cells.sizes, beta=beta, entropy=entropy)
        return self.cells.regions(fusion.labels, _LEAST_SHARE)[self.cells.labels]


def colour_ensemble(image: Image, size: int, *, merging: float, seed: int) -> Ensemble:
    """An ensemble whose members use K-means on local histograms, in each colour space in turn."""
    appearance = Appearance(image)
    strengths = _border_strengths("appearance", appearance.border_cues())
    return _ensemble(appearance.cells, _by_colour(appearance, strengths), strengths, size, merging, seed)


def deep_ensemble(scene: BaseScene, size: int, *, merging: float, seed: int, dino: str) -> Ensemble:
    """An ensemble whose members use, in turn, SAM's masks, K-means on colour, and K-means on DINOv2's features."""
    appearance = Appearance(scene.image)
    deep = DeepFeatures(scene, appearance.cells, dino)
    strengths = _border_strengths("deep", np.hstack([appearance.border_cues(), deep.border_cues()]))
    features = np.hstack([deep.features, _COLOUR_WEIGHT * appearance.cells.colours, _PLACE_WEIGHT * appearance.places])
    by_features = partial(_k_means, features, 24)
    by_masks = partial(_overlaid_masks, deep, by_features)
    classifiers = [
        each for by_colour in _by_colour(appearance, strengths) for each in (by_masks, by_colour, by_features)
    ]
    return _ensemble(appearance.cells, classifiers, strengths, size, merging, seed)


def _border_strengths(model: Literal["appearance", "deep"], cues: Array) -> Array:
    """The chance that a person would draw a boundary between two superpixels: a logistic model of the cues there."""
    *weights, bias = json.loads(BORDER_WEIGHTS.read_bytes())[model]
    return expit(cues @ np.array(weights) + bias)


def _ensemble(
    cells: Cells, classifiers: Sequence[Classifier], strengths: Array, size: int, merging: float, seed: int
) -> Ensemble:
    """Run the classifiers in turn. K-means cuts a sky into bands, so each member's weak borders are then merged."""
    random, members = np.random.default_rng(seed), []
    for index in range(size):
        regions = cells.regions(classifiers[index % len(classifiers)](random), _LEAST_SHARE)
        members.append(cells.merged(regions, strengths, merging * random.uniform(0.5, 1.5)))
    return Ensemble(cells, members)


def _by_colour(appearance: Appearance, strengths: Array) -> list[Classifier]:
    """A K-means classifier for each colour space. It uses the roots of histograms, and so Hellinger's distance."""
    # Mixed across a strong border, the cells beside it would form a class of their own.
    smoothed = partial(appearance.cells.smoothed, openness=np.exp(-strengths / 0.3))
    others = _TEXTURE_WEIGHT * np.sqrt(smoothed(appearance.texture)), _PLACE_WEIGHT * appearance.places
    return [partial(_k_means, np.hstack([np.sqrt(smoothed(each)), *others]), 16) for each in appearance.histograms]


def _overlaid_masks(deep: DeepFeatures, ground: Classifier, random: np.random.Generator) -> Array:
    """Lay a random subset of SAM's masks over `ground` in a random order, so that members differ in their parts."""
    classes = ground(random)
    drawn = np.flatnonzero(random.random(len(deep.trust)) < _MASK_CHANCE * deep.trust)
    for label, index in enumerate(random.permutation(drawn), start=classes.max() + 1):
        classes[deep.masks[index] > 0.5] = label
    return classes


def _k_means(features: Array, most: int, random: np.random.Generator) -> Array:
    """Cluster into 6 to `most` clusters in only a few rounds, as an ensemble needs variety more than convergence."""
    count = int(random.integers(6, most + 1))
    if len(features) <= count:
        return np.arange(len(features))
    cv2.setRNGSeed(int(random.integers(1, 2**31)))  # each thread has a generator of its own
    labels, rounds = np.zeros((len(features), 1), dtype=np.int32), (cv2.TERM_CRITERIA_MAX_ITER, 8, 0)
    return cv2.kmeans(features.astype(np.float32), count, labels, rounds, 1, cv2.KMEANS_PP_CENTERS)[1].ravel()
