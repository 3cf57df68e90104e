"""The question "Is this your object?" is the screen that saves."""

import numpy as np
import pytest
from PIL import Image

from ellipselex import Scene
from ellipselex.error_model import Answer
from ellipselex.label_priors import rank_labels
from ellipselex.metrics import f1
from ellipselex.store import Store
from ellipselex_ui.simulated import user
from ellipselex_ui.simulated.discs import DISCS, truth
from ellipselex_ui.simulated.user import Hand, choice_in_questions
from ellipselex_ui.workflow.screen import CutoutPicture, Stage

from .ui_support import ONE, TWO, give


def to_offer(workflow, disc):
    """Answer truly until the disc is on offer."""
    while not (isinstance(workflow.screen.picture, CutoutPicture) and truth(workflow.screen.question, DISCS[disc])):
        Hand(0).press(workflow, choice_in_questions(workflow.screen, lambda question: truth(question, DISCS[disc])))
    return workflow.screen


@pytest.mark.parametrize("profile", [TWO, ONE])
def test_a_yes_to_the_offer_saves_exactly_what_was_shown(start, picture, out, profile):
    workflow = start(method="guided", error_rate=0.0, profile=profile)
    give(workflow, *[True] * (workflow.stage is Stage.READY))
    offer = to_offer(workflow, 4)
    assert (offer.words.heading, offer.words.yes) == ("Is this your object?", "Save it")
    assert Hand(0).press(workflow, "yes").stage is Stage.READY
    (saved,) = Store(out).objects(Scene(picture))
    assert np.array_equal(saved.mask(), offer.picture.cutout.patch.mask()) and f1(saved.mask(), DISCS[4]) > 0.9


def test_someone_who_often_errs_is_asked_again_before_it_is_saved(start, picture, out):
    workflow = start(method="guided", error_rate=0.25)
    to_offer(workflow, 1)
    again = give(workflow, True)
    assert again.stage is Stage.ASKING and "Once more" in again.words.heading
    assert not Store(out).objects(Scene(picture))


def test_a_cutout_gets_its_final_edges_while_it_is_on_offer_and_then_its_uses(start, picture, out):
    workflow = start(method="guided", error_rate=0.0, task="cutout", label=None)
    first = to_offer(workflow, 2)
    user.settle(workflow)
    workspace = workflow.task.workspace
    workspace.output.finisher.thread.submit(lambda: None).result()
    finished = user.settle(workflow)
    assert finished.turn == first.turn and len(np.unique(finished.picture.cutout.pixels[..., 3])) > 2
    assert give(workflow, True).stage is Stage.USES
    with Image.open(next((out / "cutouts").iterdir())) as saved:
        premultiplied = np.asarray(saved.crop(saved.getbbox()).convert("RGBa"))
    assert np.allclose(finished.picture.cutout.pixels, premultiplied, atol=1)


def test_a_label_that_cannot_be_guessed_is_asked_after_the_yes_and_can_be_changed_at_once(start, picture, out):
    workflow = start(method="guided", error_rate=0.0, label=None, labels=("coin", "disc"))
    assert "label comes next" in to_offer(workflow, 0).words.hint
    assert give(workflow, True).stage is Stage.LABELS
    Hand(0).choose(workflow, "coin", "Rename it", "disc")
    assert [saved.label for saved in Store(out).objects(Scene(picture))] == ["disc"]


def test_an_offer_that_cannot_be_saved_is_kept_for_another_try(start, picture, out):
    workflow = start(method="guided", error_rate=0.0)
    to_offer(workflow, 3)
    (out / "masks").write_text("in the way")
    screen = give(workflow, True)
    assert screen.stage is Stage.REVIEW and screen.notice.startswith("Not saved")
    (out / "masks").unlink()
    give(workflow, True)
    assert len(Store(out).objects(Scene(picture))) == 1


def test_a_kill_after_the_yes_saves_once(start, picture, out):
    workflow = start(method="guided", error_rate=0.0)
    to_offer(workflow, 5)
    workflow.receive(Answer(True))
    assert start(method="guided", error_rate=0.0).stage is Stage.READY
    assert len(Store(out).objects(Scene(picture))) == 1


def test_the_last_label_is_not_offered_for_something_unlike_it():
    listed, used = ["person", "sky", "tree"], ["person"]
    assert rank_labels(listed, used, {}, present=used)[0].name == "person"
    assert rank_labels(listed, used, {"person": 0.0}, present=used)[-1].name == "person"
