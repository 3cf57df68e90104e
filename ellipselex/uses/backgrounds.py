"""The whole photograph, with all but the object blurred, grey or a plain colour."""

import io
import math
from contextlib import suppress

import cv2
import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageCms

from ellipselex.arrays import Array
from ellipselex.geometry import window
from ellipselex.images import reduced
from ellipselex.uses.names import DEFAULT_COLOUR, rgb_of
from ellipselex.uses.result import Result
from ellipselex.uses.subject import Photograph, cut_out, lay_over, premultiplied, straight

_BLUR = 0.012  # the standard deviation, as a share of the picture's mean side
_BLURRED_AT = 4  # pixels to a standard deviation, in the reduced picture that is blurred
_BESIDE = 0.02  # the weight of the background right beside the object, which may hold its stray hairs or its glow


def blur_background(image: Photograph, mask: ArrayLike) -> Result:
    """The photograph with its background blurred. The arguments are those of `use`.

    Only the background's own pixels are averaged, so the object leaves no halo in it.
    """
    picture, subject = cut_out(image, mask)
    (height, width), place = subject.shape, window(subject.box)
    shows, pixels = np.full((height, width), 255, np.uint8), np.array(premultiplied(picture))
    shows[place] *= subject.pixels[..., 3] == 0
    pixels[place] = cv2.copyTo(pixels[place], shows[place])
    cv2.resize(_blurred_where(pixels, shows), (width, height), dst=pixels, interpolation=cv2.INTER_LINEAR)
    lay_over(pixels[place], subject.pixels)
    return Result.of(picture, straight(pixels), "blurred background")


def grey_background(image: Photograph, mask: ArrayLike) -> Result:
    """The photograph in black and white, but for the object. The arguments are those of `use`."""
    picture, subject = cut_out(image, mask)
    pixels = cv2.cvtColor(cv2.cvtColor(picture.own_colours, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    place, layer = window(subject.box), subject.pixels
    if picture.alpha is not None:  # it is put back below, and must not count twice
        layer = cv2.merge([layer[..., :3], cv2.divide(layer[..., 3], picture.alpha[place], scale=255)])
    lay_over(pixels[place], layer)
    if picture.alpha is not None:
        pixels = cv2.copyTo(cv2.merge([pixels, picture.alpha]), picture.alpha)
    return Result.of(picture, pixels, "grey background")


def plain_background(image: Photograph, mask: ArrayLike, colour: str = DEFAULT_COLOUR) -> Result:
    """The photograph with one colour for its background, such as "navy" or "#ffcc00". See `use` for the rest."""
    swatch = Image.new("RGB", (1, 1), rgb_of(colour))
    picture, subject = cut_out(image, mask)
    if picture.profile:
        with suppress(ImageCms.PyCMSError):  # a scanner's profile may convert only one way
            ImageCms.profileToProfile(swatch, ImageCms.createProfile("sRGB"), io.BytesIO(picture.profile), inPlace=True)
    pixels = cv2.resize(np.asarray(swatch), subject.shape[::-1], interpolation=cv2.INTER_NEAREST)
    lay_over(pixels[window(subject.box)], subject.pixels)
    return Result.of(picture, pixels, f"{colour if colour.isalpha() else 'plain'} background")


def _blurred_where(pixels: Array, shows: Array) -> Array:
    """A reduced blur of the pixels at which `shows` is 255, spread over the others, which must be zero."""
    sigma, side = _BLUR * math.sqrt(shows.size), max(shows.shape)
    scale = min(_BLURRED_AT / sigma, 1)
    weights, colours = (reduced(each, math.ceil(side * scale)).astype(np.float32) for each in (shows, pixels))
    trust = np.where(cv2.erode(weights, np.ones((3, 3))) < 255, _BESIDE, 1).astype(np.float32)
    # The faint wide blur reaches behind hair that lies far from any bare background.
    sums, total = (
        cv2.GaussianBlur(each, (0, 0), sigma * scale) + 1e-4 * cv2.GaussianBlur(each, (0, 0), 4 * sigma * scale)
        for each in (colours * trust[..., None], weights * trust)
    )
    return cv2.convertScaleAbs(sums / np.maximum(total, 1e-12)[..., None], alpha=255)
