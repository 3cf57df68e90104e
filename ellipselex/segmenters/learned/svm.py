"""Each pixel's class from support vector machines with an RBF kernel, on colour, edge and texture features."""

from pathlib import Path
from typing import TYPE_CHECKING

from ellipselex.models.weights import loaded
from ellipselex.prompt import Prompt
from ellipselex.segmenters.base import Partition

if TYPE_CHECKING:
    from ellipselex.scene import Scene


def segment_svm(scene: "Scene", prompt: Prompt, *, weights: Path) -> Partition:
    from ellipselex.models.pixel_classifiers import SvmModel

    model = loaded(SvmModel, weights)
    return Partition(model.labels(scene.image), model.categories)
