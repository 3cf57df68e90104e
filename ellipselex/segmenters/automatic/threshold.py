"""A fixed threshold: 1 where the grey level is above it."""

from typing import TYPE_CHECKING, Annotated

from ellipselex.prompt import Prompt
from ellipselex.segmenters._pixels import Blur
from ellipselex.segmenters.automatic._grey import grey, split_at
from ellipselex.segmenters.base import Partition
from ellipselex.segmenters.options import Range

if TYPE_CHECKING:
    from ellipselex.scene import Scene

FULL_SIZE = True


def segment_threshold(
    scene: "Scene", prompt: Prompt, *, level: Annotated[float, Range(0, 255)] = 127, blur: Blur = 0, dark: bool = False
) -> Partition:
    return split_at(grey(scene.image, blur), level, dark=dark)
