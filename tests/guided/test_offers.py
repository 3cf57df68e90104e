"""Offering the finished mask, accepting it, and the priors that make an early offer right."""

from itertools import islice, pairwise

import numpy as np
import pytest

from ellipselex import Ellipse, Log, Prompt, Question, Scene, segment
from ellipselex.decoders.guided.probes import ONE_OF_THESE
from ellipselex.decoders.guided.proposals import sam_proposals
from ellipselex.geometry import Patch, window
from ellipselex.masks import pieces
from ellipselex.metrics import f1
from ellipselex.models.sam import SamEncoding
from ellipselex_simulate import ExactPerson


@pytest.fixture(scope="module")
def scene(toys):
    return Scene(toys[0])


def answering(truth, selection, limit=40, *, refusing=False):
    """Answers rightly until the mask is accepted, and yields each question first."""
    person = ExactPerson(Patch.of(truth), np.random.default_rng(0))
    while not selection.accepted and len(selection.answers) < limit:
        yield (question := selection.question)
        selection.answer(person.answer(question) and not (refusing and question.kind == "match"))


def at_first_offer(truth, selection):
    next(each for each in answering(truth, selection) if each.kind == "match" and f1(each.area, truth) > 0.9)
    return selection


def chance_of(selection, mask):
    belief = selection.decoder.sample.belief
    pairs = zip(belief.weights, belief.masks.outlines, strict=False)
    return sum(weight for weight, outline in pairs if f1(outline.patch.mask(), mask) > 0.85)


@pytest.mark.parametrize(("refine", "task"), [(None, "label"), ("grabcut", "cutout")])
def test_what_is_offered_is_what_is_saved(scene, toys, refine, task):
    selection = scene.select(refine=refine, task=task)
    for question in answering(toys[1]["tee"], selection):
        assert question.kind == "match" or not selection.done
        if question.kind == "match":
            assert np.array_equal(question.area, selection.mask())
            assert question.area[window(question.view)].sum() == question.area.sum()
    for run in (selection, scene.resume(Log.loads(selection.log.dumps()))):
        assert run.accepted and run.done and np.array_equal(run.mask(), question.area)
    assert selection.question.kind != "match"
    assert selection.undo() and not selection.accepted and selection.question is question


def test_the_more_a_person_errs_the_more_yeses_it_takes(scene, toys):
    disc, counts = toys[1]["disc"], []
    for rate in (0, 0.1, 0.25):
        selection = at_first_offer(disc, scene.select(refine=None, error_rate=rate))
        shown, asked = selection.question, list(answering(disc, selection, 80))
        assert selection.accepted and all(question == shown for question in asked)
        counts.append(len(asked))
    assert counts[0] == 1 and counts[1] <= 3 and counts[2] >= 5


def test_a_doubtful_yes_does_not_accept(scene, toys):
    selection = at_first_offer(toys[1]["disc"], scene.select(refine=None, error_rate=0))
    selection.answer(True, confidence=0.7)
    assert not selection.accepted and selection.question.kind == "match"


def test_a_yes_to_a_mask_of_ones_own_accepts_that_mask(scene, toys):
    """Logs of 0.3.0 hold such questions, about masks that were never finished."""
    ragged = toys[1]["disc"].copy()
    selection = at_first_offer(ragged, scene.select(refine=None, error_rate=0))
    ragged[45, 50] = False
    selection.pose(Question("match", (0, 0, *scene.shape), area=ragged))
    selection.answer(True)
    assert selection.accepted and np.array_equal(selection.mask(), ragged)


def test_a_refused_mask_stays_away_and_yet_a_result_comes(scene, toys):
    selection, offers = scene.select(refine=None, error_rate=0), []
    for number, question in enumerate(answering(toys[1]["bar"], selection, 45, refusing=True)):
        if question.kind == "match" and f1(question.area, toys[1]["bar"]) > 0.8:
            assert all(number - earlier > (7 if f1(area, question.area) > 0.99 else 2) for earlier, area in offers)
            offers.append((number, question.area))
    assert 3 <= len(offers) <= 9


def test_a_no_that_was_a_slip_costs_a_few_answers(scene, toys):
    costs = []
    for seed in range(3):
        selection = at_first_offer(toys[1]["disc"], scene.select(refine=None, error_rate=0.1, seed=seed))
        selection.answer(False)
        assert not selection.done and selection.question.kind != "match"
        costs.append(len(list(answering(toys[1]["disc"], selection, 60))))
    assert np.median(costs) <= 12


def test_progress_follows_the_answers_that_are_left(scene, toys):
    errors = []
    for truth in toys[1].values():
        selection = scene.select(refine=None)
        bars = [selection.progress for _ in answering(truth, selection)]
        errors.append(np.abs(bars - np.arange(len(bars)) / len(bars)).mean())
        assert bars[0] == 0 and sum(bar > 0.85 for bar in bars) <= 3
    assert np.mean(errors) < 0.17


@pytest.fixture(scope="module")
def cups(coffee):
    """Four copies of a cup side by side, as the real models see them, and their masks."""
    image = coffee.image[::2, 130:470:2]
    scene = Scene(np.tile(image, (2, 2, 1)))
    height, width = image.shape[:2]
    boxes = [(9 + y, 21 + x, 152 + y, 141 + x) for y in (0, height) for x in (0, width)]
    return scene, [segment(scene, "sam", prompt=Prompt(box=box)) > 0 for box in boxes]


def test_a_few_rivals_are_asked_about_as_whole_objects(cups):
    scene, masks = cups
    runs = [scene.select(error_rate=0, seed=seed) for seed in range(6)]
    asked = [(run, each) for run in runs if (each := run.question).text == ONE_OF_THESE]
    assert asked
    run, question = asked[0]
    covered = [question.area[mask].mean() for mask in masks]
    assert question.kind == "most" and all(share < 0.1 or share > 0.8 for share in covered)
    assert (pieces(question.area)[1] > 500).sum() in (2, 3, 4)
    steps = run.decoder.sweep(question)
    assert len(steps) > 1 and all(run.decoder.sweep(step) == steps for step in steps)
    assert all((one.area <= other.area).all() for one, other in pairwise(steps))


def test_sam_proposes_only_once_for_a_picture(cups, monkeypatch):
    scene = cups[0]
    first, _ = sam_proposals(scene)
    monkeypatch.delattr(SamEncoding, "decode")
    assert [patch.box for patch in sam_proposals(scene)[0]] == [patch.box for patch in first]


def test_the_prior_goes_to_what_is_left(cups):
    scene, masks = cups
    fresh, last = scene.select(), scene.select(taken=masks[:3])
    assert chance_of(last, masks[3]) > 1.5 * chance_of(fresh, masks[3])
    assert all(chance_of(last, mask) < 0.1 * chance_of(fresh, mask) for mask in masks[:3])


def test_parts_of_what_is_taken_are_unlikely(scene, toys):
    disc, around = toys[1]["disc"], Ellipse(45, 50, 0, 50, 1).mask(scene.shape)
    assert chance_of(scene.select(refine=None, taken=[around]), disc) < 0.1 * chance_of(scene.select(refine=None), disc)


def test_a_cutout_is_likely_a_large_subject_or_a_group(scene, toys):
    cutout, label = (scene.select(refine=None, task=task) for task in ("cutout", "label"))
    things = toys[1]
    assert chance_of(cutout, things["tee"]) > 2 * chance_of(label, things["tee"])
    assert chance_of(cutout, things["dot"]) < chance_of(label, things["dot"])
    assert chance_of(cutout, things["tee"] | things["disc"]) > 0.005


@pytest.fixture(scope="module")
def twins():
    """Two like discs, and their masks."""
    discs = [Ellipse(60, x, 0, 40, 1).mask((120, 240)) for x in (60, 180)]
    return Scene(np.where((discs[0] | discs[1])[..., None], 220, 40).repeat(3, axis=2).astype(np.uint8)), discs


def test_a_person_who_errs_is_not_offered_one_of_two_equal_rivals(twins):
    scene, discs = twins
    for seed, disc in enumerate(discs * 2):
        asked = answering(disc, scene.select(refine=None, task="cutout", error_rate=0.1, seed=seed))
        assert all(f1(each.area, disc) > 0.5 for each in asked if each.kind == "match")


def test_a_small_object_that_is_refused_soon_comes_again(scene, toys):
    """No question can mend its outline much, so the person must not have to answer many before they can settle."""
    gaps, dot = [], toys[1]["dot"]
    for seed in range(3):
        asked = answering(dot, scene.select(refine=None, error_rate=0.1, seed=seed), refusing=True)
        offers = (number for number, each in enumerate(asked) if each.kind == "match" and f1(each.area, dot) > 0.5)
        first, _, third = islice(offers, 3)
        gaps.append(third - first)
    assert np.median(gaps) <= 10


def test_cant_tell_to_an_offer_makes_it_rarer(scene, toys):
    selection, kinds = at_first_offer(toys[1]["disc"], scene.select(refine=None, error_rate=0)), []
    person = ExactPerson(Patch.of(toys[1]["disc"]), np.random.default_rng(0))
    for _ in range(30):
        kinds.append((question := selection.question).kind)
        selection.answer(person.answer(question), confidence=0.5 if question.kind == "match" else 1)
    assert 2 <= kinds.count("match") <= 6


def test_someone_whom_no_mask_pleases_is_not_taken_to_err(scene, toys):
    errors = None
    for truth in toys[1].values():
        selection = scene.select(refine=None, task="cutout", error_rate=errors)
        assert sum(each.kind == "match" for each in answering(truth, selection, 20, refusing=True)) >= 2
        errors = selection.error_model
    assert errors.mean_rate < 0.12
