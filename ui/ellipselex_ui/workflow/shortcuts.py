"""What the menu switch and an assistant's keys do."""

from ellipselex_devices.signals import Decision
from ellipselex_ui.workflow import effects, places, transitions
from ellipselex_ui.workflow.engine import Transition
from ellipselex_ui.workflow.menu import Menu, take
from ellipselex_ui.workflow.screen import OUTLAST_THE_MENU_SWITCH, SETTING_UP, Command, Stage
from ellipselex_ui.workflow.state import State
from ellipselex_ui.workflow.transitions import Next, back_to_work, go
from ellipselex_ui.workflow.view import View
from ellipselex_ui.workflow.workspace import Workspace

# A menu that has this option takes it for the key.
_OPTION_IDS = {Command.UNDO: "delete", Command.SAVE: "save", Command.MENU: "answer"}


def on_command(state: State, workspace: Workspace, view: View, command: Command, decision: Decision | None) -> Next:
    stage = view.stage
    if command is Command.CLOSE or (command is Command.QUIT and stage in (Stage.LEAVE, Stage.WAITING)):
        return transitions.save_and_quit(state, workspace, terminated=True)
    if stage in SETTING_UP:
        return back_to_work(state) if command is Command.QUIT else Transition(state)
    if command in (Command.QUIT, Command.NEXT):
        return _leave(state, workspace, quitting=command is Command.QUIT)
    if command is Command.MENU and stage in OUTLAST_THE_MENU_SWITCH:
        return Transition(state)
    if isinstance(view, Menu) and (option := view.option(_OPTION_IDS.get(command, ""))):
        return take(state, option)
    if command is Command.MENU and stage in (Stage.ASKING, Stage.REVIEW):
        were_trials_missed = bool(decision and not (decision.control or workspace.scanning))
        return transitions.open_question_menu(state, is_unasked=were_trials_missed)
    if command is Command.UNDO and isinstance(state.place, places.QuestionMenu) and state.place.held is not None:
        return back_to_work(state)  # the held no is the latest answer, and has not been weighed
    if command is Command.UNDO and stage in (Stage.ASKING, Stage.REVIEW, Stage.MENU):
        return transitions.undo(state)
    if state.attempt:
        if command is Command.UNDO and stage is Stage.WAITING:
            return transitions.undo(state)
        return transitions.call_for_cutout(state) if command is Command.SAVE else back_to_work(state)
    if command is Command.UNDO and stage is Stage.READY:
        if workspace.has_unfinished:
            return back_to_work(state, effects.TakeUp())
        if workspace.image.objects:
            return back_to_work(state, effects.Begin(workspace.image.objects[-1].id, mend=True))
    return Transition(state) if command is Command.SAVE else back_to_work(state)


def _leave(state: State, workspace: Workspace, *, quitting: bool) -> Next:
    if state.attempt and state.attempt.has_work:
        return go(state, places.ConfirmLeaving(quitting))
    return (transitions.save_and_quit if quitting else transitions.save_and_go_on)(state, workspace)
