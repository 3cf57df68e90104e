"""How far this person's answers can be believed, from practice, from selections and from menus."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ellipselex.error_model import Answer, ErrorModel, Explanations
from ellipselex_ui.menus.search import mean_rate
from ellipselex_ui.profiles import Practice

_UNKNOWN = 1.1 * mean_rate(ErrorModel.of(None))  # a rate above this rests on answers, and not on the first guess


@dataclass(frozen=True)
class Trust:
    """Menus learn by themselves too: there, what was meant is known in the end, and some methods learn nothing."""

    questions: ErrorModel
    menus: ErrorModel

    @classmethod
    def of(cls, error_rate: float | ErrorModel | None, practice: Practice) -> Self:
        meant = [True] * practice.yes_asked + [False] * practice.no_asked
        right_noes = practice.no_asked - practice.no_wrong
        heard = [False] * practice.yes_wrong + [True] * (practice.yes_asked - practice.yes_wrong + practice.no_wrong)
        answers = [Answer(yes) for yes in [*heard, *[False] * right_noes]]
        errors = _learned(ErrorModel.of(error_rate), answers, meant)
        return cls(errors, errors)

    def in_menus(self, *, scanning: bool) -> ErrorModel:
        """A scan's press gives a selection several answers at once, so what it learns does not hold here."""
        worse = mean_rate(self.menus) > max(mean_rate(self.questions), _UNKNOWN)
        return self.menus if scanning or worse else self.questions

    def after_menu(self, answers: Sequence[Answer], meant: Sequence[bool]) -> Self:
        """The last answer agrees with the option taken whatever the error rate, so it tells nothing."""
        return replace(self, menus=_learned(self.menus, answers[:-1], meant[:-1]))

    def to_json(self) -> dict[str, Any]:
        return {"questions": self.questions.to_json(), "menus": self.menus.to_json()}

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        return cls(ErrorModel.from_json(fields["questions"]), ErrorModel.from_json(fields["menus"]))


def _learned(errors: ErrorModel, answers: Sequence[Answer], meant: Sequence[bool]) -> ErrorModel:
    for answer, yes in zip(answers, meant, strict=True) if errors.learns else ():
        known = Explanations(np.ones(1), np.array([[yes]], dtype=float))
        errors = errors.learned([answer], [errors.likelihoods(answer)], known)
    return errors
