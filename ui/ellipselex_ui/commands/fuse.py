"""`ellipselex fuse`: one label map from several."""

from itertools import combinations
from pathlib import Path
from typing import Annotated

import typer

from ellipselex.errors import EllipselexError
from ellipselex.files import explained, shown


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
    from ellipselex.label_maps import LABEL_SUFFIXES, find_label_maps, image_name, label_maps_by_image

    if out.suffix.lower() in (".png", ".npy"):
        files = [find_label_maps(path) for path in maps]
        several = [set(map(image_name, each)) for each in files if len(each) > 1]
        if any(len(one & other) > 1 for one, other in combinations(several, 2)):
            raise EllipselexError(
                "the folders seem to hold maps of several images: give a folder as --out to fuse them name by name, "
                "or name the files if all are of one image"
            )
        return {out: [file for each in files for file in each]}
    folders = [label_maps_by_image(path) for path in maps]
    if len(maps) < 2 or not all(map(Path.is_dir, maps)) or out.suffix.lower() in LABEL_SUFFIXES:
        raise EllipselexError("--out must end in .png or .npy, unless two or more folders are fused name by name")
    names = sorted(set().union(*folders))
    for path, found in zip(maps, folders, strict=True):
        if missing := [name for name in names if name not in found]:
            raise EllipselexError(f"{shown(path)} lacks {len(missing)} of the others' maps, such as {missing[0]!r}")
    return {out / f"{name}.png": [found[name] for found in folders] for name in names}
