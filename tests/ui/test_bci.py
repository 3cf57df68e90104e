"""Selecting and the copy task under a classifier's answers."""

import csv
import threading

import numpy as np
import pytest

import ellipselex_simulate as lab
from ellipselex.calibration import Calibration
from ellipselex_devices import Decision
from ellipselex_devices.signals import now
from ellipselex_ui.simulated.user import Hand
from ellipselex_ui.study.copy_task import CopyTask
from ellipselex_ui.study.session_files import SessionFiles, Trial, figures_of
from ellipselex_ui.workflow.engine import Workflow
from ellipselex_ui.workflow.options import RunOptions
from ellipselex_ui.workflow.screen import Stage
from ellipselex_ui.workflow.transitions import ANSWERS_BETWEEN_MENUS

from .ui_support import answer_for, give, settle


def classify(workflow, yes, confidence=1.0, score=None):
    decision = Decision("yes" if yes else "no", 0, now(), confidence, score, noisy=True)
    workflow.receive(decision.answer, decision)
    return settle(workflow)


def test_weak_answers_to_a_prompt_add_up(start):
    workflow = start()
    answer_for(workflow, 1)
    assert classify(workflow, False, 0.6).stage is Stage.REVIEW
    assert "sounds like: Save it" in classify(workflow, True, 0.6).words.hint
    assert [classify(workflow, True, 0.75).stage for _ in range(3)] == [Stage.REVIEW, Stage.REVIEW, Stage.READY]


def test_an_assistants_key_is_believed_where_a_poor_classifier_is_asked_again(start):
    workflow = start(error_rate=0.25)
    answer_for(workflow, 1)
    assert [classify(workflow, True).stage for _ in range(3)] == [Stage.REVIEW] * 3
    assert give(workflow, True).stage is Stage.READY


def test_an_input_that_never_rests_is_offered_the_menu_and_a_finger_is_not(start, tmp_path):
    workflow = start(method="ellipse-high")
    stages = [classify(workflow, bool(count % 2)).stage for count in range(ANSWERS_BETWEEN_MENUS)]
    assert stages == [Stage.ASKING] * (ANSWERS_BETWEEN_MENUS - 1) + [Stage.MENU]
    assert len(classify(workflow, True).answers) == ANSWERS_BETWEEN_MENUS and workflow.stage is Stage.ASKING
    workflow = start(tmp_path / "other", method="ellipse-high")
    assert {Hand(0).press(workflow, choice).stage for choice in ["yes", "no"] * 9} == {Stage.ASKING}


def test_a_copy_task_measures_a_classifier_and_calibrates_it(tmp_path):
    sheets, chance = SessionFiles(tmp_path), np.random.default_rng(0)
    options = RunOptions(method="ellipse-high", refine=None, error_rate=0.25)
    task = Workflow(CopyTask(lab.generate(2), options, sheets, most_answers=40))
    right = []
    while task.stage is not Stage.END:
        assert task.screen.target
        if task.stage is Stage.READY:
            twin = lab.ExactPerson(task.screen.target.patch, chance, lexicon=give(task, True).picture.lexicon)
        meant = twin.answer(task.screen.picture.question)
        score = 3 * chance.normal(0.674 if meant else -0.674)
        right.append((score > 0) == meant)
        classify(task, score > 0, 0.8, score)
    assert "calibrated" in sheets.finish()[-1]
    assert Calibration.load(sheets.folder / "calibration.json").slope == pytest.approx(1.348 / 3, rel=0.35)
    *targets, whole = csv.DictReader((sheets.folder / "summary.csv").read_text("utf-8-sig").splitlines())
    assert float(whole["accuracy"]) == pytest.approx(np.mean(right), abs=1e-5)
    assert float(whole["f1"]) == pytest.approx(np.mean([float(row["f1"]) for row in targets]), abs=1e-5)
    assert SessionFiles(tmp_path).folder != sheets.folder


def test_a_copy_task_shows_its_target_while_it_waits_for_the_models(tmp_path, stand_in_for_sam):
    loaded, woken = threading.Event(), threading.Event()
    stand_in_for_sam(encode=lambda scene: loaded.wait(10))
    task = Workflow(CopyTask(lab.generate(1), RunOptions(method="ellipse-low"), SessionFiles(tmp_path), most_answers=5))
    task.task.wake = woken.set
    assert give(task, True).stage is Stage.WAITING and task.screen.target
    loaded.set()
    assert woken.wait(10) and settle(task).stage is Stage.READY
    assert give(task, True).stage is Stage.ASKING


def test_the_bit_rate_is_wolpaws_and_leaves_out_the_assistant():
    trial = Trial(1, "a", "1", 1, "most", True, True, 1.0, None, False, "device", 5.0, 0.5)
    trials = [*[trial] * 3, trial._replace(received=False, close_call=True), trial._replace(by="assistant", f1=0.9)]
    assert figures_of(trials) == pytest.approx((5, 0.75, 1, 0.18872, 20, 2.2647, 0.9), abs=1e-4)
