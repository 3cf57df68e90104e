"""The images among some files and folders."""

import os
import re
import stat
import unicodedata
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from os import PathLike
from pathlib import Path

from ellipselex.errors import EllipselexError
from ellipselex.file_names import folded
from ellipselex.files import explained, shown
from ellipselex.store.layout import MARKER, SUB_FOLDERS

DICOM_SUFFIXES = ".dcm", ".dicom"
IMAGE_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".webp", ".bmp", ".gif", ".tif", ".tiff"}
    | {".heic", ".heif", ".hif", ".avif", *DICOM_SUFFIXES}
)
HEAD_BYTES = 132  # enough of a file to tell its format
SEGMENTS_MARKER, SEGMENTS_FOLDERS = "ellipselex-segments.json", ("labels", "overlays", "records")

_WRITTEN_BESIDE = {MARKER: SUB_FOLDERS, SEGMENTS_MARKER: SEGMENTS_FOLDERS}
# Folders of thumbnails and icons, which macOS shows as single files.
_PACKAGES = ".photoslibrary", ".photolibrary", ".aplibrary", ".lrdata", ".lrlibrary", ".app"
# Zip files from macOS, and the drives of Synology, QNAP, Linux and Windows, bring folders that no one looks at.
_UNSEEN = "__macosx", "@eadir", "@recycle", "#recycle", "lost+found", "$recycle.bin", "system volume information"


class SkippedFolderWarning(UserWarning):
    """A sub-folder cannot be read, and the search goes on without it."""


def is_dicom(head: bytes) -> bool:
    return head[128:132] == b"DICM"


def find_images(
    paths: Iterable[str | PathLike[str]] | str | PathLike[str], *, watch: Callable[[], None] = lambda: None
) -> list[Path]:
    """Each named file, and the images in and below each named folder in natural order. None is listed twice.

    `watch` is called at each folder and each image, and stops the search by raising.
    """
    found: dict[Path, Path] = {}
    for path in map(Path, [paths] if isinstance(paths, str | PathLike) else paths):
        with explained("read", path):
            images = list(files_below(path, _is_image, watch=watch)) if stat.S_ISDIR(path.stat().st_mode) else [path]
        if not images:
            raise EllipselexError(f"there are no images in the folder {shown(path)}")
        for image in images:
            watch()
            found.setdefault(image.resolve(), image)
    if not found:
        raise EllipselexError("name at least one image or folder")
    return list(found.values())


def files_below(
    top: Path, wanted: Callable[[Path], bool], *, deep: bool = True, watch: Callable[[], None] = lambda: None
) -> Iterator[Path]:
    """The `wanted` files that a person would see in a folder, and then those in its sub-folders."""
    visited: set[Path] = set()

    def search(folder: Path) -> Iterator[Path]:
        watch()
        if (real := folder.resolve()) in visited:  # links can lead in a circle
            return
        visited.add(real)
        with os.scandir(folder) as listing:
            entries = sorted(filter(is_visible, listing), key=lambda entry: natural_key(entry.name))
        folders = []
        for path in (folder / entry.name for entry in entries):
            if os.path.isdir(path):  # noqa: PTH112, as this never raises
                folders.append(path)
            elif wanted(path):
                watch()
                yield path
        # An output folder may be the photographs' own, so only what we write there is passed over.
        ours = {name for marker, names in _WRITTEN_BESIDE.items() if (folder / marker).is_file() for name in names}
        for below in folders if deep else ():
            try:
                with explained("read", below):
                    yield from () if below.name in ours else search(below)
            except EllipselexError as error:
                warnings.warn(f"skipped: {error}", SkippedFolderWarning, stacklevel=1)

    return search(top)


def child(folder: Path, *names: str) -> Path:
    """A file or folder with a set name, in any letter case."""
    for name in names:
        with explained("read", folder):
            alike = [] if (folder / name).exists() or not folder.is_dir() else folder.iterdir()
            folder = min((path for path in alike if folded(path.name) == folded(name)), default=folder / name)
    return folder


def is_visible(entry: os.DirEntry[str]) -> bool:
    if entry.name.startswith(".") or entry.name.lower() in _UNSEEN or entry.name.endswith(_PACKAGES):
        return False
    return not getattr(entry.stat(follow_symlinks=False), "st_file_attributes", 0) & stat.FILE_ATTRIBUTE_HIDDEN


def _is_image(path: Path) -> bool:
    if path.suffix.lower() in IMAGE_SUFFIXES:
        return True
    # Scanners name their files IM0001 or 1.2.840.113619.2. DICOMDIR is their index.
    if re.fullmatch(r"(\.[0-9]+|\.ima)?", path.suffix.lower()) and path.name.upper() != "DICOMDIR" and path.is_file():
        with suppress(OSError), path.open("rb") as file:
            return is_dicom(file.read(HEAD_BYTES))
    return False


def natural_key(name: str) -> tuple[list[str | int], str]:
    """Puts 2 before 10, whatever the letter case and however accents are encoded."""
    parts = re.split(r"([0-9]+)", _plain(Path(name).stem))
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def _plain(name: str) -> str:
    return unicodedata.normalize("NFD", name).casefold()
