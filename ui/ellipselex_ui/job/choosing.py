"""A menu on the screen."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from ellipselex.error_model import Answer, ErrorModel
from ellipselex_devices.signals import Decision
from ellipselex_ui.job.screen import Item, Pick, Press, Screen, Tile, Words
from ellipselex_ui.job.steps import Action, Step
from ellipselex_ui.menus.menu import Menu
from ellipselex_ui.menus.search import Group, Search

if TYPE_CHECKING:
    from ellipselex_ui.job.machine import Job

_ASSISTANT = ErrorModel.of(0.0)
_NEARLY = 0.6  # the belief from which asking again is asking to confirm


class Choosing(Step):
    def __init__(self, job: "Job", menu: Menu) -> None:
        super().__init__(menu.stage, Words(menu.title), menu.picture)
        self.menu, self._job = menu, job
        options = menu.options
        self.search = Search([option.weight for option in options], [option.stake for option in options])
        self._tiles = [Tile(option.name) for option in options]
        self._unseen = [index for index, option in enumerate(options) if option.thumbnail]
        self._heard: list[tuple[Answer | None, Group]] = []  # the person's answers, and None for a scan's pick
        self._leaning: Group = ()

    def shown(self, screen: Screen) -> Screen:
        menu, screen = self.menu, super().shown(screen)
        options, lit = menu.options, self.search.lit
        again = len(self._leaning) == 1 and self.search.weights[self._leaning[0]] > _NEARLY
        hint = (
            f"So far it sounds like: {options[self._leaning[0]].name}. Once more, to be sure." if again else menu.hint
        )
        if len(options) == 2:
            return replace(
                screen, words=Words(options[0].question or menu.title, hint, options[0].name, options[1].name)
            )
        screen = replace(screen, tiles=tuple(self._tiles), grid=menu.grid)
        if self._job.scanning:
            items = tuple(Item(self._name(group), group) for group in self.search.groups)
            return replace(screen, words=Words(menu.title, hint or "Press when your choice lights up."), items=items)
        if len(lit) > 1:
            hint = " ".join(filter(None, [menu.title + "." * menu.title[-1].isalnum(), menu.hint]))
            return replace(screen, words=Words("Is your choice lit?", hint, "It is lit", "It is not lit"), lit=lit)
        option = options[lit[0]]
        heading = option.question or f"{option.name}?"
        return replace(screen, words=Words(heading, hint, option.name, "Something else"), lit=lit)

    def receive(self, press: Press, decision: Decision | None) -> None:
        job, search = self._job, self.search
        errors = job.trust.in_menus(scanning=job.scanning) if decision else _ASSISTANT
        groups = search.groups
        if isinstance(press, Pick) and press.place < len(groups):
            answer, about = None, groups[press.place]
            self._leaning, chosen = about, search.pick(press.place, errors, groups)
        elif isinstance(press, Answer) and press.chance_yes != 0.5:
            two = len(self.menu.options) == 2
            answer, about = press, groups[0] if job.scanning and not two else search.lit
            self._leaning = about if press.chance_yes > 0.5 else (1,) if two else ()
            chosen = search.hear(press, errors, about)
        else:
            return
        if decision:
            self._heard.append((answer, about))
        if chosen is not None:
            self._learn(chosen)
            job.take(self.menu, self.menu.options[chosen])

    def chore(self) -> Action | None:
        return partial(self._look_at, self._unseen[0]) if self._unseen else None

    def _look_at(self, index: int) -> None:
        self._unseen.remove(index)
        option = self.menu.options[index]
        assert option.thumbnail
        self._tiles[index] = Tile(option.name, option.thumbnail())

    def _learn(self, chosen: int) -> None:
        """A pick is neither yes nor no, so picks stand for each in turn."""
        answers, meant = [], []
        for number, (answer, about) in enumerate(self._heard, self._job.turn):
            answers.append(answer or Answer(bool(number % 2)))
            meant.append(chosen in about if answer else (chosen in about) == bool(number % 2))
        self._job.trust = self._job.trust.after_menu(answers, meant)

    def _name(self, group: Group) -> str:
        return self.menu.options[group[0]].name if len(group) == 1 else f"One of these {len(group)}"
