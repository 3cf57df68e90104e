"""The learned error rates follow a change, and leave a first selection and earlier logs as they were."""

from pathlib import Path

import msgspec
import numpy as np
import pytest

from ellipselex import EllipselexError, ErrorModel, Scene
from ellipselex.error_estimates import ErrorEstimates
from ellipselex.error_model import Answer
from ellipselex.geometry import Patch
from ellipselex.log import Log
from ellipselex_simulate import ExactPerson

LETTERS = (7, 5, 1, 3, 1)
LOG_OF_0_3_0 = Path(__file__).parent / "data" / "log-0.3.0.jsonl"


def as_stored_by_0_3_0(yes_rate, no_rate):
    """A model that is certain of the highest rate, or for 0 of the lowest."""
    belief = np.zeros((8, 8))
    belief[-bool(yes_rate), -bool(no_rate)] = 1
    return {"yes_rate": yes_rate, "no_rate": no_rate, "belief": belief.ravel().tolist()}


def answer(selection, count, rates, chance):
    for _ in range(count):
        yes = selection.question.letters <= LETTERS
        selection.answer(yes != (chance.random() < rates[not yes]))
    return selection


@pytest.fixture(scope="module")
def scene():
    return Scene(np.zeros((100, 100, 3), np.uint8))


@pytest.mark.parametrize(
    ("before", "after", "bounds"),
    [((0.37, 0.37), 0, (0, 0.07)), ((0, 0.37), 0, (0, 0.07)), ((0.37, 0), 0, (0, 0.07)), ((0, 0), 0.25, (0.15, 0.35))],
)
def test_the_rates_follow_a_change_within_40_answers(scene, before, after, bounds):
    learned = []
    for seed in range(15):
        errors = msgspec.convert(as_stored_by_0_3_0(*before), ErrorModel)
        selection = scene.select("ellipse-low", refine=None, error_rate=errors, seed=seed)
        errors = answer(selection, 40, (after, after), np.random.default_rng(seed)).error_model
        learned.append(max(errors.yes_rate, errors.no_rate))
    assert bounds[0] < np.median(learned) < bounds[1]


def test_the_guided_method_recovers_from_a_switch_that_sent_only_yes(toys):
    scene, masks, learned = Scene(toys[0]), list(toys[1].values()), []
    for run in range(9):
        errors, left = msgspec.convert(as_stored_by_0_3_0(0, 0.37), ErrorModel), 40
        while left:
            selection = scene.select(refine=None, error_rate=errors, seed=100 * run + left)
            person = ExactPerson(Patch.of(masks[(run + left) % len(masks)]), np.random.default_rng(0))
            while left and not selection.done:
                selection.answer(person.answer(selection.question))
                left -= 1
            errors = selection.error_model
        learned.append(errors.no_rate)
    assert np.median(learned) < 0.12


@pytest.mark.parametrize("rates", [(0, 0), (0.2, 0.2), (0.25, 0)])
def test_steady_rates_are_learned_and_carried(scene, rates):
    chance, errors, learned = np.random.default_rng(1), None, []
    for seed in range(30):
        selection = scene.select("ellipse-low", refine=None, error_rate=errors, seed=seed)
        errors = answer(selection, 50, rates, chance).error_model
        learned.append((errors.yes_rate, errors.no_rate))
    assert np.mean(learned, axis=0) == pytest.approx(rates, abs=0.09)


def test_a_very_long_first_selection_follows_a_change_too(scene):
    learned = []
    for seed in range(5):
        selection, chance = scene.select("ellipse-low", refine=None, seed=seed), np.random.default_rng(seed)
        learned.append(answer(answer(selection, 150, (0.3, 0.3), chance), 40, (0, 0), chance).error_model.mean_rate)
    assert np.median(learned) < 0.07


def test_a_log_of_0_3_0_resumes_to_the_rates_that_it_had(scene):
    """The figures are those of 0.3.0, for a second selection."""
    errors = scene.resume(Log.load(LOG_OF_0_3_0)).error_model
    assert (errors.yes_rate, errors.no_rate) == pytest.approx((0.174891766, 0.133953792), abs=1e-8)


def test_a_first_selection_learns_as_in_0_3_0_and_a_later_one_resumes_from_its_log(scene):
    first = answer(scene.select("ellipse-low", refine=None), 60, (0.2, 0.2), np.random.default_rng(0))
    assert first.error_model.belief == pytest.approx(Log.load(LOG_OF_0_3_0).settings.errors.belief)
    second = scene.select("ellipse-low", refine=None, error_rate=first.error_model)
    resumed = scene.resume(Log.loads(answer(second, 20, (0, 0), np.random.default_rng(0)).log.dumps()))
    assert (resumed.question, resumed.error_model) == (second.question, second.error_model)


def test_menus_recover_with_the_selections_though_all_their_answers_are_yes(scene):
    stored = as_stored_by_0_3_0(0, 0.37)
    estimates = msgspec.convert({"questions": stored, "menus": stored}, ErrorEstimates).in_new_run()
    for seed in range(2):
        selection = scene.select("ellipse-low", refine=None, error_rate=estimates.questions, seed=seed)
        estimates = estimates.after_selection(answer(selection, 16, (0, 0), np.random.default_rng(0)).error_model)
        estimates = estimates.after_menu([Answer(True)] * 4, [True] * 4)
    assert estimates.menus.no_rate < 0.15 and estimates.menus.mean_rate < 0.09
    assert msgspec.json.decode(msgspec.json.encode(estimates), type=ErrorEstimates) == estimates


@pytest.mark.parametrize(("before", "wrong", "bounds"), [(0.37, [], (0, 0.05)), (0, range(1, 40, 4), (0.18, 0.3))])
def test_menus_follow_a_change_by_themselves(before, wrong, bounds):
    errors = ErrorModel.of(msgspec.convert(as_stored_by_0_3_0(before, before), ErrorModel))
    meant = [number % 3 == 0 for number in range(41)]
    answers = [Answer(yes != (number in wrong)) for number, yes in enumerate(meant)]
    estimates = ErrorEstimates(errors, errors).after_menu(answers, meant)
    assert bounds[0] < estimates.menus.mean_rate < bounds[1]


def test_menus_are_slower_to_believe_good_news_than_bad():
    poor, good = (msgspec.convert(as_stored_by_0_3_0(rate, rate), ErrorModel) for rate in (0.37, 0))
    fall = poor.mean_rate - ErrorEstimates(poor, poor).after_selection(good).menus.mean_rate
    rise = ErrorEstimates(good, good).after_selection(poor).menus.mean_rate - good.mean_rate
    assert 0 < 2 * fall < rise


def test_practice_is_learned_from_but_a_fixed_rate_stays():
    counts = {"yes_asked": 10, "no_asked": 10, "no_wrong": 4}
    learned, fixed = ErrorEstimates.from_practice(None, **counts), ErrorEstimates.from_practice(0.1, **counts)
    assert learned.questions.no_rate > learned.questions.yes_rate > 0.05
    fixed = fixed.in_new_run().after_menu([Answer(False)] * 9, [True] * 9).after_selection(fixed.questions)
    assert fixed.questions == fixed.menus == ErrorModel(0.1, 0.1)


@pytest.mark.parametrize("damage", [{"belief": [1]}, {"belief": [0] * 64}, {"no_rate": "x"}, {"answer_count": []}])
def test_a_damaged_model_is_refused(damage):
    with pytest.raises((EllipselexError, msgspec.ValidationError)):
        msgspec.convert(as_stored_by_0_3_0(0, 0) | damage, ErrorModel)
