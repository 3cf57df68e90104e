"""Each pixel's class from a fully convolutional network (Long, Shelhamer and Darrell 2015)."""

from pathlib import Path
from typing import TYPE_CHECKING

from ellipselex.models.weights import loaded
from ellipselex.prompt import Prompt
from ellipselex.segmenters.base import Partition

if TYPE_CHECKING:
    from ellipselex.scene import Scene


def segment_fcn(scene: "Scene", prompt: Prompt, *, weights: Path) -> Partition:
    from ellipselex.models.semantic import FcnModel

    model = loaded(FcnModel, weights, scene.models.device)
    return Partition(model.labels(scene.image), model.categories)
