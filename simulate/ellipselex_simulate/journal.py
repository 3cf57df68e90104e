"""An experiment's rows, and the file that they are written to as they come."""

import json
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, TypeVar

from filelock import FileLock, Timeout

from ellipselex.errors import MALFORMED, EllipselexError, unknown
from ellipselex.files import explained, shown, write_atomically
from ellipselex_simulate.rows import AnyLabel, ObjectRow

JOURNAL = "results.jsonl"  # a line of settings, then a line for each finished job
_MOST_HEADER_BYTES = 10**7

AnyRow = TypeVar("AnyRow", bound=ObjectRow[Any])
AnyJournal = TypeVar("AnyJournal", bound="Journal[Any, Any]")


class DamagedResultsWarning(UserWarning):
    """Some jobs' lines cannot be read."""


class Journal(Generic[AnyLabel, AnyRow]):
    """The results of one kind of experiment. `labels` are its conditions."""

    KIND: ClassVar[str]  # a noun, which names the file's format too
    VERSION: ClassVar[int]
    label_type: ClassVar[Any]  # a named tuple
    row_type: type[AnyRow]

    def __init__(self, header: dict[str, Any], folder: Path | None = None) -> None:
        self.header = header
        self.folder = folder
        self.dataset: str = header["dataset"]
        self.settings: dict[str, Any] = header["settings"]
        self.labels: list[AnyLabel] = [self.label_type(*label) for label in self.settings["conditions"]]
        self.skipped = Counter[str](header["skipped"])
        self.jobs: dict[int, list[AnyRow]] = {}
        self._shared_labels: dict[tuple[str, ...], AnyLabel] = {label: label for label in self.labels}

    @property
    def rows(self) -> list[AnyRow]:
        """In the same order however the work was shared out."""
        return [row for number in sorted(self.jobs) for row in self.jobs[number]]

    def by_label(self) -> dict[AnyLabel, list[AnyRow]]:
        """Empty if there is no row yet. Every condition's rows are of the same objects, in the same order."""
        rows = defaultdict(list)
        for row in self.rows:
            rows[row.label].append(row)
        return {label: rows[label] for label in self.labels if rows[label]}

    def where(self, **wanted: str) -> list[AnyRow]:
        """The rows whose label has these values, such as `method="ellipse-low", channel="symmetric:0.1"`."""
        labels = self.labels
        for name, value in wanted.items():
            if name not in self.label_type._fields:
                raise unknown("part of a label", name, self.label_type._fields)
            if value not in (values := dict.fromkeys(getattr(label, name) for label in self.labels)):
                raise unknown(name, value, values)
            labels = [label for label in labels if getattr(label, name) == value]
        return [row for row in self.rows if row.label in labels]

    def add(self, line: str | bytes) -> None:
        job = json.loads(line)
        number, skipped = int(job["job"]), {reason: int(count) for reason, count in job["skipped"].items()}
        if number not in self.jobs:
            self.jobs[number] = [self.row_type.from_json(row, self._shared_labels) for row in job["rows"]]
            self.skipped.update(skipped)

    @classmethod
    def load(cls, folder: str | PathLike[str]) -> Self:
        return _read(cls, Path(folder) / JOURNAL)[0]


def _read(kind: type[AnyJournal], path: Path) -> tuple[AnyJournal, int]:
    """The results, and the length of the file's whole lines. A job whose line is damaged counts as not done."""
    try:
        with explained("read", path), path.open("rb") as file:
            header = json.loads(file.readline(_MOST_HEADER_BYTES))
            if header["format"] != f"ellipselex-{kind.KIND}":
                raise ValueError(header["format"])
            if header["version"] > kind.VERSION:
                raise EllipselexError(f"{shown(path)} was written by a later release of ellipselex")
            results, length = kind(header, path.parent), file.tell()
            for line in file:
                try:
                    results.add(line)
                except MALFORMED:
                    if not line.endswith(b"\n"):  # cut short by a kill
                        break
                    if line.strip():
                        notice = f"{shown(path)} has a damaged line; running again makes up any rows that it held"
                        warnings.warn(notice, DamagedResultsWarning, stacklevel=1)
                length += len(line)
    except MALFORMED as error:
        raise EllipselexError(f"{shown(path)} holds no {kind.KIND}'s results as EllipseLex writes them") from error
    return results, length


@contextmanager
def recording(
    kind: type[AnyJournal], header: dict[str, Any], folder: Path | None
) -> Iterator[tuple[AnyJournal, Callable[[str], None]]]:
    """The results so far, and a function that adds a job's line to them and to the folder, if there is one."""
    header = {"format": f"ellipselex-{kind.KIND}", "version": kind.VERSION, **header}
    if folder is None:
        results = kind(header)
        yield results, results.add
        return
    path = folder / JOURNAL
    with _locked(folder):
        # A run that ended before its first job, say on a misspelt option, does not hold on to the folder.
        if not path.exists() or _is_header_alone(kind, path):
            write_atomically(path, json.dumps(header).encode() + b"\n")
        results, length = _read(kind, path)
        wanted = header["settings"]  # one that the file lacks is of a later release, so the code differs
        if changed := [name for name, value in wanted.items() if results.settings.get(name, value) != value]:
            raise EllipselexError(
                f"{folder} holds the results of a run that differs in its {', '.join(changed)}; "
                "name another folder, or delete that one"
            )

        def record(line: str) -> None:
            nonlocal length
            with explained("write", path), path.open("r+b") as file:
                file.truncate(length)  # drops a line that a kill cut short
                file.seek(length - 1)
                is_open = file.read(1) != b"\n"  # as some editors leave the last line
                length += file.write(b"\n" * is_open + line.encode() + b"\n")
            results.add(line)

        yield results, record


def _is_header_alone(kind: type[AnyJournal], path: Path) -> bool:
    with explained("read", path), path.open("rb") as file:
        file.readline(_MOST_HEADER_BYTES)
        return not file.read(1) and not _read(kind, path)[0].jobs  # reading refuses a file that is not ours


def _locked(folder: Path) -> AbstractContextManager[object]:
    with explained("write", folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            return FileLock(folder / ".lock").acquire(timeout=0)
        except Timeout as error:
            raise EllipselexError(f"another run is writing to {folder}") from error
