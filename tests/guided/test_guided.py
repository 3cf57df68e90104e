"""The guided method with no models, on a made-up picture. tests/models has it with the real ones.

The method draws samples, and rounding differs between processors, so any one run may go another way. Each claim about
how well it does is therefore made of several seeds.
"""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ellipselex import Ellipse, EllipselexError, Log, Models, Scene
from ellipselex.decoders.guided.outlines import Outline, Stack
from ellipselex.decoders.guided.places import Places
from ellipselex.decoders.guided.regions import merged_regions
from ellipselex.geometry import Patch, window
from ellipselex.metrics import f1
from ellipselex_simulate import ExactPerson, ImprecisePerson


@pytest.fixture(scope="module")
def scene(toys):
    return Scene(toys[0])


def selections(scene, count=5, **options):
    return [scene.select(refine="grabcut", seed=seed, **options) for seed in range(count)]


def answer_for(truth, selection, count, *, flips=(), person=ExactPerson, until=None):
    person = person(Patch.of(truth), np.random.default_rng(selection.settings.seed))
    for number in range(count):
        selection.answer(person.answer(selection.question) != (number in flips))
        if until and getattr(selection, until):
            break
    return f1(selection.mask(), truth)


@pytest.mark.parametrize("name", ["disc", "bar", "tee", "dot"])
def test_an_imprecise_person_who_errs_gets_each_thing(scene, toys, name):
    runs = selections(scene)
    scores = [answer_for(toys[1][name], run, 60, flips={2, 9}, person=ImprecisePerson, until="done") for run in runs]
    assert np.median(scores) > 0.87
    assert sum(run.done and run.steady and run.progress == 1 for run in runs) >= 4


def test_what_the_picture_does_not_show_is_reachable(scene):
    unseen = Ellipse(92, 105, 0, 14, 0.7).mask(scene.shape)
    assert np.median([answer_for(unseen, run, 30) for run in selections(scene, 3, error_rate=0)]) > 0.85


@pytest.mark.parametrize("error_rate", [0, None])
def test_a_long_run_of_answers_for_the_wrong_thing_is_recovered_from(scene, toys, error_rate):
    """It usually takes about 60 answers if none was expected to be wrong, and 40 if the rate is learned."""
    misled, needed = [], []
    for run in selections(scene, 3, error_rate=error_rate):
        misled.append(answer_for(toys[1]["disc"], run, 15))
        needed.append(next((count for count in range(5, 150, 5) if answer_for(toys[1]["dot"], run, 5) > 0.85), 150))
    assert np.median(misled) > 0.9 and np.median(needed) <= (90 if error_rate == 0 else 60)


def test_done_survives_a_wrong_answer(scene, toys):
    runs = selections(scene)
    for run in runs:
        answer_for(toys[1]["tee"], run, 60, until="accepted")
    assert np.median([answer_for(toys[1]["tee"], run, 1, flips={0}) for run in runs]) > 0.85
    assert all(run.done for run in runs)


def test_a_shrug_does_not_confirm_and_a_change_of_mind_undoes_done(scene, toys):
    undone = 0
    for run in selections(scene):
        answer_for(toys[1]["disc"], run, 60, until="accepted")
        run.undo()
        run.answer(True, confidence=0.5)
        assert not run.accepted
        answer_for(toys[1]["disc"], run, 60, until="accepted")
        answer_for(toys[1]["tee"], run, 1)
        assert run.done
        while run.done and len(run.answers) < 40:
            answer_for(toys[1]["tee"], run, 1)
        undone += not run.done
    assert undone >= 3


def test_mending_leaves_a_right_thin_mask_alone():
    wire = np.zeros((480, 640), dtype=bool)
    wire[40:440, 40:42], wire[438:440, 40:600] = True, True
    scene = Scene(np.where(wire[..., None], 220, 60).repeat(3, axis=2).astype(np.uint8))
    assert np.median([answer_for(wire, run, 9) for run in selections(scene, 3, start=wire)]) > 0.95


def test_drawn_places_follow_their_density():
    places = Places((100, 200), np.array([[40.0, 50, 50, 62]]), np.ones(1))
    rng, reach = np.random.default_rng(0), np.array([0.05, 0.05, 0.5, 0.5])
    centre = places.of(np.array([[40.0, 50, 50, 62]]))
    drawn = (abs(places.drawn(40_000, rng) - centre) < reach).all(axis=1).mean()
    density = np.exp(places.log_density(centre + rng.uniform(-reach, reach, (40_000, 4)))).mean()
    assert 0.2 < drawn == pytest.approx(density * (2 * reach).prod(), rel=0.05)


def test_careful_asks_more_than_quick(scene, toys):
    quick, careful = (selections(scene, effort=effort) for effort in ("quick", "careful"))
    for run in quick + careful:
        answer_for(toys[1]["bar"], run, 80, until="done")
    more = [len(slow.answers) - len(fast.answers) for fast, slow in zip(quick, careful, strict=True)]
    assert all(run.done for run in careful) and min(more) >= 0 and sum(more) > 0


def test_it_zooms_in_on_a_small_thing_and_shows_what_it_asks(scene, toys):
    runs = selections(scene, error_rate=0)
    for run in runs * 15:
        question = run.question
        shown = question.area if question.point is None else dot_mask(question.point, scene.shape)
        assert shown[window(question.view)].any() and not shown[window(question.view)].all()
        answer_for(toys[1]["dot"], run, 1)
    y0, x0, y1, x1 = np.median([run.question.view for run in runs], axis=0)
    assert x1 - x0 < 140 and y0 < 135 < y1 and x0 < 190 < x1


def dot_mask(point, shape):
    dot = np.zeros(shape, dtype=bool)
    dot[point] = True
    return dot


def test_a_taken_thing_is_unlikely_but_reachable(scene, toys):
    disc = toys[1]["disc"]

    def chance(selection):
        belief = selection.decoder.sample.belief
        return sum(
            w for w, o in zip(belief.weights, belief.masks.outlines, strict=False) if f1(o.patch.mask(), disc) > 0.8
        )

    runs = selections(scene, 3, taken=[disc])
    assert chance(runs[0]) < 0.05 * chance(scene.select(refine="grabcut"))
    assert np.median([answer_for(disc, run, 30) for run in runs]) > 0.9


@pytest.mark.parametrize("fault", ["leg missing", "neighbour taken in"])
def test_a_saved_mask_is_mended(scene, toys, fault):
    tee = toys[1]["tee"]
    start = tee.copy()
    if fault == "leg missing":
        start[70:] = False
    else:
        start[50:85, 170:200] = True
    runs = selections(scene, 3, start=start)
    for run in runs:
        assert np.array_equal(run.mask(), start) and not run.done
        answer_for(tee, run, 8)
    assert np.median([(run.mask() ^ tee).sum() for run in runs]) < 0.5 * (start ^ tee).sum()


def test_cant_tell_brings_another_question(scene):
    for run in selections(scene):
        asked = []
        for _ in range(6):
            assert run.question not in asked
            asked.append(run.question)
            run.answer(True, confidence=0.5)
        assert not run.done


@settings(max_examples=8)
@given(st.lists(st.sampled_from([True, False, True, False, "undo", "mask"]), max_size=16))
def test_undo_masks_and_other_selections_change_nothing(scene, toys, moves):
    selection = scene.select(refine="grabcut")
    for move in moves:
        selection.undo() if move == "undo" else selection.mask() if move == "mask" else selection.answer(move)
    plain = Scene(toys[0]).select(refine="grabcut")
    for answer in selection.answers:
        plain.answer(*answer)
    for other in (plain, scene.resume(Log.loads(selection.log.dumps()))):
        assert (other.question, other.error_model) == (selection.question, selection.error_model)
        assert np.array_equal(other.mask(), selection.mask())


@pytest.mark.parametrize("shape", [(1, 1), (1, 30), (2, 2), (700, 3), (40, 40)])
@pytest.mark.parametrize("refine", ["grabcut", None])
@pytest.mark.filterwarnings("error")
def test_any_answers_on_any_image_leave_a_question_and_a_mask(shape, refine):
    selection = Scene(np.zeros((*shape, 3), dtype=np.uint8)).select(refine=refine, error_rate=0)
    for yes in [True] * 8 + [False] * 8 + [True, False] * 6:
        selection.answer(yes)
        assert selection.mask().shape == shape and selection.mask().any()


def test_the_regions_hold_each_thing(toys):
    patches, lives = merged_regions(toys[0], 100, cell_count=1000)
    best = [max(f1(patch.mask(), truth) for patch in patches) for truth in toys[1].values()]
    assert min(best) > 0.85 and np.mean(best) > 0.94
    assert lives.shape == (100,)


@given(
    st.lists(st.tuples(st.floats(20, 60), st.floats(20, 60), st.floats(0, 3), st.floats(8, 40)), min_size=2, max_size=4)
)
def test_sampled_overlaps_are_close_to_counted_ones(fields):
    masks = [Ellipse(*four, 0.5).mask((80, 80)) for four in fields]
    counted = [[f1(one, other) for other in masks] for one in masks]
    assert Stack([Outline(Patch.of(mask)) for mask in masks]).f1() == pytest.approx(np.array(counted), abs=0.1)


def cells():
    """Sixty faint discs among darker clutter that the method's own regions prefer."""
    rng = np.random.default_rng(0)
    image = np.kron(rng.integers(0, 120, (40, 60, 3)), np.ones((6, 6, 1))).astype(np.uint8)
    discs = [Ellipse(y, x, 0, 5, 1).mask(image.shape[:2]) for y in range(20, 240, 40) for x in range(18, 360, 36)]
    for disc in discs:
        image[disc] = rng.integers(128, 255, (disc.sum(), 1))
    return image, discs


def test_a_segmenters_proposals_save_answers_and_belong_to_the_log():
    image, discs = cells()
    plain, helped = Scene(image), Scene(image, models=Models(proposers="threshold:level=124"))

    def mean_error(scene):
        runs = [scene.select(refine=None, error_rate=0, seed=seed) for seed in range(12)]
        return 1 - np.mean([answer_for(disc, run, 8) for disc, run in zip(discs[::5], runs, strict=True)])

    assert mean_error(helped) < min(0.1, 0.5 * mean_error(plain))
    log = Log.loads(helped.select(refine=None).log.dumps())
    assert helped.resume(log).question == helped.select(refine=None).question
    with pytest.raises(EllipselexError, match=r"other models.*threshold"):
        plain.resume(log)


@pytest.mark.parametrize(
    ("proposer", "options", "cause"),
    [
        ("grabcut", {}, "needs a prompt"),
        ("u-net", {}, "needs weights"),
        ("otsu", {"method": "ellipse-low"}, "only the guided method"),
        ("otsu", {"refine": "otsu"}, "cannot refine"),
        ("otsu", {"refine": "cnn:weights=absent.safetensors"}, "absent.safetensors"),
    ],
)
def test_an_unusable_segmenter_is_refused_before_any_answer(toys, proposer, options, cause):
    with pytest.raises(EllipselexError, match=cause):
        Scene(toys[0], models=Models(proposers=[proposer])).select(**{"refine": None} | options)


def test_a_high_error_rate_is_not_learned_too_low(scene, toys):
    rng, errors, learned = np.random.default_rng(1), None, []
    for seed, truth in enumerate([*toys[1].values()] * 4):
        selection = scene.select(refine=None, error_rate=errors, seed=seed)
        answer_for(truth, selection, 25, flips=rng.permutation(25)[:5])
        errors = selection.error_model
        learned.append((errors.yes_rate + errors.no_rate) / 2)
    assert 0.12 < np.mean(learned[4:]) < 0.26  # a fifth are wrong, and it begins at 0.08
