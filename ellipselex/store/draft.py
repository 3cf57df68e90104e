"""The work in progress, kept so that a kill loses no answer."""

import operator
import threading
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from ellipselex.errors import EllipselexError
from ellipselex.files import Json, delete, explained, shown, sync_folder, write_atomically
from ellipselex.store.layout import DamagedFileError, Warn, dump_versioned, load_versioned

if TYPE_CHECKING:
    from ellipselex.log import Log


class _DraftFile(Struct):
    state: Json
    log: str | None


class Draft:
    """One file, replaced whole: after a kill it holds the last `keep` that returned, or the one under way."""

    def __init__(self, path: Path, warn: Warn) -> None:
        self.path = path
        self._warn = warn
        self._lock = threading.Lock()
        self._last: tuple[Log, str] | None = None

    def keep(self, state: Json, log: "Log | None" = None) -> None:
        """`state` is anything that JSON can hold. Both are on the disk when this returns."""
        with self._lock:
            write_atomically(self.path, dump_versioned("draft", _DraftFile(state, self._text(log) if log else None)))
            sync_folder(self.path.parent)

    def load(self) -> "tuple[Json, Log | None] | None":
        """The state and the log that were last kept, or None."""
        from ellipselex.log import Log  # it brings in every decoder, which an export does not need

        with self._lock, suppress(DamagedFileError):
            if not self.path.exists():
                return None
            stored = load_versioned("draft", self.path, _DraftFile)
            with suppress(EllipselexError):
                return stored.state, Log.loads(stored.log) if stored.log else None
        self._warn(f"{shown(self.path)} is damaged, so the unfinished object starts afresh")
        return None

    def clear(self) -> None:
        with self._lock, explained("delete", self.path):
            self._last = None
            delete(self.path)
            sync_folder(self.path.parent)

    def _text(self, log: "Log") -> str:
        """`log.dumps()`. Encoding masks is the slow part, so that is done only for the events that are new."""
        last, text = self._last or (None, "")
        if last and _continues(log, last):
            bare = replace(log.settings, taken=(), start=None, full_start=None)
            text += replace(log, settings=bare, events=log.events[len(last.events) :]).dumps().partition("\n")[2]
        else:
            text = log.dumps()
        self._last = replace(log, events=list(log.events)), text
        return text


def _continues(log: "Log", last: "Log") -> bool:
    same_start = log.settings is last.settings and (log.image_sha256, log.models) == (last.image_sha256, last.models)
    return same_start and len(log.events) >= len(last.events) and all(map(operator.is_, log.events, last.events))
