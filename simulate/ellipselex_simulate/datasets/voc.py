"""The objects of PASCAL VOC's segmentation task (Everingham et al.)."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image as Pillow

from ellipselex.arrays import Array
from ellipselex.choosing.labels import VOC_CLASSES
from ellipselex.choosing.scoring import VOID
from ellipselex.errors import unknown
from ellipselex.images import IMAGE_SUFFIXES
from ellipselex_simulate.datasets.base import MISSING_IMAGE, Dataset, LabelledImage, Target, UnusableError


def read_voc(root: Path, *, split: str = "val") -> Dataset:
    lists = {path.stem: path for path in sorted((root / "ImageSets" / "Segmentation").glob("*.txt"))}
    if split not in lists:
        raise unknown(f"split of {root}", split, lists or ["(ImageSets/Segmentation has no lists)"])
    found, empty, skipped, names = [], [], Counter[str](), _class_names(root)
    listed = lists[split].read_text(encoding="utf-8-sig", errors="replace").splitlines()
    pictures = {path.stem: path for path in (root / "JPEGImages").glob("*") if path.suffix.lower() in IMAGE_SUFFIXES}
    for name in dict.fromkeys(filter(None, map(str.strip, listed))):
        try:
            objects, classes = (_indices(root / f"Segmentation{kind}" / f"{name}.png") for kind in ("Object", "Class"))
            if objects.shape != classes.shape:
                raise UnusableError("object and class masks differ in size")
        except UnusableError as reason:
            skipped[str(reason)] += 1
            continue
        targets = tuple(
            Target.of(str(value), _class_name(classes[objects == value], names), objects == value)
            for value in np.setdiff1d(objects, (0, VOID))
        )
        usual = root / "JPEGImages" / f"{name}.jpg"
        picture = usual if usual.is_file() else pictures.get(name, usual)
        if not picture.is_file():
            skipped[MISSING_IMAGE] += len(targets)
        elif targets:
            found.append(LabelledImage(name, picture, targets, Target.of("void", "void", objects == VOID)))
        elif not classes.any():
            empty.append(LabelledImage(name, picture, ()))
    return Dataset(f"{root.name} {split}", tuple(found), skipped, tuple(empty))


def _indices(path: Path) -> Array:
    try:
        with Pillow.open(path) as opened:
            if opened.mode not in ("P", "L"):
                raise UnusableError("mask saved in colour and not with a palette")
            return np.asarray(opened)
    except (OSError, Pillow.DecompressionBombError) as error:
        raise UnusableError("mask missing or unreadable") from error


def _class_names(root: Path) -> Sequence[str]:
    """VOC's own, unless the folder lists others as labelme or CVAT do."""
    for file in ("class_names.txt", "labelmap.txt"):
        if (root / file).is_file():
            lines = (root / file).read_text(encoding="utf-8-sig", errors="replace").splitlines()
            names = (line.partition(":")[0].strip() for line in lines if not line.startswith("#"))
            return [name for name in names if name not in ("", "__ignore__")]
    return VOC_CLASSES


def _class_name(indices: Array, names: Sequence[str]) -> str:
    index = int(np.bincount(indices).argmax())
    return names[index] if index < len(names) else str(index)
