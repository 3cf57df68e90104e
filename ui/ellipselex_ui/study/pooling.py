"""Finds a study's sessions, and works out their figures by participant and condition."""

import math
import os
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ellipselex.errors import EllipselexError
from ellipselex.files import shown
from ellipselex.images.finding import natural_key
from ellipselex.label_maps.finding import files_with
from ellipselex_simulate.means import DIFFERENCE, POSITIVE, SHARE, Limits, Mean, mean_of
from ellipselex_simulate.report.names import Names
from ellipselex_simulate.report.tables import counted
from ellipselex_ui.study.session_files import ANSWERS, TRIALS, Session, SessionSettings, read_session
from ellipselex_ui.study.trials import Figures, Gaps, figures_of, gaps_of

MEASURES = {"accuracy": SHARE, "accuracy_of_trials": SHARE, "bits_per_minute": POSITIVE, "f1": SHARE}
_UNRECORDED = "not recorded"


class Group(NamedTuple):
    participant: str
    condition: str


class Pool:
    """The sessions in and below some folders. `names` gives participants and conditions new names.

    Attributes:
        groups: The sessions of each participant in each condition.
        notices: What a reader of the figures should know.
    """

    def __init__(self, folders: Iterable[Path], names: Mapping[str, str] | None = None) -> None:
        found = [read_session(folder) for top in folders for folder in _session_folders(top)]
        copies: dict[object, list[Session]] = {}
        for session in filter(lambda session: session.rows, found):
            copies.setdefault(_identity(session), []).append(session)
        self.sessions = [max(each, key=lambda session: len(session.rows)) for each in copies.values()]
        if not self.sessions:
            raise EllipselexError("none of the sessions has a row")
        groups: dict[Group, list[Session]] = {}
        renamed = Names({_normal(old): _normal(new) for old, new in (names or {}).items()})
        for session in self.sessions:
            groups.setdefault(Group(*map(renamed, _group_of(session))), []).append(session)
        renamed.check_used()
        self.groups = {group: groups[group] for group in sorted(groups, key=lambda each: [*map(natural_key, each)])}
        self.figures = {group: pooled_figures(sessions) for group, sessions in self.groups.items()}
        self.conditions = sorted({group.condition for group in groups}, key=natural_key)
        self.notices = self._notices(left_out=len(found) - len(self.sessions))

    def by_participant(self, condition: str, measure: str) -> dict[str, float]:
        """Each participant's figure in a condition, where they have one."""
        values = {who: figures[measure] for (who, its), figures in self.figures.items() if its == condition}
        return {who: value for who, value in values.items() if not math.isnan(value)}

    def means(self, condition: str) -> dict[str, Mean]:
        """The mean of each of MEASURES over the participants, who count alike."""
        values = {measure: list(self.by_participant(condition, measure).values()) for measure in MEASURES}
        return {measure: _mean(each, MEASURES[measure]) for measure, each in values.items() if each}

    def differences(self) -> dict[tuple[str, str], dict[str, Mean]]:
        """For every two conditions, the first's mean lead among the participants who took part in both."""
        leads: dict[tuple[str, str], dict[str, Mean]] = {}
        for other, one in combinations(self.conditions, 2):
            for measure, limits in MEASURES.items():
                ours, theirs = self.by_participant(one, measure), self.by_participant(other, measure)
                if both := [who for who in ours if who in theirs]:
                    # A bit rate has no limit, so the highest one seen stands in for it.
                    most = max(*ours.values(), *theirs.values(), 1)
                    reach = DIFFERENCE if limits == SHARE else (-most, most)
                    lead = _mean([ours[who] - theirs[who] for who in both], reach)
                    leads.setdefault((one, other), {})[measure] = lead
        return leads

    def _notices(self, left_out: int) -> list[str]:
        notices = [f"Left out as empty, or as a copy of another: {counted(left_out, 'session')}."] if left_out else []
        if old := sum(not session.has_gaps for session in self.sessions):
            notices.append(
                f"Missed trials and pauses are not on record for {counted(old, 'session')}, but their time is."
            )
        if unnamed := sum(not session.settings.participant for session in self.sessions):
            notices.append(
                f"No participant is named for {counted(unnamed, 'session')}, which went by the folder above. To name "
                'one, put {"participant": "P1", "condition": "A"} in the session\'s session.json.'
            )
        for condition in self.conditions:
            own = [each.settings for group, its in self.groups.items() if group.condition == condition for each in its]
            if len(setups := {setup_of(settings) for settings in own if settings.method}) > 1:
                notices.append(f"The condition {condition!r} has different set-ups: {' and '.join(sorted(setups))}.")
        return notices


def _identity(session: Session) -> object:
    """What all copies of a session share, even one that was made halfway or whose times a spreadsheet has rounded."""
    first_time = session.rows[0].end_time
    return tuple(session.rows) if first_time is None else (session.settings.started, round(first_time))


def _group_of(session: Session) -> Group:
    """An unnamed participant goes by the folder that holds the session, and an unnamed condition by the settings."""
    settings = session.settings
    names = settings.participant or f"unnamed ({session.folder.parent.name})", settings.condition or setup_of(settings)
    return Group(*map(_normal, names))


def _normal(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip())


def setup_of(settings: SessionSettings) -> str:
    """The settings that a condition should have in common, such as "guided + sam, lsl, look 2 s, respond 3 s"."""
    if not settings.method:
        return _UNRECORDED
    parts = [settings.method + (f" + {settings.refine}" if settings.refine else ""), settings.device.partition(":")[0]]
    parts += [scheme] if (scheme := settings.tuning.get("scheme", "two")) != "two" else []
    parts += [f"{name} {seconds:g} s" for name, seconds in settings.periods.items() if seconds]
    parts += [] if settings.error_rate is None else [f"error rate {settings.error_rate:g}"]
    return ", ".join(map(str, parts + ["calibrated"] * bool(settings.calibration)))


def pooled_figures(sessions: Sequence[Session]) -> dict[str, float]:
    """The `Figures` and `Gaps` of all these sessions' rows together. The gaps are NaN if a session recorded none."""
    numbers: dict[tuple[int, int], int] = {}
    rows = [
        row._replace(target=numbers.setdefault((index, row.target), len(numbers)))
        for index, session in enumerate(sessions)
        for row in session.rows
    ]
    gaps = gaps_of(rows) if all(session.has_gaps for session in sessions) else [math.nan] * len(Gaps._fields)
    return dict(zip((*Figures._fields, *Gaps._fields), (*figures_of(rows), *gaps), strict=True))


def accuracy_of(sessions: Sequence[Session]) -> Mean | None:
    """The share of the device's answers that were right, with an interval that takes each answer for a draw."""
    hits = [row.received == row.intended for session in sessions for row in session.rows if row.is_judged]
    return _mean(hits, SHARE) if hits else None


def _mean(values: Sequence[float], limits: Limits) -> Mean:
    return mean_of(values, np.arange(len(values)), limits)


def _session_folders(path: Path) -> list[Path]:
    top = Path(os.path.abspath(path))  # noqa: PTH100, as links keep their names
    if not top.exists():
        raise EllipselexError(f"{shown(path)} does not exist")
    files = [top] if top.is_file() else files_with({".csv"}, top)
    if not (folders := list(dict.fromkeys(file.parent for file in files if file.name in (TRIALS, ANSWERS)))):
        raise EllipselexError(f"{shown(path)} holds no session of `ellipselex study`, which has an {ANSWERS}")
    return folders
