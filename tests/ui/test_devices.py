"""Real devices' transports, through the real program."""

import csv
import json
import random
import subprocess
import threading
import time
from pathlib import Path

import pytest

from ellipselex import Scene
from ellipselex.store import Store
from ellipselex_ui import cli
from ellipselex_ui.simulated.discs import DISCS, METHOD, truth

from ..devices.device_support import Board, Sender, in_own_network, posix_only
from .ui_support import COMMAND, READING, disc_of, environment

SMALL = ["--method", METHOD, "--refine", "none", "--label", "disc"]


def answer_by(app, send, yes, *, after=READING):
    """Answer until the next screen that takes an answer. A weak answer to a prompt is asked for again."""
    before = app.title
    may_be_asked_again = hasattr(send, "confidence") and "Question" not in before
    for _ in range(5 if may_be_asked_again else 1):
        time.sleep(after)
        send(yes)
        deadline = time.monotonic() + (3 if may_be_asked_again else 20)
        while app.title == before and time.monotonic() < deadline:
            time.sleep(0.02)
        if app.title != before:
            break
    app.until(lambda: (title := app.title) != before and "?" in title)


def select_and_save(app, picture, out, disc, send, **pace):
    twin = Scene(picture).select(METHOD, refine=None)
    while "Question" in app.title:
        yes = truth(twin.question, DISCS[disc])
        twin.answer(yes, send.confidence(yes) if hasattr(send, "confidence") else 1)
        answer_by(app, send, yes, **pace)
    answer_by(app, send, True, **pace)
    app.key("Escape")
    assert app.ended() == (0, [])
    (saved,) = Store(out).objects(Scene(picture))
    assert disc_of(saved.mask()) == disc
    return saved


@posix_only
def test_a_serial_board_saves_a_mask_through_garbage_bounce_and_a_pulled_cable(launch, picture, out, tmp_path):
    with Board(tmp_path / "port") as board:
        app = launch("select", picture, "--out", out, "--input", f"serial:{board.path}", *SMALL)
        board.unplug()
        app.shows("Paused")
        app.press("y")  # an assistant can go on
        app.press("u")
        board.plug()
        app.until(lambda: "Paused" not in app.title)
        board.send(b"\xfe\x00\x80boot\xff\r\nyes up\r\nno up\r\n")

        def send(yes):
            name = b"yes" if yes else b"no"
            board.send(
                name[:1], name[1:] + b" do", b"wn\r\n" + (name + b" up\r\n" + name + b" down\r\n") * 3, gap=0.005
            )
            board.send(name + b" up\r", b"\n")

        select_and_save(app, picture, out, 4, send)


def test_udp_saves_a_mask_and_its_recording_saves_the_same(launch, picture, out, tmp_path):
    with Sender() as sender:
        app = launch("select", picture, "--out", out, "--input", f"udp:{sender.port}", "--record", "kept", *SMALL)
        select_and_save(app, picture, out, 2, lambda yes: sender.say("Yes" if yes else "0"))
    app = launch("select", picture, "--out", "again", "--input", "replay:kept", *SMALL, first="")
    app.shows("another")
    assert [disc_of(saved.mask()) for saved in Store(tmp_path / "again").objects(Scene(picture))] == [2]


def answers_replayed(launch, start, picture, out, recording):
    app = launch("select", picture, "--out", out, "--input", f"replay:{recording},wait=2", *SMALL, first="")
    app.shows("the recording has ended")
    app.process.terminate()
    app.ended()
    return start(out).screen.answers


def test_a_full_wait_in_a_recording_of_0_3_0_opens_the_menu(launch, start, picture, out):
    """It holds yes, no, a wait, a yes to "Go back", no and yes."""
    recording = Path(__file__).parent / "data" / "0.3.0" / "recording.jsonl"
    answers = answers_replayed(launch, start, picture, out, recording)
    assert [answer.yes for answer in answers] == [True, False, False, True]


def test_a_recording_with_rests_replays_to_the_same_answers(launch, start, picture, out, tmp_path):
    app = launch("select", picture, "--out", out, "--input", "keyboard,wait=2", "--record", "kept", *SMALL)
    for key, number in ("y", 2), ("n", 3):  # the menu holds the no, which then counts by itself
        time.sleep(2.3)
        app.key(key)
        app.shows(f"Question {number}:")
    time.sleep(3.5)
    for key in "n", "y":  # so late a no is offered as the answer
        app.press(key)
    app.process.terminate()
    app.ended()
    given = start().screen.answers
    assert [answer.yes for answer in given] == [True, False, False]
    assert answers_replayed(launch, start, picture, tmp_path / "again", "kept") == given


def test_a_replay_goes_past_a_lost_focus_and_ends_in_one_line_at_an_assistants_key(launch, start, picture, tmp_path):
    app = launch("select", picture, "--out", "first", "--record", "kept", *SMALL)
    app.press("y")
    other = launch("listen", "--input", "keyboard", first="Press your switch")
    app.shows("Paused")
    other.xdotool("windowfocus", "--sync", app.window)
    app.until(lambda: "Paused" not in app.title)
    for key in "n", "u":
        app.press(key)
    app.process.terminate()
    app.ended()
    status, lines = launch("select", picture, "--out", "again", "--input", "replay:kept", *SMALL, first="").ended()
    assert status == 1 and len(lines) == 1 and "an assistant's key" in lines[0]
    assert [answer.yes for answer in start(tmp_path / "again").screen.answers] == [True, False]


def test_lsl_probabilities_save_a_mask_as_soft_evidence_and_markers_tell_of_it(request, picture, out, tmp_path):
    if not in_own_network(request):
        return
    from ellipselex.calibration import Calibration
    from ellipselex_devices.sources.lsl import import_pylsl

    lsl = import_pylsl()
    outlet = lsl.StreamOutlet(lsl.StreamInfo("classifier", "test", 1, 0, "double64", "one"))
    Calibration(1, 0).save(tmp_path / "c.json")
    options = ["--input", "lsl:classifier,look=0.2", "--calibration", "c.json", "--markers", "app"]
    app = request.getfixturevalue("launch")("select", picture, "--out", out, *options, *SMALL)
    inlet = lsl.StreamInlet(lsl.resolve_byprop("name", "app", timeout=10)[0])
    inlet.open_stream(10)
    app.until(lambda: "Paused" not in app.title)
    sent, markers = [], []

    def send(yes):
        markers.extend(zip(*inlet.pull_chunk(), strict=True))
        sent.append(lsl.local_clock())
        outlet.push_sample([0.97 if yes else 0.03])

    send.confidence = lambda yes: 0.97
    saved = select_and_save(app, picture, out, 3, send, after=0.45)
    assert "0.97" in (out / saved.files["log"]).read_text("utf-8").replace("0.9699999", "0.97")
    markers = [(text, stamp) for (text,), stamp in markers if stamp >= sent[0]]
    assert [text.split()[0] for text, _ in markers[:5]] == ["answer", "question", "look", "respond", "answer"]
    assert markers[0][0].endswith("0.970") and sent[0] < markers[0][1] < markers[1][1] < sent[1]
    assert markers[3][1] - markers[2][1] == pytest.approx(0.2, abs=0.01)


def test_one_key_by_tap_and_hold_saves_a_mask(launch, picture, out):
    app = launch("select", picture, "--out", out, "--input", "keyboard,yes=b,scheme=tap,long=0.6", *SMALL)
    tap, hold = ["key", "b"], ["keydown", "b", "sleep", "1", "keyup", "b"]
    select_and_save(app, picture, out, 0, lambda yes: app.xdotool(*(tap if yes else hold)))


def test_mouse_buttons_answer_and_lost_focus_pauses(launch, picture, profiles):
    (profiles / "default.toml").write_text("[display]\nfull_screen = false")
    app = launch("select", picture, "--input", "mouse", *SMALL)
    app.xdotool("mousemove", "--window", app.window, "200", "200")
    to_the_corner = "mousemove", "1023", "767", "getmouselocation"
    app.until(lambda: app.xdotool(*to_the_corner).split()[0] != "x:1023")  # the pointer is kept inside
    answer_by(app, lambda _: app.xdotool("click", "3"), False)
    other = launch("select", picture, "--out", "other", *SMALL)
    app.shows("Paused")
    other.process.kill()
    app.xdotool("windowfocus", "--sync", app.window)
    app.until(lambda: "Paused" not in app.title)
    answer_by(app, lambda _: app.xdotool("click", "1"), True)
    assert app.title.startswith("Question 3")


def test_a_flood_pauses_the_device_and_the_window_still_takes_keys(launch, picture):
    with Sender() as sender:
        app = launch("select", picture, "--input", f"udp:{sender.port},look=1", *SMALL)
        stop = threading.Event()

        def flood():
            while not stop.is_set():
                sender.say("y\nn\n" * 2000, gap=0.005)

        (thread := threading.Thread(target=flood)).start()
        try:
            app.shows("faster than it is read")
            before = app.title.split(":")[0]
            app.press("n")
            assert app.title.split(":")[0] != before
        finally:
            stop.set()
            thread.join()


def test_a_study_writes_its_sheets(launch, tmp_path):
    (tmp_path / "answers.txt").write_text("y\n" + "p 0.9\np 0.2\nn\n" + "y\n" + "no\n" * 3 + "y\n", "utf-8")
    options = ["--targets", 2, "--answers", 3, "--method", "ellipse-low", "--refine", "none"]
    app = launch("study", "--input", "replay:answers.txt", *options, first="")
    status, lines = app.ended()
    assert status == 0 and "bits a minute" in lines[0] and "calibration needs" in lines[-1]
    (path,) = tmp_path.glob("ellipselex-study/*/answers.csv")
    rows = list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))
    assert [(row["target"], row["received"]) for row in rows] == [("1", "yes"), *[("1", "no")] * 2, *[("2", "no")] * 3]
    assert float(rows[0]["score"]) == pytest.approx(2.197, abs=0.001)


@posix_only
def test_listen_prints_every_token_of_a_rush_with_no_display(tmp_path):
    words = random.Random(0).choices(["1", "0", "y", "N", "Yes", "NO"], k=3000)
    with Board(tmp_path / "port") as board, Sender() as sender:
        for spec, send in (f"serial:{board.path}", board.send), (f"udp:{sender.port}", sender.say):
            command = [*COMMAND, "listen", "--input", spec, "--count", str(len(words))]
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
            with subprocess.Popen(command, env=environment(), **pipes) as process:
                try:
                    assert "listening" in process.stderr.readline()
                    for first in range(0, len(words), 30):
                        send("".join(f"{word}\r\n" for word in words[first : first + 30]).encode())
                    printed, _ = process.communicate(timeout=20)
                finally:
                    process.kill()
            assert printed.splitlines() == ["yes" if word[0] in "1yY" else "no" for word in words]


def test_listen_has_a_test_light_for_keys_and_names_those_with_no_meaning(launch):
    app = launch("listen", "--input", "keyboard", "--count", 2, first="Press your switch")
    for key in "XF86AudioPlay", "space", "Return":
        app.key(key)
    status, lines = app.ended()
    assert status == 0 and "'audioplay' has no meaning" in lines[-1]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])  # as Notepad and PowerShell write
def test_listen_ends_with_its_replay(tmp_path, capsys, encoding):
    (tmp_path / "a.txt").write_bytes("\r\nY\r\n\r\nscore -2\r\n1".encode(encoding))
    assert cli.run(["listen", "--input", f"replay:{tmp_path / 'a.txt'}"]) == 0
    assert capsys.readouterr().out == "yes\nno\nyes\n"


def test_listen_alone_lists_what_is_attached(request):
    if in_own_network(request):
        from ellipselex_devices.markers import MarkerOutlet

        _kept = MarkerOutlet("cues")
        listed = subprocess.check_output([*COMMAND, "listen"], env=environment(), encoding="utf-8")
        assert {"keyboard", "mouse", "lsl:cues"} <= {line.split()[0] for line in listed.splitlines()}


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("serial:bad.txt", "cannot open serial:bad.txt"),
        ("serial:x,baud=fast", "baud"),
        ("udp", "port"),
        ("udp:70000", "70000"),
        ("udp:1,values=guess", "guess"),
        ("udp:1,baud=9600", "baud"),
        ("udp:1,hold=nan", "hold"),
        ("udp:1,scheme=morse", "morse"),
        ("udp:1,scan=0.1", "scan"),
        ("udp:1,yes=a,no=A", "both"),
        ("lsl", "name"),
        ("lsl:x,peers=a}b", "peer"),
        ("hid:pedal", "pedal"),
        ("keyboard:space", "address"),
        ("replay:missing.txt", "missing.txt"),
        ("replay:bad.txt", "line 2"),
        ("replay:later.jsonl", "later EllipseLex"),
    ],
)
def test_a_bad_input_gives_one_line_that_names_it(spec, cause, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bad.txt").write_text("y\nmaybe\n", "utf-8")
    (tmp_path / "later.jsonl").write_text(json.dumps({"format": "ellipselex-recording", "version": 3}), "utf-8")
    assert cli.run(["listen", "--input", spec]) == 1
    printed, errors = capsys.readouterr()
    assert not printed and len(errors.splitlines()) == 1 and cause in errors
