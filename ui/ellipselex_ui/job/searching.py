"""Searching a folder that the person has chosen. It may be a whole disk, so they can stop it."""

from concurrent.futures import CancelledError, wait
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ellipselex.images import find_images
from ellipselex_ui.job.screen import Stage
from ellipselex_ui.job.steps import Busy
from ellipselex_ui.menus.menu import Menu, Option

if TYPE_CHECKING:
    from ellipselex_ui.job.machine import Job

PATIENCE = 2  # seconds, after which the way out is offered


class Searching:
    """It goes on for as long as the job is at its stage."""

    def __init__(self, job: "Job", folder: Path) -> None:
        self._job, self._folder = job, folder
        job.searching = self
        job.enter(Busy(Stage.SEARCHING, "Looking for pictures…", self._wait))
        self.found = job.album.helpers.submit(find_images, folder, watch=self._check)
        self.found.add_done_callback(lambda _: job.wake())

    def open(self) -> None:
        self._job.turn_page(partial(self._job.album.turn_to, self._folder, self.found.result))

    def _wait(self) -> None:
        if wait([self.found], PATIENCE).done:
            self.open()
        else:
            self._job.show(self._menu())

    def _menu(self) -> Menu:
        options = Option("Stop", self._job.go_back), Option("Keep looking", self._menu)
        hint = f"{self._folder} is large. Its first picture opens when the search ends."
        return Menu(Stage.SEARCHING, "Stop looking for pictures?", options, hint=hint)

    def _check(self) -> None:
        if self._job.searching is not self or self._job.stage is not Stage.SEARCHING:
            raise CancelledError
