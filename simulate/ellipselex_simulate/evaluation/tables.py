"""The tables of an evaluation."""

from collections import Counter
from statistics import fmean, median

from ellipselex_simulate.evaluation.degradations import CLEAN
from ellipselex_simulate.evaluation.interaction import Interaction
from ellipselex_simulate.evaluation.methods import BY_HAND
from ellipselex_simulate.evaluation.results import EvaluationLabel
from ellipselex_simulate.evaluation.standings import LEVELS, TOLERANCE, Standing, advice_on
from ellipselex_simulate.report.tables import NONE, Panels, Table, duration, panel_table, with_share

_CLICKS_TO = [f"Clicks to {level:.0%}" for level in LEVELS]


def by_protocol(standings: dict[EvaluationLabel, Standing], degradation: str = CLEAN) -> Panels[Standing]:
    panels: Panels[Standing] = {}
    for label, standing in standings.items():
        if label.degradation == degradation:
            panels.setdefault(label.protocol, {})[label.method] = standing
    return panels


def degradations_of(standings: dict[EvaluationLabel, Standing]) -> list[str]:
    """The names of the degradations, with "clean" first."""
    return list(dict.fromkeys(label.degradation for label in standings))


def without_control(standings: dict[EvaluationLabel, Standing]) -> dict[EvaluationLabel, Standing]:
    """Leave out the brush, which never looks at the image and so cannot be affected by a degradation."""
    return {label: standing for label, standing in standings.items() if standing.label.method != BY_HAND.name}


def advice(standings: dict[EvaluationLabel, Standing]) -> Table:
    lines = []
    for degradation in degradations_of(standings):
        for protocol, panel in by_protocol(standings, degradation).items():
            best, level, fastest, undecided = advice_on(panel)
            lines.append([degradation, protocol, best, ", ".join(level) or NONE, fastest, ", ".join(undecided) or NONE])
    header = [
        "Images",
        "Protocol",
        "Top score",
        f"Shown within {TOLERANCE}",
        "Fastest of these",
        "Too few images to tell",
    ]
    return Table(header, lines)


def overview(panels: Panels[Standing]) -> Table:
    """The main figures, in a table for the terminal."""
    return panel_table(
        panels,
        ["Protocol", "Method", "Score", "IoU", *_CLICKS_TO, "New image", "Time, modelled"],
        lambda each: [
            f"{each.score}",
            _change(each, "iou", " to "),
            *(with_share(each.clicks_to(level)) for level in LEVELS),
            duration(each.first_seconds()),
            f"{each.interaction_seconds().value:.0f} s",
        ],
    )


def censoring_key(standings: dict[EvaluationLabel, Standing]) -> list[str]:
    """The sentence that explains the overview's lower bounds, if it has any."""
    clean = [each for panel in by_protocol(standings).values() for each in panel.values()]
    if any(0 < each.clicks_to(level).reached.value < 1 for each in clean for level in LEVELS):
        return [f'">" marks a lower bound: not all objects got there within {clean[0].clicks} clicks.']
    return []


def quality(panels: Panels[Standing]) -> Table:
    def cells(each: Standing) -> list[str]:
        return [
            f"{each.score}",
            *(f"{each.of(name):z.2f}" for name in ("initial.iou", "refined.iou", "gain")),
            *(_change(each, name, " → ") for name in ("f1", "boundary_f")),
        ]

    header = ["Protocol", "Method", "Score", "Initial IoU", "Refined IoU", "Gain", "F1", "Boundary F"]
    return panel_table(panels, header, cells)


def effort(panels: Panels[Standing]) -> Table:
    def cells(each: Standing) -> list[str]:
        return [
            *(with_share(each.clicks_to(level)) for level in LEVELS),
            duration(each.first_seconds()),
            duration(each.redraw_seconds()),
            f"{each.interaction_seconds():.0f} s",
        ]

    times = ["Computing, new image", "Computing, a correction", "Time spent, modelled"]
    return panel_table(panels, ["Protocol", "Method", *_CLICKS_TO, *times], cells)


def rates(interaction: Interaction) -> Table:
    lines = []
    for action, seconds in interaction.rates.items():
        count = len(interaction.measured.get(action, ()))
        lines.append([action, f"measured: the mean of {count:,} logged" if count else "assumed", f"{seconds:.2f}"])
    return Table(["Action", "Source", "Seconds"], lines)


def sessions(interaction: Interaction) -> Table:
    return Table(
        ["Protocol", "Method", "Objects", "Interaction, measured", "Median"],
        [
            [*names, f"{len(times):,}", f"{fmean(times):.1f} s", f"{median(times):.1f} s"]
            for names, times in interaction.sessions.items()
        ],
    )


def robustness(standings: dict[EvaluationLabel, Standing]) -> Table:
    worse = degradations_of(standings)[1:]
    lines = [
        [label.protocol, label.method, f"{clean.score.value:.3f}"]
        + [f"{standings[label._replace(degradation=name)].lead_over(clean):+z.3f}" for name in worse]
        for label, clean in without_control(standings).items()
        if label.degradation == CLEAN and worse
    ]
    return Table(["Protocol", "Method", "Score, clean", *(f"Change, {name}" for name in worse)], lines)


def refusals(standings: dict[EvaluationLabel, Standing]) -> Table:
    counts = Counter((label.method, row.refusal) for label in standings for row in standings[label].rows if row.refusal)
    return Table(["Method", "Said", "Attempts"], [[*key, f"{count:,}"] for key, count in counts.most_common(20)])


def _change(standing: Standing, score: str, between: str) -> str:
    return between.join(format(standing.of(f"{stage}.{score}").value, ".2f") for stage in ("initial", "refined"))
