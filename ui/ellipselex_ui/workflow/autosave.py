"""Stores the state in the output folder's draft after every input, and restores it at the start of a run."""

import operator
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

import msgspec
from msgspec.structs import replace

from ellipselex.error_model import Answer
from ellipselex.errors import EllipselexError
from ellipselex.files import is_file
from ellipselex.log import Log
from ellipselex_ui.defaults import SAMPLES
from ellipselex_ui.workflow import effects, places
from ellipselex_ui.workflow.draft_v1 import state_from_v1
from ellipselex_ui.workflow.effects import AnyEffect, Effect
from ellipselex_ui.workflow.engine import Transition
from ellipselex_ui.workflow.handlers.images import with_skipped_files
from ellipselex_ui.workflow.image_queue import ImageQueue, QueuedImage, absolute
from ellipselex_ui.workflow.state import Attempt, RunPosition, State
from ellipselex_ui.workflow.transitions import Next, back_to_work
from ellipselex_ui.workflow.workspace import Workspace

_VERSION = 2
_SETTING_UP = places.BindSwitches, places.ChooseTask, places.OfferPractice, places.PracticeRound, places.PracticeResult


class _Stored(msgspec.Struct):
    state: State
    effects: tuple[AnyEffect, ...]  # still to be carried out
    version: int = _VERSION


def store(state: State, pending: tuple[Effect, ...], workspace: Workspace) -> State:
    """Write the draft, and give the state back, with a notice if that failed."""
    if effects.Resume() in pending:  # the draft still holds a log that the workspace lacks
        return state
    draft = workspace.store.draft
    if state.place == places.Closed(finished=True):
        with suppress(EllipselexError):  # the next run then begins at the last picture
            draft.clear()
        return state
    try:
        log = workspace.current_selection.log if state.attempt else None
        draft.keep(msgspec.to_builtins(_Stored(state, pending)), log)
    except EllipselexError as error:
        workspace.draft_is_written = False
        return replace(state, notice=state.notice or f"Your answers are not being kept: {error}")
    workspace.draft_is_written = True
    return state


def restore(workspace: Workspace, noted_picture: Path | None = None) -> Next:
    """Open the picture to begin with, and give the last run's state if this run can go on from it, or a new one.

    `noted_picture` is the one to begin with if the draft is about the samples, which stood in for missing pictures.
    """
    read_first = cache(workspace.queue.read_first)  # a run that goes on at another picture need not read it
    if workspace.output.is_new:
        read_first()
    stored, log, notice = _load(workspace)
    if not stored:
        workspace.open(read_first())
        return Transition(with_skipped_files(_new_state(workspace, notice=notice), workspace))
    last = stored.state
    if noted_picture and last.position.sources == (str(SAMPLES),) and not last.position.folder:
        position = replace(last.position, picture=str(noted_picture))
        image, is_last_picture = _read_last_picture(workspace, position, read_first)[0], False
    else:
        image, is_last_picture = _read_last_picture(workspace, last.position, read_first)
    workspace.open(image)
    new = _new_state(workspace)
    if last.person == new.person:
        new = replace(new, errors=last.errors.in_new_run(), detours=last.detours)
    if log and last.attempt:
        if (
            workspace.options.mend in (None, last.position.mend)
            and log.is_of(image.scene)
            and workspace.options.matches(log)
        ):
            return _resumed(stored, new, workspace, effects.Resume())
        if last.attempt.has_work:
            workspace.set_aside.add(last.attempt, log)
    elif is_last_picture and (
        len(workspace.queue.paths) > 1 or last.labelling or not isinstance(last.place, places.Closed)
    ):
        return _resumed(stored, new, workspace)
    return Transition(with_skipped_files(new, workspace))


def _new_state(workspace: Workspace, notice: str = "") -> State:
    errors = workspace.first_estimates()
    return State(
        position=workspace.position, is_new_picture=True, person=workspace.person, errors=errors, notice=notice
    )


def _resumed(stored: _Stored, new: State, workspace: Workspace, *first: Effect) -> Next:
    """The stored state, with what belongs to this run taken from `new`."""
    state = replace(stored.state, position=new.position, person=new.person, errors=new.errors, detours=new.detours)
    state = replace(state, notice="", export_report="")
    state = with_skipped_files(state, workspace)
    if state.labelling and workspace.options.task != "label":
        return back_to_work(replace(state, labelling=None), *first)
    if isinstance(state.place, places.Closed):
        return back_to_work(replace(state, news="", last_label=None), *first)
    if isinstance(state.place, _SETTING_UP) and stored.state.person != new.person and not stored.effects:
        return back_to_work(state, *first)  # it was someone else's set-up
    # A run that was killed as it closed must not close the next one too.
    pending = [
        replace(effect, occasion="chosen") if isinstance(effect, effects.Save) else effect
        for effect in stored.effects
        if not isinstance(effect, effects.Close)
    ]
    return Transition(state, (*first, *pending))


def _load(workspace: Workspace) -> tuple[_Stored | None, Log | None, str]:
    """The draft's contents, and a notice if they are damaged. The answers in a damaged draft are set aside."""
    draft = workspace.store.draft
    if not (contents := draft.load()):
        return None, None, ""
    fields, log = contents
    if isinstance(version := fields.get("version"), int) and version > _VERSION:
        raise EllipselexError(f"the unfinished work in {workspace.store.folder} needs a newer EllipseLex")
    try:
        stored = _Stored(*state_from_v1(fields)) if version == 1 else msgspec.convert(fields, _Stored)
    except (msgspec.ValidationError, EllipselexError):
        stored = None
    if stored and bool(stored.state.attempt) == bool(log):
        return stored, log, ""
    workspace.report(f"{draft.path} is damaged")
    if log and (answers := sum(isinstance(event, Answer) for event in log.events) - log.events.count("undo")):
        workspace.set_aside.add(Attempt(presses=(1,) * answers), log)
        return None, None, f"{draft.path} is damaged, so your unfinished object is set aside."
    return None, None, f"{draft.path} is damaged, so the work starts afresh."


def _read_last_picture(
    workspace: Workspace, position: RunPosition, read_first: Callable[[], QueuedImage]
) -> tuple[QueuedImage, bool]:
    """Read the last run's picture or, if it is gone or damaged, the nearest one. The flag says which it was."""
    queue, picture, image = workspace.queue, Path(position.picture), None
    if position.folder and position.sources == tuple(map(str, queue.sources)):
        with suppress(EllipselexError):
            image = queue.change_folder(Path(position.folder))
    if workspace.options.mend not in (None, position.mend):
        return image or read_first(), False
    index = queue.index_of(picture)
    if index is None and not is_file(picture):
        if moved := _read_moved(queue, position):
            return moved, True
        index = queue.index_after(picture, [queue.folder] if queue.folder else list(map(Path, position.sources)))
    if index is not None and not (image and image.index == index):
        with suppress(EllipselexError):  # it is the only one, and reading it as the first tells why it cannot be used
            image = queue.read_from(index) or queue.read_from(index - 1, backwards=True) or image
    image = image or read_first()
    return image, absolute(image.path) == picture or image.scene.picture.pixels_sha256 == position.pixels_sha256


def _read_moved(queue: ImageQueue, position: RunPosition) -> QueuedImage | None:
    """The last run's picture, if its folder has been renamed or moved and is in the queue under the new name."""
    parts = Path(position.picture).parts[::-1]
    namesakes = [index for index, path in enumerate(queue.paths) if path.name == parts[0]]
    namesakes.sort(key=lambda index: sum(map(operator.eq, parts, absolute(queue.paths[index]).parts[::-1])))
    with suppress(EllipselexError):
        image = queue.read_from(namesakes[-1], mend=False) if namesakes else None
        if image and image.scene.picture.pixels_sha256 == position.pixels_sha256:
            return image
    return None
