"""The one writer of reports."""

from base64 import b64encode
from os import PathLike
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ellipselex.errors import EllipselexError
from ellipselex.files import write_atomically
from ellipselex_simulate.datasets.base import Dataset
from ellipselex_simulate.datasets.generated import GENERATED
from ellipselex_simulate.evaluation.results import Evaluation
from ellipselex_simulate.fingerprint import data_digest
from ellipselex_simulate.report import evaluation, plots, simulation
from ellipselex_simulate.report.spreadsheets import write_csv
from ellipselex_simulate.results import Results


def write_report(results: Results | Evaluation, dataset: Dataset, out: str | PathLike[str] | None = None) -> Path:
    """Write report.html, with CSV and PNG files beside it, into `out` or the results' folder. Gives the page."""
    folder = results.folder if out is None else Path(out)
    if folder is None:
        raise EllipselexError("these results have no folder of their own; name one for the report")
    if data_digest(dataset) != results.settings["data"]:
        raise EllipselexError("the results are of other data; pass the data set or sample that was simulated")
    objects = {(row.image, row.object) for row in results.rows}
    if not objects:
        raise EllipselexError("there are no rows to report yet")
    if isinstance(results, Results):
        contents = simulation.contents(results, dataset)
    else:
        contents = evaluation.contents(results, dataset)

    figures = {}
    with plots.drawing():
        for name, draw in contents.figures.items():
            content = plots.as_png(draw())
            write_atomically(folder / f"{name}.png", content)
            figures[name] = f"data:image/png;base64,{b64encode(content).decode('ascii')}"
    templates = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined)
    page = templates.get_template(f"{results.KIND}.html").render(
        results=results,
        settings=results.settings,
        generated=results.dataset == GENERATED,
        objects=len(objects),
        images=len({image for image, _ in objects}),
        figures=figures,
        sheets=list(contents.sheets),
        **contents.values,
    )
    write_atomically(folder / "report.html", page.encode("utf-8", errors="replace"))
    for name, sheet in contents.sheets.items():
        write_csv(folder / f"{name}.csv", *sheet)
    return folder / "report.html"
