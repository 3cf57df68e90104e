"""The ways to change a cut-out, which are the same for a new one and for a saved object."""

from ellipselex.decoders.base import Task
from ellipselex_ui.workflow import effects
from ellipselex_ui.workflow.effects import Effect
from ellipselex_ui.workflow.menu import Option
from ellipselex_ui.workflow.state import State
from ellipselex_ui.workflow.transitions import back_to_work


def changes(state: State, *reopening: Effect, task: Task, weight: float = 0.4) -> list[Option]:
    """The options to fix, add, take away and invert.

    Args:
        state: the menu's.
        reopening: for a saved object, the effect that begins to fix it.
        task: objects are combined more often in cut-outs than in labelling.
        weight: that of fixing. The others are less likely.
    """
    fix = back_to_work(state, *(reopening or [effects.ChangeCutout("fix")]))
    add, subtract, invert = (
        back_to_work(state, *reopening, effects.ChangeCutout(how)) for how in ("add", "subtract", "invert")
    )
    combining = weight * (0.55 if task == "cutout" else 0.15)
    return [
        Option("fix", "Fix a flaw", fix, weight, question="Fix a part that is missing or extra?"),
        Option("add", "Add an object", add, combining, question="Add another object to it?"),
        Option("subtract", "Take one away", subtract, combining / 2, question="Take an object away from it?"),
        Option("invert", "Everything else", invert, combining / 4, question="Take everything but this?"),
    ]
