"""Writes the report of any kind of experiment."""

from base64 import b64encode
from collections.abc import Callable
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ellipselex.errors import EllipselexError
from ellipselex.extras import is_installed, research_advice
from ellipselex.files import write_atomically
from ellipselex_simulate.datasets.base import Dataset
from ellipselex_simulate.datasets.generated import GENERATED
from ellipselex_simulate.fingerprint import data_digest
from ellipselex_simulate.journal import Journal
from ellipselex_simulate.means import LEAST_IMAGES
from ellipselex_simulate.report import pictures, plots
from ellipselex_simulate.report.spreadsheets import CsvTable, write_csv
from ellipselex_simulate.report.tables import counted, interval_key

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Figures: TypeAlias = dict[str, Callable[[], "Figure"]]  # by the name of the file; each is drawn when its turn comes


class ReportContents(NamedTuple):
    """What goes into a report. The function `contents` in each kind's `report.py` makes it."""

    figures: Figures
    csv_files: dict[str, CsvTable]
    values: dict[str, Any]  # for the `report.html` beside it


def write_report(results: Journal[Any, Any], dataset: Dataset, out: str | PathLike[str] | None = None) -> Path:
    """Write an experiment's `report.html`, with CSV and PNG files beside it. The PNGs need the research extra.

    Args:
        results: From `simulate`, `evaluate`, `load_results` or `load_evaluation`.
        dataset: The data set or sample that the experiment ran on.
        out: The folder to write to. By default it is the results' own.

    Returns:
        The path of `report.html`.
    """
    folder = results.folder if out is None else Path(out)
    if folder is None:
        raise EllipselexError("these results have no folder of their own; name one for the report")
    if data_digest(dataset) != results.settings["data"]:
        raise EllipselexError("the results are of other data; pass the data set or sample that was simulated")
    objects, images = results.counts()
    if not objects:
        raise EllipselexError("there are no rows to report yet")
    contents: ReportContents = import_module(f"ellipselex_simulate.{results.KIND}.report").contents(results, dataset)
    figures = _drawn(contents, folder) if is_installed("matplotlib") else {}
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parents[1]), autoescape=True, undefined=StrictUndefined
    )
    templates.filters["counted"] = counted
    page = templates.get_template(f"{results.KIND}/report.html").render(
        results=results,
        settings=results.settings,
        generated=results.dataset == GENERATED,
        objects=counted(objects, "object"),
        images=counted(images, "image"),
        interval_key=interval_key(images),
        has_intervals=images >= LEAST_IMAGES,
        least_images=LEAST_IMAGES,
        picture_key=pictures.KEY,
        figures=figures,
        no_figures=research_advice("Drawing the plots and pictures"),
        csv_files=list(contents.csv_files),
        **contents.values,
    )
    write_atomically(folder / "report.html", page.encode("utf-8", errors="replace"))
    for name, table in contents.csv_files.items():
        write_csv(folder / f"{name}.csv", *table)
    return folder / "report.html"


def _drawn(contents: ReportContents, folder: Path) -> dict[str, str]:
    """Write each figure as a PNG file, and give its data URL by its name."""
    figures = {}
    with plots.drawing():
        for name, draw in contents.figures.items():
            content = plots.as_png(draw())
            write_atomically(folder / f"{name}.png", content)
            figures[name] = f"data:image/png;base64,{b64encode(content).decode('ascii')}"
    return figures
