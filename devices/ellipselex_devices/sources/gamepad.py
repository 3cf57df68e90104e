"""Gamepads, joysticks and adaptive controllers."""

import os

import pygame

from ellipselex_devices.signals import MENU, NO, YES, Signal
from ellipselex_devices.sources.desktop import DesktopDevice
from ellipselex_devices.spec import Spec

_PRESSED, _RELEASED = 0.6, 0.4  # of an axis's travel; between them it stays as it was


class Gamepad(DesktopDevice):
    """Every one that is attached, or those whose name holds the address."""

    needs_focus, comes_late = False, True

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self.bindings = {
            **dict.fromkeys(("button0", "hat0left", "hat0up", "trigger1"), YES),
            **dict.fromkeys(("button1", "hat0right", "hat0down", "trigger2"), NO),
            "button2": MENU,
        }
        self._pads: dict[int, tuple[pygame.joystick.JoystickType, list[int]]] = {}  # with the axes that are triggers
        os.environ.setdefault("SDL_JOYSTICK_ALLOW_BACKGROUND_EVENTS", "1")

    @classmethod
    def attached(cls) -> list[tuple[str, str]]:
        pygame.joystick.init()
        pads = map(pygame.joystick.Joystick, range(pygame.joystick.get_count()))
        return [(f"gamepad:{pad.get_name()}", f"{pad.get_numbuttons()} buttons") for pad in pads]

    def start(self) -> None:
        pygame.joystick.quit()
        pygame.joystick.init()  # SDL then announces those that are already there

    def signals(self, event: pygame.Event, time: float) -> list[Signal]:
        if event.type == pygame.JOYDEVICEADDED:
            return self._add(event.device_index, time)
        if getattr(event, "instance_id", None) not in self._pads:
            return []
        if event.type == pygame.JOYDEVICEREMOVED:
            del self._pads[event.instance_id]
            # "found" lets go of whatever the lost one held down.
            return [Signal("found" if self._pads else "lost", time, "the gamepad has gone. Plug it in again")]
        if event.type in (pygame.JOYBUTTONDOWN, pygame.JOYBUTTONUP):
            return [Signal("edge", time, f"button{event.button}", event.type == pygame.JOYBUTTONDOWN)]
        if event.type == pygame.JOYHATMOTION:
            x, y = event.value
            ways = {"left": x < 0, "right": x > 0, "up": y > 0, "down": y < 0}
            # A diagonal could be yes or no, so it presses nothing new.
            return [
                Signal("edge", time, f"hat{event.hat}{way}", on) for way, on in ways.items() if not (on and x and y)
            ]
        if event.type == pygame.JOYAXISMOTION:
            triggers = self._pads[event.instance_id][1]
            if event.axis in triggers:
                travels = {f"trigger{triggers.index(event.axis) + 1}": (event.value + 1) / 2}
            else:
                travels = {f"axis{event.axis}high": event.value, f"axis{event.axis}low": -event.value}
            return [
                Signal("edge", time, control, travel >= _PRESSED)
                for control, travel in travels.items()
                if not _RELEASED < travel < _PRESSED
            ]
        return []

    def _add(self, index: int, time: float) -> list[Signal]:
        try:
            pad = pygame.joystick.Joystick(index)
        except pygame.error:  # gone again already
            return []
        if self.spec.address.lower() not in pad.get_name().lower():
            return []
        pygame.event.pump()  # reads where its axes rest: a trigger's is at one end
        self._pads[pad.get_instance_id()] = pad, [n for n in range(pad.get_numaxes()) if pad.get_axis(n) < -0.9]
        buttons = range(pad.get_numbuttons())
        return [Signal("found", time), *(Signal("level", time, f"button{n}", pad.get_button(n)) for n in buttons)]
