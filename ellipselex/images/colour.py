"""Applies embedded ICC profiles, since screens and models need sRGB."""

import io
from collections.abc import Callable
from functools import partial
from itertools import product

import cv2
import numpy as np
from PIL import Image as Pillow
from PIL import ImageCms

from ellipselex.arrays import Array, Image
from ellipselex.images.levels import in_bands

_MODES = {1: "L", 3: "RGB", 4: "CMYK"}
_LARGE_PIXELS = 2_000_000  # from this size, finding a profile's matrix pays
_LINEAR_WHITE = 2**16 - 1


def to_srgb(colours: Array, profile: bytes | None) -> Image:
    """Converts uint8 grey, RGB or CMYK (H, W, channels). RGB that needs no change is returned itself."""
    transform = _transform(profile, colours.shape[2]) if profile else None
    if transform is None and colours.shape[2] == 3:
        return colours
    rgb = np.empty((*colours.shape[:2], 3), dtype=np.uint8)
    converted: Callable[[Array], Image] = partial(_converted, transform=transform)
    if profile and colours.shape[2] == 3 and colours.size > 3 * _LARGE_PIXELS:
        converted = _by_matrix(profile, converted)

    def convert(rows: slice) -> None:
        rgb[rows] = converted(colours[rows])

    in_bands(convert, colours)
    return rgb


def precisely_to_srgb(colours: Array, profile: bytes, white: int) -> Image | None:
    """Converts grey or RGB of more than 8 bits, from 0 to `white`. None if the profile is unusable or changes nothing.

    Rounding to 8 bits first would lose the shadows of a linear profile.
    """
    import imagecodecs

    if _transform(profile, colours.shape[2]) is None:
        return None
    rgb, srgb = np.empty((*colours.shape[:2], 3), dtype=np.uint8), imagecodecs.cms_profile("srgb")

    def convert(rows: slice) -> None:
        signal = np.clip(np.nan_to_num(colours[rows].astype(np.float32, order="C") / white), 0, 1)
        signal, kind = (signal, "rgb") if colours.shape[2] == 3 else (signal[..., 0], "gray")
        rgb[rows] = imagecodecs.cms_transform(
            signal, profile, srgb, colorspace=kind, outcolorspace="rgb", outdtype="u1"
        )

    in_bands(convert, colours)
    return rgb


def _by_matrix(profile: bytes, general: Callable[[Array], Image]) -> Callable[[Array], Image]:
    """A camera's profile is three curves and a matrix, which OpenCV applies in a third of Little CMS's time.

    For any other profile, the results differ on a grid of colours, and this gives `general` back.
    """
    import imagecodecs

    def lights(of: bytes) -> Array:
        """The XYZ of red, green and blue alone, at each level: (3, 256, 3)."""
        ramps = np.eye(3, dtype=np.float32)[:, None] * np.linspace(0, 1, 256, dtype=np.float32)[:, None]
        return np.asarray(imagecodecs.cms_transform(ramps, of, xyz, colorspace="rgb", outcolorspace="xyz"))

    xyz = imagecodecs.cms_profile("xyz")
    try:
        own, srgb = lights(profile), lights(imagecodecs.cms_profile("srgb"))
    except imagecodecs.CmsError:
        return general
    matrix = np.linalg.solve(srgb[:, -1].T, own[:, -1].T)
    curves, srgb_curves = (each.sum(2) / np.maximum(each[:, -1:].sum(2), 1e-6) * _LINEAR_WHITE for each in (own, srgb))
    to_linear = np.rint(curves.T[None]).clip(0, _LINEAR_WHITE).astype(np.uint16, order="C")
    to_level = np.rint(np.interp(np.arange(_LINEAR_WHITE + 1), srgb_curves[0], np.arange(256))).astype(np.uint8)

    def quick(colours: Array) -> Image:
        linear: Array = cv2.transform(cv2.LUT(colours, to_linear), matrix)
        return to_level.take(linear, mode="wrap")  # the quickest mode; every index is in range

    probe = _grid(3, step=15)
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
