"""The menu beside a question or a cut-out."""

from dataclasses import replace

from ellipselex.error_model import Answer
from ellipselex.review.review import Review
from ellipselex_ui.workflow import effects, places, transitions
from ellipselex_ui.workflow.menu import Menu, Option
from ellipselex_ui.workflow.menu_search import Stake
from ellipselex_ui.workflow.screen import CANNOT_TELL, Stage
from ellipselex_ui.workflow.state import State
from ellipselex_ui.workflow.transitions import Next, back_to_work, go
from ellipselex_ui.workflow.view import Timeout, screen_of
from ellipselex_ui.workflow.workspace import Workspace


@screen_of(places.QuestionMenu)
def question_menu(place: places.QuestionMenu, state: State, workspace: Workspace) -> Menu | Next:
    """The weights offer "Can't tell", "Undo" and "Pause" first, and one by one."""
    is_at_cutout = bool(state.attempt and state.attempt.due)
    if state.attempt:
        can_undo, own = bool(workspace.current_selection.answers), _for_object(state, workspace)
        picture = None if is_at_cutout else workspace.lookahead.picture
    else:
        review = workspace.proposals.review(state.current_labelling.record)
        if not review or review.done:
            return back_to_work(state)
        if len(review.object_patches) != len(state.current_labelling.saved_ids):  # some options end the review
            return go(state, place, effects.SaveProposals())
        can_undo = len(review.answers) > state.current_labelling.settled_answers
        own, picture = _for_proposals(state, review), workspace.proposals.picture(review)
    cannot_tell = transitions.answer(state, CANNOT_TELL)
    options = [
        *_ways_back(place, state, is_at_cutout=is_at_cutout),
        not is_at_cutout and Option("cannot-tell", "Can't tell", cannot_tell, 0.36, question="Skip this question?"),
        can_undo and Option("undo", "Undo", transitions.undo(state), 0.24, question="Undo your last answer?"),
        Option("pause", "Pause", go(state, places.Paused()), 0.16),
        *own,
        workspace.has_next
        and Option("next", "Next picture", transitions.next_image(state, workspace), 0.012, stake=Stake.SURE),
        Option("settings", "Settings", go(state, places.SettingsMenu()), 0.025),
        Option("quit", "Quit", go(state, places.ConfirmQuitting()), 0.006),
    ]
    timeout = place.held and _hold(place.held, state, workspace)
    return Menu(Stage.MENU, "Menu", options, picture=picture, timeout=timeout)


def _ways_back(place: places.QuestionMenu, state: State, *, is_at_cutout: bool) -> list[Option]:
    """Whoever goes back has had no use for the menu, so a no that it holds was their answer."""
    weight = 0.8 if place.is_unasked else 0.04
    if place.held is None:
        question = f"Go back to the {'cut-out' if is_at_cutout else 'question'}?"
        return [Option("back", "Go back", back_to_work(state), weight, question=question)]
    answer = transitions.answer(state, place.held)
    return [
        Option("answer", "Go back with “no”", answer, 2 * weight, question="Keep “no” as your answer?"),
        Option("back", "Ask me again", back_to_work(state), 0.02, question="Go back without answering?"),
    ]


def _for_object(state: State, workspace: Workspace) -> list[Option | bool]:
    attempt, stage = state.current_attempt, workspace.current_selection.stage
    leave = Option("leave", "Leave this object", transitions.leave_object(state), 0.045, stake=Stake.SURE)
    abandon = effects.ChangeCutout("abandon")
    if part_stage := workspace.part_stage:
        again = back_to_work(state, abandon, effects.ChangeCutout(part_stage))
        ways: list[Option | bool] = [
            Option("abandon", "Cancel this part", back_to_work(state, abandon), 0.06),
            bool(attempt.presses) and Option("restart", "Start this part again", again, 0.015, stake=Stake.SURE),
        ]
    else:
        again = transitions.leave_object(state, effects.Begin(attempt.replaces))
        name = "Select it afresh" if stage == "fix" else "Start again"
        ways = [(attempt.has_work or stage == "fix") and Option("restart", name, again, 0.015, stake=Stake.SURE)]
    return [
        not attempt.due and Option("cutout", "Show the cut-out", transitions.call_for_cutout(state), 0.07),
        leave if attempt.has_work else replace(leave, weight=0.25, stake=Stake.LIGHT),  # it was begun by mistake
        *ways,
    ]


def _for_proposals(state: State, review: Review) -> list[Option | bool]:
    is_single = len(review.question.object_patches) == 1
    stop = back_to_work(transitions.with_labelling(state, is_reviewed=True, record=None))
    return [
        is_single and Option("change", "Rename or fix it", back_to_work(state, effects.TakeProposal()), 0.07),
        Option("stop", "No more proposals", stop, 0.045, stake=Stake.SURE),
    ]


def _hold(answer: Answer, state: State, workspace: Workspace) -> Timeout:
    """Someone who rested and then said no may not want the menu. If they press nothing more, their no counts."""
    tuning = workspace.profile.tuning
    seconds = tuning.wait + (tuning.look or 0) + tuning.rest
    warning = f"This is the menu. If you meant no, press nothing: it counts in {seconds:.0f} seconds."
    return Timeout(seconds, transitions.answer(state, answer), warning)
