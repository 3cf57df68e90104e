"""The images among some files and folders."""

import os
import re
import stat
import unicodedata
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from os import PathLike
from pathlib import Path

from ellipselex.errors import EllipselexError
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


class SkippedFolderWarning(UserWarning):
    """A sub-folder cannot be read, and the search goes on without it."""


def is_dicom(head: bytes) -> bool:
    return head[128:132] == b"DICM"


def find_images(paths: Iterable[str | PathLike[str]] | str | PathLike[str]) -> list[Path]:
    """Each named file, and the images in and below each named folder in natural order. None is listed twice."""
    found: dict[Path, Path] = {}
    for path in map(Path, [paths] if isinstance(paths, str | PathLike) else paths):
        with explained("read", path):
            images = list(_images_below(path, set())) if stat.S_ISDIR(path.stat().st_mode) else [path]
        if not images:
            raise EllipselexError(f"there are no images in the folder {shown(path)}")
        for image in images:
            found.setdefault(image.resolve(), image)
    if not found:
        raise EllipselexError("name at least one image or folder")
    return list(found.values())


def _images_below(folder: Path, visited: set[Path]) -> Iterator[Path]:
    if (real := folder.resolve()) in visited:  # links can lead in a circle
        return
    visited.add(real)
    with os.scandir(folder) as listing:
        entries = sorted(filter(_is_visible, listing), key=lambda entry: _natural(entry.name))
    # An output folder may be the photographs' own, so only what we write there is passed over.
    ours = {name for marker, names in _WRITTEN_BESIDE.items() if (folder / marker).is_file() for name in names}
    yield from (folder / entry.name for entry in entries if _is_image(entry))
    for entry in entries:
        try:
            with explained("read", below := folder / entry.name):
                if entry.name not in ours and below.is_dir():
                    yield from _images_below(below, visited)
        except EllipselexError as error:
            warnings.warn(f"skipped: {error}", SkippedFolderWarning, stacklevel=1)


def _is_visible(entry: os.DirEntry[str]) -> bool:
    # Zip files from macOS, Synology drives and Linux drives bring folders of their own, which no one looks at.
    if (
        entry.name.startswith(".")
        or entry.name in ("__MACOSX", "@eaDir", "lost+found")
        or entry.name.endswith(_PACKAGES)
    ):
        return False
    return not getattr(entry.stat(follow_symlinks=False), "st_file_attributes", 0) & stat.FILE_ATTRIBUTE_HIDDEN


def _is_image(entry: os.DirEntry[str]) -> bool:
    path = Path(entry.path)
    if path.suffix.lower() in IMAGE_SUFFIXES:
        return not path.is_dir()
    # Scanners name their files IM0001 or 1.2.840.113619.2. DICOMDIR is their index.
    if re.fullmatch(r"(\.[0-9]+|\.ima)?", path.suffix.lower()) and path.name.upper() != "DICOMDIR" and path.is_file():
        with suppress(OSError), path.open("rb") as file:
            return is_dicom(file.read(HEAD_BYTES))
    return False


def _natural(name: str) -> tuple[list[str | int], str]:
    """Puts 2 before 10, whatever the letter case and however accents are encoded."""
    parts = re.split(r"([0-9]+)", unicodedata.normalize("NFD", Path(name).stem).casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name
