"""The plots, tables and CSV files in the report of an evaluation."""

import math
from functools import partial
from operator import attrgetter

from ellipselex.arrays import Mask, Shape
from ellipselex_simulate.datasets.base import Dataset
from ellipselex_simulate.evaluation import plots, tables
from ellipselex_simulate.evaluation.degradations import CLEAN
from ellipselex_simulate.evaluation.interaction import CLICKS
from ellipselex_simulate.evaluation.results import Evaluation, EvaluationLabel, EvaluationRow
from ellipselex_simulate.evaluation.standings import LEVELS, TOLERANCE, Standing, rank, scored_clicks
from ellipselex_simulate.means import Mean
from ellipselex_simulate.report import pictures
from ellipselex_simulate.report.names import Names
from ellipselex_simulate.report.page import Figures, ReportContents
from ellipselex_simulate.report.plots import SHARES, by_area, curves
from ellipselex_simulate.report.spreadsheets import CsvTable, means_csv, rows_csv
from ellipselex_simulate.report.tables import Panels, setups_of

_MOST_LINES = 7  # methods in a line plot or a picture grid; the tables and the other plots have all
_SCORES = (*(f"{stage}.{name}" for name in ("iou", "f1", "boundary_f") for stage in ("initial", "refined")), "gain")
_PLAIN = ("category", "area", "share", *_SCORES, "best_iou", "expansion_factor", "area_ratio", "clicks", "refusal")
_CLICKS_TO = {f"clicks_to_{round(100 * level)}": level for level in LEVELS}


def contents(results: Evaluation, dataset: Dataset, names: Names) -> ReportContents:
    ranked, settings = rank(results), results.settings
    degradations = {name: name if name == CLEAN else names(name) for name in tables.degradations_of(ranked)}
    standings = {
        EvaluationLabel(names(method), names(protocol), degradations[degradation]): standing
        for (method, protocol, degradation), standing in ranked.items()
    }
    names.check(len(ranked), len(standings))
    panels = tables.by_protocol(standings)
    leading = _leading(panels, _MOST_LINES)
    protocol, leader = max(
        ((protocol, next(iter(panel))) for protocol, panel in panels.items()),
        key=lambda pair: panels[pair[0]][pair[1]].headline.mean(),
    )
    shown = dict(list(panels[protocol].items())[:_MOST_LINES])
    typical, worst = pictures.typical(shown[leader]), pictures.worst(shown[leader])
    figures: Figures = {
        "box-plots": partial(plots.box_plots, panels),
        "iou-by-clicks": partial(curves, leading, xlabel="Clicks", ylabel="Mean IoU", ylim=SHARES),
        "score-by-time": partial(plots.score_against_time, panels),
        "expansion-by-area-ratio": partial(plots.expansion_against_area, panels),
        "score-by-area": partial(by_area, leading, "Score"),
        "initial-masks": partial(pictures.picture_grid, dataset, typical, shown, _initial),
        "refined-masks": partial(pictures.picture_grid, dataset, typical, shown, _refined),
        "worst-cases": partial(pictures.picture_grid, dataset, worst, shown, _refined),
    }
    if len(degradations) > 1:
        (image,) = dataset.of_images([typical[0].image]).images
        figures["robustness"] = partial(plots.robustness, tables.without_control(standings))
        figures["degradations"] = partial(
            plots.degraded_images, image, degradations, seed=typical[0].seed, max_side=settings["max_side"]
        )
    values = {
        "protocols": {label.protocol: names(label.protocol) for label in ranked},
        "methods": {label.method: names(label.method) for label in ranked},
        "protocol": protocol,
        "leader": leader,
        "scored_clicks": scored_clicks(results),
        "tolerance": TOLERANCE,
        "some_left_out": len(setups_of(panels)) > _MOST_LINES,
        "most_lines": _MOST_LINES,
        "reach": plots.REACH,
        "advice": tables.advice(standings),
        "quality": tables.quality(panels),
        "effort": tables.effort(panels),
        "rates": tables.rates(results.interaction),
        "sessions": tables.sessions(results.interaction),
        "robustness": tables.robustness(standings),
        "refusals": tables.refusals(standings),
    }
    return ReportContents(figures, _csv_files(results, ranked), values)


def _leading(panels: Panels[Standing], most: int) -> Panels[Standing]:
    """Keep the `most` best-placed methods under any protocol."""
    places = sorted((place, name) for panel in panels.values() for place, name in enumerate(panel))
    kept = list(dict.fromkeys(name for _, name in places))[:most]
    return {protocol: {name: panel[name] for name in kept if name in panel} for protocol, panel in panels.items()}


def _initial(row: EvaluationRow, shape: Shape) -> tuple[Mask, str]:
    return row.initial.mask(shape), f"IoU {row.initial.iou:.2f}"


def _refined(row: EvaluationRow, shape: Shape) -> tuple[Mask, str]:
    return row.refined.mask(shape), f"IoU {row.refined.iou:.2f} at click {row.clicks}"


def _measures(standing: Standing) -> dict[str, Mean]:
    """The lines of means.csv. A mean number of clicks is left empty where it is not known."""
    measures = {"score": standing.score, **{name.replace(".", "_"): standing.of(name) for name in _SCORES}}
    for name, level in _CLICKS_TO.items():
        capped, reached = standing.clicks_to(level)
        unknown = capped._replace(value=math.nan, low=math.nan, high=math.nan)
        measures[name.replace("clicks_to", "reached")] = reached
        measures[name] = capped if reached.value == 1 else unknown
        measures[f"{name}_at_least"] = capped if reached.value else unknown
    return measures | {"modelled_interaction_seconds": standing.interaction_seconds()}


def _csv_files(results: Evaluation, standings: dict[EvaluationLabel, Standing]) -> dict[str, CsvTable]:
    """The CSV files by name. The timings have their own, so that rows.csv is the same on every run."""
    rows, plain = results.rows, attrgetter(*_PLAIN)
    return {
        "rows": rows_csv(
            rows,
            [*(name.replace(".", "_") for name in _PLAIN), *_CLICKS_TO, *(f"did_{action}" for action in CLICKS)],
            lambda row: [*plain(row), *map(row.clicks_to, LEVELS), *(row.actions.get(each, 0) for each in CLICKS)],
        ),
        "means": means_csv(standings, "measure", "mean", _measures),
        "iou-by-clicks": means_csv(standings, "clicks", "iou", Standing.by_count),
        "score-by-area": means_csv(standings, "share_of_image", "score", Standing.by_area),
        "score-by-category": means_csv(standings, "category", "score", Standing.by_category),
        "timings": rows_csv(
            rows,
            ["first_seconds", "redraws", "redraw_seconds", "modelled_interaction_seconds"],
            lambda row: [
                row.first_seconds,
                len(row.redraw_seconds),
                float(sum(row.redraw_seconds)),
                results.interaction.modelled(row.actions),
            ],
        ),
    }
