"""The watershed of the colour gradient, flooded from the object's markers and the background's (Meyer 1994)."""

from typing import TYPE_CHECKING

import numpy as np

from ellipselex.prompt import Prompt
from ellipselex.segmenters._pixels import Blur, gradient
from ellipselex.segmenters._regions import basins
from ellipselex.segmenters.base import Region
from ellipselex.segmenters.prompted._clues import Clues

if TYPE_CHECKING:
    from ellipselex.scene import Scene


def segment_marker_watershed(scene: "Scene", prompt: Prompt, *, blur: Blur = 1) -> list[Region]:
    if (clues := Clues.of(scene, prompt)) is None:
        return []
    markers = np.where(clues.core, 1, 2 * clues.background)
    return clues.regions(basins(gradient(clues.colours, blur), markers) == 0)
