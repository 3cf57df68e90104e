"""`Store`: saves objects in an output folder, which several threads, processes and computers may share."""

import itertools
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
from typing import Self

from ellipselex import files
from ellipselex.arrays import Mask
from ellipselex.base_scene import BaseScene
from ellipselex.coco import documents as coco
from ellipselex.coco.segmentations import NoMaskError, code_of, geometry_of, geometry_of_code, outline_of
from ellipselex.errors import EllipselexError, unknown
from ellipselex.file_names import safe_stem
from ellipselex.files import Json, explained, shown, write_atomically
from ellipselex.images.writing import png
from ellipselex.log import Log
from ellipselex.masks import as_mask
from ellipselex.selection import Selection
from ellipselex.store import exports, layout
from ellipselex.store.coco_import import file_mark, import_file, keep_copy
from ellipselex.store.cutouts import Pngs, move_files
from ellipselex.store.draft import Draft
from ellipselex.store.export_process import export_in_child
from ellipselex.store.images import ImageFile, KnownImage, look_up
from ellipselex.store.index import Index, is_large
from ellipselex.store.location import FolderLocation
from ellipselex.store.migration import migrate
from ellipselex.store.objects import ObjectState, SavedObject, distinct, file_names, label_of, state_after
from ellipselex.store.records import ImageChange, RecordHeader, Revision, encode_annotation, new_id, now
from ellipselex.store.relinking import recognise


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
        self._index, self._pngs = Index(self._location.path, self._warn), Pngs()
        self._draft = Draft(self.folder / layout.DRAFT, self._warn)
        self._checked: str | None = None  # the stamp of `annotations.json` when it was last looked at

    @property
    def folder(self) -> Path:
        """The output folder. If it is renamed while it is open, this follows it."""
        self._index.folder = self._location.path
        return self._index.folder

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

    def save(self, selection: Selection, label: str | None = None, replaces: SavedObject | None = None) -> SavedObject:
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
        log: Log | None = None,
    ) -> SavedObject:
        """As `save`, for a mask of the image's full size that came about in any other way."""
        label = None if label is None else _checked(label)
        if not (mask := as_mask(mask, "the mask", scene.full_shape, scene.full_shape)).any():
            raise EllipselexError("there is nothing to save: the mask is empty")
        contents = self._pngs(scene.picture, mask) | ({"log": log.dumps().encode()} if log else {})
        geometry = geometry_of(mask)
        with self._changing() as header:
            image = self._enter_image(scene, header)
            states = distinct(self._index.objects(images=image.keys))
            numbers = _numbers(states)
            if old := next((state for state in states if replaces and state.id == replaces.id), None):
                category = None if label in (None, old.label) else label
                revision = Revision(old.id, old.image, now(after=old.saved_at), category=category, removed=False)
                fields, number, count = old.fields, numbers[old.id], old.revision + 1
            elif replaces and (replaces.folder != self.folder or self._index.objects(ids=[replaces.id])):
                raise EllipselexError(f"the object to replace is not one of this image's in {shown(self.folder)}")
            elif replaces:  # its records went with the folder, and this one joins them when the two are copied together
                category = label or replaces.label
                revision = Revision(replaces.id, image.key, now(after=replaces.saved_at), category=category)
                fields, number, count = {"iscrowd": 0}, replaces.number, replaces.revision + 1
            else:
                fields, number, count = {"iscrowd": 0}, max(numbers.values(), default=0) + 1, 1
                revision = Revision(new_id(), image.key, now(), first=True, number=number)
                revision.category = label or coco.DEFAULT_LABEL
            revision.annotation, revision.shape = encode_annotation(fields | geometry), scene.full_shape
            revision.stem = f"{safe_stem(scene.path.stem if scene.path else 'array')}-{number}-{revision.id}-v{count}"
            # The revision exists from the moment that its record does, so that comes last.
            names = file_names(revision.stem)
            with files.written_or_none({self.folder / names[kind]: contents[kind] for kind in contents}):
                self._index.add(header, [revision])
            return self._saved(self._index.objects(ids=[revision.id])[0], number, geometry)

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
        with self._changing() as header:
            self._enter_image(scene, header)
            header.images[0].finished = True
            self._index.add(header)

    def is_finished(self, scene: BaseScene) -> bool:
        """Whether `finish` was called for an image, and none of its objects has been removed since."""
        self._update()
        image, _ = recognise(self._index, scene.picture)
        return any(each.finished for each in look_up(self._index, image.keys))

    def revisions(self, saved: SavedObject) -> list[SavedObject]:
        """Every revision of an object, oldest first. Give `save_mask` an earlier one's mask to bring that back."""
        self._update()
        if not (history := self._index.histories([saved.id]).get(saved.id)):
            raise EllipselexError(f"the object is not one of those in {shown(self.folder)}")
        image, *_ = look_up(self._index, [history[0].image])
        states = filter(None, (state_after(history[: count + 1]) for count in range(len(history))))
        return [self._saved(state, saved.number, _upright_geometry(state, image)) for state in states]

    def objects(self, scene: BaseScene, *, removed: bool = False) -> list[SavedObject]:
        """The newest revision of each object in an image, by number; or of each `removed` one."""
        self._update()
        image, changes = recognise(self._index, scene.picture)
        if changes:
            with suppress(EllipselexError):  # on a full disk, the objects are still shown
                self._index.add_image_changes(changes)
        states, left_out = distinct(self._index.objects(images=image.keys)), Counter[str]()
        numbers, objects = _numbers(states), []
        for state in (state for state in states if state.removed == removed):
            try:
                objects.append(self._saved(state, numbers[state.id], _upright_geometry(state, image)))
            except NoMaskError as reason:
                left_out[str(reason)] += 1
        if reasons := "; ".join(f"{reason}: {count}" for reason, count in left_out.items()):
            name = shown(Path(scene.path.name if scene.path else "the array"))
            self._warn(f"some objects of {name} are exported but cannot be shown ({reasons})")
        return sorted(objects, key=lambda saved: saved.number)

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
        self._update(import_edits=source != self.export_path("coco"))
        with self._locked("save"):
            self._index.refresh()
            return import_file(self._index, source, content, self._warn, images=images, remove_absent=remove_absent)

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
        if threading.current_thread() is not threading.main_thread() and is_large(self.folder):
            export_in_child(self.folder, names, images, self._warn)
            return paths[0]
        with self._locked("export"):
            while True:
                with suppress(exports.EditedError):
                    self._try_export(names, images)
                    return paths[0]

    def export_path(self, format: str) -> Path:
        """The file or folder that a format is written to."""
        if format not in layout.EXPORTS:
            raise unknown("format", format, layout.EXPORTS)
        return self.folder / layout.EXPORTS[format]

    def _try_export(self, formats: list[str], images: Path | None) -> None:
        self._update(import_edits=False, thorough=True)
        seen = files.stamp(path := self.export_path("coco"))
        try:
            self._import_edits(images)
        except coco.NotCocoError as error:
            kept = keep_copy(self.folder, coco.content_of(path))
            self._warn(f"{error}. It could not be read, and is kept as {kept.name}")
        exports.export(self._index, formats, images, seen, self._warn)

    def _update(self, *, import_edits: bool = True, thorough: bool = False) -> None:
        """Takes in what others have put in the folder: records, the files of 0.3.0, and edits to `annotations.json`."""
        self._location.make_again_if_gone(self._warn)
        path = self.export_path("coco")
        self._index.refresh(thorough=thorough)
        migrate(self._index, self._warn, lock=self._locked("save"))
        if import_edits and (seen := files.stamp(path)) != self._checked:
            try:
                self._import_edits()
            except EllipselexError as error:  # whatever is wrong with it must not keep anyone from saving
                self._warn(f"{error}, so only the objects that were saved or adopted are shown")
            self._checked = seen

    def _import_edits(self, images: Path | None = None) -> None:
        """Imports `annotations.json`, unless an export wrote it. While a record is damaged, even that may hold more."""
        index, path = self._index, self.export_path("coco")
        if (seen := files.stamp(path)) is None or (index.knows(seen) and not index.damaged):
            return
        mark = file_mark("exported", content := coco.content_of(path))
        with self._locked("save"):
            index.refresh()  # an export's record comes before its file
            if content and (index.damaged or not index.knows(mark)):
                import_file(index, path, content, self._warn, images=images)
        index.note(seen, f"{seen} {mark}")

    @contextmanager
    def _changing(self) -> Iterator[RecordHeader]:
        """Gives the header for a new record, while no other thread or process on this computer saves."""
        self._update()
        with self._locked("save"):
            self._index.refresh()
            yield self._index.new_header()

    def _enter_image(self, scene: BaseScene, header: RecordHeader) -> KnownImage:
        """Puts all that is known of the image in the header, so that the record is of use even without the others."""
        image, changes = recognise(self._index, scene.picture)
        change = ImageChange(image.key, sorted(image.hashes), next(iter(image.places), None), image.shape, image.copy)
        if scene.picture.path is None and not any(map(files.is_file, image.paths(self.folder))):
            write_atomically(path := self.folder / layout.ARRAYS / f"{image.key}.png", png(scene.picture.pixels))
            change.place, change.hashes = (file := ImageFile(path)).place(self.folder), change.hashes + file.hashes()
        header.images = [change, *changes[1:]]
        return image

    def _revise(self, saved: SavedObject, *, category: str | None = None, removed: bool | None = None) -> SavedObject:
        """Writes the next revision after the newest, which `saved` need not be."""
        with self._changing() as header:
            if not (states := self._index.objects(ids=[saved.id])):
                raise EllipselexError(f"the object is not one of those in {shown(self.folder)}")
            state, (image, *_) = states[0], look_up(self._index, [states[0].image])
            if state.removed != removed:
                header.images = [ImageChange(image.key, finished=False)] if removed and image.finished else []
                at = now(after=state.saved_at)
                self._index.add(header, [Revision(state.id, state.image, at, category=category, removed=removed)])
                (state,), history = self._index.objects(ids=[saved.id]), self._index.histories([saved.id])[saved.id]
                move_files(self.folder, (each.stem for each in history), removed=state.removed)
            return self._saved(state, saved.number, _upright_geometry(state, image))

    def _saved(self, state: ObjectState, number: int, geometry: Json) -> SavedObject:
        names = file_names(state.stem, removed=state.removed)
        return SavedObject(
            folder=self._index.folder,
            id=state.id,
            revision=state.revision,
            number=number,
            label=state.label,
            saved_at=state.saved_at,
            files={kind: name for kind, name in names.items() if kind != "log" or files.is_file(self.folder / name)},
            geometry=geometry,
            removed=bool(state.removed),
        )

    def _warn(self, notice: str) -> None:
        self.notice = notice
        warnings.warn(notice, StoreWarning, stacklevel=2)

    @contextmanager
    def _locked(self, job: str) -> Iterator[None]:
        with self._location.lock(job), explained("write to", self.folder):
            yield


def _images_folder(folder: str | PathLike[str] | None) -> Path | None:
    if folder is not None and not os.path.isdir(folder):  # noqa: PTH112, as this never raises
        raise EllipselexError(f"cannot read the images in {shown(Path(folder))}: it is not a folder")
    return None if folder is None else Path(folder).resolve()


def _checked(label: object) -> str:
    if not isinstance(label, str) or not label.strip() or re.search("[\0\ud800-\udfff]", label):
        raise EllipselexError(f"a label must be some text, not {label!r}")
    return unicodedata.normalize("NFC", label.strip())


def _numbers(states: list[ObjectState]) -> dict[str, int]:
    """Each object's number in its image. One that was imported, or whose number an older one has, takes a free one."""
    holders = {state.number: state.id for state in reversed(states) if state.number}
    free = (number for number in itertools.count(1) if number not in holders)
    return {state.id: state.number if holders.get(state.number) == state.id else next(free) for state in states}


def _upright_geometry(state: ObjectState, image: KnownImage) -> Json:
    shape, outline = image.shape or (state.height, state.width), outline_of(state.fields)
    code = code_of(outline, (state.height, state.width) if state.height else shape)
    return image.redrawn(geometry_of_code(code), (code["size"][0], code["size"][1]), shape)
