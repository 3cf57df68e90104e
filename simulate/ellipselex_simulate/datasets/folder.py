"""A folder with images/ and masks/, whose files match by name."""

from collections import Counter
from pathlib import Path

import numpy as np
from PIL import Image as Pillow
from PIL import ImageOps

from ellipselex.arrays import Array
from ellipselex.errors import EllipselexError
from ellipselex.images import find_images
from ellipselex_simulate.datasets.base import EMPTY_MASK, MISSING_IMAGE, Dataset, LabelledImage, Target, UnusableError

GREY_AND_WHITE = "mask has areas of grey and of white, which may be objects or undecided pixels"
_STRAY_SHARE = 0.001  # so few coloured pixels in a grey mask are slips of the brush, and not objects


def read_folder(root: Path, *, images: Path | None = None, keep_greys: bool = False) -> Dataset:
    """A black and white mask is one object. In a label image each value or colour but black is one.

    `keep_greys` says that areas of grey beside white are labels too, and not undecided pixels.
    """
    pictures, masks = _by_stem(images or root / "images"), _by_stem(root / "masks")
    found, empty, skipped = [], [], Counter[str]()
    for stem, path in masks.items():
        try:
            picture = pictures.get(stem) or pictures.get(stem.removesuffix("_mask"))
            if picture is None:
                raise UnusableError(MISSING_IMAGE)
            labels = _labels(path, keep_greys)
            if not labels.any():
                empty.append(LabelledImage(stem, picture, ()))
                raise UnusableError(EMPTY_MASK)
        except UnusableError as reason:
            skipped[str(reason)] += 1
            continue
        values = np.unique(labels[labels != 0])
        targets = tuple(Target.of(str(value), "object", labels == value) for value in values)
        found.append(LabelledImage(stem, picture, targets))
    return Dataset(root.name, tuple(found), skipped, tuple(empty), by_value=True)


def _by_stem(folder: Path) -> dict[str, Path]:
    """The images below a folder, by their path without its suffix."""
    files: dict[str, Path] = {}
    for path in find_images(folder):
        stem = path.relative_to(folder).with_suffix("").as_posix()
        if files.setdefault(stem, path) != path:
            raise EllipselexError(f"{files[stem]} and {path.name} have the same name; remove or rename one")
    return files


def _labels(path: Path, keep_greys: bool) -> Array:
    try:
        with Pillow.open(path) as opened:
            upright = ImageOps.exif_transpose(opened)
            lossy, deep = opened.format == "JPEG", opened.mode.startswith(("I", "F"))
            pixels = np.asarray(upright if deep else upright.convert("RGBA"))
    except (OSError, ValueError, Pillow.DecompressionBombError) as error:
        raise UnusableError("mask unreadable") from error
    if deep:
        return _grey_labels(pixels, white=65535 if pixels.dtype.kind != "f" else 1, keep_greys=keep_greys)
    red, green, blue, alpha = np.moveaxis(pixels.astype(np.int32), -1, 0)
    if lossy:
        return (np.maximum.reduce([red, green, blue]) > 127).astype(np.uint8)
    if alpha.min() <= 127:  # a cut-out, or paint on a clear layer
        return (alpha > 127).astype(np.uint8)
    colours = red << 16 | green << 8 | blue
    if np.count_nonzero((red != green) | (red != blue)) <= _STRAY_SHARE * np.count_nonzero(colours):
        return _grey_labels((red + green + blue) // 3, white=255, keep_greys=keep_greys)
    if len(np.unique(colours)) > 2 * len(_flat_values(colours)) + 8:
        raise UnusableError("mask has blended colours; save it without smoothing")
    return colours


def _grey_labels(grey: Array, *, white: int, keep_greys: bool) -> Array:
    """Levels that fill areas are labels, while those met only along an edge are that edge's smoothing."""
    if grey.max() != white:
        return grey
    if len(_flat_values(grey)) <= 1:
        return (grey > white / 2) * np.int32(white if keep_greys else 1)
    if keep_greys:
        return grey
    raise UnusableError(GREY_AND_WHITE)


def _flat_values(labels: Array) -> Array:
    from scipy import ndimage

    flat = ndimage.minimum_filter(labels, 5) == ndimage.maximum_filter(labels, 5)
    return np.unique(labels[flat & (labels != 0)])
