"""Pausing and ending. Only an assistant can start the program again, so a switch never ends it in one press."""

from functools import partial
from typing import TYPE_CHECKING

from ellipselex_ui.job import words
from ellipselex_ui.job.screen import Stage, Words
from ellipselex_ui.job.steps import Step
from ellipselex_ui.menus.menu import Menu, Option
from ellipselex_ui.menus.search import Stake

if TYPE_CHECKING:
    from ellipselex_ui.job.machine import Job


def pause(job: "Job") -> Menu:
    """Going on is taken to be unlikely, so that a stray press or a resting classifier does not end the pause."""
    options = [
        Option("Go on", job.go_back, 0.05, stake=Stake.SURE),
        Option("Stay paused", partial(pause, job), 0.95),
    ]
    return Menu(Stage.PAUSED, "Paused. Go on?", options, hint="Your work is kept.", picture=job.sheet.bare)


def confirm_quitting(job: "Job") -> Menu:
    options = Option("Close", partial(end, job), 0.7, stake=Stake.SURE), Option("Go back", job.go_back, 0.3)
    return Menu(Stage.LEAVE, "Close the window?", options, hint="Next time, you go on from here.")


def confirm_finishing(job: "Job") -> Menu:
    options = (
        Option("Close", partial(_finish, job), 0.7, stake=Stake.SURE),
        Option("Back to this picture", job.go_back, 0.3),
    )
    summary = words.saved_summary(len(job.album.saved), job.album.store.folder)
    return Menu(Stage.END, "All done. Close the window?", options, hint=summary)


def end(job: "Job") -> None:
    """For the next run to go on from here."""
    if job.selecting:
        job.selecting.attempt.aside = ""
    job.sheet.models.abandoned = True
    job.enter(Step(Stage.CLOSED, Words("Closing…"), job.step.picture))
    job.keeper.keep()


def _finish(job: "Job") -> None:
    end(job)
    job.keeper.forget()


def save_before_closing(job: "Job") -> None:
    if job.selecting and (saved := job.selecting.save_if_finished()):
        job.album.report(f"saved the finished mask before closing: {saved.mask_path}")
