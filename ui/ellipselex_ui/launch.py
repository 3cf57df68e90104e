"""Opens the window for selecting: on the pictures that a command names, or on those of the last run."""

import dataclasses
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from ellipselex.errors import EllipselexError
from ellipselex.files import is_file, renamed_folders
from ellipselex_devices.listener import Listener
from ellipselex_ui.console import say
from ellipselex_ui.defaults import SAMPLES
from ellipselex_ui.profiles import Profile
from ellipselex_ui.window.app import run
from ellipselex_ui.workflow.engine import Workflow
from ellipselex_ui.workflow.last_run import Memory, Overrides, recall
from ellipselex_ui.workflow.options import RunOptions
from ellipselex_ui.workflow.preparation import load_in_background
from ellipselex_ui.workflow.state import State
from ellipselex_ui.workflow.task import SelectTask
from ellipselex_ui.workflow.workspace import Workspace


def select_in_window(
    images: Sequence[Path],
    out: Path,
    options: RunOptions,
    profile: Profile,
    listener: Listener,
    markers: str | None,
    *,
    first_start: bool,
    notice: str,
) -> None:
    """`notice` is shown on the first screen, and `markers` names an LSL stream."""
    with Workspace(images, out, _with_models_loading(options), profile, report=say, exclusive=True) as workspace:
        workflow = Workflow(SelectTask(workspace, first_start=first_start, memory=Memory(), notice=notice))
        workspace.image.models.start()  # they run while the window opens
        with listener:  # only now, as no second try may overwrite a recording
            run(workflow, listener, markers=markers)


def resume_in_window(profile: Profile) -> None:
    with ExitStack() as stack:
        workflow = resumed_workflow(profile, stack)
        run(workflow, stack.enter_context(Listener(profile.active_input)))


def resumed_workflow(profile: Profile, stack: ExitStack, options: RunOptions | None = None) -> Workflow[State]:
    """The workflow on the last run's pictures, or on the samples if those cannot be used. `stack` closes it."""
    sources, out, overrides, missing, picture = recall(profile)
    options, notice = with_settings(options or RunOptions(), profile, overrides)
    options = _with_models_loading(options)

    def opened(sources: list[Path], missing: str) -> Workflow[State]:
        with ExitStack() as attempt:
            workspace = attempt.enter_context(Workspace(sources, out, options, profile, report=say, exclusive=True))
            task = SelectTask(
                workspace,
                first_start=profile.is_new and sources == [SAMPLES] and not missing,
                memory=Memory(None if sources == [SAMPLES] else picture, provisional=bool(missing)),
                notice=f"{missing} {notice}".strip(),
            )
            workflow = Workflow(task)
            workspace.image.models.start()
            stack.enter_context(attempt.pop_all())
        return workflow

    try:
        return opened(sources, missing)
    except EllipselexError as error:  # if the pictures were not its cause, it comes again
        return opened([SAMPLES], f"These are samples, as your pictures did not open: {error}")


def _with_models_loading(options: RunOptions) -> RunOptions:
    """Begins to load the models, set to give their memory back: saving a large picture needs it more."""
    options = dataclasses.replace(options, models=dataclasses.replace(options.models, low_memory=True))
    load_in_background(options)
    return options


def with_settings(options: RunOptions, profile: Profile, overrides: Overrides) -> tuple[RunOptions, str]:
    """The options with the task, effort and labels of a profile, and a notice if the list of labels has gone."""
    work = profile.work
    task, effort = overrides.task or work.task, overrides.effort or work.effort
    options = dataclasses.replace(options, task=task, effort=effort, label=overrides.label)
    if options.labels:
        return options, ""
    file = overrides.labels if overrides.labels is not None else "" if overrides.label else work.labels
    if file and not is_file(path := Path(file).expanduser()):
        moved = (folder / path.name for folder in renamed_folders(path.parent))
        file = str(next(filter(is_file, moved), file))
    try:
        return options.with_labels(file), ""
    except EllipselexError as error:
        return dataclasses.replace(options, labels_file=file), f"COCO's labels stand in for yours: {error}"
