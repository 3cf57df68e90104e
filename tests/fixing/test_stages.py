"""Versions and combining."""

import json

import cv2
import numpy as np
import pytest

from ellipselex import Decoder, EllipselexError, Log, Prompt, Question, Scene
from ellipselex.combining import joined, subtracted
from ellipselex.geometry import Patch
from ellipselex.metrics import f1
from ellipselex_simulate import ExactPerson


@pytest.fixture(scope="module")
def scene(toys):
    return Scene(toys[0])


def settle(selection, truth):
    person = ExactPerson(Patch.of(truth), np.random.default_rng(0), task="cutout")
    while not (selection.done or selection.accepted) and len(selection.answers) < 30:
        selection.answer(person.answer(selection.question))
    return selection


def accept(selection, proposed):
    selection.pose(Question("better", (0, 0, *proposed.shape), mask=selection.mask(), proposed=proposed))
    selection.answer(True)
    return selection


def resumed(selection):
    return selection.scene.resume(Log.loads(selection.log.dumps()))


def same(patches, masks):
    return len(patches) == len(masks) and all(map(np.array_equal, (patch.mask() for patch in patches), masks))


def test_objects_are_added_subtracted_and_inverted(scene, toys):
    disc, bar = toys[1]["disc"], toys[1]["bar"]
    first = settle(scene.select(refine="grabcut", error_rate=0), disc)
    adding = first.then("add")
    assert (adding.stage, adding.answers, first.stage) == ("add", (), "select")
    assert np.array_equal(adding.mask(), first.mask())
    settle(adding, bar)
    assert f1(adding.part(), bar) > 0.95 and f1(adding.mask(), disc | bar) > 0.95
    assert np.array_equal(adding.abandoned().mask(), first.mask())
    left = settle(adding.then("subtract"), disc)
    assert f1(left.mask(), bar) > 0.95 and not left.mask()[disc].any()
    inverse = left.then("invert")
    assert np.array_equal(inverse.mask(), ~left.mask())
    assert same(inverse.versions[-3:], [first.mask(), adding.mask(), left.mask()])
    for selection in (adding, left, inverse):
        again = resumed(selection)
        assert np.array_equal(again.mask(), selection.mask()) and again.log.dumps() == selection.log.dumps()
        assert (again.stage, again.answers, again.question) == (selection.stage, selection.answers, selection.question)


def test_any_version_comes_back_exactly_with_the_later_ones_still_listed(toys):
    full = toys[1]["disc"].repeat(4, axis=0).repeat(4, axis=1)
    full[40:80, 150:250:5] = True  # too fine for the working size
    scene = Scene(toys[0].repeat(4, axis=0).repeat(4, axis=1), max_side=220)
    selection, small, large = scene.fix(full, refine=None), [], []
    for step in ("bar", "dot", "invert", "tee"):
        small.append(selection.mask()), large.append(selection.mask(full_size=True))
        selection = selection.then(step) if step == "invert" else accept(selection, selection.mask() ^ toys[1][step])
    assert np.array_equal(large[0], full) and np.array_equal(large[3], ~large[2])
    assert np.array_equal(selection.mask(full_size=True)[:320, :400], ~full[:320, :400])
    assert same(selection.versions, small)
    for index in range(4):
        back = resumed(resumed(selection).restored(index))
        assert np.array_equal(back.mask(), small[index]) and np.array_equal(back.mask(full_size=True), large[index])
        assert same(back.versions, [*small[:index], *small[index + 1 :], selection.mask()])


def test_a_small_piece_or_hole_that_was_chosen_is_there_at_the_full_size():
    scene, start = Scene(np.zeros((800, 800, 3), np.uint8), max_side=200), np.zeros((200, 200), bool)
    start[20:150, 20:150] = True
    changed = start.copy()
    changed[170:178, 170:178], changed[60:68, 60:68] = True, False
    full = accept(scene.fix(start, refine=None), changed).mask(full_size=True)
    assert full[690:702, 690:702].all() and not full[250:262, 250:262].any()


def test_masks_that_were_shown_of_this_object_are_versions(scene, toys):
    disc, selection = toys[1]["disc"], scene.select(refine=None, error_rate=0.1)
    shown = np.roll(disc, 9, axis=1)
    for area in (shown, toys[1]["tee"]):
        selection.pose(Question("match", (0, 0, *scene.shape), area=area))
        selection.answer(False)
    versions = settle(selection, disc).versions
    assert same(versions[:1], [shown]) and not any(version.mask()[toys[1]["tee"]].all() for version in versions)
    assert np.array_equal(selection.restored(0).mask(), shown)


def test_later_stages_keep_the_options_and_resume_without_the_earlier_ones(scene, toys):
    begun = []

    class Fixed(Decoder):
        def __init__(self, setup):
            begun.append(setup)

        def ask(self, errors):
            return Question("point", (0, 0, 9, 9), point=(1, 1))

        def weigh(self, question, likelihoods):
            return Fixed(None)

        def estimate(self):
            return Prompt(mask=toys[1]["disc"])

    first = scene.select(Fixed, refine=None, error_rate=0.2, taken=[toys[1]["dot"]], task="cutout")
    first.answer(True)
    adding = first.then("add")
    setup = begun[-1]
    assert (setup.task, setup.start, adding.error_model.yes_rate) == ("cutout", None, 0.2)
    assert np.array_equal(setup.taken, [toys[1]["dot"], toys[1]["disc"]])
    assert np.array_equal(setup.within, ~toys[1]["disc"])
    begun.clear()
    scene.resume(Log.loads(adding.log.dumps()), method=Fixed)
    assert len(begun) == 1


def test_the_learned_error_rates_are_carried(scene, toys):
    first = settle(scene.select(refine=None), toys[1]["disc"])
    assert resumed(first.then("fix")).error_model == first.error_model != first.settings.errors


def test_touching_parts_join_with_no_seam_and_a_real_gap_stays():
    left, right, far = np.zeros((3, 200, 300), bool)
    left[50:150, 20:100], right[50:150, 103:180], far[50:150, 120:200] = True, True, True
    left[90:110, 20:60:4] = False
    both = joined(left, right)
    assert both[52:148, 100:103].all() and np.array_equal(both[:, :90], left[:, :90])
    assert np.array_equal(joined(left, far), left | far)


def test_subtracting_leaves_no_sliver_and_nothing_else_goes():
    body, head = np.zeros((2, 200, 300), np.uint8)
    body[50:150, 20:150], body[100, 150:170], body[10:13, 10:13] = 1, 0, 1
    whole = (body | cv2.circle(head.copy(), (180, 100), 42, 1, -1)) > 0
    left = subtracted(whole, cv2.circle(head, (180, 100), 39, 1, -1) > 0)
    assert not left[:, 160:].any() and np.array_equal(left[:, :130], whole[:, :130])


def test_steps_that_cannot_be_taken_say_why(scene, toys):
    fixing = scene.fix(np.ones(scene.shape), refine=None)
    for step, cause in [
        (lambda: fixing.then("invert"), "whole picture"),
        (lambda: fixing.then("merge"), "subtract"),
        (lambda: fixing.restored(0), "no version 0"),
        (lambda: scene.select(refine=None).abandoned(), "no earlier"),
        (lambda: scene.fix(np.zeros(scene.shape)), "empty"),
        (lambda: scene.fix(None), "shape"),
    ]:
        with pytest.raises(EllipselexError, match=cause):
            step()


@pytest.mark.parametrize("field", ["start", "parent"])
def test_a_log_that_names_a_later_version_is_refused(scene, toys, field):
    text = scene.fix(toys[1]["disc"], refine=None).then("invert").log.dumps()
    header, *events = map(json.loads, text.splitlines())
    events = [event | {field: 1} if field in event else event for event in events]
    with pytest.raises(EllipselexError, match="names a version"):
        scene.resume(Log.loads("\n".join(map(json.dumps, [header, *events]))))
