"""Matches the images that a COCO file lists with their files, and with the images that the output folder knows."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from ellipselex.coco.image_files import ImageFinder, file_name
from ellipselex.coco.segmentations import box_of, declared_shape
from ellipselex.file_names import folded, safe_stem
from ellipselex.files import Json, is_file
from ellipselex.store.images import ImageFile, KnownImage, fits
from ellipselex.store.layout import TAG


@dataclass(eq=False)
class ListedImage:
    """An image as a COCO file lists it."""

    entry: Json
    annotations: dict[int, Json]  # by their position in the file
    path: Path = Path()  # of its file, or where its name leads
    file: ImageFile | None = None
    image: KnownImage | None = None

    @property
    def tag(self) -> str | None:
        return tag if isinstance(tag := self.entry.get(TAG), str) and tag.isascii() and tag.isprintable() else None

    @property
    def fitting_file(self) -> ImageFile | None:
        """Its file, unless that is damaged or of another size."""
        shape, file = declared_shape(self.entry), self.file
        if not (file and file.fits(shape)):
            return None
        # Some tools note the stored size of a sideways photograph, and yet draw on the upright one.
        boxes = filter(None, map(box_of, self.annotations.values()))
        fit = shape in (None, file.shape) or not any(b[2] > 1.05 * shape[1] or b[3] > 1.05 * shape[0] for b in boxes)
        return file if fit else None


def find_files(listed: list[ListedImage], roots: Sequence[Path]) -> Path:
    """Gives each image its file, if it is in one of the `roots`, and gives the root that holds most of them."""
    entries = [each.entry for each in listed]
    # With names like day1/a.jpg, someone who means to work on that day names the folder `day1`.
    folders = {file_name(entry).parent.as_posix() + "/" for entry in entries}
    ways = {above: roots[0].relative_to(above).as_posix() + "/" for above in roots[0].parents}
    roots = [*roots, *(above for above, way in ways.items() if any(name.startswith(way) for name in folders))]
    sample = [file_name(entry).as_posix() for entry in entries[:: len(entries) // 50 + 1]]
    root = max(roots, key=lambda root: sum(is_file(root / name) for name in sample))
    find = ImageFinder(entries, [root, *roots])
    for each in listed:
        each.file = ImageFile(path.parent.resolve() / path.name) if (path := find(each.entry)) else None
        each.path = each.file.path if each.file else Path(os.path.normpath(root / file_name(each.entry).as_posix()))
    return root


class ImageMatcher:
    """Sets `ListedImage.image`, where it is a known one.

    Args:
        images: The known images.
        export_ids: Their ids in our exports, which are part of the names of the exported copies.
        folder: The output folder.
        agreement: Counts how many of a listed image's annotations are objects of a known image.
    """

    def __init__(
        self,
        images: list[KnownImage],
        export_ids: dict[str, int | str],
        folder: Path,
        agreement: Callable[[ListedImage, KnownImage], int],
    ) -> None:
        self._agreement, self._taken = agreement, dict[KnownImage, ListedImage]()
        self._by_sign: dict[object, list[KnownImage]] = defaultdict(list)
        self._first_paths = {path for image in images for path in image.places[-1].paths(folder)}
        for image in images:
            paths, numbers = image.paths(folder), [export_ids[key] for key in image.keys if key in export_ids]
            stamps = [place.stamp for place in image.places if place.stamp]
            names = [("name", folded(path.name)) for path in (*paths, file_name(image.entry))]
            copies = [("copy", f"{safe_stem(path.stem)}-{number}") for path in paths for number in numbers]
            for sign in {*image.keys, *image.hashes, *paths, *stamps, *names, *copies}:
                self._by_sign[sign].append(image)

    def having(self, *signs: object) -> list[KnownImage]:
        """The known images with one of these keys, hashes, paths, stamps or names."""
        return [image for sign in signs for image in self._by_sign.get(sign, ())]

    def run(self, listed: list[ListedImage], *, is_ours: bool) -> None:
        """`is_ours` says that the file is our export, come back, so that a name alone is enough."""
        # Someone may have copied an entry with its tag for another image, so those that have its name go first.
        for each in sorted(listed, key=lambda each: not any(each.tag in at.keys for at in self._namesakes(each))):
            if each.tag:
                self._take(each, self.having(each.tag, str(each.entry.get("sha256"))))
                if not each.image and self.having(each.tag):
                    del each.entry[TAG]
        # One that still has a tag and a hash is another folder's, and names its own pixels.
        rest = [each for each in listed if not (each.image or (each.tag and "sha256" in each.entry))]
        files = (each.file for each in rest if each.file and not self.having(each.file.stamp))
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(lambda file: file.shape, files))
        # Of several files with an image's pixels, the one in which it was first seen keeps it.
        for each in sorted(rest, key=lambda each: each.path not in self._first_paths):
            self._take(each, self._candidates(each, is_ours))

    def _candidates(self, listed: ListedImage, is_ours: bool) -> list[KnownImage]:
        """The file that has the listed name now may not be the one that had it then. The annotations show which."""
        name, file = file_name(listed.entry), listed.file
        was_here, namesakes = self._free(listed, self.having(listed.path)), self._free(listed, self._namesakes(listed))
        if file:
            is_here = self._free(listed, self.having(file.stamp) or self.having(*file.hashes(decode=bool(namesakes))))
            is_here.sort(key=lambda image: image not in was_here)
            namesakes = [image for image in namesakes if not image.hashes and file_name(image.entry) == name]
            likeliest = is_here or [image for image in namesakes if image in was_here or not listed.annotations]
        else:
            likeliest = was_here or (namesakes if is_ours and len(namesakes) == 1 else [])
        copied = self._free(listed, self.having(("copy", name.stem)))
        rivals = list(dict.fromkeys([*likeliest[:1], *was_here, *copied, *namesakes]))
        counts = {image: self._agreement(listed, image) for image in rivals} if rivals != likeliest[:1] else {}
        return [max(counts, key=counts.__getitem__)] if any(counts.values()) else likeliest

    def _namesakes(self, listed: ListedImage) -> list[KnownImage]:
        return self.having(("name", folded(file_name(listed.entry).name)))

    def _free(self, listed: ListedImage, images: Iterable[KnownImage]) -> list[KnownImage]:
        """Those that fit, and that no other entry has, unless that names the same file or another of its keys."""
        shape = declared_shape(listed.entry)
        return [
            image
            for image in images
            if (other := self._taken.get(image)) is None
            or (listed.file and listed.path == other.path)
            or (listed.tag in image.keys and listed.tag != other.tag)
            if shape == image.listed_shape or fits(shape, image.shape, image.places[0].orientation)
        ]

    def _take(self, listed: ListedImage, images: list[KnownImage]) -> None:
        if free := self._free(listed, images):
            listed.image, self._taken[free[0]] = free[0], listed
