"""How deep pixels lie in a mask."""

import cv2
import numpy as np

from ellipselex.arrays import Array, Mask
from ellipselex.geometry import Patch


def depth(mask: Mask) -> Array:
    """Each pixel's distance to the nearest one outside the mask, within 2%. The array's border is no edge."""
    return cv2.distanceTransform(np.ascontiguousarray(mask).view(np.uint8), cv2.DIST_L2, 5)


def depth_within(patch: Patch) -> Array:
    """Of the pixels in a patch's box. Here the image's border is an edge, as nobody aims at it."""
    return depth(np.pad(patch.pixels, 1))[1:-1, 1:-1]
