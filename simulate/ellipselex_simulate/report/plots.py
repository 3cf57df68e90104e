"""Plots of mean scores with 95% confidence intervals, for any kind of experiment."""

from __future__ import annotations

import io
import math
import textwrap
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ellipselex_simulate.means import AREAS, Mean, Means
from ellipselex_simulate.report.styles import Style, method_styles, other_styles
from ellipselex_simulate.report.tables import AnyMeans, Panels, first_of, setups_of

if TYPE_CHECKING:  # only drawing needs matplotlib, which is in the research extra
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_CATEGORIES = 80  # the commonest are plotted; the CSV file has all

SHARES = -0.02, 1.02  # the limits of an axis from 0 to 1
FORMATS = "png", "svg", "pdf"

_STYLE: Any = {
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.alpha": 0.3,
    "pdf.fonttype": 42,  # journals refuse the default, Type 3
    "svg.fonttype": "none",  # text stays text, which a drawing program can edit
    "svg.hashsalt": "ellipselex",
}
# Matplotlib's own font has no Asian scripts. Those of these that the system has fill in for it.
_FALLBACK_FONTS = (
    *("Noto Sans CJK JP", "Noto Sans Devanagari", "Noto Sans Thai", "Droid Sans Fallback"),
    *("Microsoft YaHei", "Yu Gothic", "Malgun Gothic", "Nirmala UI", "Leelawadee UI", "Arial Unicode MS"),
)
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}  # so that the same figure gives the same file

Series = TypeVar("Series")


@contextmanager
def drawing() -> Iterator[None]:
    """Set the plots' style. Names are drawn literally, never as formulas, and a missing glyph raises no warning."""
    import matplotlib
    from matplotlib.font_manager import get_font_names

    installed = get_font_names()
    fonts: Any = {"font.family": ["sans-serif", *(name for name in _FALLBACK_FONTS if name in installed)]}
    with matplotlib.rc_context(_STYLE | fonts), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def encoded(figure: Figure, kind: str) -> bytes:
    """The figure as a file in one of FORMATS. In the vector formats, only photographs are pixels."""
    content = io.BytesIO()
    figure.savefig(content, format=kind, dpi=110 if kind == "png" else 150, metadata=_UNDATED.get(kind))
    figure.set_layout_engine(None)  # laying it out again for each format would double the time
    return content.getvalue()


def shortened(text: str, length: int = 48) -> str:
    """Shorten text by cutting out its middle, since specs and paths differ at their ends."""
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    return text if len(text) <= length else f"{text[: length // 2]}…{text[-((length - 1) // 2) :]}"


def wrapped(name: str, width: int) -> str:
    """A name on lines of at most `width` characters. Only one that is far too long for a figure is shortened."""
    return textwrap.fill(shortened(name, 108), width, break_on_hyphens=False)


def draw_means(axes: Axes, places: ArrayLike, means: Sequence[Mean], style: Style, *, horizontal: bool = False) -> None:
    """Draw each mean as a marker with its interval. A mean of too few images for an interval gets a hollow marker."""
    values, low, high = np.array(means)[:, :3].T
    at, errors = np.asarray(places, dtype=float), np.array([values - low, high - values])
    sure, style = ~np.isnan(low), style | {"ls": "none"}
    x, y = (values, at) if horizontal else (at, values)
    bars: Style = {"xerr" if horizontal else "yerr": errors[:, sure]}
    axes.errorbar(x[sure], y[sure], elinewidth=0.7, **bars, **style)
    axes.plot(x[~sure], y[~sure], mfc="none", mew=0.7, **style)


def curves(
    panels: Panels[AnyMeans], means_of: Callable[[AnyMeans], dict[int, Mean]] = Means.by_count, **settings: Any
) -> Figure:
    """Plot each set-up's means against a count of answers or clicks, with their intervals as a band.

    The `settings` are those of `Axes.set`.
    """
    from matplotlib.ticker import MaxNLocator

    shade = min(0.2, 0.5 / len(setups_of(panels)))  # many bands would hide the lines

    def draw(axes: Axes, summary: AnyMeans, offset: float, style: Style) -> None:
        curve = means_of(summary)
        counts, (means, low, high, *_) = list(curve), np.array(list(curve.values())).T
        if len(counts) == 1:  # a band would have no width
            draw_means(axes, counts, list(curve.values()), style)
        else:
            axes.plot(counts, means, markevery=max(len(means) // 6, 1), **style)
            axes.fill_between(counts, low, high, color=style["color"], alpha=shade, lw=0)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
        axes.set(xlim=(0, 1.03 * counts[-1]), **settings)

    return panel_figure(panels, draw, height=3.3)


def by_area(panels: Panels[AnyMeans], score: str) -> Figure:
    """Plot the headline score against the object's size. A line joins only neighbouring sizes that have intervals."""

    def draw(axes: Axes, summary: AnyMeans, offset: float, style: Style) -> None:
        groups = summary.by_area()
        filled = [AREAS.index(name) for name in groups]
        names = AREAS[filled[0] : filled[-1] + 1]
        line = [groups[name].value if name in groups and groups[name].has_interval else math.nan for name in names]
        axes.plot(np.arange(len(names)) + offset / 2, line, color=style["color"], ls=style["ls"])
        draw_means(axes, [names.index(name) + offset / 2 for name in groups], list(groups.values()), style)
        ticks = [f"{name} ({groups[name].objects if name in groups else 0:,})" for name in names]
        axes.set_xticks(range(len(names)), ticks, rotation=35, ha="right")
        axes.set(xlim=(-0.5, len(names) - 0.5), ylim=SHARES, xlabel="Share of the image (objects)", ylabel=score)

    return panel_figure(panels, draw, height=3.8)


def by_category(panels: Panels[AnyMeans], score: str) -> Figure:
    """Plot the headline score of the commonest categories."""
    sizes = first_of(panels).by_category()
    names = sorted(sizes, key=lambda name: (-sizes[name].objects, name))[:MOST_CATEGORIES]
    ticks = {name: f"{shortened(name)} ({sizes[name].objects:,} in {sizes[name].images:,})" for name in names}
    figure = dots(panels, lambda summary: summary.by_category(), ticks, xlim=SHARES, xlabel=score)
    figure.axes[0].set_ylabel("Category (objects in images)")
    return figure


def dots(
    panels: Panels[Series], means_of: Callable[[Series], dict[str, Mean]], ticks: dict[str, str], **settings: Any
) -> Figure:
    """Plot each series' means on the lines that `ticks` names. The `settings` are those of `Axes.set`."""

    def draw(axes: Axes, series: Series, offset: float, style: Style) -> None:
        means = means_of(series)
        places, shown = zip(*((n + offset, means[name]) for n, name in enumerate(ticks) if name in means), strict=True)
        draw_means(axes, places, shown, style, horizontal=True)
        axes.set(**settings)
        axes.tick_params(labeltop=len(ticks) > 20, top=len(ticks) > 20)

    figure = panel_figure(panels, draw, height=1.2 + 0.23 * len(ticks))
    limits = [end for axes in figure.axes for end in axes.get_xlim()]
    for axes in figure.axes:
        axes.set_xlim(min(limits), max(limits))
    figure.axes[0].set_yticks(range(len(ticks)), ticks.values())
    figure.axes[0].set_ylim(len(ticks) - 0.5, -0.5)
    return figure


def panel_figure(
    panels: Panels[Series], draw: Callable[[Axes, Series, float, Style], None], *, height: float
) -> Figure:
    """Draw the panels side by side. `draw` gets each series with its offset among the others, and its style."""
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

    styles = styles_of(panels)
    columns = min(max(len(panels), 1), 3)
    lines = math.ceil(len(panels) / columns)
    width, labels = max(3.6 * columns + 0.6, 7), [wrapped(name, 36) for name in styles]
    across, legend_height = _legend_layout(labels, width)
    figure = Figure((width, height * max(lines, 1) + legend_height), layout="constrained")
    for number, (title, panel) in enumerate(panels.items()):
        axes = figure.add_subplot(lines, columns, number + 1, sharey=figure.axes[0] if number else None)
        for name, series in panel.items():
            draw(axes, series, 0.6 * ((list(styles).index(name) + 0.5) / len(styles) - 0.5), styles[name])
        axes.set_title(wrapped(title, 36), fontsize=10)
        axes.grid(True)
        if number % columns:
            axes.set_ylabel("")
            axes.tick_params(labelleft=False)
    handles = [Line2D([], [], **style) for style in styles.values()]
    figure.legend(handles, labels, loc="outside upper center", ncols=across, frameon=False)
    return figure


def _legend_layout(labels: list[str], width: float) -> tuple[int, float]:
    """How many of a legend's entries fit side by side in so many inches, and the inches that it is then high."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import text_to_path

    lines = [line for label in labels for line in label.splitlines()]
    points = [text_to_path.get_text_width_height_descent(line, FontProperties(), ismath=False)[0] for line in lines]
    across = max(int(width / (max(points, default=0) / 72 + 0.7)), 1)  # its handle and its gaps take 0.7
    tallest = max((label.count("\n") for label in labels), default=0)
    return across, (0.27 + 0.17 * tallest) * math.ceil(len(labels) / across)


def styles_of(panels: Panels[Any]) -> dict[str, Style]:
    series = {name: each for panel in panels.values() for name, each in panel.items()}
    if all(isinstance(each, Means) for each in series.values()):
        return method_styles({name: each.label.method for name, each in series.items()})
    return other_styles(list(series))
