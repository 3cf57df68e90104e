"""Plots of mean scores with 95% confidence intervals, for any kind of experiment."""

import io
import math
import textwrap
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from ellipselex_simulate.means import Mean
from ellipselex_simulate.report.tables import AnyMeans, Panels, setups_of

MOST_CATEGORIES = 80  # the commonest are plotted; the CSV file has all

# Okabe and Ito's colours, which the colour-blind can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_MARKERS = "os^Dv"
_STYLE: Any = {"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False, "grid.alpha": 0.3}

# With its offset among the panel's series, and its style.
_Draw: TypeAlias = Callable[[Axes, AnyMeans, float, dict[str, Any]], None]


@contextmanager
def drawing() -> Iterator[None]:
    """Names are drawn as they are written, never as formulas. A letter that the font lacks becomes a box."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def as_png(figure: Figure) -> bytes:
    content = io.BytesIO()
    figure.savefig(content, format="png", dpi=110)
    return content.getvalue()


def shortened(text: str, length: int = 28) -> str:
    """Cut in the middle, as specs and paths differ at their ends."""
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    return text if len(text) <= length else f"{text[: length // 2]}…{text[-((length - 1) // 2) :]}"


def series_style(index: int) -> dict[str, Any]:
    return {"color": _COLOURS[index % len(_COLOURS)], "marker": _MARKERS[index % len(_MARKERS)], "ms": 4}


def add_legend(figure: Figure, styles: dict[str, dict[str, Any]]) -> None:
    handles, names = [Line2D([], [], **style) for style in styles.values()], [shortened(name, 36) for name in styles]
    figure.legend(handles, names, loc="outside upper center", ncols=3, frameon=False)


def curves(
    panels: Panels[AnyMeans], means_of: Callable[[AnyMeans], dict[int, Mean]], *, xlabel: str, ylabel: str
) -> Figure:
    shade = min(0.2, 0.5 / len(setups_of(panels)))  # many bands would hide the lines

    def draw(axes: Axes, summary: AnyMeans, offset: float, style: dict[str, Any]) -> None:
        curve = means_of(summary)
        counts, (means, margins, _) = list(curve), np.array(list(curve.values())).T
        axes.plot(counts, means, markevery=max(len(means) // 6, 1), **style)
        axes.fill_between(counts, means - margins, means + margins, color=style["color"], alpha=shade, lw=0)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
        axes.set(xlim=(0, 1.03 * counts[-1]), ylim=(-0.02, 1.02), xlabel=xlabel, ylabel=ylabel)

    return _figure(panels, draw, height=3.3)


def by_area(panels: Panels[AnyMeans], score: str) -> Figure:
    def draw(axes: Axes, summary: AnyMeans, offset: float, style: dict[str, Any]) -> None:
        groups = summary.by_area()
        means, margins, _ = np.array(list(groups.values())).T
        axes.errorbar(np.arange(len(groups)) + offset / 2, means, margins, elinewidth=0.8, **style)
        seeds = len({row.seed for row in summary.rows})
        names = [f"{name} ({mean.rows // seeds:,})" for name, mean in groups.items()]
        axes.set_xticks(range(len(groups)), names, rotation=35, ha="right")
        axes.set(xlim=(-0.5, len(groups) - 0.5), ylim=(-0.02, 1.02), xlabel="Share of the image", ylabel=score)

    return _figure(panels, draw, height=3.8)


def by_category(panels: Panels[AnyMeans], score: str) -> Figure:
    first = next(iter(next(iter(panels.values())).values()))
    counts = Counter(category for category, *_ in {(row.category, row.image, row.object) for row in first.rows})
    names = sorted(counts, key=lambda name: (-counts[name], name))[:MOST_CATEGORIES]

    def draw(axes: Axes, summary: AnyMeans, offset: float, style: dict[str, Any]) -> None:
        groups = summary.by_category()
        means, margins, _ = np.array([groups[name] for name in names]).T
        axes.errorbar(means, np.arange(len(names)) + offset, xerr=margins, ls="none", elinewidth=0.6, **style)
        axes.set(xlim=(-0.02, 1.02), xlabel=score)
        axes.tick_params(labeltop=len(names) > 20, top=len(names) > 20)

    figure = _figure(panels, draw, height=1.2 + 0.23 * len(names))
    figure.axes[0].set_yticks(range(len(names)), [f"{shortened(name)} ({counts[name]:,})" for name in names])
    figure.axes[0].set_ylim(len(names) - 0.5, -0.5)
    return figure


def _figure(panels: Panels[AnyMeans], draw: _Draw[AnyMeans], *, height: float) -> Figure:
    """A panel for each situation, in which each set-up keeps its colour."""
    setups, columns = setups_of(panels), min(len(panels), 3)
    lines = math.ceil(len(panels) / columns)
    figure = Figure(
        (max(3.6 * columns + 0.6, 7), height * lines + 0.3 * math.ceil(len(setups) / 3)), layout="constrained"
    )
    for number, (situation, panel) in enumerate(panels.items()):
        axes = figure.add_subplot(lines, columns, number + 1, sharey=figure.axes[0] if number else None)
        for setup, summary in panel.items():
            index = setups.index(setup)
            draw(axes, summary, 0.6 * ((index + 0.5) / len(setups) - 0.5), series_style(index))
        axes.set_title(textwrap.fill(situation, 36), fontsize=10)
        axes.grid(True)
        if number % columns:
            axes.set_ylabel("")
            axes.tick_params(labelleft=False)
    add_legend(figure, {setup: series_style(index) for index, setup in enumerate(setups)})
    return figure
