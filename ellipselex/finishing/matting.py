"""An object's soft matte and its own colours, from the picture and a full-size mask."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike

from ellipselex.arrays import Array, Box, Image, Mask, Shape
from ellipselex.base_scene import BaseScene, check_scene
from ellipselex.finishing.approval import mostly_gone, overreach, pieces_touching
from ellipselex.finishing.colours import clean_colours
from ellipselex.finishing.edges import edge_alpha
from ellipselex.finishing.hard_edges import follow_path
from ellipselex.finishing.recent import Recent
from ellipselex.finishing.reduction import Reduction
from ellipselex.geometry import bounding_box, window
from ellipselex.images import Picture
from ellipselex.masks import as_mask
from ellipselex.run_lengths import to_rle

_DOUBT = 1.2  # pixels
_LEAST_AREA = 600  # pixels. A smaller object is nearly all edge, and shows the network too little of itself
_LEAST_SHARE = 0.005  # of the mask, for a piece that must stay more opaque than not
_HALO = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7, 7))  # around what is plainly attached, where faint alpha stays
_FAINT = 32  # of 255. Within this of clear, a pixel is lost to the eye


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

    It needs no pretrained model. The last four results for a picture are remembered, or fewer above 4 megapixels.

    Args:
        scene: The scene, or just its picture.
        mask: The object, at the picture's full size.
    """
    if not isinstance(scene, Picture):
        check_scene(scene)
    picture = scene if isinstance(scene, Picture) else scene.picture
    shape = picture.pixels.shape[0], picture.pixels.shape[1]
    checked = as_mask(mask, "the mask", shape, shape)
    return _recent.get(picture, to_rle(checked)["counts"], lambda: _matte(picture, checked, shape))


def _matte(picture: Picture, mask: Mask, shape: Shape) -> Matte:
    if not mask.any():
        return Matte((0, 0, 0, 0), np.zeros((0, 0, 4), np.uint8), shape, picture.profile)
    reduction = Reduction.around(mask)
    with reduction.turn():
        rgba = _cut_out(picture, mask, reduction)
        visible = rgba[..., 3] > 0
        rgba.view(np.uint32)[..., 0] *= visible  # so that the background cannot be brought back
    rgba.flags.writeable = False
    y0, x0, y1, x1 = inner = bounding_box(visible)
    top, left = reduction.box[:2]
    return Matte((top + y0, left + x0, top + y1, left + x1), rgba[window(inner)], shape, picture.profile)


def _cut_out(picture: Picture, mask: Mask, reduction: Reduction) -> Array:
    """The reduction's box as RGBA, at full size."""
    place, small = window(reduction.box), reduction.of(picture.pixels)
    alpha = _alpha(small, reduction.of_mask(mask))
    rgba = cv2.cvtColor(picture.own_colours[place], cv2.COLOR_RGB2RGBA)
    rgba[..., 3] = reduction.restored(alpha, small, picture.pixels)
    colours = small if picture.original is None else reduction.of(picture.original)
    clean_colours(
        rgba, colours, alpha, reduction.factor, None if picture.alpha is None else reduction.of(picture.alpha)
    )
    follow_path(rgba, alpha, mask, reduction)
    if picture.alpha is not None:
        # Where the picture is a cut-out already, the two edges are one, and their product would wear it away.
        own = picture.alpha[place]
        rgba[..., 3] = cv2.min(own, cv2.multiply(rgba[..., 3], cv2.dilate(own, np.ones((7, 7))), scale=1 / 255))
    return rgba


def _alpha(image: Image, mask: Mask) -> Array:
    """The network's alpha without stray flecks. Where it would overrule the mask, the mask is only smoothed."""
    smoothed, area = cv2.GaussianBlur(mask * np.uint8(255), (3, 3), 0.5), int(np.count_nonzero(mask))
    if area < _LEAST_AREA:
        return smoothed
    alpha = edge_alpha(image, mask, _DOUBT)
    attached = pieces_touching(alpha > _FAINT, mask)
    alpha *= cv2.dilate(attached.view(np.uint8), _HALO)
    places = overreach(mask, np.where(mask, alpha > _FAINT, alpha > 255 - _FAINT))
    places |= mostly_gone(mask, mask & (alpha < 128), _LEAST_SHARE * area)
    return cv2.copyTo(smoothed, cv2.dilate(places.view(np.uint8), np.ones((3, 3))), alpha)
