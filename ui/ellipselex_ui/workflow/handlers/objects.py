"""Handlers that save, change and export objects."""

from contextlib import suppress

from msgspec.structs import replace

from ellipselex.error_model import Answer
from ellipselex.errors import EllipselexError
from ellipselex.log import Log
from ellipselex.store import SavedObject
from ellipselex_ui.workflow import effects, labelling, places
from ellipselex_ui.workflow.engine import Transition
from ellipselex_ui.workflow.handlers.dispatch import perform
from ellipselex_ui.workflow.handlers.proposals import with_found_object
from ellipselex_ui.workflow.handlers.uses import when_finished
from ellipselex_ui.workflow.state import Attempt, State
from ellipselex_ui.workflow.transitions import Next, go
from ellipselex_ui.workflow.workspace import Workspace


@perform.register
def save(effect: effects.Save, state: State, workspace: Workspace) -> Next:
    if not (attempt := state.attempt):  # it could not be resumed after a kill, and has been set aside
        return Transition(state)
    image, selection = workspace.image, workspace.current_selection
    if saved := _saved_before_kill(effect, attempt, workspace):
        workspace.output.finish(selection, saved)
    else:
        saved = workspace.output.save(selection, attempt.label, replaces=image.find(attempt.replaces))
    if shown := workspace.cutout:
        image.show_as(saved, shown.cutout)
    workspace.objects_changed()
    if effect.occasion != "chosen":
        workspace.report(f"saved the finished mask before closing: {saved.mask_path}")
    # Only now is the error rate learned: answers about an object that was given up say little about it.
    errors = state.errors.after_selection(selection.error_model, scanning=workspace.scanning)
    is_cutout = workspace.options.task == "cutout"
    news = "Your cut-out is saved." if is_cutout else f"Saved as object {saved.number}, “{saved.label}”."
    labelled_id = None if labelling.is_settled(state, workspace) else saved.id
    state = replace(state, attempt=None, errors=errors, last_label=saved.label, labelled_id=labelled_id, news=news)
    if not attempt.replaces:
        state = with_found_object(state, workspace, saved)
    if (use := workspace.options.use) and effect.occasion == "chosen":
        return Transition(state, (effects.UseObject(saved.id, use),))
    return go(state, places.UseCutout(saved.id)) if is_cutout else Transition(state)


def _saved_before_kill(effect: effects.Save, attempt: Attempt, workspace: Workspace) -> SavedObject | None:
    """A revision that the effect does not know, if it has this selection's answers. Others save here too."""

    def answers(log: Log) -> list[Answer]:
        return [event for event in log.events if isinstance(event, Answer)]

    image, known = workspace.image, {name.rpartition("-")[0] for name in effect.revisions}
    for saved, name in zip(image.objects, image.revisions, strict=True):
        if name not in effect.revisions and (saved.id == attempt.replaces or saved.id not in known):
            with suppress(EllipselexError):
                if answers(Log.load(saved.log_path)) == answers(workspace.current_selection.log):
                    return saved
    return None


@perform.register
def change_object(effect: effects.ChangeObject, state: State, workspace: Workspace) -> Next:
    if not (saved := workspace.image.find(effect.saved_id)):
        return Transition(state)
    if effect.change == "relabel":
        if saved.label != effect.label:
            workspace.store.relabel(saved, effect.label)
        state, news = replace(state, last_label=effect.label), f"is now “{effect.label}”"
    elif effect.change == "revert":
        if workspace.output.finisher.selection_of(saved):  # the earlier outline may be unfinished too
            state = when_finished(state, workspace)
        earlier = next(each for each in workspace.store.revisions(saved) if each.revision == effect.revision)
        if earlier.geometry != saved.geometry:
            workspace.output.save_mask(workspace.image.scene, earlier.mask(), replaces=saved)
        news = "is as it was before"
    elif effect.change == "remove":
        workspace.store.remove(saved)
        news = "is removed"
    else:
        workspace.store.restore(saved)
        news = "is back"
    workspace.output.forget_labels()
    workspace.objects_changed()
    return Transition(replace(state, news=f"Object {saved.number} {news}."))


@perform.register
def mark_finished(effect: effects.MarkFinished, state: State, workspace: Workspace) -> Next:
    workspace.store.finish(workspace.image.scene)
    workspace.objects_changed()
    what = "is finished" if workspace.image.objects else "has nothing to select"
    return Transition(replace(state, labelling=None, news=f"Noted that {workspace.image.queued.path.name} {what}."))


@perform.register
def export(effect: effects.Export, state: State, workspace: Workspace) -> Next:
    workspace.output.exporter.export(effect.format)
    return Transition(replace(state, export_report="Exporting. You can go on meanwhile."))
