"""What a person is asked."""

from typing import Any, Literal, Self, TypeAlias

from ellipselex.arrays import Box, Mask, Point
from ellipselex.errors import EllipselexError, unknown
from ellipselex.geometry import Patch
from ellipselex.run_lengths import from_rle, to_rle

Kind: TypeAlias = Literal["most", "any", "point", "match", "order"]

TEXTS: dict[Kind, str] = {
    "most": "Is most of your object in the marked area?",
    "any": "Does any part of your object reach into the marked area?",
    "point": "Is the dot on your object?",
    "match": "Is this your object?",
    "order": "Is your ellipse at or after this one in the lexicon's order?",
}


class Question:
    """All that a person needs to answer, in pixels of the working image.

    `view` is the box to zoom to. `most`, `any` and `match` have an `area`, and `point` a `point` (y, x).
    `order` has five `letters`, and `focus` says which of them most likely decides the answer.
    """

    __slots__ = ("focus", "kind", "letters", "patch", "point", "text", "view")

    def __init__(
        self,
        kind: Kind,
        view: Box,
        *,
        area: Mask | Patch | None = None,
        point: Point | None = None,
        letters: tuple[int, ...] | None = None,
        focus: int = 0,
        text: str | None = None,
    ) -> None:
        if kind not in TEXTS:
            raise unknown("kind of question", kind, TEXTS)
        field, value = ("letters", letters) if kind == "order" else (kind, point) if kind == "point" else ("area", area)
        if value is None:
            raise EllipselexError(f"a question of kind {kind!r} needs `{field}`")
        self.kind = kind
        self.view = view
        self.patch = area if area is None or isinstance(area, Patch) else Patch.of(area != 0)
        self.point = point
        self.letters = letters
        self.focus = focus
        self.text = text or TEXTS[kind]

    @property
    def area(self) -> Mask | None:
        """The marked pixels of the whole image, (H, W)."""
        return None if self.patch is None else self.patch.mask()

    def to_json(self) -> dict[str, Any]:
        fields: dict[str, Any] = {"kind": self.kind, "text": self.text, "view": [int(edge) for edge in self.view]}
        if self.patch is not None:
            fields["area"] = to_rle(self.patch.mask())
        if self.point is not None:
            fields["point"] = [int(coordinate) for coordinate in self.point]
        if self.letters is not None:
            fields |= {"letters": [int(letter) for letter in self.letters], "focus": self.focus}
        return fields

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        return cls(
            fields["kind"],
            tuple(fields["view"]),
            area=from_rle(fields["area"]) if "area" in fields else None,
            point=tuple(fields["point"]) if "point" in fields else None,
            letters=tuple(fields["letters"]) if "letters" in fields else None,
            focus=fields.get("focus", 0),
            text=fields["text"],
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Question) and self.to_json() == other.to_json()

    def __hash__(self) -> int:
        return hash((self.kind, *self.view))

    def __repr__(self) -> str:
        subject = self.patch.box if self.patch else self.point or self.letters
        return f"<Question {self.kind} {subject} in view {self.view}>"
