"""Connects a device to its filter, and reads it in the background."""

import itertools
import math
import queue
import threading
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

from ellipselex.calibration import Calibration
from ellipselex.errors import EllipselexError, unknown
from ellipselex_devices.filtering import Filter
from ellipselex_devices.rate_monitor import RateMonitor
from ellipselex_devices.recording import Recorder
from ellipselex_devices.repeats import RepeatDetector
from ellipselex_devices.signals import ROLES, Event, Signal, now
from ellipselex_devices.sources.base import MAX_RATE, READ_TIMEOUT, PortDevice
from ellipselex_devices.sources.registry import device_class
from ellipselex_devices.spec import Spec
from ellipselex_devices.tuning import Tuning

_BACKLOG, _AT_ONCE = 2 * MAX_RATE, 256  # signals queued, and signals taken by one poll
_RETRY = 0.25  # seconds
_GRACE = 5.0  # seconds that a replay allows beyond the longest time after which a screen changes by itself


class Listener:
    """Gives the decisions of one device.

    Use it in a `with` block, from one thread: call `filter.ask`, and then `poll` whenever `wait` returns or `wake` is
    set. A device on a port is read by a background thread, which reconnects it as needed.

    Args:
        spec: The device and its settings, as for `--input`.
        calibration: Maps a classifier's scores to confidences. Without it, they are scaled cautiously.
        record: A new file to record the device's signals in.
        endless: Whether to ask again after each decision, without a call to `filter.ask`.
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
        self.spec, tuning = spec, check_spec(spec)
        self.device = device_class(spec.kind)(spec)
        self.filter = Filter(
            tuning, self.device.bindings, calibration=calibration, noisy=self.device.noisy, endless=endless
        )
        self.filter.on_open = self._invite
        self._stuck_since = math.inf  # since when a replay and the question have waited for each other
        self.wake = threading.Event()
        self._flip, self._record = spec.flag("flip"), record
        self._recorder: Recorder | None = None
        self._signals: queue.Queue[Signal | Exception] = queue.Queue(_BACKLOG)
        self._stopping = threading.Event()
        self._opened = ExitStack()

    def __enter__(self) -> Self:
        with ExitStack() as opened:
            device = self.device
            waiting = f"waiting for {device.name}" if device.may_connect_later else None
            if isinstance(device, PortDevice):
                opened.callback(device.close)
                waiting = waiting or _first_try(device)
            if self._record:
                self._recorder = opened.enter_context(Recorder(self._record, self.filter.bindings, self.device.noisy))
            if waiting:
                self.feed(Signal("lost", now(), waiting))
            if isinstance(device, PortDevice):
                thread = threading.Thread(
                    target=self._read, args=[device, not waiting], name="ellipselex-device", daemon=True
                )
                thread.start()
                opened.callback(thread.join)
                opened.callback(self._stopping.set)
            self._opened = opened.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._opened.close()

    def retune(self, spec: Spec) -> None:
        """Apply a new spec. A device on a port stays open; any other is replaced, and must be started again."""
        tuning = check_spec(spec)
        if not isinstance(self.device, PortDevice):
            self.device = device_class(spec.kind)(spec)
            self.feed(
                Signal("lost", now(), f"waiting for {spec.device}") if self.device.may_connect_later else _found()
            )
        self.spec = spec
        self.filter.retune(tuning, self.device.bindings_for(spec))

    @property
    def ended(self) -> bool:
        """Whether the device has sent its last signal, as a replay does, and all its signals have been polled."""
        return self.device.ended and self._signals.empty()

    def wait(self, most: float = READ_TIMEOUT) -> None:
        """Sleep until there may be something to `poll`, but for at most `most` seconds."""
        self.wake.wait(min(most, max(self.filter.deadline - now(), 0)))
        self.wake.clear()

    def feed(self, signal: Signal) -> None:
        """Record a signal and pass it to the filter. The event loop calls this for keys, clicks and gamepads."""
        if self._flip and signal.kind != "token":
            signal = signal._replace(value=-signal.value if signal.kind in ("score", "odds") else 1 - signal.value)
        self._write(signal)
        self.filter.feed(signal)

    def pause(self, cause: str, reason: str | None) -> None:
        """As `Filter.pause`, and a replay of the recording pauses there too."""
        self._write(signal := Signal("pause" if reason else "resume", now(), cause))
        self.filter.pause(signal.time, cause, reason)

    def stop_replays(self, cause: str) -> None:
        """Record that a `cause` other than the device's signals has changed the screen. A replay ends there."""
        self._write(Signal("stop", now(), cause))

    def _write(self, signal: Signal) -> None:
        if self._recorder:
            self.filter.advance(signal.time)  # an invitation that is due comes first
            self._recorder.write(signal)

    def _invite(self) -> None:
        self.device.invite()
        if self._recorder:
            self._recorder.invite()

    def poll(self) -> list[Event]:
        """Return the decisions, phase changes and remarks since the last call. It is quick even during a flood.

        Raises `EllipselexError` if a replay cannot go on.
        """
        for _ in range(_AT_ONCE):
            moment = now()
            try:
                signal = self._signals.get_nowait()
            except queue.Empty:
                self.filter.advance(moment)
                if self.device.waits_for_menu and self.filter.cue(moment).has_rested:
                    self.filter.open_menu()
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
        self._check_step(has_moved=bool(events))
        return events

    def _check_step(self, *, has_moved: bool) -> None:
        """End a replay that waits for the next question while this one waits for a press."""
        is_stuck = self.device.waits_for_question and self.filter.phase in ("respond", "pause") and not has_moved
        self._stuck_since, tuning = min(self._stuck_since, now()) if is_stuck else math.inf, self.filter.tuning
        if now() - self._stuck_since > tuning.wait + self.filter.look + tuning.respond + tuning.rest + _GRACE:
            raise EllipselexError(
                f"{self.device.name} is out of step: it has no answer to this question. It was made with other"
                " pictures or settings, or something else changed the screen"
            )

    def _read(self, device: PortDevice, connected: bool) -> None:
        try:
            while not self._stopping.is_set():
                try:
                    if not connected:
                        device.connect()
                        connected = True
                        self._put(_found())
                    self._read_while_connected(device)
                except OSError as error:
                    if connected:
                        self._put(Signal("lost", now(), f"{device.name} has gone. It will reconnect by itself"))
                    elif not isinstance(error, FileNotFoundError) and not device.may_connect_later:
                        self._put(Signal("lost", now(), f"cannot open {device.name}: {error.strerror or error}"))
                    connected = False
                    device.close()
                    self._stopping.wait(_RETRY)
        except Exception as error:  # raised again by `poll`
            self._put(error)

    def _read_while_connected(self, device: PortDevice) -> None:
        monitor = RateMonitor(device)
        repeats = RepeatDetector(() if self.spec.flag("continuous") is False else device.may_repeat)
        try:
            while not self._stopping.is_set():
                signals = monitor.process(device.read(), now(), waiting=self._signals.qsize())
                for signal in repeats.process(signals, now()):
                    self._put(signal)
        finally:  # a sender may close right after its last decision
            for signal in repeats.process([], math.inf):
                self._put(signal)

    def _put(self, item: Signal | Exception) -> None:
        while not self._stopping.is_set():
            with suppress(queue.Full):
                self._signals.put(item, timeout=READ_TIMEOUT)
                self.wake.set()
                return


def check_spec(spec: Spec) -> Tuning:
    """Return the tuning in a spec, and raise `EllipselexError` for an unknown or contradictory setting."""
    known = [*ROLES, "flip", *device_class(spec.kind).settings, *Tuning.names()]
    if strange := [name for name in spec.settings if name not in known]:
        raise unknown(f"setting of {spec.kind}", strange[0], known)
    for role, other in itertools.combinations(ROLES, 2):
        if both := set(spec.listed(role)) & set(spec.listed(other)):
            raise EllipselexError(f"{both.pop()!r} cannot be both {role} and {other}")
    return Tuning.of(spec.settings)


def _first_try(device: PortDevice) -> str | None:
    """Connect a device, or say that it is being waited for. One that is attached and does not open is an error."""
    try:
        device.connect()
    except FileNotFoundError as error:
        return f"waiting for {device.name}: {error}"
    except OSError as error:
        raise EllipselexError(f"cannot open {device.name}: {error.strerror or error}") from error
    return None


def _found() -> Signal:
    return Signal("found", now())
