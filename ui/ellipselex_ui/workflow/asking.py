"""The view that all questions share, whether they are about one object or about proposals."""

from dataclasses import replace

from ellipselex.error_model import Answer
from ellipselex_devices.signals import Decision
from ellipselex_ui.workflow import transitions
from ellipselex_ui.workflow.engine import Transition
from ellipselex_ui.workflow.screen import Screen, SwitchInput
from ellipselex_ui.workflow.state import State
from ellipselex_ui.workflow.transitions import Next
from ellipselex_ui.workflow.view import View
from ellipselex_ui.workflow.workspace import Workspace

_PROMPT = 0.5  # of `wait`, which is some four usual answers. Whoever has waited for the menu says no within this time.


class AskingView(View):
    """An answer is weighed. After a rest the question stays, and a no opens the menu, which holds that answer."""

    def show(self, state: State, screen: Screen) -> Screen:
        return replace(super().show(state, screen), has_menu=True)

    def press(self, state: State, workspace: Workspace, press: SwitchInput, decision: Decision | None) -> Next:
        if not isinstance(press, Answer):
            return Transition(state)
        if decision and decision.rested is not None and press.chance_yes < 0.5:
            is_late = decision.rested > _PROMPT * workspace.profile.tuning.wait
            return transitions.open_question_menu(state, press, is_unasked=is_late)
        never_rests = bool(decision and (decision.noisy or workspace.profile.tuning.respond) and not workspace.scanning)
        return transitions.answer(state, press, never_rests=never_rests)
