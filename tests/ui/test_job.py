import itertools
import threading
import time

import cv2
import numpy as np
import pytest
import simulated_user
from endurance import ONE, TWO
from PIL import Image
from simulated_user import Hand, Labeller, Wish, play
from ui_support import DISCS, Discs, answer_for, disc_of, give, settle, truth, write_picture

from ellipselex import EllipselexError, Models, Scene
from ellipselex.error_model import Answer
from ellipselex.geometry import Patch
from ellipselex.store import Store
from ellipselex_devices.signals import MENU
from ellipselex_ui.job import attempt
from ellipselex_ui.job.gate import Gate
from ellipselex_ui.job.screen import CANNOT_TELL, Command, Stage
from ellipselex_ui.job.worker import Worker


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
    job = start()
    answer_for(job, 0)
    give(job, True)
    Hand(0).choose(job, "Change an object", "Improve it")
    answer_for(job, 3)
    give(job, True)
    assert saved_discs(out, picture) == [3]


def test_a_method_that_cannot_mend_goes_on_from_its_answers(start, picture, out):
    job = start(method="ellipse-low")
    give(job, True, False, True, Command.SAVE, True)
    assert len(give(job, Command.UNDO).answers) == 3
    give(job, False, Command.SAVE, True)
    assert [saved.revision for saved in Store(out).objects(Scene(picture))] == [2]


def test_a_cutout_turned_down_is_not_offered_again_at_once_and_then_can_be_set_aside(start, picture, out):
    job = start()
    before = len(answer_for(job, 2).answers)
    assert give(job, False).stage is Stage.ASKING
    assert len(answer_for(job, 2).answers) == before + attempt.ANSWERS_BEFORE_OFFERING_AGAIN
    assert give(job, False, False).stage is Stage.READY
    assert give(job, False, True, True).stage is Stage.CLOSED
    assert saved_discs(out, picture) == []


@pytest.mark.parametrize("method", ["guided", "ellipse-high"])
def test_noes_alone_lead_past_a_picture_with_nothing_to_select(start, picture, out, method):
    write_picture(picture.with_name("b.png"), seed=1)
    job, presses = start(method=method), 0
    give(job, True)
    while "next picture" not in job.screen.words.heading:
        give(job, False)
        presses += 1
    assert presses <= 16 and give(job, True).place.endswith("b.png")
    assert saved_discs(out, picture) == []


def test_a_true_run_of_noes_costs_one_press_in_a_folder_and_none_in_a_single_picture(start, picture, out):
    noes = [False] * attempt.NOES_BEFORE_OFFERING_TO_STOP
    assert give(start(method="ellipse-high"), *noes).stage is Stage.ASKING
    write_picture(picture.with_name("b.png"), seed=1)
    job = start(out.with_name("other"), method="ellipse-high")
    assert give(job, True, *noes).stage is Stage.KEEP_ON
    screen = give(job, True, False)
    assert (screen.stage, len(screen.answers)) == (Stage.ASKING, len(noes) + 1)


def test_a_selection_that_is_never_done_still_comes_to_a_cutout(start):
    job = start()
    assert give(job, *[CANNOT_TELL] * attempt.ANSWERS_BEFORE_OFFERING_ANYWAY).stage is Stage.REVIEW
    assert give(job, CANNOT_TELL).stage is Stage.REVIEW


def test_the_question_comes_before_the_mask_and_the_mask_only_once_it_is_steady(start):
    job = start(error_rate=0.1)
    while not job.screen.progress > 0.6:
        assert settle(job).so_far is None
        job.receive(Answer(truth(job.screen.picture.question, DISCS[5])))
    assert job.stage is Stage.ASKING and job.screen.so_far is None
    assert disc_of(settle(job).so_far.place.mask()) == 5


def test_undo_brings_back_the_question_also_from_the_cutout(start):
    job = start()
    first = job.screen.picture.question
    assert give(job, True, Command.UNDO).picture.question == first
    count = len(answer_for(job, 1).answers)
    screen = give(job, Command.UNDO)
    assert (screen.stage, len(screen.answers)) == (Stage.ASKING, count - 1)


def test_the_next_object_is_told_of_saved_ones_and_of_the_persons_errors(start):
    setups = []
    job = start(method=lambda setup: setups.append(setup) or Discs.begin(setup))
    answer_for(job, 4)
    learned = job.selecting.attempt.selection.error_model
    assert learned != job.selecting.attempt.selection.settings.errors
    give(job, True, True)
    assert [disc_of(mask) for mask in setups[-1].taken] == [4]
    assert job.selecting.attempt.selection.error_model == learned


@pytest.mark.parametrize(("mend", "start_disc", "taken", "after"), [(0, 1, 4, [4, 2]), (1, 4, 1, [2, 1])])
def test_mending_starts_from_the_saved_mask_and_replaces_it(start, picture, out, mend, start_disc, taken, after):
    play(start(), Labeller(wishes_for({"a.png": [4, 1]})), Hand(0))
    setups = []
    job = start(method=lambda setup: setups.append(setup) or Discs.begin(setup), mend=mend)
    assert (disc_of(setups[0].start), [disc_of(mask) for mask in setups[0].taken]) == (start_disc, [taken])
    answer_for(job, 2)
    give(job, True)
    assert saved_discs(out, picture) == after


@pytest.mark.parametrize("command", [Command.QUIT, Command.NEXT])
def test_leaving_unsaved_answers_asks_first(start, command):
    job = start()
    assert give(job, True, command).stage is Stage.LEAVE
    assert len(give(job, False).answers) == 1
    assert give(job, command, True).stage in (Stage.CLOSED, Stage.END)


@pytest.mark.parametrize("inputs", [(Command.CLOSE,), (Command.QUIT, Command.QUIT), (Command.QUIT, True)])
def test_closing_keeps_a_finished_mask(start, picture, out, inputs):
    job = start()
    answer_for(job, 3)
    assert give(job, *inputs).stage is Stage.CLOSED
    assert saved_discs(out, picture) == [3]


def test_closing_saves_neither_a_mask_that_was_refused_nor_one_twice(start, picture, out):
    job = start()
    answer_for(job, 3)
    assert give(job, False, Command.QUIT, True).stage is Stage.CLOSED
    job = start()
    Hand(0).choose(job, MENU, "Start again")
    answer_for(job, 1)
    assert give(job, True, Command.CLOSE).stage is Stage.CLOSED
    assert saved_discs(out, picture) == [1]


def test_a_failed_save_keeps_the_cutout_for_another_try(start, picture, out):
    job = start()
    answer_for(job, 3)
    (out / "masks").write_text("in the way")
    screen = give(job, True)
    assert screen.stage is Stage.REVIEW and screen.notice.startswith("Not saved")
    (out / "masks").unlink()
    assert give(job, True).notice == ""
    assert saved_discs(out, picture) == [3]


def test_a_bad_file_in_a_folder_is_skipped_with_its_reason(start, picture, reports):
    picture.with_name("b.png").write_text("no picture")
    write_picture(picture.with_name("c.png"))
    screen = give(start(), Command.NEXT)
    assert screen.place == "3 of 3 · c.png" and "b.png" in screen.notice
    assert len(reports) == 1 and "b.png" in reports[0]


class SlowModels:
    """Stands in for the model run, which goes on until the test ends it."""

    def __init__(self):
        self.running, self.may_end = threading.Event(), threading.Event()
        self.progress = self.error = None

    def prepare(self, *, method, progress=None):
        self.progress = progress
        self.running.set()
        assert self.may_end.wait(20)
        if self.error:
            raise self.error
        return True

    def end(self, job):
        ended = threading.Event()
        job.wake = ended.set
        self.may_end.set()
        assert ended.wait(20)
        return settle(job)


@pytest.fixture
def models(monkeypatch):
    models = SlowModels()
    monkeypatch.setattr(Scene, "prepare", lambda scene, **options: models.prepare(**options))
    yield models
    models.may_end.set()


def test_questions_go_on_while_the_models_run_and_the_cutout_waits_for_them(start, models, picture, out):
    job = start(refine="sam")
    assert answer_for(job, 2).stage is Stage.WAITING
    assert give(job, True).stage is Stage.WAITING
    assert models.end(job).stage is Stage.REVIEW
    give(job, True)
    assert '"evidence"' in Store(out).objects(Scene(picture))[0].log_path.read_text(encoding="utf-8")


def test_the_question_on_show_stays_when_the_models_join(start, models):
    job = start(refine="sam")
    before = give(job, True)
    after = models.end(job)
    assert before.status and not after.status
    assert (after.turn, after.picture) == (before.turn, before.picture)


def test_a_download_shows_its_progress_and_need_not_be_waited_for(start, models):
    job = start(refine="sam")
    assert models.running.wait(20)
    models.progress("a model", 30_000_000, 150_000_000)
    screen = answer_for(job, 2)
    assert screen.stage is Stage.DOWNLOADING and "30 of 150 MB" in screen.status
    assert give(job, False).stage is Stage.DOWNLOADING
    rough = give(job, True)
    better = models.end(job)
    assert rough.stage is better.stage is Stage.REVIEW and better.turn != rough.turn


def test_a_failure_of_the_models_ends_the_job_with_the_finished_mask_saved(start, models, picture, out):
    job = start(refine="sam")
    answer_for(job, 2)
    worker = Worker(job)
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
    monkeypatch.setattr(Scene, "_run_models", lambda *_: 1 / 0)
    job = start(refine="sam")
    assert "GrabCut" in simulated_user.settle(job).notice
    answer_for(job, 2)
    give(job, True)
    assert saved_discs(out, picture) == [2]


def test_proposers_hold_up_the_cutout_and_no_question(start, monkeypatch):
    may_end, otsu = threading.Event(), cv2.threshold
    monkeypatch.setattr(cv2, "threshold", lambda *arguments: may_end.wait(20) and otsu(*arguments))
    job = start(method="guided", models=Models(proposers="otsu"))
    assert give(job, True, Command.SAVE).stage is Stage.WAITING
    may_end.set()
    assert simulated_user.settle(job).stage is Stage.REVIEW
    selection = job.selecting.attempt.selection
    waited = selection.scene.resume(selection.log)
    assert waited.decoder.setup.proposing and np.array_equal(selection.mask(), waited.mask())


def test_the_worker_drops_an_answer_to_a_screen_that_has_gone(start):
    worker = Worker(start())
    turn = worker.screen.turn
    for yes in True, False, False:
        worker.give(Answer(yes), turn)
    worker.start()
    worker.stop()
    assert worker._job.selecting.attempt.selection.answers == (Answer(True),)


def test_the_gate_admits_one_press_made_after_the_turn_was_seen():
    gate, turns = Gate(), itertools.count()
    assert not gate.admit(0, 9)
    gate.shown(next(turns), 10)
    assert not gate.admit(9.99, 10.5), "it may have been made before"
    assert not gate.admit(10.01, 10.02), "too soon to have been seen"
    assert gate.admit(10.5, 10.51)
    gate.shown(0, 10.6)
    assert not gate.admit(11, 11.01), "drawing a turn again does not open it again"
    gate.shown(next(turns), 12)
    assert gate.admit(12.5, 12.51)


@pytest.mark.filterwarnings("ignore:.*kept as")
def test_a_notice_from_the_export_wakes_the_job_and_is_shown(start, out):
    job, woken = start(), threading.Event()
    job.wake = woken.set
    (out / "annotations.json").write_text("{ not json", "utf-8")
    answer_for(job, 1)
    give(job, True)
    assert woken.wait(10)
    assert "kept as" in job.screen.notice


def test_the_preview_of_a_half_transparent_object_has_the_saved_colours(start, picture, out):
    with Image.open(picture) as opened:
        opened.putalpha(128)
        opened.save(picture)
    job = start()
    shown = answer_for(job, 1).picture.cutout.pixels
    give(job, True)
    with Image.open(next((out / "cutouts").iterdir())) as saved:
        premultiplied = np.asarray(saved.crop(saved.getbbox()).convert("RGBa"))
    assert np.allclose(shown, premultiplied, atol=1)
