"""A window and a device that stay open while their program does other things."""

import os
import threading
from contextlib import ExitStack, suppress
from typing import Any

import pygame

from ellipselex_devices.listener import Listener
from ellipselex_devices.markers import MarkerOutlet
from ellipselex_devices.signals import now
from ellipselex_ui.window.app import run_in
from ellipselex_ui.window.controls import Controls
from ellipselex_ui.window.display import opened_window
from ellipselex_ui.window.painter import Painter
from ellipselex_ui.workflow.engine import Workflow
from ellipselex_ui.workflow.screen import Screen

_PRESSES = pygame.KEYDOWN, pygame.MOUSEBUTTONDOWN, pygame.JOYBUTTONDOWN


class LastingWindow:
    """Shows one workflow after another, in a window that opens when it is needed. Signals in between are dropped.

    Use it from one thread, and `close` it before the listener.
    """

    def __init__(self, listener: Listener, markers: MarkerOutlet | None) -> None:
        self._listener, self._markers = listener, markers
        self._opened, self._error = ExitStack(), list[Exception]()
        self._shown: tuple[pygame.Window, Controls] | None = None
        self._start_dropping()

    def run(self, workflow: Workflow[Any]) -> None:
        """Shows a workflow until it ends."""
        try:
            self._stop_dropping()
            if self._error:
                raise self._error[0]
            window, controls = self._shown = self._shown or self._open(workflow.screen)
            pygame.event.clear(_PRESSES)
            if (spec := workflow.screen.profile.active_input) != self._listener.spec:
                controls.follow(spec, ())
            run_in(window, workflow, controls)
        except BaseException:
            self.hide()  # it would go on showing a question that nobody listens to
            raise
        finally:
            self._start_dropping()

    def rest(self, screen: Screen) -> None:
        """Leaves a screen on show until the next `run`."""
        assert self._shown
        window, _ = self._shown
        Painter().paint(window.get_surface(), screen)
        window.flip()
        window.title, window.grab_mouse = f"{screen.words.heading} - EllipseLex", False

    def ask_to_close(self) -> None:
        """Presses the window's close button. Any thread may call this."""
        with suppress(pygame.error):  # there is no window at the moment
            pygame.event.post(pygame.Event(pygame.QUIT))

    def hide(self) -> None:
        """Closes the window until the next `run`."""
        self._shown, self._listener.filter.on_press = None, lambda _: None
        self._opened.close()

    def close(self) -> None:
        self._stop_dropping()
        self.hide()

    def _open(self, screen: Screen) -> tuple[pygame.Window, Controls]:
        os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")  # or SDL would keep SIGTERM from ending the program
        window = self._opened.enter_context(opened_window(full_screen=screen.profile.display.full_screen))
        return window, Controls(self._listener, self._markers)

    def _start_dropping(self) -> None:
        if self._shown:
            self._shown[1].on_press = lambda _: None
        self._listener.filter.withdraw(now())
        self._woken = threading.Event()
        self._dropping = threading.Thread(target=self._drop, daemon=True)
        self._dropping.start()

    def _stop_dropping(self) -> None:
        self._woken.set()
        self._listener.wake.set()
        self._dropping.join()

    def _drop(self) -> None:
        """Left unread, a stream would back up into its socket, and its old signals would later pass for new ones."""
        try:
            while not self._woken.is_set():
                self._listener.wait()
                self._listener.poll()
        except Exception as error:  # raised again by `run`
            self._error.append(error)
