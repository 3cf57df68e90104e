import threading
import time

import cv2
import numpy as np
import pytest
from PIL import Image

from ellipselex import EllipselexError, Models, Scene, stopping
from ellipselex.error_model import Answer
from ellipselex.geometry import Patch
from ellipselex.store import Store
from ellipselex_devices.signals import MENU
from ellipselex_ui.simulated import user
from ellipselex_ui.simulated.discs import DISCS, Discs, truth, write_picture
from ellipselex_ui.simulated.labeller import Labeller, Wish, play
from ellipselex_ui.simulated.user import Hand
from ellipselex_ui.workflow.screen import CANNOT_TELL, Command, Stage
from ellipselex_ui.workflow.worker import Submission, Worker, is_stale

from .ui_support import ONE, TWO, answer_for, disc_of, give, settle


def saved_discs(out, picture):
    return [disc_of(saved.mask()) for saved in Store(out).objects(Scene(picture))]


def wishes_for(wanted):
    return {name: [Wish(Patch.of(DISCS[disc]), "disc") for disc in discs] for name, discs in wanted.items()}


class Slipping(Hand):
    """Gets just one press wrong."""

    def __init__(self, at):
        super().__init__(0)
        self.at = at

    def landing(self, place, count):
        return (place + (self.presses.total() == self.at)) % count


@pytest.mark.parametrize("profile", [TWO, ONE])
def test_switches_alone_do_a_folder_whichever_one_press_is_wrong(start, picture, tmp_path, profile):
    other, wanted = write_picture(picture.with_name("b.png"), seed=1), {"a.png": [4], "b.png": [2]}
    play(start(profile=profile), Labeller(wishes_for(wanted)), flawless := Hand(0))
    for wrong in range(flawless.presses.total()):
        out = tmp_path / str(wrong)
        play(start(out, profile=profile), Labeller(wishes_for(wanted)), Slipping(wrong))
        assert [saved_discs(out, picture), saved_discs(out, other)] == list(wanted.values()), f"press {wrong}"


def test_a_cutout_saved_by_mistake_can_be_reopened_and_replaced(start, picture, out):
    workflow = start()
    answer_for(workflow, 0)
    give(workflow, True)
    Hand(0).choose(workflow, "Change an object", "Fix a flaw", MENU, "Select it afresh")
    answer_for(workflow, 3)
    give(workflow, True)
    assert saved_discs(out, picture) == [3]


def test_a_cutout_turned_down_is_not_offered_again_at_once_and_then_can_be_set_aside(start, picture, out):
    workflow = start()
    before = len(answer_for(workflow, 2).answers)
    assert give(workflow, False, True).stage is Stage.ASKING
    assert len(answer_for(workflow, 2).answers) == before + stopping.PRESSES_BEFORE_OFFERING_AGAIN
    assert Hand(0).choose(workflow, "More questions", "Set it aside").stage is Stage.READY
    assert Hand(0).choose(workflow, "Finish", "Close").stage is Stage.CLOSED
    assert saved_discs(out, picture) == []


@pytest.mark.parametrize("method", ["guided", "ellipse-high"])
def test_noes_alone_lead_past_a_picture_with_nothing_to_select(start, picture, out, method):
    write_picture(picture.with_name("b.png"), seed=1)
    workflow, presses = start(method=method), 0
    give(workflow, True)
    while "next picture" not in workflow.screen.words.heading:
        give(workflow, False)
        presses += 1
    assert presses <= 16 and give(workflow, True).caption.endswith("b.png")
    assert saved_discs(out, picture) == []


def test_a_true_run_of_noes_costs_one_press_in_a_folder_and_none_in_a_single_picture(start, picture, out):
    noes = [False] * stopping.NOES_BEFORE_OFFERING_TO_STOP
    assert give(start(method="ellipse-high"), *noes).stage is Stage.ASKING
    write_picture(picture.with_name("b.png"), seed=1)
    workflow = start(out.with_name("other"), method="ellipse-high")
    assert give(workflow, True, *noes).stage is Stage.KEEP_ON
    screen = give(workflow, True, False)
    assert (screen.stage, len(screen.answers)) == (Stage.ASKING, len(noes) + 1)


def test_a_selection_that_is_never_done_still_comes_to_a_cutout(start):
    workflow = start()
    assert give(workflow, *[CANNOT_TELL] * stopping.PRESSES_BEFORE_OFFERING_ANYWAY).stage is Stage.REVIEW
    assert give(workflow, CANNOT_TELL).stage is Stage.REVIEW


def test_the_question_comes_before_the_mask_and_the_mask_only_once_it_is_steady(start):
    workflow = start(error_rate=0.1)
    while not workflow.screen.progress > 0.6:
        assert settle(workflow).so_far is None
        workflow.receive(Answer(truth(workflow.screen.picture.question, DISCS[5])))
    assert workflow.stage is Stage.ASKING and workflow.screen.so_far is None
    assert disc_of(settle(workflow).so_far.patch.mask()) == 5


def test_undo_brings_back_the_question_also_from_the_cutout(start):
    workflow = start()
    first = workflow.screen.picture.question
    assert give(workflow, True, Command.UNDO).picture.question == first
    count = len(answer_for(workflow, 1).answers)
    screen = give(workflow, Command.UNDO)
    assert (screen.stage, len(screen.answers)) == (Stage.ASKING, count - 1)


def test_the_next_object_is_told_of_saved_ones_and_of_the_persons_errors(start):
    setups = []
    workflow = start(method=lambda setup: setups.append(setup) or Discs.begin(setup))
    answer_for(workflow, 4)
    learned = workflow.task.workspace.selection.error_model
    assert learned != workflow.task.workspace.selection.settings.errors
    give(workflow, True, True)
    assert [disc_of(mask) for mask in setups[-1].taken] == [4]
    assert workflow.task.workspace.selection.error_model == learned


@pytest.mark.parametrize("command", [Command.QUIT, Command.NEXT])
def test_leaving_unsaved_answers_asks_first(start, command):
    workflow = start()
    assert give(workflow, True, command).stage is Stage.LEAVE
    assert len(give(workflow, False).answers) == 1
    assert give(workflow, command, True).stage in (Stage.CLOSED, Stage.END)


@pytest.mark.parametrize("inputs", [(Command.CLOSE,), (Command.QUIT, Command.QUIT), (Command.QUIT, True)])
def test_closing_keeps_a_finished_mask(start, picture, out, inputs):
    workflow = start()
    answer_for(workflow, 3)
    assert give(workflow, *inputs).stage is Stage.CLOSED
    assert saved_discs(out, picture) == [3]


def test_closing_saves_neither_a_mask_that_was_refused_nor_one_twice(start, picture, out):
    workflow = start()
    answer_for(workflow, 3)
    assert give(workflow, False, True, Command.QUIT, True).stage is Stage.CLOSED
    workflow = start()
    Hand(0).choose(workflow, MENU, "Start again")
    answer_for(workflow, 1)
    assert give(workflow, True, Command.CLOSE).stage is Stage.CLOSED
    assert saved_discs(out, picture) == [1]


def test_a_failed_save_keeps_the_cutout_for_another_try(start, picture, out):
    workflow = start()
    answer_for(workflow, 3)
    (out / "masks").write_text("in the way")
    screen = give(workflow, True)
    assert screen.stage is Stage.REVIEW and screen.notice.startswith("Not saved")
    (out / "masks").unlink()
    assert give(workflow, True).notice == ""
    assert saved_discs(out, picture) == [3]


def test_a_bad_file_in_a_folder_is_skipped_with_its_reason(start, picture, reports):
    picture.with_name("b.png").write_text("no picture")
    write_picture(picture.with_name("c.png"))
    screen = give(start(), Command.NEXT)
    assert screen.caption == "3 of 3 · c.png" and "b.png" in screen.notice
    assert len(reports) == 1 and "b.png" in reports[0]


class SlowModels:
    """Stands in for the model run, which goes on until the test ends it."""

    def __init__(self):
        self.running, self.may_end = threading.Event(), threading.Event()
        self.progress = self.error = None

    def fetch(self, name, progress):
        self.progress = progress
        self.running.set()
        assert self.may_end.wait(20)
        if self.error:
            raise self.error

    def end(self, workflow):
        ended = threading.Event()
        workflow.task.wake = ended.set
        self.may_end.set()
        assert ended.wait(20)
        return settle(workflow)


@pytest.fixture
def models(stand_in_for_sam):
    models = SlowModels()
    stand_in_for_sam(models.fetch)
    yield models
    models.may_end.set()


def test_questions_go_on_while_the_models_run_and_the_cutout_waits_for_them(start, models, picture, out):
    workflow = start(refine="sam")
    assert answer_for(workflow, 2).stage is Stage.WAITING
    assert give(workflow, True).stage is Stage.WAITING
    assert models.end(workflow).stage is Stage.REVIEW
    give(workflow, True)
    assert '"evidence"' in Store(out).objects(Scene(picture))[0].log_path.read_text(encoding="utf-8")


def test_the_question_on_show_stays_when_the_models_join(start, models):
    workflow = start(refine="sam")
    before = give(workflow, True)
    after = models.end(workflow)
    assert before.status and not after.status
    assert (after.turn, after.picture) == (before.turn, before.picture)


def test_a_download_shows_its_progress_and_need_not_be_waited_for(start, models):
    workflow = start(refine="sam")
    assert models.running.wait(20)
    models.progress("a model", 30_000_000, 150_000_000)
    screen = answer_for(workflow, 2)
    assert screen.stage is Stage.DOWNLOADING and "30 of 150 MB" in screen.status
    assert give(workflow, False).stage is Stage.DOWNLOADING
    rough = give(workflow, True)
    better = models.end(workflow)
    assert rough.stage is better.stage is Stage.REVIEW and better.turn != rough.turn


def test_a_failure_of_the_models_ends_the_job_with_the_finished_mask_saved(start, models, picture, out):
    workflow = start(refine="sam")
    answer_for(workflow, 2)
    worker = Worker(workflow)
    worker.start()
    models.error = EllipselexError("no such device")
    models.may_end.set()
    while worker.running:
        time.sleep(0.01)
    with pytest.raises(EllipselexError, match="no such device"):
        worker.stop()
    assert saved_discs(out, picture) == [2]


@pytest.mark.filterwarnings("ignore::ellipselex.ModelUnavailableWarning")
def test_a_picture_that_the_models_fail_on_goes_on_with_grabcut(start, picture, out, monkeypatch):
    monkeypatch.setattr("ellipselex.preparation.model_folder", lambda *_: bytearray(2**60))
    workflow = start(refine="sam")
    assert "GrabCut" in user.settle(workflow).notice
    answer_for(workflow, 2)
    give(workflow, True)
    assert saved_discs(out, picture) == [2]


def test_proposers_hold_up_the_cutout_and_no_question(start, monkeypatch):
    may_end, otsu = threading.Event(), cv2.threshold
    monkeypatch.setattr(cv2, "threshold", lambda *arguments: may_end.wait(20) and otsu(*arguments))
    workflow = start(method="guided", models=Models(proposers="otsu"))
    assert give(workflow, True, Command.SAVE).stage is Stage.WAITING
    may_end.set()
    assert user.settle(workflow).stage is Stage.REVIEW
    selection = workflow.task.workspace.selection
    waited = selection.scene.resume(selection.log)
    assert waited.decoder.setup.proposing and np.array_equal(selection.mask(), waited.mask())


def test_the_worker_takes_one_answer_for_a_screen_and_refuses_the_rest(start):
    worker = Worker(start())
    for yes in True, False, False:
        worker.submit(Submission(Answer(yes), worker.screen.turn, 10, 11, 11))
    worker.start()
    worker.stop()
    assert [receipt.accepted for receipt in worker.receipts()] == [True, False, False]
    assert start().screen.answers == (Answer(True),)


def test_a_press_counts_only_if_it_was_made_after_its_screen_was_seen(start):
    screen = start().screen

    def counts(earliest, latest, turn=screen.turn, given=None):
        return not is_stale(Submission(given or Answer(True), turn, 10, earliest, latest), screen)

    assert counts(10.5, 10.51)
    assert not counts(9.99, 10.5), "it may have been made before"
    assert not counts(10.01, 10.02), "too soon to have been seen"
    assert not counts(10.5, 10.51, turn=screen.turn - 1)
    assert counts(0, 0, turn=screen.turn - 1, given=Command.QUIT), "an assistant's command holds for any screen"


@pytest.mark.filterwarnings("ignore:export-yolo")
@pytest.mark.parametrize("fails", [False, True])
def test_a_chosen_export_holds_up_no_answer_and_its_end_is_told(start, out, monkeypatch, reports, fails):
    may_end, woken, export = threading.Event(), threading.Event(), Store.export
    workflow = start()
    answer_for(workflow, 1)
    give(workflow, True)

    def slow_export(store, formats):
        if formats == "yolo":
            assert may_end.wait(20)
            workflow.task.wake = woken.set
            if fails:
                raise EllipselexError("no space left")
        return export(store, formats)

    monkeypatch.setattr(Store, "export", slow_export)
    Hand(0).choose(workflow, "Export", "YOLO", "Another object")
    before = give(workflow, True)
    assert len(before.answers) == 1 and not before.notice
    may_end.set()
    assert woken.wait(20)
    after = settle(workflow)
    assert after.notice == ("The export failed: no space left" if fails else "Exported to export-yolo.")
    assert after.turn == before.turn and (out / "export-yolo").exists() != fails and bool(reports) == fails
    assert give(workflow, False).notice == after.notice, "an answer does not hide it"
    assert Hand(0).choose(workflow, MENU, "Leave this object", "Another object").notice != after.notice


def test_a_file_that_is_no_readable_picture_is_named_in_the_window(start, picture, reports):
    picture.with_name("raw.cr2").write_bytes(b"II*")
    assert "raw.cr2" in start().screen.notice and "raw.cr2" in reports[0]


@pytest.mark.filterwarnings("ignore:.*(kept as|not valid JSON)")
def test_a_notice_from_the_export_wakes_the_job_and_is_shown(start, out):
    workflow, woken = start(), threading.Event()
    workflow.task.wake = woken.set
    (out / "annotations.json").write_text("{ not json", "utf-8")
    answer_for(workflow, 1)
    give(workflow, True)
    while "kept as" not in workflow.screen.notice:
        assert woken.wait(10)
        woken.clear()


def test_the_preview_of_a_half_transparent_object_has_the_saved_colours(start, picture, out):
    with Image.open(picture) as opened:
        opened.putalpha(128)
        opened.save(picture)
    workflow = start()
    answer_for(workflow, 1)
    workflow.task.workspace.output.finisher.thread.submit(lambda: None).result()  # the edges are finished
    shown = settle(workflow).picture.cutout.pixels
    give(workflow, True)
    with Image.open(next((out / "cutouts").iterdir())) as saved:
        premultiplied = np.asarray(saved.crop(saved.getbbox()).convert("RGBa"))
    assert np.allclose(shown, premultiplied, atol=1)
