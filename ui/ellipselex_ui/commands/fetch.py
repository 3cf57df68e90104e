"""`ellipselex fetch`: download the models ahead of time."""

import shutil
from pathlib import Path
from typing import Annotated

import typer

from ellipselex.errors import EllipselexError, ModelUnavailableError
from ellipselex.models.hub import DEFAULT_BACKBONE, MODEL_FILES, model_folder
from ellipselex.models.settings import DEFAULT_DETECTOR, DEFAULT_SAM
from ellipselex_ui.commands.options import Detector, Sam, unless_none
from ellipselex_ui.console import say


def fetch(
    to: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also copy them here, to carry to an offline machine.")
    ] = None,
    sam: Sam = DEFAULT_SAM,
    detector: Detector = DEFAULT_DETECTOR,
    backbone: Annotated[
        str, typer.Option(metavar="NAME|none", help="The ResNet that --refine cnn and `train` build on.")
    ] = DEFAULT_BACKBONE,
    dino: Annotated[bool, typer.Option("--dino", help="Also DINOv2, which gce-fusion-deep uses.")] = False,
) -> None:
    """Download the models now, so that selecting needs no network."""
    from rich.console import Console
    from rich.progress import DownloadColumn, Progress, TaskID

    from ellipselex.models.dino import DEFAULT_DINO

    names = {
        "sam": sam,
        "detector": unless_none(detector),
        "backbone": unless_none(backbone),
        "dino": DEFAULT_DINO if dino else None,
    }
    bars = Progress(*Progress.get_default_columns(), DownloadColumn(), console=Console(stderr=True))
    tasks: dict[str, TaskID] = {}

    def show(name: str, done: int, total: int) -> None:
        if name not in tasks:
            bars.start()
            tasks[name] = bars.add_task(name)
        bars.update(tasks[name], completed=done, total=total or None)

    folders = {}
    try:
        for role, name in names.items():
            try:
                if name:
                    folders[role] = model_folder(name, show)
            except ModelUnavailableError as error:
                if name != DEFAULT_BACKBONE:
                    raise
                say(f"--refine cnn and `train` will need a network: {error}")  # selecting does without it
    finally:
        if tasks:
            bars.stop()
    for role, folder in folders.items():
        typer.echo(f"{names[role]}: {folder if to is None else _copied(folder, to / role)}")


def _copied(folder: Path, target: Path) -> Path:
    """The cache holds links, which do not survive every USB stick, so this copies what they point to."""
    if target.resolve() == folder.resolve():
        return target
    try:
        target.mkdir(parents=True, exist_ok=True)
        for file in MODEL_FILES:
            shutil.copyfile(folder / file, target / file)
    except OSError as error:
        raise EllipselexError(f"cannot copy the model to {target}: {error.strerror or error}") from error
    return target
