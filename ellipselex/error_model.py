"""How often a person's answers are wrong, and so how much each answer weighs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np

from ellipselex.arrays import Array
from ellipselex.errors import EllipselexError

# Nothing is ever ruled out, so that a wrong answer can be recovered from even at a stated rate of 0.
_LEAST_RATE = 1e-9

# A learned model is a belief over pairs of these rates: one for a meant yes, one for a meant no.
_RATES = np.array([0.004, 0.02, 0.05, 0.1, 0.15, 0.21, 0.28, 0.38])
_YES_RATES, _NO_RATES = (grid.ravel() for grid in np.meshgrid(_RATES, _RATES, indexing="ij"))
_DRIFT = 0.002  # the chance that a person's rates are new at the next object, so that old habits can be unlearned
_MOST_ANSWERS = 100  # the latest answers of one selection that are learned from


def _first_belief() -> Array:
    """Most people err on about one answer in twelve, and about as often on yes as on no."""
    each = np.array([0.16, 0.18, 0.22, 0.22, 0.11, 0.06, 0.035, 0.015])
    return (0.7 * np.diag(each) + 0.3 * np.outer(each, each)).ravel()


class Answer(NamedTuple):
    yes: bool
    confidence: float = 1.0  # that this, and not its opposite, is what was received

    @property
    def chance_yes(self) -> float:
        return self.confidence if self.yes else 1 - self.confidence


class Likelihoods(NamedTuple):
    """The log-probability of the answer received if the true answer is yes, and if it is no."""

    log_if_yes: float
    log_if_no: float


class Explanations(NamedTuple):
    """Hypotheses that stand for a decoder's belief, with what each says of the K questions answered.

    If they are a sample, draw it before the last answer and weigh it by that answer.
    """

    weights: Array  # (N,), posterior
    chance_yes: Array  # (N, K), that the true answer was yes


@dataclass(frozen=True)
class ErrorModel:
    """`yes_rate` is the chance that a meant yes arrives as no, and `no_rate` the reverse. Immutable."""

    yes_rate: float
    no_rate: float
    belief: tuple[float, ...] | None = None  # over the pairs of rates; None if the rates are fixed

    def __post_init__(self) -> None:
        for rate in (self.yes_rate, self.no_rate):
            if not (isinstance(rate, Real) and 0 <= float(rate) < 0.5):
                raise EllipselexError(f"an error rate must be at least 0 and below 0.5, not {rate!r}")

    @classmethod
    def of(cls, error_rate: "float | ErrorModel | None") -> "ErrorModel":
        """Fixed at a number, carried on from an earlier model, or (None) still to be learned."""
        if error_rate is None:
            return cls._believing(_first_belief())
        return error_rate if isinstance(error_rate, ErrorModel) else cls(error_rate, error_rate)

    @classmethod
    def _believing(cls, weights: Array) -> Self:
        belief = weights / weights.sum()
        return cls(float(belief @ _YES_RATES), float(belief @ _NO_RATES), tuple(belief.tolist()))

    @property
    def learns(self) -> bool:
        return self.belief is not None

    def likelihoods(self, answer: Answer) -> Likelihoods:
        if_yes, if_no = _chances(answer.chance_yes, max(self.yes_rate, _LEAST_RATE), max(self.no_rate, _LEAST_RATE))
        return Likelihoods(math.log(if_yes), math.log(if_no))

    def learned(self, answers: Sequence[Answer], weighed: Sequence[Likelihoods], explanations: Explanations) -> Self:
        """This model after the last of a selection's answers, which the decoder `weighed` to reach its `explanations`.

        Each pair of rates gains by how well it would have foretold that answer from the earlier ones. Counting wrong
        answers in hindsight finds too few, as a decoder makes up hypotheses that fit what it has been told.
        """
        recent = slice(-_MOST_ANSWERS, None)
        truth = explanations.chance_yes[:, recent].T[:, :, None]
        used_if_yes, used_if_no = np.exp(weighed[recent]).T[:, :, None, None]
        used = used_if_no + truth * (used_if_yes - used_if_no)
        received = np.array([answer.chance_yes for answer in answers[recent]])
        if_yes, if_no = _chances(received[:, None, None], _YES_RATES, _NO_RATES)
        chances = if_no + truth * (if_yes - if_no)  # (K, N, pairs)
        earlier = explanations.weights[:, None] * (chances[:-1] / used[:-1]).prod(axis=0) / used[-1]
        foretold = (earlier * chances[-1]).sum(axis=0) / earlier.sum(axis=0)
        drift = _DRIFT if len(answers) == 1 else 0
        return self._believing(((1 - drift) * np.array(self.belief) + drift * _first_belief()) * foretold)

    def to_json(self) -> dict[str, Any]:
        return {"yes_rate": float(self.yes_rate), "no_rate": float(self.no_rate), "belief": self.belief}

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        belief = fields["belief"]
        return cls(fields["yes_rate"], fields["no_rate"], None if belief is None else tuple(belief))

    def __repr__(self) -> str:
        return f"<ErrorModel yes {self.yes_rate:.3f}, no {self.no_rate:.3f}, {'learning' if self.learns else 'fixed'}>"


def checked_answer(yes: object, confidence: float) -> Answer:
    """An answer from a caller. The string "no" would count as true, so only booleans, 0 and 1 pass."""
    if not (isinstance(yes, int | np.bool_ | np.integer) and yes in (0, 1)):
        raise EllipselexError(f"an answer must be True or False, not {yes!r}")
    if not (isinstance(confidence, float | int | np.floating | np.integer) and 0 <= confidence <= 1):
        raise EllipselexError(f"confidence must be between 0 and 1, not {confidence!r}")
    return Answer(bool(yes), float(confidence))


def _chances(received_yes: Any, yes_rate: Any, no_rate: Any) -> tuple[Any, Any]:
    """The probability of what was received, given a true yes and given a true no. Numbers or arrays."""
    return (
        received_yes * (1 - yes_rate) + (1 - received_yes) * yes_rate,
        received_yes * no_rate + (1 - received_yes) * (1 - no_rate),
    )
