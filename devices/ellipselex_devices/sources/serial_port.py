"""Switches on a serial port: behind a board that sends text, or wired to the port's own pins."""

import errno
import os
import re
import time
from typing import Any

import serial
from serial.tools.list_ports import comports

from ellipselex_devices import messages
from ellipselex_devices.messages import LineSplitter, MessageParser
from ellipselex_devices.signals import NO, YES, Signal, now
from ellipselex_devices.sources.base import READ_TIMEOUT, PortDevice
from ellipselex_devices.spec import Spec

_PIN_POLL = 0.002  # seconds; there is no portable way to wait for a pin to change


class _Port(PortDevice):
    """A serial port; with no address, the only USB one. A USB device is found again if its port's name changes."""

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self._baud = spec.count("baud") or 9600
        self._path = spec.address.upper() if re.fullmatch(r"com[0-9]+", spec.address) else spec.address  # as listed
        self._usb: tuple[object, ...] | None = None
        self._others: set[str] = set()  # the other USB ports at the last connection, which may be identical devices
        self._port: Any = None

    def connect(self) -> None:
        ports = {port.device: (port.vid, port.pid, port.serial_number) for port in comports() if port.vid is not None}
        if not self._path:
            if len(ports) != 1:
                found, error = (", ".join(ports), OSError) if ports else ("none on USB", FileNotFoundError)
                raise error(f"found {found}; you can name the port, as in {self.spec.kind}:COM3")
            (self._path,) = ports
        elif self._usb and ports.get(self._path) != self._usb:
            same = [path for path, usb in ports.items() if usb == self._usb and path not in self._others]
            if not same:
                raise FileNotFoundError("it is unplugged")
            self._path = same[0]
        try:
            # Opening raises DTR, which feeds a bare contact. Two readers would each get half of the bytes.
            self._port = serial.Serial(self._path, self._baud, timeout=READ_TIMEOUT, exclusive=True)
        except Exception as error:  # also a bad rate, or termios's own error from a port that goes while it is opened
            raise _cause(error) from error
        self._usb, self._others = ports.get(self._path), ports.keys() - {self._path}

    def close(self) -> None:
        port, self._port = self._port, None
        if port:
            port.close()


def _cause(error: Exception) -> OSError:
    """Why a port did not open. pyserial rewords the system's error, and on Windows keeps only its `repr`."""
    number, text = getattr(error, "errno", None), str(error)
    if number == errno.ENOENT or "FileNotFoundError(" in text:
        return FileNotFoundError("there is no such port; `ellipselex listen` lists them")
    if number in (errno.EAGAIN, errno.EBUSY) or "PermissionError(" in text:
        return OSError("another program, such as a serial monitor, has it open")
    return OSError(os.strerror(number) if number else text)


class SerialSwitches(_Port):
    """A board that sends lines of text, or single characters."""

    settings = ("baud", "lines", *messages.SETTINGS)
    default_bindings = messages.BINDINGS

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self._by_character = spec.flag("lines") is False
        self._lines, self._messages = LineSplitter(), MessageParser(spec)

    @classmethod
    def attached(cls) -> list[tuple[str, str]]:
        return [(f"serial:{port.device}", port.description) for port in sorted(comports())]

    def connect(self) -> None:
        super().connect()
        self._lines, self._messages = LineSplitter(), MessageParser(self.spec)

    def read(self) -> list[Signal]:
        chunk, arrived = self._port.read(min(self._port.in_waiting, 4096) or 1), now()
        if not chunk:
            return []
        lines = chunk.decode("ascii", "ignore") if self._by_character else self._lines.feed(chunk, arrived)
        return [signal for line in lines for signal in self._messages.parse_line(line, arrived)]


class Contacts(_Port):
    """A switch between DTR and CTS, and another between DTR and DSR."""

    default_bindings = {"cts": YES, "dsr": NO}  # noqa: RUF012 (a Mapping)

    def connect(self) -> None:
        super().connect()
        self._levels: dict[str, bool] = {}
        self._pins()  # a port without them fails here

    def read(self) -> list[Signal]:
        time.sleep(_PIN_POLL)
        before, self._levels = self._levels, self._pins()
        return [Signal("level", now(), pin, on) for pin, on in self._levels.items() if on != before.get(pin)]

    def _pins(self) -> dict[str, bool]:
        self._port.in_waiting  # noqa: B018 (on Windows, only this notices an unplugged port)
        return {"cts": self._port.cts, "dsr": self._port.dsr}
