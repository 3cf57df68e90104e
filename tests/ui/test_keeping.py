"""Nothing is lost. A job that is left as it is and started again stands for one that was killed."""

import json
import os
import queue
import shutil
import subprocess
import sys
import threading

import endurance
import pytest
import simulated_user
from endurance import ONE, state_of
from simulated_user import Hand, names_on
from ui_support import Discs, answer_for, environment, give, settle, write_picture

from ellipselex import EllipselexError, Scene
from ellipselex.error_model import Answer
from ellipselex.store import Draft, Store
from ellipselex_devices.signals import MENU
from ellipselex_ui.job import searching
from ellipselex_ui.job.album import Album
from ellipselex_ui.job.plan import Plan
from ellipselex_ui.job.screen import Command, Stage


def test_real_kills_lose_nothing(tmp_path):
    counts = endurance.kills(tmp_path, 4)
    assert (counts["kills"], counts["work lost"]) == (4, 0)


def test_it_resumes_at_the_same_screen_after_answers_undo_and_in_the_middle_of_a_word(start, picture):
    write_picture(picture.with_name("b.png"), seed=1)
    job, hand = start(label=None), Hand(0)
    for move in [
        lambda job: hand.choose(job, "Next picture"),
        lambda job: give(job, True, True, False),
        lambda job: give(job, Command.UNDO),
        lambda job: hand.choose(job, MENU),
        lambda job: hand.press(job, "no"),
        lambda job: hand.choose(job, "Go back"),
        lambda job: answer_for(job, 2),
        lambda job: hand.choose(job, "Another label", "New label", "o", "x"),
        lambda job: hand.press(job, "no"),
        lambda job: hand.choose(job, "Done"),
    ]:
        move(job)
        before, job = state_of(job), start(label=None)
        assert state_of(job) == before
    assert job.screen.picture.labels == {1: "ox"}


def test_a_sweep_comes_back_the_same(start):
    job = start(method="guided", profile=ONE)
    give(job, True)
    while not (Hand(0).press(job, job.screen.choices[1]).items and job.stage is Stage.ASKING):
        pass
    before, after = (each.screen.items for each in (job, start(method="guided", profile=ONE)))
    assert [item.picture.question for item in before] == [item.picture.question for item in after]


@pytest.mark.parametrize("saved_already", [False, True])
def test_a_kill_while_saving_saves_once(start, picture, out, saved_already):
    job = start()
    answer_for(job, 1)
    job.receive(Answer(True))
    if saved_already:
        job.selecting.save()
    assert start().stage is Stage.READY
    assert len(Store(out).objects(Scene(picture))) == 1


def test_an_object_that_is_left_can_be_taken_up_again_from_another_picture_and_another_run(start, picture):
    write_picture(picture.with_name("b.png"), seed=1)
    job, hand = start(), Hand(0)
    before = give(job, True, True, False)
    hand.choose(job, MENU, "Next picture", "Finish", "Close")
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


def test_a_chosen_folder_is_where_the_next_run_goes_on(start, picture):
    write_picture(picture.parent / "more" / "c.png", seed=9)
    Hand(0).choose(start(), "Choose a folder", "more/", "Use this folder", "Quit", "Close")
    assert start().screen.place == "c.png"


def test_a_full_disk_is_told_of_and_drops_no_object(start, picture, monkeypatch):
    def refuse(*_):
        raise EllipselexError("cannot write draft.json: No space left on device")

    job = start()
    monkeypatch.setattr(Draft, "keep", refuse)
    assert "No space left" in give(job, True, False).notice
    screen = Hand(0).choose(job, MENU, "Leave this object")
    assert "No space left" in screen.notice and len(screen.answers) == 2
    monkeypatch.undo()
    Hand(0).choose(job, "Go back")
    assert job.screen.notice == "" and len(start().screen.answers) == 2


def test_a_full_disk_keeps_a_key_from_quitting_once_and_does_not_hold_up_closing(start, out):
    job = start()
    answer_for(job, 3)
    (out / "masks").write_text("in the way")
    screen = give(job, Command.QUIT, True)
    assert screen.stage is Stage.LEAVE and "masks" in screen.notice
    with pytest.raises(EllipselexError, match="masks"):
        job.receive(Command.CLOSE)
    assert job.stage is Stage.CLOSED and start().stage is Stage.REVIEW


def test_the_next_question_is_ready_before_its_answer_comes(start, monkeypatch):
    job = start()
    settle(job)
    monkeypatch.setattr(type(job.selecting.attempt.selection.decoder), "weigh", None)
    job.receive(Answer(False))
    assert len(job.screen.answers) == 1


def test_pictures_that_are_done_with_are_let_go(tmp_path):
    pytest.importorskip("psutil")
    counts = endurance.memory(tmp_path, 8, side=100)
    assert counts["saved"] == 8 and counts["scenes alive"] <= 2


def test_the_next_picture_is_read_and_prepared_once_and_ahead_unless_its_file_changes(start, picture, monkeypatch):
    prepared = queue.SimpleQueue()
    monkeypatch.setattr(Scene, "_run_models", lambda scene, *_: prepared.put(scene))
    _, last = (write_picture(picture.with_name(f"{name}.png"), seed) for seed, name in enumerate("bc", 1))
    job = start(refine="sam")
    simulated_user.settle(job)
    first, second = (prepared.get(timeout=20) for _ in "ab")
    assert first is job.sheet.scene and give(job, Command.NEXT).picture.scene is second
    simulated_user.settle(job)
    assert prepared.get(timeout=20).path == last
    write_picture(last, seed=9)
    os.utime(last, (0, 0))
    assert give(job, Command.NEXT).picture.scene.sha256 == Scene(last).sha256


def test_what_a_killed_run_saved_is_exported_by_a_run_that_saves_nothing(picture, out):
    store = Store(out)
    store.export()
    store.save(Scene(picture).select(Discs.begin, refine=None))
    with Album([picture], out, Plan(), report=print) as album:
        assert album.store
    assert len(json.loads((out / "annotations.json").read_bytes())["annotations"]) == 1


def test_a_killed_run_of_mending_goes_on_at_its_picture_and_question(start, picture):
    write_picture(picture.with_name("b.png"), seed=1)
    job = start()
    for _ in "ab":
        give(job, True, True, Command.SAVE, True, Command.NEXT)
    before = give(start(mend=0), Command.NEXT, True, False)
    after = start(mend=0).screen
    assert (after.place, after.answers) == (before.place, before.answers) and len(after.answers) == 2
    assert start(mend=1).screen.answers == ()


def test_no_missing_or_mistyped_field_of_a_draft_stops_the_next_run(start, out):
    Hand(0).choose(start(), MENU, "Can't tell", MENU, "Quit")
    path = out / "records" / "draft.json"
    draft = json.loads(path.read_bytes())
    state = draft["state"]
    lacking = [{key: state[key] for key in state.keys() - {name}} for name in state]
    mistyped = [state | {name: 7} for name in state.keys() - {"version"}]
    for damaged in [*lacking, *mistyped, state | {"attempt": {"accepted": False, "presses": [1]}}]:
        path.write_text(json.dumps(draft | {"state": damaged}), "utf-8")
        assert start().screen.choices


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
            job = start()
            while job.stage is Stage.ASKING:
                give(job, Command.SAVE if part == "estimate" else True)
            assert job.stage is Stage.READY and job.screen.place.endswith("a.png")
        assert Hand(0).choose(job, "Next picture").place.endswith("b.png")
    assert len(Hand(0).choose(start(), "Previous picture", "Unfinished object").answers) == 1


@pytest.mark.parametrize(("gone", "then"), [("2", "10"), ("10", "3"), ("1 10", "3"), ("3", "10")])
@pytest.mark.parametrize("spoil", [os.remove, lambda path: path.write_text("no picture")])
def test_a_run_goes_on_beside_a_picture_that_is_gone(start, picture, gone, then, spoil):
    picture.unlink()
    paths = [write_picture(picture.parent / f"{name}.png", n) for n, name in enumerate(["1", "2", "10", "0/3"])]
    job = start()
    while not job.screen.place.endswith(f" {gone.split()[-1]}.png"):
        give(job, Command.NEXT)
    Hand(0).choose(job, "Quit")
    for path in paths:
        if path.stem in gone.split():
            spoil(path)
    screen = start().screen
    assert screen.place.endswith(f" {then}.png") and screen.stage is Stage.READY


@pytest.mark.parametrize("stopped", [True, False])
def test_a_long_search_of_a_folder_can_be_stopped_or_waited_for(start, picture, monkeypatch, stopped):
    more, may_go_on, find = (
        write_picture(picture.parent / "more" / "c.png", 9),
        threading.Event(),
        searching.find_images,
    )
    monkeypatch.setattr(searching, "PATIENCE", 0)
    monkeypatch.setattr(
        searching, "find_images", lambda *args, **options: may_go_on.wait(20) and find(*args, **options)
    )
    job, hand = start(), Hand(0)
    assert hand.choose(job, "Choose a folder", "more/", "Use this folder").stage is Stage.SEARCHING
    hand.choose(job, "Stop" if stopped else "Keep looking")
    may_go_on.set()
    assert (job.searching.found.exception(20) is not None) == stopped
    assert settle(job).picture.scene.path == (picture if stopped else more) and job.stage is Stage.READY


def test_a_record_with_a_damaged_mask_does_not_keep_its_picture_shut(start, out):
    give(start(), True, Command.SAVE, True)
    [record] = out.glob("records/*/*-v1.json")
    record.write_bytes(record.read_bytes().replace(b'"counts": "', b'"counts": "7'))
    assert record.name in start().screen.notice


def test_an_unfinished_object_that_this_run_cannot_take_up_hides_no_other(start):
    give(start(method="ellipse-low"), True, False)
    give(start(), True, True)
    job = start(method="ellipse-low")
    assert len(Hand(0).choose(job, "Unfinished object").answers) == 2
    give(job, Command.SAVE, True)
    assert "ui_support" in Hand(0).choose(job, "Unfinished object").notice
    assert len(Hand(0).choose(start(), "Unfinished object").answers) == 1


def test_a_spelt_label_outlasts_a_stray_menu_switch_and_a_failed_save(start, out):
    job, hand = start(label=None), Hand(0)
    answer_for(job, 2)
    hand.choose(job, "Another label", "New label", "o", "x", "y")
    assert "ox_" in give(job, Command.MENU, Command.UNDO).words.hint
    (out / "masks").write_text("in the way")
    assert names_on(hand.choose(job, "Done"))[0] == "Save as “ox”"


def test_another_folder_can_be_chosen_when_the_pictures_own_has_gone(start, picture, tmp_path):
    write_picture(picture.with_name("b.png"), seed=1)
    write_picture(tmp_path / "more" / "c.png", seed=9)
    job = start()
    job.album.ahead.scene(picture.with_name("b.png"))  # Windows deletes no file that is being read
    shutil.rmtree(picture.parent)
    assert Hand(0).choose(job, "Choose a folder", "more/", "Use this folder").place == "c.png"


STALLED = """
import threading
from ellipselex_ui import cli
from ellipselex_ui.job import ahead, machine
from ellipselex_ui.window import app
from ui_support import answer_for, give, settle

def run(job, *_, **__):
    reading = threading.Event()
    ahead.Scene = lambda *_, **__: reading.set() or threading.Event().wait()
    settle(job)
    reading.wait()
    give(job, True)
    answer_for(job, 1)
    job.close()

app.run = run
cli.main()
"""


def test_a_drive_that_stalls_on_the_next_picture_holds_up_neither_the_last_export_nor_quitting(picture, out):
    write_picture(picture.with_name("b.png"), seed=1)
    arguments = "select", picture.parent, "--out", out, "--method", "ui_support:Discs.begin", "--refine", "none"
    subprocess.run([sys.executable, "-c", STALLED, *arguments], env=environment(), check=True, timeout=60)
    assert len(json.loads((out / "annotations.json").read_bytes())["annotations"]) == 1
