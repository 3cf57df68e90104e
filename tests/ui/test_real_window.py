"""The program itself, on an X server of the test's own, with real key events."""

import json
import signal
import socket
import time
import tomllib

import pytest

from ellipselex import Scene
from ellipselex.store import Store
from ellipselex_ui import cli
from ellipselex_ui.simulated.discs import DISCS, METHOD, truth, write_picture

from .ui_support import READING, disc_of

SMALL = ["--method", METHOD, "--refine", "none"]


def find(app, picture, disc, *, keys=("space", "Return"), wrong=()):
    """Answer until the questions stop. A selection beside the program's tells what they are."""
    twin = Scene(picture).select(METHOD, refine=None)
    while "Question" in app.title:
        assert app.title.startswith(f"Question {len(twin.answers) + 1}:")
        yes = truth(twin.question, DISCS[disc]) != (len(twin.answers) in wrong)
        twin.answer(yes)
        app.press(keys[not yes])


def test_space_and_enter_do_the_whole_job_with_a_wrong_answer(launch, tmp_path, out):
    picture = write_picture(tmp_path / "写真 é.png")
    app = launch("select", picture, "--out", out, *SMALL)
    app.xdotool("windowsize", app.window, "700", "500")
    find(app, picture, 4, wrong={1})
    for asked, key in ("Save this", "space"), ("another", "Return"), ("finished", "space"), ("Close", "space"):
        assert asked in app.title
        while app.process.poll() is None and asked in app.title:  # after a wrong answer, it may want two
            app.key(key)
            time.sleep(0.8)
        if asked != "Close":
            app.shows("?")
    assert app.ended() == (0, [])
    assert [disc_of(saved.mask()) for saved in Store(out).objects(Scene(picture))] == [4]
    assert len(json.loads((out / "annotations.json").read_bytes())["annotations"]) == 1


def test_a_held_key_a_bouncing_one_and_one_with_an_echo_are_one_answer_each(launch, picture):
    app = launch("select", picture, *SMALL)
    app.key("y", "keydown")
    time.sleep(1.2)  # X repeats a key after 0.66 s
    app.xdotool("keyup", "y")
    assert app.title.startswith("Question 2:")
    app.xdotool("key", "--delay", "0", "n", "n", "n")
    app.shows("Question 3:")
    app.press("space")
    app.key("1")  # as an interface sends it when its switch comes up
    app.press("BackSpace")
    assert app.title.startswith("Question 3:")


@pytest.mark.parametrize("ending", ["SIGTERM", "SIGHUP"])
def test_being_terminated_saves_a_finished_mask(launch, picture, out, ending):
    app = launch("select", picture, "--out", out, *SMALL)
    find(app, picture, 1, keys=("Left", "Right"))
    app.process.send_signal(getattr(signal, ending))
    _, lines = app.ended()
    assert len(lines) == 1 and "saved" in lines[0]
    assert len(json.loads((out / "annotations.json").read_bytes())["annotations"]) == 1


def test_waiting_or_a_third_switch_brings_up_the_menu_and_a_kill_loses_no_answer(launch, picture, out):
    app = launch("select", picture, "--out", out, "--input", "keyboard,menu=tab,wait=0", *SMALL)
    for key in "y", "n", "y", "Tab", "n", "y":
        app.press(key)
    assert app.title.startswith("Question 3:"), "the third was undone"
    assert cli.run(["select", str(picture), "--out", str(out), *SMALL]) == 1, "a second one is refused"
    app.process.kill()
    app.process.wait()
    app = launch("select", picture, "--out", out, "--input", "keyboard,wait=2", *SMALL, first="Question 3:")
    time.sleep(3)
    app.key("y")
    app.shows("Question 4:")  # a yes after a rest is an answer
    time.sleep(3)
    app.key("n")
    app.until(lambda: not app.title.startswith("Question"))
    app.shows("Question 5:")  # and a no is one too, if nothing more is pressed


def test_a_mouse_button_is_bound_as_the_only_switch_and_then_works_a_scan(launch, picture, profiles):
    app = launch("select", picture, "--profile", "Zoë", *SMALL, first="YES switch")
    app.xdotool("mousemove", "--window", app.window, "200", "200")
    for then in "once more", "NO switch", "Only one", "cut things out":
        time.sleep(READING)
        app.xdotool("click", "3")
        app.shows(then)
    kept = tomllib.loads((profiles / "Zoë.toml").read_text("utf-8"))["input"]
    assert kept == {"device": "mouse", "yes": ["right"], "scheme": "scan", "scan": 2.5}
    time.sleep(READING)
    app.xdotool("click", "3")
    app.shows("Practise first")
    assert tomllib.loads((profiles / "Zoë.toml").read_text("utf-8"))["work"]["task"] == "cutout"


def test_offline_the_bare_command_binds_keys_opens_a_sample_and_saves_with_grabcut(launch, tmp_path, home):
    app = launch(HF_HUB_OFFLINE="1", HF_HOME=str(tmp_path / "empty"), first="YES switch")
    assert "coffee" in app.title
    for key, then in zip("aabbb", ("once more", "NO switch", "once more", "third", "cut things out"), strict=True):
        app.key(key)
        app.shows(then)
    for key in "b", "b", "a", "a", "b", "s", "s":
        app.press(key)
    app.key("Escape")
    status, lines = app.ended()
    assert status == 0 and len(lines) == 1 and "GrabCut" in lines[0]
    assert len(list((home / "Pictures" / "EllipseLex" / "masks").iterdir())) == 1


def test_a_download_that_hangs_holds_up_neither_the_questions_nor_quitting(launch, picture, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(30)
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{silent.getsockname()[1]}", "HF_HOME": str(tmp_path / "empty")}
        app = launch("select", picture, "--method", METHOD, HF_HUB_OFFLINE="0", NO_PROXY="127.0.0.1", **hub)
        with silent.accept()[0]:
            app.press("y")
            app.press("Escape")
            app.key("y")
            assert app.ended() == (0, []), "waiting for the download to fail would have said so"
