"""Handlers that open other pictures and folders, and that end the run."""

from concurrent.futures import wait
from pathlib import Path

from msgspec.structs import replace

from ellipselex_ui.workflow import effects, places
from ellipselex_ui.workflow.handlers.dispatch import perform
from ellipselex_ui.workflow.handlers.uses import when_finished, with_outcomes
from ellipselex_ui.workflow.image_queue import QueuedImage
from ellipselex_ui.workflow.state import State
from ellipselex_ui.workflow.transitions import Next, back_to_work, go
from ellipselex_ui.workflow.workspace import Workspace

SEARCH_PATIENCE = 2  # seconds, after which the person is offered to stop the search of a folder


@perform.register
def open_image(effect: effects.OpenImage, state: State, workspace: Workspace) -> Next:
    is_next, state = effect.direction == "next", _with_room(state, workspace)
    if image := workspace.queue.read_from(effect.index, backwards=effect.direction == "previous", mend=is_next):
        return _opened(image, state, workspace)
    state = with_skipped_files(state, workspace)
    return go(state, places.ConfirmFinishing()) if is_next else back_to_work(state)


@perform.register
def open_folder(effect: effects.OpenFolder, state: State, workspace: Workspace) -> Next:
    state = _with_room(replace(state, news=""), workspace)
    search = workspace.queue.search(folder := Path(effect.path))
    if wait([search], SEARCH_PATIENCE).done:
        return _opened(workspace.queue.change_folder(folder), state, workspace)
    return go(state, places.Searching(effect.path))


def _with_room(state: State, workspace: Workspace) -> State:
    """Finish the earlier pictures before another is read, or they could fill the memory."""
    workspace.output.finisher.wait(for_open_picture=False)
    return with_outcomes(state, workspace)


def _opened(image: QueuedImage, state: State, workspace: Workspace) -> Next:
    workspace.open(image)
    state = replace(state, position=workspace.position, is_new_picture=True, labelling=None)
    return back_to_work(with_skipped_files(state, workspace))


def with_skipped_files(state: State, workspace: Workspace) -> State:
    """The state with a notice, if files were skipped on the way to the open picture."""
    if not (skipped := workspace.queue.take_skipped()):
        return state
    others = f" (and {len(skipped) - 1} more)" if skipped[1:] else ""
    return replace(state, notice=f"Skipped{others}: {skipped[0]}")


@perform.register
def close(effect: effects.Close, state: State, workspace: Workspace) -> Next:
    workspace.image.models.abandoned = True
    return go(when_finished(state, workspace), places.Closed(effect.finished))
