"""The images that an output folder knows. An image is known by its upright pixels, and not by its name.

Decoding is slow, so two short cuts come first: the hash of the file, and the hash of the file without its metadata.
"""

import io
import itertools
import os
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

import msgspec
from PIL import Image as Pillow

from ellipselex.arrays import Shape
from ellipselex.coco.segmentations import (
    NoMaskError,
    code_of,
    declared_shape,
    geometry_of,
    geometry_of_code,
    outline_of,
)
from ellipselex.errors import EllipselexError
from ellipselex.files import Json, digest, is_file, stamp
from ellipselex.images import Picture, read_picture
from ellipselex.images.metadata import without_metadata
from ellipselex.images.orientation import SIDEWAYS, orientation_of, oriented
from ellipselex.run_lengths import from_rle
from ellipselex.store.catalogue import merged
from ellipselex.store.objects import StoredObject, distinct
from ellipselex.store.records import FilePlace, ImageChange, Revision, name_from, short_hash

METADATA_BYTES = 2**14  # a rating or some tags change a file's size by less
_EXIF_BYTES = 2**16  # the most that a JPEG file has, and so loses when it is stripped


def pixel_hash(picture: Picture) -> str:
    return picture.pixels_sha256[:24]


def bare_hash(content: bytes, orientation: int = 1) -> str:
    """Of a JPEG or PNG file without its metadata."""
    return f"{short_hash(content)}-{orientation}"


def unseen_key(place: FilePlace, entry: Json) -> str:
    """For a listed image whose pixels cannot be seen. It is the same in each folder that adopts the file."""
    return short_hash(ascii((os.path.normpath(place.name), place.size, declared_shape(entry))).encode())


class _Content(NamedTuple):
    hashes: list[str]
    shape: Shape | None = None  # upright
    orientation: int = 1
    bare_size: int = 0  # of a JPEG or PNG file without its metadata


class ImageFile:
    """What a file says about its image. It is read when first asked, and `hashes` is empty if it cannot be."""

    def __init__(self, path: Path) -> None:
        self.path, self.stamp = path, stamp(path) or ""
        self.size = int(self.stamp.partition("-")[0] or -1)

    @cached_property
    def content(self) -> _Content:
        """All that needs no decoding."""
        if is_file(self.path):
            with suppress(OSError, EllipselexError), self.path.open("rb") as file:
                content = file.read() if file.peek(2).startswith((b"\xff\xd8", b"\x89P")) else b""
                hashes = [sha256(content).hexdigest() if content else digest(self.path)]
                orientation, shape = orientation_of(self.path), None
                if bare := without_metadata(content) or b"":
                    hashes.append(bare_hash(bare, orientation))
                    with suppress(Exception), Pillow.open(io.BytesIO(bare)) as image:  # its errors are of every type
                        shape = image.size if orientation in SIDEWAYS else (image.height, image.width)
                return _Content(hashes, shape, orientation, len(bare))
        return _Content([])

    @cached_property
    def _decoded(self) -> _Content:
        with suppress(EllipselexError):
            picture = read_picture(self.path)
            return _Content([pixel_hash(picture)], (picture.pixels.shape[0], picture.pixels.shape[1]))
        return _Content([])

    def hashes(self, *, decode: bool = False) -> list[str]:
        """The short cuts, and the hash of the pixels if `decode` asks for it or it is already known."""
        return self.content.hashes + (self._decoded.hashes if decode or "_decoded" in vars(self) else [])

    @property
    def shape(self) -> Shape | None:
        """Upright, or None if the file is no image that we can read."""
        return self.content.shape or (self._decoded.shape if self.content.hashes else None)

    def fits(self, listed: Shape | None) -> bool:
        return fits(listed, self.shape, self.content.orientation)

    def place(self, folder: Path) -> FilePlace:
        name, file_hash = name_from(folder, self.path), "".join(self.content.hashes[:1])
        return FilePlace(name, self.path.as_posix(), self.stamp, self.size, file_hash, self.content.orientation)

    def change(self, key: str, folder: Path) -> ImageChange:
        """Records that the image with this key was found in this file."""
        return ImageChange(key, shape=self.shape, hashes=self.hashes(), place=self.place(folder))


class KnownImage:
    """An image after its changes, which come with their times. With no `hashes`, its pixels were never seen."""

    def __init__(self, history: list[tuple[str, ImageChange]], objects: list[StoredObject]) -> None:
        self.history, self.objects, changes = history, distinct(objects), [change for _, change in history]
        self.keys = list(dict.fromkeys(change.key for change in changes))  # the oldest first
        self.key, self.hashes = self.keys[0], {value for change in changes for value in change.hashes}
        latest = changes[::-1]
        self.places = list(dict.fromkeys(change.place for change in latest if change.place))
        self.shape = next((change.shape for change in latest if change.shape), None)
        self.license = next((change.license for change in latest if change.license), "")
        self.finished = next((change.finished for change in latest if change.finished is not None), False)
        self.cutouts = next((c.cutouts for c in latest if c.cutouts or (c.place and c.place.stamp)), [])
        self.listed_as = next((change.listed_as for change in changes if change.listed_as), "")
        self.split = next((change.split for change in changes if change.split), None)
        # If two folders each adopted it, the first one's fields hold, and anyone's edits hold over both.
        adoptions = [(at, change.entry) for at, change in reversed(history) if change.adopted]
        self.entries = adoptions + [(at, change.entry) for at, change in history if change.entry and not change.adopted]
        self.adopted, self.entry = bool(adoptions), merged(self.entries)
        # Its COCO entry may give the shape in which a sideways photograph is stored.
        self.listed_shape = declared_shape(self.entry) or self.shape

    @cached_property
    def numbers(self) -> dict[str, int]:
        """Each object's number. One that was imported, or whose number an older one has, takes a free one."""
        own = {each.first.number: each.id for each in reversed(self.objects) if each.first.number}
        free = (number for number in itertools.count(1) if number not in own)
        return {o.id: o.first.number if own.get(o.first.number) == o.id else next(free) for o in self.objects}

    def paths(self, folder: Path) -> list[Path]:
        return list(dict.fromkeys(path for place in self.places for path in place.paths(folder)))

    def last_path(self, folder: Path) -> Path:
        """Where it was last seen. Of a place's two paths, that is the one whose folder exists."""
        return max(self.places[0].paths(folder) or [folder], key=lambda path: os.path.isdir(path.parent))  # noqa: PTH112

    def unchanged_file(self, folder: Path) -> Path | None:
        """Its file, if that is in a known place and its stamp shows that it has not changed. Nothing is read."""
        places = (place for place in self.places if place.stamp)
        return next((path for place in places for path in place.paths(folder) if stamp(path) == place.stamp), None)

    def may_be_in(self, file: ImageFile) -> bool:
        """Whether a file fits an unseen image. If 0.3.0 noted its size, only the metadata may have changed that."""
        size, least = self.places[0].size, file.content.bare_size or file.size - METADATA_BYTES
        return file.fits(self.listed_shape) and (not size or least <= size <= file.size + _EXIF_BYTES)

    def redrawn(self, revision: Revision, target: Shape | None) -> Json:
        """A revision's annotation for a shape of this image, which may be a sideways photograph's other one."""
        annotation, shape = msgspec.json.decode(revision.annotation), revision.shape
        return annotation if shape in (target, (0, 0)) else annotation | self._turned(annotation, shape, target)

    def upright_geometry(self, revision: Revision) -> Json:
        """A revision's compressed run-length code for the upright pixels, with its area and box."""
        shape = revision.shape if all(revision.shape) else self.shape or (0, 0)
        geometry = geometry_of_code(code_of(outline_of(msgspec.json.decode(revision.annotation)), shape))
        size = tuple(geometry["segmentation"]["size"])
        return geometry if size == (self.shape or shape) else self._turned(geometry, size, self.shape)

    def _turned(self, annotation: Json, shape: Shape, target: Shape | None) -> Json:
        orientation = next((place.orientation for place in self.places if place.orientation in SIDEWAYS), None)
        if not orientation or shape[::-1] != target:
            raise NoMaskError("mask and image differ in size")
        mask = from_rle(code_of(outline_of(annotation), shape))
        return geometry_of(oriented(mask, orientation, back=shape == self.shape))


def fits(listed: Shape | None, upright: Shape | None, orientation: int) -> bool:
    """Whether the size that a COCO file lists for an image is its upright or its stored size."""
    return upright is not None and (listed in (None, upright) or (listed == upright[::-1] and orientation in SIDEWAYS))


def known_images(history: list[tuple[str, ImageChange]], objects: Iterable[StoredObject] = ()) -> list[KnownImage]:
    """Sorts changes and objects into images."""
    image_of, histories, contents = (
        _images_by_key([change for _, change in history]),
        defaultdict(list),
        defaultdict(list),
    )
    for at, change in history:
        histories[image_of[change.key]].append((at, change))
    for each in objects:
        contents[image_of.get(each.first.image)].append(each)
    images = (KnownImage(changes, contents[image]) for image, changes in histories.items())
    return [image for image in images if image.places]  # or the record that brought it has not arrived


def _images_by_key(changes: list[ImageChange]) -> dict[str, tuple[str, int]]:
    """Each key's picture, and which copy of it that is.

    Keys that share a hash, as two folders' keys may, are one picture. Those that one COCO file lists are its copies.
    """
    parents: dict[str, str] = {}

    def picture(name: str) -> str:
        while name in parents:
            name = parents[name]
        return name

    for change in changes:
        unseen = (
            [unseen_key(change.place, change.entry)] if change.place and change.adopted and not change.hashes else []
        )
        for value in *change.hashes, *unseen:
            if (own := picture(change.key)) != (other := picture(value)):
                parents[own] = other
    copies, listed = dict[str, int](), defaultdict[tuple[str, str], set[int]](set)
    for change in (change for change in changes if change.listed_in):
        taken = listed[picture(change.key), change.listed_in]
        taken.add(copies.setdefault(change.key, next(number for number in itertools.count() if number not in taken)))
    return {change.key: (picture(change.key), copies.get(change.key, 0)) for change in changes}


def images_root(paths: dict[KnownImage, Path | None], folder: Path) -> Path:
    """Where every `file_name` of our COCO export starts from: the adopted images' folder, or else the output folder."""
    listed = {image: path for image, path in paths.items() if image.listed_as}
    found = {image: path for image, path in listed.items() if path}
    roots = Counter(
        path.as_posix().removesuffix(image.listed_as)
        for image, path in (found or {image: image.last_path(folder) for image in listed}).items()
        if path.as_posix().endswith(f"/{image.listed_as}")
    )
    return Path(roots.most_common(1)[0][0]) if roots else folder
