"""Joins the window to the device's filter: it passes on SDL's events, and gives back the filter's decisions."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import pygame

from ellipselex_devices.filtering import Cue
from ellipselex_devices.listener import Listener
from ellipselex_devices.markers import MarkerOutlet
from ellipselex_devices.signals import ANY, NO, YES, Decision, PhaseChange, Signal, now
from ellipselex_devices.sources.desktop import DesktopDevice, Keyboard, Mouse
from ellipselex_devices.sources.gamepad import Gamepad
from ellipselex_devices.spec import Spec
from ellipselex_devices.switches import Press
from ellipselex_ui.window.keys import ASSISTANT_KEYS
from ellipselex_ui.workflow.worker import QUICKEST_ANSWER

_NO_FOCUS = "this window is not in front. Click on it, or switch to it"
_FIRING = "a switch keeps firing, faster than anyone can answer"
_FOCUS_COMES_WITHIN = 1.0  # seconds, unless the desktop has opened the window behind another
_STEPS, _STILL_STEPS = 16, 2  # of a countdown, and of one with reduced motion; each is a repaint
_HOW = {"scan": "Press when your answer lights up", "tap": "Tap for yes, hold for no"}
_KEY_EVENTS = pygame.KEYDOWN, pygame.KEYUP


class Status(NamedTuple):
    """What the window shows of the device."""

    cue: Cue = Cue()
    how: str = ""  # to answer
    settings: str = ""  # the device and its filters; empty for a plain keyboard
    caps: tuple[tuple[str, ...], tuple[str, ...]] = ("Space", "Y"), ("Enter", "N")  # the keys for yes and for no


class Controls:
    def __init__(self, listener: Listener, markers: MarkerOutlet | None = None) -> None:
        self.listener, self._markers, self._filter = listener, markers, listener.filter
        self.on_press: Callable[[float], None] = lambda _: None  # hears the time of each press of a switch
        self._filter.on_press = self._pressed
        self._paused = self._firing = False
        self._is_replay = listener.spec.kind == "replay"
        self._any: list[DesktopDevice] = []  # all the desktop's devices, while switches are being bound
        self._take_up_device()
        self._behind_from = now() + _FOCUS_COMES_WITHIN if self.needs_focus else math.inf

    def _take_up_device(self) -> None:
        device, tuning = self.listener.device, self._filter.tuning
        self._desktop = device if isinstance(device, DesktopDevice) else None
        self._keyboard = device if isinstance(device, Keyboard) else None
        self.clicks = isinstance(device, Mouse)
        described = tuning.described()
        settings = "" if self._keyboard and not described else " · ".join([device.name, *described])
        self._status = Status(Cue(), _HOW.get(tuning.scheme, ""), settings, (self._caps(YES, "y"), self._caps(NO, "n")))
        self.needs_focus = bool(self._desktop and self._desktop.needs_focus)
        if not self.needs_focus:
            self.listener.pause("focus", None)
        if self._desktop:
            self._desktop.start()

    def follow(self, changed: Spec | None, choices: Sequence[str]) -> None:
        """Take up new settings, and listen to every desktop device while any control will do."""
        binding = ANY in choices and self._desktop is not None
        if changed or (self._any and not binding):
            self.listener.retune(changed or self.listener.spec)
            self._any = []
            self._take_up_device()
        if binding and not self._any:
            keyboard = self._keyboard.for_binding() if self._keyboard else Keyboard(Spec("keyboard"))
            self._any = [keyboard, Mouse(Spec("mouse")), Gamepad(Spec("gamepad"))]
            self._any[-1].start()

    @property
    def resting(self) -> bool:
        return self._filter.phase == "rest"

    @property
    def runs_by_itself(self) -> bool:
        """Whether time goes on passing for a person who is listening to the question."""
        return self._filter.timed or self._filter.tuning.scheme == "scan"

    def status(self, *, still: bool = False) -> Status:
        cue, timed, steps = self._filter.cue(now()), self._filter.timed, _STILL_STEPS if still else _STEPS
        if now() > self._behind_from:  # only said, so that keys count where a desktop never tells of focus
            cue = Cue("pause", reason=_NO_FOCUS)
        if cue.left is not None:
            cue = cue._replace(left=math.ceil(cue.left * steps) / steps)
        if not timed and cue.phase != "pause":  # or the strip would flicker between questions
            cue = cue._replace(phase="idle")
        return self._status._replace(cue=cue)

    def ask(self, time: float, choices: Sequence[str], *, lead: float = 0) -> None:
        if choices:
            self._filter.ask(time, choices, lead=max(lead, QUICKEST_ANSWER))
        else:
            self._filter.withdraw(time)

    def focus(self, *, held: bool) -> None:
        """Pause a keyboard or mouse that has lost the focus, and ask afresh when it has it.

        Other devices go on: their users could not bring the window back, and a lab's recorder may be in front.
        """
        self._behind_from = math.inf
        if self.needs_focus:
            self.listener.pause("focus", None if held else _NO_FOCUS)
            self.listener.feed(Signal("again", now()))  # also for a window that was opened behind another

    def pause_while_firing(self, *, firing: bool) -> None:
        if firing and not self._firing:
            self.listener.stop_replays("a switch that kept firing")
        self._firing = firing
        self._filter.pause(now(), "firing", _FIRING if firing else None)

    def _pressed(self, press: Press) -> None:
        """A replay may run at any speed, and in timed trials a classifier may send all the time."""
        is_classifier = self.listener.device.noisy or press.start.kind in ("score", "odds")
        if not (self._is_replay or (is_classifier and self._filter.timed)):
            self.on_press(press.time)

    def hide(self, *, hidden: bool) -> None:
        if not self._is_replay:  # which needs no eyes, and would lose its presses
            self.listener.pause("hidden", "the window is minimised" if hidden else None)

    def takes(self, event: pygame.Event, since: float) -> bool:
        """Offer the device an event that happened after `since`, and say whether it was one of the device's own."""
        time = now()
        signals = self._of_any_device(event, time) if self._any else self._of_own_device(event, time)
        for signal in signals:
            self._behind_from = math.inf
            self.listener.feed(signal._replace(age=time - since))
        return bool(signals)

    def _of_own_device(self, event: pygame.Event, time: float) -> list[Signal]:
        if self._keyboard:
            return self._keyboard.own_signals(event, time, reserved=ASSISTANT_KEYS)
        return self._desktop.signals(event, time) if self._desktop else []

    def _of_any_device(self, event: pygame.Event, time: float) -> list[Signal]:
        if event.type in _KEY_EVENTS and event.key == pygame.K_ESCAPE:
            return []
        return [
            signal._replace(control=f"{device.spec.kind}:{signal.control}") if signal.kind == "edge" else signal
            for device in self._any
            for signal in device.signals(event, time)
            if signal.kind == "edge" or (signal.kind != "level" and device.spec.kind == self.listener.spec.kind)
        ]

    def decisions(self) -> list[Decision]:
        events = self.listener.poll()
        for event in events:
            if isinstance(event, PhaseChange):
                self._mark_phase(event)
        return [event for event in events if isinstance(event, Decision)]

    def mark(self, text: str, time: float) -> None:
        if self._markers:
            self._markers.send(text, time)

    def _mark_phase(self, change: PhaseChange) -> None:
        paused = change.phase == "pause"
        if paused != self._paused:
            self.mark("pause" if paused else "resume", change.time)
        self._paused = paused
        if change.phase in ("look", "respond", "rest"):
            self.mark(change.phase, change.time)

    def _caps(self, role: str, letter: str) -> tuple[str, ...]:
        bindings = self._filter.bindings if self._keyboard else {}
        own = [key for key in bindings if bindings[key] == role][:1] if self._filter.tuning.scheme == "two" else []
        keys = dict.fromkeys([*own, *([letter] if bindings.get(letter, role) == role else [])])
        return tuple("Enter" if key == "return" else key.title() for key in keys)
