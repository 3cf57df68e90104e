"""All that the pretrained models say of an image. It can be made in one process and used in another."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ellipselex.arrays import Array, Image, Shape
from ellipselex.choosing.features.classical import image_features
from ellipselex.choosing.features.cnn import cnn_features
from ellipselex.choosing.members.evidence import Evidence
from ellipselex.errors import EllipselexError
from ellipselex.images import reduced
from ellipselex.models.settings import Models
from ellipselex.scene import Scene, Source

_WORKING_SIDE, _THUMBNAIL_SIDE = 512, 192


@dataclass(frozen=True, eq=False)
class Observation:
    path: Path | None
    shape: Shape  # at full size
    thumbnail: Image
    classical: Array
    cnn: Array
    evidence: Evidence | None

    @property
    def digest(self) -> str:
        """The same for the same picture, whatever its name."""
        return hashlib.sha256(self.thumbnail.tobytes()).hexdigest()[:16]

    def for_members(self) -> Evidence:
        if self.evidence is None:
            raise EllipselexError("the built-in members need an image that was observed with for_members=True")
        return self.evidence


def observe(image: Source | Observation, *, models: Models | None = None, for_members: bool = True) -> Observation:
    """Nearly all the time goes to what the built-in members need, so leave that out if the pool has none."""
    if isinstance(image, Observation):
        return image
    scene = Scene(image, max_side=_WORKING_SIDE, models=models)
    thumbnail = reduced(scene.image, _THUMBNAIL_SIDE)
    classical = np.concatenate(list(image_features(thumbnail).values()), dtype=np.float32)
    evidence = Evidence.of(scene) if for_members else None
    return Observation(scene.path, scene.full_shape, thumbnail, classical, cnn_features(scene), evidence)
