"""Devices that need more than a key for each answer, through `ellipselex select` on a real X server."""

import subprocess
import time
import tomllib

import pytest
from PIL import Image

from ..ui.ui_support import App
from .device_support import in_own_network
from .test_repeats import sending

TILDE_1, TILDE_3, A, C, U = ["50+49", "10"], ["50+49", "12"], ["38"], ["54"], ["30"]  # X key codes


@pytest.fixture
def launch(display, tmp_path):
    Image.radial_gradient("L").save(tmp_path / "a.png")
    apps = []

    def launch(*arguments, layout="us", first="Question 1:"):
        subprocess.run(["setxkbmap", "-display", display, layout], check=True)
        options = ["--method", "ellipse-low", "--refine", "none", *arguments]
        apps.append(App(display, tmp_path, "select", "a.png", *options, ELLIPSELEX_PROFILES=str(tmp_path)))
        return apps[-1].opened(first)

    yield launch
    for app in apps:
        with app.process:
            app.process.kill()


def press(app, codes, leads_to):
    time.sleep(0.5)
    app.xdotool("key", *codes)
    app.shows(leads_to)


def test_the_first_start_binds_tilde_1_and_tilde_3_as_two_switches(launch, tmp_path):
    app = launch("--profile", "new", first="YES switch")
    for codes, leads_to in (TILDE_1, "once more"), (TILDE_1, "NO switch"), (TILDE_3, "once more"), (TILDE_3, "third"):
        press(app, codes, leads_to)
    press(app, TILDE_1, "cut things out")
    kept = tomllib.loads((tmp_path / "new.toml").read_text("utf-8"))["input"]
    assert (kept["yes"], kept["no"], kept["scheme"]) == (["~1"], ["~3"], "two")


def test_letter_pedals_and_undo_work_in_a_russian_layout(launch):
    app = launch("--input", "keyboard,yes=a,no=c", layout="ru")
    for codes, number in (A, 2), (C, 3), (U, 2):
        press(app, codes, f"Question {number}:")


def test_openvibe_markers_give_one_answer_for_each_trial(request):
    if not in_own_network(request):
        return
    from ellipselex_devices.sources.lsl import import_pylsl

    lsl = import_pylsl()
    outlet = lsl.StreamOutlet(lsl.StreamInfo("openvibeMarkers", "Markers", 1, lsl.IRREGULAR_RATE, "int32", "one"))
    app = request.getfixturevalue("launch")("--input", "lsl:openvibeMarkers")
    with sending(outlet.push_sample, [[769], [769], [770]]):
        began = time.monotonic()
        app.shows("Question 3:")
        assert time.monotonic() - began > 5.5 and "Paused" not in app.title
