"""The guided method: it finds candidate objects first, and asks only about those."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar, Self

import numpy as np

from ellipselex.arrays import Array, Mask
from ellipselex.decoders.base import Decoder, MethodSpec, Setup
from ellipselex.decoders.guided.belief import Belief, Sample
from ellipselex.decoders.guided.box_particles import BoxParticles
from ellipselex.decoders.guided.candidates import candidates
from ellipselex.decoders.guided.choice import best_probe
from ellipselex.decoders.guided.estimate import best_mask
from ellipselex.decoders.guided.growth import Growth
from ellipselex.decoders.guided.hypotheses import Hypotheses
from ellipselex.decoders.guided.outlines import Outline, Stack
from ellipselex.decoders.guided.places import Places
from ellipselex.decoders.guided.prior import candidate_prior
from ellipselex.decoders.guided.probes import Reply, as_question
from ellipselex.decoders.guided.proposers import proposed_regions
from ellipselex.decoders.guided.stopping import Stopping
from ellipselex.decoders.guided.sweeps import line_sweep
from ellipselex.decoders.guided.view import view_for
from ellipselex.error_model import ErrorModel, Explanations, Likelihoods
from ellipselex.geometry import Patch
from ellipselex.models.inference import detections
from ellipselex.prompt import Prompt
from ellipselex.questions import Question

_CATCH_ALL = {"sam and detector": 0.1, "sam": 0.35, "regions": 0.75}  # its share of the prior
_TAKEN = 0.02  # what is left of the prior of an object that is already selected
_STEADY = 0.8  # the agreement from which the mask is worth showing


@dataclass(frozen=True, eq=False)
class GuidedDecoder(Decoder):
    refines_itself: ClassVar[bool] = True
    offers_result: ClassVar[bool] = True

    setup: Setup
    growth: Growth
    sample: Sample
    stopping: Stopping
    last: Question | None = None
    explained: Explanations | None = None

    @classmethod
    def begin(cls, setup: Setup) -> Self:
        rng = _rng(setup, 0)
        found = candidates(setup.scene, with_models=setup.refine == "sam")
        proposed, their_prior = proposed_regions(setup.scene) if setup.proposing else ([], np.zeros(0))
        own = 1 - their_prior.sum()
        outlines, catch_all = found.outlines + proposed, own * _CATCH_ALL[found.generators]
        prior = np.append((own - catch_all) * candidate_prior(found), their_prior) * _not_taken(outlines, setup.taken)
        belief = Belief(Hypotheses.begin(outlines, np.log(prior)), BoxParticles.begin(_places(setup), catch_all, rng))
        growth = Growth(setup)
        if setup.start is not None:
            growth, belief = growth.around(Outline(Patch.of(setup.start)), belief)
        sample = Sample(belief, rng)
        return cls(setup, growth, sample, Stopping.begin(setup, sample.expected_f1))

    def ask(self, errors: ErrorModel) -> Question:
        rng = _rng(self.setup, len(self.sample.belief.replies), 1)
        probe = best_probe(self.sample, errors, self.last.kind if self.last else None, rng)
        shape = self.setup.scene.shape
        return as_question(probe, view_for(probe, self.sample, self.last.view if self.last else None), shape)

    def weigh(self, question: Question, likelihoods: Likelihoods) -> "GuidedDecoder":
        rng = _rng(self.setup, len(self.sample.belief.replies) + 1)
        reply = Reply.to(question, likelihoods)
        answered = self.sample.belief.weighed(reply, rng)
        sample = Sample(answered, rng)
        growth, belief = self.growth.step(sample, rng)
        if belief is not answered:
            sample = Sample(belief, rng)
        stopping = self.stopping if reply.is_shrug else self.stopping.after(sample.expected_f1)
        return GuidedDecoder(self.setup, growth, sample, stopping, question, self.sample.explaining(answered))

    def estimate(self) -> Prompt:
        if self.setup.start is not None and self.last is None:
            return Prompt(mask=self.setup.start.copy())
        return Prompt(mask=best_mask(self.sample, self.setup))

    @property
    def done(self) -> bool:
        return self.stopping.done

    @property
    def progress(self) -> float:
        return self.stopping.progress

    @property
    def steady(self) -> bool:
        return self.done or self.sample.agreement >= _STEADY

    def sweep(self, question: Question) -> tuple[Question, ...]:
        return line_sweep(self.sample, question)

    def explanations(self) -> Explanations | None:
        return self.explained


METHOD = MethodSpec(
    GuidedDecoder.begin,
    can_mend=True,
    takes_proposals=True,
    uses_detector=True,
    default_refiner="sam",
    prepare=partial(candidates, with_models=True),
)


def _rng(setup: Setup, answers: int, purpose: int = 0) -> np.random.Generator:
    return np.random.default_rng([setup.seed, answers, purpose])


def _places(setup: Setup) -> Places:
    scene = setup.scene
    if setup.refine != "sam" or not scene.models.detector:
        return Places(scene.shape, np.zeros((0, 4)), np.zeros(0))
    detected = detections(scene, scene.models.detector)
    return Places(scene.shape, detected["boxes"], detected["scores"])


def _not_taken(outlines: list[Outline], taken: tuple[Mask, ...]) -> Array:
    """For each outline, 1 if it is like no taken mask, down to `_TAKEN` if it is one."""
    earlier = [Outline(Patch.of(mask)) for mask in taken if mask.any()]
    if not earlier:
        return np.ones(len(outlines))
    f1 = Stack([*outlines, *earlier]).f1(len(outlines), least=0.5)[:, : len(outlines)].max(axis=0)
    return _TAKEN ** np.clip((f1 - 0.5) / 0.3, 0, 1)
