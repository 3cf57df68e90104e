"""Menus: views whose options are chosen with yes and no, or by a scan, although some presses are wrong."""

import copy
import math
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial

from msgspec import structs

from ellipselex.arrays import Array
from ellipselex.error_model import Answer, ErrorModel
from ellipselex_devices.signals import Decision
from ellipselex_ui.workflow.engine import Transition
from ellipselex_ui.workflow.menu_search import Group, MenuSearch, Stake
from ellipselex_ui.workflow.screen import Item, Pick, Screen, ScreenPicture, Stage, SwitchInput, Tile, Words
from ellipselex_ui.workflow.state import MenuAnswer, MenuProgress, State
from ellipselex_ui.workflow.transitions import Next
from ellipselex_ui.workflow.view import Timeout, View
from ellipselex_ui.workflow.workspace import Workspace

THUMBNAIL_ROOM = 20  # options with thumbnails that fit in the window
_ASSISTANT = ErrorModel.of(0.0)
_NEARLY_SURE = 0.6  # the belief from which asking again is asking to confirm
_BACK_WEIGHT = 0.06  # of "Go back", relative to the list that it leaves


@dataclass(frozen=True)
class Option:
    id: str  # unique in its menu. The state refers to the option by this, so its wording is free to change.
    name: str
    then: Next
    weight: float = 1.0  # how likely it is to be wanted, relative to the menu's other options
    _: KW_ONLY
    stake: Stake = Stake.LIGHT
    question: str = ""  # that offers it alone; left out, its name
    short: str = ""  # stands for it in the name of a range; left out, its name
    thumbnail: Callable[[], Array | None] | None = None  # RGBA, premultiplied; it may be slow
    picture: ScreenPicture | None = None  # shown in the place of the menu's while this option alone is on offer


class Menu(View):
    """A choice among options. Of just two, the first is yes and the second no, and the title is the question.

    Args:
        stage: the kind of screen.
        title: what is being chosen.
        options: in the order shown. Entries that are False are left out, as in `has_next and Option(...)`.
        hint: a line under the heading.
        notice: something that went wrong in making the menu.
        picture: left out, the photograph with its saved objects.
        grid: the options take the picture's place.
        expired, timeout: see `View`.
    """

    def __init__(
        self,
        stage: Stage,
        title: str,
        options: Sequence[Option | bool],
        *,
        hint: str = "",
        notice: str = "",
        picture: ScreenPicture | None = None,
        grid: bool = False,
        expired: Callable[[], bool] = lambda: False,
        timeout: Timeout | None = None,
    ) -> None:
        super().__init__(stage, Words(title, hint), expired=expired, timeout=timeout)
        self._notice, self._picture, self._grid = notice, picture, grid
        self._offer([option for option in options if isinstance(option, Option)])

    def _offer(self, options: Sequence[Option]) -> None:
        self.options = options
        self._tiles = [Tile(option.name) for option in options]
        self._without_thumbnail = [index for index, option in enumerate(options) if option.thumbnail]

    def with_options(self, options: Sequence[Option]) -> "Menu":
        menu = copy.copy(self)
        menu._offer(options)
        return menu

    def option(self, id: str) -> Option | None:
        return next((option for option in self.options if option.id == id), None)

    def show(self, state: State, screen: Screen) -> Screen:
        options, (title, usual_hint, *_), progress = self.options, self.words, self._progress(state)
        search, hint = self._search(progress), usual_hint
        if (favoured := self.option(progress.favoured or "")) and progress.belief[favoured.id] > _NEARLY_SURE:
            hint = f"So far it sounds like: {favoured.name}. Once more, to be sure."
        warning = self.timeout.warning if self.timeout and not state.menu else ""
        notice, picture = warning or screen.notice or self._notice, self._picture or screen.picture
        screen = replace(screen, stage=self.stage, notice=notice, picture=picture)
        if len(options) == 2:
            said = Words(options[0].question or title, hint, options[0].name, options[1].name)
            return replace(screen, words=said, picture=options[0].picture or picture)
        screen = replace(screen, tiles=tuple(self._tiles), grid=self._grid)
        if screen.profile.tuning.scheme == "scan":
            items = tuple(map(self._item_of, search.groups))
            return replace(screen, words=Words(title, hint or "Press when your choice lights up."), items=items)
        if len(lit := self._lit(search, progress)) > 1:
            hint = " ".join(filter(None, [title + "." * title[-1].isalnum(), usual_hint]))
            return replace(screen, words=Words("Is your choice lit?", hint, "It is lit", "It is not lit"), lit=lit)
        option = options[lit[0]]
        heading = option.question or f"{option.name}?"
        said = Words(heading, hint, option.name, "Something else")
        return replace(screen, words=said, lit=lit, picture=option.picture or picture)

    def press(self, state: State, workspace: Workspace, press: SwitchInput, decision: Decision | None) -> Next:
        progress, scanning, is_pair = self._progress(state), workspace.scanning, len(self.options) == 2
        errors = state.errors.menus if decision else _ASSISTANT
        search = self._search(progress)
        groups = search.groups
        if isinstance(press, Pick) and press.index < len(groups):
            answer, about = None, groups[press.index]
            favoured, chosen = about, search.pick(press.index, errors, groups)
        elif isinstance(press, Answer) and press.chance_yes != 0.5:
            answer, about = press, groups[0] if scanning and not is_pair else self._lit(search, progress)
            favoured = about if press.chance_yes > 0.5 else (1,) if is_pair else ()
            chosen = search.hear(press, errors, about)
        else:
            return Transition(state)
        ids = list(progress.belief)
        answers = progress.answers
        if decision:
            answers = *answers, MenuAnswer(answer, tuple(ids[index] for index in about))
        if chosen is not None:
            return take(_after_learning(state, answers, ids[chosen]), self.options[chosen])
        belief = dict(zip(ids, search.weights.tolist(), strict=True))
        said_no = answer == Answer(False)  # a classifier's doubtful no refuses nothing
        refused = {*progress.refused, *(ids[index] for index in about if said_no)}
        is_kept = len(refused) < len(ids) and search.believes_refusals(state.errors.menus)
        still_refused = tuple(sorted(refused)) if is_kept else ()
        progress = MenuProgress(belief, ids[favoured[0]] if len(favoured) == 1 else None, still_refused, answers)
        return Transition(structs.replace(state, menu=progress))

    def next_chore(self) -> Callable[[], None] | None:
        return partial(self._load_thumbnail, self._without_thumbnail[0]) if self._without_thumbnail else None

    def _load_thumbnail(self, index: int) -> None:
        self._without_thumbnail.remove(index)
        option = self.options[index]
        assert option.thumbnail
        self._tiles[index] = Tile(option.name, option.thumbnail())

    def _progress(self, state: State) -> MenuProgress:
        """The choice so far. It starts afresh if the options are no longer the same, as they may be in a later run."""
        if state.menu and list(state.menu.belief) == [option.id for option in self.options]:
            return state.menu
        total = sum(option.weight for option in self.options)
        return MenuProgress({option.id: option.weight / total for option in self.options})

    def _search(self, progress: MenuProgress) -> MenuSearch:
        return MenuSearch(list(progress.belief.values()), [option.stake for option in self.options])

    def _lit(self, search: MenuSearch, progress: MenuProgress) -> Group:
        ids = set(progress.refused)
        return search.lit({index for index, each in enumerate(self.options) if each.id in ids})

    def _item_of(self, group: Group) -> Item:
        first = self.options[group[0]]
        return Item(first.name, group, first.picture) if len(group) == 1 else Item(f"One of these {len(group)}", group)


def take(state: State, option: Option) -> Next:
    """An option's transition, brought up to date with what the presses in its menu have changed in `state`."""
    then = structs.replace(option.then.state, errors=state.errors, scan_presses=state.scan_presses, notice="")
    return Transition(then, option.then.effects)


def _after_learning(state: State, answers: Sequence[MenuAnswer], chosen: str) -> State:
    """Learn from a menu's answers, now that the option that was meant is known.

    A press in a scan is neither yes nor no, so such presses stand for each in turn.
    """
    received, meant, scan_presses = [], [], state.scan_presses
    for each in answers:
        was_lit = chosen in each.about
        if each.answer:
            received.append(each.answer)
            meant.append(was_lit)
        else:
            scan_presses += 1
            received.append(Answer(yes := bool(scan_presses % 2)))
            meant.append(was_lit == yes)
    return structs.replace(state, errors=state.errors.after_menu(received, meant), scan_presses=scan_presses)


def way_out(then: Next, of_list: Sequence[Option], id: str = "back", name: str = "Go back") -> Option:
    """An option that leaves a list. It is unlikely, as the person came to the list in order to choose from it."""
    return Option(id, name, then, _BACK_WEIGHT * sum(option.weight for option in of_list) or 1)


def with_list(state: State, menu: Menu, many: Sequence[Option], room: int, *, at: int = 0, depth: int = 0) -> Menu:
    """Insert a list of options into a menu, at an index.

    If the menu then has more than `room` options, the list is folded into ranges, each of which opens as a menu of
    its own. The result is the menu that `state.ranges` leads to.
    """
    free = max(room - len(menu.options), 2)
    if len(many) > free:
        size = math.ceil(len(many) / min(free, math.ceil(len(many) / (room - 1))))
        parts = [many[first : first + size] for first in range(0, len(many), size)]

        def opening(*ranges: int) -> Next:
            return Transition(structs.replace(state, ranges=(*state.ranges[:depth], *ranges), menu=None))

        if depth < len(state.ranges) and state.ranges[depth] < len(parts):
            part = parts[state.ranges[depth]]
            return with_list(state, menu.with_options([way_out(opening(), part)]), part, room, depth=depth + 1)
        many = [
            Option(f"range:{index}", _range_name(part), opening(index), sum(each.weight for each in part))
            for index, part in enumerate(parts)
        ]
    return menu.with_options([*menu.options[:at], *many, *menu.options[at:]])


def _range_name(part: Sequence[Option]) -> str:
    return f"{part[0].short or part[0].name} … {part[-1].short or part[-1].name}"
