"""The results of `simulate`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import get_args

from ellipselex.arrays import Mask, Shape
from ellipselex.geometry import Ellipse
from ellipselex.questions import SelectingKind
from ellipselex.run_lengths import from_rle
from ellipselex_simulate.journal import CommonSettings, Journal
from ellipselex_simulate.rows import ObjectRow
from ellipselex_simulate.simulation.conditions import SimulationLabel

KINDS: tuple[SelectingKind, ...] = get_args(SelectingKind)
JUDGED_QUESTIONS = 15  # close calls are counted among the first so many


@dataclass(slots=True, kw_only=True)
class SimulationRow(ObjectRow[SimulationLabel]):
    """The result of one selection. Comparing rows ignores their timings."""

    position: int | None  # in its run, from 1, if any condition carries error rates on
    f1: Sequence[float]  # after each of the scored counts
    flips: int  # answers of the budget that the channel changed
    done: bool  # whether `Selection.done` ever held
    stopped_at: int  # the answers given when it first did, or all that were given
    stopped_f1: float
    boundary_f: float | None  # of the mask at the budget, if outlines are measured
    specks: int | None
    close_calls: float | None  # the share of judged questions; None if all were `order`
    kinds: tuple[int, ...]  # how many of the budget's questions were of each of KINDS
    outcome: str | Sequence[float]  # the mask at the budget, as a run-length code or an ellipse
    microseconds: Sequence[float] = field(compare=False)  # the wait for each question; the first includes `select`
    wrong: int | None = None  # answers of the budget that arrived untrue, by the person's fault or the channel's
    presses: int | None = None  # until the mask was saved, or the most allowed; None if the job was not played
    saved_f1: float | None = None  # None if no mask was saved

    def mask(self, shape: Shape) -> Mask:
        """The mask at the budget, given the image's full size."""
        if isinstance(self.outcome, str):
            return from_rle({"size": list(shape), "counts": self.outcome})
        return Ellipse(*self.outcome).mask(shape)


class _SimulationSettings(CommonSettings):
    conditions: list[SimulationLabel]
    answers: int
    score_at: list[int]
    until_done: int
    run_length: int


class Results(Journal[SimulationLabel, SimulationRow]):
    """The results of a simulation. Each row has an `f1` for each count of answers in the setting "score_at"."""

    KIND, VERSION = "simulation", 1
    settings_type, label_type, row_type = _SimulationSettings, SimulationLabel, SimulationRow


load_results = Results.load
