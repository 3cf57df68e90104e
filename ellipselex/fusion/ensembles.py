"""Quick, varied segmentations of one image's superpixels, for fusing."""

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
from ellipselex.fusion.appearance import Appearance
from ellipselex.fusion.cells import Cells
from ellipselex.fusion.consensus import fuse_atoms
from ellipselex.fusion.meaning import Meaning
from ellipselex.scene import Scene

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
        """As a label map."""
        return self.members[index][self.cells.labels]

    def fused(self, *, beta: float | None = None, entropy: float | None = None) -> Array:
        """A label map whose regions are connected."""
        fusion = fuse_atoms(self.members, self.cells.sizes, beta=beta, entropy=entropy)
        return self.cells.regions(fusion.labels, _LEAST_SHARE)[self.cells.labels]


def colour_ensemble(image: Image, size: int, *, merging: float, seed: int) -> Ensemble:
    """K-means on local histograms, in each colour space in turn."""
    look = Appearance(image)
    strengths = _border_strengths("appearance", look.border_cues())
    return _ensemble(look.cells, _by_colour(look, strengths), strengths, size, merging, seed)


def deep_ensemble(scene: Scene, size: int, *, merging: float, seed: int, dino: str) -> Ensemble:
    """In turn: some of SAM's masks, K-means on colour histograms, and K-means on DINOv2's features."""
    look = Appearance(scene.image)
    meaning = Meaning(scene, look.cells, dino)
    strengths = _border_strengths("deep", np.hstack([look.border_cues(), meaning.border_cues()]))
    features = np.hstack([meaning.features, _COLOUR_WEIGHT * look.cells.colours, _PLACE_WEIGHT * look.places])
    by_features = partial(_k_means, features, 24)
    by_masks = partial(_painted, meaning, by_features)
    classifiers = [each for by_colour in _by_colour(look, strengths) for each in (by_masks, by_colour, by_features)]
    return _ensemble(look.cells, classifiers, strengths, size, merging, seed)


def _border_strengths(model: Literal["appearance", "deep"], cues: Array) -> Array:
    """The chance that a person would draw a boundary between two superpixels: a logistic model of the cues there."""
    *weights, bias = json.loads(BORDER_WEIGHTS.read_bytes())[model]
    return expit(cues @ np.array(weights) + bias)


def _ensemble(
    cells: Cells, classifiers: Sequence[Classifier], strengths: Array, size: int, merging: float, seed: int
) -> Ensemble:
    """K-means cuts a sky into bands, so each member then loses its weak borders, up to a limit of its own."""
    random, members = np.random.default_rng(seed), []
    for index in range(size):
        regions = cells.regions(classifiers[index % len(classifiers)](random), _LEAST_SHARE)
        members.append(cells.merged(regions, strengths, merging * random.uniform(0.5, 1.5)))
    return Ensemble(cells, members)


def _by_colour(look: Appearance, strengths: Array) -> list[Classifier]:
    """Between the roots of histograms, K-means measures Hellinger's distance."""
    # Mixed across a strong border, the cells beside it would form a class of their own.
    smoothed = partial(look.cells.smoothed, openness=np.exp(-strengths / 0.3))
    others = _TEXTURE_WEIGHT * np.sqrt(smoothed(look.texture)), _PLACE_WEIGHT * look.places
    return [partial(_k_means, np.hstack([np.sqrt(smoothed(each)), *others]), 16) for each in look.histograms]


def _painted(meaning: Meaning, ground: Classifier, random: np.random.Generator) -> Array:
    """Masks drawn by lot and laid over each other in any order, so that a part shows in some members only."""
    classes = ground(random)
    drawn = np.flatnonzero(random.random(len(meaning.trust)) < _MASK_CHANCE * meaning.trust)
    for label, index in enumerate(random.permutation(drawn), start=classes.max() + 1):
        classes[meaning.masks[index] > 0.5] = label
    return classes


def _k_means(features: Array, most: int, random: np.random.Generator) -> Array:
    """From 6 clusters to `most`, in a few rounds: an ensemble gains more from variety than from convergence."""
    count = int(random.integers(6, most + 1))
    if len(features) <= count:
        return np.arange(len(features))
    cv2.setRNGSeed(int(random.integers(1, 2**31)))  # each thread has a generator of its own
    labels, rounds = np.zeros((len(features), 1), dtype=np.int32), (cv2.TERM_CRITERIA_MAX_ITER, 8, 0)
    return cv2.kmeans(features.astype(np.float32), count, labels, rounds, 1, cv2.KMEANS_PP_CENTERS)[1].ravel()
