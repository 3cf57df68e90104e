"""Each condition's figures in a simulation."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from ellipselex_simulate.means import Censored, Mean, Means
from ellipselex_simulate.simulation.conditions import SimulationLabel
from ellipselex_simulate.simulation.results import KINDS, Results, SimulationRow

LEVELS = (0.5, 0.7, 0.8)  # of F1, for "answers needed"


class Summary(Means[SimulationRow]):
    """The figures of one condition's selections. The headline score is the F1 after the last answer.

    Args:
        rows: The condition's rows.
        score_at: The counts of answers to which each row's `f1` values belong.
    """

    f1 = Means.at

    def __init__(self, rows: Sequence[SimulationRow], score_at: Sequence[int]) -> None:
        scores = np.array([row.f1 for row in rows])
        super().__init__(rows, score_at, scores, scores[:, -1])

    def mean_reaches(self, level: float) -> int | None:
        """The first scored count at which the mean F1 is at this level, or None if it never is."""
        reached = self.scores.mean(axis=0) >= level
        return self.counts[reached.argmax()] if reached.any() else None

    def objects_reach(self, level: float) -> tuple[float, int | None]:
        """The share of rows that ever reach this F1, and the count by which half of all rows have, or None."""
        shares = np.logical_or.accumulate(self.scores >= level, axis=1).mean(axis=0)
        return float(shares[-1]), self.counts[(shares >= 0.5).argmax()] if shares[-1] >= 0.5 else None

    def answers_until_done(self) -> Censored:
        """The answers given when the method first said that it was done."""
        counts = [row.stopped_at for row in self.rows]
        return self._censored(counts, [row.done for row in self.rows], max(*counts, self.counts[-1]))

    def share_of_answers(self, column: str) -> Mean | None:
        """The rows' "wrong" or "flips" as a share of the answers given. None if some row lacks it, as 0.3.0's do."""
        counts = [getattr(row, column) for row in self.rows]
        return None if None in counts else self._mean(np.divide(counts, self.counts[-1]))

    def presses(self) -> Censored | None:
        """The presses until the mask was saved. None unless every row counted them, as 0.3.0's did not."""
        if not all(counts := [row.presses or 0 for row in self.rows]):
            return None
        return self._censored(counts, [row.saved_f1 is not None for row in self.rows], max(counts))

    def saved_by_presses(self, most: int) -> dict[int, Mean]:
        """The share of the objects that were saved within each number of presses, up to the `most`."""
        needed = np.array([np.inf if row.saved_f1 is None else row.presses for row in self.rows])
        return {count: self._mean(needed <= count) for count in range(1, most + 1)}

    def presses_over(self, other: Self) -> Mean | None:
        """The mean of the presses more than another condition's on the same objects, with the unsaved at the limit."""
        ours, theirs = (np.array([row.presses or 0 for row in each.rows]) for each in (self, other))
        most = float(max(*ours, *theirs))
        return self._mean(ours - theirs, (-most, most)) if ours.all() else None

    def kinds(self) -> dict[str, float]:
        """Each kind's share of the questions."""
        counts = np.sum([row.kinds for row in self.rows], axis=0)
        return {kind: float(count / counts.sum()) for kind, count in zip(KINDS, counts, strict=True) if count}

    def seconds(self, percentile: float) -> float:
        """A percentile of the wait from an answer to the next question, or for the first if only one was asked."""
        waits = np.concatenate([row.microseconds[1:] or row.microseconds for row in self.rows])
        return float(np.percentile(waits, percentile)) / 1e6


def summarise(results: Results) -> dict[SimulationLabel, Summary]:
    """Work out each condition's figures.

    Args:
        results: From `simulate` or `load_results`.

    Returns:
        A `Summary` for each condition's label.
    """
    return {label: Summary(rows, results.settings["score_at"]) for label, rows in results.by_label().items()}
