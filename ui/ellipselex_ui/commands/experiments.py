"""What `simulate` and `evaluate` share: the options for their data and their run, and their last lines."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ellipselex.errors import EllipselexError
from ellipselex_ui.console import say

if TYPE_CHECKING:
    from ellipselex_simulate import Dataset, Evaluation, Results
    from ellipselex_simulate.report.tables import Table

DATA, CONDITIONS, SCORING, RUNNING = "Data", "Conditions (each takes several, with commas)", "Scoring", "Running"

_NEXT_VALUE = re.compile(r",(?!\s*[\w-]+\s*=)")  # a comma before name=value is within a segmenter's spec


def option(panel: str, metavar: str, help: str, *names: str, **limits: Any) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, rich_help_panel=panel, **limits)


Data = Annotated[
    Path | None,
    typer.Argument(
        help="A COCO instances file, a folder with images/ and masks/, or a VOC or BSDS folder. "
        "Left out, a small generated set."
    ),
]
Download = Annotated[str | None, option(DATA, "NAME", "Fetch coco-val2017, coco-train2017 or bsds500.")]
DownloadTo = Annotated[Path | None, option(DATA, "DIR", "Where downloads are kept.")]
Mirror = Annotated[str | None, option(DATA, "URL", "Fetch the archives from this folder instead.")]
Split = Annotated[str | None, option(DATA, "NAME", "Of VOC or BSDS (val if left out), or of COCO.")]
Images = Annotated[Path | None, option(DATA, "DIR", "The images, if they are not beside the labels.")]
ImageIds = Annotated[Path | None, option(DATA, "FILE", "Use only these images, one id a line.")]
RegionsPerImage = Annotated[int, option(DATA, "N", "BSDS regions drawn from each image.", min=1)]
Sample = Annotated[int | None, option(DATA, "N", "Use so many objects, drawn by --seed.", min=1)]
Seed = Annotated[int, option(SCORING, "N", "For the sample, and the first of the seeds.", min=0)]
Seeds = Annotated[int, option(SCORING, "N", "Repeat each object with so many seeds.", min=1, max=1000)]
Workers = Annotated[int | None, option(RUNNING, "N", "Processes. Left out, one a core.", min=0)]
Scheduler = Annotated[str | None, option(RUNNING, "ADDRESS", "Run on this Dask cluster.")]
MaxSide = Annotated[int, option(RUNNING, "PIXELS", "Larger images are reduced for the methods.")]


def listed(values: list[str] | None) -> list[str]:
    """From an option that is repeated, or holds several values between commas."""
    return [part.strip() for value in values or () for part in _NEXT_VALUE.split(value) if part.strip()]


def chosen_dataset(
    data: Path | None,
    *,
    download: str | None,
    download_to: Path | None,
    mirror: str | None,
    split: str | None,
    images: Path | None,
    image_ids: Path | None,
    regions_per_image: int,
    sample: int | None,
    seed: int,
) -> "Dataset":
    import ellipselex_simulate as lab

    if download and data:
        raise EllipselexError("name either the data or --download; --download-to says where downloads go")
    if not (data or download) and (split or images or image_ids):
        raise EllipselexError("name the data that --split, --images or --image-ids is about")
    if download:
        data = lab.download(download, folder=download_to, mirror=mirror, progress=True)
    if data is None:
        say("No data was named, so this runs on a small generated set. Its figures say nothing about photographs.")
        dataset = lab.generate(seed=seed)
    else:
        dataset = lab.load_dataset(data, split=split, images=images, regions_per_image=regions_per_image, seed=seed)
    if image_ids:
        try:
            lines = [line.strip() for line in image_ids.read_text(encoding="utf-8-sig").splitlines()]
        except (OSError, UnicodeError) as error:
            raise EllipselexError(f"cannot read {image_ids} as UTF-8 text: {error}") from error
        dataset = dataset.of_images(line for line in lines if line and not line.startswith("#"))
    return dataset.sample(sample, seed=seed) if sample else dataset


@contextmanager
def resumable() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        say("Stopped. The rows so far are saved, and the same command goes on from there.")
        raise typer.Exit(130) from None


def finish(results: "Results | Evaluation", dataset: "Dataset", verb: str, tables: list["Table"]) -> None:
    """Print the tables that have lines, and write the report."""
    from ellipselex_simulate import write_report
    from ellipselex_simulate.datasets.base import described

    objects = len({(row.image, row.object) for row in results.rows})
    typer.echo(f"{results.dataset}: {objects:,} objects, {verb} by simulated people")
    if results.skipped:
        typer.echo(f"Skipped {results.skipped.total():,} ({described(results.skipped)})")
    typer.echo("\n\n".join(table.text() for table in tables if table.lines))
    typer.echo(f"Report: {write_report(results, dataset)}")
