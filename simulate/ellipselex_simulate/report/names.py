"""The names that a report shows in place of those of the command line."""

from collections.abc import Mapping

from ellipselex.errors import EllipselexError, unknown


class Names:
    """Gives each name's replacement, or else the name itself."""

    def __init__(self, replacements: Mapping[str, str] | None = None) -> None:
        self._replacements = replacements or {}
        self._asked: dict[str, None] = {}

    def __call__(self, name: str) -> str:
        self._asked[name] = None
        return self._replacements.get(name, name)

    def check_used(self) -> None:
        """Refuse to replace a name that was never asked for."""
        for name in self._replacements:
            if name not in self._asked:
                raise unknown("name to replace", name, self._asked)

    def check(self, conditions: int, named: int) -> None:
        """As `check_used`, and refuse names that leave fewer than all the `conditions` distinct."""
        self.check_used()
        if named < conditions:
            raise EllipselexError("two methods or panels would have the same name; give each its own")
