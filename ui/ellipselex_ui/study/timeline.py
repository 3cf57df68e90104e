"""Times a session's trials and pauses by the markers that the window sends, so that rows and markers agree.

A trial can be missed only if it has a `respond` period or a scan. One that is cut short before that has a number and
no row. The answers of a switch that fires by itself get no rows either.
"""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

from ellipselex_devices.filtering import Filter
from ellipselex_devices.markers import MarkerOutlet
from ellipselex_devices.signals import now
from ellipselex_ui.study.trials import Trial


class Timeline(MarkerOutlet):
    """A marker stream that also makes rows of its markers, and adds one for each trial.

    The window's thread calls `send`. The task's thread fills in `questions`, and reads `rows` after `on_change`.

    Attributes:
        questions: What is known of each question about the present target, by its number.
    """

    def __init__(self, device: Filter, name: str | None = None) -> None:
        super().__init__(name)
        self.questions: dict[int, Trial] = {}
        self.on_change: Callable[[], None] = lambda: None
        self._device = device
        self._rows: list[Trial] = []  # the last is open while it has no `end_time`
        self._question: Trial | None = None  # the latest on show
        self._is_asking = self._is_answered = self._device_is_paused = self._screen_is_paused = False
        self._trials, self._counted_until = 0, 0.0

    def send(self, text: str, time: float) -> None:
        super().send(text, time)
        stamp = time + self.offset
        match text.split():
            case ["question", number, _]:
                self._drop_trial()
                self._question = self.questions[int(number)]
                self._is_asking, self._is_answered, self._screen_is_paused = True, False, False
            case ["screen", name]:
                self._drop_trial()
                self._is_asking, self._screen_is_paused = False, name == "paused"
            case ["look"] if self._is_asking and not self._is_answered:
                self._end_trial(stamp)
                self._begin_trial(time)
            case ["respond"] if self._is_open("answered"):
                self._rows[-1] = self._rows[-1]._replace(respond_time=stamp)
            case ["rest"] if self._has_time_limit:  # with none, only an answer leads to a rest
                self._end_trial(stamp)
            case ["pause" | "resume" as change]:
                self._end_trial(stamp)
                self._device_is_paused = change == "pause"
            case ["answer", *_]:
                self._take_answer(stamp)
        self._follow_pause(stamp)
        if text not in ("rest", "respond"):  # a rest's answer, if it has one, is still on its way
            self.on_change()

    def close(self) -> None:
        """End the last pause, if the session ends in one."""
        self._drop_trial()
        self._is_asking = self._screen_is_paused = False
        self._follow_pause(now() + self.offset)

    def rows(self, answers: Sequence[Trial]) -> list[Trial]:
        """The `answers` with their trials' times, among the missed trials and the pauses so far."""
        seen = self._rows.copy()
        timed = {(row.target, row.answer): row for row in seen if row.outcome == "answered"}
        rows = [row for row in seen if row.outcome != "answered" and row.end_time is not None]
        for answer in answers:
            row = answer._replace(end_time=(answer.end_time or 0) + self.offset)
            if own := timed.get((answer.target, answer.answer)):
                times = {name: getattr(own, name) for name in ("trial", "start_time", "respond_time", "duration")}
                row = row._replace(**times)
            rows.append(row)
        return sorted(rows, key=lambda row: row.end_time or 0)

    def timings(self) -> dict[str, Any]:
        """The device's periods and other settings, which change if it turns out to be a steady stream."""
        tuning, look = self._device.tuning, self._device.look
        return {"periods": {"look": look, "respond": tuning.respond, "rest": tuning.rest}, "tuning": asdict(tuning)}

    @property
    def _has_time_limit(self) -> bool:
        return bool(self._device.tuning.respond) or self._device.tuning.scheme == "scan"

    def _is_open(self, outcome: str) -> bool:
        return bool(self._rows) and self._rows[-1].outcome == outcome and self._rows[-1].end_time is None

    def _begin_trial(self, time: float) -> None:
        assert self._question
        self._trials += 1
        row = self._question._replace(trial=self._trials, start_time=time + self.offset)
        self._rows.append(row)
        super().send(f"trial {row.trial} target {row.target} intended {'yes' if row.intended else 'no'}", time)

    def _drop_trial(self) -> None:
        """Forget a trial that was cut short. Its time goes to the next row."""
        if self._is_open("answered"):
            self._rows.pop()

    def _end_trial(self, stamp: float) -> None:
        """Count the open trial as missed, unless it never invited an answer or had no time limit."""
        if self._is_open("answered") and self._rows[-1].respond_time and self._has_time_limit:
            self._rows[-1] = self._rows[-1]._replace(outcome="missed")
            self._end(stamp)
        else:
            self._drop_trial()

    def _take_answer(self, stamp: float) -> None:
        """The device rests as soon as it has decided, so an answer's trial may just have been counted as missed."""
        last, self._is_answered = self._rows[-1] if self._rows else None, True
        if self._is_open("answered"):
            self._end(stamp)
        elif last and last.outcome == "missed" and stamp <= (last.end_time or 0):
            self._rows[-1] = last._replace(outcome="answered")
        self._counted_until = stamp

    def _end(self, stamp: float) -> None:
        self._rows[-1] = self._rows[-1]._replace(end_time=stamp, duration=stamp - self._counted_until)
        self._counted_until = stamp

    def _follow_pause(self, stamp: float) -> None:
        """Open or close a pause's row. A pause counts only among the questions."""
        is_paused = self._screen_is_paused or (self._device_is_paused and self._is_asking)
        if is_paused and self._question and not self._is_open("paused"):
            reason = self._device.cue(now()).reason
            self._rows.append(self._question._replace(outcome="paused", start_time=stamp, reason=reason))
        elif not is_paused and self._is_open("paused"):
            began = self._rows[-1].start_time or stamp
            self._rows[-1] = self._rows[-1]._replace(end_time=stamp, duration=stamp - began)
            self._counted_until += stamp - max(began, self._counted_until)
