"""`ellipselex fetch`: download the models ahead of time."""

from pathlib import Path
from typing import Annotated

import typer

from ellipselex.errors import EllipselexError, ModelUnavailableError
from ellipselex.models.hub import DEFAULT_BACKBONE, DEFAULT_DINO, model_folder
from ellipselex.models.settings import DEFAULT_DETECTOR, DEFAULT_SAM
from ellipselex_ui.commands.options import Detector, Sam, unless_none
from ellipselex_ui.console import say, tell

_KINDS = {"sam": "SAM 2", "detector": "DETR"}
_NOT_FOR_SELECTING = {DEFAULT_BACKBONE: "--refine cnn and `train`", DEFAULT_DINO: "learning new labels"}


def fetch(
    to: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also copy them here, to carry to an offline machine.")
    ] = None,
    bundle: Annotated[
        Path | None, typer.Option("--from", metavar="DIR", help="On that machine: install what --to copied.")
    ] = None,
    sam: Sam = DEFAULT_SAM,
    detector: Detector = DEFAULT_DETECTOR,
    backbone: Annotated[
        str, typer.Option(metavar="NAME|none", help="The ResNet that --refine cnn and `train` build on.")
    ] = DEFAULT_BACKBONE,
    dino: Annotated[bool, typer.Option(help="DINOv2, for learning labels, `choose` and gce-fusion-deep.")] = True,
) -> None:
    """Download and check the models now, so that selecting needs no network."""
    from ellipselex.models.graph_files import SHIPPED, checkpoint_graphs, graph_file
    from ellipselex.models.offline_bundle import pack, unpack

    if bundle:
        if to:
            raise EllipselexError("--to is for the machine with a network and --from for the other; give one of them")
        for name, folder in unpack(bundle).items():
            tell(f"{name}: {folder}")
        return
    wanted = {
        "sam": sam,
        "detector": unless_none(detector),
        "backbone": unless_none(backbone),
        "dino": DEFAULT_DINO if dino else None,
    }
    names = {role: name for role, name in wanted.items() if name is not None}
    for role, folder in _fetched(names).items():
        graphs = map(graph_file, checkpoint_graphs(folder, _KINDS[role]) if role in _KINDS else ())
        converted = [path for path in graphs if path.parent != SHIPPED]
        tell(f"{names[role]}: {folder if to is None else pack(names[role], folder, to / role, converted)}")


def _fetched(names: dict[str, str]) -> dict[str, Path]:
    from rich.console import Console
    from rich.progress import DownloadColumn, Progress, TaskID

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
                folders[role] = model_folder(name, show, afresh=True)
            except ModelUnavailableError as error:
                if name not in _NOT_FOR_SELECTING:
                    raise
                say(f"{_NOT_FOR_SELECTING[name]} will need a network: {error}")
    finally:
        if tasks:
            bars.stop()
    return folders
