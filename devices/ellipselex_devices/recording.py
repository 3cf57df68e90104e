"""A device's signals in a file: a line of JSON for the header, and one for each signal.

Times count from the latest invitation to answer, so a replay keeps step with questions that come sooner or later.
"""

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self, get_args

from ellipselex.files import explained
from ellipselex_devices.signals import Kind, Signal, now

FORMAT, VERSION = "ellipselex-recording", 1
INVITATION = "invite"


class Recorder:
    def __init__(self, path: Path, bindings: Mapping[str, str], noisy: bool) -> None:
        self._path, self._since = path, now()
        with explained("record to", path):  # never over an earlier recording
            self._file = path.open("x", encoding="utf-8", newline="\n", buffering=1)
        self._line({"format": FORMAT, "version": VERSION, "bindings": dict(bindings), "noisy": noisy})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with explained("record to", self._path), self._file:
            self.write(Signal("level", now(), value=0))  # so that a replay lasts as long

    def invite(self) -> None:
        self._since = now()
        self._line({"kind": INVITATION})

    def write(self, signal: Signal) -> None:
        if math.isfinite(signal.value):  # JSON has no NaN, and the filter no use for one
            self._line(signal._replace(time=round(signal.time - self._since, 6))._asdict())

    def _line(self, fields: dict[str, Any]) -> None:
        with explained("record to", self._path):
            self._file.write(json.dumps(fields) + "\n")


def entries_of(line: str) -> list[Signal | str]:
    """A signal or an invitation, or nothing if a kill has cut the line short. Any other line raises an error."""
    try:
        fields = json.loads(line)
    except ValueError:
        if line.endswith("\n"):
            raise
        return []
    if fields["kind"] == INVITATION:
        return [INVITATION]
    time, value, age = float(fields["time"]), float(fields["value"]), float(fields["age"])
    if fields["kind"] not in get_args(Kind) or not math.isfinite(time + age):
        raise ValueError
    return [Signal(fields["kind"], time, str(fields["control"]), value, age, bool(fields["continuous"]))]
