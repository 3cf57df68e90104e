"""MIDI pedals and keys."""

import queue
import re
import sys
from contextlib import suppress
from typing import Any

from ellipselex_devices.signals import NO, YES, Signal, now
from ellipselex_devices.sources.base import READ_TIMEOUT, PortDevice, import_extra
from ellipselex_devices.spec import Spec

_CHECK = 1.0  # seconds between checks of the list of ports, since reading an unplugged port raises no error
# Windows and ALSA end a port's name with numbers that change when the device is plugged in again.
_NUMBERS = r" [0-9]+$" if sys.platform == "win32" else r" [0-9]+:[0-9]+$"


def _mido() -> Any:
    import_extra("rtmidi", "midi")
    return import_extra("mido", "midi")


class MidiPedal(PortDevice):
    """The first port whose name contains the address. The sustain pedal is yes, and a piano's other two are no."""

    default_bindings = {"cc64": YES, "cc66": NO, "cc67": NO}  # noqa: RUF012 (a Mapping)

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self._mido = _mido()
        self._port: Any = None
        self._signals: queue.Queue[Signal] = queue.Queue(1024)
        self._checked_at = now()

    @classmethod
    def attached(cls) -> list[tuple[str, str]]:
        return [(f"midi:{re.sub(_NUMBERS, '', name)}", "MIDI input") for name in _mido().get_input_names()]

    def connect(self) -> None:
        wanted = self.spec.address.lower()
        names = [name for name in self._mido.get_input_names() if wanted in name.lower()]
        if not wanted:  # Linux always has this port, and nothing is behind it
            names = [name for name in names if "midi through" not in name.lower()]
        if not names:
            raise FileNotFoundError("there is no such MIDI input")
        self._port = self._mido.open_input(names[0], callback=self._on_message)

    def read(self) -> list[Signal]:
        if now() > self._checked_at + _CHECK:
            self._checked_at = now()
            if self._port.name not in self._mido.get_input_names():
                raise OSError("it is unplugged")
        try:
            return [self._signals.get(timeout=READ_TIMEOUT)]
        except queue.Empty:
            return []

    def close(self) -> None:
        port, self._port = self._port, None
        if port:
            port.close()

    def _on_message(self, message: Any) -> None:
        if message.type == "control_change":
            control, down = f"cc{message.control}", message.value >= 64
        elif message.type in ("note_on", "note_off"):
            control, down = f"note{message.note}", message.type == "note_on" and message.velocity > 0
        else:
            return
        with suppress(queue.Full):
            self._signals.put_nowait(Signal("edge", now(), control, down))
