"""The results of `evaluate`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import Annotated, NamedTuple

from msgspec import Meta

from ellipselex.arrays import Mask, Shape
from ellipselex.run_lengths import from_rle
from ellipselex_simulate.evaluation.interaction import Action, Interaction
from ellipselex_simulate.evaluation.person import Aim, Start
from ellipselex_simulate.journal import CommonSettings, Journal
from ellipselex_simulate.rows import ObjectRow


class EvaluationLabel(NamedTuple):
    """A condition as text, as the rows carry it."""

    method: str
    protocol: str
    degradation: str


class ScoredMask(NamedTuple):
    """A mask at the image's full size, and its scores."""

    iou: float
    boundary_f: float
    area: int  # of its scored pixels
    counts: str  # its run-length code

    @property
    def f1(self) -> float:
        return 2 * self.iou / (1 + self.iou)

    def mask(self, shape: Shape) -> Mask:
        return from_rle({"size": list(shape), "counts": self.counts})


@dataclass(slots=True, kw_only=True)
class EvaluationRow(ObjectRow[EvaluationLabel]):
    """The result of marking and correcting one object. Comparing rows ignores their timings."""

    initial: ScoredMask  # the first mask
    refined: ScoredMask  # the one at which the person stopped
    iou: Sequence[float]  # after 0, 1, 2 ... clicks, up to the last that was given
    actions: dict[Action, int]
    refusal: str | None  # the method's first message, if it refused the image or some marks
    first_seconds: float | None = field(compare=False)  # to the method's first result on this image
    redraw_seconds: Sequence[float] = field(compare=False)  # for each correction that ran it again

    @property
    def clicks(self) -> int:
        return len(self.iou) - 1

    @property
    def gain(self) -> float:
        return self.refined.iou - self.initial.iou

    @property
    def best_iou(self) -> float:
        return max(self.iou)

    @property
    def expansion_factor(self) -> float | None:
        """The refined mask's area over the initial one's. None if that is empty."""
        return self.refined.area / self.initial.area if self.initial.area else None

    @property
    def area_ratio(self) -> float:
        """The initial mask's area over the true object's."""
        return self.initial.area / self.area

    def clicks_to(self, level: float) -> int | None:
        """The clicks until the IoU was first at this level, or None if it never was."""
        return next((clicks for clicks, score in enumerate(self.iou) if score >= level), None)


class _EvaluationSettings(CommonSettings):
    conditions: list[EvaluationLabel]
    methods: dict[str, str]
    start: Start
    person: Aim
    clicks: Annotated[int, Meta(ge=1)]
    goal: float
    cached: bool


class Evaluation(Journal[EvaluationLabel, EvaluationRow]):
    """The results of an evaluation.

    `interaction` turns the rows' actions into seconds. No row depends on it, so logs can be added at any time.
    """

    KIND, VERSION = "evaluation", 1
    settings_type, label_type, row_type = _EvaluationSettings, EvaluationLabel, EvaluationRow
    interaction = Interaction()


def load_evaluation(folder: str | PathLike[str], *, logs: Iterable[str | PathLike[str]] = ()) -> Evaluation:
    """Read the rows that an evaluation has saved so far.

    Args:
        folder: The run's `out` folder, which holds `results.jsonl`.
        logs: Files of real people's timed actions, as for `evaluate`.

    Returns:
        The results, as `evaluate` gives them.
    """
    results = Evaluation.load(folder)
    results.interaction = Interaction(logs)
    return results
