"""Parts by name, each imported when it is first used. Methods, segmenters and devices are all found this way."""

import pkgutil
from collections.abc import Iterator, Mapping
from typing import Any

from ellipselex.errors import unknown


class Registry:
    """`places` says where each part is, as "module:attribute". `noun` is what a user would call a part."""

    def __init__(self, noun: str, places: Mapping[str, str]) -> None:
        self._noun, self._places = noun, places

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def checked(self, name: object, *other_forms: str) -> str:
        """The name, if it is a part's. The error lists them, and any other forms that the caller takes."""
        if not (isinstance(name, str) and name in self._places):
            raise unknown(self._noun, name, [*self, *other_forms])
        return name

    def load(self, name: object, *other_forms: str) -> Any:
        return pkgutil.resolve_name(self._places[self.checked(name, *other_forms)])
