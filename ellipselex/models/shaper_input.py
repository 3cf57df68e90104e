"""What the shaper is shown: SAM's masks on a small grid over a box."""

import numpy as np

from ellipselex.arrays import Array, FloatBox
from ellipselex.models.sam_prompts import EDGE_LOGIT, SamMasks, regridded

CELLS, _REACH = 32, 1.3  # it sees a grid over the box and a margin, where the box runs from -1 to 1
_STEPS = ((np.arange(CELLS) + 0.5) / CELLS * 2 - 1) * _REACH
_ACROSS = np.abs(np.meshgrid(_STEPS, _STEPS, indexing="ij"))
SURE = 12  # SAM's logits are cut off here, so that the network can overrule them


def network_input(masks: SamMasks, box: FloatBox) -> Array:
    """The network's input (12, cells, cells): SAM's masks, each cell's place in the box, and overall facts."""
    logits = regridded(np.dstack(tuple(masks.logits)), masks.seen, grid_box(box), (CELLS, CELLS)).transpose(2, 0, 1)
    sides = np.log(np.maximum(np.subtract(box[2:], box[:2]), 1)) / 1.5 - 2.5
    whole = (*sides, 4 * masks.scores[0] - 2.8, 2 * (logits[0] > EDGE_LOGIT).mean())
    first = np.clip(logits[0], -SURE, SURE) * 2 / SURE
    planes = (first, *np.tanh(logits / 4), *_ACROSS, _ACROSS.max(axis=0) > 1, *whole)
    return np.array(np.broadcast_arrays(*planes), dtype=np.float32)


def grid_box(box: FloatBox) -> FloatBox:
    y0, x0, y1, x1 = box
    down, across = ((_REACH - 1) / 2 * max(side, 1) for side in (y1 - y0, x1 - x0))
    return y0 - down, x0 - across, y1 + down, x1 + across
