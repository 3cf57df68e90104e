"""Plays back a recording of any device, or a text file with an answer on each line."""

import io
import math
import threading
import time
from collections.abc import Iterator
from pathlib import Path

import msgspec

from ellipselex.errors import EllipselexError
from ellipselex.files import explained, shown
from ellipselex.inputs import MOST_LIST_BYTES, read_text
from ellipselex_devices import messages, recording
from ellipselex_devices.messages import MessageParser
from ellipselex_devices.signals import Signal, now
from ellipselex_devices.sources.base import READ_TIMEOUT, PortDevice
from ellipselex_devices.spec import Spec

_LONGEST_LINE = 100_000  # bytes


class Replay(PortDevice):
    """Waits for the next question wherever the recorded device did. A text file waits before every line."""

    max_rate = math.inf  # a file can wait, so nothing of it is dropped

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        if not spec.address:
            raise EllipselexError("replay needs a file, as in replay:session.jsonl")
        self._path = Path(spec.address).expanduser()
        self.default_bindings, self._version = messages.BINDINGS, recording.VERSION
        self._next: Signal | str | None = None
        for _ in self._entries():  # report a bad line now, and not halfway through a job
            pass
        self._invited, self._over = threading.Event(), False

    def connect(self) -> None:
        self._coming = self._entries()
        self._next, self._since = next(self._coming, None), now()

    @property
    def waits_for_question(self) -> bool:
        return self._next == recording.INVITATION

    @property
    def waits_for_menu(self) -> bool:
        return self._version == 1 and self.waits_for_question

    def invite(self) -> None:
        self._invited.set()

    def read(self) -> list[Signal]:
        entry = self._next
        if entry is None:
            self.ended, self._over = self._over, True  # only after the listener has received "lost"
            time.sleep(READ_TIMEOUT)
            return [] if self.ended else [Signal("lost", now(), "the recording has ended")]
        if isinstance(entry, Signal):
            wait = self._since + entry.time - now()
            time.sleep(min(max(wait, 0), READ_TIMEOUT))
            if wait > READ_TIMEOUT:
                return []
            if entry.kind == "stop":
                raise EllipselexError(
                    f"the replay of {shown(self._path)} ends where {entry.control} changed the screen"
                )
            if entry.kind in ("lost", "pause", "again"):  # the question begins afresh, with a new invitation
                self._invited.clear()
        elif self._invited.wait(READ_TIMEOUT):
            self._invited.clear()
            self._since = now()
        else:
            return []
        self._next = next(self._coming, None)
        return [entry._replace(time=now())] if isinstance(entry, Signal) else []

    def close(self) -> None:
        self._next, self._coming = None, iter(())

    def _entries(self) -> Iterator[Signal | str]:
        recorded: bool | None = None  # until the first line
        plain = MessageParser(Spec("replay"))
        for number, line in enumerate(self._lines(), 1):
            if not line.strip():
                continue
            try:
                if recorded is None and (recorded := line.lstrip().startswith("{")):
                    self._read_header(line)
                elif recorded:
                    yield from recording.parse_entry(line)
                elif len(signals := plain.parse_line(line, 0.0)) == 1 and _is_answer(signals[0]):
                    yield from (recording.INVITATION, signals[0])
                else:
                    raise self._bad_line(number, "an answer such as yes, no or p 0.8")
            except (msgspec.DecodeError, RecursionError):
                raise self._bad_line(number, "part of a recording") from None

    def _bad_line(self, number: int, expected: str) -> EllipselexError:
        return EllipselexError(f"line {number} of {shown(self._path)} is not {expected}")

    def _lines(self) -> Iterator[str]:
        """The file's lines. An unedited recording is streamed, so it may be of any length."""
        with explained("read", self._path), self._path.open("rb") as file:
            if file.peek().startswith(b'{"'):
                yield from (line.decode(errors="replace") for line in iter(lambda: file.readline(_LONGEST_LINE), b""))
                return
        yield from io.StringIO(read_text(self._path, MOST_LIST_BYTES, "a list of answers"))

    def _read_header(self, line: str) -> None:
        if msgspec.json.decode(line, type=recording.RecordingVersion).version > recording.VERSION:
            raise EllipselexError(f"{shown(self._path)} was made by a later EllipseLex; update this one")
        header = msgspec.json.decode(line, type=recording.RecordingHeader)
        self.default_bindings, self.noisy, self._version = header.bindings, header.noisy, header.version


def _is_answer(signal: Signal) -> bool:
    return signal.kind in ("score", "odds") or signal.control in messages.BINDINGS
