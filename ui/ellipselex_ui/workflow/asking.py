"""The view that all questions share, whether they are about one object or about proposals."""

from dataclasses import replace

from ellipselex.error_model import Answer
from ellipselex_devices.signals import Decision
from ellipselex_ui.workflow import transitions, words
from ellipselex_ui.workflow.engine import Transition
from ellipselex_ui.workflow.screen import Screen, SwitchInput
from ellipselex_ui.workflow.state import State
from ellipselex_ui.workflow.transitions import Next
from ellipselex_ui.workflow.view import View
from ellipselex_ui.workflow.workspace import Workspace


class AskingView(View):
    """An answer is weighed. After a rest the question stays, and a no opens the menu, which holds that answer."""

    def show(self, state: State, screen: Screen) -> Screen:
        said = self.words._replace(hint=words.RESTED) if state.has_rested else self.words
        return replace(screen, stage=self.stage, words=said, has_menu=not state.has_rested)

    def press(self, state: State, workspace: Workspace, press: SwitchInput, decision: Decision | None) -> Next:
        if not isinstance(press, Answer):
            return Transition(state)
        if state.has_rested and decision and press.chance_yes < 0.5:
            return transitions.open_question_menu(state, press)
        never_rests = bool(decision and (decision.noisy or workspace.profile.tuning.respond) and not workspace.scanning)
        return transitions.answer(state, press, never_rests=never_rests)
