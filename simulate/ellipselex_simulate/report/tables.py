"""Tables, as text that a page or a terminal can show."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias, TypeVar

from ellipselex_simulate.means import LEAST_IMAGES, Censored, Mean, Means

AnyMeans = TypeVar("AnyMeans", bound=Means[Any])
Each = TypeVar("Each")
Panels: TypeAlias = dict[str, dict[str, Each]]  # by the person's situation, then by the method's set-up

NONE = "\N{EN DASH}"


class Table(NamedTuple):
    """A table of text cells."""

    header: list[str]
    lines: list[list[str]]

    def text(self) -> str:
        """The table in aligned columns, for a terminal."""
        lines = [[cell.replace(NONE, "-") for cell in line] for line in (self.header, *self.lines)]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def panel_table(panels: Panels[Each], header: list[str], cells: Callable[[Each], list[str]]) -> Table:
    """A table with a line for each situation and set-up. The header's first two entries name those columns."""
    lines = [[situation, setup, *cells(each)] for situation, panel in panels.items() for setup, each in panel.items()]
    return Table(header, lines)


def shown(value: Mean | float | None, spec: str = "") -> str:
    return NONE if value is None else format(value, spec)


def with_share(needed: Censored) -> str:
    """Such as "> 6.5 (70% did)". The share is left out where all or none reached the target."""
    share = needed.reached.value
    return f"{needed}" + (f" ({min(max(share, 0.01), 0.99):.0%} did)" if 0 < share < 1 else "")


def interval_key(images: int) -> str:
    """The sentence that explains the intervals of a run on so many images."""
    if images < LEAST_IMAGES:
        return f"No confidence intervals are given, as they need at least {LEAST_IMAGES} images."
    return "Ranges in brackets are 95% confidence intervals."


def first_of(panels: Panels[Each]) -> Each:
    return next(iter(next(iter(panels.values())).values()))


def setups_of(panels: Panels[Any]) -> list[str]:
    return list(dict.fromkeys(name for panel in panels.values() for name in panel))


def duration(seconds: float | None) -> str:
    if seconds is None:
        return NONE
    digits = 2 if seconds < 0.001 else 1 if seconds < 0.01 else 0
    return f"{seconds:.2f} s" if seconds >= 1 else f"{1000 * seconds:.{digits}f} ms"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
