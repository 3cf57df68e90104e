"""The uses by the names that the command line and the window have for them."""

from os import PathLike
from pathlib import Path

from numpy.typing import ArrayLike

from ellipselex.uses.backgrounds import blur_background, grey_background, plain_background
from ellipselex.uses.cutouts import crop, sticker
from ellipselex.uses.hiding import hide
from ellipselex.uses.names import parsed
from ellipselex.uses.result import Result
from ellipselex.uses.subject import Photograph

_MAKERS = {
    "copy": crop,
    "crop": crop,
    "sticker": sticker,
    "blur": blur_background,
    "grey": grey_background,
    "hide": hide,
}


def make(name: str, image: Photograph, mask: ArrayLike) -> Result:
    """The result of a use, neither saved nor copied. The arguments are those of `use`."""
    name, colour = parsed(name)
    return plain_background(image, mask, colour) if name == "plain" else _MAKERS[name](image, mask)


def use(name: str, image: Photograph, mask: ArrayLike, folder: str | PathLike[str] | None = None) -> Path | None:
    """Copies an object to the clipboard, or saves a picture that is made from it.

    Args:
        name: "copy", "crop", "sticker", "blur", "grey", "plain", "plain:COLOUR" or "hide".
        image: A scene, the path of an image file, or an RGB uint8 array.
        mask: The object, at the image's full size.
        folder: Where to save. Left out, the user's Pictures.

    Returns:
        The new file, or None for "copy".
    """
    result = make(name, image, mask)
    if parsed(name)[0] != "copy":
        return result.save(folder)
    result.copy()
    return None
