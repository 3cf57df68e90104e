"""`ellipselex score`: how well label maps agree with people's."""

import json
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ellipselex.errors import EllipselexError
from ellipselex.files import shown
from ellipselex_ui.console import say

if TYPE_CHECKING:
    from ellipselex.region_metrics import RegionScores

_HEADINGS = "PRI", "VoI", "GCE", "GCE*", "BDE", "Covering"
_Pairs = dict[str, tuple[Path, list[Path]]]  # by image: the map to score, and the true maps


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
    from ellipselex.region_metrics import region_scores

    pairs = _of_folder(maps, truth) if maps.is_dir() else _of_file(maps, truth)
    if missing := [file for file, truths in pairs.values() if not truths]:
        raise EllipselexError(
            f"no true map has the name of {shown(missing[0])} ({len(missing)} of {len(pairs)} lack one)"
        )
    return {name: region_scores(file, _other_than(file, truths)) for name, (file, truths) in pairs.items()}


def _of_file(file: Path, truth: list[Path]) -> _Pairs:
    """A true map that is named outright is of that image, whatever its name."""
    from ellipselex.label_maps.finding import Namesakes, find_label_maps, name_of

    name = name_of(*find_label_maps(file))
    found = (Namesakes(find_label_maps(path, below=True)).all(name) if path.is_dir() else [path] for path in truth)
    return {name: (file, [each for files in found for each in files])}


def _of_folder(maps: Path, truth: list[Path]) -> _Pairs:
    """A map in a sub-folder goes with the true maps of the same path, and any other with those of its name."""
    from ellipselex.label_maps.finding import Namesakes, bare, find_label_maps

    true_files = [find_label_maps(path, below=True) for path in truth]
    inner = {file.resolve() for path in truth if _is_within(path, maps) for file in find_label_maps(path, below=True)}
    ours = Namesakes((file for file in find_label_maps(maps, below=True) if file.resolve() not in inner), maps)
    folders = [(files, path) for files, path in zip(true_files, truth, strict=True) if path.is_dir()]
    by_path = [Namesakes(files, path, images=ours.by_name) for files, path in folders]
    nested = {name: [file for each in by_path for file in each.all(name)] for name in ours.by_name if "/" in name}
    claimed = {file for files in nested.values() for file in files}
    by_name = [Namesakes((file for file in files if file not in claimed), images=ours.by_name) for files in true_files]
    pairs = {}
    for name in ours.by_name:
        truths = nested[name] if name in nested else [file for each in by_name for file in each.all(name)]
        if (truths or name not in nested) and (file := ours.one(name, "label map")):
            pairs[name] = file, truths
    if not pairs:
        raise EllipselexError(f"no map in the sub-folders of {shown(maps)} has a true map of the same path")
    if len(pairs) < len(ours.by_name):
        say(f"{len(ours.by_name) - len(pairs)} maps in sub-folders have no true map of the same path")
    used = {file for _, truths in pairs.values() for file in truths}
    spare = {bare(file.name) for files in true_files for file in files if file not in used}
    if unused := spare.difference(map(bare, pairs)):
        say(f"{len(unused)} of the {len(unused) + len(pairs)} images with true maps have no map to score")
    return pairs


def _is_within(path: Path, folder: Path) -> bool:
    return path.is_dir() and folder.resolve() in path.resolve().parents


def _other_than(scored: Path, truths: list[Path]) -> list[Path]:
    """A map that was saved below the truth's folder must not count among its own true maps."""
    return [truth for truth in truths if truth.resolve() != scored.resolve()] or truths


def _among(truth: list[Path]) -> dict[str, "RegionScores"]:
    from ellipselex.label_maps import as_label_maps
    from ellipselex.region_metrics import mutual_scores

    images = _by_image(truth)
    maps = ((name, as_label_maps(files)) for name, files in images.items())
    scores = {name: mutual_scores(each) for name, each in maps if len(each) > 1}
    if not scores:
        raise EllipselexError("no image has two true maps to compare; name the maps to score")
    if len(scores) < len(images):
        say(f"{len(images) - len(scores)} of the {len(images)} images have one true map only, and are left out")
    return scores


def _by_image(truth: list[Path]) -> dict[str, list[Path]]:
    """Files that are all named outright are of one image, whatever their names."""
    from ellipselex.label_maps.finding import bare, find_label_maps, name_of

    files = [file for path in truth for file in find_label_maps(path, below=True)]
    spellings = Counter((folder, bare(name)) for folder, name in {(file.parent, name_of(file)) for file in files})
    shared = {name for (_, name), count in spellings.items() if count > 1}  # as by `face` and `face_mask`, side by side
    found: dict[str, list[Path]] = {}
    for file in files:
        image = name_of(file) if bare(file.name) in shared else bare(file.name)
        found.setdefault("" if files == truth else image, []).append(file)
    return {name_of(each[0]): each for each in found.values()}
