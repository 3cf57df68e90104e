"""The review's logic, on made-up proposals whose chances are known."""

import itertools
import json

import numpy as np
import pytest

from ellipselex import EllipselexError, Scene
from ellipselex.decoders.guided.outlines import Outline
from ellipselex.error_model import Answer, ErrorModel
from ellipselex.geometry import Patch
from ellipselex.review import finishing, pool, review
from ellipselex.review.belief import Belief
from ellipselex.review.proposals import Proposal, Proposals
from ellipselex_simulate.simulation.people import ReviewingPerson

SHAPE = 240, 320


def box(top, left, height=40, width=40):
    return Patch.rectangle((top, left, top + height, left + width), SHAPE)


GRID = [box(10 + 58 * row, 10 + 62 * column) for row in range(4) for column in range(5)]


@pytest.fixture
def proposing(monkeypatch):
    """Makes a scene whose detector proposes these (patch, label, rating)."""

    def make(*proposed):
        proposals = Proposals.of([Proposal(Outline(patch), *rest) for patch, *rest in proposed])
        monkeypatch.setattr(pool, "has_models", lambda scene: True)
        for module in review, finishing:
            monkeypatch.setattr(module, "has_models", lambda scene: False)
        monkeypatch.setattr(pool, "detected_proposals", lambda scene, detector, more: proposals)
        return Scene(np.zeros((*SHAPE, 3), np.uint8))

    return make


def played(going, truths, wrong=0.0, seed=0):
    person, rng = ReviewingPerson(truths), np.random.default_rng(seed)
    for _ in range(300):
        if going.done:
            return [(patch.box, label) for patch, label in going.object_patches]
        before = [(patch.box, label) for patch, label in going.object_patches]
        assert 1 <= len(going.question.objects) <= 6
        going.answer(person.answer(going.question) != (rng.random() < wrong))
        assert [(patch.box, label) for patch, label in going.object_patches][: len(before)] == before
    pytest.fail("the review does not end")


def test_the_belief_is_the_exact_posterior():
    proposals = [Proposal(Outline(GRID[0]), "a", chance=chance) for chance in (0.9, 0.7, 0.5, 0.8)]
    asked = [((0, 1, 2), False), ((1, 3), True), ((0, 2), False)]
    belief, errors = Belief(), ErrorModel(0.1, 0.2)
    for group, yes in asked:
        belief = belief.weighed([proposals[n] for n in group], errors.likelihoods(Answer(yes)))
    states = np.array(list(itertools.product([False, True], repeat=4)))
    weights = np.where(states, [0.9, 0.7, 0.5, 0.8], [0.1, 0.3, 0.5, 0.2]).prod(axis=1)
    for group, yes in asked:
        weights *= np.where(states[:, group].all(axis=1), 0.9 if yes else 0.1, 0.2 if yes else 0.8)
    assert [belief.chance([each]) for each in proposals] == pytest.approx(weights @ states / weights.sum())
    assert belief.without(proposals[:2]).chance(proposals[2:]) == pytest.approx(belief.chance(proposals[2:]))


def test_likely_proposals_are_asked_together_and_a_wrong_one_is_found(proposing):
    going = proposing(*((patch, "cup", 0.97) for patch in GRID)).review(error_rate=0)
    truths = [(patch, "cup") for patch in GRID[1:]]
    assert sorted(played(going, truths)) == [(patch.box, "cup") for patch in GRID[1:]]
    assert len(going.answers) <= 9
    assert going.progress == 1
    with pytest.raises(EllipselexError, match="done"):
        going.answer(True)


@pytest.mark.parametrize("rate", [0.1, None])
def test_wrong_answers_let_few_false_objects_in(proposing, rate):
    chances = np.linspace(0.2, 0.95, len(GRID))
    scene = proposing(*((patch, "cup", chance) for patch, chance in zip(GRID, chances, strict=True)))
    true = found = false = 0
    for seed in range(6):
        real = [
            patch
            for patch, is_real in zip(GRID, np.random.default_rng(seed).random(20) < chances, strict=True)
            if is_real
        ]
        boxes = {each for each, _ in played(scene.review(error_rate=rate), [(p, "cup") for p in real], 0.1, 50 + seed)}
        right = len(boxes & {patch.box for patch in real})
        true, found, false = true + len(real), found + right, false + len(boxes) - right
    assert found > 0.88 * true
    assert false < 0.05 * found


def test_the_error_rate_is_learned(proposing):
    scene, rates = proposing(*((patch, "cup", 0.9) for patch in GRID)), []
    for wrong in 0, 0.25:
        errors = None
        for seed in range(3):
            played(going := scene.review(error_rate=errors), [(patch, "cup") for patch in GRID[2:]], wrong, seed)
            errors = going.error_model
        rates.append(errors.mean_rate)
    assert rates[0] < 0.09 < 0.12 < rates[1]


def test_tiny_objects_far_apart_are_shown_apart(proposing):
    going = proposing(*((box(y, x, 10, 10), "bird", 0.98) for y, x in [(5, 5), (5, 30), (220, 300)])).review(
        error_rate=0
    )
    views = []
    while not going.done:
        views.append((len(going.question.objects), going.question.view))
        going.answer(True)
    assert views == [(2, (0, 0, 120, 160)), (1, (120, 160, 240, 320))]


def test_another_label_and_another_outline_are_tried(proposing):
    whole, half = box(100, 100, 80, 80), box(100, 100, 80, 35)
    scene = proposing((GRID[0], "cat", 0.55), (GRID[0], "dog", 0.4), (half, "bus", 0.6), (whole, "bus", 0.4))
    found = played(scene.review(error_rate=0), [(GRID[0], "dog"), (whole, "bus")])
    assert sorted(found) == [(GRID[0].box, "dog"), (whole.box, "bus")]


def test_copies_and_parts_are_skipped_but_not_another_thing_inside(proposing):
    person, tie = box(20, 20, 150, 80), box(60, 50, 60, 20)
    others = (box(22, 22, 150, 80), "person", 0.8), (box(20, 20, 50, 80), "person", 0.5), (person, "dog", 0.3)
    scene = proposing((person, "person", 0.9), *others, (tie, "tie", 0.7), (GRID[-1], "cup", 0.02))
    for taken, wanted in (None, ["person", "tie"]), ([person.mask()], ["tie"]):
        going = scene.review(error_rate=0, taken=taken)
        while not going.done:
            going.answer(True)
        assert [label for _, label in going.objects] == wanted


@pytest.mark.parametrize(
    ("labels", "wanted"),
    [(["CUP", "zebra"], ["CUP"]), ("Dining_Table", ["Dining_Table"]), (["sofa"], ["sofa"]), ([], []), (["x"], [])],
)
def test_a_list_narrows_the_proposals_and_spells_them(proposing, labels, wanted):
    scene = proposing((GRID[0], "cup", 0.9), (GRID[1], "dining table", 0.9), (GRID[2], "couch", 0.9))
    going = scene.review(labels, error_rate=0)
    while not going.done:
        going.answer(True)
    assert [label for _, label in going.objects] == wanted


def test_an_outline_loses_its_scraps_and_its_neighbours_pixels(proposing):
    rough = Patch.of(box(10, 45).mask() | box(100, 60, 8, 8).mask() | box(60, 45, 20, 40).mask())
    scene = proposing((GRID[0], "cup", 0.95), (rough, "cup", 0.6))
    found = played(scene.review(error_rate=0), [(GRID[0], "cup"), (rough, "cup")])
    assert found == [(GRID[0].box, "cup"), ((10, 45, 80, 85), "cup")]
    first, second = (mask for mask, _ in scene.review(error_rate=0).question.objects)
    assert second[30, 52] and not second[first].any()


def test_a_thorough_review_goes_on_to_unlikely_proposals(proposing):
    scene = proposing((GRID[0], "cup", 0.1))
    assert scene.review().done
    assert not scene.resume_review(review.Review(scene, thorough=True).record).done


def test_cannot_tell_shows_fewer_and_accepts_nothing(proposing):
    going, counts = proposing(*((patch, "cup", 0.999) for patch in GRID[:6])).review(error_rate=0), []
    while not going.done and len(counts) < 40:
        counts.append(len(going.question.objects))
        going.answer(True, 0.5)
    assert counts[:3] == [6, 3, 1]
    assert going.done
    assert not going.objects


def test_a_proposal_is_settled_from_outside(proposing):
    going = proposing((GRID[0], "cat", 0.5), (GRID[0], "dog", 0.3), (GRID[7], "cup", 0.3)).review(error_rate=0)
    first = going.question
    going.settle(label="fox")
    assert [label for _, label in going.question.objects] == ["cup"]
    going.settle(box(68, 134, 50, 44).mask())
    assert [(patch.box, label) for patch, label in going.object_patches] == [
        (GRID[0].box, "fox"),
        ((68, 134, 118, 178), "cup"),
    ]
    assert going.done
    assert going.undo() and going.undo() and not going.undo()
    assert going.question == first
    going.settle()
    assert not going.objects and not going.answers
    assert going.question != first


def test_an_added_object_closes_its_open_copy(proposing):
    going = proposing((GRID[0], "cat", 0.5)).review(error_rate=0.2)
    going.answer(True)
    assert not going.done
    going.add(GRID[0], "fox")
    assert going.done


def test_the_parts_of_an_added_object_are_skipped_in_any_spelling(proposing):
    going = proposing((box(10, 10, 12, 12), "cat", 0.5)).review()
    going.add(GRID[0], "CAT")
    assert going.done


def test_bad_input_is_refused_and_changes_nothing(proposing):
    scene = proposing((GRID[0], "cat", 0.98), (GRID[1], "cat", 0.98))
    going = scene.review()
    record = going.question and going.record
    for call, message in [
        (lambda: going.settle(label="dog"), "single"),
        (lambda: going.answer("no"), "True or False"),
        (lambda: going.add(np.zeros(SHAPE), "dog"), "empty"),
        (lambda: going.add(np.ones((3, 3)), "dog"), "shape"),
        (lambda: going.add(GRID[0], " "), "label"),
        (lambda: scene.review([1, 2]), "label"),
        (lambda: scene.review(error_rate=0.5), "error rate"),
    ]:
        with pytest.raises(EllipselexError, match=message):
            call()
    assert going.record == record


@pytest.mark.parametrize("seed", range(3))
def test_a_record_resumes_at_every_step_even_with_other_proposals(proposing, seed):
    rng = np.random.default_rng(seed)
    proposed = [(patch, "cup", chance) for patch, chance in zip(GRID, rng.uniform(0.4, 1, 20), strict=True)]
    going, states = proposing(*proposed).review(["Cup"], taken=[GRID[3].mask()]), []
    while not going.done and len(states) < 14:
        states.append((going.question, json.dumps(going.record), len(going.objects), going.error_model))
        other = going.fork()
        other.answer(True)
        if rng.random() < 0.15:
            going.add(box(rng.integers(200), rng.integers(280)), "own")
        else:
            going.answer(rng.random() < 0.6, rng.choice([1, 1, 0.8, 0.5]))
    scene = proposing(*proposed[::2])
    last = scene.resume_review(json.loads(states[-1][1]))
    for question, record, count, errors in reversed(states):
        for resumed in scene.resume_review(json.loads(record)), last:
            assert (resumed.question, len(resumed.objects), resumed.error_model) == (question, count, errors)
            assert json.dumps(resumed.record) == record
        last.undo()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "newer"),
        ({"pixels_sha256": "0"}, "another image"),
        ({"proposals": []}, "damaged"),
        ({"proposals": [["!", "cup", 1, 1, [0, 0, 1, 1]]]}, "damaged"),
        ({"steps": [{"answer": [True, 1]}]}, "damaged"),
        ({"steps": None}, "damaged"),
    ],
)
def test_a_damaged_record_is_refused(proposing, change, message):
    scene = proposing((GRID[0], "cup", 0.5))
    going = scene.review()
    going.answer(True)
    with pytest.raises(EllipselexError, match=message):
        scene.resume_review(going.record | change)
