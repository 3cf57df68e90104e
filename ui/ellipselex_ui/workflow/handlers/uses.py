"""Handlers that use a saved cut-out, and that take in the finisher's work."""

from msgspec.structs import replace

from ellipselex.files import shown
from ellipselex_ui.workflow import effects
from ellipselex_ui.workflow.engine import Transition
from ellipselex_ui.workflow.handlers.dispatch import perform
from ellipselex_ui.workflow.state import State
from ellipselex_ui.workflow.transitions import Next, back_to_work
from ellipselex_ui.workflow.use_previews import UsePreviews
from ellipselex_ui.workflow.workspace import Workspace

_PATIENCE = 0.1  # seconds. A use that is this quick is told of with the next screen.


@perform.register
def use_object(effect: effects.UseObject, state: State, workspace: Workspace) -> Next:
    if not (saved := workspace.image.find(effect.saved_id)):
        return Transition(state)
    ready = UsePreviews.of(workspace, saved).ready(effect.use)
    finisher = workspace.output.finisher
    patience = 0 if finisher.is_busy else _PATIENCE
    finisher.use(workspace.image.scene, saved, effect.use, ready)
    finisher.wait(seconds=patience)
    state = with_outcomes(
        replace(state, news="Copying it…" if effect.use == "copy" else "Making your picture…"), workspace
    )
    is_new = effect.use != workspace.profile.work.last_use
    remembering = [effects.ChangeSettings("work", {"last_use": effect.use})] if is_new else []
    return after_uses(state, workspace, *remembering)


def after_uses(state: State, workspace: Workspace, *first: effects.Effect) -> Next:
    """Leave the menu of uses, for the next picture if the profile goes on by itself."""
    if workspace.profile.work.next_by_itself and workspace.has_next and workspace.options.task == "cutout":
        return back_to_work(state, *first, effects.OpenImage(workspace.image.index + 1, "next"))
    return back_to_work(state, *first)


@perform.register
def finish_interrupted(effect: effects.FinishInterrupted, state: State, workspace: Workspace) -> Next:
    finisher = workspace.output.finisher
    for name in finisher.interrupted():
        finisher.go_on_with(name, workspace.image.scene, workspace.options)
    workspace.output.exporter.refresh()
    return Transition(when_finished(state, workspace))


def when_finished(state: State, workspace: Workspace) -> State:
    """As `with_outcomes`, after waiting for them all."""
    workspace.output.finisher.wait()
    return with_outcomes(state, workspace)


def with_outcomes(state: State, workspace: Workspace) -> State:
    """Take in what the finisher has done, and tell of it."""
    for outcome in workspace.output.finisher.outcomes():
        if outcome.error:
            workspace.report(outcome.error)
            state = replace(state, news="", notice=outcome.error)
        elif outcome.path:
            workspace.report(f"saved {shown(outcome.path)}")
            state = replace(state, news=f"Saved in {outcome.path.parent.name} as “{outcome.path.name}”.")
        elif outcome.is_copied:
            state = replace(state, news="Copied to the clipboard. Paste it wherever you like.")
        elif outcome.finished and workspace.image.find(outcome.finished.id):
            if outcome.cutout:
                workspace.image.show_as(outcome.finished, outcome.cutout)
            workspace.image.refresh()
    return state
