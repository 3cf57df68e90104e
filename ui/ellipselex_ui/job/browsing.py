"""Choosing a picture or a folder."""

import os
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import platformdirs

from ellipselex.arrays import Array
from ellipselex.errors import EllipselexError
from ellipselex.files import explained
from ellipselex.images import read_thumbnail
from ellipselex.images.finding import IMAGE_SUFFIXES, is_visible
from ellipselex_ui.job.album import whole_path
from ellipselex_ui.job.drives import drives
from ellipselex_ui.job.screen import Stage
from ellipselex_ui.menus.menu import Menu, Option, back, with_folded
from ellipselex_ui.menus.search import Stake

if TYPE_CHECKING:
    from ellipselex_ui.job.machine import Job

THUMBNAILS, _FOLDERS = 20, 24  # in the window at once
_THUMBNAIL_SIDE = 320
_NEARBY = 3  # pictures; those further off than this grow less likely


def pictures(job: "Job") -> Menu:
    paths, here = job.album.paths, job.sheet.page.index
    options = [
        Option(
            f"{index + 1}. {path.name}",
            partial(job.go_to, index),
            1 / len(paths) + 0.1 / (_NEARBY + abs(index - here)),
            question=f"Open {path.name}?",
            short=str(index + 1),
            thumbnail=partial(_thumbnail, path),
        )
        for index, path in enumerate(paths)
    ]
    around = Menu(Stage.PICTURES, "Choose a picture", [back(job.go_back, options)], grid=True)
    return with_folded(around, options, THUMBNAILS, at=0)


def folders(job: "Job", folder: Path | None = None) -> Menu:
    """A folder's own folders, the one above it, and at first the places where people keep pictures."""
    places = _usual_places() if folder is None else []
    above = whole_path(job.album.paths[job.sheet.page.index]).parents
    folder = folder or next(filter(_is_folder, above), Path.home())  # the picture's own may have been unplugged
    with explained("read", folder), os.scandir(folder) as listing:
        entries = sorted(map(Path, filter(is_visible, listing)), key=lambda path: path.name.casefold())
    count = sum(path.suffix.lower() in IMAGE_SUFFIXES for path in entries)
    inner = [path for path in entries if path.suffix.lower() not in IMAGE_SUFFIXES and _is_folder(path)]

    into, use = partial(_into, job), partial(job.go_to_folder, folder)
    has_drives = (places or folder.parent == folder) and drives()
    options = [
        Option("Use this folder", use, 0.5 if count and not places else 0.05, stake=Stake.SURE),
        *([into("Folder above", folder.parent, 0.2)] if folder.parent != folder else []),
        *(into(f"My {name}", path, 0.1) for name, path in places),
        *([Option("Drives", partial(_drives, job), 0.1, question="Choose a drive?")] if has_drives else []),
        Option("Go back", job.go_back, 0.08),
    ]
    hint = f"{folder} has {count or 'no'} picture{'s' * (count != 1)}."
    around = Menu(Stage.FOLDERS, "Choose a folder", options, hint=hint, grid=True)
    below = [into(f"{path.name}/", path, 0.6 / len(inner)) for path in inner]
    return with_folded(around, below, _FOLDERS, at=len(options) - 1)


def _drives(job: "Job") -> Menu:
    options = [_into(job, path.name or path.drive, path, 1) for path in drives()]
    around = Menu(Stage.FOLDERS, "Choose a drive", [back(partial(folders, job), options)], grid=True)
    return with_folded(around, options, _FOLDERS, at=0)


def _into(job: "Job", name: str, path: Path, weight: float) -> Option:
    return Option(name, partial(folders, job, path), weight, question=f"Look in {path.name or path}?")


def _usual_places() -> list[tuple[str, Path]]:
    places = {
        "pictures": platformdirs.user_pictures_path(),
        "desktop": platformdirs.user_desktop_path(),
        "downloads": platformdirs.user_downloads_path(),
        "home folder": Path.home(),
    }
    return [(name, path) for name, path in places.items() if _is_folder(path)]


def _is_folder(path: Path) -> bool:
    with suppress(OSError):
        return path.is_dir()
    return False


def _thumbnail(path: Path) -> Array | None:
    try:
        pixels = read_thumbnail(path, _THUMBNAIL_SIDE)
    except EllipselexError:  # choosing it tells why
        return None
    return np.dstack([pixels, np.full(pixels.shape[:2], 255, np.uint8)])
