"""Keeps the peak of memory low, and the garbage collector out of bulk work."""

import ctypes
import gc
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager


class _LargeJob:
    """Held while the window runs the models or encodes a large picture: about 200 MB, for under a second.

    Such jobs take turns, and each begins and ends by giving freed memory back.
    """

    def __init__(self) -> None:
        self._turn = threading.RLock()

    def __enter__(self) -> None:
        self._turn.acquire()
        release_freed_memory()

    def __exit__(self, *_: object) -> None:
        self._turn.release()
        release_freed_memory()


large_job = _LargeJob()


@contextmanager
def collector_paused() -> Iterator[None]:
    """For work that makes many objects and no cycles, which Python's collector would search again and again."""
    if was_enabled := gc.isenabled():  # or this could undo another thread's enabling, for good
        gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def release_freed_memory() -> None:
    """Call it after a model has run. glibc would keep that memory where a large picture cannot use it."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
