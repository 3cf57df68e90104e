"""A window and a device that stay open while their program does other things."""

import threading
from contextlib import ExitStack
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
    """Shows one workflow after another. Presses in between are dropped. Use it from one thread, and `close` it."""

    def __init__(self, listener: Listener, markers: MarkerOutlet | None, *, full_screen: bool) -> None:
        with ExitStack() as opened:
            self._window = opened.enter_context(opened_window(full_screen=full_screen))
            self._controls = Controls(listener, markers)
            self._opened = opened.pop_all()
        self._woken, self._draining = threading.Event(), list[threading.Thread]()
        self._error: Exception | None = None

    def run(self, workflow: Workflow[Any]) -> None:
        """Shows a workflow until it ends."""
        self._wake_up()
        if error := self._error:
            raise error
        pygame.event.clear(_PRESSES)
        if (spec := workflow.screen.profile.active_input) != self._controls.listener.spec:
            self._controls.follow(spec, ())
        run_in(self._window, workflow, self._controls)

    def rest(self, screen: Screen) -> None:
        """Leaves a screen on show until the next `run`."""
        self._wake_up()
        Painter().paint(self._window.get_surface(), screen)
        self._window.flip()
        self._window.title, self._window.grab_mouse = f"{screen.words.heading} - EllipseLex", False
        self._controls.on_press = lambda _: None
        self._controls.ask(now(), ())
        self._woken.clear()
        self._draining.append(thread := threading.Thread(target=self._drain, daemon=True))
        thread.start()

    def close(self) -> None:
        self._wake_up()
        self._opened.close()

    def _wake_up(self) -> None:
        self._woken.set()
        self._controls.listener.wake.set()
        while self._draining:
            self._draining.pop().join()

    def _drain(self) -> None:
        """Left unread, a stream would back up into its socket, and its old signals would later pass for new ones."""
        try:
            while not self._woken.is_set():
                self._controls.listener.wait()
                self._controls.decisions()
        except Exception as error:  # raised again by `run`
            self._error = error
