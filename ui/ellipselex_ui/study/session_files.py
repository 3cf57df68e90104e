"""A session's folder: its settings as JSON, and its rows and figures as CSV files that are whole after every row."""

import itertools
import json
import math
import shutil
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from ellipselex.calibration import Calibration
from ellipselex.errors import EllipselexError
from ellipselex.files import explained, move, shown, write_atomically
from ellipselex.inputs import read_text
from ellipselex_simulate.report.spreadsheets import number_in, read_csv, write_csv
from ellipselex_ui.study.trials import Figures, Gaps, Trial, figures_of, gaps_of, headline

SETTINGS, TRIALS, ANSWERS = "session.json", "trials.csv", "answers.csv"
_SETTINGS_VERSION, _CSV_VERSION = 1, 2
_MOST_BYTES = 7 * 10**7
_TIMES = "start_time", "respond_time", "end_time"
_NUMBERS = "confidence", "score", "seconds", "f1", "duration", *_TIMES
_FLAGS = {"yes": True, "no": False}
_NEEDED = {"target", "answer", "intended", "received", "by", "seconds"}


class SessionSettings(msgspec.Struct, kw_only=True):
    """What `session.json` holds. A user may write one with just the first two names, for a session that has none."""

    participant: str = ""
    condition: str = ""
    version: int = _SETTINGS_VERSION
    release: str = ""
    started: str = ""  # in ISO 8601
    started_time: float | None = None  # the same moment on the rows' clock
    clock: str = ""
    data: str = ""
    targets: int | None = None
    most_answers: int | None = None
    seed: int | None = None
    method: str = ""
    refine: str | None = None
    error_rate: float | None = None
    models: dict[str, str | None] = {}
    input: str = ""
    device: str = ""
    periods: dict[str, float] = {}
    tuning: dict[str, Any] = {}
    calibration: dict[str, Any] | None = None
    markers: str | None = None
    profile: str | None = None


class SessionFiles:
    """The files of one session, in a new folder inside `out`. `settings` gives what `session.json` should hold now."""

    def __init__(self, out: Path, settings: Callable[[], SessionSettings] = SessionSettings) -> None:
        self._rows: list[Trial] = []
        self._settings, self._written = settings, SessionSettings(version=0)
        stamp = time.strftime("%Y-%m-%d-%H%M%S")
        with explained("write to", out):
            out.mkdir(parents=True, exist_ok=True)
            for name in itertools.chain([stamp], (f"{stamp}-{number}" for number in itertools.count(2))):
                with suppress(FileExistsError):  # two sessions may start in the same second
                    self.folder = out / name
                    self.folder.mkdir()
                    return

    def write(self, rows: Sequence[Trial]) -> None:
        """Make the files hold just these rows. There may be fewer than before, if answers were taken back."""
        if list(rows) == self._rows:
            return
        self._rows = list(rows)
        if (settings := self._settings()) != self._written:
            write_atomically(self.folder / SETTINGS, json.dumps(msgspec.to_builtins(settings), indent=2).encode())
            self._written = settings
        self._write(TRIALS, Trial._fields, map(cells_of, rows))
        self._write(ANSWERS, Trial._fields, (cells_of(row) for row in rows if row.outcome == "answered"))
        by_target = [(str(n), list(each)) for n, each in itertools.groupby(rows, lambda row: row.target)]
        lines = ([name, *figures_of(each), *gaps_of(each)] for name, each in [*by_target, ("all", rows)] if each)
        self._write("summary.csv", ["target", *Figures._fields, *Gaps._fields], lines)

    def headline(self) -> str:
        return headline(self._rows)

    def finish(self) -> list[str]:
        """Write a calibration if there were scores, and give the lines to print. An empty session leaves no folder."""
        if not self._rows:
            shutil.rmtree(self.folder, ignore_errors=True)
            return []
        lines = [self.headline(), f"the answers are in {self.folder}"]
        if practice := [
            (row.score, row.intended) for row in self._rows if row.score is not None and not row.close_call
        ]:
            try:
                calibration = Calibration.fitted([score for score, _ in practice], [yes for _, yes in practice])
            except EllipselexError as error:
                return [*lines, str(error)]
            calibration.save(path := self.folder / "calibration.json")
            lines.append(f"calibrated on {len(practice)} answers; use it with --calibration {path}")
        return lines

    def _write(self, name: str, header: Sequence[str], lines: Iterable[Sequence[object]]) -> None:
        draft, common = self.folder / f"{name}.new", (self._written.participant, self._written.condition, _CSV_VERSION)
        write_csv(draft, [*header, "participant", "condition", "version"], ([*line, *common] for line in lines))
        # On Windows, a spreadsheet that has the file open forbids this. The draft then holds the answers.
        with explained("write", self.folder / name), suppress(PermissionError):
            move(draft, self.folder / name)


def cells_of(row: Trial) -> list[object]:
    """A row's cells. Times keep their microseconds, which the usual six digits would lose."""
    words = {name: "yes" if value else "no" for name, value in row._asdict().items() if isinstance(value, bool)}
    times = {name: f"{value:.6f}" for name in _TIMES if (value := getattr(row, name)) is not None}
    return list((row._asdict() | words | times).values())


class Session(NamedTuple):
    """A session as it is read back. `has_gaps` is false for 0.3.0's, which recorded no missed trial or pause."""

    folder: Path
    settings: SessionSettings
    rows: list[Trial]
    has_gaps: bool


def read_session(folder: Path) -> Session:
    """Read a session's folder, of this release or an earlier one."""
    path = folder / TRIALS if (folder / TRIALS).is_file() else folder / ANSWERS
    rows = _read_rows(path)
    with suppress(EllipselexError):  # usually there is no draft; a kill may also leave half of one
        rows = max(rows, _read_rows(path.with_name(f"{path.name}.new")), key=len)
    if path.name == ANSWERS:  # its `seconds` include the gaps, whose own rows are lost
        rows = [row._replace(duration=None) for row in rows]
    return Session(folder, _read_settings(folder / SETTINGS), rows, has_gaps=path.name == TRIALS)


def _read_settings(path: Path) -> SessionSettings:
    if not path.exists():
        return SessionSettings()
    try:
        fields = msgspec.convert(json.loads(read_text(path, _MOST_BYTES, "a session's settings")), dict[str, Any])
        if msgspec.convert(fields.get("version", 1), int) > _SETTINGS_VERSION:
            raise EllipselexError(f"{shown(path)} was written by a later release of ellipselex")
        return msgspec.convert(fields, SessionSettings)
    except (ValueError, RecursionError) as error:
        raise EllipselexError(f"cannot read {shown(path)}: {error}") from error


def _read_rows(path: Path) -> list[Trial]:
    rows, text = [], read_text(path, _MOST_BYTES, "a study's rows")
    for number, cells in read_csv(text, path, _NEEDED.issubset, f"the columns {', '.join(sorted(_NEEDED))}"):
        try:
            rows.append(_row(cells))
        except ValueError as error:
            raise EllipselexError(f"cannot read line {number} of {shown(path)}: {error}") from error
    return rows


def _row(cells: dict[str, str]) -> Trial:
    if number_in(cells.get("version", "")) > _CSV_VERSION:
        raise ValueError("it was written by a later release of ellipselex")
    values = []
    for name, kind in Trial.__annotations__.items():
        cell = cells.get(name, "")
        value: object = cell or Trial._field_defaults.get(name, "")
        if cell and name in _NUMBERS and not math.isfinite(value := number_in(cell)):
            raise ValueError(f"its {name} is {cell!r}, which is no number")
        if cell and name in ("intended", "received", "close_call", "by", "outcome"):
            value = _FLAGS.get(cell.lower(), cell.lower())
        try:
            values.append(msgspec.convert(value, kind, strict=False))
        except msgspec.ValidationError:
            raise ValueError(f"its {name} cannot be {cell!r}") from None
    row = Trial(*values)
    if row.own_seconds < 0 or (row.outcome == "answered" and (row.seconds is None or not row.by)):
        raise ValueError("an answer needs its `by`, and its seconds of 0 or more")
    return row
