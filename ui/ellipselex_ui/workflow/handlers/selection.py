"""Handlers that start, answer, set aside and resume the selection of one object."""

import logging

from msgspec.structs import replace

from ellipselex.errors import EllipselexError
from ellipselex.log import Log
from ellipselex.selection import Selection
from ellipselex_ui.workflow import effects, labelling, places, transitions, words
from ellipselex_ui.workflow.engine import Transition
from ellipselex_ui.workflow.handlers.dispatch import perform
from ellipselex_ui.workflow.set_aside import new_attempt_id
from ellipselex_ui.workflow.state import Attempt, State
from ellipselex_ui.workflow.transitions import Next, back_to_work, go, with_attempt
from ellipselex_ui.workflow.workspace import Workspace

_WITH_CUTOUT = places.CutoutReview, places.LabelList, places.Spelling, places.Versions, places.Paused


@perform.register
def begin(effect: effects.Begin, state: State, workspace: Workspace) -> Next:
    replaces = workspace.image.find(effect.replaces)
    upcoming, workspace.upcoming = None if replaces else workspace.upcoming, None
    if replaces and effect.mend and (unfinished := workspace.output.finisher.selection_of(replaces)):
        return work_on(state, workspace, Attempt(replaces=effect.replaces), unfinished.then("fix"))
    fixing = replaces.mask() if replaces and effect.mend else None
    selection = upcoming or workspace.new_selection(state.errors.questions, replaces, fixing=fixing)
    return work_on(state, workspace, Attempt(replaces=effect.replaces), selection)


@perform.register
def change_cutout(effect: effects.ChangeCutout, state: State, workspace: Workspace) -> Next:
    """Go to the questions of the next step or, for a step that has none, to the changed cut-out."""
    selection, how, last = workspace.current_selection, effect.how, state.current_attempt
    if isinstance(how, int):
        selection = selection.restored(how)
    else:
        selection = selection.abandoned() if how == "abandon" else selection.then(how)
    workspace.take_selection(selection)
    attempt = Attempt(id=last.id, replaces=last.replaces, label=last.label, is_rough=last.is_rough, is_changed=True)
    state = replace(state, attempt=attempt)
    return back_to_work(state) if how in ("fix", "add", "subtract") else transitions.call_for_cutout(state)


def work_on(state: State, workspace: Workspace, attempt: Attempt, selection: Selection, *then: effects.Effect) -> Next:
    """Make this the object at hand."""
    workspace.take_selection(selection)
    return back_to_work(replace(state, since_menu=0, attempt=replace(attempt, id=new_attempt_id()), news=""), *then)


@perform.register
def look_for_flaws(effect: effects.LookForFlaws, state: State, workspace: Workspace) -> Next:
    _ = state.attempt and workspace.lookahead
    return Transition(state)


@perform.register
def weigh(effect: effects.Weigh, state: State, workspace: Workspace) -> Next:
    """Answer the question, and go to the next one, to the cut-out, or to a way out."""
    before, selection = workspace.current_selection, workspace.lookahead.after(effect.answer)
    workspace.selection, given = selection, selection.answers[len(before.answers) :]
    attempt = state.current_attempt.after_press(given)
    attempt = replace(attempt, presses=(*attempt.presses, len(given)))
    state = replace(state, attempt=attempt)
    if selection.accepted:
        return back_to_work(with_attempt(state, due="finished"), effects.CutOut(is_accepted=not workspace.part_stage))
    if attempt.offers_cutout(selection):
        return back_to_work(with_attempt(state, due="finished"))
    if attempt.offers_to_stop and len(workspace.queue.paths) > 1:  # whoever opens one picture means to select in it
        return transitions.offer_to_stop(state)
    return transitions.after_answer(state, workspace, never_rests=effect.never_rests)


@perform.register
def undo(effect: effects.Undo, state: State, workspace: Workspace) -> Next:
    attempt, selection = state.current_attempt, workspace.current_selection.fork()
    for _ in range(attempt.presses[-1] if attempt.presses else 1):
        selection.undo()
    workspace.selection = selection
    return Transition(replace(state, attempt=replace(attempt.after_undo(), presses=attempt.presses[:-1])))


@perform.register
def cut_out(effect: effects.CutOut, state: State, workspace: Workspace) -> Next:
    if not state.attempt:  # it could not be resumed after a kill, and has been set aside
        return Transition(state)
    if not (picture := workspace.cut_out()):
        if workspace.part_stage:
            return Transition(replace(state, notice="That would leave nothing."), (effects.ChangeCutout("abandon"),))
        return transitions.decline_cutout(replace(state, notice=words.EMPTY_MASK))
    state = replace(state, guesses=workspace.guesses(picture.cutout))
    if not effect.is_accepted:
        workspace.keep_version()
        return go(state, places.CutoutReview())
    if labelling.is_settled(state, workspace):
        return labelling.save_unasked(state, workspace)
    if label := state.current_attempt.offered_label:
        return transitions.save(state, workspace, label)
    return go(state, places.LabelList(has_declined=False))


@perform.register
def set_aside(effect: effects.SetAside, state: State, workspace: Workspace) -> Next:
    if not state.attempt:  # it could not be resumed after a kill, and has been set aside already
        return Transition(state)
    workspace.set_aside.add(state.attempt, workspace.current_selection.log)
    return Transition(replace(state, attempt=None, news="Your last object is set aside, not saved."))


@perform.register
def take_up(effect: effects.TakeUp, state: State, workspace: Workspace) -> Next:
    """An object that this run cannot resume, as with other models, stays for a run that can."""
    refusals = []
    for path in workspace.set_aside.files(workspace.image.scene):
        try:
            attempt, log = workspace.set_aside.load(path)
            selection = _replay(workspace, log)
        except EllipselexError as error:
            refusals.append(error)
            continue
        attempt = _fitted(attempt, selection, workspace)
        return work_on(state, workspace, attempt, selection, effects.DeleteSetAside(path.name))
    if refusals:
        raise refusals[0]
    return Transition(state)


@perform.register
def delete_set_aside(effect: effects.DeleteSetAside, state: State, workspace: Workspace) -> Next:
    if workspace.draft_is_written:
        workspace.set_aside.delete(workspace.image.scene, effect.name)
    return Transition(state)


@perform.register
def resume(effect: effects.Resume, state: State, workspace: Workspace) -> Next:
    _, log = workspace.store.draft.load() or ({}, None)
    attempt = state.current_attempt
    assert log
    try:
        selection = _replay(workspace, log)
    except EllipselexError as error:
        workspace.report(str(error))
        if attempt.has_work:
            workspace.set_aside.add(attempt, log)
        return back_to_work(replace(state, attempt=None, notice=f"Your unfinished object is set aside: {error}"))
    workspace.take_selection(selection)
    if isinstance(state.place, _WITH_CUTOUT) and attempt.due:
        workspace.cut_out()
    return Transition(replace(state, attempt=_fitted(attempt, selection, workspace)))


def _replay(workspace: Workspace, log: Log) -> Selection:
    try:
        return workspace.options.resume(workspace.image.scene, log, workspace.examples)
    except EllipselexError:
        raise
    except Exception as error:  # or the same log would stop every later run too
        logging.getLogger(__name__).error("An error in resuming a selection", exc_info=error)
        raise EllipselexError(f"its answers cannot be gone through again ({error!r})") from error


def _fitted(attempt: Attempt, selection: Selection, workspace: Workspace) -> Attempt:
    """A stored attempt, less what no longer holds: the object that it replaces may be gone, or its counts damaged."""
    if min(attempt.presses, default=1) < 1 or sum(attempt.presses) > len(selection.answers):
        attempt = replace(attempt, presses=(1,) * len(selection.answers))
    is_there = any(saved.id == attempt.replaces for saved in workspace.image.objects)
    return attempt if is_there else replace(attempt, replaces=None)
