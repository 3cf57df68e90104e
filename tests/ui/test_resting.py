"""Whoever takes their time loses no press. The window, the filter and the worker run on a clock of the tests' own."""

import random
from collections import Counter

import pygame
import pytest

from ellipselex.error_model import Answer
from ellipselex_devices import Listener, Signal, Spec, listener
from ellipselex_ui.profiles import Profile, Sound
from ellipselex_ui.window import app, controls
from ellipselex_ui.window.display import POLL, SMALLEST, opened_window
from ellipselex_ui.window.speech import Speech
from ellipselex_ui.workflow import words, worker
from ellipselex_ui.workflow.screen import Command, Stage

from .ui_support import give

PAINTING = 0.05  # seconds


class Desk:
    """A window whose painter only takes its time. `hint_at` is when it began to show that a no opens the menu."""

    def __init__(self, window, workflow, monkeypatch):
        self.time, self.hint_at, self.workflow = 0.0, None, workflow
        give(workflow, *[True] * (workflow.stage is Stage.READY))
        for module in app, controls, listener, worker:
            monkeypatch.setattr(module, "now", lambda: self.time)
        monkeypatch.setattr(app, "Painter", lambda: self)
        self._listener, self._worker = Listener(workflow.screen.profile.input), worker.Worker(workflow)
        self._signals = []
        self._controls = controls.Controls(self._listener)
        self._controls.focus(held=True)
        self._loop = app.EventLoop(window, self._worker, self._controls, Speech())
        self.run_until(0.01)

    def paint(self, surface, screen, lit, status):
        self.time += PAINTING
        self.hint_at = (self.hint_at or self.time) if status.cue.has_rested else None

    def run_until(self, end):
        while self.time < end:
            pygame.event.clear()
            while self._signals and self._signals[0][0] <= self.time:
                _, signal = self._signals.pop(0)
                self._listener.feed(signal) if isinstance(signal, Signal) else pygame.event.post(signal)
            self._loop.listen()
            while not self._worker._inbox.empty() or self.workflow.effects:
                self._worker._step()
            self._worker._publish()
            self._loop.draw()
            self.time += POLL

    def press(self, control, at, length=0.1):
        """A key, or a word that a port sends. It comes when `run_until` reaches its time."""
        if control in ("yes", "no"):
            self._signals.append((at, Signal("token", at, control)))
        else:
            for time, kind in (at, pygame.KEYDOWN), (at + length, pygame.KEYUP):
                self._signals.append((time, pygame.Event(kind, key=pygame.key.key_code(control), mod=0)))
        self._signals.sort(key=lambda each: each[0])

    def outcome(self):
        screen = self.workflow.screen
        return "menu" if screen.stage is Stage.MENU else {(True,): "yes", (False,): "no", (): "lost"}[answers(screen)]

    def ask_again(self):
        """Shows the first question afresh, and gives the time of that."""
        self.run_until(self.time + app.PICTURE_STAYS + POLL)
        give(self.workflow, Command.UNDO)
        self._worker._publish()
        self._loop.draw()
        return self.time


def answers(screen):
    return tuple(answer.yes for answer in screen.answers)


@pytest.fixture
def desk(start, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    with opened_window(SMALLEST) as window:
        yield lambda spec, **more: Desk(window, start(profile=Profile(input=Spec.parse(spec), **more)), monkeypatch)


def sweep(desk, control, length, earliest, latest):
    """Presses at 40 times after the question is shown. Gives what became of each, and its time after the hint."""
    chance, shown_at = random.Random(0), PAINTING
    for _ in range(40):
        desk.press(control, at := shown_at + chance.uniform(earliest, latest), length)
        desk.run_until(at)
        hint_at = desk.hint_at
        desk.run_until(at + length + 0.3)
        yield desk.outcome(), hint_at and at - hint_at
        if desk.outcome() == "lost":
            give(desk.workflow, True)
        shown_at = desk.ask_again()


INPUTS = [
    ("keyboard,wait=1", ("space", 0.1), ("return", 0.1)),
    ("keyboard,wait=1,hold=0.4", ("space", 0.5), ("return", 0.5)),
    ("keyboard,wait=1,accept=release", ("space", 0.4), ("return", 0.4)),
    ("keyboard,wait=1,scheme=tap", ("space", 0.3), ("space", 0.8)),
    ("udp:1,offer=0,wait=1", ("yes", 0), ("no", 0)),
    ("udp:1,offer=0,wait=1,look=0.3,rest=0.1", ("yes", 0), ("no", 0)),
]


@pytest.mark.parametrize(("spec", "yes", "no"), INPUTS)
def test_a_yes_counts_whenever_the_wait_ends(desk, spec, yes, no):
    assert Counter(outcome for outcome, _ in sweep(desk(spec), *yes, 0.5, 1.9)) == {"yes": 40}


@pytest.mark.parametrize(("spec", "yes", "no"), INPUTS)
def test_a_no_opens_the_menu_only_if_it_was_begun_with_the_hint_in_view(desk, spec, yes, no):
    outcomes = list(sweep(desk(spec), *no, 0.5, 1.9))
    assert Counter(outcome for outcome, _ in outcomes).keys() == {"no", "menu"}
    for outcome, seen_for in outcomes:
        if abs((seen_for or 0) - worker.QUICKEST_ANSWER) > POLL:  # a key's time is known no better
            assert outcome == ("menu" if (seen_for or 0) > worker.QUICKEST_ANSWER else "no")


def test_an_assistants_no_is_an_answer_whenever_it_comes(desk):
    assert Counter(outcome for outcome, _ in sweep(desk("udp:1,offer=0,wait=1"), "n", 0.1, 0.5, 1.9)) == {"no": 40}


@pytest.mark.parametrize("spec", ["keyboard,scheme=scan,scan=1,idle=1", "keyboard,scheme=scan,scan=1,idle=1,hold=0.4"])
def test_a_press_for_the_last_item_of_a_scan_counts_although_the_pause_is_due(desk, spec):
    assert Counter(outcome for outcome, _ in sweep(desk(spec), "space", 0.5, 2.6, 3.17)) == {"menu": 40}


def test_a_press_that_is_begun_within_a_timed_trial_answers_it(desk):
    outcomes = sweep(desk("keyboard,offer=0,respond=1,hold=0.4"), "space", 0.5, 0.5, 1.05)
    assert Counter(outcome for outcome, _ in outcomes) == {"yes": 40}


@pytest.mark.parametrize("meanwhile", ["an assistant's key that changes nothing", "a notice"])
def test_a_slow_press_outlasts_what_leaves_its_question_on_show(desk, meanwhile):
    desk = desk("keyboard,hold=0.4")
    desk.press("space", 0.5, 0.6)
    desk.run_until(0.7)
    if meanwhile == "a notice":
        desk.workflow.task.workspace.store.notice = "Look at the file."
    else:
        desk.press("u", 0.7)
    desk.run_until(1.5)
    assert desk.workflow.screen.answers == (Answer(True),)


@pytest.mark.parametrize(("rest", "first"), [(1.5, "Skip this question?"), (30, "Keep “no” as your answer?")])
def test_a_no_long_after_the_hint_is_first_taken_for_an_answer(desk, rest, first):
    desk = desk("keyboard,wait=1")
    desk.press("return", rest)
    desk.run_until(rest + 0.3)
    assert desk.workflow.screen.words.heading == first


def test_the_hint_is_spoken_once_and_ends_with_its_question(desk, monkeypatch):
    said = []
    monkeypatch.setattr(Speech, "say", lambda _, text: said.append(text))
    monkeypatch.setattr(Speech, "stop", lambda _: said.append("stop"))
    desk = desk("keyboard,wait=1,scheme=tap", sound=Sound(speech=True))
    desk.press("space", 2, 0.3)
    desk.run_until(2.2)
    assert said[1:] == [words.RESTED]
    desk.run_until(2.8)
    assert said[1:3] == [words.RESTED, "stop"] and words.RESTED not in said[3:]
