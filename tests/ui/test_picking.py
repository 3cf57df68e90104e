"""`pick`, `select --once`, and cameras and videos as the source."""

import json
import re
import signal
import socket
import subprocess
import sys
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

import ellipselex_ui
from ellipselex import EllipselexError, Scene
from ellipselex.store import Store
from ellipselex_devices.markers import MarkerOutlet
from ellipselex_devices.signals import now
from ellipselex_devices.sources.lsl import import_pylsl
from ellipselex_ui import Picked, Picker, cli
from ellipselex_ui.picking import feed, session
from ellipselex_ui.picking.frame_task import FrameTask
from ellipselex_ui.picking.freezing import FreezeTask
from ellipselex_ui.simulated.discs import CENTRES, DISCS, METHOD, SHAPE, truth, write_picture
from ellipselex_ui.simulated.user import Hand, choice_for
from ellipselex_ui.window import app
from ellipselex_ui.workflow.engine import Workflow
from ellipselex_ui.workflow.options import RunOptions
from ellipselex_ui.workflow.screen import Command, Pick, Stage
from ellipselex_ui.workflow.workspace import Workspace

from ..devices.device_support import in_own_network
from .ui_support import ONE, READING, TWO, answer_for, environment, give, settle

QUICK = {"method": METHOD, "refine": None, "error_rate": 0}
choose = Hand(0).choose
# Runs a script as it is written. Beside it, a simulated person takes the first object that is offered.
WITH_A_PERSON = """
import json, socket, sys, threading, time, pygame
from ellipselex.models import runtime
from ellipselex_ui.picking.session import PickSession
from ellipselex_ui.window import app
from ellipselex_ui.workflow import rapid_presses
events, rapid_presses.READING_TIME = [], 0.05
def note(owner, name, what):
    call = getattr(owner, name)
    setattr(owner, name, lambda *given, **more: (events.append(what(*given)), call(*given, **more))[1])
note(runtime, "_on_cpu", lambda spec: spec.network)
note(pygame.display, "init", lambda: "window")
note(socket.socket, "bind", lambda *_: "device")
note(PickSession, "pick", lambda *_: "frame")
class Watched(app.EventLoop):
    def _ask(self):
        super()._ask()
        if self._shown.choices:
            threading.Timer(0.15, switch.sendto, [b"yes", ("127.0.0.1", 47005)]).start()
app.EventLoop, switch = Watched, socket.socket(type=socket.SOCK_DGRAM)
exec(sys.argv[1], {})
print(" ".join(events))
"""


@pytest.fixture
def frame(picture):
    return np.asarray(Image.open(picture))


@pytest.fixture
def video(tmp_path, frame):
    """Ten seconds of the discs. The top left corner tells each frame's number."""
    path, codec = tmp_path / "clip 100%d.avi", cv2.VideoWriter_fourcc(*"MJPG")
    writer = cv2.VideoWriter(str(path), cv2.CAP_OPENCV_MJPEG, codec, 10, SHAPE[::-1])
    for number in range(100):
        (marked := frame[..., ::-1].copy())[:8, :8] = 2 * number
        writer.write(marked)
    writer.release()
    return path


@pytest.fixture
def in_frame(frame, out):
    with ExitStack() as stack:

        def in_frame(*, saves=False, **settings):
            options = RunOptions(**QUICK | {"label": "object"} | settings)
            workspace = stack.enter_context(Workspace([], out, options, report=print))
            workspace.open(workspace.queue.hold(Scene(frame), "Frame 1"))
            workflow = Workflow(FrameTask(workspace, workspace.first_estimates(), saves=saves, guesses_label=True))
            settle(workflow)
            return workflow

        yield in_frame


@pytest.fixture
def person(monkeypatch):
    """Answers the window by UDP. `disc` is the one that it wants, or None to close the window.

    `seen` has the screens that it was asked, and `instead` may give a command for one.
    """
    with socket.socket(type=socket.SOCK_DGRAM) as switch:
        with socket.socket(type=socket.SOCK_DGRAM) as free:
            free.bind(("127.0.0.1", 0))
            address = free.getsockname()

        class Person(app.EventLoop):
            input, disc, say = f"udp:{address[1]}", 0, staticmethod(lambda word: switch.sendto(word.encode(), address))
            seen, instead = [], staticmethod(lambda screen: None)

            def _ask(self):
                super()._ask()
                screen = self._shown
                self.seen.extend([screen] * bool(screen.choices))
                if screen.choices and (command := Command.CLOSE if self.disc is None else self.instead(screen)):
                    self.press(command, now(), now())
                elif screen.stage is Stage.ASKING:
                    word = "yes" if truth(screen.picture.question, DISCS[self.disc]) else "no"
                    threading.Timer(READING, self.say, [word]).start()
                elif screen.choices:
                    threading.Timer(READING, self.say, [choice_for(screen, "Freeze", "Save")]).start()

        monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
        monkeypatch.setattr(app, "EventLoop", Person)
        yield Person
        for timer in threading.enumerate():
            if isinstance(timer, threading.Timer):
                timer.cancel()


def test_the_manuals_script_picks_in_three_frames_and_only_the_first_loads_anything(display, coffee, tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "embedding.md").read_text(encoding="utf-8")
    script = re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1]
    assert len(script.splitlines()) == 10
    command = [sys.executable, "-c", WITH_A_PERSON, script]
    done = subprocess.run(
        command, env=environment(DISPLAY=display), cwd=tmp_path, capture_output=True, encoding="utf-8", timeout=300
    )
    assert (done.returncode, done.stderr) == (0, "")
    *results, events = done.stdout.splitlines()
    assert len(results) == 3 and all(re.fullmatch(r"[\w ]+ \(.*\) \(.*\) [1-9]\d*", line) for line in results)
    before, first, *later = events.split("frame")
    assert {"device", "window", "detr-early", "sam-early", "sam-decoder"} <= {*before.split(), *first.split()}
    assert [each.split() for each in later] == [[], []] and not list(tmp_path.iterdir())


def test_importing_it_prints_nothing(monkeypatch):
    monkeypatch.delenv("PYGAME_HIDE_SUPPORT_PROMPT", raising=False)
    assert subprocess.check_output([sys.executable, "-c", "from ellipselex_ui import pick"], timeout=60) == b""


def test_a_result_has_its_box_and_centroid_with_y_first():
    mask = np.zeros((9, 30), bool)
    mask[2, 10:14] = mask[5, 20] = True
    picked = Picked(mask=mask, label="café\n", frame=np.zeros((9, 30, 3), np.uint8))
    expected = {"mask": None, "box": [2, 10, 6, 21], "centroid": [2.6, 13.2], "label": "café\n"}
    assert json.loads(line := picked.to_json()) == expected and line.isascii() and line.isprintable()


@pytest.mark.parametrize("saves", [False, True])
def test_a_frame_ends_with_its_object_and_is_written_only_if_that_is_wanted(in_frame, out, saves):
    answer_for(workflow := in_frame(saves=saves), 4)
    assert choose(workflow, "Save").stage is Stage.CLOSED and not workflow.task.has_quit
    picked = workflow.task.picked
    assert np.array_equal(picked.mask, DISCS[4]) and picked.centroid == pytest.approx(CENTRES[4], abs=0.6)
    assert picked.mask_path.is_file() if saves else not [*out.rglob("*.png"), *out.rglob("*.jsonl")]


def test_a_label_is_chosen_from_a_list(in_frame):
    answer_for(workflow := in_frame(label=None, labels=("scalpel", "clamp")), 1)
    choose(workflow, "Another label", "clamp")
    assert workflow.task.picked.label == "clamp"


def test_a_frame_that_is_left_or_a_cut_out_that_was_not_accepted_gives_nothing(in_frame, out):
    give(left := in_frame(), True)
    assert choose(left, "menu", "Leave this object").stage is Stage.CLOSED and not left.task.has_quit
    answer_for(closed := in_frame(), 2)
    assert give(closed, Command.CLOSE).stage is Stage.CLOSED and closed.task.has_quit
    answer_for(skipped := in_frame(), 2)
    assert "nothing is picked" in give(skipped, Command.QUIT).words.hint
    assert give(skipped, Command.NEXT).stage is Stage.CLOSED and not skipped.task.has_quit
    assert left.task.picked is closed.task.picked is skipped.task.picked is None and not list(out.rglob("*.jsonl"))


def once(sources, out, person, *more):
    quick = "--method", METHOD, "--refine", "none", "--error-rate", "0", "--input", person.input
    return cli.run(["select", *map(str, sources), "--once", "--out", str(out), *quick, *more])


def test_once_saves_only_what_is_accepted_and_no_run_depends_on_the_last(picture, out, person, capsys):
    person.disc, person.instead = 5, staticmethod(lambda screen: screen.stage is Stage.REVIEW and Command.CLOSE)
    assert once([picture], out, person, "--label", "disc") == 3 and not list(out.rglob("*.png"))
    person.disc, person.instead = 0, staticmethod(lambda screen: None)
    person.seen.clear()
    assert once([picture], out, person, "--task", "cutout") == 0
    assert np.array_equal(np.asarray(Image.open(json.loads(capsys.readouterr().out)["mask"])) > 0, DISCS[0])
    assert person.seen[0].stage is Stage.ASKING and not person.seen[0].answers


def test_once_fails_if_it_cannot_write_the_mask(picture, out, person, capsys, monkeypatch):
    def fill_the_disk(*_):
        raise EllipselexError("the disk is full")

    monkeypatch.setattr(Store, "complete", fill_the_disk)
    assert once([picture], out, person, "--label", "disc") == 1
    assert (
        not (said := capsys.readouterr()).out and "the disk is full" in said.err and "could not be written" in said.err
    )


def test_a_saved_object_is_neither_learned_from_nor_avoided_in_the_next_pick(in_frame):
    answer_for(first := in_frame(saves=True, label="disc"), 4)
    (workspace := first.task.workspace).image.models.ready = True
    choose(first, "Save")
    workspace.proposals.learn_now()
    assert not workspace.proposals._lesson
    workspace.open(workspace.image.queued)
    settle(Workflow(FrameTask(workspace, workspace.first_estimates(), saves=True, guesses_label=False)))
    assert workspace.image.objects and not workspace.current_selection.settings.taken


def test_once_goes_on_to_the_next_picture_of_a_folder_if_one_is_left(tmp_path, out, person, capsys):
    for number in 1, 2:
        write_picture(tmp_path / "two" / f"{number}.png", number)
    person.instead = staticmethod(lambda screen: "1.png" in screen.caption and Command.NEXT)
    assert once([tmp_path / "two"], out, person, "--label", "disc") == 0
    assert Path(json.loads(capsys.readouterr().out)["mask"]).name.startswith("2-")


def test_signals_from_before_the_first_frame_are_dropped_and_another_thread_can_end_a_pick(frame, person):
    person.instead = staticmethod(lambda screen: time.sleep(0.3))
    with Picker(person.input, labels=np.array(["a", "b"]), **QUICK) as picker, ThreadPoolExecutor(1) as thread:
        for _ in range(20):
            person.say("yes")
            time.sleep(0.02)
        picking = thread.submit(picker.pick, frame)
        while len(person.seen) < 2 and not picking.done():
            time.sleep(0.01)
        assert [(screen.stage, len(screen.answers)) for screen in person.seen] == [(Stage.ASKING, 0), (Stage.ASKING, 1)]
        if sys.platform == "linux":
            caught = re.search(r"SigCgt:\s*(\w+)", Path("/proc/self/status").read_text("ascii"))[1]
            assert bool(int(caught, 16) & 1 << signal.SIGTERM - 1) == callable(signal.getsignal(signal.SIGTERM))
        picker.close()
        assert picking.result() is None


def test_once_prints_one_line_and_its_status_says_whether_there_is_an_object(picture, out, person, capsys):
    command = ["select", str(picture), "--once", "--method", METHOD, "--refine", "none", "--out", str(out)]
    assert cli.run([*command, "--answers", "y,y,y,y", "--label", "disc"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert printed.keys() == {"mask", "box", "centroid", "label"} and Path(printed["mask"]).is_file()
    person.disc = None
    assert cli.run([*command, "--input", person.input]) == 3
    assert capsys.readouterr() == ("", "ellipselex: no object was selected\n")


def test_a_press_freezes_a_video_and_presses_between_calls_are_dropped(video, frame, person, monkeypatch):
    markers = []
    outlet = type("Outlet", (), {"send": lambda _, text, time: markers.append(text)})
    monkeypatch.setattr(session, "MarkerOutlet", lambda name: outlet())
    with Picker(person.input, markers="picks", **QUICK) as picker:
        person.disc = 3
        picked = picker.pick(video)
        assert np.array_equal(picked.mask, DISCS[3]) and markers[-1] == f"result {picked.to_json()}"
        assert picked.seconds > 0 and picked.frame[2:6, 2:6].mean() / 2 == pytest.approx(10 * picked.seconds, abs=1)
        assert np.abs(picked.frame[CENTRES[3]].astype(int) - frame[CENTRES[3]]).max() < 12
        markers.clear()
        for _ in range(20):
            person.say("yes")
        time.sleep(0.2)
        person.disc, first_scene = None, weakref.ref(picker._workspace.image.scene)
        assert picker.pick(frame) is None and picker.has_quit
        person.seen.clear()
        assert picker.pick(frame) is None and not first_scene()
    assert [text for text in markers if text.startswith(("answer", "pause", "result"))] == ["result null"] * 2
    with pytest.raises(EllipselexError, match="closed"):
        picker.pick(frame)


def test_a_recorder_gets_the_last_marker_of_one_run_after_another(request):
    if not in_own_network(request):
        return
    lsl, outlet = import_pylsl(), MarkerOutlet("picks")
    recorder = lsl.StreamInlet(lsl.resolve_byprop("name", "picks", timeout=30)[0])
    recorder.open_stream()
    for run in "12":
        outlet = outlet or MarkerOutlet("picks")
        assert outlet._outlet.wait_for_consumers(30)
        for text in *["look"] * 50, f"result {run}":
            outlet.send(text, now())
        outlet = None
        assert [recorder.pull_sample(5)[0] for _ in range(51)][-1] == [f"result {run}"]


def until(feed, condition):
    changed = threading.Event()
    with feed.playing(0):
        feed.on_change = changed.set
        while not condition():
            assert changed.wait(30)
            changed.clear()


def test_a_no_goes_back_in_a_video_and_its_end_leads_to_its_start(video):
    clip = feed.Feed(video)
    clip._capture.set(cv2.CAP_PROP_POS_MSEC, 9000)
    until(clip, lambda: clip.latest.seconds > 8)
    give(Workflow(FreezeTask(clip, TWO, "")), False)
    until(clip, lambda: clip.latest.seconds < 8)
    assert clip.latest.seconds > 5
    clip._capture.set(cv2.CAP_PROP_POS_MSEC, 9800)
    until(clip, lambda: clip.latest.seconds < 5)
    workflow = Workflow(FreezeTask(clip, ONE, ""))
    assert workflow.screen.profile.tuning.idle == 0
    assert workflow.screen.choices == ("0",) and give(workflow, Pick(0)).stage is Stage.CLOSED


def test_a_video_that_is_written_anew_is_opened_anew(video):
    clip = feed.Feed(video)
    assert clip.shows(video) and not clip.shows(None)
    video.write_bytes(video.read_bytes()[:-1])
    assert not clip.shows(video)


def test_a_camera_never_shows_a_frame_from_before_it_was_last_left(video, monkeypatch):
    frames = cv2.VideoCapture(str(video))
    monkeypatch.setattr(cv2, "VideoCapture", lambda number: frames)
    camera = feed.Feed(0)
    old = camera.latest
    with camera.playing(0):
        assert FreezeTask(camera, TWO, "").frame is not old


def test_a_camera_that_is_unplugged_is_named(video, person, monkeypatch):
    (last_frames := cv2.VideoCapture(str(video))).set(cv2.CAP_PROP_POS_FRAMES, 98)
    monkeypatch.setattr(cv2, "VideoCapture", lambda number: last_frames)
    with (
        Picker(person.input, **QUICK) as picker,
        pytest.raises(EllipselexError, match="no picture comes from camera 2"),
    ):
        picker.pick(2)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (None, "not NoneType"),
        (True, "not bool"),
        ([[1, 2]], "not list"),
        (np.zeros((0, 5, 3), np.uint8), "cannot use the array"),
        (np.zeros((3, 20, 30)), "its shape is"),
        (-1, "a camera needs a number"),
        ("camera:front", "a camera needs a number"),
        (np.int64(99), "cannot open camera 99"),
        ("missing.png", "missing.png"),
        ("missing.mp4", "no such file"),
        ("text.mp4", "damaged, or no video"),
        ("empty.MOV", "damaged, or no video"),
    ],
)
def test_a_bad_frame_is_named_in_one_line_and_nothing_else_is_said(source, cause, home, capfd):
    (home / "text.mp4").write_bytes(b"no video")
    (home / "empty.MOV").touch()
    with Picker(**QUICK) as picker, pytest.raises(EllipselexError, match=cause):
        picker.pick(source)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"input": "udp:none"}, "needs a port"),
        ({"input": 5005}, "input must be text"),
        ({"profile": "nobody"}, "no profile 'nobody'"),
        ({"labels": "cup"}, "a list of names"),
        ({"labels": Path("labels.txt")}, "a list of names"),
        ({"out": 3}, "out must be a path"),
        ({"models": "tiny"}, "models must be"),
        ({"labels": ["cup", " "]}, "a list of names"),
        ({"labels": ["cup"], "task": "cutout"}, "asks for no label"),
        ({"task": "pick"}, "unknown task"),
        ({"effort": "great"}, "unknown effort"),
        ({"method": "best"}, "best"),
        ({"refine": "best"}, "best"),
        ({"error_rate": 7}, "error rate"),
        ({"seed": -1}, "seed"),
        ({"calibration": "missing.json"}, "missing.json"),
    ],
)
def test_a_bad_setting_is_named(frame, settings, cause):
    with pytest.raises(EllipselexError, match=cause):
        ellipselex_ui.pick(frame, **QUICK | settings)


@pytest.mark.parametrize("more", [["b.png"], ["--answers", "y"], ["--mend"]])
def test_a_camera_goes_alone(more, capsys):
    assert cli.run(["select", "camera:99", *more]) == 1 and "alone" in capsys.readouterr().err


def test_a_use_follows_each_save_and_once_still_prints_one_line(picture, out, home, capsys):
    command = ["select", str(picture), "--method", METHOD, "--refine", "none", "--out", str(out), "--answers", "y,y"]
    assert cli.run([*command, "--use", "crop"]) == 0
    _, crop = capsys.readouterr().out.splitlines()
    assert cli.run([*command, "--use", "grey", "--once"]) == 0 and json.loads(capsys.readouterr().out)
    assert len(list(Path(crop).parent.iterdir())) == 2 and Path(crop).is_relative_to(home)
    assert cli.run([*command, "--use", "crop", "--task", "label"]) == 1
