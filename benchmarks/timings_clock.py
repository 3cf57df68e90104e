"""The stopwatch of timings.py. It reads processor time if the variable TIMINGS_CLOCK says "processor"."""

import math
import os
import statistics
import time
from collections.abc import Callable
from typing import NamedTuple


class Timing(NamedTuple):
    feature: str
    input: str
    seconds: float
    peer: str = ""  # what it is compared with; left out, the same feature of the release
    peer_seconds: float = math.nan

    @property
    def ratio(self) -> float:
        return self.seconds / self.peer_seconds if self.peer_seconds else math.nan


def _now() -> float:
    if os.environ.get("TIMINGS_CLOCK") != "processor":
        return time.perf_counter()
    return time.process_time() + os.times().children_user + os.times().children_system


class Clock:
    """Collects timings for the `input` that is set."""

    def __init__(self, input: str = "") -> None:
        self.input, self.timings, self._seconds = input, list[Timing](), dict[tuple[str, str], float]()

    def __call__(self, feature: str, action: Callable, *, repeats: int = 1):
        """Notes the action's median time, and gives its result."""
        result = self._time(feature, action, repeats)
        self.timings.append(Timing(feature, self.input, self._seconds[feature, self.input]))
        return result

    def beside(self, peer: str, action: Callable | None = None) -> None:
        """Compares the latest feature with an earlier one, or with an action that is timed once for each input."""
        if action and (peer, self.input) not in self._seconds:
            self._time(peer, action, 1)
        self.timings[-1] = self.timings[-1]._replace(peer=peer, peer_seconds=self._seconds[peer, self.input])

    def _time(self, name: str, action: Callable, repeats: int):
        times = []
        for _ in range(repeats):
            began = _now()
            result = action()
            times.append(_now() - began)
        self._seconds[name, self.input] = statistics.median(times)
        return result
