"""A removed object's files wait out of view, so that nobody takes them along with the other masks."""

from contextlib import suppress
from pathlib import Path

from ellipselex.files import move
from ellipselex.store.layout import CUTOUTS, LOGS, MASKS, REMOVED
from ellipselex.store.records import SavedObject

_FOLDERS = {"mask": MASKS, "cutout": CUTOUTS, "log": LOGS}


def shelved_files(saved: SavedObject) -> dict[str, str]:
    """Where a revision's files belong, now that it is or is not removed."""
    return {kind: _name(kind, name, away=saved.removed) for kind, name in saved.files.items()}


def move_files(past: list[SavedObject], *, away: bool) -> None:
    """Those of every revision. The user may have taken some, and the records hold the masks anyway."""
    for saved in past:
        for kind, name in saved.files.items():
            source, target = (saved.folder / _name(kind, name, away=side) for side in (not away, away))
            with suppress(OSError):
                if source.exists() and not target.exists():
                    target.parent.mkdir(parents=True, exist_ok=True)
                    move(source, target)


def _name(kind: str, name: str, *, away: bool) -> str:
    return f"{REMOVED}/" * away + f"{_FOLDERS[kind]}/{Path(name).name}"
