"""Noticing that a connected device sends too much, or nothing. Like the filter, it reads no clock."""

import math

from ellipselex_devices.signals import Signal
from ellipselex_devices.sources.base import PortDevice


class Watch:
    """A flood is dropped as it comes. Kept for later, it would answer questions that it was not made for."""

    def __init__(self, device: PortDevice) -> None:
        self._device, self._trouble = device, ""
        self._heard, self._calm_at = math.inf, -math.inf
        self._count, self._counted_from = 0, -math.inf

    def passed(self, signals: list[Signal], time: float, *, waiting: int) -> list[Signal]:
        """What to hand on of one read, while so many earlier signals are `waiting` for the filter."""
        device = self._device
        if time >= self._counted_from + 1:
            self._count, self._counted_from = 0, time
        if signals:
            self._count, self._heard = self._count + len(signals), time
            if max(self._count, waiting) > device.most_rate:
                self._calm_at = time + 1
        before, self._trouble = self._trouble, self._trouble_at(time)
        if self._trouble:
            return [] if self._trouble == before else [Signal("lost", time, f"{device.name} {self._trouble}")]
        return [Signal("found", signals[0].time if signals else time), *signals] if before else signals

    def _trouble_at(self, time: float) -> str:
        if time < self._calm_at:
            return f"is sending faster than it is read. The limit is {self._device.most_rate:,} values a second"
        return "has fallen silent" if time - self._heard > self._device.silent_after else ""
