"""The work needs the models, which are not ready yet. A download may take minutes, so it can be done without."""

from ellipselex_ui.workflow import places
from ellipselex_ui.workflow.menu import Menu, Option
from ellipselex_ui.workflow.screen import Stage, Words
from ellipselex_ui.workflow.state import State
from ellipselex_ui.workflow.transitions import Next, back_to_work, go, with_attempt, with_labelling
from ellipselex_ui.workflow.view import View, screen_of
from ellipselex_ui.workflow.workspace import Workspace


@screen_of(places.WaitingForModels)
def waiting_for_models(place: places.WaitingForModels, state: State, workspace: Workspace) -> View | Next:
    models = workspace.image.models
    if not models.pending:
        return back_to_work(state)
    if models.download:
        return go(state, places.Downloading())
    hint = "Your cut-out comes next. Closing now saves it as it is." if state.attempt and state.attempt.due else ""
    said = Words("Waiting for the model…", hint)
    return View(Stage.WAITING, said, expired=lambda: bool(models.download) or not models.pending)


@screen_of(places.Downloading)
def downloading(place: places.Downloading, state: State, workspace: Workspace) -> Menu | Next:
    models = workspace.image.models
    if not models.download:
        return back_to_work(state)
    rough = back_to_work(
        with_attempt(state, is_rough=True) if state.attempt else with_labelling(state, is_reviewed=True)
    )
    options = [
        Option("rough", "Go on, with rougher outlines", rough),
        Option("wait", "Wait", go(state, place)),
    ]
    hint = "It is still downloading. If you wait, your cut-out will have a better outline."
    return Menu(Stage.DOWNLOADING, "Go on without the model?", options, hint=hint, expired=lambda: not models.download)
