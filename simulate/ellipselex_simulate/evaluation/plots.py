"""The plots of an evaluation. They take any number of methods."""

import math
from operator import attrgetter

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from ellipselex.scene import Scene
from ellipselex_simulate.datasets.base import LabelledImage
from ellipselex_simulate.evaluation.degradations import CLEAN, Degradation
from ellipselex_simulate.evaluation.methods import BY_HAND
from ellipselex_simulate.evaluation.results import EvaluationLabel, EvaluationRow
from ellipselex_simulate.evaluation.standings import Standing
from ellipselex_simulate.means import Mean
from ellipselex_simulate.report.plots import dots, draw_means, panel_figure, shortened
from ellipselex_simulate.report.styles import Style
from ellipselex_simulate.report.tables import Panels

REACH = 16  # the scatter plot's axes run from 1 / REACH to REACH

_BOXES = {"Initial IoU": "initial.iou", "Refined IoU": "refined.iou", "Highest IoU": "best_iou"}
_ROW = 0.24  # inches for one method


def box_plots(panels: Panels[Standing]) -> Figure:
    heights = [0.9 + _ROW * len(panel) for panel in panels.values()]
    figure = Figure((10, sum(heights) + 0.2), layout=ConstrainedLayoutEngine(h_pad=0.08))
    grid = figure.subplots(len(panels), len(_BOXES), squeeze=False, sharey="row", height_ratios=heights)
    colour = "slategrey"  # in the other plots, a colour stands for a method
    for line, (protocol, panel) in zip(grid, panels.items(), strict=True):
        for axes, (title, name) in zip(line, _BOXES.items(), strict=True):
            axes.boxplot(
                [list(map(attrgetter(name), standing.rows)) for standing in panel.values()],
                orientation="horizontal",
                widths=0.6,
                patch_artist=True,
                manage_ticks=False,
                boxprops={"facecolor": (colour, 0.35), "edgecolor": colour},
                medianprops={"color": "black", "lw": 1.5},
                whiskerprops={"color": colour},
                capprops={"color": colour},
                flierprops={"marker": ".", "ms": 3, "mec": colour, "mfc": colour},
            )
            axes.set_xlim(-0.02, 1.02)
            axes.set_title(f"{shortened(protocol)}: {title}", fontsize=10)
            axes.grid(axis="x")
        line[0].set_yticks(range(1, len(panel) + 1), map(shortened, panel))
        line[0].set_ylim(len(panel) + 0.6, 0.4)
    return figure


def expansion_against_area(panels: Panels[Standing]) -> Figure:
    """A scatter plot for each method. A mask corrected to the true area lies on the diagonal."""
    ticks, ends = ([1 / REACH, 1 / 4, 1, 4, REACH], [f"1/{REACH}", "1/4", "1", "4", f"{REACH}"]), (1 / REACH, REACH)
    limits = 0.8 / REACH, REACH / 0.8
    by_method: Panels[list[EvaluationRow]] = {}
    for protocol, panel in panels.items():
        for method, standing in panel.items():
            if rows := [row for row in standing.rows if row.initial.area]:
                by_method.setdefault(method, {})[protocol] = rows

    def draw(axes: Axes, rows: list[EvaluationRow], offset: float, style: Style) -> None:
        points = np.clip(np.array([(row.area_ratio, row.expansion_factor) for row in rows]), *ends)
        axes.plot(ends, ends[::-1], color="grey", lw=0.8, ls="--")
        axes.scatter(
            points[:, 0], points[:, 1], 16, color=style["color"], marker=style["marker"], alpha=0.55, linewidths=0
        )
        axes.set(xscale="log", yscale="log", xlabel="Area ratio", ylabel="Expansion factor", box_aspect=1)
        axes.set_xticks(*ticks)
        axes.set_yticks(*ticks)
        axes.set(xlim=limits, ylim=limits)
        axes.minorticks_off()

    return panel_figure(by_method, draw, height=3.4)


def score_against_time(panels: Panels[Standing]) -> Figure:
    """Plot score against computing time. A line joins the methods that no other beats on both."""

    def draw(axes: Axes, standing: Standing, offset: float, style: Style) -> None:
        if standing.label.method == BY_HAND.name:  # it takes no computing
            axes.axhline(standing.score.value, color=style["color"], ls="--", lw=1)
        elif (seconds := standing.first_seconds()) is not None:
            draw_means(axes, [seconds], [standing.score], style | {"ms": 6})
        axes.set(ylim=(0, 1.05), xlabel="Seconds on a new image", ylabel="Score")

    figure = panel_figure(panels, draw, height=3.4)
    timed = [
        sorted((seconds, each.score.value) for each in panel.values() if (seconds := each.first_seconds()))
        for panel in panels.values()
    ]
    times = [seconds for points in timed for seconds, _ in points] or [1]
    for axes, points in zip(figure.axes, timed, strict=True):
        seconds, scores = np.reshape(points, (-1, 2)).T
        front = scores == np.maximum.accumulate(scores)
        axes.plot(seconds[front], scores[front], drawstyle="steps-post", color="grey", lw=1, zorder=1)
        axes.set(xscale="log", xlim=(min(times) / 4, max(times) * 4))  # so that there is a power of ten to label
        axes.xaxis.set_major_formatter("{x:g}")  # its own labels are formulas, which `drawing` turns off
        axes.xaxis.set_minor_formatter("")
    return figure


def robustness(standings: dict[EvaluationLabel, Standing]) -> Figure:
    """Plot each method's change in score under each degradation."""
    panels: Panels[dict[str, Mean]] = {}
    for label, standing in standings.items():
        if label.degradation != CLEAN:
            change = standing.lead_over(standings[label._replace(degradation=CLEAN)])
            panels.setdefault(label.protocol, {}).setdefault(label.degradation, {})[label.method] = change
    methods = {label.method: shortened(label.method) for label in standings}
    figure = dots(panels, dict, methods, xlabel="Change in score")
    for axes in figure.axes:
        axes.axvline(0, color="grey", lw=0.8)
    return figure


def degraded_images(image: LabelledImage, degradations: dict[str, str], *, seed: int, max_side: int | None) -> Figure:
    """Show one image under each degradation, as the methods saw it. `degradations` gives each one's title."""
    pixels, columns = Scene(image.source, max_side=max_side).image, min(len(degradations), 4)
    lines = math.ceil(len(degradations) / columns)
    figure = Figure(
        (2.5 * columns, (0.35 + min(2.4 * pixels.shape[0] / pixels.shape[1], 3)) * lines), layout="constrained"
    )
    for number, name in enumerate(degradations, 1):
        axes = figure.add_subplot(lines, columns, number)
        axes.imshow(Degradation.parse(name).applied(pixels, seed, image.id))
        axes.set_title(shortened(degradations[name], 28), fontsize=10)
        axes.set_axis_off()
    return figure
