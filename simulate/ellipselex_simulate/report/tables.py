"""The report's tables, as text that a page or a terminal can show."""

from collections.abc import Callable
from typing import NamedTuple

from ellipselex_simulate import poster
from ellipselex_simulate.conditions import Label
from ellipselex_simulate.report.naming import AnyMeans, Panels, panels_of
from ellipselex_simulate.summary import LEVELS, Mean, Summary

NONE = "\N{EN DASH}"


class Table(NamedTuple):
    """The first two columns name the condition."""

    header: list[str]
    lines: list[list[str]]

    def text(self) -> str:
        """In even columns, with signs that every terminal has."""
        lines = [[cell.replace("±", "+-").replace(NONE, "-") for cell in line] for line in (self.header, *self.lines)]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def panel_table(panels: Panels[AnyMeans], header: list[str], cells: Callable[[AnyMeans], list[str]]) -> Table:
    """A line for each situation and set-up, which the header's first two words name."""
    lines = [[situation, setup, *cells(each)] for situation, panel in panels.items() for setup, each in panel.items()]
    return Table(header, lines)


def _table(summaries: dict[Label, Summary], header: list[str], cells: Callable[[Summary], list[str]]) -> Table:
    return panel_table(panels_of(summaries), ["Channel", "Method", *header], cells)


def shown(value: Mean | float | None, spec: str = "") -> str:
    return NONE if value is None else format(value, spec)


def f1_table(summaries: dict[Label, Summary]) -> Table:
    counts = next(iter(summaries.values())).score_at
    if len(counts) > 4:
        counts = sorted({*set(poster.COUNTS).intersection(counts), counts[-1]})
    return _table(
        summaries, [f"F1 after {count}" for count in counts], lambda each: [f"{each.f1(count)}" for count in counts]
    )


def poster_table(summaries: dict[Label, Summary]) -> Table:
    lines: dict[tuple[float, str], dict[int, list[str]]] = {}
    for cell in poster.beside_poster(summaries):
        figures = [f"{cell.published:.3f}", f"{cell.ours.value:.3f} ({cell.difference:+.3f})"]
        lines.setdefault((cell.noise, cell.method), {})[cell.answers] = figures
    counts = next(iter(lines.values()), {})
    return Table(
        ["Channel", "Method", *(f"{whose}, {count}" for count in counts for whose in ("Poster", "Ours"))],
        [
            [f"{noise:.0%} noise", method, *(figure for pair in cells.values() for figure in pair)]
            for (noise, method), cells in lines.items()
        ],
    )


def answers_needed(summaries: dict[Label, Summary]) -> Table:
    def cells(summary: Summary) -> list[str]:
        reached = [summary.objects_reach(level) for level in LEVELS]
        return [
            *(shown(summary.mean_reaches(level)) for level in LEVELS),
            *(f"{shown(median)} ({share:.0%})" for share, median in reached),
        ]

    return _table(summaries, [f"{kind} {level}" for kind in ("Mean at", "Half at") for level in LEVELS], cells)


def stopping(summaries: dict[Label, Summary]) -> Table:
    return _table(
        summaries,
        ["Done", "Answers", "F1 there"],
        lambda each: [
            f"{sum(row.done for row in each.rows) / len(each.rows):.0%}",
            shown(each.mean("stopped_at"), ".1f"),
            shown(each.mean("stopped_f1")),
        ],
    )


def questions_and_outlines(summaries: dict[Label, Summary]) -> Table:
    return _table(
        summaries,
        ["Boundary F", "Specks", "Close calls", "Kinds of question", "Wait, median", "Wait, p95"],
        lambda each: [
            shown(each.mean("boundary_f")),
            shown(each.mean("specks"), ".1f"),
            shown(each.mean("close_calls"), ".1%"),
            ", ".join(f"{kind} {share:.0%}" for kind, share in each.kinds().items()),
            *(f"{1000 * each.seconds(percentile):.2f} ms" for percentile in (50, 95)),
        ],
    )
