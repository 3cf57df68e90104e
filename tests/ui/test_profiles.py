"""Profiles, the first start, and what the window does with their settings."""

import json
import sys
import time
from dataclasses import replace

import numpy as np
import pygame
import pytest

from ellipselex import EllipselexError, uses
from ellipselex_devices import Decision, Listener
from ellipselex_devices.signals import MENU
from ellipselex_simulate import ExactPerson
from ellipselex_ui.profiles import Practice, Profile, Sound
from ellipselex_ui.simulated.discs import write_picture
from ellipselex_ui.simulated.user import Hand
from ellipselex_ui.window import app, sound, speech
from ellipselex_ui.window.controls import Controls
from ellipselex_ui.window.display import SMALLEST, opened_window
from ellipselex_ui.workflow.practice_picture import practice_picture
from ellipselex_ui.workflow.screen import Command, Pressed, Stage

from .ui_support import Unthreaded, answer_for, give, settle

WRITTEN = '[input]\ndevice = "udp:5000"  # the amplifier\nyes = ["left", "l"]\nhold = 0.2\nflip = true\n'


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("[input]\nscan = 0.1", "scan"),
        ("[input]\nhold = true", "hold"),
        ("[input]\nsacn = 2", "sacn"),
        ('[input]\nyes = "a"\nmenu = ["a"]', "menu"),
        ('[input]\ndevice = "telepathy"', "telepathy"),
        ("[display]\ntext_size = 9", "text_size"),
        ("[display]\ntext_size = nan", "text_size"),
        ('[sound]\nspeech = "on"', "speech"),
        ("[practice]\nyes_wrong = 2", "yes_wrong"),
        ("[colours]", "colours"),
        ("speech = true", "speech"),
        ("\n[sound", "line 2"),
        ("version = 2", "newer"),
    ],
)
def test_a_mistake_in_a_profile_is_named_with_its_file(profiles, text, named):
    (profiles / "sam.toml").write_text(text, "utf-8")
    with pytest.raises(EllipselexError, match=rf"sam\.toml.*{named}"):
        Profile.named("sam")


def test_a_profile_reads_as_notepad_saves_it(profiles):
    (profiles / "sam.toml").write_text(WRITTEN, "utf-8-sig", newline="\r\n")
    profile = Profile.named("sam")
    assert profile.input.settings == {"yes": "left+l", "hold": "0.2", "flip": "yes"}
    assert profile.given("udp:5000,wait=3").tuning.hold == 0.2 and profile.given("keyboard").tuning.hold == 0
    (profiles / "sam.toml").write_text(WRITTEN, "utf-16")
    assert Profile.named("SAM").input == profile.input
    (profiles / "sam.toml").write_text(f"{WRITTEN}# Zoë", "cp1252")
    with pytest.raises(EllipselexError, match="UTF-8"):
        Profile.named("sam")


def test_settings_changed_by_switch_are_kept_with_the_assistants_comments(start, profiles):
    (profiles / "sam.toml").write_text(WRITTEN, "utf-8")
    workflow = start(profile=Profile.named("sam"))
    Hand(0).choose(workflow, MENU, "Settings", "Slower", "Display", "Text size", "High contrast", "Go back")
    kept = Profile.named("sam")
    assert (kept.display, kept.tuning) == (workflow.screen.profile.display, workflow.screen.profile.tuning)
    assert (kept.display.text_size, kept.display.high_contrast, kept.tuning.wait) == (1.25, True, 12.5)
    assert "# the amplifier" in kept.path.read_text("utf-8") and workflow.stage is Stage.ASKING


def test_the_next_picture_can_come_by_itself(start, picture):
    write_picture(picture.with_name("b.png"), seed=1)
    workflow = start()
    Hand(0).choose(workflow, "Settings", "Next by itself", "Go back", "Select an object")
    answer_for(workflow, 1)
    screen = give(workflow, True)
    assert screen.caption.endswith("b.png") and "Saved as object 1" in screen.words.hint


def test_a_device_named_for_one_run_does_not_get_into_the_profile(start):
    Hand(0).choose(start(profile=Profile.named("default").given("udp:5000")), MENU, "Settings", "Display", "Tones")
    kept = Profile.named("default")
    assert kept.sound.tones and kept.input.device == "keyboard"


@pytest.mark.parametrize(
    ("keys", "settings"),
    [
        ("aabba", {"yes": "a", "no": "b", "scheme": "two"}),
        ("xaaxbbcc", {"yes": "a", "no": "b", "menu": "c", "scheme": "two"}),
        ("aaaa", {"yes": "a", "scheme": "scan", "scan": "2.5"}),
        ("aaabbb", {"yes": "a", "no": "b", "scheme": "two"}),
    ],
)
def test_switches_are_bound_by_two_presses_each(start, keys, settings):
    workflow = start(profile=Profile.named("new"), first_start=True)
    assert give(workflow, *(Pressed(f"keyboard:{key}") for key in keys)).stage is Stage.TO_PRACTICE
    assert Profile.named("new").input.settings == settings


def test_a_double_click_on_the_window_and_a_nameless_key_lock_no_switch_out(start):
    workflow = start(profile=Profile.named("new"), first_start=True)
    controls = ["keyboard:"] * 2 + ["mouse:left"] * 2 + ["keyboard:"] * 2 + ["keyboard:a"] * 4
    assert give(workflow, *map(Pressed, controls)).stage is Stage.TO_PRACTICE
    assert Profile.named("new").input.settings == {"yes": "a", "scheme": "scan", "scan": "2.5"}


def test_a_scan_can_be_slowed_past_its_timed_period(start):
    workflow = start(profile=Profile.named("new").given("keyboard,scheme=scan,scan=2,respond=4"))
    assert Hand(0).choose(workflow, "Settings", "Slower").profile.tuning.scan == 2.5


def test_a_notice_that_stays_is_spoken_once(start, monkeypatch):
    said = []
    monkeypatch.setattr(speech.Speech, "say", lambda _, text: said.append(text))
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setattr(app, "PICTURE_STAYS", 0)
    workflow = start(profile=Profile(sound=Sound(speech=True)))
    workflow.task.workspace.store.notice = "Look at the file."
    with opened_window(SMALLEST) as window:
        view = app.EventLoop(window, Unthreaded(workflow), Controls(Listener("keyboard")), speech.Speech())
        for _ in range(2):
            view.draw()
            give(workflow, True)
    assert [text.startswith("Look at the file.") for text in said] == [True, False]


def test_news_that_comes_late_is_spoken_and_the_scan_goes_on(start, picture, monkeypatch):
    said = []
    monkeypatch.setattr(speech.Speech, "say", lambda _, text: said.append(text))
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setattr(app, "PICTURE_STAYS", 0)
    monkeypatch.setattr(uses.Result, "copy", lambda _: None)
    workflow = start(profile=Profile(sound=Sound(speech=True)))
    answer_for(workflow, 1)
    turn, workspace = give(workflow, True).turn, workflow.task.workspace
    with opened_window(SMALLEST) as window:
        view = app.EventLoop(window, Unthreaded(workflow), Controls(Listener("keyboard")), speech.Speech())
        view.draw()
        workspace.output.finisher.use(workspace.image.scene, workspace.image.objects[0], "copy")
        assert settle(workflow).turn == turn
        for _ in range(2):
            view.draw()
            view.listen()
    assert said[1:] == ["Copied to the clipboard. Paste it wherever you like."]


def test_the_echo_of_a_bound_switch_is_no_assistants_key(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    with opened_window(SMALLEST):
        controls = Controls(Listener("keyboard,yes=space,no=return"))
        assert [controls.takes(pygame.Event(pygame.KEYDOWN, key=ord(key), mod=0), 0) for key in " 11"] == [1, 1, 0]


def test_the_first_start_can_be_skipped(start):
    assert give(start(profile=Profile.named("new"), first_start=True), Command.QUIT).stage is Stage.ASKING


def test_a_set_up_is_resumed_for_its_own_person_alone(start):
    give(start(profile=Profile.named("new"), first_start=True), *[Pressed("keyboard:a")] * 2)
    assert "NO switch" in start(profile=Profile.named("new"), first_start=True).screen.words.heading
    assert start(profile=Profile.named("other")).stage is Stage.ASKING


def test_the_practices_answers_are_true_and_plain():
    person = ExactPerson(practice_picture().star.patch, np.random.default_rng(0))
    assert all(person.answer(question) == true for question, true in practice_picture().questions)
    assert not any(person.is_close_call(question) for question, _ in practice_picture().questions)


def practise(start, keys, wrong):
    workflow = start(profile=Profile.named("new"), first_start=True)
    give(workflow, *(Pressed(f"keyboard:{key}") for key in keys), True)
    for number, (_, true) in enumerate(practice_picture().questions):
        decision = Decision("yes" if true != (number in wrong) else "no", 0, 0, delay=1.95)
        workflow.receive(decision.answer, decision)
    settle(workflow)
    return workflow, Profile.named("new")


def test_practice_measures_errors_and_pace(start):
    workflow, kept = practise(start, "aaaa", wrong={0, 1, 2, 4})
    assert kept.practice == Practice(yes_asked=8, yes_wrong=1, no_asked=8, no_wrong=3)
    assert (
        kept.tuning.scan == 3
        and workflow.state.errors.questions.no_rate > workflow.state.errors.questions.yes_rate > 0.1
    )


def test_practice_with_swapped_switches_changes_nothing(start):
    workflow, kept = practise(start, "aabba", wrong=range(16))
    assert kept.practice == Practice() and "which switch is which" in workflow.screen.words.hint


def test_speech_gets_any_text_as_text_and_holds_the_scan(start, tmp_path, monkeypatch):
    heard, may_end = tmp_path / "heard", tmp_path / "may end"
    voice = f"""
import json, os, sys, time
open({str(heard)!r}, "w").write(json.dumps(sys.stdin.buffer.read().decode()))
while not os.path.exists({str(may_end)!r}): time.sleep(0.01)
"""
    monkeypatch.setitem(speech._VOICES, sys.platform, [sys.executable, "-c", voice])
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    workflow = start(profile=replace(Profile().given("udp:1,scheme=scan"), sound=Sound(speech=True)))
    workflow.task.workspace.store.notice = "-w x $(touch y) `z`; 'é\" [[a]]"
    with opened_window(SMALLEST) as window:
        listener, speaker = Listener(workflow.screen.profile.input), speech.Speech()
        view = app.EventLoop(window, Unthreaded(workflow), Controls(listener), speaker)
        view.draw()
        view.listen()
        assert listener.filter.phase == "idle"
        may_end.touch()
        while speaker.speaking:
            time.sleep(0.01)
        view.listen()
        assert listener.filter.phase in ("look", "respond")
    assert json.loads(heard.read_text("ascii")) == "-w x $(touch y) `z`; 'é\"   a   What next?"


def test_with_no_voice_speech_says_what_is_missing(monkeypatch):
    monkeypatch.setitem(speech._VOICES, sys.platform, ["no-such-voice"])
    (speaker := speech.Speech()).say("hello")
    assert "no-such-voice" in speaker.trouble and not speaker.speaking


def test_yes_rises_and_no_falls(monkeypatch):
    def pitches(tone):
        return [
            np.abs(np.fft.rfft(half)).argmax() for half in np.split(np.frombuffer(sound.samples_of(tone), np.int16), 2)
        ]

    assert np.diff(pitches("yes")) > 0 > np.diff(pitches("no"))
    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")
    assert sound.play("yes") == ""
