"""Remembers the last few results for each picture, so that one thread can make what another will need."""

import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Generic, TypeVar
from weakref import WeakKeyDictionary

from ellipselex.images import Picture

Result = TypeVar("Result")

_MOST_KEPT = 4
_MOST_PIXELS = 16_000_000  # a picture's pixels times the results kept for it. The last result always stays


@dataclass
class _Entry(Generic[Result]):
    computing: threading.Lock = field(default_factory=threading.Lock)
    result: Result | None = None


class Recent(Generic[Result]):
    """Results by picture and key. They go when the picture does, so they must not refer to it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._entries: WeakKeyDictionary[Picture, dict[Hashable, _Entry[Result]]] = WeakKeyDictionary()

    def get(self, picture: Picture, key: Hashable, compute: Callable[[], Result]) -> Result:
        """The result for a key. The first thread that needs it computes it, and only those with that key wait."""
        room = min(max(_MOST_PIXELS // picture.pixels[..., 0].size, 1), _MOST_KEPT)
        with self._lock:
            entries = self._entries.setdefault(picture, {})
            entry = entries[key] = entries.pop(key, _Entry())
            for old in list(entries)[:-room]:
                del entries[old]
        with entry.computing:
            if entry.result is None:
                entry.result = compute()
            return entry.result
