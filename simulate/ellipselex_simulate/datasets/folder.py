"""A folder with images/ and masks/, whose files match by name."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from ellipselex.errors import EllipselexError
from ellipselex.images import find_images
from ellipselex_simulate.datasets.base import EMPTY_MASK, MISSING_IMAGE, Dataset, LabelledImage, Target, UnusableError
from ellipselex_simulate.datasets.mask_files import COLOURED, read_mask

_ENDING = re.compile(r"[-_. ](masks?|labels?|seg|segmentation|gt)$")


def read_folder(root: Path, *, images: Path | None = None, keep_greys: bool = False) -> Dataset:
    """A black and white mask is one object. In a label image each value or colour but black is one.

    `keep_greys` says that areas of grey beside white are labels too, and not undecided pixels.
    """
    pictures, masks = _by_stem(images or root / "images"), _by_stem(root / "masks")
    found, shades, empty, skipped = [], [], [], Counter[str]()
    picture_of, unlabelled = _matcher(pictures), set(pictures.values())
    for stem, path in masks.items():
        try:
            if (picture := picture_of(stem)) is None:
                raise UnusableError(MISSING_IMAGE)
            unlabelled.discard(picture)
            labels, shade = read_mask(path, keep_greys=keep_greys)
            if not labels.any():
                empty.append(LabelledImage(stem, picture, ()))
                raise UnusableError(EMPTY_MASK)
        except UnusableError as reason:
            skipped[str(reason)] += 1
            continue
        labels = np.asfortranarray(labels)  # as run-length coding reads it
        targets = tuple(Target.of(str(value), "object", labels == value) for value in np.unique(labels[labels != 0]))
        found.append(LabelledImage(stem, picture, targets))
        shades.append(shade)
    if COLOURED in shades:
        found = list(map(_named_by_colour, found, shades))
    return Dataset(root.name, tuple(found), skipped, tuple(empty), by_value=True, unlabelled_images=len(unlabelled))


def _named_by_colour(image: LabelledImage, shade: int) -> LabelledImage:
    """Among masks in colour, grey and white are colours too, also in a mask that shows no other."""
    return replace(image, targets=tuple(replace(each, id=str(int(each.id) * shade)) for each in image.targets))


def _by_stem(folder: Path) -> dict[str, Path]:
    """The images below a folder, by their path without its suffix."""
    files: dict[str, Path] = {}
    for path in find_images(folder):
        stem = path.relative_to(folder).with_suffix("").as_posix()
        if files.setdefault(stem, path) != path:
            raise EllipselexError(f"{files[stem]} and {path.name} have the same name; remove or rename one")
    return files


def _matcher(pictures: dict[str, Path]) -> Callable[[str], Path | None]:
    """From a mask's stem to its picture. A loose match counts only if it fits just one."""
    loose: dict[str, list[Path]] = {}
    for stem, path in pictures.items():
        for name in (stem, stem + path.suffix):
            loose.setdefault(_plain(name), []).append(path)

    def picture_of(stem: str) -> Path | None:
        alike = loose.get(_plain(stem)) or loose.get(_ENDING.sub("", _plain(stem)), [])
        return pictures.get(stem) or (alike[0] if len(alike) == 1 else pictures.get(stem.removesuffix("_mask")))

    return picture_of


def _plain(name: str) -> str:
    """Windows and macOS heed no letter case, and macOS may store an accent as a letter of its own."""
    return unicodedata.normalize("NFC", name).casefold()
