"""Each pixel's class from a U-Net (Ronneberger, Fischer and Brox 2015), which keeps touching objects apart."""

from pathlib import Path
from typing import TYPE_CHECKING

from ellipselex.models.weights import loaded
from ellipselex.prompt import Prompt
from ellipselex.segmenters.base import Partition

if TYPE_CHECKING:
    from ellipselex.scene import Scene


def segment_u_net(scene: "Scene", prompt: Prompt, *, weights: Path) -> Partition:
    from ellipselex.models.semantic import UNetModel

    model = loaded(UNetModel, weights, scene.models.device)
    return Partition(model.labels(scene.image), model.categories)
