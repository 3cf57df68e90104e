"""The raw watershed of the colour gradient: one basin for each minimum, so many small regions."""

from typing import TYPE_CHECKING

import numpy as np

from ellipselex.prompt import Prompt
from ellipselex.segmenters._pixels import Blur, Difference, gradient, lab
from ellipselex.segmenters._regions import basins
from ellipselex.segmenters.base import Partition

if TYPE_CHECKING:
    from ellipselex.scene import Scene


def segment_watershed(scene: "Scene", prompt: Prompt, *, blur: Blur = 2, floor: Difference = 2) -> Partition:
    """A gradient under `floor` counts as flat, so that noise makes no basins of its own."""
    return Partition(basins(np.maximum(gradient(lab(scene.image), blur), floor)))
