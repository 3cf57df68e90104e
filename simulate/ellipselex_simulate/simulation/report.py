"""The plots, tables and CSV files in the report of a simulation."""

from collections.abc import Sequence
from functools import partial

from ellipselex.arrays import Mask, Shape
from ellipselex_simulate.datasets.base import Dataset
from ellipselex_simulate.report import pictures, plots
from ellipselex_simulate.report.page import Figures, ReportContents
from ellipselex_simulate.report.spreadsheets import CsvTable, means_csv, rows_csv
from ellipselex_simulate.simulation import tables
from ellipselex_simulate.simulation.conditions import SimulationLabel
from ellipselex_simulate.simulation.results import KINDS, Results, SimulationRow
from ellipselex_simulate.simulation.summary import Summary, summarise

_PLAIN = (
    *("category", "area", "share", "position", "flips", "done", "stopped_at", "stopped_f1"),
    *("boundary_f", "specks", "close_calls"),
)


def contents(results: Results, dataset: Dataset) -> ReportContents:
    summaries = summarise(results)
    panels = tables.panels_of(summaries)
    situation, panel = next(iter(panels.items()))
    leader = max(panel, key=lambda setup: panel[setup].headline.mean())
    worst = pictures.worst(panel[leader])
    figures: Figures = {
        "f1-by-answers": partial(plots.curves, panels, xlabel="Answers", ylabel="Mean F1"),
        "f1-by-area": partial(plots.by_area, panels, "Mean F1"),
        "f1-by-category": partial(plots.by_category, panels, "Mean F1"),
        "examples": partial(pictures.picture_grid, dataset, pictures.typical(panel[leader]), panel, _shown),
        "worst-cases": partial(pictures.picture_grid, dataset, worst, panel, _shown),
    }
    values = {
        "most_categories": plots.MOST_CATEGORIES,
        "situation": situation,
        "leader": leader,
        "worst": tables.selections(worst),
        "f1": tables.f1_table(panels),
        "poster": tables.poster_table(summaries),
        "needed": tables.answers_needed(panels),
        "stopping": tables.stopping(panels),
        "questions": tables.questions_and_outlines(panels),
    }
    return ReportContents(figures, _csv_files(results, summaries), values)


def _shown(row: SimulationRow, shape: Shape) -> tuple[Mask, str]:
    return row.mask(shape), f"F1 {row.f1[-1]:.2f}"


def _csv_files(results: Results, summaries: dict[SimulationLabel, Summary]) -> dict[str, CsvTable]:
    """The CSV files by name. The timings have their own, so that rows.csv is the same on every run."""
    rows, counts = results.rows, results.settings["score_at"]
    return {
        "rows": rows_csv(
            rows,
            [*_PLAIN, *(f"asked_{kind}" for kind in KINDS), *(f"f1_{count}" for count in counts)],
            lambda row: [*(getattr(row, name) for name in _PLAIN), *row.kinds, *row.f1],
        ),
        "f1-by-answers": means_csv(summaries, "answers", "f1", Summary.by_count),
        "f1-by-area": means_csv(summaries, "share_of_image", "f1", Summary.by_area),
        "f1-by-category": means_csv(summaries, "category", "f1", Summary.by_category),
        "timings": rows_csv(
            rows, ["first_seconds", "mean_seconds", "longest_seconds"], lambda row: _waits(row.microseconds)
        ),
    }


def _waits(microseconds: Sequence[float]) -> list[float | None]:
    first, *rest = (each / 1e6 for each in microseconds)
    return [first, sum(rest) / len(rest), max(rest)] if rest else [first, None, None]
