"""A window for an error that ends the program, for when there is no terminal to print it on."""

from contextlib import ExitStack

import pygame
from pygame import Rect

from ellipselex.errors import EllipselexError
from ellipselex_devices.listener import Listener
from ellipselex_devices.signals import ANY, now
from ellipselex_ui.profiles import Profile
from ellipselex_ui.window import keys
from ellipselex_ui.window.canvas import Canvas
from ellipselex_ui.window.colours import BLUE, GOLD, GROUND
from ellipselex_ui.window.controls import Controls
from ellipselex_ui.window.display import POLL, opened_window
from ellipselex_ui.window.painter import canvas_on
from ellipselex_ui.window.speech import Speech
from ellipselex_ui.workflow.screen import Command

_HEADING = "EllipseLex cannot go on"
_SHOWN_AT_LEAST = 1.5  # seconds, so that a press that was meant for the work does not close it unread
_LINES, _PITCH = 9, 46  # of the message; the pitch is in units of the layout


def show_error(message: str, profile: Profile) -> None:
    """Show a message until any key, mouse button or gamepad button is pressed, or a switch of the profile's device."""
    with ExitStack() as stack:
        window = stack.enter_context(opened_window(full_screen=profile.display.full_screen))
        window.title = f"{_HEADING}: {' '.join(filter(str.isprintable, message.split()))}"
        if profile.sound.speech:
            (speech := Speech()).say(f"{_HEADING}. {message}")
            stack.callback(speech.stop)
        try:
            listener = stack.enter_context(Listener(profile.active_input))
        except EllipselexError:  # the device may be what the message is about
            listener = stack.enter_context(Listener("keyboard"))
        controls, since, painted = Controls(listener), now(), None
        controls.follow(None, (ANY,))
        controls.ask(since, (ANY,), lead=_SHOWN_AT_LEAST)
        while not controls.decisions():
            listener.wait(POLL)
            for event in pygame.event.get():
                if not controls.takes(event, since) and keys.input_for(event) is Command.QUIT:
                    return
                if event.type == pygame.WINDOWEXPOSED:
                    painted = None
            since = now()
            if painted != (surface := window.get_surface()).size:
                _paint(canvas_on(surface, profile.display), message)
                window.flip()
                painted = surface.size


def _paint(canvas: Canvas, message: str) -> None:
    surface = canvas.surface
    px, page = canvas.px, surface.get_rect().inflate(-canvas.px(120), -canvas.px(100))
    canvas.fill(surface.get_rect(), GROUND)
    top = canvas.text(_HEADING, 48, GOLD, bold=True, topleft=page.topleft).bottom + px(30)
    for number, line in enumerate(filter(None, canvas.wrapped(message, 32, page.width, lines=_LINES))):
        canvas.text(line, 32, room=page.width, topleft=(page.left, top + number * px(_PITCH)))
    button = Rect(page.left, page.bottom - px(84), page.width, px(84))
    canvas.panel(button, BLUE)
    canvas.text("Press any switch to close", 32, GROUND, bold=True, center=button.center)
