"""What goes into the filter, and what comes out. Times are seconds on one clock, usually `now`."""

import time
from typing import Literal, NamedTuple, TypeAlias

from ellipselex.error_model import Answer

now = time.perf_counter  # `monotonic` ticks only every 16 ms on Windows before Python 3.13

YES, NO, MENU = ROLES = "yes", "no", "menu"
ANY = "any"  # as the only choice, it is answered by any control; used to bind switches

Kind: TypeAlias = Literal[
    "token",  # a decision that the device has made
    "edge",  # a control went down (1) or up (0)
    "level",  # a control is down or up, and may have been so for long
    "score",  # a classifier's output, positive for yes
    "odds",  # the same, where it claims to be log-odds
    "lost",  # the device cannot be used, and `control` says why
    "found",
    "again",  # the window asks its question afresh
    "pause",  # in a recording: the window paused, and `control` names the cause
    "resume",
    "stop",  # in a recording: the screen was changed by what `control` names, which a replay cannot repeat
]
Phase: TypeAlias = Literal["idle", "look", "respond", "rest", "pause"]


class Signal(NamedTuple):
    """One thing that a device has sent, or that has come between it and the question."""

    kind: Kind
    time: float  # of its arrival
    control: str = ""
    value: float | bool = 1.0
    age: float = 0.0  # how long before `time` it may have been made
    continuous: bool = False  # whether it is one sample of a steady stream, and so not a decision by itself


class Decision(NamedTuple):
    """One choice that the person has made, as the filter reports it."""

    choice: str  # one of those asked for, or the role that a control is bound to
    began: float  # the earliest that the person can have begun to make it
    time: float
    confidence: float = 1.0
    score: float | None = None  # before calibration
    noisy: bool = False  # from a classifier, which errs more than a finger does
    control: str = ""  # what was pressed; empty for a score, and for a menu that came by missed trials
    delay: float = 0.0  # seconds since the choice was first on offer
    rested: float | None = None  # seconds for which the person had been shown that a no opens the menu, if they had

    @property
    def answer(self) -> Answer:
        """The arguments for `Selection.answer`. A choice other than yes or no gives "can't tell"."""
        return Answer(self.choice == YES, self.confidence if self.choice in (YES, NO) else 0.5)


class PhaseChange(NamedTuple):
    """A new phase, and for a pause its reason."""

    phase: Phase
    time: float
    reason: str = ""


class Remark(NamedTuple):
    """Why a signal was no answer, for whoever is setting a device up."""

    text: str


Event: TypeAlias = Decision | PhaseChange | Remark
