"""The filter that turns any device's signals into decisions. The caller supplies all times. Its phases are:

idle -ask-> look -> respond -decision-> rest -> idle
             ^         '-no answer-> rest -> look, or after a few such rounds, pause

If the menu is among the choices, a scan offers it as an item, and timed trials open it when no answer comes. Otherwise
the question stays open, and after `wait` the cue says that the person has rested.
"""

import math
import statistics
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ellipselex.calibration import Calibration, UncalibratedScaler
from ellipselex_devices.schemes import SCHEMES, Scheme
from ellipselex_devices.signals import ANY, MENU, NO, YES, Decision, Event, Phase, PhaseChange, Remark, Signal
from ellipselex_devices.switches import Press, Switches
from ellipselex_devices.tuning import Tuning

CONTINUOUS_LOOK = 1.5  # seconds, unless set: a steady stream goes on while the person reads
_REPEATS_RESPOND = 2.0  # seconds over which repeating markers are weighed, unless `respond` is set
_MARKER_ODDS = 2.0  # log-odds of a trial in which all markers agree, before any calibration
_MARKERS_SMOOTHED_OVER = 1.0  # seconds, where repeating markers press a single switch
_FLOOD_PRESSES = 40  # presses in a second
_SUSPECT_AGE = 5.0  # seconds; a signal this old probably has another clock's time stamp
_MAX_SCORE = 1e12  # beyond it, a sum could overflow
_IDLE = "no answer came. Press your switch to go on"
_FLOODING = "the device is sending faster than anyone can answer"
_RECORDED_PAUSE = "the recording was paused here, and will go on by itself"


class Cue(NamedTuple):
    """The filter's state as the window shows it: the phase, a countdown and the highlighted choice."""

    phase: Phase = "idle"
    left: float | None = None  # the share of the phase or the highlight that is still to run
    choice: str | None = None  # the highlighted one
    reason: str = ""  # of a pause
    has_rested: bool = False  # no answer has come for `wait` seconds, and only waiting leads to the menu


class Filter:
    """Turns signals into at most one decision for each question.

    Call `ask` when a question is shown, `feed` for each signal, `advance` when `deadline` has come, and `take` to
    collect the events. Set `on_press` to be told of every debounced press, even one that answers nothing, and
    `on_open` to be told whenever answers begin to count.

    Args:
        tuning: The access scheme and the timings.
        bindings: Each control's role. A role other than yes and no, such as the menu, bypasses the scheme.
        calibration: Maps a classifier's scores to confidences. Without it, they are scaled cautiously.
        noisy: Whether to mark presses as coming from a classifier.
        endless: Whether to ask again after each decision, without a call to `ask`.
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
        self.on_press: Callable[[Press], None] = lambda _: None
        self.on_open: Callable[[], None] = lambda: None
        self._calibration, self._caution, self._noisy, self._endless = calibration, UncalibratedScaler(), noisy, endless
        self._switches = Switches(tuning)
        self._events: list[Event] = []
        self._now = -math.inf
        self._state, self._ends = PhaseChange("idle", -math.inf), math.inf
        self._pauses: dict[str, str] = {}  # reasons, by cause
        self._choices: Sequence[str] = ()  # empty while nothing is asked
        self._scheme = SCHEMES[tuning.scheme](tuning, (YES, NO), 0.0)
        self._look, self._lead = tuning.look or 0.0, 0.0
        self._fresh_from = math.inf  # a signal made earlier is stale
        self._unanswered = 0
        self._sum, self._count, self._are_odds = 0.0, 0, False  # of this period's scores
        self._beyond = {YES: False, NO: False}  # the side on which a continuous score is past the threshold
        self._recent: deque[float] = deque(maxlen=_FLOOD_PRESSES)
        self._flood_ends = math.inf
        self._has_repeats = False
        self._markers: deque[Signal] = deque()  # the latest repeating markers, as log-odds

    @property
    def phase(self) -> Phase:
        return self._state.phase

    @property
    def look(self) -> float:
        """The look period in seconds. If the tuning gives none, a steady stream sets it."""
        return self._look

    @property
    def timed(self) -> bool:
        """Whether questions are timed trials, with look, respond or rest periods."""
        return bool(self._look or self.tuning.respond or self.tuning.rest)

    @property
    def deadline(self) -> float:
        """The next time at which something happens without a signal."""
        held = self._switches.held_since  # a press that was begun in time may take its time
        is_pressing = self.phase == "respond" and held is not None and held >= self._state.time
        return min(math.inf if is_pressing else self._ends, self._switches.deadline, self._flood_ends)

    def ask(self, now: float, choices: Sequence[str] = (YES, NO), *, lead: float = 0.0) -> None:
        """Start a question with these `choices` at time `now`. No signal counts for the first `lead` seconds."""
        self.advance(now)
        self._choices, self._lead, self._unanswered = choices, lead, 0
        self._pauses.pop("idle", None)
        if self.phase != "rest":
            self._begin()

    def retune(self, tuning: Tuning, bindings: Mapping[str, str]) -> None:
        """Apply new settings and bindings from the next `ask`."""
        tuning = _with_trials(tuning) if self._has_repeats else tuning
        self.tuning, self.bindings, self._switches = tuning, bindings, self._switches.retuned(tuning)
        self._look = self._look if tuning.look is None else tuning.look

    def withdraw(self, now: float) -> None:
        """Withdraw the question, so that no signal counts until the next `ask`."""
        self._choices = ()
        self._pauses.pop("idle", None)
        if self.phase != "rest":
            self.advance(now)
            self._begin()

    def pause(self, now: float, cause: str, reason: str | None) -> None:
        """Pause for a `cause` and show `reason`, or end that pause if `reason` is None and restart the question."""
        self.advance(now)
        self._pause(cause, reason)

    def open_menu(self) -> None:
        """End the question with a decision for the menu, which no press has made."""
        self._decide(Decision(MENU, self._now, self._now))

    def feed(self, signal: Signal) -> None:
        """Take one signal, and advance to its time."""
        self.advance(signal.time)
        if signal.kind in ("lost", "found"):
            self._switches.forget()
            self._pause("device", signal.control if signal.kind == "lost" else None)
        elif signal.kind in ("pause", "resume"):
            self._pause(signal.control, _RECORDED_PAUSE if signal.kind == "pause" else None)
        elif signal.kind == "again":
            self.ask(signal.time, self._choices, lead=self._lead)
        elif signal.kind in ("score", "odds"):
            self._scored(signal)
        elif signal.kind == "token" and signal.continuous and self._weighs(signal):
            self._repeated(signal)
        elif role := ANY if signal.control and ANY in self._choices else self.bindings.get(signal.control):
            self._pressed(self._switches.feed(signal, role))
        elif not signal.value:  # it may have gone down while any control would do
            self._switches.release(signal)
        elif signal.control:
            self._events.append(Remark(f"{signal.control!r} has no meaning; yes= or no= in the input gives it one"))
        self.advance(signal.time)

    def advance(self, now: float) -> None:
        """Carry out everything that is due by `now`."""
        while (due := self.deadline) <= now:
            self._now = max(self._now, due)
            if due == self._switches.deadline:
                self._pressed(self._switches.expire(self._now))
            elif due == self._flood_ends:
                self._flood_ends = math.inf
                self._pause("flood", None)
            else:
                self._end_phase()
        self._now = max(self._now, now)

    @property
    def has_events(self) -> bool:
        return bool(self._events)

    def take(self) -> list[Event]:
        """Return the events since the last call."""
        events, self._events = self._events, []
        return events

    def cue(self, now: float) -> Cue:
        """What the window should show at time `now`."""
        phase, began, reason = self._state
        if phase == "respond" and (lit := self._scheme.highlight(now, self._switches.held_since)):
            return Cue(phase, _left(lit.began, lit.ends, now), lit.choice)
        if phase == "respond" and not self.tuning.respond:
            return Cue(phase, has_rested=self._scheme.offers_menu and 0 < self.tuning.wait <= now - began)
        counting = self.timed and self._ends < math.inf
        return Cue(phase, _left(began, self._ends, now) if counting else None, reason=reason)

    # The phases

    @property
    def _always_open(self) -> bool:
        """Whether every signal counts, however soon after the last: there are no questions and no periods."""
        return self._endless and not self.timed and self.tuning.scheme != "scan"

    def _enter(self, phase: Phase, seconds: float = math.inf, reason: str = "") -> None:
        again = phase in ("idle", "pause") and (phase, reason) == (self.phase, self._state.reason)
        self._state, self._ends = PhaseChange(phase, self._now, reason), self._now + seconds
        if not again:
            self._events.append(self._state)

    def _begin(self, *, looked: float = 0.0) -> None:
        """Start the question afresh. The person has already had `looked` seconds of its look period."""
        if self._pauses:
            self._enter("pause", reason=next(reversed(self._pauses.values())))
        elif not self._choices:
            self._enter("idle")
        else:
            look = max(self._look - looked, 0.0)
            self._fresh_from = self._now + look
            if wait := max(look, self._lead):
                self._enter("look", wait)
            else:
                self._open()

    def _open(self) -> None:
        kind = Scheme if ANY in self._choices else SCHEMES[self.tuning.scheme]
        self._scheme = kind(self.tuning, self._choices, self._now)
        self._sum, self._count = 0.0, 0
        self._enter("respond", self._scheme.period or self._scheme.gives_up_at - self._now)
        self.on_open()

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
                self.open_menu()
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

    def _weighs(self, marker: Signal) -> bool:
        """Whether a repeating marker is weighed with others. Any other is treated as a press."""
        return not marker.control or self.bindings.get(marker.control) in (YES, NO)

    def _repeated(self, marker: Signal) -> None:
        """Weigh one of a classifier's repeating markers. The first of them starts timed trials."""
        if not self._has_repeats:
            self._has_repeats, before, self.tuning = True, self.tuning, _with_trials(self.tuning)
            if self.tuning is not before:
                self._allow_for_reading(looked=self._now - self._state.time)
        if not marker.control:
            return
        odds = _MARKER_ODDS if self.bindings[marker.control] == YES else -_MARKER_ODDS
        if not self._averages_scores:  # one stray marker must not press the switch, nor release it
            self._markers.append(marker._replace(value=odds))
            while self._markers[0].time < marker.time - _MARKERS_SMOOTHED_OVER:
                self._markers.popleft()
            odds = statistics.fmean(each.value for each in self._markers)
        self._scored(marker._replace(kind="odds", control="", value=odds))

    def _allow_for_reading(self, *, looked: float = 0.0) -> None:
        """Give a steady stream its default look period, and start the question again."""
        if self.tuning.look is None and not self._endless:
            self._look = CONTINUOUS_LOOK
        if self.phase in ("look", "respond"):
            self._begin(looked=looked)

    @property
    def _averages_scores(self) -> bool:
        return bool(self.tuning.respond) and self.tuning.scheme != "scan"  # a mean could pick no item of a scan

    def _scored(self, signal: Signal) -> None:
        if not abs(signal.value) < _MAX_SCORE:  # NaN too
            self._switches.forget()
            return
        if signal.continuous and self.tuning.look is None and not (self._look or self._endless):
            self._allow_for_reading()
        if self._averages_scores:
            if signal.value and self._counts(signal):
                self._sum, self._count = self._sum + signal.value, self._count + 1
                self._are_odds = signal.kind == "odds"
        elif signal.continuous:
            self._cross(signal)
        elif signal.value:
            self._pressed(self._switches.feed(signal, YES if signal.value > 0 else NO))

    def _cross(self, signal: Signal) -> None:
        """Treat each sign of a continuous score as a switch: pressed at the threshold, and released at half of it."""
        score = self._calibration.odds(signal.value) if self._calibration else signal.value
        for role, size in (YES, score), (NO, -score):
            self._beyond[role] = size >= self.tuning.threshold / (2 if self._beyond[role] else 1)
            if role == YES or self.tuning.scheme == "two":  # with one switch, only yes presses it
                self._switches.set(role, role, signal, down=self._beyond[role])

    def _pressed(self, press: Press | None) -> None:
        if press is None:
            return
        self.on_press(press)
        start = press.start
        self._recent.append(press.time)
        if not self._endless and len(self._recent) == _FLOOD_PRESSES and press.time - self._recent[0] < 1:
            self._flood_ends = self._now + 1
            self._pause("flood", _FLOODING)
        if not self._counts(start):
            return
        if start.kind in ("score", "odds") and self.tuning.scheme == "two":
            self._decide_by(start.value, start.time - start.age, start.kind == "odds")
        else:
            choice = self._scheme.chosen(press) if press.role in (YES, NO) else press.role
            began, delay = start.time - start.age, start.time - self._scheme.offered_at(press)
            self._decide(Decision(choice, began, self._now, noisy=self._noisy, control=start.control, delay=delay))

    def _counts(self, signal: Signal) -> bool:
        """Whether a signal was made in the respond period. A signal that ends an idle pause does not count."""
        if "idle" in self._pauses:
            self._pause("idle", None)
            return False
        if self.phase != "respond":
            return False
        if self._always_open:
            fresh = signal.age < _SUSPECT_AGE
        else:
            fresh = signal.time >= self._state.time and signal.time - signal.age >= self._fresh_from
        if not fresh and signal.age >= _SUSPECT_AGE:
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


def _with_trials(tuning: Tuning) -> Tuning:
    """The tuning with a respond period, over which repeating markers are weighed. One-switch schemes need none."""
    if tuning.respond or tuning.scheme != "two":
        return tuning
    return replace(tuning, respond=_REPEATS_RESPOND, hold=0.0)


def _left(began: float, ends: float, now: float) -> float:
    return min(max((ends - now) / (ends - began), 0.0), 1.0)
