"""The first start asks which of the two tasks the person has come for."""

from ellipselex_ui.workflow import effects, places
from ellipselex_ui.workflow.menu import Menu, Option
from ellipselex_ui.workflow.screen import Stage
from ellipselex_ui.workflow.state import State
from ellipselex_ui.workflow.transitions import Next, go
from ellipselex_ui.workflow.view import screen_of
from ellipselex_ui.workflow.workspace import Workspace

_NAMES = {"cutout": "Cut things out", "label": "Label pictures"}


@screen_of(places.ChooseTask)
def choose_task(place: places.ChooseTask, state: State, workspace: Workspace) -> Menu | Next:
    run = workspace.options
    if run.task == "cutout" or run.label or run.labels:  # the command's options imply a task
        return go(state, places.OfferPractice())
    options = [
        Option(task, name, go(state, places.OfferPractice(), effects.ChangeSettings("work", {"task": task})))
        for task, name in _NAMES.items()
    ]
    hint = "No is for labelling all the objects in your pictures. You can change this at any time."
    return Menu(Stage.TASK, "Do you want to cut things out, to send or keep?", options, hint=hint)
