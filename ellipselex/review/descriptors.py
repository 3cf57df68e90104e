"""Describes regions by the mean of DINOv2's features in and around them, so that regions can be compared."""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ellipselex.arrays import Array
from ellipselex.base_scene import BaseScene
from ellipselex.boxes import box_areas
from ellipselex.decoders.guided.outlines import AREA, BOX, Outline, measured
from ellipselex.errors import ModelUnavailableError, ModelUnavailableWarning
from ellipselex.models.dino import dino_features
from ellipselex.models.hub import DEFAULT_DINO, Progress, model_folder
from ellipselex.panoramas import section_count, section_shape

_PATCHES = 1024  # for a section
_MOST_PATCHES = 3072  # attention takes time by the square of their number


class Descriptors(NamedTuple):
    """N regions. The vectors are means of unit vectors, so those of a mixed region are short."""

    inside: Array  # (N, C)
    around: Array  # (N, C)
    shapes: Array  # (N, 3): the logarithms of its size and of its box's aspect, and how much of the box it fills


def patch_features(scene: BaseScene, progress: Progress | None = None) -> Array | None:
    """A unit vector for each patch of the picture, (rows, columns, C). None, with a warning, without DINOv2."""

    def compute() -> Array | None:
        try:
            model_folder(DEFAULT_DINO, progress)
        except ModelUnavailableError as error:
            if scene.models.required:
                raise
            warnings.warn(f"Going on without examples: {error}", ModelUnavailableWarning, stacklevel=2)
            return None
        return unit(dino_features(scene, patches=min(_PATCHES * section_count(scene.shape), _MOST_PATCHES)).patches)

    return scene.once("patch features", compute)


def described(scene: BaseScene, features: Array, outlines: Sequence[Outline]) -> Descriptors:
    """The descriptors of some outlines, from the scene's `patch_features`."""
    scale, vectors = np.divide(features.shape[:2], scene.shape), np.zeros((2, len(outlines), features.shape[2]), "f4")
    for number, outline in enumerate(outlines):
        cells = np.minimum(outline.samples * scale, np.subtract(features.shape[:2], 1)).astype(int)
        low = np.maximum(cells.min(axis=0) - 1, 0)
        near = features[low[0] : cells[:, 0].max() + 2, low[1] : cells[:, 1].max() + 2]
        counts = np.bincount((cells - low) @ (near.shape[1], 1), minlength=near.shape[0] * near.shape[1])
        # Squaring favours the patches that lie wholly on the object.
        weights = np.array([counts**2, counts == 0], dtype=np.float32)
        vectors[:, number] = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1) @ near.reshape(len(counts), -1)
    rows, section = measured(outlines), section_shape(scene.shape)
    sides, areas = rows[:, 2:4] - rows[:, :2], rows[:, AREA]
    size, aspect = np.log(areas / (section[0] * section[1])) / 2, np.log(sides[:, 0] / sides[:, 1])
    return Descriptors(vectors[0], vectors[1], np.stack([size, aspect, areas / box_areas(rows[:, BOX])], axis=1))


def unit(vectors: Array) -> Array:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-6)
