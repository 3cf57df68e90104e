"""The plots, tables and CSV files in the report of a simulation."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from ellipselex.arrays import Mask, Shape
from ellipselex_simulate.datasets.base import Dataset
from ellipselex_simulate.means import Mean
from ellipselex_simulate.report import pictures, plots
from ellipselex_simulate.report.names import Names
from ellipselex_simulate.report.page import Figures, ReportContents
from ellipselex_simulate.report.spreadsheets import INTERVAL_COLUMNS, CsvTable, means_csv, rows_csv
from ellipselex_simulate.report.tables import Panels
from ellipselex_simulate.simulation import tables
from ellipselex_simulate.simulation.conditions import SimulationLabel
from ellipselex_simulate.simulation.results import KINDS, Results, SimulationRow
from ellipselex_simulate.simulation.summary import Summary, summarise

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PLAIN = (
    *("category", "area", "share", "position", "flips", "done", "stopped_at", "stopped_f1"),
    *("boundary_f", "specks", "close_calls"),
)
_LAST = "wrong", "presses", "saved_f1"


def contents(results: Results, dataset: Dataset, names: Names) -> ReportContents:
    summaries = summarise(results)
    panels = tables.panels_of(summaries, names)
    names.check(len(summaries), sum(map(len, panels.values())))
    situation, panel = next(iter(panels.items()))
    leader = max(panel, key=lambda setup: panel[setup].headline.mean())
    worst = pictures.worst(panel[leader])
    figures: Figures = {
        "f1-by-answers": partial(plots.curves, panels, xlabel="Answers", ylabel="Mean F1", ylim=plots.SHARES),
        "f1-by-area": partial(plots.by_area, panels, "Mean F1"),
        "f1-by-category": partial(plots.by_category, panels, "Mean F1"),
        "examples": partial(pictures.picture_grid, dataset, pictures.typical(panel[leader]), panel, _shown),
        "worst-cases": partial(pictures.picture_grid, dataset, worst, panel, _shown),
    }
    if any(len(panel) > 1 for panel in panels.values()):
        figures["f1-differences"] = partial(_differences_plot, panels)
    jobs = tables.jobs(panels)
    if jobs.lines:
        figures["presses"] = partial(_presses_plot, panels, results.settings["presses"])
    values = {
        "jobs": jobs,
        "differences": tables.differences(panels),
        "error_rates": tables.error_rates(panels),
        "most_categories": plots.MOST_CATEGORIES,
        "situation": situation,
        "leader": leader,
        "worst": tables.selections(worst),
        "f1": tables.f1_table(panels),
        "poster": tables.poster_table(summaries, names),
        "needed": tables.answers_needed(panels),
        "stopping": tables.stopping(panels),
        "questions": tables.questions_and_outlines(panels),
    }
    return ReportContents(figures, _csv_files(results, summaries), values)


def _differences_plot(panels: Panels[Summary]) -> "Figure":
    """Plot each set-up's lead over the first in its situation."""
    leads, others = {}, dict[str, dict[str, Summary]]()
    for situation, panel in panels.items():
        (baseline, first), *rest = panel.items()
        for setup, summary in rest:
            others.setdefault(f"{situation}, against {baseline}", {})[setup] = summary
            leads[summary] = _leads(summary, first)
    figure = plots.curves(others, leads.__getitem__, xlabel="Answers", ylabel="Difference in F1")
    for axes in figure.axes:
        axes.axhline(0, color="grey", lw=0.8)
    return figure


def _presses_plot(panels: Panels[Summary], most: int) -> "Figure":
    return plots.curves(
        panels, lambda each: each.saved_by_presses(most), xlabel="Presses", ylabel="Share saved", ylim=plots.SHARES
    )


def _leads(one: Summary, other: Summary) -> dict[int, Mean]:
    return {count: one.lead_over(other, count) for count in one.counts}


def _shown(row: SimulationRow, shape: Shape) -> tuple[Mask, str]:
    return row.mask(shape), f"F1 {row.f1[-1]:.2f}"


def _csv_files(results: Results, summaries: dict[SimulationLabel, Summary]) -> dict[str, CsvTable]:
    """The CSV files by name. The timings have their own, so that rows.csv is the same on every run."""
    rows, counts = results.rows, results.settings["score_at"]
    return {
        "rows": rows_csv(
            rows,
            [*_PLAIN, *(f"asked_{kind}" for kind in KINDS), *(f"f1_{count}" for count in counts), *_LAST],
            lambda row: [
                *(getattr(row, name) for name in _PLAIN),
                *row.kinds,
                *row.f1,
                *(getattr(row, n) for n in _LAST),
            ],
        ),
        "f1-by-answers": means_csv(summaries, "answers", "f1", Summary.by_count),
        "f1-by-area": means_csv(summaries, "share_of_image", "f1", Summary.by_area),
        "f1-by-category": means_csv(summaries, "category", "f1", Summary.by_category),
        "error-rates": means_csv(summaries, "measure", "share_of_answers", _error_rates),
        "presses": means_csv(summaries, "measure", "mean", _job_measures),
        "differences": _differences_csv(summaries),
        "timings": rows_csv(
            rows, ["first_seconds", "mean_seconds", "longest_seconds"], lambda row: _waits(row.microseconds)
        ),
    }


def _error_rates(summary: Summary) -> dict[str, Mean]:
    return {column: mean for column in ("wrong", "flips") if (mean := summary.share_of_answers(column))}


def _job_measures(summary: Summary) -> dict[str, Mean]:
    presses, saved_f1 = summary.presses(), summary.mean("saved_f1")
    measures = {"presses_at_least": presses.capped, "saved": presses.reached} if presses else {}
    return measures | ({"saved_f1": saved_f1} if saved_f1 else {})


def _differences_csv(summaries: dict[SimulationLabel, Summary]) -> CsvTable:
    """Each line is of a condition's lead over the one that has another method, refiner or effort."""
    pairs = [pair for panel in tables.pairs_of(tables.panels_of(summaries)).values() for pair in panel.values()]
    lines = []
    for one, other in pairs:
        leads = {f"f1_{count}": lead for count, lead in _leads(one, other).items()} | {
            "presses": one.presses_over(other)
        }
        lines += [[*one.label, *other.label[:3], measure, *lead] for measure, lead in leads.items() if lead]
    others = [f"other_{name}" for name in SimulationLabel._fields[:3]]
    return CsvTable([*SimulationLabel._fields, *others, "measure", "difference", *INTERVAL_COLUMNS], lines)


def _waits(microseconds: Sequence[float]) -> list[float | None]:
    first, *rest = (each / 1e6 for each in microseconds)
    return [first, sum(rest) / len(rest), max(rest)] if rest else [first, None, None]
