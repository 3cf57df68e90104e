"""The format of a recording of a device: a line of JSON for the header, and one for each signal or invitation.

An invitation marks the moment from which answers counted. Times are measured from the latest invitation, so that a
replay keeps in step with questions that come sooner or later than they did. The window's pauses are signals too,
and a "stop" stands for whatever else was done to the screen.

Version 1 has neither. In it, a full wait at a question opened the menu with no signal, so only the menu's invitation
follows it.
"""

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

import msgspec

from ellipselex.files import explained
from ellipselex_devices.signals import Signal, now

FORMAT, VERSION = "ellipselex-recording", 2
INVITATION = "invite"


class RecordingVersion(msgspec.Struct):
    """The part of the header that every version has."""

    format: Literal["ellipselex-recording"]
    version: int


class RecordingHeader(RecordingVersion):
    bindings: dict[str, Literal["yes", "no", "menu"]]
    noisy: bool


class Recorder:
    """Writes a recording to a new file at `path`, and never over an existing one. Use it in a `with` block."""

    def __init__(self, path: Path, bindings: Mapping[str, str], noisy: bool) -> None:
        self._path, self._invited_at = path, now()
        with explained("record to", path):
            self._file = path.open("x", encoding="utf-8", newline="\n", buffering=1)
        self._write_line({"format": FORMAT, "version": VERSION, "bindings": dict(bindings), "noisy": noisy})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with explained("record to", self._path), self._file:
            self.write(Signal("level", now(), value=0))  # so that a replay lasts as long as the recording did

    def invite(self) -> None:
        self._invited_at = now()
        self._write_line({"kind": INVITATION})

    def write(self, signal: Signal) -> None:
        if math.isfinite(signal.value):  # JSON cannot hold NaN, which is no answer anyway
            self._write_line(signal._replace(time=round(signal.time - self._invited_at, 6))._asdict())

    def _write_line(self, fields: dict[str, Any]) -> None:
        with explained("record to", self._path):
            self._file.write(json.dumps(fields) + "\n")


def parse_entry(line: str) -> list[Signal | str]:
    """The signal or invitation on a line, or nothing for a last line that was cut short.

    Raises `msgspec.DecodeError` for any other line.
    """
    try:
        fields = msgspec.json.decode(line, type=dict)
    except msgspec.DecodeError:
        if line.endswith("\n"):
            raise
        return []
    if fields.get("kind") == INVITATION:
        return [INVITATION]
    return [msgspec.convert([fields.get(name) for name in Signal._fields], Signal)]
