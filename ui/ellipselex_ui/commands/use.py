"""`ellipselex use`: copies a cut-out, or makes a picture from it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ellipselex.errors import EllipselexError
from ellipselex.files import is_file, shown
from ellipselex.store.layout import MARKER, REVISIONS
from ellipselex_ui.console import say, tell
from ellipselex_ui.defaults import OUTPUT_FOLDER

if TYPE_CHECKING:
    from ellipselex.arrays import Mask
    from ellipselex.base_scene import BaseScene

USES_HELP = "copy, crop, sticker, blur, grey, plain, plain:COLOUR or hide."


def use(
    name: Annotated[str, typer.Argument(metavar="NAME", help=USES_HELP, show_default=False)],
    image: Annotated[
        Path, typer.Argument(metavar="IMAGE", help="The photograph. It is only read.", show_default=False)
    ],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help=f"The output folder with its objects. Left out, {OUTPUT_FOLDER}.")
    ] = None,
    numbers: Annotated[
        list[int] | None,
        typer.Option("--object", metavar="N", help="Which saved object; repeat it for several. Left out, the latest."),
    ] = None,
    every: Annotated[bool, typer.Option("--all", help="All the picture's saved objects together.")] = False,
    mask: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A mask, black off the object, in the place of a saved object.")
    ] = None,
    to: Annotated[Path | None, typer.Option(metavar="DIR", help="Where to save. Left out, your Pictures.")] = None,
) -> None:
    """Copy a cut-out, or save it cropped, as a sticker, on a changed background or blurred out, and print where."""
    from ellipselex.uses.names import parsed

    if to and parsed(name)[0] == "copy":
        raise EllipselexError("copy saves no file: drop --to")
    if sum(map(bool, (mask, numbers, every))) > 1 or (mask and out):
        raise EllipselexError("give either --mask, or --out with --object or --all")
    parsed(name)

    from ellipselex import uses
    from ellipselex.base_scene import BaseScene

    scene = BaseScene(image)
    pixels = (
        _upright_mask(scene, mask)
        if mask
        else _saved_mask(scene, image, out or OUTPUT_FOLDER, numbers or [], every=every)
    )
    tell_of_use(uses.use(name, scene, pixels, to))


def tell_of_use(path: Path | None) -> None:
    if path:
        tell(path)
    else:
        say("copied to the clipboard")


def _upright_mask(scene: "BaseScene", path: Path) -> "Mask":
    """One that fits only the stored size of a sideways photograph is turned with it."""
    from ellipselex.images.orientation import orientation_between, oriented
    from ellipselex.label_maps.masks import read_mask

    mask = read_mask(path)
    return oriented(mask, orientation_between((mask.shape[0], mask.shape[1]), scene.full_shape, scene.path))


def _saved_mask(scene: "BaseScene", image: Path, out: Path, numbers: list[int], *, every: bool) -> "Mask":
    from functools import reduce
    from operator import or_

    from ellipselex.store import Store

    if not (is_file(out / MARKER) or (out / REVISIONS).is_dir()):  # a mistyped name must make no folder
        raise EllipselexError(f"{shown(out)} is not an output folder; name one with --out, or give --mask")
    saved = {each.number: each for each in Store(out).objects(scene)}
    if not saved:
        raise EllipselexError(f"{shown(out)} has no object of {shown(image)}")
    for number in numbers:
        if number not in saved:
            raise EllipselexError(f"{shown(image)} has no object {number}; it has {', '.join(map(str, saved))}")
    return reduce(or_, (saved[number].mask() for number in (saved if every else numbers or [max(saved)])))
