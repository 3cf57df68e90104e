"""Transitions that several screens and handlers share. They only describe: none of them changes anything."""

from typing import Any, Literal, TypeAlias

from msgspec.structs import replace

from ellipselex.error_model import Answer
from ellipselex_ui.workflow import effects, places
from ellipselex_ui.workflow.effects import Effect
from ellipselex_ui.workflow.engine import Transition
from ellipselex_ui.workflow.state import State
from ellipselex_ui.workflow.workspace import Workspace

Next: TypeAlias = Transition[State]

ANSWERS_BETWEEN_MENUS = 15  # for an input that may never rest, and so cannot wait for the menu


def go(state: State, place: places.Place, *first: Effect) -> Next:
    """Go to a place, after carrying out any effects."""
    return Transition(replace(state, place=place, ranges=(), menu=None), first)


def back_to_work(state: State, *first: Effect) -> Next:
    """Go to wherever the work stands, after carrying out any effects."""
    return go(state, places.CurrentWork(), *first)


def with_attempt(state: State, **changes: Any) -> State:
    return replace(state, attempt=replace(state.current_attempt, **changes))


def with_labelling(state: State, **changes: Any) -> State:
    return replace(state, labelling=replace(state.current_labelling, **changes))


def ask(state: State, *first: Effect) -> Next:
    """Go to the questions, even if the cut-out was on offer."""
    return go(with_attempt(state, due=""), places.Questions(), *first)


def answer(state: State, given: Answer, *, never_rests: bool = False) -> Next:
    """Answer the question on show, which is about the object at hand or else about proposals."""
    effect = effects.Weigh(given, never_rests) if state.attempt else effects.Judge(given, never_rests)
    return back_to_work(state, effect)


def after_answer(state: State, workspace: Workspace, *, never_rests: bool) -> Next:
    """Go on to the next question. From time to time, an input that `never_rests` gets the menu first."""
    between_menus, state = workspace.profile.tuning.offer, replace(state, since_menu=state.since_menu + 1)
    if between_menus is None:
        between_menus = ANSWERS_BETWEEN_MENUS if never_rests else 0
    return open_question_menu(state, is_unasked=True) if 0 < between_menus <= state.since_menu else back_to_work(state)


def undo(state: State) -> Next:
    """Take back the last press. From a cut-out that the person called for, only go back to the questions."""
    if not state.attempt:
        return back_to_work(state, effects.Judge(None))
    if state.attempt.due and state.attempt.is_changed and not state.attempt.presses:
        return go(state, places.Versions())  # a step without questions is undone by going back to a version
    return ask(state) if state.attempt.due == "called for" else ask(state, effects.Undo())


def open_question_menu(state: State, held: Answer | None = None, *, is_unasked: bool = False) -> Next:
    return go(replace(state, since_menu=0), places.QuestionMenu(held, is_unasked))


def offer_to_stop(state: State) -> Next:
    return go(with_attempt(state, noes=0), places.KeepWorking())


def call_for_cutout(state: State) -> Next:
    return back_to_work(with_attempt(state, due="called for"))


def decline_cutout(state: State) -> Next:
    """The first time, go straight on with the questions. After that, offer to set the object aside."""
    attempt = replace(state.current_attempt.after_declining(), due="")
    state = replace(state, attempt=attempt)
    return ask(state) if attempt.offers == 1 else offer_to_stop(state)


def save(state: State, workspace: Workspace, label: str | None) -> Next:
    then: list[Effect] = []
    is_last_step = workspace.options.task == "label" and not (state.current_attempt.replaces or state.labelling)
    if workspace.profile.work.next_by_itself and workspace.has_next and is_last_step:
        then.append(effects.OpenImage(workspace.image.index + 1, "next"))
    return back_to_work(with_attempt(state, label=label), effects.Save(workspace.image.revisions), *then)


def has_finished_cutout(state: State, workspace: Workspace) -> bool:
    """Whether a cut-out is on offer that may be saved unasked. One that would replace a saved object needs a yes."""
    if not (attempt := state.attempt) or attempt.replaces:
        return False
    return bool(attempt.due and attempt.has_work and workspace.current_selection.mask().any())


def save_if_finished(
    state: State, workspace: Workspace, occasion: Literal["chosen", "quitting", "terminated"], *then: Effect
) -> Next:
    """Save a cut-out that is on offer, without asking for its label, and then carry out more effects."""
    if not has_finished_cutout(state, workspace):
        return back_to_work(state, *then)
    label = state.current_attempt.label or workspace.options.label
    return back_to_work(with_attempt(state, label=label), effects.Save(workspace.image.revisions, occasion), *then)


def leave_object(state: State, *then: Effect) -> Next:
    """Stop working on the object, if there is one. It is set aside if it has any answers, so that none is lost."""
    if state.attempt and state.attempt.has_work:
        return back_to_work(state, effects.SetAside(), *then)
    return back_to_work(replace(state, attempt=None), *then)


def open_image(state: State, index: int, direction: Literal["chosen", "next", "previous"] = "chosen") -> Next:
    return leave_object(replace(state, news=""), effects.OpenImage(index, direction))


def next_image(state: State, workspace: Workspace) -> Next:
    return open_image(state, workspace.image.index + 1, "next")


def save_and_quit(state: State, workspace: Workspace, *, terminated: bool = False) -> Next:
    """With `terminated`, the run ends even if the cut-out cannot be saved."""
    return save_if_finished(state, workspace, "terminated" if terminated else "quitting", effects.Close())


def save_and_go_on(state: State, workspace: Workspace) -> Next:
    """Go to the next picture or, from the last one, offer to finish."""
    if not has_finished_cutout(state, workspace):
        return next_image(state, workspace)
    return save_if_finished(state, workspace, "chosen", effects.OpenImage(workspace.image.index + 1, "next"))
