"""`ellipselex score`: how well label maps agree with people's."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ellipselex.errors import EllipselexError
from ellipselex.files import shown
from ellipselex_ui.console import say

if TYPE_CHECKING:
    from ellipselex.region_metrics import RegionScores

_HEADINGS = "PRI", "VoI", "GCE", "GCE*", "BDE", "Covering"


def score(
    truth: Annotated[
        list[Path],
        typer.Option(
            metavar="MAP_OR_FOLDER", help="True maps; it may be repeated. In and below a folder, they go by name."
        ),
    ],
    maps: Annotated[
        Path | None,
        typer.Argument(metavar="[MAP_OR_FOLDER]", help="What to score. Left out, the true maps against each other."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON in place of a table.")] = False,
) -> None:
    """Score label maps against true ones: PRI, VoI, GCE, GCE*, BDE and covering.

    A map is scored against all true maps of its name, at any depth, so BSDS300's human/color works as it is. A map in a
    sub-folder needs the same relative path. A true map is scored against the other true maps of its image.
    """
    from ellipselex.region_metrics import RegionScores

    scores = _among(truth) if maps is None else _against(maps, truth)
    mean = RegionScores.mean(list(scores.values()))
    if as_json:
        images = {name: each._asdict() for name, each in scores.items()}
        typer.echo(json.dumps({"version": 1, "mean": mean._asdict(), "images": images}, indent=2))
        return
    typer.echo("".join(f"{heading:>9}" for heading in _HEADINGS))
    for name, values in [*scores.items(), *([(f"mean of {len(scores)}", mean)] if len(scores) > 1 else [])]:
        typer.echo("".join(f"{value:9.3f}" for value in values) + f"  {shown(Path(name))}")


def _against(maps: Path, truth: list[Path]) -> dict[str, "RegionScores"]:
    from ellipselex.region_metrics import region_scores
    from ellipselex_simulate.datasets.pairing import pair_with_truths

    return {name: region_scores(file, truths) for name, (file, truths) in pair_with_truths(maps, truth, say).items()}


def _among(truth: list[Path]) -> dict[str, "RegionScores"]:
    from ellipselex.label_maps import as_label_maps
    from ellipselex.region_metrics import mutual_scores
    from ellipselex_simulate.datasets.pairing import group_truths

    images = group_truths(truth)
    maps = ((name, as_label_maps(files)) for name, files in images.items())
    scores = {name: mutual_scores(each) for name, each in maps if len(each) > 1}
    if not scores:
        raise EllipselexError("no image has two true maps to compare; name the maps to score")
    if len(scores) < len(images):
        say(f"{len(images) - len(scores)} of the {len(images)} images have one true map only, and are left out")
    return scores
