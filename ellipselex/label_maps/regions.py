"""A label image as regions: all pixels with one label are one, and nothing is smoothed away."""

import io
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from ellipselex.arrays import Array
from ellipselex.errors import EllipselexError
from ellipselex.files import shown, write_atomically
from ellipselex.images.writing import png
from ellipselex.label_maps.arrays import as_label_map
from ellipselex.label_maps.decoding import LabelImage, as_digits, read_label_image, read_label_images, reading

LabelSource: TypeAlias = str | PathLike[str] | Array
LabelSources: TypeAlias = LabelSource | Iterable[LabelSource]


def read_label_maps(path: str | PathLike[str]) -> list[Array]:
    """Each (H, W) map of whole numbers in a file. Only a `.mat` file can hold more than one.

    Grey levels and a palette's indices are kept. A colour's label is R + 256 G + 65536 B, as in COCO's panoptic files.
    """
    images = read_label_images(Path(path))
    with reading(Path(path)):
        return list(map(regions_of, images))


def read_label_map(path: str | PathLike[str]) -> Array:
    """The map in a file that holds just one."""
    image = read_label_image(Path(path))
    with reading(Path(path)):
        return regions_of(image)


def regions_of(image: LabelImage) -> Array:
    if image.lossy:
        raise EllipselexError(f"it is a {image.lossy}, whose compression changes labels; save label maps as PNG")
    if image.numbers is not None:
        labels = as_label_map(image.numbers)
    else:
        assert image.colours is not None
        labels = as_digits(image.colours[..., ::-1])
    if image.painted is None or image.palette:
        return labels
    # What is transparent is one region, whatever colours it hides. Paint that is black needs another label.
    return np.where(image.painted, np.where(labels == 0, labels.max().item() + np.int64(1), labels), 0)


def as_label_maps(sources: LabelSources) -> list[Array]:
    """The label maps of one image, from one array or file or from several."""
    single = isinstance(sources, str | PathLike) or getattr(sources, "ndim", 3) != 3
    if isinstance(sources, np.ndarray) and sources.shape[2:] in ((3,), (4,)):
        raise EllipselexError("the array looks like a colour image; give label maps of shape (H, W) in a list")
    listed: Iterable[Any] = sources if isinstance(sources, Iterable) and not single else [sources]
    maps: list[Array] = []
    sizes: dict[str, str] = {}
    for source in listed:
        is_file = isinstance(source, str | PathLike)
        for labels in read_label_maps(source) if is_file else [as_label_map(source)]:
            maps.append(labels)
            name = shown(Path(source)) if is_file else f"map {len(maps)}"
            sizes.setdefault(f"{labels.shape[1]} x {labels.shape[0]}", name)
        if len(sizes) > 1:
            both = " and ".join(f"{name} has {size} pixels" for size, name in sizes.items())
            raise EllipselexError(f"the label maps differ in size: {both}")
    return maps


def write_label_map(path: Path, labels: Array) -> None:
    """As `.npy`, or as a grey `.png` of 8 or 16 bits."""
    content = io.BytesIO()
    if path.suffix.lower() == ".npy":
        np.save(content, labels)
    elif path.suffix.lower() != ".png":
        raise EllipselexError(f"cannot write {shown(path)}: a label map's name must end in .png or .npy")
    elif labels.min() < 0 or labels.max() > 65_535:
        raise EllipselexError(f"cannot write {shown(path)}: a PNG holds labels from 0 to 65535; use .npy")
    else:
        content.write(png(labels.astype(np.uint8 if labels.max() < 256 else np.uint16)))
    write_atomically(path, content.getvalue())
