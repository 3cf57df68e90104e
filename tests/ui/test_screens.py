"""The screens fit together, and the manual's diagram of them is the code's."""

import ast
import inspect
import re
from pathlib import Path
from typing import get_args

from ellipselex_ui.simulated.user import Hand
from ellipselex_ui.workflow import effects, places, shortcuts
from ellipselex_ui.workflow.handlers import perform
from ellipselex_ui.workflow.menu import Menu, Option
from ellipselex_ui.workflow.screen import Stage
from ellipselex_ui.workflow.task import SelectTask
from ellipselex_ui.workflow.view import SCREENS, View

from .ui_support import give

DOCS = Path(__file__).parents[2] / "docs"


def destinations(code, visited):
    """The places that a function or class makes: itself, in the functions that it calls, or by its effects."""
    if code in visited or not code.__module__.startswith(SelectTask.__module__.rpartition(".")[0]):
        return set()
    visited.add(code)
    found, names = set(), vars(inspect.getmodule(code))
    for call in (node for node in ast.walk(ast.parse(inspect.getsource(code))) if isinstance(node, ast.Call)):
        first, _, second = ast.unparse(call.func).partition(".")
        called = getattr(names.get(first), second, None) if second else names.get(first)
        if inspect.isclass(called) and issubclass(called, places.Place):
            found.add(called)
        elif inspect.isclass(called) and issubclass(called, effects.Effect):
            found |= destinations(perform.dispatch(called), visited)
        elif inspect.isfunction(called):
            found |= destinations(called, visited)
        elif inspect.isclass(called) and issubclass(called, View):
            found = found.union(*(destinations(each, visited) for each in called.__mro__))
    return found


def diagram():
    lines = ["flowchart LR"]
    order = places.Place.__subclasses__()
    for name, code in [*((place.__name__, SCREENS[place]) for place in order), ("Keys([Keys])", shortcuts.on_command)]:
        found = destinations(code, set()) - {places.CurrentWork}
        if targets := [place.__name__ for place in order if place in found and place.__name__ != name]:
            lines.append(f"    {name} --> {' & '.join(targets)}")
    return "\n".join(lines)


def test_the_manuals_diagram_of_the_screens_is_the_codes():
    page = (DOCS / "architecture.md").read_text("utf-8")
    drawn = re.search(r"```mermaid\n(flowchart LR\n    CurrentWork.*?)\n```", page, re.DOTALL)[1]
    assert drawn == diagram(), f"the diagram should be:\n{diagram()}"


def test_every_place_has_a_screen_and_a_way_to_it_and_every_effect_a_handler():
    reached = set().union(*(destinations(code, set()) for code in [*SCREENS.values(), shortcuts.on_command]))
    assert set(places.Place.__subclasses__()) == set(SCREENS) == reached
    own = {effect for effect in effects.Effect.__subclasses__() if effect.__module__ == effects.__name__}
    assert own <= set(perform.registry) and all(effect.busy for effect in own if effect.lasting)


def test_a_draft_can_hold_every_place_and_effect():
    for base, union in (places.Place, places.AnyPlace), (effects.Effect, effects.AnyEffect):
        assert {each for each in base.__subclasses__() if each.__module__ == base.__module__} == set(get_args(union))


def test_a_half_made_choice_is_resumed_although_the_options_have_been_reworded(start, monkeypatch):
    workflow = start()
    Hand(0).choose(workflow, "menu")
    before = give(workflow, False)
    usual = SCREENS[places.QuestionMenu]

    def reworded(*arguments):
        options = [Option(each.id, each.name.upper(), each.then, each.weight) for each in usual(*arguments).options]
        return Menu(Stage.MENU, "Menu", options)

    monkeypatch.setitem(SCREENS, places.QuestionMenu, reworded)
    after = start().screen
    assert after.lit == before.lit != (0,) and after.words.yes == before.words.yes.upper()
