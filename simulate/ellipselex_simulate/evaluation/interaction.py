"""How long a person's actions take: measured in logs of real people where there are any, and otherwise assumed."""

import math
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from statistics import fmean
from typing import Literal, NamedTuple, TypeAlias

from ellipselex.errors import EllipselexError, unknown
from ellipselex.files import shown
from ellipselex.inputs import read_text
from ellipselex_simulate.report.spreadsheets import number_in, read_csv

Action: TypeAlias = Literal["click", "box", "stroke", "dab", "answer"]

# What is dragged takes two points: a box's corners, a stroke's ends, a dab's centre and rim.
CLICKS: dict[Action, int] = {"click": 1, "box": 2, "stroke": 2, "dab": 2, "answer": 0}
# The box's is from "Extreme clicking for efficient object annotation" (Papadopoulos et al. 2017). The rest are guesses.
ASSUMED_SECONDS: dict[Action, float] = {"click": 2, "box": 7, "stroke": 4, "dab": 4, "answer": 1}

_VERSION, _STUDY_VERSION = 1, 2
_SESSION = ("method", "protocol", "image", "object")
_STUDY = {"method": "yes/no answers", "protocol": "study", "action": "answer"}
_MOST_BYTES = 7 * 10**7


def clicks_in(actions: Iterable[Action]) -> int:
    return sum(CLICKS[action] for action in actions)


class Interaction:
    """The time that each kind of action takes.

    Args:
        logs: Logs of actions, or studies' `answers.csv` files. With none, every time is an assumed one.

    Attributes:
        rates: The mean seconds for each kind of action.
        measured: The seconds of each logged action, by its kind.
        sessions: The seconds that real people spent on each object, by protocol and method.
    """

    def __init__(self, logs: Iterable[str | PathLike[str]] | str | PathLike[str] = ()) -> None:
        self.measured: dict[Action, list[float]] = {}
        self.sessions: dict[tuple[str, str], list[float]] = {}
        paths = map(Path, [logs] if isinstance(logs, str | PathLike) else logs)
        texts = {read_text(path, _MOST_BYTES, "a log of actions"): path for path in paths}  # copies count once
        for text, path in texts.items():
            totals: dict[tuple[str, ...], float] = defaultdict(float)
            for entry in _entries(text, path):
                self.measured.setdefault(entry.action, []).append(entry.seconds)
                if entry.session:
                    totals[entry.session] += entry.seconds
            for (method, protocol, *_), seconds in totals.items():
                self.sessions.setdefault((protocol, method), []).append(seconds)
        self.rates = ASSUMED_SECONDS | {action: fmean(times) for action, times in self.measured.items()}

    def modelled(self, actions: Mapping[Action, int]) -> float:
        """The seconds that a simulated person's actions would take."""
        return sum(self.rates[action] * count for action, count in actions.items())


class _Entry(NamedTuple):
    action: Action
    seconds: float
    session: tuple[str, ...] | None


def _entries(text: str, path: Path) -> list[_Entry]:
    entries = []
    for number, cells in read_csv(text, path, _is_header, "action and seconds, nor is it a study's answers.csv"):
        if is_study := "action" not in cells:  # in a study, an assistant's answers are not the person's
            if cells["by"].lower() != "device":
                continue
            cells |= {**_STUDY, "object": cells["target"]}
        try:
            entries.append(_entry(cells, _STUDY_VERSION if is_study else _VERSION))
        except EllipselexError as error:
            raise EllipselexError(f"cannot read line {number} of {shown(path)}: {error}") from error
    if not entries:
        raise EllipselexError(f"{shown(path)} holds no timed action")
    return entries


def _entry(cells: dict[str, str], newest: int) -> _Entry:
    if number_in(cells.get("version") or "1") not in range(1, newest + 1):
        raise EllipselexError(f"it has version {cells['version']}, which needs a newer EllipseLex")
    action = next((action for action in CLICKS if action == cells["action"].lower()), None)
    if action is None:
        raise unknown("action", cells["action"], CLICKS)
    if not 0 <= (seconds := number_in(cells["seconds"])) < math.inf:
        raise EllipselexError(f"its seconds must be a number of 0 or more, not {cells['seconds']!r}")
    method, protocol, *place = (unicodedata.normalize("NFKC", cells.get(name, "")) for name in _SESSION)
    session = method.lower(), protocol.lower(), *place
    if not session[0]:
        return _Entry(action, seconds, None)
    if not all(session):
        raise EllipselexError(f"a line that names a method needs its {_SESSION[session.index('')]} too")
    return _Entry(action, seconds, session)


def _is_header(names: list[str]) -> bool:
    return "seconds" in names and ("action" in names or {"target", "image", "by"} <= set(names))
