"""An outgoing LSL marker stream, which tells an EEG recorder what the person saw and answered."""

import socket
import uuid
import weakref
from time import sleep
from typing import Any

from ellipselex.errors import EllipselexError
from ellipselex_devices.signals import now
from ellipselex_devices.sources.lsl import import_pylsl

_LINGER = 0.25  # seconds


class MarkerOutlet:
    """A stream of text markers called `name`. Create it after any LSL input, so that the input's `peers` apply.

    With no name it sends nothing, and only tells the time.

    Attributes:
        offset: What to add to a time on the `now` clock to have it on the LSL clock.
        clock: "lsl", or "system" if there is no name and this machine has no liblsl.
    """

    def __init__(self, name: str | None) -> None:
        self._outlet, self.offset, self.clock = None, 0.0, "system"
        try:
            lsl = import_pylsl()
        except EllipselexError:
            if name:
                raise
            return
        # A reading is too low by any delay between its two calls.
        self.offset, self.clock = max(lsl.local_clock() - now() for _ in range(5)), "lsl"
        if name:
            # By this id, a recorder that has lost the stream takes up the next run's by itself.
            source_id = uuid.uuid5(uuid.NAMESPACE_DNS, ascii((name, socket.gethostname()))).hex
            info = lsl.StreamInfo(name, "Markers", 1, lsl.IRREGULAR_RATE, "string", source_id)
            self._outlet = lsl.StreamOutlet(info)
            weakref.finalize(self, _linger, self._outlet)

    def send(self, text: str, time: float) -> None:
        """Send a marker for something that happened at `time` on the `now` clock. It is stamped on the LSL clock."""
        if self._outlet:
            self._outlet.push_sample([text], time + self.offset)


def _linger(outlet: Any) -> None:
    """Keep a stream open a moment longer, as liblsl drops the markers that it has not yet sent."""
    if outlet.have_consumers():
        sleep(_LINGER)
