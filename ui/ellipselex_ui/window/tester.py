"""What `ellipselex listen` needs of SDL: a test light for keys, clicks and gamepads."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import pygame

from ellipselex_devices.listener import Listener
from ellipselex_devices.signals import YES, now
from ellipselex_devices.sources.desktop import DesktopDevice
from ellipselex_ui.window.canvas import BLUE, FAINT, GROUND, ORANGE, Canvas
from ellipselex_ui.window.display import POLL, SMALLEST, opened_window


@contextmanager
def pumping(listener: Listener, device: DesktopDevice) -> Iterator[Callable[[int, str], bool]]:
    """Gives a function that shows the count of answers and the latest, waits a moment, and says whether to go on."""
    # Elsewhere a gamepad's buttons come as messages to a window, so it needs a real one.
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
