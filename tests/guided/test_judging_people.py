"""The simulated people who judge a result."""

import numpy as np
import pytest

from ellipselex import Question
from ellipselex.geometry import Patch
from ellipselex_simulate import ExactPerson, ImprecisePerson, ReviewingPerson, flaws

VIEW = (0, 0, 300, 300)


def block(*box):
    return Patch.rectangle(box, VIEW[2:]).mask()


TRUTH = block(50, 50, 250, 250)


def person(kind=ExactPerson, seed=0):
    return kind(Patch.of(TRUTH), np.random.default_rng(seed), task="cutout")


@pytest.mark.parametrize("seed", range(4))
def test_a_cutout_needs_an_iou_of_85_percent(seed):
    shown = [Question("match", VIEW, area=block(50, 50, 250, right)) for right in (219, 221)]
    assert [person(seed=seed).answer(question) for question in shown] == [False, True]


def test_a_flaw_is_thick_and_large_enough_to_notice():
    fringe, pinhole, gap = block(50, 50, 54, 250), block(99, 99, 109, 109), block(200, 50, 250, 99)
    missing, extra = flaws(Patch.of((fringe | pinhole | gap) < TRUTH), Patch.of(TRUTH))
    assert [flaw.box for flaw in missing] == [(200, 50, 250, 99)] and not extra
    assert [len(found) for found in flaws(Patch.of(block(0, 0, 0, 0)), Patch.of(TRUTH))] == [1, 0]


@pytest.mark.parametrize("kind", [ExactPerson, ImprecisePerson])
def test_a_third_of_a_flaw_must_lie_in_the_area(kind):
    mask = block(50, 50, 190, 280)

    def says(asked, *box):
        return person(kind).answer(Question(asked, VIEW, mask=mask, area=block(*box)))

    assert says("missing", 0, 0, 300, 120) and not says("missing", 0, 0, 300, 110)
    assert says("extra", 0, 240, 300, 300) and not says("extra", 0, 0, 300, 240)


def test_better_means_fewer_wrong_pixels():
    old, new = block(50, 50, 250, 200), block(50, 50, 250, 290)
    pairs = (old, new), (new, old), (old, old)
    assert [person().answer(Question("better", VIEW, mask=a, proposed=b)) for a, b in pairs] == [True, False, False]


def test_all_objects_shown_must_be_different_true_ones_with_their_labels():
    cat, dog = block(0, 0, 100, 100), block(200, 200, 300, 300)

    def says(*shown, known=((cat, "cat"), (dog, "dog"))):
        reviewer = ReviewingPerson([(Patch.of(mask), label) for mask, label in known])
        return reviewer.answer(Question("objects", VIEW, objects=shown))

    assert says((dog, "dog"), (block(0, 0, 100, 55), "cat"))
    assert not says((dog, "dog"), (block(0, 0, 100, 53), "cat"))
    assert not says((dog, "cat")) and not says((dog, "dog"), (dog, "dog")) and not says((dog, "dog"), known=())
