"""What a person is asked."""

from collections.abc import Iterable
from typing import Any, Literal, TypeAlias

from ellipselex.arrays import Box, Mask, Point
from ellipselex.errors import EllipselexError, unknown
from ellipselex.geometry import Patch
from ellipselex.run_lengths import to_rle

SelectingKind: TypeAlias = Literal["most", "any", "point", "match", "order"]  # all that `Scene.select` asks
Kind: TypeAlias = Literal[SelectingKind, "objects", "missing", "extra", "better"]

TEXTS: dict[Kind, str] = {
    "most": "Is most of your object in the marked area?",
    "any": "Does any part of your object reach into the marked area?",
    "point": "Is the dot on your object?",
    "match": "Is this your object?",
    "order": "Is your ellipse at or after this one in the lexicon's order?",
    "objects": "Are all of these outlined and named rightly?",
    "missing": "Is a part of your object left out, in the marked area?",
    "extra": "Does the cut-out hold something else, in the marked area?",
    "better": "Is the new cut-out better than the old?",
}
_NEEDS: dict[Kind, tuple[str, ...]] = {
    "most": ("area",),
    "any": ("area",),
    "point": ("point",),
    "match": ("area",),
    "order": ("letters",),
    "objects": ("objects",),
    "missing": ("mask", "area"),
    "extra": ("mask", "area"),
    "better": ("mask", "proposed"),
}


class Question:
    """A yes/no question about the object, in pixels of the working image.

    Every mask is given as bool (H, W) or as a `Patch`. The attributes `area`, `mask`, `proposed` and `objects` build
    whole arrays on each use. `patch`, `mask_patch`, `proposed_patch` and `object_patches` hold the same as patches.

    Args:
        kind: "most", "any", "point", "match", "order", "objects", "missing", "extra" or "better".
        view: the box to zoom to, (y0, x0, y1, x1).
        area: the marked pixels, for "most", "any", "match", "missing" and "extra".
        point: the dot (y, x), for "point".
        letters: five indices into the lexicon's alphabets, for "order".
        focus: which of the letters most likely decides the answer.
        objects: the (mask, label) pairs, for "objects".
        mask: the cut-out as it is, for "missing", "extra" and "better".
        proposed: the cut-out as it would be, for "better".
        text: the words to show, if not the usual ones for its kind.
    """

    def __init__(
        self,
        kind: Kind,
        view: Box,
        *,
        area: Mask | Patch | None = None,
        point: Point | None = None,
        letters: tuple[int, ...] | None = None,
        focus: int = 0,
        objects: Iterable[tuple[Mask | Patch, str]] = (),
        mask: Mask | Patch | None = None,
        proposed: Mask | Patch | None = None,
        text: str | None = None,
    ) -> None:
        if kind not in TEXTS:
            raise unknown("kind of question", kind, TEXTS)
        self.kind = kind
        self.view = view
        self.patch = None if area is None else _as_patch(area)
        self.point = point
        self.letters = letters
        self.focus = focus
        self.object_patches = tuple((_as_patch(pixels), label) for pixels, label in objects)
        self.mask_patch = None if mask is None else _as_patch(mask)
        self.proposed_patch = None if proposed is None else _as_patch(proposed)
        self.text = text or TEXTS[kind]
        self._codes: dict[str, Any] | None = None  # kept, as a log is written again after every answer
        given = {"area": area, "point": point, "letters": letters, "mask": mask, "proposed": proposed}
        for field in _NEEDS[kind]:
            if given.get(field, self.object_patches or None) is None:
                raise EllipselexError(f"a question of kind {kind!r} needs `{field}`")

    @property
    def area(self) -> Mask | None:
        """The marked pixels of the whole image, (H, W)."""
        return None if self.patch is None else self.patch.mask()

    @property
    def mask(self) -> Mask | None:
        """The cut-out as it is, (H, W)."""
        return None if self.mask_patch is None else self.mask_patch.mask()

    @property
    def proposed(self) -> Mask | None:
        """The cut-out as it would be after a yes, (H, W)."""
        return None if self.proposed_patch is None else self.proposed_patch.mask()

    @property
    def objects(self) -> list[tuple[Mask, str]]:
        """The objects on show, as (mask, label). It is empty for any kind but "objects"."""
        return [(patch.mask(), label) for patch, label in self.object_patches]

    def to_json(self) -> dict[str, Any]:
        if self._codes is None:
            patches = {"area": self.patch, "mask": self.mask_patch, "proposed": self.proposed_patch}
            codes: dict[str, Any] = {name: to_rle(patch.mask()) for name, patch in patches.items() if patch}
            if self.object_patches:
                codes["objects"] = [{"mask": to_rle(mask), "label": label} for mask, label in self.objects]
            self._codes = codes
        fields = {"kind": self.kind, "text": self.text, "view": [int(edge) for edge in self.view], **self._codes}
        if self.point is not None:
            fields["point"] = [int(coordinate) for coordinate in self.point]
        if self.letters is not None:
            fields |= {"letters": [int(letter) for letter in self.letters], "focus": self.focus}
        return fields

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Question) and self.to_json() == other.to_json()

    def __hash__(self) -> int:
        return hash((self.kind, *self.view))

    def __repr__(self) -> str:
        patch = self.patch or self.proposed_patch
        subject = patch.box if patch else self.point or self.letters or [label for _, label in self.object_patches]
        return f"<Question {self.kind} {subject} in view {self.view}>"


def _as_patch(mask: Mask | Patch) -> Patch:
    return mask if isinstance(mask, Patch) else Patch.of(mask != 0)
