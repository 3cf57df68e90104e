"""Reads a label image as objects on a black or transparent background. It may be smoothed, compressed or a cut-out.

Pixels under half as opaque as the most opaque are background.
"""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from ellipselex.arrays import Array, Mask
from ellipselex.errors import EllipselexError
from ellipselex.label_maps.arrays import values_in
from ellipselex.label_maps.decoding import GREY, WHITE, LabelImage, read_label_image, reading
from ellipselex.label_maps.regions import regions_of

GREY_AND_WHITE = "mask has areas of grey and of white, which may be objects or undecided pixels"
COLOURED = 1  # the `shade` of objects whose labels are their colours
_STRAY_SHARE = 0.001  # so few coloured pixels in a grey mask are slips of the brush, and not objects
_PHOTOGRAPH_SHARE = 0.9  # blended colours that cover more of an image are no strokes
_MIDTONE_SHARE = 0.25  # a compressed mask has midtones only along its edges
_JPEG_NOISE = 32  # the most grey levels by which JPEG changes a flat area


class AmbiguousMaskError(EllipselexError):
    """A mask is ambiguous. The message is a few words, by which data sets count the masks that they skip."""


class Objects(NamedTuple):
    """The objects in a mask."""

    labels: Array  # 0 is the background
    shade: int  # a label times this is its colour, as 0xRRGGBB


def read_mask(path: Path) -> Mask:
    """Reads all the objects or strokes in a file as one mask."""
    image = read_label_image(path)
    with reading(path):
        try:
            return objects_of(image, keep_greys=True).labels != 0
        except AmbiguousMaskError:  # such as smoothed strokes of several colours
            if image.lossy:
                raise
            if (mask := regions_of(image) != 0).mean() > _PHOTOGRAPH_SHARE:
                raise EllipselexError("it has no black or clear background, and looks like a photograph") from None
            return mask


def objects_of(image: LabelImage, *, keep_greys: bool = False) -> Objects:
    """Numbers the objects in a mask. Grey areas beside white are ambiguous, unless `keep_greys` makes them labels."""
    numbers = image.numbers
    if numbers is not None and _labels_are_numbers(image, numbers):
        return _of_numbers(numbers, keep_greys)
    colours = image.packed()
    if image.solid is not None:
        return _of_layer(colours, image.solid, keep_greys)
    red, green, blue = ((colours >> shift).astype(np.uint8) for shift in (16, 8, 0))
    if image.lossy:
        brightness = np.maximum(np.maximum(red, green), blue)
        if 0 < brightness.max() < _JPEG_NOISE:
            raise AmbiguousMaskError(f"mask's labels are spoilt by {image.lossy}; save it as PNG")
        if cv2.inRange(brightness, brightness.max() / 4, brightness.max() * 0.75).mean() > 255 * _MIDTONE_SHARE:
            raise AmbiguousMaskError("mask is not black and white, and looks like a photograph")
        return Objects((brightness > brightness.max() / 2).view(np.uint8), WHITE)
    if np.count_nonzero((red != green) | (red != blue)) <= _STRAY_SHARE * np.count_nonzero(colours):
        return _of_greys((red.astype(np.uint16) + green + blue) // 3, 255, keep_greys)
    if (shown := len(values_in(colours))) > 8 and shown > 2 * len(_flat_values(colours)) + 8:
        raise AmbiguousMaskError("mask has blended colours; save it without smoothing")
    return Objects(colours, COLOURED)


def _labels_are_numbers(image: LabelImage, numbers: Array) -> bool:
    """Whether the stored numbers are the labels. A palette's colours are instead, unless repeated or all black."""
    if image.palette is None:
        return image.solid is None and not image.lossy
    if 0 not in image.palette or (image.palette[0] and (image.solid is None or image.solid[numbers == 0].any())):
        return False
    others = [colour for index, colour in image.palette.items() if index]
    return len(set(others)) < len(others) or not any(image.palette.values())


def _of_numbers(values: Array, keep_greys: bool) -> Objects:
    if values.dtype.kind == "f":
        values = np.nan_to_num(values.astype(np.float64), posinf=0.5)
    if values.min() < 0:
        raise AmbiguousMaskError("mask has negative values, which may be background or undecided pixels")
    if values.dtype.kind != "f" or not (values % 1).any():
        whole = values if values.dtype == np.uint8 else values.astype(np.int64)
        return _of_greys(whole, 255 if values.max() <= 255 else 65535, keep_greys)
    if values.max() != 1:
        raise AmbiguousMaskError("mask holds fractions; save it with whole numbers")
    return _of_greys(np.rint(values * 255).astype(np.uint8), 255, keep_greys)


def _of_layer(colours: Array, painted: Mask, keep_greys: bool) -> Objects:
    """The objects on a transparent layer: one for each flat colour, black included, or just one in a cut-out."""
    paint = np.where(painted, np.maximum(colours, 1), 0)
    shown = values_in(paint[painted])
    if shown.tolist() in ([], [1], [WHITE]) or len(shown) > 2 * len(_flat_values(paint)) + 2:
        return Objects(painted.view(np.uint8), WHITE)
    if not (shown % GREY).any():
        return _of_greys(paint // GREY, 255, keep_greys)
    return Objects(paint, COLOURED)


def _of_greys(grey: Array, white: int, keep_greys: bool) -> Objects:
    """One object for each grey level, or just one if the mask is black and white with smoothed edges."""
    if grey.max() != white:
        return Objects(grey, GREY)
    if _has_grey_labels(grey, white):
        if keep_greys:
            return Objects(grey, GREY)
        raise AmbiguousMaskError(GREY_AND_WHITE)
    bright = (grey > white // 2).astype(grey.dtype)
    return Objects(bright * white, GREY) if keep_greys else Objects(bright, WHITE)


def _has_grey_labels(grey: Array, white: int) -> bool:
    """Whether any grey level fills an area. Levels found only along an edge come from smoothing it."""
    if not (levels := np.unique(grey[(grey != 0) & (grey != white)])).size:
        return False
    if (near := np.minimum(levels, white - levels)).max() < _JPEG_NOISE and (near != levels).any():
        return False  # it was once a JPEG: every pixel is nearly black or nearly white
    return bool(_flat_values(np.where(grey == white, 0, grey)).size)


def _flat_values(labels: Array) -> Array:
    """The labels other than 0 that fill a square of 5 x 5 pixels somewhere."""
    from scipy import ndimage

    flat = ndimage.minimum_filter(labels, 5) == ndimage.maximum_filter(labels, 5)
    return values_in(labels[flat & (labels != 0)])
