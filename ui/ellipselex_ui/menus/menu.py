"""What a menu offers."""

import math
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial

from ellipselex.arrays import Array
from ellipselex_ui.job.screen import Picture, Stage
from ellipselex_ui.menus.search import Stake

Then = Callable[[], "Menu | None"]  # it either does something, or only gives the menu that it leads to

_BACK_WEIGHT = 0.06


@dataclass(frozen=True)
class Option:
    name: str
    then: Then
    weight: float = 1.0  # how likely it is to be wanted, among the menu's
    _: KW_ONLY
    stake: Stake = Stake.LIGHT
    question: str = ""  # that offers it alone, unless that is its name
    short: str = ""  # its name at the end of a range, unless that is its name
    thumbnail: Callable[[], Array | None] | None = None  # RGBA, premultiplied; it may be slow


@dataclass(frozen=True)
class Menu:
    """Of two options, the first is yes and the second no, and the title is the question."""

    stage: Stage
    title: str
    options: Sequence[Option]
    _: KW_ONLY
    hint: str = ""
    picture: Picture | None = None  # left out, the photograph with its saved objects
    grid: bool = False  # the options take the picture's place


def back(then: Then, beside: Sequence[Option], name: str = "Go back") -> Option:
    """The way out of a list that one has come to in order to choose from it."""
    return Option(name, then, _BACK_WEIGHT * sum(option.weight for option in beside) or 1)


def with_folded(menu: Menu, many: Sequence[Option], room: int, *, at: int) -> Menu:
    """A menu with more options put in at a place. Past `room` they are folded into ranges, each a menu of its own."""
    free = max(room - len(menu.options), 2)
    if len(many) > free:
        ranges = min(free, math.ceil(len(many) / (room - 1)))
        size = math.ceil(len(many) / ranges)

        def opened(part: Sequence[Option]) -> Menu:
            return with_folded(replace(menu, options=[back(lambda: whole, part)]), part, room, at=0)

        parts = (many[first : first + size] for first in range(0, len(many), size))
        many = [Option(_range(part), partial(opened, part), sum(each.weight for each in part)) for part in parts]
    whole = replace(menu, options=[*menu.options[:at], *many, *menu.options[at:]])
    return whole


def _range(part: Sequence[Option]) -> str:
    return f"{part[0].short or part[0].name} … {part[-1].short or part[-1].name}"
