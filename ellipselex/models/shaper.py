"""A small network that redraws SAM's mask for a box as labellers would draw it.

SAM outlines one surface, so for a laid table or a bed it leaves most of the box empty. Showing the network the colours
or SAM's features as well gained nothing.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ellipselex.arrays import Array, FloatBox
from ellipselex.models.graph_files import GraphSpec
from ellipselex.models.runtime import Network, loaded_on_cpu
from ellipselex.models.sam_prompts import SamMasks, regridded
from ellipselex.models.shaper_input import SURE, grid_box, network_input

GRAPH = GraphSpec("shaper", "shipped", Path(__file__).with_suffix(".safetensors"))


def reshaped(found: Sequence[SamMasks], boxes: Sequence[FloatBox]) -> list[Array]:
    """New logits for each box. The change is coarse, so the fine detail is still SAM's."""
    [changes] = shaper_network()(np.array(list(map(network_input, found, boxes))))
    return [
        np.clip(masks.logits[0], -SURE, SURE) + regridded(change, grid_box(box), masks.seen, masks.logits.shape[1:])
        for masks, box, change in zip(found, boxes, changes, strict=True)
    ]


def shaper_network() -> Network:
    return loaded_on_cpu(GRAPH)
