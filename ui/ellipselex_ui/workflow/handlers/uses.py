"""The handler that uses a saved cut-out."""

from msgspec.structs import replace

from ellipselex.errors import EllipselexError
from ellipselex.files import shown
from ellipselex_ui.workflow import effects, places
from ellipselex_ui.workflow.engine import Transition
from ellipselex_ui.workflow.handlers.dispatch import perform
from ellipselex_ui.workflow.state import State
from ellipselex_ui.workflow.transitions import Next, back_to_work, go
from ellipselex_ui.workflow.use_previews import UsePreviews
from ellipselex_ui.workflow.workspace import Workspace


@perform.register
def use_object(effect: effects.UseObject, state: State, workspace: Workspace) -> Next:
    """Doing it again after a kill makes no second file, since the first is found to be the same."""
    if not (saved := workspace.image.find(effect.saved_id)):
        return Transition(state)
    try:
        result = UsePreviews.of(workspace, saved).result(effect.use)
        if effect.use == "copy":
            result.copy()
            news = "Copied to the clipboard. Paste it wherever you like."
        else:
            path = result.save()
            workspace.report(f"saved {shown(path)}")
            news = f"Saved in {path.parent.name} as “{path.name}”."
    except EllipselexError as error:  # the other uses may still work
        workspace.report(str(error))
        return go(replace(state, notice=f"{effect.failure}: {error}"), places.UseCutout(saved.id))
    is_new = effect.use != workspace.profile.work.last_use
    remembering = [effects.ChangeSettings("work", {"last_use": effect.use})] if is_new else []
    return after_uses(replace(state, news=news), workspace, *remembering)


def after_uses(state: State, workspace: Workspace, *first: effects.Effect) -> Next:
    """Leave the menu of uses, for the next picture if the profile goes on by itself."""
    if workspace.profile.work.next_by_itself and workspace.has_next and workspace.options.task == "cutout":
        return back_to_work(state, *first, effects.OpenImage(workspace.image.index + 1, "next"))
    return back_to_work(state, *first)
