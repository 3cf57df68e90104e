"""What the menu's switch and the keys other than yes and no do."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from ellipselex_ui.job import leaving
from ellipselex_ui.job.choosing import Choosing
from ellipselex_ui.job.screen import OUTLAST_THE_MENU_SWITCH, SETTING_UP, Command, Stage
from ellipselex_ui.job.selecting import Selecting
from ellipselex_ui.job.spelling import DELETE
from ellipselex_ui.menus.menu import Menu, Option

if TYPE_CHECKING:
    from ellipselex_ui.job.machine import Job


def obey(job: "Job", command: Command) -> None:
    if command is Command.CLOSE or (command is Command.QUIT and job.stage in (Stage.LEAVE, Stage.WAITING)):
        job.close()
    elif job.stage in SETTING_UP:
        if command is Command.QUIT:
            job.go_back()
    elif command is Command.QUIT:
        _leave(job, "Close the window?", _quit)
    elif command is Command.NEXT:
        _leave(job, "Leave this picture?", _go_on)
    elif command is Command.MENU and job.stage in OUTLAST_THE_MENU_SWITCH:
        return
    elif command is Command.UNDO and (delete := _deleting(job)):
        job.take(*delete)
    elif job.selecting:
        _at_an_object(job, job.selecting, command)
    elif command is Command.UNDO and job.stage is Stage.READY and job.keeper.has_unfinished:
        job.keeper.take_up()
    elif command is Command.UNDO and job.stage is Stage.READY and job.sheet.objects:
        job.reopen(job.sheet.objects[-1])
    elif command is not Command.SAVE:
        job.go_back()


def _deleting(job: "Job") -> tuple[Menu, Option] | None:
    """The way to take back a letter, while there is one."""
    if not (isinstance(job.step, Choosing) and job.stage is Stage.SPELLING):
        return None
    return next(((job.step.menu, option) for option in job.step.menu.options if option.name == DELETE), None)


def _at_an_object(job: "Job", selecting: Selecting, command: Command) -> None:
    if command is Command.MENU and job.stage in (Stage.ASKING, Stage.REVIEW):
        selecting.open_menu()
    elif command is Command.UNDO and job.stage in (Stage.ASKING, Stage.REVIEW, Stage.WAITING, Stage.MENU):
        selecting.undo()
    elif command is not Command.SAVE:
        job.go_back()
    elif isinstance(job.step, Choosing) and job.stage is Stage.REVIEW:
        job.take(job.step.menu, job.step.menu.options[0])
    else:
        selecting.call_for_cutout()


def _leave(job: "Job", question: str, then: Callable[["Job"], None]) -> None:
    """Not past unsaved answers without asking. The key was one press already, so one more will do."""
    if not (job.selecting and job.selecting.attempt.presses):
        then(job)
        return
    saves = job.selecting.has_finished_mask
    hint = "The cut-out is saved first." if saves else "Your answers are kept, to go on with later."
    options = Option("Leave", partial(then, job)), Option("Go back", job.go_back)
    job.show(Menu(Stage.LEAVE, question, options, hint=hint, picture=job.step.picture))


def _quit(job: "Job") -> None:
    leaving.save_before_closing(job)
    leaving.end(job)


def _go_on(job: "Job") -> None:
    if job.selecting:
        job.selecting.save_if_finished()
    if job.has_next:
        job.go_to_next()
    else:
        job.set_aside()
        job.show(leaving.confirm_finishing(job))
