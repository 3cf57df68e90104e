"""Labelling everything in a picture by switch, with the real models."""

import threading

import numpy as np
import pytest
from PIL import Image
from skimage import data

from ellipselex import Ellipse, Models, Scene
from ellipselex.error_model import Answer
from ellipselex.errors import ModelUnavailableError
from ellipselex.geometry import Patch
from ellipselex.label_priors import rank_labels
from ellipselex.store import Store
from ellipselex_devices import Spec
from ellipselex_devices.signals import MENU
from ellipselex_simulate import ExactPerson
from ellipselex_ui.profiles import Profile
from ellipselex_ui.simulated import user
from ellipselex_ui.simulated.user import Hand
from ellipselex_ui.workflow.labelling import sure_label
from ellipselex_ui.workflow.screen import CANNOT_TELL, Command, Cutout, Stage
from ellipselex_ui.workflow.transitions import with_labelling

from .ui_support import answer_for, give, settle


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def start_real(start, picture, coffee, cache):
    Image.fromarray(coffee.image).save(picture)

    def start_real(**settings):
        models = Models(cache_dir=cache)
        workflow = start(method="guided", refine="sam", label=None, models=models, **{"error_rate": 0.0} | settings)
        user.settle(workflow)
        return workflow

    return start_real


def labels_in(out, picture):
    return [saved.label for saved in Store(out).objects(Scene(picture))]


def test_proposals_are_saved_as_they_are_accepted_and_survive_undo_a_failure_and_a_kill(start_real, picture, out):
    workflow = start_real()
    assert workflow.screen.words.heading == "Label everything in this picture?"
    first = give(workflow, True, CANNOT_TELL).question  # which shows fewer at once
    labels = [label for _, label in first.objects]
    assert first.kind == "objects" and set(labels) <= {"cup", "spoon", "dining table"}
    give(workflow, True)
    assert labels_in(out, picture) == labels
    assert give(workflow, Command.MENU, Command.UNDO).question == first and labels_in(out, picture) == []

    (out / "cutouts").rename(out / "moved")
    (out / "cutouts").write_text("in the way")
    assert give(workflow, True).notice.startswith("Not saved")
    (out / "cutouts").unlink()
    workflow.receive(Answer(True))  # and then it is killed, with the saving still to do
    workflow = start_real()
    assert labels_in(out, picture) == labels

    before = give(workflow, False)
    give(workflow, Command.CLOSE)
    workflow = start_real()
    assert (workflow.screen.words, workflow.screen.question) == (before.words, before.question), "after quitting too"

    while workflow.stage is not Stage.READY:
        Hand(0).press(workflow, "no")
    assert workflow.screen.words.heading == "Is anything missing?" and not Store(out).is_finished(Scene(picture))
    assert give(workflow, True).question.kind != "objects"
    Hand(0).choose(workflow, MENU, "Leave this object", "Nothing is missing")
    assert Store(out).is_finished(Scene(picture)) and labels_in(out, picture) == labels


def test_a_list_narrows_the_proposals_and_one_can_be_renamed(start_real, picture, out):
    workflow = start_real(labels=("Cup", "mug"))
    ((mask, label),) = give(workflow, True).question.objects
    assert label == "Cup"
    Hand(0).choose(workflow, MENU, "Rename or fix it", "Another label", "mug")
    (saved,) = Store(out).objects(Scene(picture))
    if workflow.stage is Stage.ASKING:
        give(workflow, Command.UNDO)
    assert labels_in(out, picture) == ["mug"] and (saved.mask() == mask).all()
    assert workflow.stage is not Stage.ASKING or not any(
        (each == mask).all() for each, _ in workflow.screen.question.objects
    )


def test_with_no_proposals_it_asks_what_is_missing_and_records_the_picture_as_finished(start, picture, out):
    workflow = start()
    Hand(0).choose(workflow, MENU, "Leave this object", "Label everything", "Select it")
    answer_for(workflow, 2)
    assert give(workflow, True).words.heading == "Is anything missing?"
    assert len(give(workflow, True).picture.saved) == 1, "the saved object is marked"
    assert Hand(0).choose(workflow, MENU, "Leave this object", "Nothing is missing").stage is Stage.END
    assert Store(out).is_finished(Scene(picture))


def test_the_other_task_does_not_go_on_with_labelling(start):
    Hand(0).choose(start(), MENU, "Leave this object", "Label everything")
    assert start(task="cutout").screen.words.heading == "Cut something out?"


def guesses_for(workflow, y0, x0, y1, x1):
    workspace = workflow.task.workspace
    box = Patch.at(np.ones((y1 - y0, x1 - x0), bool), y0, x0, workspace.image.scene.shape)
    return workspace.guesses(Cutout.of(workspace.image.scene, box))


def test_a_small_object_that_the_detector_missed_is_likely_named_as_others_in_the_picture(start_real):
    workflow = start_real(labels=("zebra", "Cup", "diningtable"))
    small = guesses_for(workflow, 4, 4, 14, 14)
    assert min(small["Cup"], small["diningtable"]) > 10 * small.get("zebra", 0) and sum(small.values()) < 0.7
    assert guesses_for(workflow, 0, 0, 90, 90).get("Cup", 0) < 0.03, "a large one would have been seen"


def test_a_missing_object_is_named_in_its_offer_unless_it_was_turned_down_as_a_proposal(start_real):
    workflow = start_real(labels=("cup",))
    ((cup, _),) = give(workflow, True).question.object_patches
    workspace, state = workflow.task.workspace, workflow.state
    cutout = Cutout.of(workspace.image.scene, cup)
    assert sure_label(cutout, state, workspace) == "cup"
    assert sure_label(cutout, with_labelling(state, passed=(cup.box,)), workspace) is None


def test_an_object_with_ones_own_label_leads_to_proposals_of_its_like_in_the_same_picture(start, picture, out):
    Image.fromarray(data.coins()).save(picture)
    workflow = start(method="guided", refine="sam", label="coin", error_rate=0.0, models=Models(detector=None))
    user.settle(workflow)
    screen = Hand(0).choose(workflow, MENU, "Leave this object", "Label everything", "Select it")
    coin = ExactPerson(Patch.of(Ellipse(52, 155, 0, 23, 1).mask(data.coins().shape)), np.random.default_rng(0))
    while not labels_in(out, picture):
        screen = Hand(0).press(workflow, user.choice_in_questions(screen, coin.answer))
    assert screen.question.kind == "objects" and {label for _, label in screen.question.objects} == {"coin"}
    assert Hand(0).choose(workflow, MENU, "No more proposals").words.heading == "Is anything missing?"


@pytest.mark.filterwarnings("ignore::ellipselex.ModelUnavailableWarning")
def test_the_download_for_a_new_label_shows_its_progress(start_real, picture, out, monkeypatch):
    begun, seen = threading.Event(), threading.Event()

    def download(name, progress):
        progress(name, 30_000_000, 88_000_000)
        begun.set()
        seen.wait(20)
        raise ModelUnavailableError("the network has gone")

    workflow = start_real(labels=("Cup", "mug"))
    monkeypatch.setattr("ellipselex.review.descriptors.model_folder", download)
    give(workflow, True)
    monkeypatch.setattr(user, "settle", lambda workflow, **_: settle(workflow))  # its own would wait for the download
    Hand(0).choose(workflow, MENU, "Rename or fix it", "Another label", "mug")
    assert begun.wait(20) and "30 of 88 MB" in settle(workflow).status
    seen.set()
    monkeypatch.undo()
    user.settle(workflow)
    assert not workflow.screen.status and labels_in(out, picture) == ["mug"]


def test_accepted_proposals_are_saved_before_a_menu_that_comes_unasked(start_real, picture, out):
    workflow = start_real(profile=Profile(input=Spec.parse("keyboard,offer=2")))
    labels = [label for _, label in give(workflow, True, CANNOT_TELL).question.objects]  # fewer, so that some are left
    assert give(workflow, True).stage is Stage.MENU
    Hand(0).choose(workflow, "No more proposals")
    assert labels_in(out, picture) == labels


def test_a_review_that_ends_with_a_near_miss_still_teaches_the_error_rate(start_real):
    workflow = start_real(labels=("cup",), error_rate=None)
    give(workflow, True)
    while workflow.stage is Stage.ASKING:
        give(workflow, False)
    learned = workflow.task.workspace.proposals.review(workflow.state.labelling.record).error_model
    assert learned != workflow.state.errors.questions
    Hand(0).choose(workflow, "Rename or fix it", "Leave this object")
    while workflow.stage is Stage.NEAR_MISS:
        Hand(0).choose(workflow, "Skip it")
    assert workflow.stage is Stage.READY and workflow.state.errors.questions == learned


@pytest.mark.parametrize(
    ("in_use", "listed", "first"), [(["Cup", "cup"], (), "Cup"), (["dining table"], ("diningtable",), "diningtable")]
)
def test_a_guess_holds_among_other_spellings_and_the_lists_comes_first(start_real, in_use, listed, first):
    workflow = start_real(labels=listed or ("cup",))
    patch, _ = give(workflow, True).question.object_patches[0]
    guesses = workflow.task.workspace.proposals.guesses(patch, in_use, listed)
    assert rank_labels(["zebra", *listed], in_use, guesses)[0].name == first
