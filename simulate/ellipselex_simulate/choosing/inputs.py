"""The images to work on, with their label maps: from a VOC folder, or named one by one."""

import os
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ellipselex.arrays import Array
from ellipselex.choosing.labels import VOC_CLASSES, class_map
from ellipselex.errors import EllipselexError, unknown
from ellipselex.files import explained, shown
from ellipselex.images import IMAGE_SUFFIXES, find_images, read_picture
from ellipselex.label_maps import LABEL_SUFFIXES

CLASS_NAMES = "class_names.txt"


class Item(NamedTuple):
    name: str  # its predictions are NAME.png
    image: Path
    truth: Path | None
    pool: dict[str, Path]

    def label_maps(self, classes: Sequence[str]) -> list[Array]:
        """The truth, if it has one, and then the pool's. Reading them checks every file."""
        height, width = read_picture(self.image).pixels.shape[:2]
        paths = filter(None, (self.truth, *self.pool.values()))
        return [class_map(path, classes, (height, width), self.image) for path in paths]


class _Folder:
    """Files by their names with no suffix, however their accents are encoded."""

    def __init__(self, path: Path, what: str, suffixes: frozenset[str]) -> None:
        self._path, self._what = path, what
        self._files: dict[str, list[Path]] = {}
        for file in sorted(path.rglob("*")):
            if file.suffix.lower() in suffixes:
                self._files.setdefault(_key(_name(file, path)), []).append(file)

    def get(self, name: str) -> Path | None:
        files = self._files.get(_key(name), [])
        if len(files) > 1:
            raise EllipselexError(f"both {shown(files[0])} and {files[1].name} could be the {self._what} of {name!r}")
        return files[0] if files else None

    def need(self, name: str) -> Path:
        if found := self.get(name):
            return found
        if not self._path.is_dir():
            raise EllipselexError(f"there is no folder {shown(self._path)}")
        raise EllipselexError(f"{shown(self._path)} has no {self._what} of {name!r}")


def voc_items(root: Path, split: str, pool: Mapping[str, Path], *, labelled: bool) -> list[Item]:
    """The images of a list. Unless they must be `labelled`, any may lack its truth."""
    lists = {path.stem: path for path in sorted((root / "ImageSets" / "Segmentation").glob("*.txt"))}
    if not lists:
        raise EllipselexError(f"{shown(root)} is not a VOC folder: it has no lists in ImageSets/Segmentation")
    if split not in lists:
        raise unknown(f"list of {shown(root)}", split, lists)
    images = _Folder(root / "JPEGImages", "image", IMAGE_SUFFIXES)
    truths = _Folder(root / "SegmentationClass", "label map", LABEL_SUFFIXES)
    folders, items = _folders(pool), []
    for name in dict.fromkeys(map(_key, _lines(lists[split]))):
        image, truth = images.need(name), truths.need(name) if labelled else truths.get(name)
        items.append(Item(name, image, truth, {member: folder.need(name) for member, folder in folders.items()}))
    if not items:
        raise EllipselexError(f"{shown(lists[split])} lists no image")
    return items


def voc_classes(root: Path) -> Sequence[str]:
    """VOC's own, unless the folder names others, one a line, as labelme writes them."""
    return _lines(root / CLASS_NAMES) if (root / CLASS_NAMES).exists() else VOC_CLASSES


def named_items(paths: Iterable[Path], pool: Mapping[str, Path], *, passed_over: Path) -> list[Item]:
    """Each is named by its path below the folder that holds them all."""
    skipped = [folder.resolve() for folder in (passed_over, *pool.values())]
    images = [Path(os.path.abspath(path)) for path in find_images(paths)]  # noqa: PTH100, as links keep their names
    images = [path for path in images if not any(map(path.resolve().is_relative_to, skipped))]
    if not images:
        raise EllipselexError("the images named are all predictions or label maps of the pool")
    if len({path.anchor for path in images}) > 1:
        raise EllipselexError("the images must be on one drive")
    root, folders = Path(os.path.commonpath([path.parent for path in images])), _folders(pool)
    items: dict[str, Item] = {}
    for image in images:
        name = _name(image, root)
        item = Item(name, image, None, {member: folder.need(name) for member, folder in folders.items()})
        if (first := items.setdefault(_key(name).casefold(), item)) is not item:
            raise EllipselexError(f"{shown(first.image)} and {shown(image)} would both be written as {name}.png")
    return list(items.values())


def _folders(pool: Mapping[str, Path]) -> dict[str, _Folder]:
    return {member: _Folder(Path(path), "label map", LABEL_SUFFIXES) for member, path in pool.items()}


def _name(file: Path, root: Path) -> str:
    return file.relative_to(root).with_suffix("").as_posix()


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name)


def _lines(path: Path) -> list[str]:
    try:
        with explained("read", path):
            lines = path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeError as error:
        raise EllipselexError(f"{shown(path)} is not UTF-8 text; save it as that") from error
    return [line.strip() for line in lines if line.strip()]
