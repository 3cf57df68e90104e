"""What every use starts from: a picture, and an object in it."""

from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import ArrayLike

from ellipselex.arrays import Array, Mask
from ellipselex.base_scene import BaseScene, Source
from ellipselex.errors import EllipselexError
from ellipselex.finishing import Matte, matte
from ellipselex.images import Picture, read_picture
from ellipselex.images.levels import bands
from ellipselex.masks import as_mask

Photograph: TypeAlias = BaseScene | Source


def checked(image: Photograph, mask: ArrayLike) -> tuple[Picture, Mask]:
    picture = image.picture if isinstance(image, BaseScene) else read_picture(image)
    shape = picture.pixels.shape[0], picture.pixels.shape[1]
    if not (mask := as_mask(mask, "the mask", shape, shape)).any():
        raise EllipselexError("the mask is empty")
    return picture, mask


def cut_out(image: Photograph, mask: ArrayLike) -> tuple[Picture, Matte]:
    picture, mask = checked(image, mask)
    if not (subject := matte(picture, mask)).pixels.size:
        raise EllipselexError("the object is wholly transparent")
    return picture, subject


def depth_in(mask: Array) -> Array:
    """The distance from each pixel to the nearest one outside the mask."""
    return cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)


def premultiplied(picture: Picture) -> Array:
    """A picture in a form that can be averaged: its own RGB, not a copy, or else premultiplied RGBA."""
    colours = picture.own_colours
    if picture.alpha is None:
        return colours
    return cv2.cvtColor(cv2.merge([colours, picture.alpha]), cv2.COLOR_RGBA2mRGBA)


def straight(pixels: Array) -> Array:
    """Undoes `premultiplied`."""
    return cv2.cvtColor(pixels, cv2.COLOR_mRGBA2RGBA) if pixels.shape[2] == 4 else pixels


def lay_over(ground: Array, rgba: Array) -> None:
    """Lays straight RGBA over RGB or premultiplied RGBA of the same size, in place."""
    channels = ground.shape[2]
    for rows in bands(ground):
        layer = cv2.cvtColor(rgba[rows], cv2.COLOR_RGBA2mRGBA)
        through = cv2.multiply(ground[rows], cv2.merge([255 - layer[..., 3]] * channels), scale=1 / 255)
        ground[rows] = cv2.add(through, layer if channels == 4 else cv2.cvtColor(layer, cv2.COLOR_RGBA2RGB))
