"""Keeping the work in progress after every press, and the objects that are set aside."""

import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ellipselex.errors import MALFORMED, EllipselexError
from ellipselex.files import is_file
from ellipselex.log import Log
from ellipselex.store import Draft
from ellipselex.store.layout import RECORDS, DamagedFileError
from ellipselex_ui.job.album import Page, whole_path
from ellipselex_ui.job.attempt import Attempt
from ellipselex_ui.job.choosing import Choosing
from ellipselex_ui.job.screen import Stage
from ellipselex_ui.job.steps import Busy
from ellipselex_ui.menus.menu import Menu, Option
from ellipselex_ui.menus.trust import Trust

if TYPE_CHECKING:
    from ellipselex_ui.job.machine import Job

_VERSION = 1
_LONGEST_TRAIL = 300
_RESUMING = "Picking up where you left off…"

_Place = tuple[list[tuple[str, str]], dict[str, float]]  # in the menus: the trail, and the belief at its end


class Keeper:
    """A place in the menus is kept as a trail: the options that led there from the last thing that was done."""

    def __init__(self, job: "Job") -> None:
        self.heading_for: Path | None = None  # a picture that is being opened
        self._job, self._store = job, job.album.store
        self._trail: list[list[str]] = []
        self._loading = False  # the draft then holds more than the job does
        self._retrace: _Place | None = None  # that is still to be found again

    # Keeping

    def keep(self) -> None:
        job = self._job
        if self._loading or self._retrace:
            return
        attempt = job.selecting and job.selecting.attempt
        state = {
            "version": _VERSION,
            "sources": list(map(str, job.album.sources)),
            "folder": job.album.folder and str(job.album.folder),
            "picture": str(whole_path(self.heading_for or job.album.paths[job.sheet.page.index])),
            "mend": job.album.plan.mend,
            "revisions": job.sheet.revisions,
            "profile": self._person,
            "trust": job.trust.to_json(),
            "attempt": attempt and attempt.to_json(),
            "trail": self._trail,
            "menu": _belief(job.step) if isinstance(job.step, Choosing) and not self.heading_for else None,
        }
        try:
            self._store.draft.keep(state, attempt.selection.log if attempt else None)
        except EllipselexError as error:
            job.trouble = job.trouble or f"Your answers are not being kept: {error}"

    def passed(self, menu: Menu | None, option: Option | None = None) -> None:
        """Note an option that only led to another menu, or with None, that something was done."""
        if menu and option and len(self._trail) < _LONGEST_TRAIL:
            self._trail.append([menu.stage.name, option.name])
        else:
            self._trail = []

    def stop_retracing(self) -> None:
        self._retrace = None

    def forget(self) -> None:
        with suppress(EllipselexError):  # the next run then begins at the last picture
            self._store.draft.clear()

    @property
    def _person(self) -> str:
        """What is learned of someone's errors holds for them, on their device."""
        profile = self._job.profile
        return f"{profile.path} {profile.input.device} {profile.practice} {self._job.album.plan.error_rate}"

    # Going on after a kill or a quit

    def last_page(self, first: Callable[[], Page]) -> tuple[Page, Busy | None]:
        """The picture to begin with, and the step that goes on where the last run stopped, if there is any."""
        kept = self._store.draft.load()
        try:
            return self._last_page(first, *kept) if kept else (first(), None)
        except MALFORMED:
            self._job.fail("The unfinished work starts afresh", DamagedFileError(self._store.draft.path))
            return self._job.album.first_page(), None

    def _last_page(self, first: Callable[[], Page], state: dict[str, Any], log: Log | None) -> tuple[Page, Busy | None]:
        job, album = self._job, self._job.album
        if state["version"] > _VERSION:
            raise EllipselexError(f"the unfinished work in {self._store.folder} needs a newer EllipseLex")
        chosen = None
        if state["folder"] and state["sources"] == list(map(str, album.sources)):
            with suppress(EllipselexError):
                chosen = album.turn_to(Path(state["folder"]))
        page = self._page_of(state, chosen) if album.plan.mend in (None, state.get("mend")) else None
        if page and state["profile"] == self._person:
            job.trust = Trust.from_json(state["trust"])
        if log and not (page and log.image_sha256 == page.scene.sha256 and album.plan.asks_as(log)):
            page = page or chosen or first()
            self._put_aside(state["attempt"], log)
            self.forget()
            return page, None
        is_the_same = page and (log or str(whole_path(album.paths[page.index])) == state["picture"])
        if not (page and is_the_same and (log or len(album.paths) > 1 or state["trail"])):
            return page or chosen or first(), None
        kept = state["attempt"] if log else {}
        saved_over = state["revisions"] if log and kept["accepted"] else None
        place = ([(stage, name) for stage, name in state["trail"]], dict(state["menu"])) if state["menu"] else None
        self._loading = True
        return page, Busy(Stage.OPENING, _RESUMING, partial(self._resume, kept, log, saved_over, place))

    def _page_of(self, state: dict[str, Any], chosen: Page | None) -> Page | None:
        """The picture that the last run was at or, if that is gone or spoilt, the nearest to it."""
        album, picture = self._job.album, Path(state["picture"])
        index = album.index_of(picture)
        if index is None and not is_file(picture):
            index = album.index_after(picture, [album.folder] if album.folder else list(map(Path, state["sources"])))
        if index is None or (chosen and chosen.index == index):
            return None if index is None else chosen
        with suppress(EllipselexError):  # it is the only one, and opening it as the first tells why it cannot be used
            return album.page_from(index) or album.page_from(index - 1, backwards=True)
        return None

    def _resume(
        self, kept: dict[str, Any], log: Log | None, saved_over: list[str] | None, place: _Place | None
    ) -> None:
        """`saved_over` are the picture's revisions when a save began. If they have changed, it came to its end."""
        job, attempt = self._job, None
        if log and saved_over in (None, job.sheet.revisions):
            try:
                attempt = self._attempt(kept, log)
            except EllipselexError as error:
                job.fail("Your unfinished object is set aside", error)
                self._put_aside(kept, log)
                place = None
        self._loading, self._retrace = False, place
        job.work_on(attempt)

    def retrace(self) -> None:
        """Once the first menu is back, find the one that was on show, and what was believed there."""
        job = self._job
        if not self._retrace or not isinstance(job.step, Choosing):
            return
        (trail, belief), self._retrace = self._retrace, None
        for stage, name in trail:
            menu = job.step.menu if isinstance(job.step, Choosing) else None
            option = menu and next((option for option in menu.options if option.name == name), None)
            if not (menu and option and menu.stage.name == stage):
                return
            try:
                job.take(menu, option)
            except EllipselexError:  # a folder that can no longer be read, say
                return
        if isinstance(job.step, Choosing) and list(_belief(job.step)) == list(belief):
            job.step.search.weights = np.array(list(belief.values()))

    def _attempt(self, kept: dict[str, Any], log: Log) -> Attempt:
        sheet = self._job.sheet
        try:
            return Attempt.from_json(kept, self._job.album.plan.resume(sheet.scene, log), sheet.objects)
        except EllipselexError:
            raise
        except Exception as error:  # or it would stop every later run too
            raise EllipselexError(f"its answers cannot be gone through again ({error!r})") from error

    # Objects that are set aside

    @property
    def has_unfinished(self) -> bool:
        return bool(self._unfinished)

    def set_aside(self, attempt: Attempt) -> None:
        self._put_aside(attempt.to_json(), attempt.selection.log)

    def take_up(self) -> None:
        """Go on with the latest object that was set aside in this picture, of those that this run can."""
        self._job.enter(Busy(Stage.OPENING, _RESUMING, self._take_up))

    def _take_up(self) -> None:
        job, refusals = self._job, []
        for draft in map(self._draft, reversed(self._unfinished)):
            try:
                kept, log = draft.load() or ({}, None)
                attempt = self._attempt(kept, log) if log else None
            except EllipselexError as error:  # of other models, say; it stays for a run that has them
                refusals.append(error)
                continue
            job.work_on(attempt)
            self.keep()
            if not job.trouble:
                draft.clear()
            return
        if refusals:
            raise refusals[0]
        job.go_back()

    def _put_aside(self, kept: dict[str, Any], log: Log) -> None:
        if kept.get("presses"):
            path = (
                self._shelf(log.image_sha256) / f"{time.time_ns()}-{uuid.uuid4().hex[:8]}.json"
            )  # a clock may be coarse
            self._draft(path).keep(kept | {"aside": "", "accepted": False}, log)

    @property
    def _unfinished(self) -> list[Path]:
        return sorted(self._shelf(self._job.sheet.scene.sha256).glob("*.json"))

    def _shelf(self, sha256: str) -> Path:
        return self._store.folder / RECORDS / "set-aside" / sha256[:24]

    def _draft(self, path: Path) -> Draft:
        return Draft(path, self._job.album.report)


def _belief(step: Choosing) -> dict[str, float]:
    options = enumerate(zip(step.menu.options, step.search.weights.tolist(), strict=True))
    return {f"{place} {option.name}": weight for place, (option, weight) in options}
