"""A small trained network on a pretrained ResNet-18, which corrects the outline of any prompt.

It takes a 96 x 96 crop around the prompt and predicts the mask on a 48 x 48 grid. From clicks alone it runs up to four
times, each time zooming to what it found. The mask holds every click on the object, and no click on the background.
"""

from pathlib import Path

from ellipselex.base_scene import BaseScene
from ellipselex.prompt import Prompt
from ellipselex.segmenters.base import Region
from ellipselex.segmenters.prompted._odds import as_regions, network_odds


def segment_cnn(
    scene: BaseScene, prompt: Prompt, *, weights: Path | None = None, backbone: str | None = None
) -> list[Region]:
    """`weights` is a file from `ellipselex train cnn`, in place of the one that comes with the package.

    `backbone` is a folder with a copy of its backbone, for a machine that is offline.
    """
    odds = network_odds(scene, prompt, weights, backbone)
    return as_regions(odds.logits > 0, odds, scene) if odds else []
