"""Applies embedded ICC profiles, since screens and models need sRGB."""

import io
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import TypeAlias

import cv2
import numpy as np
from PIL import Image as Pillow
from PIL import ImageCms

from ellipselex.arrays import Array, Image
from ellipselex.images.levels import in_bands

Conversion: TypeAlias = Callable[[Array], Image]  # of some rows to sRGB

_MODES = {1: "L", 3: "RGB", 4: "CMYK"}
_LARGE_PIXELS = 2_000_000  # from this size, finding a profile's matrix pays
_LINEAR_WHITE = 2**16 - 1


def to_srgb(colours: Array, profile: bytes | None) -> Image:
    """Converts uint8 grey, RGB or CMYK (H, W, channels). RGB that needs no change is returned itself."""
    transform = _transform(profile, colours.shape[2]) if profile else None
    if transform is None and colours.shape[2] == 3:
        return colours
    return _applied(partial(_converted, transform=transform), colours, profile, 255)


def precisely_to_srgb(colours: Array, profile: bytes, white: int) -> Image | None:
    """Converts grey or RGB of more than 8 bits, from 0 to `white`. None if the profile is unusable or changes nothing.

    Rounding to 8 bits first would lose the shadows of a linear profile.
    """
    import imagecodecs

    if _transform(profile, colours.shape[2]) is None:
        return None
    srgb = imagecodecs.cms_profile("srgb")

    def converted(band: Array) -> Image:
        signal = np.clip(np.nan_to_num(band.astype(np.float32, order="C") / white), 0, 1)
        signal, kind = (signal, "rgb") if band.shape[2] == 3 else (signal[..., 0], "gray")
        rgb = imagecodecs.cms_transform(signal, profile, srgb, colorspace=kind, outcolorspace="rgb", outdtype="u1")
        return np.asarray(rgb, np.uint8)

    return _applied(converted, colours, profile, white)


def _applied(conversion: Conversion, colours: Array, profile: bytes | None, white: int) -> Image:
    is_large_rgb = colours.shape[2] == 3 and colours.size > 3 * _LARGE_PIXELS
    if profile and is_large_rgb and colours.dtype in (np.uint8, np.uint16):
        conversion = _by_matrix(conversion, profile, white, colours.dtype)
    rgb = np.empty((*colours.shape[:2], 3), dtype=np.uint8)

    def convert(rows: slice) -> None:
        rgb[rows] = conversion(colours[rows])

    in_bands(convert, colours)
    return rgb


def _by_matrix(general: Conversion, profile: bytes, white: int, dtype: np.dtype) -> Conversion:
    """A camera's profile is a curve and a matrix, which are applied here in a fraction of Little CMS's time.

    For any other profile, the results differ on a grid of colours, and this gives `general` back.
    """
    import imagecodecs

    def curve_and_primaries(of: bytes, signal: Array) -> tuple[Array, Array]:
        """The linear level of each grey, and the XYZ of red, green and blue in columns."""
        colours = np.vstack([np.eye(3), np.column_stack([signal] * 3)], dtype=np.float32)[None]
        [lights] = imagecodecs.cms_transform(colours, of, xyz, colorspace="rgb", outcolorspace="xyz")
        return lights[3:, 1].clip(0, 1) * _LINEAR_WHITE, lights[:3].T

    xyz, levels = imagecodecs.cms_profile("xyz"), np.arange(256)
    try:
        curve, primaries = curve_and_primaries(profile, np.minimum(np.arange(np.iinfo(dtype).max + 1) / white, 1))
    except imagecodecs.CmsError:
        return general
    srgb_curve, srgb_primaries = curve_and_primaries(imagecodecs.cms_profile("srgb"), levels / 255)
    to_linear, matrix = np.rint(curve).astype(np.uint16), np.linalg.solve(srgb_primaries, primaries)
    to_level = np.rint(np.interp(np.arange(_LINEAR_WHITE + 1), srgb_curve, levels)).astype(np.uint8)

    def quick(colours: Array) -> Image:
        own = cv2.LUT(colours, to_linear) if dtype == np.uint8 else to_linear.take(colours, mode="wrap")
        linear: Array = cv2.transform(own, matrix)
        return to_level.take(linear, mode="wrap")  # the quickest mode; every index is in range

    probe = (_grid(3, step=15) * (white / 255)).astype(dtype)
    return quick if np.abs(quick(probe).astype(int) - general(probe)).max() <= 2 else general


def _grid(channels: int, step: int) -> Array:
    return np.array([list(product(range(0, 256, step), repeat=channels))], dtype=np.uint8)


def _converted(colours: Array, transform: ImageCms.ImageCmsTransform | None) -> Image:
    height, width, channels = colours.shape
    image = Pillow.frombytes(_MODES[channels], (width, height), colours.tobytes())
    return np.asarray(transform.apply(image) if transform else image.convert("RGB"))


def _transform(profile: bytes, channels: int) -> ImageCms.ImageCmsTransform | None:
    """The conversion to sRGB. None if it changes nothing, or if the profile is broken or is for other channels."""
    try:
        transform = ImageCms.buildTransform(
            io.BytesIO(profile), ImageCms.createProfile("sRGB"), _MODES[channels], "RGB"
        )
    except ImageCms.PyCMSError:
        return None
    probe = _grid(channels, step=51)
    change = _converted(probe, transform).astype(int) - _converted(probe, None)
    return transform if np.abs(change).max() > 1 else None
