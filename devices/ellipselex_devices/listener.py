"""A device and its filter, at work."""

import itertools
import queue
import threading
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

from ellipselex.calibration import Calibration
from ellipselex.errors import EllipselexError, unknown
from ellipselex_devices.filtering import Filter
from ellipselex_devices.recording import Recorder
from ellipselex_devices.signals import ROLES, Change, Event, Signal, now
from ellipselex_devices.sources.base import MOST_RATE, PATIENCE, Device, PortDevice
from ellipselex_devices.sources.registry import device_class
from ellipselex_devices.spec import Spec
from ellipselex_devices.tuning import Tuning
from ellipselex_devices.watch import Watch

_BACKLOG, _AT_ONCE = 2 * MOST_RATE, 256  # signals. Only a replay can fill the backlog, and it then waits
_RETRY = 0.25  # seconds


class Listener:
    """Use it in a `with` block, from one thread: `filter.ask`, then `poll` whenever `wake` is set or `wait` returns.

    A device on a port is read by a thread of its own, which connects again whenever it has to.
    """

    def __init__(
        self,
        spec: Spec | str,
        *,
        calibration: Calibration | None = None,
        record: Path | None = None,
        endless: bool = False,
    ) -> None:
        spec = Spec.parse(spec) if isinstance(spec, str) else spec
        self.spec, tuning = spec, checked(spec)
        self.device = device_class(spec.kind)(spec)
        bindings = _bindings(spec, self.device)
        self.filter = Filter(tuning, bindings, calibration=calibration, noisy=self.device.noisy, endless=endless)
        self.wake = threading.Event()
        self._flip, self._record = spec.flag("flip"), record
        self._recorder: Recorder | None = None
        self._signals: queue.Queue[Signal | Exception] = queue.Queue(_BACKLOG)
        self._stopping = threading.Event()
        self._opened = ExitStack()

    def __enter__(self) -> Self:
        with ExitStack() as opened:
            if isinstance(device := self.device, PortDevice):
                opened.callback(device.close)
                if not device.comes_late:
                    try:
                        device.connect()
                    except OSError as error:
                        raise EllipselexError(f"cannot open {device.name}: {error.strerror or error}") from error
            if self._record:
                self._recorder = opened.enter_context(Recorder(self._record, self.filter.bindings, self.device.noisy))
            if self.device.comes_late:
                self.feed(Signal("lost", now(), f"waiting for {self.device.name}"))
            if isinstance(device, PortDevice):
                thread = threading.Thread(target=self._read, args=[device], name="ellipselex-device", daemon=True)
                thread.start()
                opened.callback(thread.join)
                opened.callback(self._stopping.set)
            self._opened = opened.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._opened.close()

    def retune(self, spec: Spec) -> None:
        """Take new settings. A device on a port stays the same one, and any other is made anew, to be started."""
        tuning = checked(spec)
        if not isinstance(self.device, PortDevice):
            self.device = device_class(spec.kind)(spec)
            self.feed(Signal("lost", now(), f"waiting for {spec.device}") if self.device.comes_late else _found())
        self.spec = spec
        self.filter.retune(tuning, _bindings(spec, self.device))

    @property
    def ended(self) -> bool:
        """Whether a device that has an end, such as a replay, has been heard to it."""
        return self.device.ended and self._signals.empty()

    def wait(self, most: float = PATIENCE) -> None:
        """Sleep until there may be something to `poll`."""
        self.wake.wait(min(most, max(self.filter.deadline - now(), 0)))
        self.wake.clear()

    def feed(self, signal: Signal) -> None:
        """For a signal that has reached the caller's thread, as a key's does."""
        if self._flip and signal.kind != "token":
            signal = signal._replace(value=-signal.value if signal.kind in ("score", "odds") else 1 - signal.value)
        if self._recorder:
            self._recorder.write(signal)
        self.filter.feed(signal)

    def poll(self) -> list[Event]:
        """What has happened since the last time. It is quick however much the device sends."""
        for _ in range(_AT_ONCE):
            moment = now()
            try:
                signal = self._signals.get_nowait()
            except queue.Empty:
                self.filter.advance(moment)
                break
            if isinstance(signal, Exception):
                raise signal
            self.feed(signal)
            if self.filter.has_events:
                self.wake.set()
                break
        else:
            self.wake.set()
        events = self.filter.take()
        for event in events:
            if isinstance(event, Change) and event.phase == "respond":
                self.device.invite()
                if self._recorder:
                    self._recorder.invite()
        return events

    def _read(self, device: PortDevice) -> None:
        connected = not device.comes_late
        try:
            while not self._stopping.is_set():
                try:
                    if not connected:
                        device.connect()
                        connected = True
                        self._put(_found())
                    self._pass_on(device)
                except OSError:
                    if connected:
                        self._put(Signal("lost", now(), f"{device.name} has gone. It will reconnect by itself"))
                    connected = False
                    device.close()
                    self._stopping.wait(_RETRY)
        except Exception as error:  # raised again by `poll`
            self._put(error)

    def _pass_on(self, device: PortDevice) -> None:
        watch = Watch(device)
        while not self._stopping.is_set():
            for signal in watch.passed(device.read(), now(), waiting=self._signals.qsize()):
                self._put(signal)

    def _put(self, item: Signal | Exception) -> None:
        while not self._stopping.is_set():
            with suppress(queue.Full):
                self._signals.put(item, timeout=PATIENCE)
                self.wake.set()
                return


def checked(spec: Spec) -> Tuning:
    """The tuning of a spec whose settings are all known."""
    known = [*ROLES, "flip", *device_class(spec.kind).settings, *Tuning.names()]
    if strange := [name for name in spec.settings if name not in known]:
        raise unknown(f"setting of {spec.kind}", strange[0], known)
    for role, other in itertools.combinations(ROLES, 2):
        if both := set(spec.listed(role)) & set(spec.listed(other)):
            raise EllipselexError(f"{both.pop()!r} cannot be both {role} and {other}")
    return Tuning.of(spec.settings)


def _found() -> Signal:
    return Signal("found", now())


def _bindings(spec: Spec, device: Device) -> dict[str, str]:
    """Controls that are named for a role take the place of its usual ones."""
    usual = {control: role for control, role in device.bindings.items() if role not in spec.settings}
    return usual | {control: role for role in ROLES for control in spec.listed(role)}
