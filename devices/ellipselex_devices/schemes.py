"""The access schemes: how presses pick one of the choices on offer."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ellipselex_devices.signals import MENU, NO, YES
from ellipselex_devices.switches import Press
from ellipselex_devices.tuning import Tuning


class Highlight(NamedTuple):
    """What a press, or a release, would choose now, and for how long that holds."""

    choice: str
    began: float
    ends: float


class Scheme:
    """Two switches, each for its own choice. The filter makes a new scheme whenever answers begin to count."""

    def __init__(self, tuning: Tuning, choices: Sequence[str], began: float) -> None:
        self.tuning, self.choices, self.began = tuning, choices, began

    @property
    def gives_up_at(self) -> float:
        """When the filter stops waiting for an answer, unless trials are timed."""
        return math.inf

    @property
    def offers_menu(self) -> bool:
        """Whether giving no answer leads to the menu, as no switch stands for it."""
        return MENU in self.choices

    @property
    def period(self) -> float:
        """The length of a timed trial's respond period, or 0 if trials are not timed."""
        return self.tuning.respond

    def chosen(self, press: Press) -> str:
        """The choice that a press stands for."""
        return press.role

    def offered_at(self, press: Press) -> float:
        """When the choice that a press stands for was first on offer."""
        return self.began

    def highlight(self, now: float, held_since: float | None) -> Highlight | None:
        return None


class AutoScan(Scheme):
    """One switch: the choices light up in turn."""

    @property
    def gives_up_at(self) -> float:
        return self.began + self._steps * self.tuning.scan + self._late

    @property
    def _steps(self) -> float:
        """How many choices light up before the scan pauses. The last stays lit while a press may be late for it."""
        return math.ceil(self.tuning.idle * len(self.choices)) if self.tuning.idle and not self.period else math.inf

    @property
    def _late(self) -> float:
        return min(self.tuning.late, self.tuning.scan / 2)

    @property
    def offers_menu(self) -> bool:
        return False

    @property
    def period(self) -> float:
        return self.tuning.respond and max(self.tuning.respond, len(self.choices) * self.tuning.scan)

    def chosen(self, press: Press) -> str:
        return self._meant(press).choice

    def offered_at(self, press: Press) -> float:
        return self._meant(press).began

    def _meant(self, press: Press) -> Highlight:
        return self.highlight(press.start.time - self._late, None)

    def highlight(self, now: float, held_since: float | None) -> Highlight:
        step = int(min(max((now - self.began) / self.tuning.scan, 0), self._steps - 1))
        began = self.began + step * self.tuning.scan
        return Highlight(self.choices[step % len(self.choices)], began, began + self.tuning.scan)


class TapOrHold(Scheme):
    """One switch: a tap is yes, and a hold is no."""

    def chosen(self, press: Press) -> str:
        return NO if press.long else YES

    def highlight(self, now: float, held_since: float | None) -> Highlight | None:
        return None if held_since is None else Highlight(YES, held_since, held_since + self.tuning.long)


SCHEMES: dict[str, type[Scheme]] = {"two": Scheme, "scan": AutoScan, "tap": TapOrHold}
