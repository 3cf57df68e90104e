"""Icons, and the program as an icon starts it."""

import configparser
import plistlib
import shlex
import shutil
import subprocess
import sys
import time

import pytest

from ellipselex_ui import cli, desktop_icons
from ellipselex_ui.simulated.discs import METHOD

from . import ui_support

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, HOME does not move the desktop")
SMALL = ["--method", METHOD, "--refine", "none"]


def files_in(home, pattern="*.desktop"):
    return sorted(str(path.relative_to(home)) for path in home.rglob(pattern))


def without(streams, monkeypatch):
    monkeypatch.setattr(ui_support, "COMMAND", ["sh", "-c", f'exec "$@" {streams}', "sh", *ui_support.COMMAND])


def test_icons_and_the_start_at_login_are_made_and_undone_for_each_person(home):
    assert cli.run(["icon", "--at-login"]) == cli.run(["icon", "--profile", "Zoë M"]) == 0
    own = [f"{folder}/ellipselex.zoë.m.desktop" for folder in (".local/share/applications", "Desktop")]
    assert len(files_in(home)) == 5 and ".config/autostart/ellipselex.desktop" in files_in(home)
    if shutil.which("desktop-file-validate"):
        assert subprocess.check_output(["desktop-file-validate", *files_in(home)]) == b""
    assert cli.run(["icon"]) == 0 and len(files_in(home)) == 4
    assert cli.run(["icon", "--remove"]) == cli.run(["icon", "--remove"]) == 0 and files_in(home) == own


def test_icons_that_cannot_be_made_leave_the_earlier_ones(home, capsys):
    assert cli.run(["icon", "--at-login"]) == 0
    shutil.rmtree(home / "Desktop")
    (home / "Desktop").write_text("in the way", "utf-8")
    assert cli.run(["icon", "--at-login"]) == 1 and "a file named “Desktop” exists" in capsys.readouterr().err
    assert ".config/autostart/ellipselex.desktop" in files_in(home)


def test_the_icon_goes_back_to_the_last_pictures_and_fills_the_screen(home, launch, picture, out, monkeypatch):
    app = launch("select", picture.parent, "--out", out, "--profile", "Zoë M", *SMALL, first="YES switch")
    app.press("Escape")
    app.process.kill()
    app.process.wait()
    cli.run(["icon", "--profile", "Zoë M"])
    (entry := configparser.ConfigParser(interpolation=None)).read(
        home / "Desktop" / "ellipselex.zoë.m.desktop", "utf-8"
    )
    monkeypatch.setattr(ui_support, "COMMAND", shlex.split(entry["Desktop Entry"]["Exec"]))
    without("<&- >&- 2>&-", monkeypatch)
    app = launch(first="a.png", HF_HUB_OFFLINE="1", HF_HOME=str(home / "empty"))
    assert "1024x768" in app.xdotool("getwindowgeometry", app.window)
    assert not (home / "Pictures").exists()


def test_a_mac_application_starts_a_program_whose_path_needs_quoting(home, monkeypatch):
    (program := home / "it's $HOME" / "python").parent.mkdir()
    program.symlink_to(shutil.which("echo"))
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "darwin")
        patch.setattr(sys, "executable", str(program))
        _, desktop, login = desktop_icons.make_icons("EllipseLex", ["--profile", "a b"], at_login=True)
        info = plistlib.loads((desktop / "Contents" / "Info.plist").read_bytes())
        printed = subprocess.check_output(desktop / "Contents" / "MacOS" / info["CFBundleExecutable"], text=True)
        assert printed == "-P -m ellipselex_ui --profile a b\n" and plistlib.loads(login.read_bytes())["RunAtLoad"]
        assert len(desktop_icons.remove_icons("EllipseLex")) == 3 and not files_in(home, "*.app")


@pytest.mark.parametrize("streams", ["<&- >&- 2>&-", ">/dev/null 2>&1"])
def test_with_no_terminal_an_error_shows_in_a_window_that_a_switch_closes(launch, monkeypatch, streams):
    without(streams, monkeypatch)
    app = launch("select", "missing.png", first="missing.png")
    app.xdotool("key", "F7")
    time.sleep(1.7)
    assert app.process.poll() is None, "a press that was already under way does not close it"
    app.key("F7")
    assert app.ended() == (1, [])


def test_a_mistake_in_the_profile_shows_in_a_window_when_started_with_no_command(launch, home, profiles):
    (profiles / "default.toml").write_text("[display]\ntext_size = 9")
    app = launch(first="text_size must be")
    time.sleep(1.5)
    app.xdotool("mousemove", "--window", app.window, "200", "200", "click", "3")
    status, lines = app.ended()
    assert status == 1 and len(lines) == 1
