"""Tells a camera or a video from a still picture, by how it is named."""

import re
from os import PathLike, fspath
from pathlib import Path

from ellipselex.errors import EllipselexError

VIDEO_SUFFIXES = ".3gp", ".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".webm", ".wmv"


def live_source(source: object) -> int | Path | None:
    """A camera's number, for a number or "camera:N"; the path of a video; or None for anything else."""
    if isinstance(source, int) and not isinstance(source, bool):
        source = f"camera:{source}"
    if not isinstance(source, str | PathLike) or not isinstance(name := fspath(source), str):
        return None
    if name.startswith("camera:"):
        if not re.fullmatch("camera:[0-9]{1,2}", name):
            raise EllipselexError(f"a camera needs a number from 0 to 99, as in camera:0, not {name!r}")
        return int(name.removeprefix("camera:"))
    path = Path(name)
    return path if path.suffix.lower() in VIDEO_SUFFIXES and not path.is_dir() else None
