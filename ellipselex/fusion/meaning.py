"""What pretrained models see in each superpixel: DINOv2's features, and the masks of SAM that cover it."""

from typing import TYPE_CHECKING

import cv2
import numpy as np
from scipy import sparse

from ellipselex.arrays import Array
from ellipselex.decoders.guided.proposals import sam_proposals
from ellipselex.fusion.cells import Cells
from ellipselex.geometry import window
from ellipselex.models.dino import dino_features

if TYPE_CHECKING:
    from ellipselex.scene import Scene

_ZOOM = 3  # a patch is larger than a cell, so features are interpolated on a grid this much finer
_COMPONENTS = 24
_MASK_SIZES = 0.005, 0.03, 0.15  # shares of the image, between the classes of mask whose votes are counted apart


class Meaning:
    def __init__(self, scene: "Scene", cells: Cells, dino: str) -> None:
        self._cells = cells
        self._early, self._late = _cell_features(cells, dino_features(scene, name=dino).stages[[0, -1]])
        self.features = _principal(self._late)
        patches, facts = sam_proposals(scene)
        covered = [
            np.bincount(cells.labels[window(patch.box)][patch.pixels], minlength=cells.count) for patch in patches
        ]
        self.masks = (np.reshape(covered, (-1, cells.count)) / cells.sizes).astype(np.float32)  # (masks, cells)
        self.shares = self.masks @ cells.sizes / cells.sizes.sum()
        self.trust = (np.clip(facts[:, 2], 0, 1) * facts[:, 3]) ** 2  # SAM's own score times the mask's stability

    def border_cues(self) -> Array:
        """(borders, 13): how the features change across each border, and the masks that end at it or span it."""
        cells = self._cells
        changes = [
            np.log(cells.steps(each) + 0.02) for each in (self._early, self._late, cells.smoothed(self._late, 4))
        ]
        one, other = self.masks[:, cells.pairs[0]], self.masks[:, cells.pairs[1]]
        ending, spanning = np.abs(one - other), np.minimum(one, other)
        by_size = self.trust * (np.digitize(self.shares, _MASK_SIZES) == np.arange(len(_MASK_SIZES) + 1)[:, None])
        votes = np.log(0.1 + np.vstack([by_size @ ending**2, by_size @ spanning]))
        surest = [
            (weights[:, None] * ending).max(axis=0, initial=0)
            for weights in (self.trust, self.trust * np.sqrt(np.minimum(self.shares / 0.02, 1), dtype=np.float32))
        ]
        return np.column_stack([*changes, *votes, *surest])


def _cell_features(cells: Cells, stages: Array) -> list[Array]:
    """Of length 1, from features (stages, rows, columns, C)."""
    _, rows, columns, channels = stages.shape
    down, across = (sparse.csr_array(cv2.resize(np.eye(n, dtype=np.float32), (n, _ZOOM * n))) for n in (rows, columns))
    weights = cells.cover(_ZOOM * rows, _ZOOM * columns) @ sparse.kron(down, across, format="csr")
    pooled = [weights @ stage.reshape(-1, channels).astype(np.float32) for stage in stages]
    return [features / np.linalg.norm(features, axis=1, keepdims=True) for features in pooled]


def _principal(features: Array) -> Array:
    centred = features - features.mean(axis=0)
    return centred @ np.linalg.eigh(centred.T @ centred)[1][:, -_COMPONENTS:]
