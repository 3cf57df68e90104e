"""A stand-in for any device: its recording, or a text file with an answer on each line."""

import io
import json
import math
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from ellipselex.errors import EllipselexError
from ellipselex.files import explained, shown
from ellipselex.inputs import MOST_LIST_BYTES, read_text
from ellipselex_devices import messages, recording
from ellipselex_devices.messages import Messages
from ellipselex_devices.signals import ROLES, Signal, now
from ellipselex_devices.sources.base import PATIENCE, PortDevice
from ellipselex_devices.spec import Spec

_LONGEST_LINE = 100_000  # bytes


class Replay(PortDevice):
    """Where the recording was invited to answer, it waits to be invited. A text file waits so before every line."""

    most_rate = math.inf  # a file can wait, so nothing of it is dropped

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        if not spec.address:
            raise EllipselexError("replay needs a file, as in replay:session.jsonl")
        self._path = Path(spec.address).expanduser()
        self.bindings = messages.BINDINGS
        for _ in self._entries():  # a bad line is told of now, and not halfway through a job
            pass
        self._invited, self._over = threading.Event(), False

    def connect(self) -> None:
        self._coming = self._entries()
        self._next, self._since = next(self._coming, None), now()

    def invite(self) -> None:
        self._invited.set()

    def read(self) -> list[Signal]:
        entry = self._next
        if entry is None:
            self.ended, self._over = self._over, True  # only once the listener has been told
            time.sleep(PATIENCE)
            return [] if self.ended else [Signal("lost", now(), "the recording has ended")]
        if isinstance(entry, Signal):
            wait = self._since + entry.time - now()
            time.sleep(min(max(wait, 0), PATIENCE))
            if wait > PATIENCE:
                return []
        elif self._invited.wait(PATIENCE):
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
        plain = Messages(Spec("replay"))
        for number, line in enumerate(self._lines(), 1):
            if not line.strip():
                continue
            try:
                if recorded is None and (recorded := line.lstrip().startswith("{")):
                    self._take_header(line)
                elif recorded:
                    yield from recording.entries_of(line)
                else:
                    (signal,) = plain.of_line(line, 0.0)
                    if signal.kind not in ("score", "odds") and signal.control not in self.bindings:
                        raise ValueError
                    yield from (recording.INVITATION, signal)
            except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
                what = "part of a recording" if recorded else "an answer such as yes, no or p 0.8"
                raise EllipselexError(f"line {number} of {shown(self._path)} is not {what}") from None

    def _lines(self) -> Iterator[str]:
        """A recording as it was written is read a line at a time, so it may be of any length."""
        with explained("read", self._path), self._path.open("rb") as file:
            if file.peek().startswith(b'{"'):
                yield from (line.decode(errors="replace") for line in iter(lambda: file.readline(_LONGEST_LINE), b""))
                return
        yield from io.StringIO(read_text(self._path, MOST_LIST_BYTES, "a list of answers"))

    def _take_header(self, line: str) -> None:
        header = json.loads(line)
        if header["format"] != recording.FORMAT:
            raise ValueError
        if header["version"] > recording.VERSION:
            raise EllipselexError(f"{shown(self._path)} was made by a later EllipseLex; update this one")
        self.bindings, self.noisy = dict(header["bindings"]), bool(header["noisy"])
        if any(role not in ROLES for role in self.bindings.values()):
            raise ValueError
