"""An object's soft matte and its own colours, from the picture and a full-size mask."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike

from ellipselex.arrays import Array, Box, Mask, Shape
from ellipselex.base_scene import BaseScene
from ellipselex.finishing.colours import clean_colours
from ellipselex.finishing.edges import edge_alpha
from ellipselex.finishing.recent import Recent
from ellipselex.finishing.reduction import Reduction
from ellipselex.geometry import bounding_box, window
from ellipselex.images import Picture
from ellipselex.masks import as_mask
from ellipselex.run_lengths import to_rle


@dataclass(frozen=True, eq=False)
class Matte:
    """An object on a transparent ground.

    Attributes:
        box: The tightest (y0, x0, y1, x1) around all that is visible, in the full picture.
        pixels: That box as read-only RGBA uint8, not premultiplied. Wholly transparent pixels are zero.
        shape: The full picture's (height, width).
        profile: The ICC profile of the colours, or None for sRGB.
    """

    box: Box
    pixels: Array
    shape: Shape
    profile: bytes | None

    def full_size(self) -> Array:
        """The object in its place in the picture, as RGBA uint8 (H, W, 4)."""
        rgba = np.zeros((*self.shape, 4), dtype=np.uint8)
        rgba[window(self.box)] = self.pixels
        return rgba


_recent = Recent[Matte]()


def matte(scene: BaseScene | Picture, mask: ArrayLike) -> Matte:
    """Cuts an object out, with soft edges that are free of the background's colour. Any thread may call it.

    It needs no pretrained model, and the last few results for a picture are remembered.

    Args:
        scene: The scene, or just its picture.
        mask: The object, at the picture's full size.
    """
    picture = scene if isinstance(scene, Picture) else scene.picture
    shape = picture.pixels.shape[0], picture.pixels.shape[1]
    checked = as_mask(mask, "the mask", shape, shape)
    return _recent.get(picture, to_rle(checked)["counts"], lambda: _matte(picture, checked, shape))


def _matte(picture: Picture, mask: Mask, shape: Shape) -> Matte:
    reduction = Reduction.around(mask)
    place = window(reduction.box)
    rgba = cv2.cvtColor(picture.own_colours[place], cv2.COLOR_RGB2RGBA)
    rgba[..., 3] = reduction.restored(edge_alpha(reduction.of(picture.pixels), reduction.of(mask)))
    clean_colours(rgba, reduction.factor)
    if picture.alpha is not None:
        rgba[..., 3] = cv2.multiply(rgba[..., 3], picture.alpha[place], scale=1 / 255)
    visible = rgba[..., 3] > 0
    rgba.view(np.uint32)[..., 0] *= visible  # so that the background cannot be brought back
    rgba.flags.writeable = False
    y0, x0, y1, x1 = inner = bounding_box(visible)
    top, left = reduction.box[:2]
    return Matte((top + y0, left + x0, top + y1, left + x1), rgba[window(inner)], shape, picture.profile)
