"""The report of a study's pooled sessions."""

import math
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING

from ellipselex.errors import EllipselexError
from ellipselex.files import is_file, shown
from ellipselex_simulate.means import LEAST_IMAGES, Mean
from ellipselex_simulate.report import plots
from ellipselex_simulate.report.page import Figures, ReportContents, write_page
from ellipselex_simulate.report.spreadsheets import CsvTable
from ellipselex_simulate.report.tables import NONE, Table
from ellipselex_ui.study.pooling import Group, Pool, accuracy_of, pooled_figures, setup_of
from ellipselex_ui.study.session_files import cells_of
from ellipselex_ui.study.trials import Trial

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_COLUMNS = {  # each figure's heading and format
    "answers": ("Answers", ","),
    "accuracy": ("Accuracy", ".1%"),
    "missed": ("Missed", ","),
    "accuracy_of_trials": ("Right of all trials", ".1%"),
    "pauses": ("Pauses", ","),
    "bits_per_minute": ("Bits a minute", ".1f"),
    "bits_per_answering_minute": ("Without gaps", ".1f"),
    "f1": ("F1", ".2f"),
}
_MEANS = "accuracy", "accuracy_of_trials", "bits_per_minute", "f1"
_DESCRIBED = "release", "started", "method", "refine", "seed", "input"


def write_report(pool: Pool, folder: Path) -> Path:
    """Write `report.html`, with CSV files and figures beside it, and give its path."""
    files = _csv_files(pool)
    is_ours = is_file(folder / "all-trials.csv")  # an earlier report, which this one replaces
    for name in ("report.html", *(f"{name}.csv" for name in files)):
        if is_file(folder / name) and not is_ours:
            raise EllipselexError(f"{shown(folder / name)} would be lost; choose another --out")
    figures: Figures = {
        "accuracy": partial(_plot, pool, "accuracy", xlabel="Accuracy", xlim=plots.SHARES),
        "bit-rate": partial(_plot, pool, "bits_per_minute", xlabel="Bits a minute", xlim=(0, None)),
    }
    values = {"pool": pool, "sessions": _sessions(pool), "least": LEAST_IMAGES, **main_tables(pool)}
    return write_page(folder, Path(__file__).with_name("report.html"), ReportContents(figures, files, values))


def main_tables(pool: Pool) -> dict[str, Table]:
    headings, means = [heading for heading, _ in _COLUMNS.values()], [_COLUMNS[name][0] for name in _MEANS]
    participants = []
    for group, sessions in pool.groups.items():
        figures = pool.figures[group] | {"accuracy": accuracy_of(sessions)}
        participants.append([*group, f"{len(sessions)}", *(_cell(figures[name], name) for name in _COLUMNS)])
    conditions = [
        [name, f"{sum(group.condition == name for group in pool.groups)}", *_mean_cells(pool.means(name))]
        for name in pool.conditions
    ]
    differences = [
        [f"{one} minus {other}", f"{max(lead.objects for lead in leads.values())}", *_mean_cells(leads, "+z")]
        for (one, other), leads in pool.differences().items()
    ]
    return {
        "participants": Table(["Participant", "Condition", "Sessions", *headings], participants),
        "conditions": Table(["Condition", "Participants", *means], conditions),
        "differences": Table(["Paired difference", "Participants", *means], differences),
    }


def _mean_cells(means: dict[str, Mean], sign: str = "") -> list[str]:
    return [_cell(means.get(name), name, sign) for name in _MEANS]


def _cell(value: Mean | float | None, name: str, sign: str = "") -> str:
    is_unknown = value is None or (isinstance(value, float) and math.isnan(value))
    return NONE if is_unknown else format(value, sign + _COLUMNS[name][1])


def _sessions(pool: Pool) -> Table:
    lines = [
        [*group, each.folder.name, setup_of(each.settings), each.settings.release or NONE]
        + [_cell(pooled_figures([each])[name], name) for name in ("answers", "accuracy", "bits_per_minute")]
        for group, sessions in pool.groups.items()
        for each in sessions
    ]
    header = ["Participant", "Condition", "Session", "Set-up", "Release", "Answers", "Accuracy", "Bits a minute"]
    return Table(header, lines)


def _plot(pool: Pool, measure: str, **settings: object) -> "Figure":
    """Plot each participant's figure in each condition. Only an accuracy has an interval."""
    series: dict[str, dict[str, Mean]] = {}
    for condition in pool.conditions:
        for who, value in pool.by_participant(condition, measure).items():
            mean = accuracy_of(pool.groups[Group(who, condition)]) if measure == "accuracy" else None
            series.setdefault(condition, {})[who] = mean or Mean(value, math.nan, math.nan, 1, 1)
    ticks = {group.participant: plots.shortened(group.participant) for group in pool.groups}
    return plots.dots({"": series}, dict, ticks, **settings)


def _csv_files(pool: Pool) -> dict[str, CsvTable]:
    names = list(next(iter(pool.figures.values())))
    described = attrgetter(*_DESCRIBED)
    sessions = [([*group, str(each.folder)], each) for group, its in pool.groups.items() for each in its]
    interval = "low_95", "high_95", "participants"
    return {
        "participants": CsvTable(
            [*Group._fields, "sessions", *names],
            ([*group, len(pool.groups[group]), *figures.values()] for group, figures in pool.figures.items()),
        ),
        "conditions": CsvTable(
            ["condition", "measure", "mean", *interval],
            ([name, measure, *mean[:4]] for name in pool.conditions for measure, mean in pool.means(name).items()),
        ),
        "differences": CsvTable(
            ["condition", "other_condition", "measure", "difference", *interval],
            ([*pair, name, *lead[:4]] for pair, leads in pool.differences().items() for name, lead in leads.items()),
        ),
        "sessions": CsvTable(
            [*Group._fields, "session", *_DESCRIBED, *names],
            ([*named, *described(each.settings), *pooled_figures([each]).values()] for named, each in sessions),
        ),
        "all-trials": CsvTable(
            [*Group._fields, "session", *Trial._fields],
            (
                [*named, *cells_of(row._replace(duration=row.own_seconds))]
                for named, each in sessions
                for row in each.rows
            ),
        ),
    }
