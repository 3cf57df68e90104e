"""The main thread's loop: presses go to the workflow, and its screens come to the window."""

import math
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import pygame

from ellipselex.error_model import Answer
from ellipselex_devices.listener import Listener
from ellipselex_devices.markers import MarkerOutlet
from ellipselex_devices.signals import Decision, now
from ellipselex_ui.window import keys, sound
from ellipselex_ui.window.canvas import printable
from ellipselex_ui.window.controls import Controls, Status
from ellipselex_ui.window.display import POLL, opened_window, set_full_screen
from ellipselex_ui.window.painter import Painter
from ellipselex_ui.window.speech import Speech
from ellipselex_ui.workflow import words
from ellipselex_ui.workflow.engine import Workflow
from ellipselex_ui.workflow.screen import CANNOT_TELL, Command, Input, Pick, Screen, Stage
from ellipselex_ui.workflow.worker import QUICKEST_ANSWER, Submission, Worker

# A flash is a pair of changes, and WCAG allows three flashes a second.
PICTURE_STAYS = 0.17
_LIGHT_STAYS = 0.35
_BRIEF = 0.15  # seconds; work that takes no longer gets no screen, which would have to stay
_ENDINGS = "SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"  # no system has all of them


def run(workflow: Workflow[Any], listener: Listener, *, markers: str | MarkerOutlet | None = None) -> None:
    """Show a workflow in a window until it ends. `markers` is or names an LSL stream for its screens and answers."""
    with opened_window(full_screen=workflow.screen.profile.display.full_screen) as window:
        outlet = MarkerOutlet(markers) if markers and isinstance(markers, str) else markers or None
        run_in(window, workflow, Controls(listener, outlet))


def run_in(window: pygame.Window, workflow: Workflow[Any], controls: Controls) -> None:
    """Show a workflow until it ends, in a window that stays open."""
    with _interruption() as interrupted:
        worker, speech = Worker(workflow, controls.listener.wake), Speech()
        loop = EventLoop(window, worker, controls, speech)
        loop.draw()  # first, as the worker's first question would hold it up
        worker.start()
        try:
            while worker.running and not interrupted.is_set():
                controls.listener.wait(POLL)
                loop.listen()
                loop.draw()
        finally:
            speech.stop()
            worker.stop()
    if interrupted.is_set():
        raise KeyboardInterrupt  # so that a script around it stops too


class EventLoop:
    """`listen` passes presses to the worker, and `draw` shows its latest screen."""

    def __init__(self, window: pygame.Window, worker: Worker, controls: Controls, speech: Speech) -> None:
        self._window, self._worker, self._controls, self._speech = window, worker, controls, speech
        self._painter = Painter()
        controls.on_press = worker.count_press
        self._shown, self._status = worker.screen, Status()
        self._drawn: object = None
        self._asked: int | None = None  # the turn that the device knows of
        self._shown_at = math.inf  # since when the person can have seen that turn
        self._rested_at = math.inf  # since when it has said that a no opens the menu
        self._picture_since, self._busy_since, self._listened_at = -math.inf, math.inf, now()
        self._received: tuple[Answer | None, float] = None, -math.inf
        self._full_screen = self._shown.profile.display.full_screen
        self._held_for_speech = False
        self._is_assisted = False  # the last input that counted was not the device's
        self._said: tuple[str, ...] = ()
        self._no_tones = ""

    def press(self, given: Input, earliest: float, latest: float, decision: Decision | None = None) -> None:
        """Submit a press that was made between two times of `now`. The worker decides whether it counts."""
        self._worker.submit(Submission(given, self._shown.turn, self._shown_at, earliest, latest, decision))

    def _read_receipts(self) -> None:
        for submission, accepted in self._worker.receipts():
            if accepted:
                self._is_assisted = not submission.decision
                self._acknowledge(submission)
            # The device has used up its question. While switches are bound, it only hears them if it is asked.
            if submission.decision and (not accepted or self._shown.stage is Stage.BINDING):
                self._ask()

    def _acknowledge(self, submission: Submission) -> None:
        """Light the button, play its tone and send its marker."""
        given = submission.given
        if not isinstance(given, Command):
            self._received = given if isinstance(given, Answer) else None, submission.latest
        self._controls.mark(_marker_of(given), submission.latest)
        if isinstance(given, Answer) and given != CANNOT_TELL:
            self._sound("yes" if given.chance_yes > 0.5 else "no")
        else:
            self._sound("other")

    def listen(self) -> None:
        controls, since, self._listened_at = self._controls, self._listened_at, now()
        for event in pygame.event.get():
            if event.type in (pygame.WINDOWFOCUSGAINED, pygame.WINDOWFOCUSLOST):
                controls.focus(held=(held := event.type == pygame.WINDOWFOCUSGAINED))
                if held and controls.needs_focus:
                    self._shown_at = now()  # a key that is already down arrives as a press, and so does a click
            elif event.type in (pygame.WINDOWMINIMIZED, pygame.WINDOWRESTORED, pygame.WINDOWMAXIMIZED):
                controls.hide(hidden=event.type == pygame.WINDOWMINIMIZED)
            elif event.type == pygame.WINDOWEXPOSED:
                self._drawn = None
            elif not controls.takes(event, since) and (given := self._of_assistant(keys.input_for(event))) is not None:
                if not isinstance(given, Command):
                    self._worker.count_press(now())
                self.press(given, since, now())
        for decision in controls.decisions():
            if (given := self._shown.input_of(decision)) is None:
                self._ask()
            else:
                rested = decision.began - self._rested_at
                decision = decision._replace(rested=rested if rested >= QUICKEST_ANSWER else None)
                self.press(given, decision.began, decision.time, decision)
        controls.pause_while_firing(firing=self._worker.rapid_presses.is_firing(now()))
        if self._held_for_speech and not self._speech.speaking:
            self._ask()
        if not self._speech.speaking:  # what comes late neither cuts a question short nor holds the device
            self._speak()

    def _of_assistant(self, given: Input | None) -> Input | None:
        """In a scan of more than yes and no, an assistant's yes takes what is lit."""
        lit = self._status.cue.choice
        if not (isinstance(given, Answer) and self._shown.items and lit) or given == CANNOT_TELL:
            return given
        return self._shown.input_of(Decision(lit, 0, 0, control="assistant")) if given.yes else None

    def draw(self) -> None:
        """Bring the window up to date, if it is not."""
        time, screen, controls = now(), self._worker.screen, self._controls
        self._read_receipts()  # after taking the screen, so that an answer's marker comes before the next question's
        self._busy_since = math.inf if screen.choices else min(self._busy_since, time)
        brief = not screen.choices and time < self._busy_since + _BRIEF
        if controls.resting or brief or (_changes(self._shown, screen) and time < self._picture_since + PICTURE_STAYS):
            screen = self._shown
        display, new = screen.profile.display, screen.turn != self._asked
        if new:
            spec = screen.profile.active_input
            controls.follow(None if spec == self._shown.profile.active_input else spec, screen.choices)
            if display.full_screen != self._full_screen:
                self._full_screen = display.full_screen
                set_full_screen(self._window, display.full_screen)
            if self._window.grab_mouse != controls.clicks:  # a click beside the window would take its focus for good
                self._window.grab_mouse = controls.clicks
        answer, received_at = self._received
        lit = answer if time < received_at + _LIGHT_STAYS and not display.reduced_motion else None
        status = controls.status(still=display.reduced_motion)
        if new:  # what was lit belongs to the last screen
            status = status._replace(cue=status.cue._replace(choice=None, has_rested=False))
            self._rested_at = math.inf
        elif self._rested_at < math.inf:  # the hint outlasts a pause, and a press under way
            status = status._replace(cue=status.cue._replace(has_rested=True))
        surface = self._window.get_surface()  # in pixels, of which a dense display has more than `window.size` says
        if (screen, lit, status, surface.size) == self._drawn:
            return
        self._drawn = screen, lit, status, surface.size
        wanted = screen.profile.sound
        notice = screen.notice or self._speech.trouble * wanted.speech or self._no_tones * wanted.tones
        self._painter.paint(surface, replace(screen, notice=notice), lit, status)
        self._window.flip()
        time = now()
        if _changes(self._shown, screen):
            self._picture_since = time
        if status.cue.choice and self._status.cue.choice not in (None, status.cue.choice):
            self._sound("step")
        self._shown, self._status = screen, status
        if status.cue.has_rested and self._rested_at == math.inf:
            self._rested_at = time
            controls.mark("rested", time)
            self._sound("other")
        if new:
            self._asked, self._shown_at = screen.turn, time
            controls.mark(_marker_of(screen), time)
            if self._is_assisted and screen.choices:
                controls.listener.stop_replays("an assistant's key or the close button")
            self._speak()
            self._ask()
        if (title := _title(screen, status.cue.reason)) != self._window.title:
            self._window.title = title

    def _ask(self) -> None:
        """Open the device for an answer."""
        self._held_for_speech = self._speech.speaking and self._controls.runs_by_itself
        self._controls.ask(now(), () if self._held_for_speech else self._shown.choices)

    def _sound(self, tone: sound.Tone) -> None:
        if self._shown.profile.sound.tones:
            self._no_tones = sound.play(tone)

    def _speak(self) -> None:
        """Read out what the screen says, but only the parts that are new, since a scan waits for that."""
        screen, hint = self._shown, words.RESTED * self._status.cue.has_rested
        parts = (screen.notice, screen.news, screen.words.heading, hint) if screen.profile.sound.speech else ()
        if words.RESTED in self._said and not hint:  # it is not true of the next question
            self._speech.stop()
        if text := " ".join(part for part in parts if part and part not in self._said):
            self._speech.say(text)
        self._said = parts


def _changes(shown: Screen, screen: Screen) -> bool:
    """Whether much of the window changes, which must not happen so often that it flashes."""
    return screen.picture is not shown.picture or screen.lit != shown.lit


def _marker_of(what: Screen | Input) -> str:
    if isinstance(what, Answer):
        return (
            "answer unsure" if what.chance_yes == 0.5 else f"answer {'yes' if what.yes else 'no'} {what.confidence:.3f}"
        )
    if isinstance(what, Command):
        return f"command {what.name.lower()}"
    if not isinstance(what, Screen):
        return f"pick {what.index + 1}" if isinstance(what, Pick) else "press"
    if what.stage is Stage.ASKING and what.question:
        return f"question {len(what.answers) + 1} {what.question.kind}"
    return f"screen {what.stage.name.lower()}"


def _title(screen: Screen, pause: str) -> str:
    """The window's title. It repeats the question, for screen readers."""
    number = f"Question {len(screen.answers) + 1}: " if screen.stage is Stage.ASKING else ""
    paused = f" - Paused: {pause}" if pause else ""
    return printable(f"{number}{screen.words.heading}{paused} - {screen.caption} - EllipseLex")


@contextmanager
def _interruption() -> Iterator[threading.Event]:
    """Set by Ctrl-C, a closed terminal or a request to terminate, which must end the run and ask nothing."""
    interrupted = threading.Event()
    gets_signals = threading.current_thread() is threading.main_thread()
    kinds = [getattr(signal, name) for name in _ENDINGS if gets_signals and hasattr(signal, name)]
    earlier = {kind: signal.signal(kind, lambda *_: interrupted.set()) for kind in kinds}
    try:
        yield interrupted
    finally:
        for kind, handler in earlier.items():
            signal.signal(kind, handler)
