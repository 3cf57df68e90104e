"""The one filter from any device's signals to decisions. It reads no clock: every time is handed to it.

idle -ask-> look -> respond -decision-> rest -> idle
             ^         '-no answer-> rest -> look, or after a few such rounds, pause

Where the menu is among the choices, a scan has it as an item. Under the other schemes, no answer leads to it.
"""

import math
from collections import deque
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ellipselex.calibration import Calibration, Caution
from ellipselex_devices.schemes import SCHEMES, Scheme
from ellipselex_devices.signals import ANY, MENU, NO, YES, Change, Decision, Event, Phase, Remark, Signal
from ellipselex_devices.switches import Press, Switches
from ellipselex_devices.tuning import Tuning

CONTINUOUS_LOOK = 1.5  # seconds, unless set: a steady stream goes on while the person reads
_MENU_WARNING = 3  # seconds
_BABBLE = 40  # presses in a second
_ANCIENT = 5.0  # seconds
_MOST_SCORE = 1e12  # beyond it, a sum could overflow
_IDLE = "no answer came. Press your switch to go on"
_BABBLING = "the device is sending faster than anyone can answer"


class Cue(NamedTuple):
    """What the person needs to see of the filter."""

    phase: Phase = "idle"
    left: float | None = None  # the share of the phase or the highlight that is still to run
    choice: str | None = None  # the highlighted one
    reason: str = ""  # of a pause
    menu_in: int | None = None  # seconds, once the menu is about to come up


class Filter:
    """`ask` opens it for one decision. `feed` it signals, `advance` it by its `deadline`, and `take` the events.

    `bindings` give each control its role. A role other than yes and no, such as a third switch's, is decided as
    it is under every scheme. With `endless` there are no questions to wait for, so it asks again by itself.
    """

    def __init__(
        self,
        tuning: Tuning,
        bindings: Mapping[str, str],
        *,
        calibration: Calibration | None = None,
        noisy: bool = False,
        endless: bool = False,
    ) -> None:
        self.tuning, self.bindings = tuning, bindings
        self._calibration, self._caution, self._noisy, self._endless = calibration, Caution(), noisy, endless
        self._switches = Switches(tuning)
        self._events: list[Event] = []
        self._now = -math.inf
        self._state, self._ends = Change("idle", -math.inf), math.inf
        self._pauses: dict[str, str] = {}  # reasons, by cause
        self._choices: Sequence[str] = ()  # empty while nothing is asked
        self._scheme = SCHEMES[tuning.scheme](tuning, (YES, NO), 0.0)
        self._look, self._lead = tuning.look or 0.0, 0.0
        self._fresh_from = math.inf  # a signal made earlier is stale
        self._unanswered = 0
        self._sum, self._count, self._are_odds = 0.0, 0, False  # of this period's scores
        self._beyond = {YES: False, NO: False}  # the side on which a continuous score is past the threshold
        self._recent: deque[float] = deque(maxlen=_BABBLE)
        self._calm_at = math.inf

    @property
    def phase(self) -> Phase:
        return self._state.phase

    @property
    def timed(self) -> bool:
        """Whether the person must keep to periods."""
        return bool(self._look or self.tuning.respond or self.tuning.rest)

    @property
    def deadline(self) -> float:
        return min(self._ends, self._switches.deadline, self._calm_at)

    def ask(self, now: float, choices: Sequence[str] = (YES, NO), *, lead: float = 0.0) -> None:
        """These choices are on show from now. Nothing counts for `lead` seconds, even with no look period."""
        self.advance(now)
        self._choices, self._lead, self._unanswered = choices, lead, 0
        self._pauses.pop("idle", None)
        if self.phase != "rest":
            self._begin()

    def retune(self, tuning: Tuning, bindings: Mapping[str, str]) -> None:
        """They hold from the next `ask`."""
        self.tuning, self.bindings, self._switches = tuning, bindings, self._switches.retuned(tuning)
        self._look = self._look if tuning.look is None else tuning.look

    def withdraw(self, now: float) -> None:
        """Nothing is asked any more."""
        self._choices = ()
        self._pauses.pop("idle", None)
        if self.phase != "rest":
            self.advance(now)
            self._begin()

    def pause(self, now: float, cause: str, reason: str | None) -> None:
        """Pause for a cause, or with no reason, stop pausing for it. The question then begins afresh."""
        self.advance(now)
        self._pause(cause, reason)

    def feed(self, signal: Signal) -> None:
        self.advance(signal.time)
        if signal.kind in ("lost", "found"):
            self._switches.forget()
            self._pause("device", signal.control if signal.kind == "lost" else None)
        elif signal.kind in ("score", "odds"):
            self._scored(signal)
        elif role := ANY if signal.control and ANY in self._choices else self.bindings.get(signal.control):
            self._pressed(self._switches.feed(signal, role))
        elif not signal.value:  # it may have gone down while any control would do
            self._switches.release(signal)
        elif signal.control:
            self._events.append(Remark(f"{signal.control!r} has no meaning; yes= or no= in the input gives it one"))
        self.advance(signal.time)

    def advance(self, now: float) -> None:
        while (due := self.deadline) <= now:
            self._now = max(self._now, due)
            if due == self._switches.deadline:
                self._pressed(self._switches.expire(self._now))
            elif due == self._calm_at:
                self._calm_at = math.inf
                self._pause("babble", None)
            else:
                self._end_phase()
        self._now = max(self._now, now)

    @property
    def has_events(self) -> bool:
        return bool(self._events)

    def take(self) -> list[Event]:
        events, self._events = self._events, []
        return events

    def cue(self, now: float) -> Cue:
        phase, began, reason = self._state
        if phase == "respond" and (lit := self._scheme.highlight(now, self._switches.held_since)):
            return Cue(phase, _left(lit.began, lit.ends, now), lit.choice)
        if phase == "respond" and not self.tuning.respond:
            soon = self._scheme.offers_menu and self._ends - now <= _MENU_WARNING
            return Cue(phase, menu_in=max(math.ceil(self._ends - now), 1) if soon else None)
        counting = self.timed and self._ends < math.inf
        return Cue(phase, _left(began, self._ends, now) if counting else None, reason=reason)

    # The phases

    @property
    def _always_open(self) -> bool:
        """With no question and no period, nothing comes too early, so a rush of signals all count."""
        return self._endless and not self.timed and self.tuning.scheme != "scan"

    def _enter(self, phase: Phase, seconds: float = math.inf, reason: str = "") -> None:
        again = phase in ("idle", "pause") and (phase, reason) == (self.phase, self._state.reason)
        self._state, self._ends = Change(phase, self._now, reason), self._now + seconds
        if not again:
            self._events.append(self._state)

    def _begin(self) -> None:
        if self._pauses:
            self._enter("pause", reason=next(reversed(self._pauses.values())))
        elif not self._choices:
            self._enter("idle")
        else:
            self._fresh_from = self._now + self._look
            if wait := max(self._look, self._lead):
                self._enter("look", wait)
            else:
                self._open()

    def _open(self) -> None:
        kind = Scheme if ANY in self._choices else SCHEMES[self.tuning.scheme]
        self._scheme = kind(self.tuning, self._choices, self._now)
        self._sum, self._count = 0.0, 0
        self._enter("respond", self._scheme.period or self._scheme.gives_up_at - self._now)

    def _rest(self) -> None:
        if self.tuning.rest:
            self._enter("rest", self.tuning.rest)
        else:
            self._begin()

    def _end_phase(self) -> None:
        if self.phase == "look":
            self._open()
        elif self.phase == "rest":
            self._begin()
        elif self._sum:
            self._decide_by(self._sum / self._count, self._fresh_from, self._are_odds)
        else:
            self._unanswered += 1
            if self.tuning.respond and not 0 < self.tuning.idle <= self._unanswered:
                self._rest()
            elif self._scheme.offers_menu:
                self._decide(Decision(MENU, self._now, self._now))
            else:
                self._pause("idle", _IDLE)

    def _pause(self, cause: str, reason: str | None) -> None:
        if self._pauses.get(cause) != reason:
            self._pauses.pop(cause, None)
            if reason:
                self._pauses[cause] = reason
            self._unanswered = 0
            self._begin()

    # The signals

    def _scored(self, signal: Signal) -> None:
        if not abs(signal.value) < _MOST_SCORE:  # NaN too
            self._switches.forget()
            return
        if signal.continuous and self.tuning.look is None and not (self._look or self._endless):
            self._look = CONTINUOUS_LOOK
            self._begin()
        if self.tuning.respond and self.tuning.scheme != "scan":  # a period's mean could pick no item of a scan
            if signal.value and self._counts(signal):
                self._sum, self._count = self._sum + signal.value, self._count + 1
                self._are_odds = signal.kind == "odds"
        elif signal.continuous:
            self._cross(signal)
        elif signal.value:
            self._pressed(self._switches.feed(signal, YES if signal.value > 0 else NO))

    def _cross(self, signal: Signal) -> None:
        """Each side of a continuous score is a switch, which lets go halfway back to neutral."""
        score = self._calibration.odds(signal.value) if self._calibration else signal.value
        for role, size in (YES, score), (NO, -score):
            self._beyond[role] = size >= self.tuning.threshold / (2 if self._beyond[role] else 1)
            if role == YES or self.tuning.scheme == "two":  # with one switch, only yes presses it
                self._switches.set(role, role, signal, down=self._beyond[role])

    def _pressed(self, press: Press | None) -> None:
        if press is None:
            return
        start = press.start
        self._recent.append(press.time)
        if not self._endless and len(self._recent) == _BABBLE and press.time - self._recent[0] < 1:
            self._calm_at = self._now + 1
            self._pause("babble", _BABBLING)
        if not self._counts(start):
            return
        if start.kind in ("score", "odds") and self.tuning.scheme == "two":
            self._decide_by(start.value, start.time - start.age, start.kind == "odds")
        else:
            choice = self._scheme.chosen(press) if press.role in (YES, NO) else press.role
            began, delay = start.time - start.age, start.time - self._scheme.offered_at(press)
            self._decide(Decision(choice, began, self._now, noisy=self._noisy, control=start.control, delay=delay))

    def _counts(self, signal: Signal) -> bool:
        """Whether it was made in the period for answering. One that ends an idle pause does nothing else."""
        if "idle" in self._pauses:
            self._pause("idle", None)
            return False
        if self.phase != "respond":
            return False
        if self._always_open:
            fresh = signal.age < _ANCIENT
        else:
            fresh = signal.time >= self._state.time and signal.time - signal.age >= self._fresh_from
        if not fresh and signal.age >= _ANCIENT:
            self._events.append(Remark("old time stamps are ignored; if the sender's clock is its own, add stamps=no"))
        return fresh

    def _decide_by(self, score: float, began: float, is_log_odds: bool) -> None:
        calibration = self._calibration
        yes, confidence = (
            calibration.answer(score) if calibration else self._caution.answer(score, is_log_odds=is_log_odds)
        )
        delay = self._now - self._scheme.began
        self._decide(Decision(YES if yes else NO, began, self._now, confidence, score, noisy=True, delay=delay))

    def _decide(self, decision: Decision) -> None:
        self._events.append(decision)
        self._unanswered = 0
        if not self._endless:
            self._choices = ()
        self._rest()


def _left(began: float, ends: float, now: float) -> float:
    return min(max((ends - now) / (ends - began), 0.0), 1.0)
