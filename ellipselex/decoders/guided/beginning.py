"""The belief before any answer: the candidates and their prior, given the task and what is already selected."""

from collections.abc import Iterator

import numpy as np

from ellipselex.arrays import Array
from ellipselex.decoders.base import Setup
from ellipselex.decoders.guided.belief import Belief
from ellipselex.decoders.guided.box_particles import BoxParticles
from ellipselex.decoders.guided.candidates import Candidates, candidates
from ellipselex.decoders.guided.hypotheses import Hypotheses
from ellipselex.decoders.guided.outlines import Outline, Stack, together
from ellipselex.decoders.guided.places import Places
from ellipselex.decoders.guided.prior import candidate_prior, subject_prior
from ellipselex.decoders.guided.probes import Area, Reply, shares_inside
from ellipselex.decoders.guided.proposers import proposed_regions
from ellipselex.decoders.guided.subjects import groups, subject_features
from ellipselex.geometry import Patch
from ellipselex.models.inference import detections
from ellipselex.review.candidates import found_candidates

_CATCH_ALL = {"sam and detector": 0.1, "sam": 0.35, "regions": 0.75}  # its share of the prior
_CATCH_ALL_FOR_SUBJECTS = 0.5  # of that share, as a prominent subject is seldom missed
_NOT_A_SUBJECT = 0.1  # the share of cut-outs that are of any object
_LEAST_UNDETECTED, _SCORE_POWER, _CATCH_ALL_POWER = 0.08, 0.3, 0.3
_OTHER_OBJECTS = 0.5  # how many a picture has that a review would not propose
_MOST_FOUND, _MOST_RESEMBLING = 0.5, 0.75
# What is left of the prior of an object that is already selected, of a part of one or a union with one, of a box
# on one, and of anything outside `Setup.within`.
_TAKEN, _ON_TAKEN, _BOX_ON_TAKEN, _OUTSIDE = 0.02, 0.05, 0.2, 0.02


def first_belief(setup: Setup, rng: np.random.Generator) -> Belief:
    scene, for_subjects = setup.scene, setup.task == "cutout" and setup.within is None
    taken = [Outline(Patch.of(mask)) for mask in setup.taken if mask.any()]
    within = None if setup.within is None else Patch.of(setup.within)
    found = candidates(scene, with_models=setup.refine == "sam")
    if for_subjects:
        outlines, prior = _subjects(setup, found)
        catch_all = _CATCH_ALL[found.generators] * _CATCH_ALL_FOR_SUBJECTS
        prior = prior * (1 - catch_all)
    else:
        outlines, (prior, catch_all) = found.outlines, _objects(found, taken if within is None else [])
    proposed, their_prior = proposed_regions(scene) if setup.proposing else ([], np.zeros(0))
    own = 1 - their_prior.sum()
    outlines, prior = outlines + proposed, np.append(own * prior, their_prior)
    scores = np.pad(found.detection_scores, (0, len(outlines) - len(found.outlines)))
    prior = prior * _plausibility(outlines, scores, taken, within)
    boxes = BoxParticles.begin(_places(setup, for_subjects=for_subjects), own * catch_all, rng, _hints(taken, within))
    total = prior.sum() + np.exp(boxes.log_weights).sum()
    prior, left = prior / total, 1 / total
    for (more, counts), largest_share in _likely_objects(setup):
        counts = counts * _plausibility(more, np.zeros(len(counts)), taken, within)
        share = min(counts.sum() / (counts.sum() + _OTHER_OBJECTS), largest_share)
        prior = np.append(prior * (1 - share), share * counts / (counts.sum() or 1))
        outlines, left = outlines + more, left * (1 - share)
    # All of it adds up to 1, which is the scale on which masks that are found later get their prior.
    return Belief(Hypotheses.begin(outlines, np.log(prior)), boxes.scaled(left))


def _objects(found: Candidates, taken: list[Outline]) -> tuple[Array, float]:
    """The prior of each candidate as an object to label, and the catch-all's.

    Someone who has selected only what the detector knows is unlikely to want a patch of sky next.
    """
    scores, catch_all, count = found.detection_scores, _CATCH_ALL[found.generators], len(found.outlines)
    same = Stack([*found.outlines, *taken]).f1(count, least=0.7)[:, :count] > 0.7 if taken else np.zeros((0, count))
    detected = (same * scores).max(axis=1, initial=0).sum()
    undetected = max(1 - detected / (len(taken) + 0.5), _LEAST_UNDETECTED)
    prior = (1 - catch_all) * candidate_prior(found) * (undetected + (1 - undetected) * scores**_SCORE_POWER)
    return prior, catch_all * undetected**_CATCH_ALL_POWER


def _subjects(setup: Setup, found: Candidates) -> tuple[list[Outline], Array]:
    """The candidates and groups of them, and the prior of each as a cut-out."""

    def compute() -> tuple[list[Outline], Array]:
        if not found.outlines:
            return [], np.zeros(0)
        prior = subject_prior(found.generators, subject_features(setup.scene, found))
        unions, their_prior = groups(found.outlines, prior, setup.scene.shape)
        prior = np.append((1 - _NOT_A_SUBJECT) * prior + _NOT_A_SUBJECT * candidate_prior(found), their_prior)
        return found.outlines + unions, prior / prior.sum()

    return setup.scene.once(("subjects", found.generators), compute)


def _likely_objects(setup: Setup) -> Iterator[tuple[tuple[list[Outline], Array], float]]:
    """A review's proposals, from the detector and then from the examples, and the most of the prior that each gets."""
    if setup.refine == "sam" and setup.task == "label":
        yield found_candidates(setup.scene), _MOST_FOUND
        if setup.examples is not None:
            yield setup.examples.candidates(setup.scene), _MOST_RESEMBLING


def _places(setup: Setup, *, for_subjects: bool) -> Places:
    scene = setup.scene
    if setup.refine != "sam" or not scene.models.detector:
        return Places(scene.shape, np.zeros((0, 4)), np.zeros(0), for_subjects=for_subjects)
    detected = detections(scene, scene.models.detector)
    return Places(scene.shape, detected["boxes"], detected["scores"], for_subjects=for_subjects)


def _plausibility(outlines: list[Outline], scores: Array, taken: list[Outline], within: Patch | None) -> Array:
    """What `taken` and `within` leave of each outline's prior. `scores` are the detector's for the outlines."""
    left, count = np.ones(len(outlines)), len(outlines)
    if count and taken:
        stack = Stack([*outlines, *taken])
        f1 = stack.f1(count, least=0.5)[:, :count].max(axis=0)
        on_taken = _falling(shares_inside(together(taken), stack.samples[:count]), 0.1, 0.5, _ON_TAKEN)
        # What was detected in its own right may well lie on a taken object, as a tie does on a person.
        left *= np.minimum(_falling(f1, 0.5, 0.8, _TAKEN), np.maximum(on_taken, scores**2))
    if count and within is not None:
        left *= _falling(shares_inside(within, Stack(outlines).samples), 0.8, 0.2, _OUTSIDE)
    return left


def _hints(taken: list[Outline], within: Patch | None) -> list[Reply]:
    """The same for the catch-all, as answers to `most`."""
    on_taken = [Reply(Area(together(taken)), _BOX_ON_TAKEN, 1)] if taken else []
    return on_taken if within is None else [*on_taken, Reply(Area(within), 1, _OUTSIDE)]


def _falling(values: Array, start: float, end: float, least: float) -> Array:
    """A factor that falls from 1 to `least` as the values go from `start` to `end`."""
    return least ** np.clip((values - start) / (end - start), 0, 1)
