"""Finishing a cut-out holds up no press. Here it cannot end until the test lets it, so nothing hangs on timing."""

import gc
import json
import shutil
import threading
import time
import weakref

import cv2
import numpy as np
import pytest
from PIL import Image

from ellipselex import Scene, uses
from ellipselex.error_model import Answer
from ellipselex.errors import EllipselexError
from ellipselex.finishing import matte, true_outline
from ellipselex.memory import collector_paused
from ellipselex.selection import Selection
from ellipselex.store import Store
from ellipselex_ui.simulated.discs import DISCS, truth, write_picture
from ellipselex_ui.simulated.user import choice_for
from ellipselex_ui.workflow import effects, exporter
from ellipselex_ui.workflow.screen import Command, Stage

from .ui_support import settle


def grown(mask):
    return cv2.dilate(mask.view(np.uint8), np.ones((3, 3))) > 0


@pytest.fixture
def gate(monkeypatch, start, home):
    """The true outline is the mask grown by a pixel, and comes only once this event is set."""

    def outline(selection, mask, is_first):
        assert threading.current_thread() is not threading.main_thread(), "a press waits for the outline"
        assert event.wait(60)
        return grown(mask)

    event = threading.Event()
    monkeypatch.setattr(Selection, "_outline", outline)
    yield event
    event.set()


def press(workflow, given):
    """Does all the work that there is, but waits for no other thread."""
    workflow.receive(Answer(given) if isinstance(given, bool) else given)
    while workflow.has_work:
        workflow.work()
    return workflow.screen


def choose(workflow, *names):
    for name in names:
        press(workflow, choice_for(workflow.screen, name) == "yes")
        while workflow.state.menu:
            press(workflow, choice_for(workflow.screen, name) == "yes")
    return workflow.screen


def answer_for(workflow, disc):
    while workflow.stage is Stage.ASKING:
        press(workflow, truth(workflow.screen.picture.question, DISCS[disc]))
    return workflow.screen


def saved_early(start):
    workflow = start(task="cutout")
    assert answer_for(workflow, 0).stage is Stage.REVIEW
    assert choose(workflow, "Save it").stage is Stage.USES
    return workflow


def assert_finished(picture, out, mask, revision=1):
    (saved,) = Store(out).objects(scene := Scene(picture))
    assert np.array_equal(saved.mask(), mask) and saved.revision == revision
    assert np.array_equal(np.asarray(Image.open(saved.mask_path)) > 0, mask)
    assert np.array_equal(Image.open(saved.cutout_path), matte(scene, mask).full_size())
    assert len(list((out / "cutouts").iterdir())) == revision and not list(out.glob("records/pending-jobs/*"))


def assert_is_sticker(home, picture, mask):
    assert (home / "Pictures" / "a sticker.png").read_bytes() == uses.make("sticker", Scene(picture), mask).content


def test_a_yes_and_a_use_go_on_at_once_and_both_get_the_finished_edges(gate, start, picture, out, home):
    workflow = saved_early(start)
    screen = choose(workflow, "Sticker")
    assert screen.stage is Stage.READY and "Making your picture" in screen.words.hint and screen.status
    assert not (home / "Pictures").exists() and not list((out / "cutouts").iterdir())
    gate.set()
    after = settle(workflow)
    assert "a sticker.png" in after.words.hint and not after.status
    assert after.turn == screen.turn, "a press that was on its way would be refused"
    assert_finished(picture, out, grown(DISCS[0]))
    assert_is_sticker(home, picture, grown(DISCS[0]))


def test_the_review_shows_the_finished_edges_once_they_come(gate, start):
    before = answer_for(workflow := start(task="cutout"), 0)
    gate.set()
    workflow.task.workspace.output.finisher.thread.submit(lambda: None).result()
    assert np.array_equal(settle(workflow).picture.cutout.patch.mask(), grown(DISCS[0]))
    assert np.array_equal(before.picture.cutout.patch.mask(), DISCS[0]) and workflow.screen.turn == before.turn


def test_an_object_that_is_added_early_joins_the_finished_outline(gate, start, picture, out):
    workflow = saved_early(start)
    choose(workflow, "Add an object")
    assert answer_for(workflow, 1).stage is Stage.REVIEW
    assert choose(workflow, "Save it").stage is Stage.USES
    gate.set()
    settle(workflow)
    assert_finished(picture, out, grown(DISCS[0] | DISCS[1]), revision=2)
    first, _ = (store := Store(out)).revisions(store.objects(Scene(picture))[0])
    assert np.array_equal(first.mask(), grown(DISCS[0]))


def test_an_object_that_is_removed_early_stays_out_of_view_and_comes_back_finished(gate, start, picture, out):
    workflow = saved_early(start)
    choose(workflow, "Change it", "Remove it", "Remove it")
    gate.set()
    settle(workflow)
    assert not list((out / "cutouts").iterdir())
    (store := Store(out)).restore(*store.objects(Scene(picture), removed=True))
    (saved,) = store.objects(Scene(picture))
    assert np.array_equal(np.asarray(Image.open(saved.mask_path)) > 0, grown(DISCS[0]))


def test_after_a_kill_the_next_run_finishes_it_even_from_another_picture(gate, start, picture, out, home, tmp_path):
    write_picture(picture.with_name("b.png"), seed=1)
    workflow = start(task="cutout")
    choose(workflow, "Select an object")
    answer_for(workflow, 0)
    choose(workflow, "Save it", "Sticker", "Next picture")
    shutil.copytree(out, killed := tmp_path / "killed")  # what a kill would leave now
    gate.set()
    settle(workflow)
    shutil.rmtree(home / "Pictures")
    assert "b.png" in start(killed, task="cutout").screen.caption
    assert_finished(picture, killed, grown(DISCS[0]))
    assert_is_sticker(home, picture, grown(DISCS[0]))


def test_closing_waits_for_the_edges(gate, start, picture, out):
    workflow = saved_early(start)
    threading.Timer(0.05, gate.set).start()
    assert press(workflow, Command.CLOSE).stage is Stage.CLOSED
    assert_finished(picture, out, grown(DISCS[0]))


def test_if_finishing_fails_the_person_is_told_and_the_object_is_kept(gate, start, picture, out, monkeypatch):
    def fail(*_):
        raise EllipselexError("the disk is full")

    monkeypatch.setattr(Store, "complete", fail)
    workflow = saved_early(start)
    gate.set()
    assert "the disk is full" in settle(workflow).notice
    (saved,) = Store(out).objects(Scene(picture))
    assert np.array_equal(saved.mask(), DISCS[0])


@pytest.fixture
def killed(gate, start, picture, out, home, tmp_path):
    """Cuts out a.png, chooses a use and goes on to b.png. It gives the folder as a kill would then leave it."""

    def killed(*use):
        write_picture(picture.with_name("b.png"), seed=1)
        choose(workflow := start(task="cutout"), "Select an object")
        answer_for(workflow, 0)
        choose(workflow, "Save it", *use or ["Go on"], "Next picture")
        shutil.copytree(out, tmp_path / "killed")
        gate.set()
        settle(workflow)
        shutil.rmtree(home / "Pictures", ignore_errors=True)
        return tmp_path / "killed"

    return killed


def test_the_next_run_leaves_the_clipboard_alone_and_says_so(killed, start, picture, monkeypatch):
    copies = []
    monkeypatch.setattr(uses.Result, "copy", lambda result: copies.append(result))
    screen = start(folder := killed("Copy it"), task="cutout").screen
    assert len(copies) == 1 and screen.notice.startswith("Not copied") and "Copying" not in screen.words.hint
    assert_finished(picture, folder, grown(DISCS[0]))


@pytest.mark.parametrize("is_replaced", [False, True])
def test_edges_wait_for_a_picture_that_has_gone_and_a_use_does_not(killed, start, picture, home, is_replaced):
    folder, away = killed("Sticker"), picture.rename(home / "away.png")
    if is_replaced:
        write_picture(picture, seed=5)
    screen = start(folder, task="cutout").screen
    assert screen.notice.startswith("Your picture was not made") and "Making" not in screen.words.hint
    Store(folder).export(images_folder=home)  # which finds it, and makes its files from the plain outline
    start(folder, task="cutout")
    assert_finished(away, folder, grown(DISCS[0]))
    assert not (home / "Pictures").exists()


@pytest.mark.parametrize("spoil", ["missing", "other answers"])
def test_with_a_log_that_does_not_lead_to_it_the_accepted_mask_is_finished(killed, start, picture, spoil):
    (log,) = (folder := killed()).glob("logs/*")
    if spoil == "missing":
        log.unlink()
    else:
        other = start(folder.with_name("other"), task="cutout")
        choose(other, "Select an object")
        answer_for(other, 3)
        other.task.workspace.selection.log.save(log)
    assert not start(folder, task="cutout").screen.notice
    assert_finished(picture, folder, true_outline(Scene(picture), DISCS[0], with_sam=False))


@pytest.mark.parametrize("failures", [1, 2])
def test_a_job_that_ends_the_run_is_tried_twice_more_and_no_oftener(killed, start, picture, monkeypatch, failures):
    def run_out(*_):
        raise MemoryError

    folder = killed()
    with monkeypatch.context() as patch:
        patch.setattr(Store, "complete", run_out)
        assert all("MemoryError" in start(folder, task="cutout").screen.notice for _ in range(failures))
    start(folder, task="cutout")
    (saved,) = Store(folder).objects(Scene(picture))
    assert np.array_equal(saved.mask(), grown(DISCS[0]) if failures == 1 else DISCS[0])
    assert not list(folder.glob("records/pending-jobs/*"))


def test_a_folder_that_is_renamed_meanwhile_keeps_no_job_to_be_done_again(gate, start, picture, out):
    choose(workflow := saved_early(start), "Sticker")
    renamed = out.rename(out.with_name("renamed"))
    gate.set()
    settle(workflow)
    assert_finished(picture, renamed, grown(DISCS[0]))


def test_an_object_that_is_relabelled_early_is_shown_finished(gate, start):
    workflow = saved_early(start)
    image = workflow.task.workspace.image
    workflow.task.perform(workflow.state, effects.ChangeObject(image.objects[0].id, "relabel", "cat"))
    gate.set()
    settle(workflow)
    assert np.array_equal(image.picture.objects[1].patch.mask(), grown(DISCS[0]))


def test_waiting_for_the_edges_does_not_put_off_the_next_export(gate, start, out, monkeypatch):
    def exported():
        return (path := out / "annotations.json").exists() and json.loads(path.read_bytes())["annotations"]

    def comes(condition):
        deadline = time.monotonic() + 20
        while not condition() and time.monotonic() < deadline:
            time.sleep(0.01)
        return condition()

    monkeypatch.setattr(exporter, "_DELAY", 0)
    workflow = saved_early(start)
    time.sleep(1)
    gate.set()
    assert comes(exported) and exported()[0]["area"] == grown(DISCS[0]).sum()
    settle(workflow)
    choose(workflow, "Change it", "Remove it", "Remove it")
    assert comes(lambda: not exported())


def test_a_picture_is_freed_as_soon_as_it_is_finished(gate, start, picture):
    write_picture(picture.with_name("b.png"), seed=1)
    choose(workflow := start(task="cutout"), "Select an object")
    answer_for(workflow, 0)
    scene = weakref.ref(workflow.task.workspace.image.scene)
    choose(workflow, "Save it", "Sticker", "Next picture")
    gate.set()
    with collector_paused():
        workflow.task.workspace.output.finisher.thread.submit(lambda: None).result()
        settle(workflow)
        assert not scene()


def test_pictures_that_are_left_at_their_cut_outs_do_not_pile_up_in_memory(gate, start, picture):
    for seed, name in enumerate("bcde", 1):
        write_picture(picture.with_name(f"{name}.png"), seed)
    workflow, scenes = start(task="cutout"), []
    for _ in range(4):
        scenes.append(weakref.ref(workflow.task.workspace.image.scene))
        choose(workflow, "Select an object")
        answer_for(workflow, 0)
        choose(workflow, "Leave this object", "Next picture")
    gc.collect()
    assert [bool(scene()) for scene in scenes] == [True, False, False, False], "only the one that is being finished"
