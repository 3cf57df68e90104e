"""Writes the report of any kind of experiment."""

from base64 import b64encode
from collections.abc import Callable, Mapping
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
from ellipselex_simulate.report.names import Names
from ellipselex_simulate.report.spreadsheets import CsvTable, write_csv
from ellipselex_simulate.report.tables import counted, interval_key

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PACKAGE = Path(__file__).parents[1]

Figures: TypeAlias = dict[str, Callable[[], "Figure"]]  # by the name of the file; each is drawn when its turn comes


class ReportContents(NamedTuple):
    """What goes into a report. The function `contents` in each kind's `report.py` makes it."""

    figures: Figures
    csv_files: dict[str, CsvTable]
    values: dict[str, Any]  # for the `report.html` beside it


def write_report(
    results: Journal[Any, Any],
    dataset: Dataset,
    out: str | PathLike[str] | None = None,
    *,
    names: Mapping[str, str] | None = None,
) -> Path:
    """Write an experiment's `report.html`, with CSV files and figures beside it. Figures need the research extra.

    Args:
        results: From `simulate`, `evaluate`, `load_results` or `load_evaluation`.
        dataset: The data set or sample that the experiment ran on.
        out: The folder to write to. By default it is the results' own.
        names: What the page and the figures call each method or panel, such as {"ellipse-low": "Low resolution"}.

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
    contents = import_module(f"ellipselex_simulate.{results.KIND}.report").contents(results, dataset, Names(names))
    return write_page(
        folder,
        _PACKAGE / results.KIND / "report.html",
        contents,
        results=results,
        settings=results.settings,
        generated=results.dataset == GENERATED,
        objects=counted(objects, "object"),
        images=counted(images, "image"),
        interval_key=interval_key(images),
        has_intervals=images >= LEAST_IMAGES,
        least_images=LEAST_IMAGES,
        picture_key=pictures.KEY,
    )


def write_page(folder: Path, template: Path, contents: ReportContents, **values: Any) -> Path:
    """Write a report's files, and give its page's path. The `template` gets the contents' values and these."""
    loader = FileSystemLoader([template.parent, _PACKAGE / "report"])
    templates = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    templates.filters["counted"] = counted
    figures = _drawn(contents.figures, folder) if is_installed("matplotlib") else {}
    page = templates.get_template(template.name).render(
        figures=figures,
        no_figures=research_advice("Drawing the plots and pictures"),
        csv_files=list(contents.csv_files),
        **contents.values,
        **values,
    )
    write_atomically(folder / "report.html", page.encode("utf-8", errors="replace"))
    for name, table in contents.csv_files.items():
        write_csv(folder / f"{name}.csv", *table)
    return folder / "report.html"


def _drawn(figures: Figures, folder: Path) -> dict[str, str]:
    """Write each figure in every format, and give the data URL of its PNG by its name."""
    addresses = {}
    with plots.drawing():
        for name, draw in figures.items():
            figure = draw()
            files = {kind: plots.encoded(figure, kind) for kind in plots.FORMATS}
            for kind, content in files.items():
                write_atomically(folder / f"{name}.{kind}", content)
            addresses[name] = f"data:image/png;base64,{b64encode(files['png']).decode('ascii')}"
    return addresses
