"""The stages of making one cut-out, and the versions that they pass through. Both are events of the log."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from ellipselex.arrays import Mask
from ellipselex.error_model import ErrorModel
from ellipselex.geometry import Patch
from ellipselex.masks import mended

Action: TypeAlias = Literal["fix", "add", "subtract"]


@dataclass(frozen=True, eq=False)
class Version:
    """A cut-out at the working size. Versions are numbered in order, and a selection's `start` is the first.

    Attributes:
        patch: its pixels.
        parent: the number of the version that it was made from, whose full-size detail it keeps; or None.
        inverts: it is everything but its parent.
    """

    patch: Patch
    parent: int | None = None
    inverts: bool = False


@dataclass(frozen=True, eq=False)
class Stage:
    """Begins new questions about a version. Those before it are never weighed again.

    Attributes:
        action: what the questions are for: to fix the version, or to select a part to add or to subtract.
        start: the version's number.
        errors: what was known of the person's errors by then.
    """

    action: Action
    start: int
    errors: ErrorModel


def line_of(version: Version, versions: Sequence[Version]) -> list[Version]:
    """A version's ancestors, the oldest first, and then itself."""
    line = [version]
    while (parent := line[-1].parent) is not None:
        line.append(versions[parent])
    return line[::-1]


def at_full_size(
    version: Version, versions: Sequence[Version], first: Mask | None, outline: Callable[[Mask, bool], Mask]
) -> Mask:
    """A version at the picture's own size. It differs from its parent only where it does at the working size.

    Args:
        version: the one that is wanted.
        versions: all so far, by their numbers.
        first: the first of them at the full size, if it was given so.
        outline: draws a mask of the working size at the full size. It is told whether that is the first of the line.
    """
    before, *later = line_of(version, versions)
    full = first.copy() if first is not None and before is versions[0] else outline(before.patch.mask(), True)
    for after in later:
        full = (
            ~full
            if after.inverts
            else mended(full, before.patch.mask(), after.patch.mask(), lambda mask: outline(mask, False))
        )
        before = after
    return full
