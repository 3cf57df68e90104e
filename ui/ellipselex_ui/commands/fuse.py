"""`ellipselex fuse`: one label map from several."""

from pathlib import Path
from typing import Annotated

import typer

from ellipselex.errors import EllipselexError
from ellipselex.extras import require_research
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
    """Fuse several segmentations of an image into the one that agrees best with them all.

    It writes .npy or a grey PNG, and never over an input. Folders are fused name by name, as are the sub-folders that
    they all have.
    """
    require_research("`ellipselex fuse`")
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
    from ellipselex.label_maps.finding import LABEL_SUFFIXES, find_label_maps
    from ellipselex_simulate.datasets.pairing import maps_of_one_image, pair_folders

    if out.suffix.lower() in (".png", ".npy"):
        return {out: maps_of_one_image(maps)}
    if len(maps) < 2 or not all(map(Path.is_dir, maps)) or out.suffix.lower() in LABEL_SUFFIXES:
        for path in maps:
            find_label_maps(path, below=True)  # a mistyped path is the likelier fault, and this names it
        raise EllipselexError("--out must end in .png or .npy, unless two or more folders are fused name by name")
    return {out / f"{name}.png": files for name, files in pair_folders(maps, say).items()}
