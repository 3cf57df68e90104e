"""What the rows of every kind of experiment share."""

import sys
from dataclasses import dataclass
from typing import Any, Generic, Self, TypeVar

AnyLabel = TypeVar("AnyLabel", bound=tuple[str, ...])


@dataclass(slots=True, kw_only=True)
class ObjectRow(Generic[AnyLabel]):
    """One object under one condition and seed."""

    label: AnyLabel
    seed: int
    image: str
    object: str
    category: str
    area: int  # pixels, at full size
    share: float  # of the image

    @property
    def key(self) -> tuple[int, str, str]:
        """The same for an object and a seed under every condition."""
        return self.seed, self.image, self.object

    def to_json(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @classmethod
    def from_json(cls, content: dict[str, Any], labels: dict[tuple[str, ...], AnyLabel]) -> Self:
        """Stored compactly and with shared labels, as a large run has millions."""
        row = cls(**content)
        row.label = labels[tuple(row.label)]
        row.image, row.object, row.category = map(sys.intern, (row.image, row.object, row.category))
        row._compact()
        return row

    def _compact(self) -> None:
        """Turn JSON's lists into something smaller."""
