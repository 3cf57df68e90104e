"""Real pseudo-terminals, sockets and LSL outlets."""

import json
import math
import random
import shutil
import subprocess
import sys
import threading
import time
import tracemalloc
from contextlib import contextmanager
from importlib.resources import files
from types import SimpleNamespace

import pytest

from ellipselex import EllipselexError
from ellipselex_devices import Decision, Listener, Spec
from ellipselex_devices.messages import LineSplitter, MessageParser
from ellipselex_devices.signals import now
from ellipselex_devices.sources import base, serial_port

from .device_support import Board, Sender, decided, gather, heard, in_own_network, missing, posix_only, reaches


@contextmanager
def listening(spec, **options):
    with Listener(spec, endless=True, **options) as listener:
        listener.filter.ask(now())
        listener.poll()
        yield listener
    assert "ellipselex-device" not in [thread.name for thread in threading.enumerate()]


@pytest.fixture
def board(tmp_path):
    with Board(tmp_path / "port") as board:
        yield board


@pytest.fixture
def sender():
    with Sender() as sender:
        yield sender


@posix_only
def test_serial_takes_garbage_any_line_end_split_tokens_bounce_and_a_pulled_cable(board):
    with listening(f"serial:{board.path}") as listener:
        board.send(b"\xff\x001\nArduino ready\r\n\xf0\x00", b"Y", b"eS\r", b"\nn", b"o\r\n1\r0\n", gap=0.15)
        assert heard(listener, 4) == "ynyn"
        board.send(b"no up\r\n" + b"no down\r\nno up\r\n" * 5 + b"no down\r\ny\nye")
        assert heard(listener, 2) == "ny"
        board.unplug()
        assert "has gone" in reaches(listener, "pause")
        board.plug()
        reaches(listener, "respond")
        board.send(b"s\nno down\ny\n")
        assert heard(listener, 1) == "y"


@posix_only
@pytest.mark.parametrize(
    ("settings", "chunks"),
    [
        ("values=levels", [b"0,0\n0,0\n1,0\n0,0\n1,0\n1,0\n", b"0 0\n0 1\n0 1\n"]),
        ("values=levels,flip=yes", [b"1 1\n0 1\n", b"1 0\n"]),
        ("lines=no", [b"\xff1", b"0"]),
        ("yes=L,no=R", [b"0\nl\n", b"y\nR\n"]),
    ],
)
def test_serial_takes_levels_bare_characters_and_other_words(board, settings, chunks):
    with listening(f"serial:{board.path},{settings}") as listener:
        board.send(*chunks)
        assert heard(listener, 2) == "yn"


@posix_only
@pytest.mark.parametrize("is_named", [True, False])
def test_a_port_that_is_missing_at_the_start_is_waited_for(tmp_path, monkeypatch, is_named):
    def ports():
        return [SimpleNamespace(device=str(path), vid=1, pid=2, serial_number=None) for path in tmp_path.iterdir()]

    monkeypatch.setattr(serial_port, "comports", ports)
    with Listener(f"serial:{tmp_path / 'port'}" if is_named else "serial", endless=True) as listener:
        listener.filter.ask(now())
        assert reaches(listener, "pause").startswith("waiting for serial")
        with Board(tmp_path / "port") as board:
            reaches(listener, "respond")
            board.send(b"y\n")
            assert heard(listener, 1) == "y"


@posix_only
def test_a_port_that_turns_up_and_does_not_open_says_why(tmp_path):
    with Listener(f"serial:{tmp_path / 'port'}") as listener:
        reaches(listener, "pause")
        (tmp_path / "port").mkdir()
        assert reaches(listener, "pause").endswith("port: Is a directory")


@posix_only
def test_a_port_that_is_in_use_is_said_to_be(board):
    with listening(f"serial:{board.path}"), pytest.raises(EllipselexError, match="another program"):
        Listener(f"serial:{board.path}").__enter__()


@posix_only
def test_a_usb_port_is_found_under_its_new_name_and_not_taken_for_its_twin(board, tmp_path, monkeypatch):
    def ports():
        paths = sorted(tmp_path.iterdir())
        return [SimpleNamespace(device=str(path), vid=1, pid=2, serial_number=None) for path in paths]

    monkeypatch.setattr(serial_port, "comports", ports)
    with Board(tmp_path / "a twin"), listening(f"serial:{board.path}") as listener:
        board.unplug()
        reaches(listener, "pause")
        with Board(tmp_path / "renamed") as again:
            reaches(listener, "respond")
            again.send(b"n\n")
            assert heard(listener, 1) == "n"


def test_bare_contacts(monkeypatch):
    """pyserial's loopback port wires RTS to CTS and DTR to DSR."""
    port = serial_port.serial.serial_for_url("loop://")
    port.rts = port.dtr = False
    monkeypatch.setattr(serial_port.serial, "Serial", lambda *_, **__: port)
    with listening("contact:COM9") as listener:
        listener.wake.clear()
        listener.wait(5)
        port.rts = True
        assert heard(listener, 1) == "y"
        port.dtr = True
        assert heard(listener, 1) == "n"


ARDUINO = """
#include <cstdio>
enum { LOW, HIGH, INPUT_PULLUP };
unsigned long ms;
unsigned long millis() { return ms; }
void pinMode(int, int) {}
int digitalRead(int pin) {  // pin 2 is pressed from 1 s and pin 3 from 2 s, and both bounce
  long since = (long)ms - 1000 * (pin - 1);
  return since < 0 || since > 625 ? HIGH : since < 25 || since > 600 ? ms / 3 % 2 : LOW;
}
struct { void begin(int) {} void print(const char *s) { printf("%s", s); }
         void println(const char *s = "") { printf("%s\\t%lu\\n", s, ms); } } Serial;
#include "switches.ino"
int main() { for (setup(); ms < 3000; ms++) loop(); }
"""


def test_the_sketch_gives_one_answer_for_each_bouncing_press(tmp_path):
    if not shutil.which("g++"):
        missing("g++")
    (tmp_path / "board.cpp").write_text(ARDUINO, "utf-8")
    sketch = files("ellipselex_devices") / "arduino" / "switches"
    subprocess.run(["g++", "-Wall", "-Werror", f"-I{sketch}", "board.cpp", "-o", "board"], cwd=tmp_path, check=True)
    made, reader = Listener("serial:unused", endless=True).filter, MessageParser(Spec("serial"))
    made.ask(0)
    for line in subprocess.check_output([tmp_path / "board"], encoding="ascii").splitlines():
        text, milliseconds = line.split("\t")
        for signal in reader.parse_line(text, int(milliseconds) / 1000):
            made.feed(signal)
    assert [event.choice for event in made.take() if hasattr(event, "choice")] == ["yes", "no"]


def focus(level):
    return json.dumps({"type": "focus", "data": level}) + "\r\n"


@pytest.mark.parametrize(
    ("settings", "datagrams", "answers"),
    [
        ("", ["YES", "n\r\n", "maybe", "", b"\xff\xfe", "10", "1\n0\n", "\ufeffY\0"], "ynyny"),
        (",debounce=0", [*map(focus, [1, 1, 0, 1.0, 1, 1]), '{"type":"eeg","data":[0,1]}', "{", "no"], "yn"),
        ("", ['{"type":"emg","data":[0,0]}', '{"type":"emg","data":[NaN,0.9]}', "y"], "ny"),
        ("", [f"Running 1\nResultCode {code}\nSignal(0,0) 0.3\n" for code in (2, 2, 0, 1, 1, 0, 1, 2)], "yyn"),
        (",state=Signal(0,0)", [f"ResultCode 1\nSignal(0,0) {value}\n" for value in (0, -2, -3, 2)], "ny"),
        ("", ["p 0.9", "p nan", "p 0.5", "p 7", "score -0.2", "no 0.8", "yes 0.8"], "ynny"),
        (",values=score,flip=yes", ["0.3", "inf", "-1"], "ny"),
        (",values=probability", ["0.3", "0.7 0.3", "0 0", "0.1,0.9"], "nyn"),
    ],
)
def test_udp(sender, settings, datagrams, answers):
    with listening(f"udp:{sender.port}{settings}") as listener:
        assert listener.device._socket.getsockname()[0] == "127.0.0.1"
        sender.say(*datagrams)
        assert heard(listener, len(answers)) == answers


def test_a_steady_sender_that_stops_is_lost_until_it_goes_on(sender, monkeypatch):
    monkeypatch.setattr("ellipselex_devices.messages._SILENCE", 0.1)
    with listening(f"udp:{sender.port}") as listener:
        sender.say(focus(0))
        assert "silent" in reaches(listener, "pause")
        sender.say(focus(0), focus(1))
        assert heard(listener, 1) == "y"


def test_scores_that_were_taken_for_probabilities_stop_the_answers_and_say_why(sender):
    with listening(f"udp:{sender.port},values=probability") as listener:
        sender.say("-1.2", "0.3")
        assert "values=score" in reaches(listener, "pause")


def test_random_bytes_raise_nothing_and_a_line_without_end_is_not_kept():
    chance, lines = random.Random(0), LineSplitter()
    pieces = [b"{", b"}", b'"type":', b'"data":', b'"emg"', b",", b"[", b"]", b" ", b"\n", b"1e999", b"9" * 400, b"p"]
    pieces += [b"nan", b"\xff", b"resultcode", b"-1", b"0", b'{"type":"emg","data":', b"null", b"}\n", b"[" * 1000]
    for settings in {}, {"values": "levels"}, {"values": "probability"}, {"values": "score", "channel": "2"}:
        reader = MessageParser(Spec("udp", "1", settings))
        for line in lines.feed(b"".join(chance.choices(pieces, k=20_000)), 0):
            reader.parse_line(line, 0)
    assert [lines.feed(b"x" * 100_000, 0) for _ in range(50)] == [[]] * 50 and len(lines._part) < 2000
    assert lines.feed(b"y\nn\n", 0) == ["n"]


def test_a_flood_that_nobody_polls_takes_little_memory_and_is_dropped_until_it_ends(sender, monkeypatch):
    monkeypatch.setattr(base.PortDevice, "max_rate", 1000)  # which even a busy machine reads past
    with listening(f"udp:{sender.port}") as listener:
        tracemalloc.start()
        sender.say("y\n" * 900, *["y\n" * 2000] * 25, gap=0.01)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 2e6 and 0 < len(listener.poll()) < 600
        events = gather(listener, lambda events: any("1,000" in getattr(event, "reason", "") for event in events))
        assert sum(isinstance(event, Decision) for event in events) < 900
        reaches(listener, "respond")
        sender.say("n")
        assert heard(listener, 1) == "n"


def test_a_recording_replays_to_the_same_decisions(sender, tmp_path):
    path = tmp_path / "session, 1.jsonl"
    with listening(f"udp:{sender.port},no=b,scheme=tap,long=5", record=path) as listener:
        sender.say("p nan", "b up", "b down", "b up")
        live = decided(listener, 1)
    with pytest.raises(EllipselexError, match="exists"), listening(f"udp:{sender.port}", record=path):
        pass
    path.write_bytes(path.read_bytes() + b'{"kind": "tok')
    with listening(f"replay:{path},scheme=tap,long=5") as listener:
        assert heard(listener, 1) == live[0].choice[0] == "y"
        assert "ended" in reaches(listener, "pause")


def test_a_hid_pedal(monkeypatch):
    """hidapi's calls are stood in for: no system lets a test make a HID device."""
    reports = [[0, 0], [2, 0], [], [2, 0], [6, 0], None, [1, 0]]

    class Pedal:
        def open(self, *ids):
            assert ids == (0x05F3, 0x00FF)

        def read(self, length, timeout_ms):
            if (report := reports.pop(0) if reports else time.sleep(0.01) or []) is None:
                raise OSError("read error")
            return report

        def close(self):
            pass

    monkeypatch.setattr(base.import_extra("hid", "hid"), "device", Pedal)
    with Listener("hid", endless=True) as listener:
        listener.filter.ask(now())
        assert heard(listener, 3) == "yny"


def test_a_midi_pedal_that_repeats_is_one_press_and_is_found_again(monkeypatch):
    """mido's own messages, on a port that is stood in for."""
    mido, names, ports = base.import_extra("mido", "midi"), ["Midi Through 14:0", "Piano 20:0"], []
    monkeypatch.setattr("ellipselex_devices.sources.midi._mido", lambda: mido)

    def open_input(name, callback):
        ports.append(SimpleNamespace(name=name, send=callback, close=lambda: None))
        return ports[-1]

    monkeypatch.setattr(mido, "get_input_names", lambda: names)
    monkeypatch.setattr(mido, "open_input", open_input)
    monkeypatch.setattr("ellipselex_devices.sources.midi._CHECK", 0)
    with listening("midi") as listener:
        ports[-1].send(mido.Message("clock"))
        for control, value in (64, 63), (64, 64), (64, 90), (64, 127), (67, 127):
            ports[-1].send(mido.Message("control_change", control=control, value=value))
        assert heard(listener, 2) == "yn"
        names.pop()
        reaches(listener, "pause")
        names.append("Piano 24:0")
        reaches(listener, "respond")
        assert ports[-1].name == "Piano 24:0"


def test_real_lsl_streams(request):
    if not in_own_network(request):
        return
    from ellipselex_devices.sources.lsl import LslStream, import_pylsl

    lsl = import_pylsl()

    def outlet(name, kind, channels=1, rate=0):
        return lsl.StreamOutlet(lsl.StreamInfo(name, "test", channels, rate, kind, str(random.random())))

    cases = [
        ("openvibeMarkers", "", "int32", 0, [[768], [769], [1], [770]], "yn"),
        ("Bo's words", "", "string", 0, [["No"], ["start"], ["n" + " " * 2000], ["1"]], "ny"),
        ("chances", "", "float32", 0, [[0.9], [math.nan], [0.5], [0.2]], "yn"),
        ("codes", ",values=markers", "float32", 50, [[0], [769], [769], [0], [770]], "yn"),
        ("seldom", ",values=markers", "float32", 0.25, [[0], [769], [0], [770], [0]], "yn"),
        ("pairs", "", "double64", 0, [[0.2, 0.8], [0.6, 0.4]], "ny"),
        (
            "scores",
            ",values=score,channel=3,debounce=0",
            "float32",
            250,
            [[9, 9, value] for value in (0, 2, 2, 2, -2)],
            "yn",
        ),
    ]
    outlets = {name: outlet(name, kind, len(samples[0]), rate) for name, _, kind, rate, samples, _ in cases}
    assert {spec for spec, _ in LslStream.attached()} == {f"lsl:{name}" for name in outlets}
    for name, settings, _, _, samples, answers in cases:
        outlets[name].push_sample(samples[-1])  # before anyone listened
        with listening(f"lsl:{name}{settings}") as listener:
            assert outlets[name].wait_for_consumers(10)
            outlets[name].push_sample(samples[0], lsl.local_clock() - 6)  # long ago
            for sample in samples:
                outlets[name].push_sample(sample)
            assert heard(listener, len(answers)) == answers, name

    for channels, rate in (257, 0), (1, 20_001):
        _kept = outlet(f"wide{rate}", "float32", channels, rate)
        with pytest.raises(EllipselexError, match="256 and 20,000"), Listener(f"lsl:wide{rate}") as listener:
            reaches(listener, "idle")

    rush = outlet("rush", "int32")
    with listening("lsl:rush") as listener:  # it is read in chunks
        assert rush.wait_for_consumers(10)
        rush.push_chunk([[769], [770]] * 500)
        assert heard(listener, 1000) == "yn" * 500

    with pytest.raises(EllipselexError, match="65,535"), Listener("lsl:Bo's words") as listener:
        reaches(listener, "idle")
        outlets["Bo's words"].push_sample(["x" * 65_536])
        heard(listener, 1)

    with Listener("lsl:late") as listener:
        assert "waiting" in reaches(listener, "pause")
        for marker, answer in (769, "y"), (770, "n"):
            late = outlet("late", "int32")
            reaches(listener, "idle")
            before = lsl.local_clock()
            listener.filter.ask(now())
            late.push_sample([769 + 770 - marker], before - 0.01)  # made for the last question, and held up
            late.push_sample([marker])
            assert heard(listener, 1) == answer
            del late
            assert "gone" in reaches(listener, "pause")


OTHER_CLOCK = """
import sys
from ellipselex_devices.sources.lsl import import_pylsl
lsl = import_pylsl()
outlet = lsl.StreamOutlet(lsl.StreamInfo("other clock", "test", 1, 0, "string", "one"))
for line in sys.stdin:
    outlet.push_sample(["n"], lsl.local_clock() - 6)
    outlet.push_sample(["y"])
"""


def test_an_lsl_sender_on_this_host_with_a_clock_of_its_own_is_timed_rightly(request):
    """As under WSL. A day ahead, its stale sample would pass for a fresh one."""
    if not in_own_network(request):
        return
    shifted = ["unshare", "--time", "--monotonic", "86400", "--fork"]
    if subprocess.run([*shifted, "true"], capture_output=True).returncode:
        pytest.skip("needs a time namespace")
    command = [*shifted, sys.executable, "-c", OTHER_CLOCK]
    with subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0) as sender, Listener("lsl:other clock") as listener:
        reaches(listener, "idle")
        listener.filter.ask(now())
        time.sleep(0.1)  # more than the error of the measured offset
        sender.stdin.write(b"\n")
        assert heard(listener, 1) == "y"
