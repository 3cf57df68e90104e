"""Turns a part, which is known only as cells, into a change of the mask's pixels."""

import cv2
import numpy as np

from ellipselex.arrays import Mask
from ellipselex.combining import joined, subtracted
from ellipselex.decoders.fixing.parts import Cut, Parts
from ellipselex.geometry import padded, window


def with_change(mask: Mask, parts: Parts, number: int) -> Mask:
    """The mask with a part added or taken away, along its source's own edge."""
    grid, cut = parts.grid, parts.cut[number]
    near = cv2.dilate(parts.cells([number])[0].view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)
    box = parts.boxes[number]
    frame = padded(tuple(box.tolist()), 4 * grid.step + 0.1 * (box[2:] - box[:2]).max(), grid.mask.shape)
    # Blurring rounds the cells' corners, which show where the part is cut out of a longer difference.
    reach = cv2.blur(grid.pixels(near, frame).view(np.uint8) * np.uint8(255), (int(2 * grid.step) | 1,) * 2) > 100
    source, change = parts.sources[parts.source[number]].patch.within(frame), np.zeros_like(mask)
    change[window(frame)] = reach & (source != (cut == Cut.KEEPS)) & (mask[window(frame)] != (cut == Cut.ADDS))
    return joined(mask, change) if cut == Cut.ADDS else subtracted(mask, change)
