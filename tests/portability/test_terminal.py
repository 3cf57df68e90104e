"""The command line under Windows' shells and locales, on any system."""

import os
import subprocess
import sys
from pathlib import Path

from ellipselex_ui import cli
from ellipselex_ui.commands import listen
from ellipselex_ui.console import expanded, say, tell


def test_stars_are_filled_in_and_brackets_variables_and_labels_stay_as_typed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for variable in "HOME", "USERPROFILE":
        monkeypatch.setenv(variable, str(tmp_path))
    for name in "photo1.jpg", "photo[1].jpg", "a.png":
        Path(name).touch()
    typed = ["photo[1].jpg", "$HOME", "%HOME%", "~draft", "none*", "--label", "*", "--label=?.png"]
    assert expanded(typed) == typed
    assert expanded(["*.jpg", "photo[1].*", "?.png"]) == ["photo1.jpg", "photo[1].jpg", "photo[1].jpg", "a.png"]
    assert list(map(Path, expanded(["~/*.png", "~"]))) == [tmp_path / "a.png", tmp_path]


def test_a_message_is_utf_8_in_a_pipe_whatever_the_locale(tmp_path):
    command = [sys.executable, "-m", "ellipselex_ui", "listen", "--input", "é写真"]
    done = subprocess.run(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, capture_output=True)
    assert done.returncode == 1 and "'é写真'" in done.stderr.decode("utf-8")


def test_a_name_cannot_steer_the_terminal(capsys):
    tell("a\x1b]52;c;AA\x07\nZoë")
    say("b\x1b[2J\nc")
    assert capsys.readouterr() == ("a\\x1b]52;c;AA\\x07\nZoë\n", "ellipselex: b\\x1b[2J c\n")


def test_a_windows_with_no_cpp_runtime_is_told_what_to_install(monkeypatch, capsys):
    def load_torch(*_, **__):
        error = OSError(22, 'The specified module could not be found. Error loading "c10.dll"')
        error.winerror = 126
        raise error

    monkeypatch.setattr(listen, "listener_for", load_torch)
    assert cli.run(["listen", "--input", "keyboard"]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "Visual C++" in line and "c10.dll" in line
