"""The result of trying one thing on one object."""

import sys
from array import array
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, Self, TypeVar, get_args

from ellipselex.arrays import Mask, Shape
from ellipselex.geometry import Ellipse
from ellipselex.masks import from_rle
from ellipselex.questions import Kind
from ellipselex_simulate.conditions import Label

KINDS: tuple[Kind, ...] = get_args(Kind)
JUDGED_QUESTIONS = 15  # close calls are counted among the first so many

AnyLabel = TypeVar("AnyLabel", bound=tuple[str, ...])


@dataclass(slots=True, kw_only=True)
class ObjectRow(Generic[AnyLabel]):
    """One object under one condition and seed."""

    label: AnyLabel
    seed: int
    image: str
    object: str
    category: str
    area: int  # pixels, at full size
    share: float  # of the image

    @property
    def key(self) -> tuple[int, str, str]:
        """The same for an object and a seed under every condition."""
        return self.seed, self.image, self.object

    def to_json(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @classmethod
    def from_json(cls, content: dict[str, Any], labels: dict[tuple[str, ...], AnyLabel]) -> Self:
        """Stored compactly and with shared labels, as a large run has millions."""
        row = cls(**content)
        row.label = labels[tuple(row.label)]
        row.image, row.object, row.category = map(sys.intern, (row.image, row.object, row.category))
        row._compact()
        return row

    def _compact(self) -> None:
        """Turn JSON's lists into something smaller."""


@dataclass(slots=True, kw_only=True)
class Row(ObjectRow[Label]):
    """One selection. Rows are equal if all but their `microseconds` are."""

    position: int | None  # in its run, from 1, if any condition carries error rates on
    f1: Sequence[float]  # after each of the results' `score_at` counts
    flips: int  # answers of the budget that the channel changed
    done: bool  # whether `Selection.done` ever held
    stopped_at: int  # the answers given when it first did, or all that were given
    stopped_f1: float
    boundary_f: float | None  # of the mask at the budget, if outlines are measured
    specks: int | None
    close_calls: float | None  # their share; None if only `order` was asked
    kinds: Sequence[int]  # how many of the budget's questions were of each of KINDS
    outcome: str | Sequence[float]  # the mask at the budget, as a run-length code or an ellipse
    microseconds: Sequence[float] = field(compare=False)  # the wait for each question; the first holds `select`

    def mask(self, shape: Shape) -> Mask:
        """The mask at the budget, given the image's full size."""
        if isinstance(self.outcome, str):
            return from_rle({"size": list(shape), "counts": self.outcome})
        return Ellipse(*self.outcome).mask(shape)

    def _compact(self) -> None:
        self.f1, self.microseconds, self.kinds = array("d", self.f1), array("f", self.microseconds), tuple(self.kinds)
        if not isinstance(self.outcome, str):
            self.outcome = array("d", self.outcome)
