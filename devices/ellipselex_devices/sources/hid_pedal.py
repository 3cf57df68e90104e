"""Pedals that send generic HID reports instead of keys."""

import re
from typing import Any

from ellipselex.errors import EllipselexError
from ellipselex_devices.signals import NO, YES, Signal, now
from ellipselex_devices.sources.base import READ_TIMEOUT, PortDevice, import_extra
from ellipselex_devices.spec import Spec

_INFINITY = "05f3:00ff"
_REPORT = 64  # bytes


class HidPedal(PortDevice):
    """Each bit of a report is a control. Only the Infinity pedal's three bits have default roles."""

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        ids = spec.address.lower() or _INFINITY
        if not re.fullmatch(r"[0-9a-f]{4}:[0-9a-f]{4}", ids):
            raise EllipselexError(f"hid needs a vendor and a product, as in hid:{_INFINITY}, not {spec.address!r}")
        self.default_bindings = {"bit0": YES, "bit1": YES, "bit2": NO} if ids == _INFINITY else {}
        self._ids = [int(number, 16) for number in ids.split(":")]
        self._hid = import_extra("hid", "hid")
        self._device: Any = None
        self._bits = 0

    @classmethod
    def attached(cls) -> list[tuple[str, str]]:
        found = import_extra("hid", "hid").enumerate()
        return sorted({(f"hid:{d['vendor_id']:04x}:{d['product_id']:04x}", d["product_string"] or "") for d in found})

    def connect(self) -> None:
        device = self._hid.device()
        try:
            device.open(*self._ids)
        except OSError:
            if self._hid.enumerate(*self._ids):
                raise OSError("this user may not read it, or another program has it open") from None
            raise FileNotFoundError("it is not attached") from None
        self._device, self._bits = device, 0

    def read(self) -> list[Signal]:
        report, arrived = self._device.read(_REPORT, round(1000 * READ_TIMEOUT)), now()
        if not report:
            return []
        bits = int.from_bytes(bytes(report), "little")
        changed, self._bits = bits ^ self._bits, bits
        return [
            Signal("edge", arrived, f"bit{n}", bits >> n & 1) for n in range(changed.bit_length()) if changed >> n & 1
        ]

    def close(self) -> None:
        device, self._device = self._device, None
        if device:
            device.close()
