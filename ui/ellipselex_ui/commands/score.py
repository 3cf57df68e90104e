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
    """Score label maps against true ones: PRI, VoI, GCE, GCE*, BDE and covering."""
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
    from ellipselex.label_maps import label_maps_by_image
    from ellipselex.region_metrics import region_scores

    ours = label_maps_by_image(maps)
    theirs = _by_image(truth, None if maps.is_dir() else next(iter(ours)))
    if missing := [file for name, file in ours.items() if name not in theirs]:
        raise EllipselexError(
            f"no true map has the name of {shown(missing[0])} ({len(missing)} of {len(ours)} lack one)"
        )
    if maps.is_dir() and len(theirs) > len(ours):
        say(f"{len(theirs) - len(ours)} of the {len(theirs)} images with true maps have no map to score")
    return {name: region_scores(file, _other_than(file, theirs[name])) for name, file in ours.items()}


def _other_than(scored: Path, truths: list[Path]) -> list[Path]:
    """A map that was saved below the truth's folder must not count among its own true maps."""
    return [truth for truth in truths if truth.resolve() != scored.resolve()] or truths


def _among(truth: list[Path]) -> dict[str, "RegionScores"]:
    from ellipselex.label_maps import as_label_maps, image_name
    from ellipselex.region_metrics import mutual_scores

    images = _by_image(truth, None if any(map(Path.is_dir, truth)) else image_name(truth[0]))
    maps = ((name, as_label_maps(files)) for name, files in images.items())
    scores = {name: mutual_scores(each) for name, each in maps if len(each) > 1}
    if not scores:
        raise EllipselexError("no image has two true maps to compare; name the maps to score")
    if len(scores) < len(images):
        say(f"{len(images) - len(scores)} of the {len(images)} images have one true map only, and are left out")
    return scores


def _by_image(truth: list[Path], only_image: str | None) -> dict[str, list[Path]]:
    """Where one image is scored, a file that is named outright is of that image, whatever its name."""
    from ellipselex.label_maps import find_label_maps, image_name

    found: dict[str, list[Path]] = {}
    for path in truth:
        for file in find_label_maps(path, below=True):
            found.setdefault(only_image if only_image and file == path else image_name(file), []).append(file)
    return found
