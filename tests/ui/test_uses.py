import io
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
from msgspec.structs import replace
from PIL import Image
from skimage import data

from ellipselex import Scene, uses
from ellipselex.store import Store
from ellipselex_ui.cli import run
from ellipselex_ui.profiles import Profile
from ellipselex_ui.simulated.discs import DISCS, write_picture
from ellipselex_ui.simulated.user import Hand, names_on
from ellipselex_ui.workflow import effects, places
from ellipselex_ui.workflow.screen import ResultPicture, Stage
from ellipselex_ui.workflow.transitions import go

from .ui_support import COMMAND, ONE, TWO, answer_for, environment, give, settle

# Another program, with another toolkit, asks for the clipboard as a PNG.
PASTE = """
import sys, tkinter
numbers = tkinter.Tk().selection_get(selection="CLIPBOARD", type="image/png").split()
sys.stdout.buffer.write(bytes(int(number, 16) for number in numbers))
"""


@pytest.fixture
def pictures(home):
    return home / "Pictures"


@pytest.fixture
def saved(picture, out):
    return [Store(out).save_mask(Scene(picture), disc, "disc") for disc in DISCS[:2]]


@pytest.fixture
def at_uses(start, saved, pictures):
    def at_uses(profile=TWO):
        workflow = start(task="cutout", profile=profile)
        workflow.follow(lambda: go(replace(workflow.state, attempt=None), places.UseCutout(saved[0].id)))
        settle(workflow)
        return workflow

    return at_uses


def with_previews(workflow, count):
    deadline = time.monotonic() + 60
    while sum(tile.thumbnail is not None for tile in settle(workflow).tiles) < count:
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return workflow.screen


def test_one_press_saves_the_cutout_in_pictures_and_the_next_screen_says_where(at_uses, pictures):
    screen = give(at_uses(), True)
    assert [path.name for path in pictures.iterdir()] == ["a cut-out.png"]
    assert screen.stage is Stage.READY and "Pictures as “a cut-out.png”" in screen.words.hint


@pytest.mark.parametrize(("name", "presses", "stage"), [("Go on", 2, Stage.READY), ("Change it", 3, Stage.OBJECT)])
def test_the_ways_out_are_cheap(at_uses, pictures, name, presses, stage):
    hand = Hand(0)
    assert hand.choose(at_uses(), name).stage is stage and hand.presses.total() <= presses and not pictures.exists()


@pytest.mark.parametrize("profile", [TWO, ONE])
def test_the_last_use_comes_first_and_its_preview_is_what_is_saved(at_uses, pictures, saved, profile):
    workflow = at_uses(profile)
    Hand(0).choose(workflow, "Plain background", "On navy")
    workflow.follow(lambda: go(workflow.state, places.UseCutout(saved[0].id)))
    screen = with_previews(workflow, 8)
    preview = screen.items[0].picture if screen.items else screen.picture
    assert names_on(screen)[0] == "On navy" and isinstance(preview, ResultPicture)
    assert np.array_equal(preview.pixels[..., :3], Image.open(pictures / "a navy background.png"))


def test_a_press_does_not_wait_for_a_preview(at_uses, monkeypatch):
    released, make = threading.Event(), uses.make
    monkeypatch.setattr(uses, "make", lambda *arguments: released.wait(30) and make(*arguments))
    screen = give(at_uses(), False, True)
    released.set()
    assert screen.stage is Stage.READY and not any(tile.thumbnail is not None for tile in screen.tiles)


def test_a_use_that_is_repeated_after_a_kill_makes_one_file(at_uses, pictures, saved):
    workflow = at_uses()
    workflow.follow(lambda: go(workflow.state, workflow.state.place, *[effects.UseObject(saved[0].id, "hide")] * 2))
    settle(workflow)
    assert len(list(pictures.iterdir())) == 1


def test_a_use_that_fails_says_why_and_the_others_stay_on_offer(at_uses, pictures):
    pictures.write_text("no folder")
    screen = give(at_uses(), True)
    assert "Use the cut-out" in names_on(screen) and "cannot write to" in screen.notice
    assert "Making" not in screen.words.hint


def test_after_a_use_the_next_picture_comes_by_itself_if_the_profile_says_so(at_uses, picture):
    write_picture(picture.with_name("b.png"))
    screen = give(at_uses(Profile().changed("work", {"next_by_itself": True, "last_use": "mistyped"})), True)
    assert "b.png" in screen.caption and "a cut-out.png" in screen.words.hint


@pytest.mark.parametrize(("which", "discs"), [([], [1]), (["--object", "1"], [0]), (["--all"], [0, 1])])
def test_the_command_uses_saved_objects(saved, picture, out, pictures, capsys, which, discs):
    assert run(["use", "hide", str(picture), "--out", str(out), *which]) == 0
    assert capsys.readouterr().out.strip() == str(path := pictures / "a blurred out.png")
    assert path.read_bytes() == uses.hide(picture, np.any([DISCS[each] for each in discs], axis=0)).content


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["crop"], "not an output folder"),
        (["crop", "--out", "../out", "--object", "3"], "it has 1, 2"),
        (["crop", "--all", "--mask", "a.png"], "either"),
        (["copy", "--to", "here"], "drop --to"),
        (["copy", "--out", "../out"], "no desktop"),
    ],
)
def test_the_command_names_a_mistake_in_one_line(saved, picture, home, capsys, monkeypatch, arguments, said):
    for name in "DISPLAY", "WAYLAND_DISPLAY":
        monkeypatch.delenv(name, raising=False)
    assert run(["use", arguments[0], str(picture), *arguments[1:]]) == 1
    assert said in (error := capsys.readouterr().err) and error.count("\n") == 1 and not list(home.iterdir())


@pytest.mark.parametrize("suffix", [".jpg", ".png"])
def test_a_photograph_is_not_taken_for_a_mask(tmp_path, capsys, suffix):
    Image.fromarray(data.chelsea()).save(path := tmp_path / f"cat{suffix}")
    assert run(["use", "hide", str(path), "--mask", str(path), "--to", str(tmp_path)]) == 1
    assert "looks like a photograph" in capsys.readouterr().err and list(tmp_path.iterdir()) == [path]


def test_a_mask_that_was_drawn_on_a_sideways_photograph_as_it_is_stored_turns_with_it(picture, tmp_path, capsys):
    (exif := Image.Exif())[274] = 6
    Image.open(picture).save(turned := tmp_path / "turned.png", exif=exif)
    Image.fromarray(DISCS[0]).save(mask := tmp_path / "mask.png")
    assert run(["use", "hide", str(turned), "--mask", str(mask), "--to", str(tmp_path)]) == 0
    assert (tmp_path / "turned blurred out.png").read_bytes() == uses.hide(turned, np.rot90(DISCS[0], -1)).content


def test_select_does_the_use_that_it_is_given_with_no_menu(start, pictures):
    workflow = start(task="cutout", use="sticker")
    answer_for(workflow, 0)
    screen = give(workflow, True)
    assert screen.stage is Stage.READY and [path.name for path in pictures.iterdir()] == ["a sticker.png"]


def test_another_program_pastes_the_cutout_with_its_alpha_after_ours_has_ended(display, picture, tmp_path):
    pytest.importorskip("tkinter")
    Image.fromarray(DISCS[0]).save(mask := tmp_path / "mask.png")
    on_display = {"env": environment(DISPLAY=display), "timeout": 60}
    subprocess.run([*COMMAND, "use", "copy", picture, "--mask", mask], check=True, **on_display)
    pasted = np.asarray(Image.open(io.BytesIO(subprocess.check_output([sys.executable, "-c", PASTE], **on_display))))
    assert np.array_equal(pasted, uses.crop(picture, DISCS[0]).pixels) and len(np.unique(pasted[..., 3])) > 2
