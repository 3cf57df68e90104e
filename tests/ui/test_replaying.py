"""Whatever happened while a recording was made, its replay gives the same answers, or ends and says why."""

import json
import time

import pygame
import pytest

from ellipselex import EllipselexError
from ellipselex_devices import Listener, Signal, Spec
from ellipselex_devices.signals import now
from ellipselex_ui.profiles import Profile
from ellipselex_ui.window import app
from ellipselex_ui.window.controls import Controls
from ellipselex_ui.window.display import POLL, SMALLEST, opened_window
from ellipselex_ui.window.speech import Speech
from ellipselex_ui.workflow.screen import Stage
from ellipselex_ui.workflow.worker import Worker

from .ui_support import READING, give

EVENTS = {
    "leave": pygame.WINDOWFOCUSLOST,
    "enter": pygame.WINDOWFOCUSGAINED,
    "minimise": pygame.WINDOWMINIMIZED,
    "restore": pygame.WINDOWRESTORED,
    "close": pygame.QUIT,
}


def act(listener, step):
    """A step is a key, one of `EVENTS`, the device's "lost" or "found", or "wait". Steps joined by "+" come at once."""
    for name in step.split("+"):
        if name in EVENTS:
            pygame.event.post(pygame.Event(EVENTS[name]))
        elif name in ("lost", "found"):
            listener.feed(Signal(name, now(), "unplugged"))
        elif name != "wait":
            for kind in pygame.KEYDOWN, pygame.KEYUP:
                pygame.event.post(pygame.Event(kind, key=pygame.key.key_code(name), mod=0))


@pytest.fixture
def run(start, tmp_path, monkeypatch):
    """Runs the window through some steps, and then to the end of any replay. Gives the answers as y and n."""
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.chdir(tmp_path)

    def run(spec, steps="", *, pace=READING):
        is_replay = spec.startswith("replay")
        workflow = start(tmp_path / f"out-{is_replay}", profile=Profile(input=Spec.parse(spec)))
        give(workflow, *[True] * (workflow.stage is Stage.READY))
        with (
            opened_window(SMALLEST) as window,
            Listener(spec, record=None if is_replay else tmp_path / "kept") as heard,
        ):
            loop = app.EventLoop(window, worker := Worker(workflow, heard.wake), Controls(heard), Speech())

            def go_on(seconds):
                end = time.monotonic() + seconds
                while time.monotonic() < end and not heard.ended:
                    heard.wait(POLL)
                    loop.listen()
                    loop.draw()

            pygame.event.clear()
            loop.draw()
            worker.start()
            try:
                go_on(READING)
                for step in steps.split():
                    act(heard, step)
                    go_on(pace)
                go_on(20 if is_replay else READING)
                assert heard.ended == is_replay, "the replay hangs"
                return "".join("ny"[answer.yes] for answer in worker.screen.answers)
            finally:
                worker.stop()

    return run


@pytest.mark.parametrize(
    "steps",
    [
        "y leave enter n",
        "enter y enter n",
        "y+leave enter n",
        "y minimise y restore n",
        "y leave minimise restore y enter n",
        "y lost leave found y enter n",
        "u y n",  # there is nothing to undo
    ],
)
def test_a_replay_goes_on_past_whatever_left_the_question_on_show(run, steps):
    assert run("keyboard", steps) == run("replay:kept") == "yn"


def test_a_replayed_scan_goes_on_from_a_pause_that_the_focus_ended(run):
    scan = ",scheme=scan,scan=0.7,idle=1"
    assert run(f"keyboard{scan}", "wait " * 6 + "leave enter space") == run(f"replay:kept{scan}") == "y"


def test_a_replay_goes_on_in_a_minimised_window(run):
    assert run("keyboard", "y n y") == run("replay:kept", "minimise wait wait restore") == "yny"


@pytest.mark.parametrize("steps", ["y u n", "y c n", "y lost u found n", "y close n"])
def test_a_replay_ends_where_an_assistant_changed_the_screen(run, steps):
    run("keyboard", steps)
    with pytest.raises(EllipselexError, match="kept ends where an assistant's key or the close button"):
        run("replay:kept")


def test_a_replay_ends_where_a_switch_kept_firing(run):
    run("keyboard", "y " * 7, pace=0.08)
    with pytest.raises(EllipselexError, match="kept firing"):
        run("replay:kept")


@pytest.mark.parametrize(("version", "settings"), [(1, "wait=0"), (2, "wait=1"), (2, "wait=0,scheme=scan,scan=0.4")])
def test_a_replay_that_has_no_answer_to_a_question_ends(run, tmp_path, version, settings):
    header = {"format": "ellipselex-recording", "version": version, "bindings": {}, "noisy": False}
    lines = header, {"kind": "invite"}, {"kind": "invite"}
    (tmp_path / "kept").write_text("".join(json.dumps(line) + "\n" for line in lines), "utf-8")
    with pytest.raises(EllipselexError, match="kept is out of step"):
        run(f"replay:kept,{settings}")
