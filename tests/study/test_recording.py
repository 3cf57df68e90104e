"""A copy task, driven as the window drives it but on a made-up clock."""

import csv
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ellipselex_simulate as lab
from ellipselex.error_model import Answer
from ellipselex_devices.fake_classifier import FakeClassifier
from ellipselex_devices.filtering import Filter
from ellipselex_devices.signals import Decision, PhaseChange, Signal
from ellipselex_devices.tuning import Tuning
from ellipselex_ui.study.copy_task import CopyTask
from ellipselex_ui.study.session_files import SessionFiles, SessionSettings, read_session
from ellipselex_ui.study.timeline import Timeline
from ellipselex_ui.workflow.engine import Workflow
from ellipselex_ui.workflow.options import RunOptions
from ellipselex_ui.workflow.screen import Command, Stage

SHAPES = lab.generate(1)


class Session:
    def __init__(self, folder, **tuning):
        self.filter, self.time, self.paused = Filter(Tuning(**tuning), {"y": "yes", "n": "no"}), 1000.0, False
        self.timeline = Timeline(self.filter)
        self.files = SessionFiles(folder, lambda: SessionSettings(participant="P", **self.timeline.timings()))
        options = RunOptions(method="ellipse-low", refine=None)
        self.workflow = Workflow(CopyTask(SHAPES, options, self.files, most_answers=99, timeline=self.timeline))
        self.show()
        self.press(True)
        self.began = self.time

    def show(self):
        self.workflow.finish_effects()
        screen = self.workflow.screen
        is_asking = screen.stage is Stage.ASKING
        marker = f"question {len(screen.answers) + 1} order" if is_asking else f"screen {screen.stage.name.lower()}"
        self.timeline.send(marker, self.time)
        self.filter.ask(self.time, lead=0.1)
        self.wait(0)

    def wait(self, seconds):
        self.time += seconds
        self.filter.advance(self.time)
        events = self.filter.take()
        for event in (event for event in events if isinstance(event, PhaseChange)):
            if self.paused != (event.phase == "pause"):
                self.paused = not self.paused
                self.timeline.send("pause" if self.paused else "resume", event.time)
            if event.phase in ("look", "respond", "rest"):
                self.timeline.send(event.phase, event.time)
        for decision in (event for event in events if isinstance(event, Decision)):
            self.give(decision.answer, decision)
        while self.workflow.has_work:
            self.workflow.work()

    def give(self, answer, decision=None):
        self.workflow.receive(answer, decision)
        self.timeline.send("answer", self.time)
        self.show()

    def until(self, *phases):
        while self.filter.phase not in phases:
            self.wait(self.filter.deadline - self.time)

    def press(self, yes=None):
        """The intended answer by default, half a second into the respond period."""
        if self.paused:
            self.filter.feed(Signal("token", self.time, "y"))
            self.wait(0)
        self.until("respond")
        self.wait(0.5)
        yes = self.timeline.questions[len(self.workflow.screen.answers) + 1].intended if yes is None else yes
        self.filter.feed(Signal("token", self.time, "y" if yes else "n"))
        self.wait(0)

    def miss(self):
        if self.paused:
            self.wait(4)
        else:
            self.until("respond")
            self.until("rest", "look", "pause")

    def lose_device(self, seconds):
        self.filter.feed(Signal("lost", self.time, "it has gone"))
        self.wait(seconds)
        self.filter.feed(Signal("found", self.time))
        self.wait(0)

    def read(self, name):
        return list(csv.DictReader((self.files.folder / name).read_text("utf-8-sig").splitlines()))


def test_missed_trials_and_pauses_get_rows_and_are_named_beside_the_bit_rate(tmp_path):
    session = Session(tmp_path, look=0.5, respond=2, idle=2)
    for step in (session.press, session.miss, session.miss, session.miss, session.press):
        step()
    rows = session.read("trials.csv")
    assert [(row["outcome"], row["answer"], float(row["duration"])) for row in rows] == [
        ("answered", "1", 1),
        *[("missed", "2", 2.5)] * 2,
        ("paused", "2", 4),
        ("answered", "2", 1),
    ]
    assert [row["trial"] for row in rows] == ["1", "2", "3", "", "4"] and "no answer" in rows[3]["reason"]
    assert float(rows[0]["start_time"]) == pytest.approx(session.began + session.timeline.offset, abs=1e-6)
    assert session.read("answers.csv") == [rows[0], rows[4]] and rows[4]["seconds"] == "10"
    assert session.files.headline().startswith(
        "100% of 2 answers right, 2 of 4 trials missed, 1 pause (4 s), 10.9 bits a minute (60.0 without the gaps)"
    )
    recorded = json.loads((session.files.folder / "session.json").read_bytes())
    assert recorded["periods"] == {"look": 0.5, "respond": 2, "rest": 0} and rows[0]["participant"] == "P"


def test_a_trial_with_no_time_limit_or_one_that_is_skipped_is_not_missed(tmp_path):
    session = Session(tmp_path, rest=0.5)
    session.wait(30)
    session.lose_device(5)
    session.press()
    assert [(row["outcome"], row["duration"]) for row in session.read("trials.csv")] == [
        ("paused", "5"),
        ("answered", "30.6"),
    ]
    session = Session(tmp_path, respond=2)
    session.until("respond")
    session.workflow.receive(Command.NEXT)
    session.show()
    session.wait(20)  # at the next target's first screen, whose own rounds and pause do not count
    assert session.files.finish() == []


def test_a_session_with_no_answer_keeps_its_missed_trials(tmp_path):
    session = Session(tmp_path, respond=1, idle=0)
    session.wait(3.5)
    assert session.files.finish()[0] == "No answer came from the device: 3 of 3 trials missed."


def test_an_assistant_who_answers_in_a_pause_does_not_hide_a_missed_trial(tmp_path):
    session = Session(tmp_path, respond=1, idle=1)
    session.wait(5)
    session.give(Answer(True))
    rows = [(row["outcome"], row["by"]) for row in session.read("trials.csv")]
    assert sorted(rows) == [("answered", "assistant"), ("missed", ""), ("paused", "")]


@settings(max_examples=12)
@given(steps=st.lists(st.sampled_from(["press", "miss", "lose"]), max_size=8), rest=st.sampled_from([0, 0.25]))
def test_the_rows_account_for_every_second_and_read_back(tmp_path_factory, steps, rest):
    session = Session(tmp_path_factory.mktemp("study"), look=0.5, respond=2, rest=rest, idle=2)
    for step in [*steps, "press"]:
        session.lose_device(3) if step == "lose" else getattr(session, step)()
    rows = read_session(session.files.folder).rows
    assert sum(row.duration for row in rows) == pytest.approx(session.time - session.began)
    assert sum(row.outcome == "answered" for row in rows) == steps.count("press") + 1
    assert all(row.start_time <= (row.respond_time or row.start_time) <= row.end_time for row in rows)


def test_the_fake_classifier_errs_and_misses_as_often_as_it_is_told():
    classifier, right = FakeClassifier(accuracy=0.8, miss=0.25, delay=0.5, seed=0), []
    for number in range(4000):
        classifier.hear(f"trial {number} target 1 intended {'yes' if number % 2 else 'no'}", 0)
        classifier.hear("respond", 1)
        if classifier.due == 1.5:
            right.append((classifier.score() > 0) == number % 2)
    assert (sum(right) / len(right), len(right) / 4000) == pytest.approx((0.8, 0.75), abs=0.03)
    assert classifier.counts == {"right": sum(right), "wrong": right.count(False), "missed": 4000 - len(right)}
    classifier.hear("screen ready", 2)
    classifier.hear("respond", 3)
    assert classifier.score() > 0
