"""Handlers that change the person's profile."""

import dataclasses

from msgspec.structs import replace

from ellipselex.errors import EllipselexError
from ellipselex_ui.profiles import Profile
from ellipselex_ui.workflow import effects
from ellipselex_ui.workflow.engine import Transition
from ellipselex_ui.workflow.handlers.dispatch import perform
from ellipselex_ui.workflow.state import State
from ellipselex_ui.workflow.transitions import Next
from ellipselex_ui.workflow.workspace import Workspace


@perform.register
def change_settings(effect: effects.ChangeSettings, state: State, workspace: Workspace) -> Next:
    before = workspace.profile
    profile = before.changed(effect.table, effect.values)
    # What the person chooses takes the place of the command's options, and of a `--label` that would hide its effect.
    if "task" in effect.values:
        workspace.options = dataclasses.replace(workspace.options, task=profile.work.task, label=None)
        workspace.upcoming, state = None, replace(state, labelling=None)
        if state.attempt:
            scene, log = workspace.image.scene, workspace.current_selection.log
            workspace.take_selection(workspace.options.resume(scene, log, workspace.examples))
    if "labels" in effect.values:
        workspace.options = dataclasses.replace(workspace.options.with_labels(profile.work.labels), label=None)
    if "effort" in effect.values:
        workspace.options, workspace.upcoming = dataclasses.replace(workspace.options, effort=profile.work.effort), None
    return _use(profile, before, state, workspace)


@perform.register
def change_input(effect: effects.ChangeInput, state: State, workspace: Workspace) -> Next:
    profile = workspace.profile
    before = dataclasses.replace(profile, input=Profile().input) if effect.keep_device else profile
    return _use(dataclasses.replace(profile, input=effect.spec), before, state, workspace)


def _use(profile: Profile, before: Profile, state: State, workspace: Workspace) -> Next:
    """Use a profile from now on, and write to its file what differs from `before`."""
    workspace.profile = profile
    state = replace(state, person=workspace.person)
    if profile.practice != before.practice:
        state, workspace.upcoming = replace(state, errors=workspace.first_estimates()), None
    try:
        profile.save(before)
    except EllipselexError as error:
        workspace.report(str(error))
        state = replace(state, notice=f"The settings hold only until you quit: {error}")
    return Transition(state)
