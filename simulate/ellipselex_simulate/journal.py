"""An experiment's results, and the file `results.jsonl` that they are appended to as they come."""

import json
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from importlib import metadata
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, TypedDict, TypeVar

import msgspec
from filelock import FileLock, Timeout

from ellipselex.errors import EllipselexError, unknown
from ellipselex.files import explained, shown, write_atomically
from ellipselex_simulate.rows import AnyLabel, AnyRow

JOURNAL = "results.jsonl"  # a header line, then a line for each finished batch
_MOST_HEADER_BYTES = 10**7
_BAD_JSON = ValueError, RecursionError  # msgspec's errors are ValueErrors too

AnyJournal = TypeVar("AnyJournal", bound="Journal[Any, Any]")


class DamagedResultsWarning(UserWarning):
    """Some batches' lines cannot be read."""


class EarlierResultsWarning(UserWarning):
    """A run goes on from rows that an earlier release made."""


class CommonSettings(TypedDict):
    """The settings in the header of every kind of experiment."""

    data: str  # a digest, as is `code`
    code: str
    seeds: list[int]
    max_side: int | None
    models: dict[str, Any]


class _FormatStamp(msgspec.Struct):
    format: str
    version: int


class _ResultsHeader(msgspec.Struct):
    dataset: str
    skipped: dict[str, int]
    settings: dict[str, Any]


class _BatchLine(msgspec.Struct):
    job: int  # the batch's number
    skipped: dict[str, int]
    rows: list[Any]


class Journal(Generic[AnyLabel, AnyRow]):
    """The results of one kind of experiment.

    Attributes:
        labels: The conditions, as named tuples of text.
        settings: All that the rows depend on.
        skipped: How many objects were left out, for each reason.
        folder: Where the results are saved, or None.
    """

    KIND: ClassVar[str]  # a noun, which also names the file's format and the package that holds the report
    VERSION: ClassVar[int]
    settings_type: ClassVar[Any]  # a TypedDict
    label_type: ClassVar[Any]  # a named tuple
    row_type: ClassVar[Any]

    def __init__(self, header: dict[str, Any], folder: Path | None = None) -> None:
        checked = msgspec.convert(header, _ResultsHeader)
        self.header, self.folder = header, folder
        self.dataset, self.settings = checked.dataset, checked.settings
        self.labels: list[AnyLabel] = msgspec.convert(self.settings, self.settings_type)["conditions"]
        self.skipped = Counter[str](checked.skipped)
        self.batches: dict[int, list[AnyRow]] = {}  # each finished batch's rows, by its number
        self._shared_labels = {label: label for label in self.labels}

    @property
    def rows(self) -> list[AnyRow]:
        """All rows, in the same order however the work was shared out."""
        return [row for number in sorted(self.batches) for row in self.batches[number]]

    def counts(self) -> tuple[int, int]:
        """The numbers of objects and of images that have rows."""
        objects = {(row.image, row.object) for row in self.rows}
        return len(objects), len({image for image, _ in objects})

    def by_label(self) -> dict[AnyLabel, list[AnyRow]]:
        """Each condition's rows, which are of the same objects in the same order. Empty if there is no row yet."""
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
        """Add a batch's rows from its line of JSON. Raises ValueError if the line is damaged."""
        # msgspec's own parser refuses the surrogates that stand for a file name's undecodable bytes.
        batch = msgspec.convert(json.loads(line), _BatchLine)
        if batch.job in self.batches:
            return
        rows = [msgspec.convert(row, self.row_type) for row in batch.rows]
        for row in rows:
            if row.label not in self._shared_labels:
                raise ValueError(f"the header has no condition {row.label}")
            row.label = self._shared_labels[row.label]
            row.compact()
        self.batches[batch.job] = rows
        self.skipped.update(batch.skipped)

    @classmethod
    def load(cls, folder: str | PathLike[str]) -> Self:
        """Read what a run has saved so far in `folder`, which was its `out`."""
        return _read(cls, Path(folder) / JOURNAL)[0]


def _read(kind: type[AnyJournal], path: Path) -> tuple[AnyJournal, int]:
    """The results, and the length of the file's whole lines. A batch whose line is damaged counts as not done."""
    with explained("read", path), path.open("rb") as file:
        try:
            header = json.loads(file.readline(_MOST_HEADER_BYTES))
            stamp = msgspec.convert(header, _FormatStamp)
            if stamp.format != f"ellipselex-{kind.KIND}":
                raise ValueError(stamp.format)
            if stamp.version > kind.VERSION:
                raise EllipselexError(f"{shown(path)} was written by a later release of ellipselex")
            results, length = kind(header, path.parent), file.tell()
        except _BAD_JSON as error:
            raise EllipselexError(f"{shown(path)} holds no {kind.KIND}'s results as EllipseLex writes them") from error
        for line in file:
            try:
                results.add(line)
            except _BAD_JSON:
                if not line.endswith(b"\n"):  # cut short by a kill
                    break
                if line.strip():
                    notice = f"{shown(path)} has a damaged line; running again makes up any rows that it held"
                    warnings.warn(notice, DamagedResultsWarning, stacklevel=1)
            length += len(line)
    return results, length


@contextmanager
def recording(
    kind: type[AnyJournal],
    header: dict[str, Any],
    folder: Path | None,
    *,
    has_own_code: bool = False,
    repeats_0_3: bool = True,
) -> Iterator[tuple[AnyJournal, Callable[[str], None]]]:
    """Open a run's results. Gives those so far, and a function that adds a batch's line and saves it in any folder.

    `has_own_code` says that the rows depend on the user's own code or model files. Without `repeats_0_3`, a run
    of that release opens but takes no more rows.
    """
    stamp: dict[str, Any] = {
        "format": f"ellipselex-{kind.KIND}",
        "version": kind.VERSION,
        "release": metadata.version("ellipselex"),
    }
    header = stamp | header
    if folder is None:
        results = kind(header)
        yield results, results.add
        return
    path, header_line = folder / JOURNAL, json.dumps(header).encode() + b"\n"
    with _locked(folder):
        # A run that ended before its first batch, say on a misspelt option, does not hold on to the folder.
        if not path.exists() or _is_header_alone(kind, path):
            write_atomically(path, header_line)
        results, length = _read(kind, path)
        stored, is_from_0_3 = results.settings, "release" not in results.header
        if is_from_0_3:  # it counted no presses, and 1024 was its default size
            stored = stored | {"presses": header["settings"].get("presses")}
            if stored["max_side"] == 1024 and header["settings"]["max_side"] is None:
                stored["max_side"] = None
        changed = [name for name, value in header["settings"].items() if stored.get(name) != value]
        # 0.3.0's one digest covers the library's code and the user's, so it cannot show that the user's is unchanged.
        is_upgrade = is_from_0_3 and changed == ["code"] and not has_own_code
        if changed and not is_upgrade:
            raise EllipselexError(
                f"{folder} holds the results of a run that differs in its {', '.join(changed)}; "
                "name another folder, or delete that one"
            )

        def record(line: str) -> None:
            nonlocal length, is_upgrade
            if is_upgrade and not repeats_0_3:
                raise EllipselexError(f"0.3.0 began {folder}, and a method has changed since; name another folder")
            if is_upgrade:  # from now on, the folder takes rows from this code only
                warnings.warn(f"{folder} goes on from rows that 0.3.0 made", EarlierResultsWarning, stacklevel=1)
                with explained("read", path):
                    content = header_line + path.read_bytes()[:length].partition(b"\n")[2]
                write_atomically(path, content)
                length, is_upgrade = len(content), False
            with explained("write", path), path.open("r+b") as file:
                file.truncate(length)  # drops a line that a kill cut short
                file.seek(length - 1)
                lacks_newline = file.read(1) != b"\n"  # as some editors leave the last line
                length += file.write(b"\n" * lacks_newline + line.encode() + b"\n")
            results.add(line)

        yield results, record


def _is_header_alone(kind: type[AnyJournal], path: Path) -> bool:
    with explained("read", path), path.open("rb") as file:
        file.readline(_MOST_HEADER_BYTES)
        return not file.read(1) and not _read(kind, path)[0].batches  # reading refuses a file that is not ours


def _locked(folder: Path) -> AbstractContextManager[object]:
    with explained("write", folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            return FileLock(folder / ".lock").acquire(timeout=0)
        except Timeout as error:
            raise EllipselexError(f"another run is writing to {folder}") from error
