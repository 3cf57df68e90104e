"""`ellipselex fuse`: one label map from several."""

from itertools import combinations
from pathlib import Path
from typing import Annotated

import typer

from ellipselex.errors import EllipselexError
from ellipselex.files import explained, shown
from ellipselex_ui.console import say


def fuse(
    maps: Annotated[
        list[Path],
        typer.Argument(metavar="MAP_OR_FOLDER...", help="Label maps as PNG, TIFF, .npy, or BSDS's .mat and .seg."),
    ],
    out: Annotated[
        Path,
        typer.Option(
            metavar="FILE|DIR",
            help="A .png or .npy file if all maps are of one image. Or a folder: maps of the same name are fused.",
        ),
    ] = Path("fused.png"),
    entropy: Annotated[
        float | None,
        typer.Option(metavar="BITS", help="How fine the result should be: 3 is as 8 regions of one size."),
    ] = None,
    beta: Annotated[
        float | None, typer.Option(metavar="B", help="The entropy term's weight: 0.2 with --entropy, and else 0.01.")
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace results that are there already.")] = False,
) -> None:
    """Fuse several segmentations of an image into the one that agrees best with them all."""
    from ellipselex.fusion.consensus import fusion_of
    from ellipselex.label_maps import write_label_map

    jobs = _jobs(maps, out)
    for target, sources in jobs.items():
        with explained("write", target):
            if target.exists() and any(map(target.samefile, sources)):
                raise EllipselexError(f"{shown(target)} is among the maps to fuse; choose another --out")
            if target.exists() and not overwrite:
                raise EllipselexError(f"{shown(target)} exists; choose another --out, or give --overwrite")
    for target, sources in jobs.items():
        fusion = fusion_of(sources, beta=beta, entropy=entropy)
        write_label_map(target, fusion.labels)
        energies = f"energy {fusion.energies[-1]:.4f}, and {fusion.energies[0]:.4f} for the best single map"
        typer.echo(f"{shown(target)}: regions {fusion.labels.max() + 1}, {energies}")


def _jobs(maps: list[Path], out: Path) -> dict[Path, list[Path]]:
    """Each file to write, with the files to fuse for it."""
    from ellipselex.label_maps.finding import LABEL_SUFFIXES, bare, find_label_maps

    if out.suffix.lower() in (".png", ".npy"):
        files = [sorted(find_label_maps(path), key=lambda file: file.name) for path in maps]
        several = [{bare(file.name) for file in each} for each in files if len(each) > 1]
        if any(len(one & other) > 1 for one, other in combinations(several, 2)):
            raise EllipselexError(
                "the folders seem to hold maps of several images: give a folder as --out to fuse them name by name, "
                "or name the files if all are of one image"
            )
        return {out: [file for each in files for file in each]}
    folders = [find_label_maps(path, below=True) for path in maps]
    if len(maps) < 2 or not all(map(Path.is_dir, maps)) or out.suffix.lower() in LABEL_SUFFIXES:
        raise EllipselexError("--out must end in .png or .npy, unless two or more folders are fused name by name")
    return {out / f"{name}.png": files for name, files in _by_name(maps, folders).items()}


def _by_name(maps: list[Path], files: list[list[Path]]) -> dict[str, list[Path]]:
    """Each image's map from every folder. Sub-folders count where all the folders have them."""
    from ellipselex.file_names import folded
    from ellipselex.label_maps.finding import Namesakes

    folders = list(map(Namesakes, files, maps))
    found: dict[str, list[Path]] = {}
    used: dict[Path, str] = {}
    left_out = 0
    for folder in folders:
        for name, (file, *_) in folder.by_name.items():
            if file in used:
                continue
            sources = [each.one(name, "label map") for each in folders]
            if None in sources and "/" in name:
                left_out += 1
            elif None in sources:
                lacking = sources.index(None)
                count = sum(not folders[lacking].all(other) for other in folder.by_name)
                raise EllipselexError(f"{shown(maps[lacking])} lacks {count} of the others' maps, such as {name!r}")
            else:
                found[name] = list(filter(None, sources))
                for source in found[name]:
                    if (other := used.setdefault(source, name)) != name:
                        raise EllipselexError(f"{shown(source)} could be the label map of {other!r} or of {name!r}")
    written: dict[str, str] = {}
    for name in found:
        if (other := written.setdefault(folded(name), name)) != name:
            raise EllipselexError(f"{other!r} and {name!r} are one name on Windows and macOS; rename one")
    if not found:
        raise EllipselexError("the folders have no label map of the same name")
    if left_out:
        say(f"{left_out} maps in sub-folders are left out, as not every folder has one of their name")
    return found
