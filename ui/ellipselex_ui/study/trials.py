"""A session's rows, and the figures that are worked out from them."""

import math
import statistics
from collections.abc import Sequence
from typing import Literal, NamedTuple

from ellipselex_simulate.report.tables import counted


class Trial(NamedTuple):
    """One row: an answer, a trial that got none, or a pause. docs/studies.md explains the fields."""

    target: int
    image: str
    object: str
    answer: int
    kind: str
    intended: bool
    received: bool | None = None  # None for "can't tell"
    confidence: float | None = None
    score: float | None = None
    close_call: bool = False  # the person may well have intended the opposite
    by: Literal["device", "assistant", ""] = ""
    seconds: float | None = None  # since the answer before
    f1: float | None = None
    outcome: Literal["answered", "missed", "paused"] = "answered"
    trial: int | None = None  # as in its marker
    start_time: float | None = None  # on the LSL clock, as are the next two
    respond_time: float | None = None
    end_time: float | None = None
    duration: float | None = None  # the row's own part of the session's time
    reason: str = ""  # of a pause

    @property
    def own_seconds(self) -> float:
        """0.3.0's rows have no `duration`. Their `seconds` include any missed trials and pauses before them."""
        return (self.seconds or 0.0) if self.duration is None else self.duration

    @property
    def is_judged(self) -> bool:
        """An assistant's answers are not the person's, and "can't tell" is neither right nor wrong."""
        return self.by == "device" and self.received is not None


class Figures(NamedTuple):
    answers: int
    accuracy: float
    clear_accuracy: float  # without the close calls
    bits_per_answer: float
    seconds: float  # with the missed trials and the pauses
    bits_per_minute: float
    f1: float


class Gaps(NamedTuple):
    """What the missed trials and the pauses cost."""

    trials: int  # that the device answered or missed
    missed: int
    pauses: int
    missed_seconds: float
    paused_seconds: float
    accuracy_of_trials: float  # with a missed trial or a "can't tell" as not right
    bits_per_answering_minute: float  # over the time of the answered trials alone


def bits(accuracy: float) -> float:
    """Wolpaw's information transfer rate for two choices. Chance, or worse, carries nothing."""
    if accuracy <= 0.5:
        return 0.0
    return 1 + sum(share * math.log2(share) for share in (accuracy, 1 - accuracy) if share != 0)


def figures_of(rows: Sequence[Trial]) -> Figures:
    answered, judged = [row for row in rows if row.outcome == "answered"], [row for row in rows if row.is_judged]
    accuracy, clear = _accuracy(judged), _accuracy([row for row in judged if not row.close_call])
    seconds = _seconds([row for row in rows if row.by != "assistant"])
    last = {row.target: row.f1 for row in answered if row.f1 is not None}
    f1 = statistics.fmean(last.values()) if last else math.nan
    return Figures(len(answered), accuracy, clear, bits(accuracy), seconds, _bit_rate(judged, seconds), f1)


def gaps_of(rows: Sequence[Trial]) -> Gaps:
    own, judged = [row for row in rows if row.by == "device"], [row for row in rows if row.is_judged]
    missed, pauses = ([row for row in rows if row.outcome == outcome] for outcome in ("missed", "paused"))
    return Gaps(
        trials=len(own) + len(missed),
        missed=len(missed),
        pauses=len(pauses),
        missed_seconds=_seconds(missed),
        paused_seconds=_seconds(pauses),
        accuracy_of_trials=_accuracy(own + missed),
        bits_per_answering_minute=_bit_rate(judged, _seconds(own)),
    )


def headline(rows: Sequence[Trial]) -> str:
    """The main figures in a sentence. It names any gaps, and what they took from the bit rate."""
    figures, gaps, judged = figures_of(rows), gaps_of(rows), sum(row.is_judged for row in rows)
    lost = [f"{gaps.missed} of {counted(gaps.trials, 'trial')} missed"] if gaps.missed else []
    lost += [f"{counted(gaps.pauses, 'pause')} ({gaps.paused_seconds:.0f} s)"] if gaps.pauses else []
    if not judged:
        return f"No answer came from the device{': ' if lost else ''}{', '.join(lost)}."
    without = f" ({gaps.bits_per_answering_minute:.1f} without the gaps)" if lost else ""
    right, rate = f"{figures.accuracy:.0%} of {counted(judged, 'answer')} right", f"{figures.bits_per_minute:.1f}"
    return ", ".join([right, *lost, f"{rate} bits a minute{without}", f"mean F1 {figures.f1:.2f}"])


def _accuracy(rows: Sequence[Trial]) -> float:
    return statistics.fmean(row.received == row.intended for row in rows) if rows else math.nan


def _seconds(rows: Sequence[Trial]) -> float:
    return math.fsum(row.own_seconds for row in rows)


def _bit_rate(judged: Sequence[Trial], seconds: float) -> float:
    return 60 * bits(_accuracy(judged)) * len(judged) / seconds if seconds else math.nan
