"""What an export reads: the images and objects that there are now, with their files and their ids."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ellipselex.coco.image_files import file_name
from ellipselex.coco.segmentations import NoMaskError
from ellipselex.file_names import folded
from ellipselex.files import Json, is_file
from ellipselex.images.orientation import SIDEWAYS
from ellipselex.store.catalogue import Catalogue
from ellipselex.store.images import ImageFile, KnownImage, images_root, known_images
from ellipselex.store.index import Index
from ellipselex.store.layout import TAG
from ellipselex.store.objects import StoredObject
from ellipselex.store.records import name_from
from ellipselex.store.relinking import relink


@dataclass(eq=False)
class ExportImage:
    known: KnownImage
    path: Path | None  # a file that is checked to hold its pixels
    objects: list[StoredObject]  # without the removed ones
    id: int = 0
    entry: Json = field(default_factory=dict)  # for a COCO file
    is_replaced: bool = False  # its file is missing, and another picture has its name

    @cached_property
    def is_sideways(self) -> bool:
        return any(place.orientation in SIDEWAYS for place in self.known.places)

    def upright_annotations(self, left_out: Counter[str]) -> Iterator[tuple[StoredObject, Json]]:
        """Its objects, with their annotations for the upright pixels."""
        for each in self.objects:
            try:
                yield each, self.known.redrawn(each.drawn, self.known.shape)
            except NoMaskError as reason:
                left_out[str(reason)] += 1


class Snapshot:
    """Ids that are given here go into the catalogue's record, which the caller adds."""

    def __init__(self, index: Index, images_folder: Path | None = None) -> None:
        self.objects = index.objects()  # first, so that an object saved meanwhile cannot lack its image or its id
        self.folder, self.catalogue = index.folder, Catalogue(index.catalogue_records(), index.new_record())
        self.known = known_images(index.image_changes(), self.objects)
        paths, has_moved = relink(index, self.known, images_folder)
        if has_moved:  # and the new hashes may have joined some
            self.known = known_images(index.image_changes(), self.objects)
        images = [
            ExportImage(
                known,
                next(filter(None, map(paths.get, known.keys)), None),
                [each for each in known.objects if not each.removed],
            )
            for known in self.known
        ]
        self.images = [image for image in images if image.objects or image.known.adopted or image.known.finished]
        image_of = {each: image for image in images for each in image.objects}
        self.present = {each: image_of[each] for each in self.objects if each in image_of}  # oldest first
        self.root = images_root({image.known: image.path for image in images}, self.folder)
        is_any_missing = not all(image.path for image in images)
        renamed = {i.path for i in images if is_any_missing and i.path not in i.known.places[-1].paths(self.folder)}
        for image in self.images:
            self._describe(image, renamed)
        catalogue = self.catalogue
        listed = [key for key in catalogue.entries["categories"] if key not in catalogue.renamed]
        keys = dict.fromkeys([*listed, *catalogue.ids["categories"], *[each.category for each in self.present]])
        self.categories = {key: catalogue.category(key) for key in keys}
        self.annotation_ids = catalogue.ids["annotations"]
        for each in (each for each in self.present if each.id not in self.annotation_ids):
            catalogue.id_of("annotations", each.id)

    def _describe(self, image: ExportImage, renamed: set[Path | None]) -> None:
        """Sets its id and entry. `renamed` has the files that known images were moved to."""
        known, entry = image.known, dict(image.known.entry)
        image.id = int(self.catalogue.id_of("images", *known.keys))
        path = image.path or known.last_path(self.folder)
        name, listed = name_from(self.root, path), file_name(entry)
        # A name in another letter case, or a path from the labeller's machine, still leads to it.
        leads_there = folded(name) in (folded(listed.as_posix()), folded(listed.name))
        if known.listed_as and ((name == known.listed_as and leads_there) or not known.hashes):
            name = entry.get("file_name", name)
        elif known.adopted and name != entry.get("file_name"):
            entry["original_file_name"] = entry.get("original_file_name", entry.get("file_name"))
        image.entry = {"id": 0, "file_name": ""} | entry | {"id": image.id, "file_name": name}
        # A photograph that was listed on its side may have been stored upright since.
        if known.shape and (known.listed_shape == known.shape or known.places[0].orientation == 1):
            image.entry |= {"width": known.shape[1], "height": known.shape[0]}
        if not known.adopted:
            image.entry |= {"sha256": next((each.sha256 for each in known.places if each.sha256), ""), TAG: known.key}
        if known.license:
            image.entry["license"] = self.catalogue.id_of("licenses", known.license)
        if not image.path:
            named = Path(os.path.normpath(self.root / file_name(image.entry).as_posix()))
            is_other = known.hashes or 0 < known.places[0].size != ImageFile(named).size
            image.is_replaced = is_file(named) if is_other else named in renamed
