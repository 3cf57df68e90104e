"""The whole job. It holds what all its steps share, and turns the pages; the steps are in the files beside it.

    a look at the picture (between.py) <-> an object (selecting.py)
            '-> other pictures and folders, saved objects, exports, settings, the end

Everything is reached by yes and no alone, or by one switch.
"""

import logging
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from ellipselex.errors import EllipselexError
from ellipselex.log import Log
from ellipselex.scene import can_mend
from ellipselex.selection import Selection
from ellipselex.store import SavedObject
from ellipselex_devices.signals import Decision
from ellipselex_ui.first_start.binding import Binding
from ellipselex_ui.job import between, leaving, shortcuts, words
from ellipselex_ui.job.album import Album, Page
from ellipselex_ui.job.attempt import Attempt
from ellipselex_ui.job.choosing import Choosing
from ellipselex_ui.job.keeper import Keeper
from ellipselex_ui.job.labels import Labels
from ellipselex_ui.job.screen import Command, Input, Screen, Stage, Words
from ellipselex_ui.job.searching import Searching
from ellipselex_ui.job.selecting import Selecting, begun
from ellipselex_ui.job.sheet import Sheet
from ellipselex_ui.job.steps import Action, Busy, Step
from ellipselex_ui.menus.menu import Menu, Option
from ellipselex_ui.menus.trust import Trust
from ellipselex_ui.profiles import Profile


class Job:
    """Use it from one thread at a time: `receive` inputs, `work` while it `has_work`, and show each `screen`.

    `receive` is quick, and all that is slow is left for `work`, so that a question is shown before its mask is
    made. Once either returns, what it did is on disk. `wake` is called from another thread when there may be work
    or a new screen.
    """

    def __init__(self, album: Album, profile: Profile | None = None, *, first_start: bool = False) -> None:
        self.wake: Action = lambda: None
        self.album, self.profile = album, profile or Profile()
        album.exporter.done = lambda: self.wake()
        self.trust = Trust.of(album.plan.error_rate, self.profile.practice)
        self.labels = Labels(self)
        self.turn, self.news, self.trouble = 0, "", ""
        self.step = Step(Stage.OPENING, Words(""))
        self.selecting: Selecting | None = None
        self.searching: Searching | None = None
        self._upcoming: Selection | None = None  # begun while the person looks at the picture
        first = cache(album.first_page)  # which a run that goes on at another picture has no need to read
        if album.is_new:
            first()
        self.keeper = Keeper(self)
        page, resuming = self.keeper.last_page(first)
        self._lay(page)
        self._opening: Action | None = partial(self.enter, resuming) if resuming else self._begin_page
        if first_start:
            self.enter(Binding(self))
        else:
            self._do_unasked(self.go_back)

    @property
    def stage(self) -> Stage:
        return self.step.stage

    @property
    def scanning(self) -> bool:
        return self.profile.tuning.scheme == "scan"

    @property
    def screen(self) -> Screen:
        album, sheet, page = self.album, self.sheet, self.sheet.page
        selection = self.selecting.attempt.selection if self.selecting else None
        screen = Screen(
            turn=self.turn,
            stage=self.stage,
            words=self.step.words,
            picture=sheet.picture,
            place=page.name if len(album.paths) == 1 else f"{page.index + 1} of {len(album.paths)} · {page.name}",
            answers=self.selecting.attempt.answers if self.selecting else (),
            progress=selection.progress if selection else None,
            status=words.model_status(sheet.models.download) if sheet.models.coming else "",
            notice=self.trouble or album.store.notice or words.of_models(sheet.scene),
            has_menu=self.stage is Stage.REVIEW and self.scanning,
            profile=self.profile,
        )
        return self.step.shown(screen)

    def receive(self, given: Input, decision: Decision | None = None) -> None:
        """`decision` is the device's, where the input is from the person's own."""
        while isinstance(self.step, Busy):
            self.work()
        if self.stage is Stage.CLOSED:
            return
        self.trouble = ""
        self.turn += 1  # also if nothing comes of it, so that the next press is not taken for a repeat
        self.keeper.stop_retracing()
        self._do(
            partial(shortcuts.obey, self, given)
            if isinstance(given, Command)
            else partial(self.step.receive, given, decision)
        )

    @property
    def has_work(self) -> bool:
        return self._next_work() is not None

    def work(self) -> None:
        """Do one slow thing, if there is any."""
        if isinstance(self.step, Busy):
            self._do(self.step.task)
        elif action := self._next_work():
            turn = self.turn
            self._do_unasked(action)
            if turn != self.turn:
                self._settle()

    def _next_work(self) -> Action | None:
        sheet = self.sheet
        if isinstance(self.step, Busy):
            return self.step.task
        if self.stage is Stage.CLOSED:
            return None
        if self.stage is Stage.READY and not (self._upcoming or sheet.failed):  # first, as loading models would slow it
            return self._begin_ahead
        if sheet.models.coming and not sheet.models.started:
            return sheet.models.start
        if sheet.models.coming and sheet.models.finished:
            return self._join_models
        if self.stage in (Stage.WAITING, Stage.DOWNLOADING) and bool(sheet.models.download) != (
            self.stage is Stage.DOWNLOADING
        ):
            return self.go_back
        if self.stage is Stage.SEARCHING and self.searching and self.searching.found.done():
            return self.searching.open
        may_look_ahead = self.has_next and not (sheet.models.coming or sheet.looked_ahead)
        return self.step.chore() or (self._look_ahead if may_look_ahead else None)

    def _do(self, action: Action) -> None:
        """A failure that is the user's to mend, such as a full disk, leaves the job where it can go on."""
        step = self.step
        try:
            action()
        except Exception as error:
            if self.stage is Stage.CLOSED:
                raise
            if not isinstance(error, EllipselexError) or self.stage in (Stage.ASKING, Stage.CUTTING):
                self._go_past(error)
            elif isinstance(step, Choosing | Busy):
                self.fail("That did not work", error)
                self.keeper.heading_for = None
                self.enter(Choosing(self, step.menu)) if isinstance(step, Choosing) else self.go_back()
            else:
                raise
        self._settle()

    def _do_unasked(self, action: Action) -> None:
        """A method or a model that cannot be used would fail on every picture, and so ends the run."""
        try:
            action()
        except Exception as error:
            is_of_the_plan = self.stage is not Stage.ASKING or error is self.sheet.models.error
            if is_of_the_plan and isinstance(error, EllipselexError):
                raise
            self._go_past(error)

    def _go_past(self, error: Exception) -> None:
        """Ending would take an assistant to start again, and the next run would go on at the same failure."""
        if not isinstance(error, EllipselexError):
            logging.getLogger(__name__).error("An error in %s", self.sheet.page.name, exc_info=error)
            error = EllipselexError(repr(error)[:200])
        self.set_aside()
        self.sheet.failed, self.keeper.heading_for, self._upcoming, self._opening = True, None, None, None
        self.fail(words.FAILED, error)
        self.show(between.menu(self))

    def _settle(self) -> None:
        if self.stage is not Stage.CLOSED:
            self.keeper.retrace()
            self.keeper.keep()

    def close(self) -> None:
        """End now. A finished mask is saved as it is."""
        try:
            leaving.save_before_closing(self)
        finally:
            leaving.end(self)

    # From step to step

    def enter(self, step: Step) -> None:
        self.step = step
        self.turn += 1
        self.keeper.passed(None)
        if step.stage is Stage.ASKING:
            self.keeper.stop_retracing()

    def show(self, menu: Menu) -> None:
        self.enter(Choosing(self, menu))

    def take(self, menu: Menu, option: Option) -> None:
        if following := option.then():
            self.keeper.passed(menu, option)
            self.step, self.turn = Choosing(self, following), self.turn + 1

    def go_back(self) -> None:
        """To the object at hand, or else to the picture."""
        if opening := self._opening:
            self._opening = None
            opening()
        elif self.selecting:
            self.selecting.go_back()
        else:
            self.show(between.menu(self))

    def fail(self, what: str, error: EllipselexError) -> None:
        self.trouble = f"{what}: {error}"
        self.album.report(str(error))

    def change_profile(self, profile: Profile, *, with_device: bool = False) -> None:
        """Only what changes is kept. `with_device` keeps the input also if it was only named for this run."""
        before = replace(self.profile, input=Profile().input) if with_device else self.profile
        self.profile = profile
        if profile.practice != before.practice:
            self.trust = Trust.of(self.album.plan.error_rate, profile.practice)
            self._upcoming = None
        try:
            profile.save(before)
        except EllipselexError as error:
            self.fail("The settings hold only until you quit", error)

    # Objects

    def work_on(self, attempt: Attempt | None) -> None:
        self.selecting, self.news = Selecting(self, attempt) if attempt else None, ""
        if self.selecting:
            if not self.sheet.models.coming:
                self.selecting.attempt.selection.join_evidence()
            self.selecting.carry_on()
        else:
            self.go_back()

    def begin(self, replaces: SavedObject | None = None) -> None:
        selection, self._upcoming = None if replaces else self._upcoming, None
        self.work_on(Attempt(selection or begun(self, replaces), replaces))

    def reopen(self, saved: SavedObject) -> None:
        """A method that cannot start from a mask goes on from the answers that made it."""
        plan = self.album.plan
        if can_mend(plan.method):
            self.work_on(Attempt(begun(self, saved, mend=True), saved))
        elif saved.files and saved.log_path.is_file() and plan.asks_as(log := Log.load(saved.log_path)):
            self.work_on(Attempt(plan.resume(self.sheet.scene, log), saved, offers=1))
        else:
            self.begin(saved)

    def set_aside(self) -> None:
        if self.selecting and self.selecting.attempt.presses:
            self.keeper.set_aside(self.selecting.attempt)
            self.news = "Your last object is set aside, not saved."
        self.selecting = None

    def objects_changed(self, news: str) -> None:
        self.album.exporter.request()
        self.sheet.refresh()
        self.news, self._upcoming = news, None

    def _begin_ahead(self) -> None:
        self._upcoming = begun(self)
        _ = self._upcoming.question

    def _join_models(self) -> None:
        sheet = self.sheet
        sheet.models.coming, self._upcoming = False, None
        if sheet.models.error:
            raise sheet.models.error
        if self.selecting:
            self.selecting.models_came()

    def _look_ahead(self) -> None:
        self.sheet.looked_ahead = True
        self.album.ahead.begin(self.album.paths[self.sheet.page.index + 1], with_models=self.sheet.models.ready)

    # Pictures

    @property
    def has_next(self) -> bool:
        return self.sheet.page.index + 1 < len(self.album.paths)

    def go_to_next(self) -> None:
        self.go_to(self.sheet.page.index + 1, mend=True)

    def go_to_previous(self) -> None:
        self.go_to(self.sheet.page.index - 1, backwards=True)

    def go_to(self, index: int, *, backwards: bool = False, mend: bool = False) -> None:
        self.turn_page(partial(self.album.page_from, index, backwards=backwards, mend=mend), onward=mend)
        self.keeper.heading_for = self.album.paths[index]

    def go_to_folder(self, folder: Path) -> None:
        Searching(self, folder)

    def turn_page(self, find: Callable[[], Page | None], *, onward: bool = False) -> None:
        def turn() -> None:
            page, self.keeper.heading_for = find(), None
            if page:
                self.sheet.models.abandoned = True
                self._lay(page)
                self._begin_page()
            else:
                self._tell_of_skipped()
                self.show(leaving.confirm_finishing(self) if onward else between.menu(self))

        self.news = ""
        self.set_aside()
        self.enter(Busy(Stage.OPENING, "Opening the picture…", turn))

    def _lay(self, page: Page) -> None:
        self.sheet = Sheet(self.album, page, lambda: self.wake())
        self._upcoming = None
        self._tell_of_skipped()

    def _begin_page(self) -> None:
        """Whoever names a single picture knows it, and gets a question at once, unless that starts a scan."""
        if mending := self.sheet.page.mending:
            self.work_on(Attempt(begun(self, mending, mend=True), mending))
        elif len(self.album.paths) == 1 and not (self.scanning or self.album.folder or self.keeper.has_unfinished):
            self.begin()
        else:
            self.go_back()

    def _tell_of_skipped(self) -> None:
        if skipped := self.album.skipped:
            others = f" (and {len(skipped) - 1} more)" if skipped[1:] else ""
            self.trouble = f"Skipped{others}: {skipped[0]}"
