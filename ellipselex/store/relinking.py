"""Finds the files that hold the known images now, and the known image that an open picture is."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np
from PIL import Image as Pillow

from ellipselex.errors import EllipselexError
from ellipselex.file_names import folded
from ellipselex.files import entries_of, renamed_folders
from ellipselex.images import Picture, read_picture
from ellipselex.images.finding import files_below
from ellipselex.images.formats import IMAGE_SUFFIXES
from ellipselex.store.images import METADATA_BYTES, ImageFile, KnownImage, pixel_hash
from ellipselex.store.index import Index
from ellipselex.store.layout import SUB_FOLDERS
from ellipselex.store.objects import by_age
from ellipselex.store.records import FilePlace, ImageChange, name_from

_MOST_FOLDERS = 2000  # to look into, beside and below the known ones
_FILES: WeakKeyDictionary[Picture, ImageFile] = WeakKeyDictionary()


def recognise(index: Index, picture: Picture) -> tuple[KnownImage, list[ImageChange]]:
    """The image that an open picture is, and the changes that would record what is new about its place and hashes."""
    shape, folder, key = (picture.pixels.shape[0], picture.pixels.shape[1]), index.folder, pixel_hash(picture)
    hashes, place, path = [key], None, picture.path
    if path:
        file = _FILES.setdefault(picture, ImageFile(path))
        if file.hashes()[:1] == [picture.file_sha256]:
            hashes, place = [key, *file.hashes()], file.place(folder)
        else:  # the file has changed since the picture was read
            hashes, place = [key, picture.file_sha256 or key], FilePlace(name_from(folder, path), path.as_posix())
    found = index.images(hashes, name=path.name if path else "")
    alike, same = [image for image in found if not image.hashes.isdisjoint(hashes)], list[KnownImage]()
    # Those that share a hash are copies, each with its own objects. Only this picture shows that the others are one.
    for image in sorted(alike, key=lambda image: path not in image.paths(folder)):
        same += [image] if all(image.hashes.isdisjoint(other.hashes) for other in same) else []
    if path and (unproven := [image for image in found if image not in alike and (image.cutouts or not image.hashes)]):
        files = _Search(unproven, dict.fromkeys(same, path), folder, opened=path).run()
        same += [image for image, file in files.items() if file.path == path]
    changes = [ImageChange(each, hashes, place, shape) for each in [image.key for image in same] or [key]]
    history = [*(each for image in same for each in image.history), ("", changes[0])]
    is_new = any(not image.hashes.issuperset(hashes) or place not in (None, *image.places) for image in same)
    objects = sorted((each for image in same for each in image.objects), key=by_age)
    return KnownImage(history, objects), changes if is_new else []


def relink(index: Index, images: list[KnownImage], named: Path | None = None) -> tuple[dict[str, Path], bool]:
    """Gives the file of each image that can be found, by key, and says whether it has recorded new places.

    It looks among the known files, in their folders and beside those, and anywhere below a `named` folder.
    """
    folder = index.folder
    paths = {image: path for image in images if (path := image.unchanged_file(folder))}
    files = {image: ImageFile(path) for image, path in paths.items() if _has_new_name(image, path, folder)}
    if missing := [image for image in images if image not in paths]:
        files |= _Search(missing, paths, folder, named=named).run()
    if files:
        index.add(index.new_record(file.change(image.key, folder) for image, file in files.items()))
    paths |= {image: file.path for image, file in files.items()}
    return {key: path for image, path in paths.items() for key in image.keys}, bool(files)


def _has_new_name(image: KnownImage, path: Path, folder: Path) -> bool:
    """Whether the output folder or the file has moved, so that only one of a place's two ways leads there."""
    return all(place.paths(folder) != [path] or not place.path for place in image.places)


class _Search:
    """Tries the likeliest files and the quickest hashes first. An image whose pixels were never seen comes last."""

    def __init__(
        self,
        missing: list[KnownImage],
        present: dict[KnownImage, Path],
        folder: Path,
        *,
        named: Path | None = None,
        opened: Path | None = None,
    ) -> None:
        self._missing = {image: image.paths(folder) for image in missing}  # with the places where they have been
        self._holders = {path: image for image, path in present.items()}
        self._found: dict[KnownImage, ImageFile] = {}
        self._folder, self._file = folder, cache(ImageFile)
        self._named = dict.fromkeys(files_below(named, _is_image) if named else ())
        self._opened = [opened] if opened else []

    def run(self) -> dict[KnownImage, ImageFile]:
        self._match(own := [path for paths in self._missing.values() for path in paths])
        if not self._missing:
            return self._found
        nearby = {path: self._file(path).size for path in (*self._opened, *self._named, *self._nearby())}
        names = {folded(image.last_path(self._folder).name) for image in self._missing}
        sizes = {at.size // METADATA_BYTES + d for each in self._missing for at in each.places for d in (-1, 0, 1)}
        self._match(namesakes := [path for path in nearby if folded(path.name) in names])
        self._match(path for path, size in nearby.items() if path in self._named or size // METADATA_BYTES in sizes)
        self._match([*own, *namesakes, *self._named], decode=True)
        for *_, image, path in sorted(self._guesses(nearby), key=lambda guess: guess[:2]):
            if image in self._missing and self._may_hold(path, image):
                self._take(image, path)
        return self._found

    def _take(self, image: KnownImage, path: Path) -> None:
        self._found[image] = self._file(path)
        self._holders.setdefault(path, image)
        del self._missing[image]

    def _match(self, paths: Iterable[Path], *, decode: bool = False) -> None:
        """Gives each missing image a file with one of its hashes, and its own file if several have."""
        shapes = {image.shape for image in self._missing if image.hashes}

        def hashes(file: ImageFile) -> list[str]:
            return file.hashes(decode=decode and file.shape in shapes)

        files = [self._file(path) for path in dict.fromkeys(paths if shapes else ()) if path not in self._holders]
        by_hash = defaultdict(list)
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            for file, values in zip(files, pool.map(hashes, files), strict=True):
                for value in values:
                    by_hash[value].append(file.path)
        pairs = [(image, path) for image in self._missing for value in sorted(image.hashes) for path in by_hash[value]]
        for image, path in sorted(pairs, key=lambda pair: pair[1] not in self._missing[pair[0]]):
            if image in self._missing and path not in self._holders:
                self._take(image, path)

    def _guesses(self, nearby: dict[Path, int]) -> Iterator[tuple[int, int, KnownImage, Path]]:
        """The files that may hold an image for which no hash can tell, with two numbers that sort the likeliest first.

        They go by its place, its name, and its file's size, which 0.3.0 noted. A mere namesake is another picture,
        unless someone has named its folder or no folder is known.
        """
        by_name, by_size = defaultdict(list), defaultdict[int, list[Path]](list)
        for path, size in nearby.items():
            by_name[folded(path.name)].append(path)
            by_size[size] += [] if path in self._holders else [path]
        names = {image: folded(image.last_path(self._folder).name) for image in self._missing}
        rivals = Counter(names.values())
        for image, own in self._missing.items():
            namesakes, place = by_name[names[image]], image.places[0]
            pointed_to = [path for path in namesakes if path in self._named or not place.path]
            ranks = [[*own, *namesakes]] if image.cutouts else []
            if not image.hashes:
                ranks = [
                    [path for path in own if self._file(path).size == place.size],
                    [path for path in namesakes if nearby[path] == place.size],
                    by_size[place.size] if len(by_size[place.size]) == 1 else [],
                    own,
                    [path for path in pointed_to if folded(path.as_posix()).endswith(folded(f"/{image.listed_as}"))],
                    pointed_to if len(pointed_to) == rivals[names[image]] == 1 else [],
                ]
            yield from ((rank, -len(image.listed_as), image, path) for rank, each in enumerate(ranks) for path in each)

    def _may_hold(self, path: Path, image: KnownImage) -> bool:
        """Whether nothing that was stored tells against the file."""
        if image.cutouts:
            return _shows(path, [self._folder / name for name in image.cutouts])
        # Another image's file is this one's too only if both began there, and not if that one was renamed to it.
        holder = self._holders.get(path)
        is_free = not holder or all(path in each.places[-1].paths(self._folder) for each in (holder, image))
        return is_free and image.may_be_in(self._file(path))

    def _nearby(self) -> Iterator[Path]:
        """The images in the known folders, in their sub-folders, and in the folders beside them."""
        emptied = dict.fromkeys(path.parent for paths in self._missing.values() for path in paths)
        near = [each for folder in emptied for each in entries_of(folder) if os.path.isdir(each)]  # noqa: PTH112
        # Beside a folder that holds the output folder are other projects, or other people's homes.
        near += [each for at in emptied if not self._folder.is_relative_to(at) for each in renamed_folders(at)]
        ours = {self._folder / name for name in SUB_FOLDERS}
        near = [each for each in near if each not in ours][:_MOST_FOLDERS]
        for folder in dict.fromkeys([*emptied, *(path.parent for path in self._holders), *near]):
            yield from filter(_is_image, entries_of(folder))


def _shows(path: Path, cutouts: list[Path]) -> bool:
    """Whether a picture has the very pixels of these cut-outs."""
    with suppress(EllipselexError, OSError, IndexError, ValueError):
        pixels, layers = read_picture(path).own_colours, [np.asarray(Pillow.open(each)) for each in cutouts]
        return all(np.array_equal(pixels[rgba[..., 3] > 0], rgba[rgba[..., 3] > 0][:, :3]) for rgba in layers)
    return False


def _is_image(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES
