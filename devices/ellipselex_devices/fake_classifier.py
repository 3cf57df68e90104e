"""A stand-in for a BCI's classifier. It reads a study's markers, and sends scores for the intended answers.

It says yes to every other screen and ends every pause, so a whole session runs by itself. With no `respond` period,
a trial that it misses gets its score after 10 s.
"""

import math
import random
import socket
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from statistics import NormalDist
from typing import Any

from ellipselex.errors import EllipselexError
from ellipselex_devices.signals import now
from ellipselex_devices.sources.lsl import import_pylsl
from ellipselex_devices.spec import Spec

_LONGEST_WAIT = 0.2  # seconds, so that Ctrl+C is heard
_SEARCH = 1.0  # seconds; a shorter search finds the streams of only one program on this machine
_ENDS_A_PAUSE, _ENDS_A_SILENCE = 1.0, 10.0  # seconds
_SURE = 3.0  # the score that says yes to a screen that is no trial


class FakeClassifier:
    """Decides what to send and when. The caller supplies all times.

    Args:
        accuracy: The chance that a score has the intended sign. Scores are normal, with a deviation of 1.
        miss: The chance that a trial gets no score.
        delay: The seconds from the start of a respond period to its score.
        seed: Fixes the scores and the misses.

    Attributes:
        due: When to call `score`.
        counts: The trials so far that it got "right", got "wrong" or "missed".
    """

    def __init__(self, *, accuracy: float, miss: float, delay: float, seed: int) -> None:
        if not (0.5 <= accuracy <= 1 and 0 <= miss < 1 and 0 <= delay <= _ENDS_A_SILENCE):
            raise EllipselexError("the accuracy must be from 0.5 to 1, miss from 0 to below 1, and delay up to 10 s")
        self._mean, self._miss, self._delay = NormalDist().inv_cdf(min(accuracy, 1 - 1e-12)), miss, delay
        self._chance = random.Random(seed)
        self._intended: bool | None = None  # None outside a trial
        self.due, self.counts = math.inf, Counter[str]()

    def hear(self, marker: str, time: float) -> None:
        """Take one of the study's markers."""
        self.due = math.inf
        match marker.split():
            case ["trial", _, "target", _, "intended", answer]:
                self._intended = answer == "yes"
            case ["respond"] if self._intended is not None and self._chance.random() < self._miss:
                self.counts["missed"] += 1
                self.due = time + _ENDS_A_SILENCE  # a trial with no respond period would wait for ever
            case ["respond"]:
                self.due = time + self._delay
            case ["pause"]:
                self._intended, self.due = None, time + _ENDS_A_PAUSE
            case ["screen", _]:
                self._intended = None

    def score(self) -> float:
        """The score that is due. It is positive for yes."""
        self.due = math.inf
        if self._intended is None:
            return _SURE
        score = self._chance.gauss(self._mean if self._intended else -self._mean)
        self.counts["right" if (score > 0) == self._intended else "wrong"] += 1
        return score


def rehearse(classifier: FakeClassifier, markers: str, to: Spec, tell: Callable[[str], None]) -> None:
    """Wait for the stream called `markers`, and answer as the input `to` until that stream ends."""
    if not ((to.kind == "lsl" and to.address) or (to.kind == "udp" and to.address.isdecimal())):
        raise EllipselexError(f"a fake classifier sends to lsl:NAME or udp:PORT, not to {to.device!r}")
    if to.kind == "udp" and not 0 < int(to.address) < 2**16:
        raise EllipselexError(f"a port must be from 1 to 65535, not {to.address}")
    lsl = import_pylsl(to.listed("peers"))
    tell(f"waiting for a study with --markers {markers}")
    while not (streams := [each for each in lsl.resolve_streams(_SEARCH) if each.name() == markers]):
        pass
    inlet = lsl.StreamInlet(max(streams, key=lambda stream: stream.created_at()), recover=False)
    with suppress(lsl.util.LostError):
        inlet.open_stream()
        # Only now may the study find its classifier, as markers from before the inlet opened are lost.
        with _sender(lsl, to) as send:
            tell(f"answering as {to.device}")
            classifier.hear("pause", now())
            while True:
                sample, _ = inlet.pull_sample(min(max(classifier.due - now(), 0), _LONGEST_WAIT))
                if sample:
                    classifier.hear(str(sample[0]), now())
                elif now() >= classifier.due:
                    send(f"score {classifier.score():.4f}")


@contextmanager
def _sender(lsl: Any, to: Spec) -> Iterator[Callable[[str], object]]:
    if to.kind == "udp":
        with socket.socket(type=socket.SOCK_DGRAM) as port:
            yield lambda line: port.sendto(line.encode(), ("127.0.0.1", int(to.address)))
    else:
        outlet = lsl.StreamOutlet(lsl.StreamInfo(to.address, "Markers", 1, lsl.IRREGULAR_RATE, "string", to.address))
        yield lambda line: outlet.push_sample([line])
