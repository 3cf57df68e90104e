"""What `simulate` and `evaluate` share: the options for their data and their run, and the printing of results."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ellipselex.errors import EllipselexError
from ellipselex.extras import is_installed, research_advice
from ellipselex_ui.commands.options import RUNNING, Workers, option
from ellipselex_ui.console import say, tell

if TYPE_CHECKING:
    from ellipselex_simulate import Dataset, Evaluation, Results
    from ellipselex_simulate.report.tables import Table

DATA, CONDITIONS, SCORING, REPORT = "Data", "Conditions (each takes several, with commas)", "Scoring", "Report"
# The old name may hold options, as k-means:clusters=3,seed=1 does.
_RENAMING = re.compile(r"((?:[^=]*:[a-z_]+=(?:[^=]*,\s*[a-z_]+=)*)?[^=]+)=(.+)")


@dataclass(frozen=True)
class Data:
    """The options that say which objects to use."""

    data: Annotated[
        Path | None,
        typer.Argument(
            help="A data set: COCO, YOLO, LabelMe, VOC, BSDS, or a folder with images/ and masks/. "
            "Left out, a small generated set.",
            show_default=False,
        ),
    ] = None
    download: Annotated[str | None, option(DATA, "NAME", "Fetch coco-val2017, coco-train2017 or bsds500.")] = None
    download_to: Annotated[Path | None, option(DATA, "DIR", "For downloads. Left out, your data folder.")] = None
    mirror: Annotated[str | None, option(DATA, "URL", "A web folder that holds the archives of --download.")] = None
    split: Annotated[str | None, option(DATA, "NAME", "The split, if the data has several. Left out, val.")] = None
    images: Annotated[Path | None, option(DATA, "DIR", "The images, if they are not beside the labels.")] = None
    image_ids: Annotated[Path | None, option(DATA, "FILE", "Use only these images, one id or name a line.")] = None
    regions_per_image: Annotated[int, option(DATA, "N", "BSDS regions drawn from each image.", min=1)] = 1
    sample: Annotated[int | None, option(DATA, "N", "Use only so many objects, drawn by --seed.", min=1)] = None

    def dataset(self, seed: int) -> "Dataset":
        """Load, download or generate the data set."""
        import ellipselex_simulate as lab
        from ellipselex.inputs import read_list

        if self.download and self.data:
            raise EllipselexError("name either the data or --download; --download-to says where downloads go")
        path = self.data
        if self.download:
            path = lab.download(self.download, folder=self.download_to, mirror=self.mirror, progress=True)
        if path:
            dataset = lab.load_dataset(
                path, split=self.split, images=self.images, regions_per_image=self.regions_per_image, seed=seed
            )
        elif self.split or self.images or self.image_ids:
            raise EllipselexError("name the data that --split, --images or --image-ids is about")
        else:
            say("No data was named, so this runs on a small generated set. Its figures say nothing about photographs.")
            dataset = lab.generate(seed=seed)
        if self.image_ids:
            dataset = dataset.of_images(line for line in read_list(self.image_ids) if not line.startswith("#"))
        return dataset.sample(self.sample, seed=seed) if self.sample else dataset


@dataclass(frozen=True)
class Run:
    """The options that say how to run an experiment."""

    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="For the rows and the report. Left out, a folder named for these settings."),
    ] = None
    seed: Annotated[int, option(SCORING, "N", "The random seed, or the first of the --seeds.", min=0)] = 0
    seeds: Annotated[int, option(SCORING, "N", "Repeat each object with so many seeds.", min=1, max=1000)] = 1
    workers: Workers = None
    scheduler: Annotated[str | None, option(RUNNING, "ADDRESS", "Run on this Dask cluster.")] = None
    max_side: Annotated[
        int | None,
        option(RUNNING, "PIXELS", "Reduce images to this for methods. Left out, 1024, or more for panoramas.", min=1),
    ] = None
    name: Annotated[
        list[str] | None,
        option(REPORT, "OLD=NEW", 'What to call a method or a panel, as in "guided=Our method". Repeat it.'),
    ] = None

    def __post_init__(self) -> None:
        self.names()

    def names(self) -> dict[str, str]:
        names = {}
        for text in self.name or ():
            if not (found := _RENAMING.fullmatch(text.strip())):
                raise EllipselexError(f"--name takes the name so far, = and the new name, not {text!r}")
            names[found[1].strip()] = found[2].strip()
        return names

    def arguments(self, kind: str) -> dict[str, Any]:
        """The same, as `simulate` and `evaluate` take them. `kind` begins the default folder's name."""
        return {
            "out": self.out or kind + "-{}",
            "seeds": range(self.seed, self.seed + self.seeds),
            "workers": self.workers,
            "scheduler": self.scheduler,
            "max_side": self.max_side,
            "progress": True,
        }


@contextmanager
def resumable() -> Iterator[None]:
    """On Ctrl+C, say that the run can go on later, and exit."""
    try:
        yield
    except KeyboardInterrupt:
        say("Stopped. The rows so far are saved, and the same command goes on from there.")
        raise typer.Exit(130) from None


def finish(
    results: "Results | Evaluation", dataset: "Dataset", run: Run, verb: str, tables: list["Table"], *notes: str
) -> None:
    """Print the tables that have lines and the `notes` that explain them, and write the report."""
    from ellipselex_simulate import write_report
    from ellipselex_simulate.datasets.base import described
    from ellipselex_simulate.report.tables import counted, interval_key

    objects, images = results.counts()
    tell(f"{results.dataset}: {counted(objects, 'object')} in {counted(images, 'image')}, {verb} by simulated people")
    if results.skipped:
        tell(f"Skipped {results.skipped.total():,} ({described(results.skipped)})")
    tell("\n\n".join(table.text() for table in tables if table.lines))
    tell(" ".join([interval_key(images), *notes]))
    tell(f"Report: {write_report(results, dataset, names=run.names())}")
    if not is_installed("matplotlib"):
        say(research_advice("drawing the report's plots"))
