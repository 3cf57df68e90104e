"""Devices whose events come through SDL, and so on the main thread."""

from abc import ABC, abstractmethod

import pygame

from ellipselex.errors import EllipselexError
from ellipselex_devices.signals import MENU, NO, ROLES, YES, Signal
from ellipselex_devices.sources.base import Device
from ellipselex_devices.spec import Spec

# Switch interfaces send Space and Enter, or 1 and 2. The arrows point to where each answer is on screen.
KEYS = {
    **dict.fromkeys(("space", "y", "left", "up", "1", "keypad 1"), YES),
    **dict.fromkeys(("return", "n", "right", "down", "2", "keypad 2", "keypad enter"), NO),
    **dict.fromkeys(("m", "3", "keypad 3"), MENU),
}
# Some interfaces tap the first key as their switch goes down, and the second as it comes up.
_ECHOES = {"space": "1", "return": "2"}
_BUTTONS = {1: "left", 2: "middle", 3: "right", 6: "back", 7: "forward"}  # 4 and 5 are the wheel


def key_name(event: pygame.Event) -> str:
    """SDL's own name, which media keys have too."""
    return pygame.key.name(event.key, use_compat=False).lower()


def is_for_the_desktop(event: pygame.Event) -> bool:
    """Alt+Space is no yes."""
    return bool(event.mod & (pygame.KMOD_CTRL | pygame.KMOD_ALT | pygame.KMOD_GUI))


class DesktopDevice(Device, ABC):
    """Whoever owns the event loop calls `start` once SDL's video is up, and hands it every event."""

    needs_focus = True

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        if spec.address and self.needs_focus:
            raise EllipselexError(f"{spec.kind} takes no address; write settings as in {spec.kind},yes=left")

    def start(self) -> None:
        pass

    @abstractmethod
    def signals(self, event: pygame.Event, time: float) -> list[Signal]: ...


class Keyboard(DesktopDevice):
    """A 1 that follows Space, or a 2 that follows Enter, is that switch's release, unless the spec names the digit.

    With `release=KEY`, every other key counts as held until this one is tapped.
    """

    settings = ("release",)

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self.releases, self._held = spec.listed("release"), ""
        self._named = [key for name in (*ROLES, "release") for key in spec.listed(name)]
        self._echoes_due = set[str]()
        # With one switch, Y and N are left to an assistant.
        left_out = [*self.releases, *(("y", "n") if spec.settings.get("scheme", "two") != "two" else ())]
        self.bindings = {key: role for key, role in KEYS.items() if key not in left_out}

    @classmethod
    def attached(cls) -> list[tuple[str, str]]:
        return [("keyboard", "keys, and switch interfaces and pedals that send them")]

    def start(self) -> None:
        for name in self._named:
            try:
                known = pygame.key.name(pygame.key.key_code(name), use_compat=False).lower() == name
            except ValueError:
                known = False
            if not known:
                raise EllipselexError(f"no key is called {name!r}; `ellipselex listen --input keyboard` names them")

    def signals(self, event: pygame.Event, time: float) -> list[Signal]:
        down = event.type == pygame.KEYDOWN
        if not (down or event.type == pygame.KEYUP):
            return []
        name = key_name(event)
        if down and is_for_the_desktop(event) and name in KEYS:
            return []
        if not self.releases:
            return [Signal("edge", time, name, down and not self._is_echo(name))]
        if not down:
            return []
        held, self._held = self._held, "" if name in self.releases else name
        return [Signal("edge", time, key, value) for key, value in ((held, 0), (self._held, 1)) if key]

    def is_release(self, name: str) -> bool:
        """Whether this key would now stand for a switch coming up, bound or not."""
        return name in self.releases or name in self._echoes_due

    def _is_echo(self, pressed: str) -> bool:
        due = pressed in self._echoes_due
        self._echoes_due.discard(pressed)
        if (echo := _ECHOES.get(pressed)) and echo not in self._named:
            self._echoes_due.add(echo)
        return due


class Mouse(DesktopDevice):
    bindings = {"left": YES, "right": NO, "middle": MENU}  # noqa: RUF012 (a Mapping)

    @classmethod
    def attached(cls) -> list[tuple[str, str]]:
        return [("mouse", "its buttons, and switch interfaces that click")]

    def signals(self, event: pygame.Event, time: float) -> list[Signal]:
        if event.type in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP) and event.button in _BUTTONS:
            return [Signal("edge", time, _BUTTONS[event.button], event.type == pygame.MOUSEBUTTONDOWN)]
        return []
