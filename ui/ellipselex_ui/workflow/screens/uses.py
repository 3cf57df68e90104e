"""What can be done with a cut-out that has just been saved."""

from ellipselex_ui.workflow import places
from ellipselex_ui.workflow.labelling import picture_of
from ellipselex_ui.workflow.menu import Menu, Option
from ellipselex_ui.workflow.screen import Stage
from ellipselex_ui.workflow.state import State
from ellipselex_ui.workflow.transitions import Next, back_to_work, go
from ellipselex_ui.workflow.view import screen_of
from ellipselex_ui.workflow.workspace import Workspace


@screen_of(places.UseCutout)
def use_cutout(place: places.UseCutout, state: State, workspace: Workspace) -> Menu | Next:
    if not (picture := picture_of(workspace, place.saved_id)):
        return back_to_work(state)
    options = [
        Option("back", "Go on", back_to_work(state)),
        Option("change", "Change it", go(state, places.ObjectMenu(place.saved_id))),
    ]
    return Menu(Stage.USES, "Go on?", options, hint=state.news, picture=picture)
