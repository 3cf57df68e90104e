"""The fields that the rows of every kind of experiment share."""

import sys
from array import array
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

AnyLabel = TypeVar("AnyLabel", bound=tuple[str, ...])
AnyRow = TypeVar("AnyRow", bound="ObjectRow[Any]")


@dataclass(slots=True, kw_only=True)
class ObjectRow(Generic[AnyLabel]):
    """The result for one object under one condition, which `label` names, and one seed."""

    label: AnyLabel
    seed: int
    image: str
    object: str
    category: str
    area: int  # pixels, at full size
    share: float  # of the image

    @property
    def key(self) -> tuple[int, str, str]:
        """Identifies the object and the seed, and so pairs the rows of different conditions."""
        return self.seed, self.image, self.object

    def to_json(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    def compact(self) -> None:
        """Take less memory than the lists and strings from JSON do, as a large run has millions of rows."""
        for name, value in self.to_json().items():
            if isinstance(value, str):
                setattr(self, name, sys.intern(value))
            elif isinstance(value, list):
                setattr(self, name, array("d", value))
