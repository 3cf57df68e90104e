"""The window of `ellipselex listen`, which receives keys, clicks and gamepads, and shows the latest answer."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import pygame

from ellipselex_devices.listener import Listener
from ellipselex_devices.signals import YES, now
from ellipselex_devices.sources.desktop import DesktopDevice
from ellipselex_ui.window.canvas import Canvas
from ellipselex_ui.window.colours import BLUE, FAINT, GROUND, ORANGE
from ellipselex_ui.window.display import POLL, SMALLEST, opened_window


@contextmanager
def pumping(listener: Listener, device: DesktopDevice) -> Iterator[Callable[[int, str], bool]]:
    """Open the window, and yield a function to call in a loop.

    The function draws the count of answers and the latest one, passes SDL's events to the listener, and returns
    False once the window has been closed.
    """
    # On Linux a gamepad needs no display. Other systems send its buttons as messages to a real window.
    if not device.needs_focus and sys.platform == "linux":
        os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
    with opened_window(SMALLEST) as window:
        window.title = "Press your switch - EllipseLex"
        device.start()
        drawn: object = None

        def pump(count: int, latest: str) -> bool:
            nonlocal drawn
            cue = listener.filter.cue(now())
            if drawn != (wanted := (count, latest, cue.choice, window.size)):
                drawn = wanted
                _paint(window, count, latest, cue.choice)
            listener.wait(POLL)
            for event in pygame.event.get():
                if event.type == pygame.QUIT:
                    return False
                if event.type == pygame.WINDOWEXPOSED:
                    drawn = None
                for signal in device.signals(event, now()):
                    listener.feed(signal)
            return True

        yield pump


def _paint(window: pygame.Window, count: int, latest: str, offered: str | None) -> None:
    canvas = Canvas(window.get_surface(), 1)
    canvas.surface.fill(GROUND)
    x, y = canvas.surface.get_rect().center
    canvas.text(f"Now: {offered}" if offered else "Press your switch", 40, bold=True, center=(x, y - 130))
    if count:
        canvas.badge("tick" if latest == YES else "cross", 120, BLUE if latest == YES else ORANGE, center=(x, y))
    canvas.text(f"Answer {count}: {latest}" if count else "No answers yet", 26, FAINT, center=(x, y + 120))
    window.flip()
