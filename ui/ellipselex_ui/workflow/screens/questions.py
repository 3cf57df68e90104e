"""A question about the object. If the method offers its result, the last question is also the screen that saves."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from ellipselex.error_model import Answer
from ellipselex.selection import Selection
from ellipselex_devices.signals import Decision
from ellipselex_ui.workflow import effects, labelling, places, words
from ellipselex_ui.workflow.asking import AskingView
from ellipselex_ui.workflow.engine import Transition
from ellipselex_ui.workflow.screen import Cutout, CutoutPicture, Pick, Screen, Stage, SwitchInput, Words
from ellipselex_ui.workflow.state import State
from ellipselex_ui.workflow.transitions import Next, go, with_attempt
from ellipselex_ui.workflow.view import View, screen_of
from ellipselex_ui.workflow.workspace import Workspace

_TO_BEGIN = {
    "select": "Keep your object in mind.",
    "fix": "Keep the flaw in mind.",
    "add": "“Your object” is now the one to add.",
    "subtract": "“Your object” is now the one to take away.",
}


@screen_of(places.Questions)
def questions(place: places.Questions, state: State, workspace: Workspace) -> View | Next:
    selection, attempt = workspace.current_selection, state.current_attempt
    if workspace.image.models.pending and selection.decoder.offers_result and not attempt.is_rough:
        # With the models, a prominent subject is often offered at once. A question before that would be wasted.
        is_first_of_cutout = selection.settings.task == "cutout" and not selection.answers
        if is_first_of_cutout or selection.question.kind == "match":
            return go(state, places.WaitingForModels())
    if selection.stage == "fix" and not (selection.answers or workspace.has_question):
        return go(state, place, effects.LookForFlaws())
    if isinstance(picture := workspace.lookahead.picture, CutoutPicture):
        return OfferView(picture, state, workspace)
    said = words.of_question(selection.question, sweep=bool(workspace.lookahead.items))
    if not selection.answers:
        said = said._replace(hint=f"{_TO_BEGIN[selection.stage]} {said.hint}")
    return QuestionView(said, workspace)


class QuestionView(AskingView):
    def __init__(self, said: Words, workspace: Workspace) -> None:
        super().__init__(Stage.ASKING, said)
        self._lookahead = workspace.lookahead

    def show(self, state: State, screen: Screen) -> Screen:
        screen, lookahead = super().show(state, screen), self._lookahead
        return replace(screen, picture=lookahead.picture, items=lookahead.items, so_far=lookahead.so_far)

    def press(self, state: State, workspace: Workspace, press: SwitchInput, decision: Decision | None) -> Next:
        if isinstance(press, Pick) and press.index < len(self._lookahead.items):
            return Transition(state, (effects.Weigh(press.index),))
        return super().press(state, workspace, press, decision)

    def next_chore(self) -> Callable[[], None] | None:
        return self._lookahead.next_chore()


class OfferView(QuestionView):
    """Asks "Is this your object?". The cut-out gets its final edges while the person looks at it."""

    def __init__(self, picture: CutoutPicture, state: State, workspace: Workspace) -> None:
        self._label = None  # that a yes would save it with, if that is a guess
        if not (workspace.part_stage or labelling.is_settled(state, workspace)):
            self._label = labelling.sure_label(picture.cutout, state, workspace)
        super().__init__(self._words(state, workspace), workspace)
        self._picture, self._cutouts = picture, workspace.cutouts
        self._may_finish = not workspace.part_stage
        self._accepted: Selection | None = None  # the selection after a yes, until its finished cut-out is on show

    def _words(self, state: State, workspace: Workspace) -> Words:
        lookahead, yes = workspace.lookahead, "That is it"
        if workspace.part_stage:
            hint = "Only this part is shown. The whole cut-out comes next."
        elif not lookahead.after(Answer(True)).accepted:
            hint = "A small flaw can be fixed afterwards."
        elif self._label:
            hint, yes = "You can rename it or fix a flaw afterwards.", f"Save as “{self._label}”"
        elif labelling.is_settled(state, workspace):
            hint, yes = "Yes saves it. A small flaw can be fixed afterwards.", "Save it"
        else:
            hint = "Its label comes next. A small flaw can be fixed afterwards."
        heading = "Once more, to be sure: is this it?" if lookahead.repeats_a_yes else lookahead.selection.question.text
        return Words(heading, hint, yes, "Something else, or far off")

    def show(self, state: State, screen: Screen) -> Screen:
        return replace(super().show(state, screen), picture=self._picture, so_far=None)

    def press(self, state: State, workspace: Workspace, press: SwitchInput, decision: Decision | None) -> Next:
        return super().press(with_attempt(state, offered_label=self._label), workspace, press, decision)

    def next_chore(self) -> Callable[[], None] | None:
        if self._accepted and (cutout := self._cutouts.finished(self._accepted)):
            return partial(self._show_finished, cutout)
        return super().next_chore() or (self._begin_finishing if self._may_finish else None)

    def _begin_finishing(self) -> None:
        """If it takes a second yes, the work done for that one is found again, as it is kept by the mask."""
        self._may_finish, selection = False, self._lookahead.after(Answer(True))
        if not selection.accepted and selection.question == self._picture.question:
            (selection := selection.fork()).answer(True)
        if selection.accepted:
            self._accepted = selection
            self._cutouts.begin(selection)

    def _show_finished(self, cutout: Cutout) -> None:
        self._picture, self._accepted = replace(self._picture, cutout=cutout), None
