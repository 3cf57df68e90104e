"""Nothing is lost. A workflow that is left as it is and started again stands for one that was killed."""

import json
import os
import queue
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import msgspec
import pytest
from PIL import Image, PngImagePlugin

from ellipselex import EllipselexError, Scene
from ellipselex.error_model import Answer
from ellipselex.store import Draft, SavedObject, Store
from ellipselex_devices.signals import MENU
from ellipselex_ui.simulated import user
from ellipselex_ui.simulated.discs import DISCS, METHOD, Discs, write_picture
from ellipselex_ui.simulated.user import Hand, names_on
from ellipselex_ui.workflow import image_queue
from ellipselex_ui.workflow.handlers import images
from ellipselex_ui.workflow.options import RunOptions
from ellipselex_ui.workflow.screen import Command, Stage
from ellipselex_ui.workflow.state import State
from ellipselex_ui.workflow.workspace import Workspace

from ..devices.device_support import posix_only
from .ui_support import ONE, answer_for, disc_of, endure, environment, give, settle

RELEASED = Path(__file__).parent / "data" / "0.3.0"


def state_of(workflow):
    screen = workflow.screen
    question = screen.picture.question.to_json() if screen.stage is Stage.ASKING else None
    return screen.caption, screen.answers, screen.stage, screen.words, names_on(screen), screen.lit, question


def test_real_kills_come_back_at_the_same_screen():
    counts = endure("kills", 12)
    assert (counts["kills"], counts["work lost"], counts["another screen"]) == (12, 0, 0)


@pytest.fixture
def start_released(start, picture, out):
    """Starts on a draft that 0.3.0 wrote. Its person had given three answers about b.png."""

    def start_released(name):
        shutil.copytree(RELEASED / "pictures", picture.parent, dirs_exist_ok=True)
        Store(out)
        shutil.copytree(RELEASED / name, out, dirs_exist_ok=True)
        draft = json.loads((path := out / "records" / "draft.json").read_bytes())
        draft["state"] |= {"sources": [str(picture.parent)], "picture": str(picture.with_name("b.png"))}
        path.write_text(json.dumps(draft), "utf-8")
        return start(method="ellipse-low", label=None, error_rate=None if name == "question" else 0.1)

    return start_released


@pytest.mark.parametrize(
    ("name", "stage", "says"),
    [
        ("question", Stage.ASKING, "middle of your object"),
        ("menu", Stage.MENU, "Go back to the question?"),
        ("paused", Stage.PAUSED, "Your work is kept"),
        ("cutout", Stage.REVIEW, "Save this cut-out as “object”?"),
        ("labels", Stage.LABELS, "Choose a label"),
        ("spelling", Stage.SPELLING, "So far: ox_"),
        ("saving", Stage.READY, "Saved as object 1"),
        ("export", Stage.FORMATS, "Export all your objects"),
    ],
)
def test_a_draft_of_0_3_0_opens_at_its_screen(start_released, name, stage, says):
    screen = start_released(name).screen
    assert (screen.stage, screen.caption) == (stage, "2 of 2 · b.png") and says in " ".join(screen.words)
    assert [answer.yes for answer in screen.answers] == ([] if name in ("saving", "export") else [True, False, True])
    assert name != "question" or screen.picture.question.letters == (10, 1, 1, 11, 8)


def test_an_object_that_0_3_0_set_aside_can_be_taken_up(start_released):
    workflow = start_released("set-aside")
    assert len(Hand(0).choose(workflow, "Unfinished object").answers) == 3
    assert not workflow.task.workspace.has_unfinished


def add_a_rating(picture):
    (tags := PngImagePlugin.PngInfo()).add_text("Rating", "5")
    with Image.open(picture) as opened:
        opened.copy().save(picture, pnginfo=tags)


@pytest.mark.parametrize("change", [add_a_rating, lambda picture: picture.rename(picture.with_name("z.png"))])
def test_a_rating_or_a_new_name_loses_no_unfinished_work(start, picture, change):
    workflow = start()
    give(workflow, True)
    Hand(0).choose(workflow, MENU, "Start again")
    give(workflow, False, True)
    change(picture)
    workflow = start()
    assert len(workflow.screen.answers) == 2
    give(workflow, Command.SAVE, True)
    assert len(Hand(0).choose(workflow, "Unfinished object").answers) == 1


def test_it_resumes_at_the_same_screen_after_answers_undo_and_in_the_middle_of_a_word(start, picture):
    write_picture(picture.with_name("b.png"), seed=1)
    workflow, hand = start(label=None), Hand(0)
    for move in [
        lambda at: hand.choose(at, "Next picture"),
        lambda at: give(at, True, True, False),
        lambda at: give(at, Command.UNDO),
        lambda at: hand.choose(at, MENU),
        lambda at: hand.press(at, "no"),
        lambda at: hand.choose(at, "Go back"),
        lambda at: answer_for(at, 2),
        lambda at: hand.choose(at, "Another label", "New label", "o", "x"),
        lambda at: hand.press(at, "no"),
        lambda at: hand.choose(at, "Done"),
    ]:
        move(workflow)
        before, workflow = state_of(workflow), start(label=None)
        assert state_of(workflow) == before
        assert msgspec.json.decode(msgspec.json.encode(workflow.state), type=State) == workflow.state
    assert workflow.screen.picture.labels == {1: "ox"}


def test_a_sweep_comes_back_the_same(start):
    workflow = start(method="guided", profile=ONE)
    give(workflow, True)
    while not (Hand(0).press(workflow, workflow.screen.choices[1]).items and workflow.stage is Stage.ASKING):
        pass
    before, after = (each.screen.items for each in (workflow, start(method="guided", profile=ONE)))
    assert [item.picture.question for item in before] == [item.picture.question for item in after]


@pytest.mark.parametrize("saved_already", [False, True])
def test_a_kill_while_saving_saves_once(start, picture, out, saved_already):
    workflow = start()
    answer_for(workflow, 1)
    workflow.receive(Answer(True))
    if saved_already:
        Store(out).save(workflow.task.workspace.selection)
    assert start().stage is Stage.READY
    assert len(Store(out).objects(Scene(picture))) == 1


@pytest.mark.parametrize("change", ["save", "relabel"])
def test_a_change_that_someone_else_makes_after_a_kill_is_not_taken_for_the_save(start, picture, out, change):
    store, scene = Store(out), Scene(picture)
    first = store.save_mask(scene, DISCS[0])
    answer_for(workflow := start(), 1)
    workflow.receive(Answer(True))
    store.relabel(first, "cat") if change == "relabel" else store.save_mask(scene, DISCS[2])
    start()
    assert [disc_of(saved.mask()) for saved in store.objects(scene)] == ([0, 1] if change == "relabel" else [0, 2, 1])


def test_an_object_that_is_left_can_be_taken_up_again_from_another_picture_and_another_run(start, picture):
    write_picture(picture.with_name("b.png"), seed=1)
    workflow, hand = start(), Hand(0)
    before = give(workflow, True, True, False)
    hand.choose(workflow, MENU, "Next picture", "Finish", "Close")
    after = hand.choose(start(), "Unfinished object")
    assert (after.answers, after.picture.question) == (before.answers, before.picture.question)


def test_a_run_on_other_pictures_sets_the_unfinished_object_aside(start, picture, tmp_path):
    give(start(), True, False)
    away = shutil.move(picture, tmp_path / "away.png")
    other = write_picture(picture.with_name("b.png"), seed=1)
    assert start().screen.answers == ()
    other.unlink()
    shutil.move(away, picture)
    assert len(Hand(0).choose(start(), "Unfinished object").answers) == 2


@posix_only
def test_an_output_folder_that_is_renamed_while_in_use_gets_all_the_work(start, picture, out):
    workflow, renamed = start(method="ellipse-low"), out.with_name("renamed")
    give(workflow, True, Command.SAVE, True)
    workflow.task.workspace.output.exporter.close()
    out.rename(renamed)
    assert len(give(workflow, Command.UNDO, False, False).answers) == 2
    assert not Hand(0).choose(workflow, MENU, "Leave this object").notice and not out.exists()
    assert len(Hand(0).choose(start(renamed, method="ellipse-low"), "Unfinished object").answers) == 2


def test_a_chosen_folder_is_where_the_next_run_goes_on(start, picture):
    write_picture(picture.parent / "more" / "c.png", seed=9)
    Hand(0).choose(start(), "Choose a folder", "more/", "Use this folder", "Quit", "Close")
    assert start().screen.caption == "c.png"


def test_a_full_disk_is_told_of_and_drops_no_object(start, picture, monkeypatch):
    def refuse(*_):
        raise EllipselexError("cannot write draft.json: No space left on device")

    workflow = start()
    monkeypatch.setattr(Draft, "keep", refuse)
    assert "No space left" in give(workflow, True, False).notice
    screen = Hand(0).choose(workflow, MENU, "Leave this object")
    assert "No space left" in screen.notice and len(screen.answers) == 2
    monkeypatch.undo()
    Hand(0).choose(workflow, MENU, "Ask me again")
    assert workflow.screen.notice == "" and len(start().screen.answers) == 2


def test_a_full_disk_keeps_a_key_from_quitting_once_and_does_not_hold_up_closing(start, out):
    workflow = start()
    answer_for(workflow, 3)
    (out / "masks").write_text("in the way")
    screen = give(workflow, Command.QUIT, True)
    assert screen.stage is Stage.REVIEW and "masks" in screen.notice
    with pytest.raises(EllipselexError, match="masks"):
        workflow.close()
    assert start().stage is Stage.REVIEW


def test_the_next_question_is_ready_before_its_answer_comes(start, monkeypatch):
    workflow = start()
    settle(workflow)
    monkeypatch.setattr(type(workflow.task.workspace.selection.decoder), "weigh", None)
    workflow.receive(Answer(False))
    assert len(workflow.screen.answers) == 1


def test_pictures_that_are_done_with_are_let_go():
    pytest.importorskip("psutil")
    counts = endure("memory", 8)
    assert counts["saved"] == 8 and counts["scenes alive"] <= 2


def test_the_next_picture_is_read_and_prepared_once_and_ahead_unless_its_file_changes(start, picture, stand_in_for_sam):
    prepared = queue.SimpleQueue()
    stand_in_for_sam(encode=prepared.put)
    _, last = (write_picture(picture.with_name(f"{name}.png"), seed) for seed, name in enumerate("bc", 1))
    workflow = start(refine="sam")
    user.settle(workflow)
    first, second = (prepared.get(timeout=20) for _ in "ab")
    assert first is workflow.task.workspace.image.scene and give(workflow, Command.NEXT).picture.scene is second
    user.settle(workflow)
    assert prepared.get(timeout=20).path == last
    write_picture(last, seed=9)
    os.utime(last, (0, 0))
    assert give(workflow, Command.NEXT).picture.scene.sha256 == Scene(last).sha256


def test_what_a_killed_run_saved_is_exported_by_a_run_that_saves_nothing(picture, out):
    store = Store(out)
    store.export()
    store.save(Scene(picture).select(Discs.begin, refine=None))
    with Workspace([picture], out, RunOptions(), report=print) as workspace:
        assert workspace.store
    assert len(json.loads((out / "annotations.json").read_bytes())["annotations"]) == 1


def test_a_killed_run_of_mending_goes_on_at_its_picture_and_question(start, picture):
    write_picture(picture.with_name("b.png"), seed=1)
    workflow = start()
    for _ in "ab":
        give(workflow, True, True, Command.SAVE, True, Command.NEXT)
    before = give(start(mend=0), Command.NEXT, True, False)
    after = start(mend=0).screen
    assert (after.caption, after.answers) == (before.caption, before.answers) and len(after.answers) == 2
    assert start(mend=1).screen.answers == ()


def test_no_missing_or_mistyped_field_of_a_draft_loses_an_answer(start, out):
    Hand(0).choose(start(), MENU, "Can't tell", MENU, "Quit")
    path = out / "records" / "draft.json"
    draft = json.loads(path.read_bytes())
    state = draft["state"]["state"]
    lacking = [{key: state[key] for key in state.keys() - {name}} for name in state]
    mistyped = [state | {name: 7} for name in state]
    for damaged in [*lacking, *mistyped, state | {"attempt": {"presses": [9]}}, state | {"place": {"type": "Gone"}}]:
        shutil.rmtree(out / "records" / "set-aside", ignore_errors=True)
        path.write_text(json.dumps(draft | {"state": draft["state"] | {"state": damaged}}), "utf-8")
        workflow = start()
        assert workflow.screen.answers or Hand(0).choose(workflow, "Unfinished object").answers


def fail(*_, **__):
    raise RuntimeError("not enough memory")


@pytest.mark.parametrize("part", ["begin", "ask", "weigh", "estimate"])
def test_a_failure_in_a_picture_ends_neither_this_run_nor_the_next_and_loses_no_answer(
    start, picture, monkeypatch, part
):
    write_picture(picture.with_name("b.png"), seed=1)
    give(start(), True, True)
    with monkeypatch.context() as patch:
        patch.setattr(Discs, part, fail)
        for _ in range(2):
            workflow = start()
            while workflow.stage is Stage.ASKING:
                give(workflow, Command.SAVE if part == "estimate" else True)
            assert workflow.stage is Stage.READY and workflow.screen.caption.endswith("a.png")
        assert Hand(0).choose(workflow, "Next picture").caption.endswith("b.png")
    assert len(Hand(0).choose(start(), "Previous picture", "Unfinished object").answers) == 1


@pytest.mark.parametrize(("gone", "then"), [("2", "10"), ("10", "3"), ("1 10", "3"), ("3", "10")])
@pytest.mark.parametrize("spoil", [os.remove, lambda path: path.write_text("no picture")])
def test_a_run_goes_on_beside_a_picture_that_is_gone(start, picture, gone, then, spoil):
    picture.unlink()
    paths = [write_picture(picture.parent / f"{name}.png", n) for n, name in enumerate(["1", "2", "10", "0/3"])]
    workflow = start()
    while not workflow.screen.caption.endswith(f" {gone.split()[-1]}.png"):
        give(workflow, Command.NEXT)
    Hand(0).choose(workflow, "Quit")
    for path in paths:
        if path.stem in gone.split():
            spoil(path)
    screen = start().screen
    assert screen.caption.endswith(f" {then}.png") and screen.stage is Stage.READY


@pytest.mark.parametrize("stopped", [True, False])
def test_a_long_search_of_a_folder_can_be_stopped_or_waited_for(start, picture, monkeypatch, stopped):
    more = write_picture(picture.parent / "more" / "c.png", 9)
    workflow, hand, may_go_on, find = start(), Hand(0), threading.Event(), image_queue.find_images
    monkeypatch.setattr(images, "SEARCH_PATIENCE", 0)
    monkeypatch.setattr(image_queue, "find_images", lambda *args, **named: may_go_on.wait(20) and find(*args, **named))
    assert hand.choose(workflow, "Choose a folder", "more/", "Use this folder").stage is Stage.SEARCHING
    search = workflow.task.workspace.queue.search(more.parent)
    hand.choose(workflow, "Stop" if stopped else "Keep looking")
    may_go_on.set()
    assert (search.exception(20) is not None) == stopped
    assert settle(workflow).picture.scene.path == (picture if stopped else more) and workflow.stage is Stage.READY


def test_an_object_whose_mask_cannot_be_read_does_not_keep_its_picture_shut(start, monkeypatch):
    def damaged(_):
        raise EllipselexError("its record is damaged")

    give(start(), True, Command.SAVE, True)
    monkeypatch.setattr(SavedObject, "patch", damaged)
    screen = start().screen
    assert screen.choices and screen.notice == "its record is damaged, and is not shown"


def test_an_unfinished_object_that_this_run_cannot_take_up_hides_no_other(start):
    give(start(method="ellipse-low"), True, False)
    give(start(), True, True)
    workflow = start(method="ellipse-low")
    assert len(Hand(0).choose(workflow, "Unfinished object").answers) == 2
    give(workflow, Command.SAVE, True)
    assert "discs" in Hand(0).choose(workflow, "Unfinished object").notice
    assert len(Hand(0).choose(start(), "Unfinished object").answers) == 1


def test_a_spelt_label_outlasts_a_stray_menu_switch_and_a_failed_save(start, out):
    workflow, hand = start(label=None), Hand(0)
    answer_for(workflow, 2)
    hand.choose(workflow, "Another label", "New label", "o", "x", "y")
    assert "ox_" in give(workflow, Command.MENU, Command.UNDO).words.hint
    (out / "masks").write_text("in the way")
    assert names_on(hand.choose(workflow, "Done"))[0] == "Save as “ox”"


def test_another_folder_can_be_chosen_when_the_pictures_own_has_gone(start, picture, tmp_path):
    write_picture(picture.with_name("b.png"), seed=1)
    write_picture(tmp_path / "more" / "c.png", seed=9)
    workflow = start()
    prefetcher = workflow.task.workspace.queue.prefetcher
    prefetcher.scene(picture.with_name("b.png"))  # Windows deletes no file that is being read
    shutil.rmtree(picture.parent)
    assert Hand(0).choose(workflow, "Choose a folder", "more/", "Use this folder").caption == "c.png"


STALLED = """
import threading
from ellipselex.error_model import Answer
from ellipselex_ui import cli
from ellipselex_ui.simulated.user import settle
from ellipselex_ui.window import app
from ellipselex_ui.workflow import prefetch
from ellipselex_ui.workflow.screen import Command

def run(workflow, *_, **__):
    reading = threading.Event()
    prefetch.Scene = lambda *_, **__: reading.set() or threading.Event().wait()
    settle(workflow)
    reading.wait()
    for given in Answer(True), Answer(True), Command.SAVE:
        workflow.receive(given)
    workflow.close()

app.run = run
cli.main()
"""


def test_a_drive_that_stalls_on_the_next_picture_holds_up_neither_the_last_export_nor_quitting(picture, out):
    write_picture(picture.with_name("b.png"), seed=1)
    arguments = "select", picture.parent, "--out", out, "--method", METHOD, "--refine", "none"
    subprocess.run([sys.executable, "-c", STALLED, *arguments], env=environment(), check=True, timeout=60)
    assert len(json.loads((out / "annotations.json").read_bytes())["annotations"]) == 1


KILLED_IN_EXPORT = """
import os, sys, time
from pathlib import Path
from ellipselex.store import Store
from ellipselex_ui.simulated.discs import METHOD
from ellipselex_ui.simulated.user import Hand, launched
from ellipselex_ui.workflow.options import RunOptions

Store.export = lambda *_: time.sleep(60)
with launched(Path(sys.argv[1]), Path(sys.argv[2]), RunOptions(method=METHOD, refine=None)) as (workflow, _):
    Hand(0).choose(workflow, "Export", "LabelMe", *sys.argv[3:])
    os._exit(9)
"""


@pytest.mark.parametrize("then", [["Another object"], ["Finish", "Close"]])
def test_an_export_that_a_kill_cut_short_is_made_by_the_next_run_and_by_no_later_one(start, picture, out, then):
    answer_for(workflow := start(), 1)
    give(workflow, True)
    killed = subprocess.run([sys.executable, "-c", KILLED_IN_EXPORT, picture.parent, out, *then], env=environment())
    assert killed.returncode == 9 and not (out / "export-labelme").exists()
    (workflow := start()).task.workspace.output.exporter.close()  # waits for it
    assert settle(workflow).notice == "Exported to export-labelme." and list((out / "export-labelme").rglob("a*.json"))
    assert start().screen.notice == ""


def test_a_menu_comes_back_with_the_same_options_lit_whatever_the_error_rate(start):
    workflow = start(error_rate=0.02)
    Hand(0).choose(workflow, MENU)
    before = [Hand(0).press(workflow, "no") for _ in range(4)][-1]
    assert start(error_rate=0.2).screen.lit == before.lit
