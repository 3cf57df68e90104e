"""Fixing a flaw, combining selections and going back to an earlier version, all by switch."""

import numpy as np
import pytest

from ellipselex import Scene
from ellipselex.geometry import Patch
from ellipselex.metrics import f1
from ellipselex.store import Store
from ellipselex_devices.signals import MENU
from ellipselex_simulate import ExactPerson
from ellipselex_ui.simulated.discs import DISCS
from ellipselex_ui.simulated.user import Hand, choice_in_questions, names_on
from ellipselex_ui.workflow.screen import Command, Stage

from .ui_support import ONE, TWO, give

BITTEN = DISCS[1] & (np.arange(180) < 98)


def answer_as_for(workflow, wanted, hand=None):
    person, hand = ExactPerson(Patch.of(wanted), np.random.default_rng(0)), hand or Hand(0)
    while workflow.stage is Stage.ASKING:
        hand.press(workflow, choice_in_questions(workflow.screen, person.answer))
    return workflow.screen


def saved_masks(out, picture):
    return [saved.mask() for saved in Store(out).objects(Scene(picture))]


@pytest.mark.parametrize("profile", [TWO, ONE])
def test_mend_fixes_a_flaw_and_the_earlier_version_can_be_had_back(start, picture, out, profile):
    Store(out).save_mask(Scene(picture), BITTEN, "coin")
    workflow = start(mend=0, profile=profile, error_rate=0.0)
    assert answer_as_for(workflow, DISCS[1]).stage is Stage.REVIEW
    Hand(0).choose(workflow, "Save it")
    (fixed,) = Store(out).objects(Scene(picture))
    assert fixed.label == "coin" and f1(fixed.mask(), DISCS[1]) > 0.97 > f1(BITTEN, DISCS[1])
    offered = Hand(0).choose(workflow, "Change an object", "An earlier version")
    assert np.array_equal(offered.picture.cutout.patch.mask(), BITTEN)
    Hand(0).choose(workflow, "Version 1")
    assert np.array_equal(saved_masks(out, picture), [BITTEN])


@pytest.mark.parametrize("profile", [TWO, ONE])
def test_objects_are_added_taken_away_and_inverted_with_a_kill_at_each_step(start, picture, out, profile):
    def restarted(before):
        workflow = start(profile=profile)
        assert (workflow.screen.words, workflow.screen.answers) == (before.words, before.answers)
        return workflow

    def shown(screen):
        return screen.picture.cutout.patch.mask()

    workflow = start(profile=profile)
    give(workflow, *[True] * (workflow.stage is Stage.READY))
    answer_as_for(workflow, DISCS[0])
    for option, part, result in [
        ("Add an object", DISCS[5], DISCS[0] | DISCS[5]),
        ("Take one away", DISCS[0], DISCS[5]),
        ("Everything else", None, ~DISCS[5]),
    ]:
        workflow = restarted(Hand(0).choose(workflow, option))
        workflow = restarted(workflow.screen if part is None else answer_as_for(workflow, part))
        assert np.array_equal(shown(workflow.screen), result)
    assert names_on(Hand(0).choose(workflow, "An earlier version"))[:3] == ["Version 3", "Version 2", "Version 1"]
    assert np.array_equal(shown(Hand(0).choose(restarted(workflow.screen), "Version 2")), DISCS[0] | DISCS[5])
    Hand(0).choose(start(profile=profile), "Save it")
    assert np.array_equal(saved_masks(out, picture), [DISCS[0] | DISCS[5]])


def test_a_part_can_be_cancelled_and_a_changed_cutout_is_never_dropped(start):
    workflow = start()
    answer_as_for(workflow, DISCS[0])
    screen = Hand(0).choose(workflow, "Add an object", MENU, "Cancel this part")
    assert np.array_equal(screen.picture.cutout.patch.mask(), DISCS[0])
    screen = Hand(0).choose(workflow, "Leave this object", "Unfinished object")
    assert np.array_equal(screen.picture.cutout.patch.mask(), DISCS[0])


def test_two_objects_as_one_cutout_take_two_presses_of_menus_more_than_each(start, picture, tmp_path):
    presses = {}
    for option, path in {"each": ["Go on", "Another object"], "one": ["Add an object"]}.items():
        workflow, hand = start(tmp_path / option, method="guided", task="cutout", label=None, error_rate=0.0), Hand(0)
        answer_as_for(workflow, DISCS[0], hand)
        hand.choose(workflow, *path)
        if answer_as_for(workflow, DISCS[4], hand).stage is Stage.REVIEW:
            hand.choose(workflow, "Save it")
        assert f1(np.any(saved_masks(tmp_path / option, picture), axis=0), DISCS[0] | DISCS[4]) > 0.9
        presses[option] = hand.presses.total() - hand.presses[Stage.ASKING]
    assert len(saved_masks(tmp_path / "one", picture)) == 1
    assert presses["one"] <= presses["each"] + 2


def test_starting_a_part_again_keeps_the_rest_of_the_cutout(start, picture, out):
    Store(out).save_mask(Scene(picture), DISCS[0])
    workflow = start(mend=0)
    Hand(0).choose(workflow, MENU, "Show the cut-out", "Add an object")
    give(workflow, True)
    Hand(0).choose(workflow, MENU, "Start this part again")
    answer_as_for(workflow, DISCS[4])
    Hand(0).choose(workflow, "Save it")
    assert np.array_equal(saved_masks(out, picture), [DISCS[0] | DISCS[4]])


def test_closing_replaces_no_saved_object_and_keeps_the_change_for_next_time(start, picture, out):
    Store(out).save_mask(Scene(picture), DISCS[0])
    workflow = start(mend=0)
    Hand(0).choose(workflow, MENU, "Show the cut-out", "Everything else")
    assert give(workflow, Command.CLOSE).stage is Stage.CLOSED
    assert np.array_equal(saved_masks(out, picture), [DISCS[0]])
    assert np.array_equal(start().screen.picture.cutout.patch.mask(), ~DISCS[0])


def test_an_object_follows_a_change_of_task(start):
    workflow = start(label=None)
    give(workflow, True)
    screen = Hand(0).choose(workflow, MENU, "Settings", "Task", "Go back")
    assert workflow.task.workspace.selection.settings.task == "cutout" and len(screen.answers) == 1
    assert start(label=None).task.workspace.selection.settings.task == "label"
