"""The tables of a simulation. A condition is named only by what sets it apart from the others."""

from collections.abc import Callable, Iterable
from itertools import combinations

from ellipselex_simulate.report.tables import Panels, Table, duration, first_of, panel_table, shown
from ellipselex_simulate.simulation import poster
from ellipselex_simulate.simulation.conditions import SimulationLabel
from ellipselex_simulate.simulation.results import SimulationRow
from ellipselex_simulate.simulation.summary import LEVELS, Summary

_NAMES = "Channel", "Method"


def _setup_name(label: SimulationLabel, labels: Iterable[SimulationLabel]) -> str:
    refined = "" if label.refine == "none" else f" + {label.refine}"
    return label.method + refined + f", {label.effort}" * (len({other.effort for other in labels}) > 1)


def _situation_name(label: SimulationLabel, labels: Iterable[SimulationLabel]) -> str:
    kind, _, rate = label.channel.partition(":")
    parts = [f"{100 * float(rate):g}% noise" if kind == "symmetric" else label.channel]
    if any(other.person != "exact" for other in labels):
        parts.append(f"{label.person} person")
    if any(other.told != "true" for other in labels):
        words = {"true": "rate told", "nothing": "rate not told", "carry": "rate carried on"}
        parts.append(words.get(label.told, f"told {label.told}"))
    return ", ".join(parts)


def panels_of(summaries: dict[SimulationLabel, Summary], names: Callable[[str], str] = str) -> Panels[Summary]:
    """Group the conditions by situation. `names` may replace a situation, a whole set-up or only its method."""
    panels: Panels[Summary] = {}
    for label, summary in summaries.items():
        method, setup = names(label.method), names(usual := _setup_name(label, summaries))
        setup = _setup_name(label._replace(method=method), summaries) if setup == usual else setup
        panels.setdefault(names(_situation_name(label, summaries)), {})[setup] = summary
    return panels


def pairs_of(panels: Panels[Summary]) -> Panels[tuple[Summary, Summary]]:
    """Every two set-ups that were tried in one situation, with the later one first."""
    return {
        situation: {f"{one} minus {other}": (panel[one], panel[other]) for other, one in combinations(panel, 2)}
        for situation, panel in panels.items()
    }


def _main_counts(panels: Panels[Summary]) -> list[int]:
    counts = first_of(panels).counts
    return counts if len(counts) <= 4 else sorted({*set(poster.COUNTS).intersection(counts), counts[-1]})


def f1_table(panels: Panels[Summary]) -> Table:
    counts = _main_counts(panels)
    header = [*_NAMES, *(f"F1 after {count}" for count in counts)]
    return panel_table(panels, header, lambda each: [f"{each.f1(count)}" for count in counts])


def differences(panels: Panels[Summary]) -> Table:
    counts, has_presses = _main_counts(panels), bool(first_of(panels).presses())

    def cells(pair: tuple[Summary, Summary]) -> list[str]:
        leads = [f"{pair[0].lead_over(pair[1], count):+z.3f}" for count in counts]
        return leads + [shown(pair[0].presses_over(pair[1]), "+z.1f")] * has_presses

    header = ["Channel", "Paired difference", *(f"F1 after {count}" for count in counts), *["Presses"] * has_presses]
    return panel_table(pairs_of(panels), header, cells)


def jobs(panels: Panels[Summary]) -> Table:
    """The table has no lines if the presses were not counted."""

    def cells(summary: Summary) -> list[str]:
        presses = summary.presses()
        assert presses
        at_least = "> " * (presses.reached.value < 1)
        return [f"{at_least}{presses.capped:.1f}", f"{presses.reached:.0%}", shown(summary.mean("saved_f1"))]

    header = [*_NAMES, "Presses", "Saved", "F1 of the saved"]
    return panel_table(panels if first_of(panels).presses() else {}, header, cells)


def error_rates(panels: Panels[Summary]) -> Table:
    def cells(summary: Summary) -> list[str]:
        shares = map(summary.share_of_answers, ("wrong", "flips"))
        return [f"{len(summary.rows) * summary.counts[-1]:,}", *(shown(each and each.value, ".1%") for each in shares)]

    return panel_table(panels, [*_NAMES, "Answers", "Wrong", "Flipped by the channel"], cells)


def poster_table(summaries: dict[SimulationLabel, Summary], names: Callable[[str], str] = str) -> Table:
    lines: dict[tuple[float, str], dict[int, list[str]]] = {}
    for cell in poster.beside_poster(summaries):
        figures = [f"{cell.published:.3f}", f"{cell.ours.value:.3f} ({cell.difference:+z.3f})"]
        lines.setdefault((cell.noise, cell.method), {})[cell.answers] = figures
    counts = next(iter(lines.values()), {})
    return Table(
        ["Channel", "Method", *(f"{whose}, {count}" for count in counts for whose in ("Poster", "Ours"))],
        [
            [names(f"{noise:.0%} noise"), names(method), *(figure for pair in cells.values() for figure in pair)]
            for (noise, method), cells in lines.items()
        ],
    )


def answers_needed(panels: Panels[Summary]) -> Table:
    def cells(summary: Summary) -> list[str]:
        reached, never = [summary.objects_reach(level) for level in LEVELS], f"> {summary.counts[-1]}"
        return [
            *(never if count is None else f"{count}" for count in map(summary.mean_reaches, LEVELS)),
            *(f"{never if median is None else median} ({share:.0%})" for share, median in reached),
        ]

    header = [*_NAMES, *(f"{kind} {level}" for kind in ("Mean at", "Half at") for level in LEVELS)]
    return panel_table(panels, header, cells)


def stopping(panels: Panels[Summary]) -> Table:
    return panel_table(
        panels,
        [*_NAMES, "Done", "Answers until done", "F1 at the end"],
        lambda each: [
            f"{each.answers_until_done().reached:.0%}",
            f"{each.answers_until_done()}",
            shown(each.mean("stopped_f1")),
        ],
    )


def questions_and_outlines(panels: Panels[Summary]) -> Table:
    return panel_table(
        panels,
        [*_NAMES, "Boundary F", "Specks", "Close calls", "Kinds of question", "Wait, median", "Wait, p95"],
        lambda each: [
            shown(each.mean("boundary_f")),
            shown(each.mean("specks"), ".1f"),
            shown(each.mean("close_calls"), ".1%"),
            ", ".join(f"{kind} {share:.0%}" for kind, share in each.kinds().items()),
            *(duration(each.seconds(percentile)) for percentile in (50, 95)),
        ],
    )


def selections(rows: Iterable[SimulationRow]) -> Table:
    return Table(
        ["Image", "Category", "Object", "Pixels", "Flipped answers", "F1"],
        [[row.image, row.category, row.object, f"{row.area:,}", f"{row.flips}", f"{row.f1[-1]:.3f}"] for row in rows],
    )
