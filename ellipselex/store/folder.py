"""`Store`: saves objects in an output folder, which several threads, processes and computers may share."""

import dataclasses
import os
import re
import threading
import unicodedata
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Self

from ellipselex import files
from ellipselex.arrays import Mask
from ellipselex.base_scene import BaseScene
from ellipselex.coco import documents as coco
from ellipselex.coco.segmentations import NoMaskError, geometry_of
from ellipselex.errors import EllipselexError, unknown
from ellipselex.file_names import safe_stem
from ellipselex.files import explained, shown, write_atomically
from ellipselex.images.writing import png
from ellipselex.masks import as_mask
from ellipselex.store import exports, layout
from ellipselex.store.coco_import import import_edits, import_file
from ellipselex.store.cutouts import Pngs, is_whole_png, move_files
from ellipselex.store.draft import Draft
from ellipselex.store.export_process import export_in_child
from ellipselex.store.images import ImageFile, KnownImage
from ellipselex.store.index import Index
from ellipselex.store.location import FolderLocation
from ellipselex.store.migration import migrate
from ellipselex.store.objects import SavedObject, StoredObject, file_names, label_of, object_after
from ellipselex.store.records import ImageChange, Record, Revision, encode_annotation, new_id, now
from ellipselex.store.relinking import recognise

if TYPE_CHECKING:  # they bring in every decoder, which an export does not need
    from ellipselex.log import Log
    from ellipselex.selection import Selection


class StoreWarning(UserWarning):
    """The work goes on, but a file in the output folder needs a look."""


class Store:
    """An output folder. Its records are the truth, and every export is made from them.

    Args:
        folder: The folder, which is made if it is missing.

    Attributes:
        notice: The text of the latest `StoreWarning`, or None.
    """

    def __init__(self, folder: str | PathLike[str]) -> None:
        self.notice: str | None = None
        self._location = FolderLocation(Path(folder))
        self._index, self._pngs = Index(self._location, self._warn), Pngs()
        self._draft = Draft(self.folder / layout.DRAFT, self._warn)
        self._checked: str | None = None  # the stamp of `annotations.json` when it was last looked at

    @property
    def folder(self) -> Path:
        """The output folder. If it is renamed while it is open, this follows it."""
        return self._location.path

    @property
    def draft(self) -> Draft:
        """The work in progress."""
        self._draft.path = self.folder / layout.DRAFT
        return self._draft

    @contextmanager
    def claim(self) -> Iterator[Self]:
        """Keeps a second instance from claiming the folder and its draft. Anyone may still save and export."""
        busy = f"another EllipseLex is working in {shown(self.folder)}; close it, or choose another output folder"
        with self._location.lock("claim", busy):
            for folder in self.folder, self.folder / layout.RECORDS:
                files.clear_abandoned(folder)
            self._index.refresh(thorough=True)
            yield self

    def prepare(self, scene: BaseScene, mask: Mask) -> None:
        """Encodes the PNGs of a full-size mask ahead, as on another thread, so that its `save` is quick."""
        if (mask := as_mask(mask, "the mask", scene.full_shape, scene.full_shape)).any():
            self._pngs(scene.picture, mask)

    def save(
        self, selection: "Selection", label: str | None = None, replaces: SavedObject | None = None
    ) -> SavedObject:
        """Saves a selection's mask, cut-out and log.

        Args:
            selection: Its mask must not be empty.
            label: Left out, a new object is called "object", and one that is replaced keeps its label.
            replaces: An object of the same image. It keeps its id, and its earlier files stay.

        Returns:
            The new object, or the next revision of the one that it replaces.
        """
        return self.save_mask(selection.scene, selection.mask(full_size=True), label, replaces, log=selection.log)

    def save_mask(
        self,
        scene: BaseScene,
        mask: Mask,
        label: str | None = None,
        replaces: SavedObject | None = None,
        *,
        log: "Log | None" = None,
        pngs: bool = True,
    ) -> SavedObject:
        """As `save`, for a mask of the image's full size that came about in any other way.

        Without `pngs`, it is quick, and leaves the mask's and the cut-out's files to `complete` or the next export.
        """
        label = None if label is None else _checked(label)
        if not (mask := as_mask(mask, "the mask", scene.full_shape, scene.full_shape)).any():
            raise EllipselexError("there is nothing to save: the mask is empty")
        contents = (self._pngs(scene.picture, mask) if pngs else {}) | ({"log": log.dumps().encode()} if log else {})
        self._update()
        for folder in () if pngs else (self.folder / layout.MASKS, self.folder / layout.CUTOUTS):
            with explained("write to", folder):  # now, while the caller can still try again
                folder.mkdir(exist_ok=True)
            files.check_writable(folder)
        with self._index.changing() as record:
            image, fields = self._enter_image(scene, record), {"iscrowd": 0}
            if old := next((each for each in image.objects if replaces and each.id == replaces.id), None):
                category = None if label in (None, old.label) else label
                revision = Revision(old.id, old.first.image, now(after=old.saved_at), category=category, removed=False)
                fields, number, count = old.fields, image.numbers[old.id], old.revision + 1
            elif not replaces:
                number, count = max(image.numbers.values(), default=0) + 1, 1
                revision = Revision(new_id(), image.key, now(), first=True, number=number)
                revision.category = label or coco.DEFAULT_LABEL
            elif replaces.folder != self.folder or self._index.find(replaces.id):
                raise EllipselexError(f"the object to replace is not one of this image's in {shown(self.folder)}")
            else:  # its records went with the folder, and this one joins them when the two are copied together
                number, count = replaces.number, replaces.revision + 1
                revision = Revision(replaces.id, image.key, now(replaces.saved_at), category=label or replaces.label)
            revision.annotation, revision.shape = encode_annotation(fields | geometry_of(mask)), scene.full_shape
            revision.stem = f"{safe_stem(scene.path.stem if scene.path else 'array')}-{number}-{revision.id}-v{count}"
            # The revision exists from the moment that its record does, so that comes last.
            record.revisions, names = [revision], file_names(revision.stem)
            with files.written_or_none({self.folder / names[kind]: contents[kind] for kind in contents}):
                self._index.write(record)
        return self._saved(image, object_after([*(old.history if old else []), revision]), number)

    def complete(self, scene: BaseScene, saved: SavedObject, mask: Mask) -> SavedObject:
        """Gives a revision that was saved without PNGs its finished outline, `mask`, and its files, and returns it.

        The revision keeps its number, and whatever has been done to the object since still holds.
        """
        if not (mask := as_mask(mask, "the mask", scene.full_shape, scene.full_shape)).any():
            mask = saved.mask()
        contents, geometry, stem = self._pngs(scene.picture, mask), geometry_of(mask), saved.mask_path.stem
        self._update()
        if geometry["segmentation"] != saved.geometry["segmentation"]:
            with self._index.changing() as record:  # first, since an export can make the files from it
                _, stored = self._find(saved)
                fields = [each for each in stored.versions() if each.drawn.stem == stem][-1].fields
                revision = Revision(stored.id, stored.first.image, now(stored.saved_at), stem=stem, completes=True)
                revision.annotation, revision.shape = encode_annotation(fields | geometry), scene.full_shape
                record.revisions = [revision]
                self._index.write(record)
        for kind, name in file_names(stem, log=False).items():
            with explained("write", path := self.folder / name):
                if is_whole_png(path) and not files.holds(path, contents[kind]):  # an export's, perhaps retouched
                    write_atomically(self.folder / layout.KEPT / f"{stem}-{kind}.png", path.read_bytes())
            write_atomically(path, contents[kind])
        with self._index.changing():
            if self._find(saved)[1].removed:
                move_files(self.folder, [stem], removed=True)
        return dataclasses.replace(saved, geometry=geometry)

    def relabel(self, saved: SavedObject, label: str) -> SavedObject:
        """Gives an object another label, and returns its next revision."""
        return self._revise(saved, category=_checked(label))

    def remove(self, saved: SavedObject) -> SavedObject:
        """Takes an object out of `objects`, the exports and the folders of masks, and returns its next revision."""
        return self._revise(saved, removed=True)

    def restore(self, saved: SavedObject) -> SavedObject:
        """Brings back a removed object, and returns its next revision."""
        return self._revise(saved, removed=False)

    def finish(self, scene: BaseScene) -> None:
        """Records that an image has no further objects. With none at all, exports may then use it as background."""
        self._update()
        with self._index.changing() as record:
            self._enter_image(scene, record)
            record.images[0].finished = True
            self._index.write(record)

    def is_finished(self, scene: BaseScene) -> bool:
        """Whether `finish` was called for an image, and none of its objects has been removed since."""
        return self._image(scene).finished

    def objects(self, scene: BaseScene, *, removed: bool = False) -> list[SavedObject]:
        """The newest revision of each object in an image, by number; or of each `removed` one."""
        image, objects, left_out = self._image(scene), [], Counter[str]()
        for each in (each for each in image.objects if each.removed == removed):
            try:
                objects.append(self._saved(image, each, image.numbers[each.id]))
            except NoMaskError as reason:
                left_out[str(reason)] += 1
        if reasons := "; ".join(f"{reason}: {count}" for reason, count in left_out.items()):
            name = shown(Path(scene.path.name if scene.path else "the array"))
            self._warn(f"some objects of {name} are exported but cannot be shown ({reasons})")
        return sorted(objects, key=lambda saved: saved.number)

    def revisions(self, saved: SavedObject) -> list[SavedObject]:
        """Every revision of an object, oldest first. Give `save_mask` an earlier one's mask to bring that back."""
        self._update()
        image, stored = self._find(saved)
        return [self._saved(image, each, saved.number) for each in stored.versions() if each.is_whole]

    def image_paths(self, object_id: str) -> list[Path]:
        """Where an object's image has been seen, the latest place first. The files may have gone or changed since."""
        self._update()
        return found[0].paths(self.folder) if (found := self._index.find(object_id)) else []

    def labels(self) -> list[str]:
        """The labels that some object has: the most recently used first, then those of adopted files by frequency."""
        self._update()
        return list(dict.fromkeys(map(label_of, self._index.categories_in_use())))

    def adopt(
        self,
        coco_file: str | PathLike[str],
        images_folder: str | PathLike[str] | None = None,
        *,
        remove_absent: bool = False,
    ) -> int:
        """Imports a COCO file, which is only read. Its changes to objects that are here become revisions.

        Args:
            coco_file: Another tool's file, or an edited copy of our export.
            images_folder: Left out, the images are looked for in the usual places near the file.
            remove_absent: Whether to remove the objects that the file lacks. Otherwise a warning names them.

        Returns:
            The number of new objects.
        """
        with explained("read", Path(coco_file)):
            source = Path(coco_file).resolve()
        images, content = _images_folder(images_folder), coco.content_of(source)
        self._update(edits=source != self.export_path("coco"))
        return import_file(self._index, source, content, images, remove_absent=remove_absent)

    def export(self, formats: str | Iterable[str] = "coco", images_folder: str | PathLike[str] | None = None) -> Path:
        """Writes `annotations.json`, after importing anyone's edits to it, and any other formats. Saving never waits.

        Args:
            formats: One or several of "coco", "coco-polygons", "coco-dataset", "labelme" and "yolo".
            images_folder: A folder in or below which to look for pictures that have moved.

        Returns:
            The file or folder of the first format.
        """
        names = list(dict.fromkeys([formats] if isinstance(formats, str) else formats)) or ["coco"]
        paths, images = list(map(self.export_path, names)), _images_folder(images_folder)
        if threading.current_thread() is not threading.main_thread() and self._index.is_large():
            export_in_child(self.folder, names, images, self._warn)
            return paths[0]
        with self._location.lock("export"), explained("write to", self.folder):
            while True:
                with suppress(exports.EditedError):
                    self._update(edits=False, thorough=True)
                    exports.export(self._index, names, images)
                    return paths[0]

    def export_path(self, format: str) -> Path:
        """The file or folder that a format is written to."""
        if format not in layout.EXPORTS:
            raise unknown("format", format, layout.EXPORTS)
        return self.folder / layout.EXPORTS[format]

    def _update(self, *, edits: bool = True, thorough: bool = False) -> None:
        """Takes in what others have put in the folder: records, the files of 0.3.0, and edits to `annotations.json`."""
        self._location.make_again_if_gone(self._warn)
        self._index.refresh(thorough=thorough)
        migrate(self._index)
        if edits and (seen := files.stamp(self.export_path("coco"))) != self._checked:
            try:
                import_edits(self._index)
            except EllipselexError as error:  # whatever is wrong with it must not keep anyone from saving
                self._warn(f"{error}, so only the objects that were saved or adopted are shown")
            self._checked = seen

    def _image(self, scene: BaseScene) -> KnownImage:
        self._update()
        image, changes = recognise(self._index, scene.picture)
        if changes:
            with suppress(EllipselexError):  # on a full disk, the objects are still shown
                self._index.write(self._index.new_record(changes))
        return image

    def _enter_image(self, scene: BaseScene, record: Record) -> KnownImage:
        """Puts all that is known of the image in the record, so that it is of use even without the others."""
        image, changes = recognise(self._index, scene.picture)
        change = ImageChange(image.key, sorted(image.hashes), next(iter(image.places), None), image.shape)
        if scene.picture.path is None and not any(map(files.is_file, image.paths(self.folder))):
            write_atomically(path := self.folder / layout.ARRAYS / f"{image.key}.png", png(scene.picture.pixels))
            change.place, change.hashes = (file := ImageFile(path)).place(self.folder), change.hashes + file.hashes()
        record.images = [change, *changes[1:]]
        return image

    def _find(self, saved: SavedObject) -> tuple[KnownImage, StoredObject]:
        if found := self._index.find(saved.id):
            return found
        raise EllipselexError(f"the object is not one of those in {shown(self.folder)}")

    def _revise(self, saved: SavedObject, *, category: str | None = None, removed: bool | None = None) -> SavedObject:
        """Writes the next revision after the newest, which `saved` need not be."""
        self._update()
        with self._index.changing() as record:
            image, stored = self._find(saved)
            if stored.removed != removed:
                at = now(after=stored.saved_at)
                revision = Revision(stored.id, stored.first.image, at, category=category, removed=removed)
                record.revisions = [revision]
                record.images = [ImageChange(image.key, finished=False)] if removed and image.finished else []
                self._index.write(record)
                stored = object_after([*stored.history, revision])
                move_files(self.folder, (each.stem for each in stored.history), removed=stored.removed)
        return self._saved(image, stored, saved.number)

    def _saved(self, image: KnownImage, stored: StoredObject, number: int) -> SavedObject:
        folder, names = self.folder, file_names(stored.drawn.stem, removed=stored.removed)
        return SavedObject(
            folder=folder,
            id=stored.id,
            revision=stored.revision,
            number=number,
            label=stored.label,
            saved_at=stored.revised_at,
            files={kind: name for kind, name in names.items() if kind != "log" or files.is_file(folder / name)},
            geometry=image.upright_geometry(stored.drawn),
            removed=stored.removed,
        )

    def _warn(self, notice: str) -> None:
        self.notice = notice
        warnings.warn(notice, StoreWarning, stacklevel=2)


def _images_folder(folder: str | PathLike[str] | None) -> Path | None:
    if folder is not None and not os.path.isdir(folder):  # noqa: PTH112, as this never raises
        raise EllipselexError(f"cannot read the images in {shown(Path(folder))}: it is not a folder")
    return None if folder is None else Path(folder).resolve()


def _checked(label: object) -> str:
    if not isinstance(label, str) or not label.strip() or re.search("[\0\ud800-\udfff]", label):
        raise EllipselexError(f"a label must be some text, not {label!r}")
    return unicodedata.normalize("NFC", label.strip())
