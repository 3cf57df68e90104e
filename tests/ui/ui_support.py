"""Helpers that give a workflow its inputs, and a real display to press keys on."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from ellipselex.error_model import Answer
from ellipselex_devices import Spec
from ellipselex_ui.profiles import Profile
from ellipselex_ui.simulated.discs import DISCS, truth
from ellipselex_ui.workflow.screen import Stage
from ellipselex_ui.workflow.worker import Worker

COMMAND = [sys.executable, "-m", "ellipselex_ui"]
TWO, ONE = Profile(), Profile(input=Spec.parse("keyboard,scheme=scan"))
READING = 0.4  # seconds that a quick person takes over a screen


def endure(part, count):
    """The counts from a part of the endurance benchmark."""
    command = [sys.executable, Path(__file__).parents[2] / "benchmarks" / "endurance.py", part, str(count)]
    return json.loads(subprocess.check_output(command, timeout=300))


def settle(workflow):
    """Also waits for the objects that have been saved to be finished."""
    workspace = getattr(workflow.task, "workspace", None)
    while workflow.has_work or (workspace and workspace.output.finisher.is_busy and workflow.stage is not Stage.CLOSED):
        workflow.work() if workflow.has_work else workspace.output.finisher.wait()
    return workflow.screen


def give(workflow, *inputs):
    for given in inputs:
        workflow.receive(Answer(given) if isinstance(given, bool) else given)
        settle(workflow)
    return workflow.screen


def answer_for(workflow, disc):
    """Answer truly until the questions stop."""
    while workflow.stage is Stage.ASKING:
        give(workflow, truth(workflow.screen.picture.question, DISCS[disc]))
    return workflow.screen


class Unthreaded(Worker):
    """A worker that shows a workflow which the test itself drives."""

    screen = property(lambda self: self._workflow.screen, lambda *_: None)


def disc_of(mask):
    return next(number for number, disc in enumerate(DISCS) if np.array_equal(disc, mask))


def environment(**changes):
    """For a child process that sees no display unless it is given one."""
    displays = ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER", "XDG_RUNTIME_DIR")
    kept = {name: value for name, value in os.environ.items() if name not in displays}
    return kept | changes


class App:
    """The real program on an X display. Its title tells which screen it shows."""

    def __init__(self, display, folder, *arguments, **variables):
        self.env = environment(DISPLAY=display, **variables)
        self.process = subprocess.Popen(
            [*COMMAND, *map(str, arguments)], env=self.env, cwd=folder, stderr=subprocess.PIPE, encoding="utf-8"
        )
        self.window = None

    def xdotool(self, *arguments):
        done = subprocess.run(["xdotool", *arguments], env=self.env, capture_output=True, timeout=20)
        return done.stdout.decode(errors="replace").strip()

    def until(self, condition):
        deadline = time.monotonic() + 60
        while not (result := condition()):
            assert self.process.poll() is None, self.process.stderr.read()
            assert time.monotonic() < deadline, "the window never showed it"
            time.sleep(0.02)
        return result

    def opened(self, first):
        self.window = self.until(lambda: self.xdotool("search", "--onlyvisible", "--pid", str(self.process.pid)))
        self.shows(first)
        self.xdotool("windowfocus", "--sync", self.window)
        return self

    @property
    def title(self):
        return self.xdotool("getwindowname", self.window)

    def shows(self, text):
        self.until(lambda: text in self.title)

    def key(self, key, action="key"):
        time.sleep(READING)
        self.xdotool(action, key)

    def press(self, key):
        """Press, and wait for the next screen that takes an answer."""
        before = self.title
        self.key(key)
        self.until(lambda: (title := self.title) != before and "?" in title)

    def ended(self):
        """The exit status and the lines on stderr."""
        _, errors = self.process.communicate(timeout=60)
        return self.process.returncode, errors.splitlines()
