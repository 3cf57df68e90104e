"""Every segmenter by name. Each is imported when it is first used."""

import pkgutil

from ellipselex.errors import unknown
from ellipselex.segmenters.base import Segmenter

# The function `segment_<name>` lies in the module `<folder>/<name>.py`, with "_" for "-".
_FOLDERS = {
    "prompted": ("grabcut", "sam"),
}
_FOLDER_OF = {name: folder for folder, names in _FOLDERS.items() for name in names}


def segmenter_names() -> list[str]:
    return sorted(_FOLDER_OF)


def is_prompted(name: str) -> bool:
    """Whether it finds one object from a prompt. The others need none."""
    check_segmenter(name)
    return _FOLDER_OF[name] == "prompted"


def check_segmenter(name: str) -> None:
    if name not in _FOLDER_OF:
        raise unknown("segmenter", name, segmenter_names())


def segmenter(name: str) -> Segmenter:
    check_segmenter(name)
    module = name.replace("-", "_")
    return pkgutil.resolve_name(f"ellipselex.segmenters.{_FOLDER_OF[name]}.{module}:segment_{module}")
