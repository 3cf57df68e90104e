"""The junction that leads to wherever the work stands. It shows nothing itself."""

from msgspec.structs import replace

from ellipselex_ui.workflow import effects, places
from ellipselex_ui.workflow.state import State
from ellipselex_ui.workflow.transitions import Next, back_to_work, go
from ellipselex_ui.workflow.view import screen_of
from ellipselex_ui.workflow.workspace import Workspace


@screen_of(places.CurrentWork)
def current_work(place: places.CurrentWork, state: State, workspace: Workspace) -> Next:
    if state.is_new_picture:
        return _first_screen(replace(state, is_new_picture=False), workspace)
    if not state.attempt:
        is_reviewing = state.labelling and not state.labelling.is_reviewed
        return go(state, places.Proposals() if is_reviewing else places.MainMenu())
    if not state.attempt.due:
        return go(state, places.Questions())
    if workspace.image.models.pending and not state.attempt.is_rough:
        return go(state, places.WaitingForModels())
    return back_to_work(state, effects.CutOut())


def _first_screen(state: State, workspace: Workspace) -> Next:
    """Whoever names a single picture gets a question at once, unless that would start a scan or skip a choice."""
    queue = workspace.queue
    if mending := workspace.image.queued.mending:
        return back_to_work(state, effects.Begin(mending.id, mend=True))
    has_choice = queue.folder or workspace.has_unfinished or workspace.options.labels_all_at_first
    if len(queue.paths) == 1 and not (workspace.scanning or has_choice):
        return back_to_work(state, effects.Begin())
    return back_to_work(state)
