"""Every segmenter by name. Each is imported when it is first used."""

import pkgutil
from pathlib import Path

from ellipselex.errors import unknown
from ellipselex.segmenters.base import Segmenter

# Each public module in these folders is one segmenter: `mean_shift.py` holds `segment_mean_shift`, or "mean-shift".
_FOLDER_OF = {
    module.name.replace("_", "-"): folder
    for folder in ("automatic", "prompted", "learned")
    for module in pkgutil.iter_modules([str(Path(__file__).with_name(folder))])
    if not module.name.startswith("_")
}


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
