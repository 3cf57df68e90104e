"""Some tools label a photograph as it is stored, and others as it is shown after its EXIF turn."""

import warnings
from collections.abc import Iterable
from pathlib import Path

from ellipselex.arrays import Shape
from ellipselex.files import shown
from ellipselex.images.orientation import SIDEWAYS, orientation_of


class UnclearTurnWarning(UserWarning):
    """The labels of a photograph have a size that fits it both as it is stored and as it is shown."""


def warn_of_unclear_turns(labelled: Iterable[tuple[Path, Shape]]) -> None:
    """Once for all these photographs, each with its labels' size. Nothing in the files tells which way those lie."""
    unclear = [
        photograph
        for photograph, (height, width) in labelled
        if (turn := orientation_of(photograph)) in range(2, 9) and (turn not in SIDEWAYS or height == width)
    ]
    if unclear:
        which = shown(unclear[0]) + f" and {len(unclear) - 1:,} more" * (len(unclear) > 1)
        notice = (
            f"an EXIF tag turns or mirrors {which}, and labels fit either way. They are taken to be of the picture "
            "as it is shown; if your labelling tool ignored the tag, remove the tag"
        )
        warnings.warn(notice, UnclearTurnWarning, stacklevel=1)
