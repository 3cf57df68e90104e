"""The guided method: it finds candidate objects first, and asks only about those."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import ClassVar, Self

import numpy as np

from ellipselex.decoders.base import Decoder, MethodSpec, Setup
from ellipselex.decoders.guided.beginning import first_belief
from ellipselex.decoders.guided.belief import Prospect, Sample
from ellipselex.decoders.guided.candidates import candidates
from ellipselex.decoders.guided.choice import best_probe, capacity, sorting_of
from ellipselex.decoders.guided.estimate import best_mask
from ellipselex.decoders.guided.growth import Growth
from ellipselex.decoders.guided.matches import Match, Standard
from ellipselex.decoders.guided.offers import Verdicts, allowed_doubt, error_rate, saving
from ellipselex.decoders.guided.outlines import AREA, Outline
from ellipselex.decoders.guided.probes import Probe, Reply, as_question
from ellipselex.decoders.guided.progress import progress
from ellipselex.decoders.guided.stopping import Stopping
from ellipselex.decoders.guided.sweeps import sweep
from ellipselex.decoders.guided.view import view_for
from ellipselex.error_model import ErrorModel, Explanations, Likelihoods
from ellipselex.geometry import Patch
from ellipselex.prompt import Prompt
from ellipselex.questions import Question

_STEADY = 0.8  # the agreement from which the mask is worth showing
_LEAST_AGREEMENT = 0.33  # for an offer
_GAIN_OF_FINISHING = 0.06  # the most presses that offering the finished mask saves over offering the rough one
_NEARLY_SURE = 0.15  # the doubt under which a mask that has had a yes lacks only its confirmation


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
    accepted_earlier: bool = False  # and not refused since

    @classmethod
    def begin(cls, setup: Setup) -> Self:
        rng = _rng(setup, 0)
        growth, belief = Growth(setup), first_belief(setup, rng)
        if setup.start is not None:
            growth, belief = growth.around(Outline(Patch.of(setup.start)), belief)
        sample = Sample(belief, rng)
        return cls(setup, growth, sample, Stopping.begin(setup, sample.expected_f1))

    def ask(self, errors: ErrorModel) -> Question:
        probe = self._next_probe(errors)
        view = view_for(probe, self.sample, self.last.view if self.last else None)
        return as_question(probe, view, self.setup.scene.shape)

    def weigh(self, question: Question, likelihoods: Likelihoods) -> "GuidedDecoder":
        rng = _rng(self.setup, len(self._replies) + 1)
        reply = Reply.to(question, likelihoods, self._standard)
        answered = self.sample.belief.weighed(reply, rng)
        sample, growth, is_verdict = Sample(answered, rng), self.growth, isinstance(reply.probe, Match)
        if not (is_verdict and reply.is_yes):  # after a yes the mask stays, so nothing new is needed
            growth, belief = growth.step(sample, rng)
            sample = sample if belief is answered else Sample(belief, rng)
        stopping = replace(self.stopping, done=True) if self.accepted else self.stopping
        stopping = stopping if reply.is_shrug else stopping.after(sample.expected_f1)
        accepted = (self.accepted or self.accepted_earlier) and not (is_verdict and reply.is_no)
        explained = self.sample.explaining(answered)
        return GuidedDecoder(self.setup, growth, sample, stopping, question, explained, accepted)

    def estimate(self) -> Prompt:
        return Prompt(mask=self._result.mask())

    @property
    def accepted(self) -> bool:
        return self._approved is not None and self._prospect.doubt <= allowed_doubt(error_rate(self._replies))

    @cached_property
    def done(self) -> bool:
        if self._approved is not None and (self.accepted or self._prospect.doubt < _NEARLY_SURE):
            return True
        return self.stopping.done and (self.accepted_earlier or self._may_offer)

    @property
    def progress(self) -> float:
        return 1.0 if self.done else progress(self.sample, confirming=self._approved is not None)

    @property
    def steady(self) -> bool:
        return self.done or self.sample.agreement >= _STEADY

    def sweep(self, question: Question) -> tuple[Question, ...]:
        return sweep(self.sample, question)

    def explanations(self) -> Explanations | None:
        return self.explained

    @property
    def _replies(self) -> tuple[Reply, ...]:
        return self.sample.belief.replies

    @property
    def _standard(self) -> Standard:
        return Standard.of(self.setup, len(self._replies))

    def _next_probe(self, errors: ErrorModel) -> Probe:
        """An offer if that is expected to save most presses, and otherwise the question that teaches most."""
        is_due = self._approved is not None or (self.done and self._may_offer)
        if is_due and not self.accepted and self._offer:
            return self._offer
        rng = _rng(self.setup, len(self._replies), 1)
        probe, sorting = best_probe(self.sample, errors, self.last.kind if self.last else None, rng)
        return self._offer if self._is_worth_offering(sorting, errors) and self._offer else probe

    def _is_worth_offering(self, sorting: float, errors: ErrorModel) -> bool:
        """Whether an offer beats a question that does this much `sorting`. Someone who wants more is not asked."""
        sample, setup = self.sample, self.setup
        if sample.lead is None or setup.effort == "careful" or setup.start is not None or self.accepted_earlier:
            return False
        if sample.agreement < _LEAST_AGREEMENT or self._is_too_soon:
            return False
        lead = sample.outlines[sample.lead]

        def saved(prospect: Prospect) -> float:
            return saving(
                prospect.chance,
                setup.task,
                accepts=prospect.doubt_after_yes(errors) <= allowed_doubt(error_rate(self._replies)),
                forgone=sorting - sorting_of(prospect.chances[sample.drawn], sample, errors),
                bits=capacity(errors.mean_rate),
                expected_f1=sample.expected_f1,
                area=lead.measurements[AREA],
            )

        is_worth_finishing = saved(sample.belief.prospect(Match(lead, self._standard))) > -_GAIN_OF_FINISHING
        return is_worth_finishing and self._may_offer and saved(self._prospect) > 0

    @property
    def _approved(self) -> Match | None:
        """The offer that has just had a yes, if any."""
        last = self._replies[-1] if self._replies else None
        return last.probe if last and last.is_yes and isinstance(last.probe, Match) else None

    @cached_property
    def _result(self) -> Patch:
        if self._approved is not None:
            return self._approved.shown.patch
        if self.setup.start is not None and self.last is None:
            return Patch.of(self.setup.start)
        return best_mask(self.sample, self.setup)

    @cached_property
    def _offer(self) -> Match | None:
        """The question about the finished mask, or None if that is empty."""
        return Match(Outline(self._result), self._standard) if self._result.pixels.size else None

    @cached_property
    def _prospect(self) -> Prospect:
        return self.sample.belief.prospect(self._offer) if self._offer else Prospect(0, 1, 0, np.zeros(0))

    @cached_property
    def _may_offer(self) -> bool:
        if self.accepted or self._is_too_soon or self._offer is None:
            return False
        verdicts = Verdicts.on(self._offer.shown, self._replies)
        return verdicts.allow_object(was_accepted=self.accepted_earlier) and verdicts.allow_mask(self._prospect.chance)

    @cached_property
    def _is_too_soon(self) -> bool:
        """Whether the leading object has only just been offered. Knowing it saves finishing the mask, which is slow."""
        if (lead := self.sample.lead) is None:
            return False
        verdicts = Verdicts.on(self.sample.outlines[lead], self._replies)
        return not verdicts.allow_object(was_accepted=self.accepted_earlier)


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
