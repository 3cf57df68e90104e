"""Imports a COCO file as one record. It is the one way in, for another tool's file and for our edited export alike."""

import json
import os
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path

from ellipselex.arrays import Shape
from ellipselex.coco import documents as coco
from ellipselex.coco.image_files import file_name, folders_within, usual_folders
from ellipselex.coco.segmentations import area_of, declared_shape
from ellipselex.errors import EllipselexError
from ellipselex.files import Json, shown, stamp, write_atomically
from ellipselex.memory import collector_paused
from ellipselex.store.annotation_matching import Existing, Incoming, match, revise
from ellipselex.store.catalogue import Catalogue, new_fields, without
from ellipselex.store.image_matching import ImageMatcher, ListedImage, find_files
from ellipselex.store.images import KnownImage, images_root, known_images, unseen_key
from ellipselex.store.index import Index
from ellipselex.store.layout import ANNOTATIONS, KEPT, TAG
from ellipselex.store.objects import NOT_STORED, StoredObject
from ellipselex.store.records import (
    FilePlace,
    ImageChange,
    Revision,
    Source,
    encode_annotation,
    later,
    name_from,
    short_hash,
)

_NAMED = 3  # absent objects in a message


def keep_copy(folder: Path, content: bytes) -> Path:
    """Keeps an `annotations.json` that the next export will replace."""
    write_atomically(kept := folder / f"annotations.kept-{short_hash(content, 12)}.json", content)
    return kept


def import_edits(index: Index, images: Path | None = None) -> None:
    """Imports `annotations.json`, unless an export wrote it. While a record is damaged, even that may hold more."""
    if (seen := stamp(path := index.folder / ANNOTATIONS)) and (index.damaged or not index.has_seen(seen)):
        if content := coco.content_of(path):
            import_file(index, path, content, images)
        index.note_seen(seen)


@collector_paused()
def import_file(index: Index, source: Path, content: bytes, images: Path | None, *, remove_absent: bool = False) -> int:
    """Records what a COCO file adds or changes, warns of what it leaves out, and gives the number of new objects."""
    in_place, digest = source == index.folder / ANNOTATIONS, short_hash(content)
    with index.changing() as record:
        catalogue = Catalogue(index.catalogue_records(), record)
        record.files = [f"imported {digest}"]
        if images:  # another folder may have images that were missing before
            record.files.append(f"imported {digest} {short_hash(os.fsencode(images))}")
        is_our_own = in_place and f"exported {digest}" in catalogue.files and not index.damaged
        if (is_our_own or record.files[-1] in catalogue.files) and not remove_absent:
            return 0
        document = coco.read(source, needs=() if in_place else ("images", "annotations"), content=content)
        try:
            return CocoImport(index, document, catalogue).run(source, content, images, lambda _: remove_absent)
        except UnicodeEncodeError as error:
            raise coco.NotCocoError(f"{shown(source)} has text that is not valid Unicode; save it as UTF-8") from error


class CocoImport:
    """Fills the catalogue's new record with what a COCO document adds to the output folder."""

    def __init__(self, index: Index, document: Json, catalogue: Catalogue) -> None:
        self._index, self._document, self._catalogue, self._record = index, document, catalogue, catalogue.record
        tag = document["info"].get(TAG)
        self._is_export = isinstance(tag, dict)  # it stems from our export, and the tool kept our fields
        self._exported_at = str(tag.get("saved_at", "")) if isinstance(tag, dict) else ""
        self._objects: dict[str, StoredObject] = {}  # those that the folder has
        self._matched: set[str] = set()
        self._remarks = Counter[str]()
        extras = without(document, *coco.SECTIONS, "info", "licenses")
        for key, fields in ("info", without(document["info"], TAG)), ("extras", extras):
            catalogue.change("document", key, new_fields(fields, catalogue.entries["document"][key], self._exported_at))
        self._license_keys = {coco.id_text(entry.get("id")): self._license(entry) for entry in document["licenses"]}
        used = (entry.get("category_id") for entry in document["annotations"])
        uses = Counter(coco.id_text(number) for number in used if number is not None)
        entries = {coco.id_text(entry.get("id")): entry for entry in document["categories"]}
        entries |= {text: {"id": coco.whole_number(text), "name": text} for text in uses if text not in entries}
        self._category_keys = catalogue.category_keys(entries, uses)
        self._categories = {self._category_keys[text]: entry for text, entry in entries.items()}

    def run(
        self,
        source: Path,
        content: bytes,
        images: Path | None,
        is_deleted: Callable[[StoredObject], bool],
        *,
        all_ids_count: bool = False,
    ) -> int:
        """Compares the document with the folder, and saves. An object that it lacks is removed if it `is_deleted`.

        In our edited export a category may take the id of one that no object has any longer, or with `all_ids_count`
        of any that is not listed.
        """
        folder, revisions = self._index.folder, self._record.revisions
        absent = self._compare(source, images)
        relabelled = {revision.id: revision.category for revision in revisions if revision.category}
        in_use = {relabelled.get(each.id, each.category) for each in self._objects.values() if not each.removed}
        removed = {each: image for each, image in absent.items() if is_deleted(each)}
        revisions += [Revision(o.id, o.first.image, later(o.saved_at, 1), "edited", removed=True) for o in removed]
        remarks, copy = [f"{what}: {count:,}" for what, count in self._remarks.items() if count], source
        if source == folder / ANNOTATIONS:
            copy = keep_copy(folder / KEPT if self._is_export and not (remarks or absent) else folder, content)
        self.save((set() if all_ids_count else in_use) if self._is_export else None)
        if removed:
            remarks.append(f"{_listing(removed, folder)}. Removed, they can still be brought back")
        if staying := {each: image for each, image in absent.items() if each not in removed}:
            remedy = f"to remove them, export with --remove-absent --annotations {shown(copy)}"
            remarks.append(f"{_listing(staying, folder)}. They stay; {remedy}")
        if remarks:
            self._index.warn(f"{shown(source)} has {'; '.join(remarks)}")
        return sum(revision.first for revision in revisions)

    def add_image(self, change: ImageChange, entry: Json) -> None:
        change.entry, change.adopted = self._catalogue.numbered("images", change.key, entry), True
        change.listed_in = self._record.at
        change.license = self._license_keys.get(coco.id_text(entry.get("license")), "")
        self._record.images.append(change)

    def add_object(self, position: int, name: str, image: str, new: Incoming, source: Source) -> None:
        fields = without(self._catalogue.numbered("annotations", name, new.fields), *NOT_STORED)
        fields.setdefault("iscrowd", 0)
        if "area" not in fields and (area := area_of(fields)) is not None:
            fields["area"] = area
        revision = Revision(name, image, self._record.at, source, first=True, position=position)
        revision.category, revision.origin = new.category, short_hash(new.text + new.category.encode(), 12)
        revision.annotation, revision.shape = encode_annotation(fields), new.shape
        self._record.revisions.append(revision)

    def incoming(self, annotation: Json, shape: Shape) -> Incoming:
        number = annotation.get("category_id")
        category = coco.DEFAULT_LABEL if number is None else self._category_keys[coco.id_text(number)]
        return Incoming(annotation, shape, category)

    def save(self, categories_in_use: set[str] | None = None) -> None:
        self._catalogue.take_categories(self._categories, self._exported_at, categories_in_use)
        self._index.add(self._record)

    def _license(self, entry: Json) -> str:
        """Takes in a licence, and gives its key."""
        key = short_hash(json.dumps(without(entry, "id", "original_id"), sort_keys=True).encode(), 12)
        if key not in self._catalogue.entries["licenses"]:
            self._catalogue.change("licenses", key, self._catalogue.numbered("licenses", key, entry))
        return key

    def _compare(self, source: Path, images: Path | None) -> dict[StoredObject, KnownImage]:
        """Takes in the images and annotations, and gives the objects that the document lacks."""
        folder, by_image = self._index.folder, defaultdict[str, dict[int, Json]](dict)
        for position, annotation in enumerate(self._document["annotations"]):
            by_image[coco.id_text(annotation.get("image_id"))][position] = annotation
        entries = {coco.id_text(entry.get("id")): entry for entry in self._document["images"]}
        listed = [ListedImage(entry, by_image.pop(text, {})) for text, entry in entries.items()]
        self._remarks["annotations left out as their image is not listed"] = sum(map(len, by_image.values()))

        in_place, self._objects = source == folder / ANNOTATIONS, {each.id: each for each in self._index.objects()}
        known = known_images(self._index.image_changes(), self._objects.values())
        our_root = images_root({image: image.unchanged_file(folder) for image in known}, folder)
        roots = folders_within(images, source) if images else usual_folders(source, self._document)
        root = find_files(listed, [our_root, *roots] if in_place else roots)
        matcher = ImageMatcher(known, self._catalogue.ids["images"], folder, self._agreement)
        matcher.run(listed, is_ours=in_place or self._is_export)
        if not in_place:
            self._check_found(listed, source, root)

        has_root, has_new = any(each.file for each in listed), not all(each.image for each in listed)
        keeps_names = root == our_root or not self._catalogue.ids["images"] or not has_root
        used_ids = set(self._objects)
        # The known images come first, so that a further file with the pixels of one of them counts as the copy.
        for each in sorted(listed, key=lambda each: not each.image):
            if each.image:
                change = self._take_known(each, each.image, matcher, is_listed=has_new)
            else:
                change = self._take_new(each, root, has_root=has_root, keeps_name=keeps_names)
            self._take_annotations(each, change, used_ids)

        if not (in_place or self._is_export):
            changed = {revision.id for revision in self._record.revisions if not revision.first}
            self._remarks["changes to saved objects, which are taken"] = len(changed)
            # It speaks only of the images that it lists, and another labeller's file, which shares no object, of none.
            known = [each.image for each in listed if each.image and self._matched]
        return {
            each: image
            for image in known
            for each in image.objects
            if each.id not in self._matched and not each.removed
            if each.saved_at <= self._exported_at or not self._exported_at
        }

    def _check_found(self, listed: list[ListedImage], source: Path, root: Path) -> None:
        missing = sum(not (each.file or each.image) for each in listed)
        if listed and missing == len(listed):
            example = file_name(listed[0].entry).as_posix()
            raise EllipselexError(f"none of the images of {shown(source)}, such as {example!r}, is in {shown(root)}")
        self._remarks[f"images that are not in {shown(root)}"] = missing

    def _take_known(
        self, listed: ListedImage, image: KnownImage, known: ImageMatcher, *, is_listed: bool
    ) -> ImageChange:
        """Takes the edits to an image's entry, and its place if the file there is the image's."""
        change, folder = ImageChange(image.key), self._index.folder
        if not image.unchanged_file(folder) and (file := listed.fitting_file):
            owners = known.having(*file.hashes(decode=True))
            if image in owners or (not (image.hashes or owners) and image.may_be_in(file)):
                change = file.change(image.key, folder)
        ours = (
            "id",
            "file_name",
            "width",
            "height",
            "original_file_name",
            "license",
            *[TAG, "sha256"] * bool(listed.tag),
        )
        change.entry = new_fields(without(listed.entry, *ours), image.entries, self._exported_at)
        change.listed_in = self._record.at if is_listed else ""
        self._record.images += [change] if change != ImageChange(image.key) else []
        return change

    def _take_new(self, listed: ListedImage, root: Path, *, has_root: bool, keeps_name: bool) -> ImageChange:
        folder, entry, name = self._index.folder, listed.entry, name_from(root, listed.path)
        path = listed.path if has_root else folder / file_name(entry).as_posix()
        place = FilePlace(name_from(folder, path), path.as_posix() if has_root else "")
        if listed.tag and isinstance(file_hash := entry.get("sha256"), str) and file_hash.isascii():
            change = ImageChange(listed.tag, [listed.tag, file_hash], place, declared_shape(entry))
        elif file := listed.fitting_file:
            change = file.change(short_hash(ascii((file.content.hashes[-1], name)).encode()), folder)
        else:
            change = ImageChange(unseen_key(place, entry), place=place)
        change.listed_as = (name if listed.file else file_name(entry).as_posix()) if keeps_name else ""
        self.add_image(change, without(entry, TAG, "sha256") if listed.tag else entry)
        reason = "images that are damaged or not of the listed size, whose objects are exported but not shown"
        self._remarks[reason] += bool(listed.file and not change.hashes)
        return change

    def _pairs(self, listed: ListedImage, image: KnownImage | None, shape: Shape) -> dict[Incoming, Existing | None]:
        incoming = [self.incoming(annotation, shape) for annotation in listed.annotations.values()]
        if not (image and incoming):
            return dict.fromkeys(incoming)
        existing = [Existing(o, self._catalogue.ids["annotations"].get(o.id), image, shape) for o in image.objects]
        return dict.fromkeys(incoming) | match(incoming, existing, self._objects, ids_are_ours=self._is_export)

    def _agreement(self, listed: ListedImage, image: KnownImage) -> int:
        pairs = self._pairs(listed, image, declared_shape(listed.entry) or image.listed_shape or (0, 0))
        return sum(bool(old and (new.tag or new.label in old.labels)) for new, old in pairs.items())

    def _take_annotations(self, listed: ListedImage, change: ImageChange, used_ids: set[str]) -> None:
        shape = declared_shape(listed.entry) or change.shape or (listed.image and listed.image.listed_shape) or (0, 0)
        pairs = self._pairs(listed, listed.image, shape).items()
        for position, (new, old) in zip(listed.annotations, pairs, strict=True):
            if old:
                self._matched.add(old.stored.id)
                self._record.revisions += revise(
                    old, new, self._remarks, self._exported_at if self._is_export else None
                )
                continue
            # An id that follows from the annotation is the same on each computer that imports it.
            name = new.tag or short_hash(change.key.encode() + new.text, 12)
            while name in used_ids:
                name = short_hash(name.encode(), 12)
            used_ids.add(name)
            self.add_object(position, name, change.key, new, "edited" if new.tag or self._is_export else "adopted")


def _listing(absent: dict[StoredObject, KnownImage], folder: Path) -> str:
    names = [f"{each.label!r} in {image.last_path(folder).name!r}" for each, image in [*absent.items()][:_NAMED]]
    return f"saved objects absent: {len(absent):,} ({', '.join(names)}{', ...' * (len(absent) > _NAMED)})"
