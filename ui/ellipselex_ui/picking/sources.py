"""Tells a camera or a video from a still picture, by how it is named."""

import re
from numbers import Integral
from os import PathLike, fspath
from pathlib import Path

from ellipselex.errors import EllipselexError

_VIDEO = re.compile(r"\.(3gp|avi|flv|m2ts|m4v|mkv|mov|mp4|mpe?g|mts|mxf|ogv|ts|webm|wmv)", re.IGNORECASE)


def live_source(source: object) -> int | Path | None:
    """A camera's number, for a number or "camera:N"; the path of a video; or None for anything else."""
    if isinstance(source, Integral) and not isinstance(source, bool):
        source = f"camera:{source}"
    if not isinstance(source, str | PathLike) or not isinstance(name := fspath(source), str):
        return None
    if name.startswith("camera:"):
        if not re.fullmatch("camera:[0-9]{1,2}", name):
            raise EllipselexError(f"a camera needs a number from 0 to 99, as in camera:0, not {name!r}")
        return int(name.removeprefix("camera:"))
    path = Path(name)
    return path if _VIDEO.fullmatch(path.suffix) and not path.is_dir() else None
