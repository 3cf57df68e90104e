"""Fixing a mask's flaws, on a made-up picture with no models and on a photograph with them."""

import numpy as np
import pytest

from ellipselex import EllipselexError, Log, Question, Scene
from ellipselex.decoders.fixing.belief import Belief
from ellipselex.decoders.fixing.belief import Test as FlawTest
from ellipselex.decoders.fixing.grid import Grid
from ellipselex.decoders.fixing.parts import Parts
from ellipselex.decoders.fixing.sources import Origin, Source
from ellipselex.geometry import Patch, window
from ellipselex_simulate import ExactPerson
from ellipselex_simulate.flawed_masks import flaw_area

YS, XS = np.mgrid[:160, :220]
HOLE = np.hypot(YS - 40, XS - 180) < 4  # in the tee


@pytest.fixture(scope="module")
def scene(toys):
    return Scene(toys[0])


def play(selection, truth, most=20, wrong=lambda question: False):
    """Answers until no flaw is left, and checks on the way that only accepted changes are made."""
    person, asked = ExactPerson(Patch.of(truth), np.random.default_rng(0)), []
    while flaw_area(Patch.of(before := selection.mask()), person.truth) and len(asked) < most:
        question = selection.question
        selection.answer(yes := person.answer(question) != wrong(question))
        asked.append((question, yes))
        assert np.array_equal(question.mask, before)
        assert np.array_equal(selection.mask(), question.proposed if question.kind == "better" and yes else before)
        marked = question.area if question.patch else question.proposed ^ before
        assert question not in [each for each, _ in asked[:-1]] or selection.error_model.mean_rate
        assert marked[window(question.view)].sum() == marked.sum() > 0
    return asked


def left(selection, truth):
    return flaw_area(Patch.of(selection.mask()), Patch.of(truth))


def change(question):
    return question.mask_patch.difference(question.proposed_patch)


@pytest.mark.parametrize("flaw", ["hole", "half", "loose piece", "far piece", "several"])
def test_a_flaw_is_fixed_with_no_models(scene, toys, flaw):
    tee, dot = toys[1]["tee"], toys[1]["dot"]
    start, truth = {
        "hole": (tee > HOLE, tee),
        "half": (tee & (YS < 60), tee),
        "loose piece": (tee | dot, tee),
        "far piece": (tee, tee | toys[1]["bar"]),
        "several": (tee & ~HOLE & (YS < 90) | dot, tee),
    }[flaw]
    selection = scene.fix(start, refine="grabcut", error_rate=0)
    play(selection, truth, most=3 if flaw in ("hole", "loose piece") else 20)
    assert not left(selection, truth)


def test_it_is_done_once_the_person_sees_no_more_flaws(scene, toys):
    selection = scene.fix(toys[1]["disc"], refine=None)
    while not selection.done:
        selection.answer(False)
    assert 2 <= len(selection.answers) <= 12 and np.array_equal(selection.mask(), toys[1]["disc"])


def test_a_change_refused_by_mistake_never_comes_back_but_its_place_is_still_fixed(scene, toys):
    tee, refused = toys[1]["tee"], []

    def wrong(question):
        if not refused and question.kind == "better" and change(question).mask()[tee].sum() > 300:
            refused.append(change(question))
            return True
        return False

    selection = scene.fix(tee & (YS < 80), refine=None, error_rate=0.1)
    asked = play(selection, tee, most=30, wrong=wrong)
    assert sum(change(question).iou(refused[0]) > 0.8 for question, _ in asked if question.kind == "better") == 1
    assert left(selection, tee) < 0.03


def test_a_change_accepted_by_mistake_is_taken_back(scene, toys):
    disc, selection = toys[1]["disc"], scene.fix(toys[1]["disc"], refine=None, error_rate=0.1)
    selection.pose(Question("better", (0, 0, *scene.shape), mask=disc, proposed=disc & (XS < 62)))
    selection.answer(True)
    play(selection, disc)
    assert not left(selection, disc)


@pytest.mark.parametrize("yes", [False, True])
def test_what_was_refused_or_taken_away_stays_out_at_a_later_stage(scene, toys, yes):
    whole = toys[1]["tee"]
    cut, hole = whole > HOLE, Patch.of(HOLE)

    def proposes_the_hole(selection):
        for _ in range(8):
            if selection.question.kind == "better" and change(selection.question).iou(hole) > 0.6:
                return True
            selection.answer(False)
        return False

    first = scene.fix(whole if yes else cut, refine=None)
    first.pose(Question("better", (0, 0, *scene.shape), mask=first.mask(), proposed=cut if yes else whole))
    first.answer(yes)
    assert proposes_the_hole(scene.fix(cut, refine=None))
    assert not proposes_the_hole(scene.resume(Log.loads(first.then("fix").log.dumps())))


def test_weak_answers_add_up_before_a_change_is_made(scene, toys):
    selection = scene.fix(toys[1]["tee"] | toys[1]["dot"], refine=None, error_rate=0)
    question = Question("better", (0, 0, *scene.shape), mask=selection.mask(), proposed=toys[1]["tee"])
    selection.pose(question)
    selection.answer(True, confidence=0.7)
    assert selection.question == question and np.array_equal(selection.mask(), question.mask)
    selection.answer(True, confidence=0.7)
    assert np.array_equal(selection.mask(), question.proposed)
    selection.undo(), selection.undo()
    assert np.array_equal(selection.mask(), question.mask)


def test_cant_tell_moves_on_and_changes_nothing(scene, toys):
    selection, asked = scene.fix(toys[1]["tee"] & (YS < 80), refine=None), []
    for _ in range(8):
        asked.append(selection.question)
        selection.answer(True, confidence=0.5)
    assert len(set(asked)) == 8 and not selection.versions


def test_a_sweep_grows_in_one_view_and_any_step_gives_it_again(scene, toys):
    selection = scene.fix(toys[1]["tee"], refine=None)
    while not (steps := selection.decoder.sweep(selection.question)) and not selection.done:
        selection.answer(False)
    assert len(steps) > 1 and len({step.view for step in steps}) == 1
    assert (steps[0].area < steps[1].area).any() and not (steps[0].area > steps[1].area).any()
    assert selection.decoder.sweep(steps[-1]) == steps


@pytest.mark.parametrize("seed", range(6))
def test_any_mask_and_any_answers_give_questions_and_resume(seed):
    rng = np.random.default_rng(seed)
    shape = [(1, 1), (1, 40), (30, 3), (24, 30), (24, 30), (24, 30)][seed]
    mask = rng.random(shape) < [1, 0.5, 0.5, 1, 0, 0.5][seed]
    mask[0, 0] = True
    selection = Scene(rng.integers(0, 256, (*shape, 3), dtype=np.uint8)).fix(mask, refine=None)
    for _ in range(8):
        selection.answer(rng.random() < 0.6, rng.choice([1, 1, 0.7, 0.5]))
        assert selection.mask().any() and 0 <= selection.progress <= 1
    again = selection.scene.resume(Log.loads(selection.log.dumps()))
    assert again.question == selection.question and np.array_equal(again.mask(), selection.mask())


def test_a_question_of_selecting_is_refused(scene, toys):
    selection = scene.fix(toys[1]["tee"], refine=None)
    selection.pose(Question("point", (0, 0, 9, 9), point=(1, 1)))
    with pytest.raises(EllipselexError, match="kind 'point'"):
        selection.answer(True)


def test_the_models_join_after_fixing_has_begun(coffee, cup_rim):
    start = cup_rim & (np.indices(coffee.shape)[1] < 330)
    selection = coffee.fix(start, wait=False, error_rate=0)
    play(selection, cup_rim, most=1)
    mask, question = selection.mask(), selection.question
    assert selection.join_evidence() and selection.question == question and np.array_equal(selection.mask(), mask)
    play(selection, cup_rim, most=10)
    assert left(selection, cup_rim) < 0.2 * flaw_area(Patch.of(start), Patch.of(cup_rim))


def test_sums_over_parts_are_those_over_their_cells(toys):
    grid, rng = Grid(Patch.of(toys[1]["tee"])), np.random.default_rng(0)
    discs = [np.hypot(YS - y, XS - x) < radius for y, x, radius in rng.uniform((0, 0, 9), (160, 220, 70), (20, 3))]
    parts = Parts(grid, [Source(Patch.of(disc), Origin.POINT) for disc in discs])
    cells, values, weights = parts.cells(range(len(parts))), rng.random(grid.shape), rng.random(len(parts))
    assert len(parts) > 20 and np.array_equal((cells & grid.inside).any(axis=(1, 2)), ~parts.is_missing)
    assert parts.sums(values) == pytest.approx((cells * values * grid.areas).sum(axis=(1, 2)))
    assert parts.density(weights) == pytest.approx(np.tensordot(weights, cells, 1), abs=1e-6)


def test_the_belief_is_near_the_exact_posterior():
    prior, rng = np.full(12, 0.08), np.random.default_rng(0)
    tests = [FlawTest(1.0 * (np.arange(12) < end), ratio) for end, ratio in ((8, 9), (4, 9), (2, 1 / 9))]
    flaws = rng.poisson(prior, (200_000, 12))
    weights = np.prod([np.where(flaws @ test.reach > 0, test.ratio, 1) for test in tests], axis=0)
    assert Belief(prior, tests).chances == pytest.approx(weights @ flaws / weights.sum(), abs=0.04)


def test_one_answer_fills_all_pinholes_even_those_smaller_than_a_cell():
    truth = np.zeros((400, 400), bool)
    truth[40:360, 40:360] = True
    start = truth.copy()
    start[101:300:23, 101:300:23] = False
    selection = Scene(np.dstack([truth * np.uint8(200)] * 3)).fix(start, refine=None, error_rate=0)
    while np.array_equal(selection.mask(), start) and len(selection.answers) < 12:
        question = selection.question
        if question.kind == "better":
            selection.answer((question.proposed ^ truth).sum() < (start ^ truth).sum())
        else:
            selection.answer(question.kind == "missing" and question.area[truth > start].any())
    assert np.array_equal(selection.mask(), truth)
