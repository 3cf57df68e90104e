"""A painted or exported mask as labels. Unlike a label map, it may be smoothed, compressed or cut out."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image as Pillow
from PIL import ImageOps, UnidentifiedImageError

from ellipselex.arrays import Array, Mask
from ellipselex.errors import EllipselexError
from ellipselex.label_maps import read_label_map
from ellipselex_simulate.datasets.base import UnusableError

GREY_AND_WHITE = "mask has areas of grey and of white, which may be objects or undecided pixels"
COLOURED, _GREY, _WHITE = 1, 0x010101, 0xFFFFFF
_STRAY_SHARE = 0.001  # so few coloured pixels in a grey mask are slips of the brush, and not objects
_JPEG_NOISE = 32  # levels


class MaskFile(NamedTuple):
    labels: Array  # 0 is the background
    shade: int  # a label times this is its colour, as 0xRRGGBB


def read_mask(path: Path, *, keep_greys: bool) -> MaskFile:
    try:
        pixels, lossy = _decoded(path)
    except (OSError, ValueError, SyntaxError, EllipselexError, Pillow.DecompressionBombError) as error:
        raise UnusableError("mask unreadable") from error
    if pixels.ndim == 2:
        return _of_numbers(pixels, keep_greys)
    if lossy:
        brightness = pixels[..., :3].max(2)
        if 0 < brightness.max() < _JPEG_NOISE:
            raise UnusableError("mask's labels are spoilt by JPEG; save it as PNG")
        return MaskFile((brightness > brightness.max() / 2).view(np.uint8), _WHITE)
    red, green, blue, alpha = np.moveaxis(pixels.astype(np.int32), -1, 0)
    colours = red << 16 | green << 8 | blue
    if not (painted := alpha > alpha.max() / 2).all():
        return _of_layer(colours, painted, keep_greys)
    if np.count_nonzero((red != green) | (red != blue)) <= _STRAY_SHARE * np.count_nonzero(colours):
        return _of_greys((red + green + blue) // 3, 255, keep_greys)
    if len(np.unique(colours)) > 2 * len(_flat_values(colours)) + 8:
        raise UnusableError("mask has blended colours; save it without smoothing")
    return MaskFile(colours, COLOURED)


def _decoded(path: Path) -> tuple[Array, bool]:
    """Upright numbers (H, W) or RGBA, and whether the format is lossy."""
    with suppress(UnidentifiedImageError), Pillow.open(path) as opened:  # it knows no TIFF of 64 bits
        if opened.mode == "F":
            return np.nan_to_num(np.asarray(ImageOps.exif_transpose(opened))), False
        # It would give ImageJ's masks as they are shown, which is often with 255 as black.
        if not (opened.mode.startswith("I") or (opened.format == "TIFF" and opened.mode in ("1", "L"))):
            return np.asarray(ImageOps.exif_transpose(opened).convert("RGBA")), opened.format == "JPEG"
    return read_label_map(path), False


def _of_numbers(values: Array, keep_greys: bool) -> MaskFile:
    if values.min() < 0:
        raise UnusableError("mask has negative values, which may be background or undecided pixels")
    if values.dtype.kind != "f" or not (values % 1).any():
        return _of_greys(values.astype(np.int64), 255 if values.max() <= 255 else 65535, keep_greys)
    if values.max() != 1:
        raise UnusableError("mask holds fractions; save it with whole numbers")
    return _of_greys(np.rint(values * 255).astype(np.int32), 255, keep_greys)


def _of_layer(colours: Array, painted: Mask, keep_greys: bool) -> MaskFile:
    """Paint on a clear layer, where black is paint too, or else a cut-out."""
    paint = np.where(painted, np.maximum(colours, 1), 0)
    shown = np.unique(paint[painted])
    if shown.tolist() in ([], [1], [_WHITE]) or len(shown) > 2 * len(_flat_values(paint)) + 2:
        return MaskFile(painted.view(np.uint8), _WHITE)
    if not (shown % _GREY).any():
        return _of_greys(paint // _GREY, 255, keep_greys)
    return MaskFile(paint, COLOURED)


def _of_greys(grey: Array, white: int, keep_greys: bool) -> MaskFile:
    if grey.max() != white:
        return MaskFile(grey, _GREY)
    if _has_grey_labels(grey, white):
        if keep_greys:
            return MaskFile(grey, _GREY)
        raise UnusableError(GREY_AND_WHITE)
    bright = (grey > white / 2).astype(np.int32)
    return MaskFile(bright * white, _GREY) if keep_greys else MaskFile(bright, _WHITE)


def _has_grey_labels(grey: Array, white: int) -> bool:
    """Levels that fill areas are labels, while those met only along an edge are that edge's smoothing."""
    if not (levels := np.unique(grey[(grey != 0) & (grey != white)])).size:
        return False
    if (near := np.minimum(levels, white - levels)).max() < _JPEG_NOISE and (near != levels).any():
        return False  # once a JPEG: all is nearly black or nearly white
    return bool(_flat_values(np.where(grey == white, 0, grey)).size)


def _flat_values(labels: Array) -> Array:
    from scipy import ndimage

    flat = ndimage.minimum_filter(labels, 5) == ndimage.maximum_filter(labels, 5)
    return np.unique(labels[flat & (labels != 0)])
