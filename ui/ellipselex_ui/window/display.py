"""Opening a window."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import pygame
from PIL import Image

from ellipselex.errors import EllipselexError
from ellipselex_ui.window.painter import icon

SMALLEST, _LARGEST_AT_START = (640, 440), (1440, 900)
POLL = 0.016  # seconds between looks at SDL's events; pygame's own wait looks every millisecond


@contextmanager
def opened_window(
    largest: tuple[int, int] = _LARGEST_AT_START, *, full_screen: bool = False
) -> Iterator[pygame.Window]:
    with ExitStack() as opened:
        opened.callback(pygame.display.quit)
        window = _new_window(largest, full_screen=full_screen)
        opened.callback(window.destroy)  # or freeing it later would destroy whichever window has its address by then
        window.minimum_size = SMALLEST
        window.set_icon(icon())
        pygame.key.stop_text_input()  # or an input method would take Space and Enter for itself
        yield window


def icon_file(format: str) -> bytes:
    """The window's icon as a PNG, ICO or ICNS file."""
    surface, file = icon(), io.BytesIO()
    Image.frombytes("RGBA", surface.size, pygame.image.tobytes(surface, "RGBA")).save(file, format)
    return file.getvalue()


def set_full_screen(window: pygame.Window, on: bool) -> None:
    """The size is set too, as X11 without a window manager would leave it as it is."""
    desktop = pygame.display.get_desktop_sizes()[0]
    if on:
        window.size, window.position = desktop, (0, 0)
        window.set_fullscreen(desktop=True)
    else:
        window.set_windowed()
        window.size, window.position = size_on(desktop, _LARGEST_AT_START), pygame.WINDOWPOS_CENTERED


def size_on(desktop: tuple[int, int], largest: tuple[int, int]) -> tuple[int, int]:
    """The window's first size: at most `largest`, which is scaled up on a desktop of more than 1080 lines."""
    zoom = max(min(desktop) / 1080, 1)
    width, height = (int(min(0.85 * side, zoom * most)) for side, most in zip(desktop, largest, strict=True))
    return width, height


def _new_window(largest: tuple[int, int], *, full_screen: bool) -> pygame.Window:
    if sys.platform == "linux" and not {"XDG_RUNTIME_DIR", "WAYLAND_DISPLAY"} & os.environ.keys():
        os.environ.setdefault("SDL_VIDEODRIVER", "x11,kmsdrm")  # trying Wayland would print an error of its own
    if sys.platform == "linux" and os.environ.get("WAYLAND_DISPLAY"):
        os.environ.setdefault("SDL_VIDEODRIVER", "wayland,x11")  # SDL prefers XWayland, which a scaled display blurs
    os.environ.setdefault("SDL_WINDOWS_DPI_AWARENESS", "permonitorv2")  # or a scaled display would blur the window
    try:
        pygame.display.init()
        # With no display, SDL falls back on a driver that nobody can see.
        if pygame.display.get_driver() in ("offscreen", "dummy") and not os.environ.get("SDL_VIDEODRIVER"):
            raise pygame.error("none was found")
        if pygame.display.get_driver() == "x11":  # or SDL loads OpenGL and opens the window a second time
            os.environ.setdefault("SDL_FRAMEBUFFER_ACCELERATION", "0")
        desktop = pygame.display.get_desktop_sizes()[0]
        size = desktop if full_screen else size_on(desktop, largest)
        return pygame.Window("EllipseLex", size, resizable=True, allow_high_dpi=True, fullscreen_desktop=full_screen)
    except pygame.error as error:
        raise EllipselexError(
            f"no display to open a window on ({error}); run it on a desktop, or give the answers with --answers"
        ) from error
