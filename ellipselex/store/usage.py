"""How many objects have each label, so that listing the labels reads no record.

The file is deleted before a record is written and put back after. Whenever it is missing, it is counted afresh.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeAlias

from ellipselex.errors import EllipselexError
from ellipselex.files import delete, write_atomically
from ellipselex.store.layout import LABELS, Warn, dump_versioned, load_versioned
from ellipselex.store.records import SavedObject, all_records, read_histories

Usage: TypeAlias = dict[str, int]  # the latest label last; an adopted object counts here only as a change


def current_usage(folder: Path, warn: Warn) -> Usage:
    if (usage := _load(folder)) is not None:
        return usage
    usage = {}
    steps: list[tuple[str | None, SavedObject]] = []
    for past in read_histories(folder, all_records(folder), warn):
        before = [past[0].adopted["label"] if past[0].adopted else None, *map(_counted, past)]
        steps += zip(before, past, strict=False)
    for label, saved in sorted(steps, key=lambda step: step[1].saved_at):
        _count(usage, label, _counted(saved))
    _save(folder, usage)
    return usage


@contextmanager
def counting(before: SavedObject | None, after: SavedObject) -> Iterator[None]:
    """Around the writing of a record."""
    usage = _load(after.folder)
    delete(after.folder / LABELS)
    yield
    if usage is not None:
        _count(usage, _counted(before) if before else None, _counted(after))
        _save(after.folder, usage)


def _counted(saved: SavedObject) -> str | None:
    return None if saved.removed else saved.label


def _count(usage: Usage, before: str | None, after: str | None) -> None:
    if before is not None:
        usage[before] = usage.get(before, 0) - 1
    if after is not None:
        usage[after] = usage.pop(after, 0) + 1


def _load(folder: Path) -> Usage | None:
    with suppress(EllipselexError, KeyError, TypeError, ValueError):
        return {label: int(count) for label, count in dict(load_versioned("labels", folder / LABELS)["counts"]).items()}
    return None


def _save(folder: Path, usage: Usage) -> None:
    with suppress(EllipselexError):
        write_atomically(folder / LABELS, dump_versioned("labels", {"counts": usage}))
