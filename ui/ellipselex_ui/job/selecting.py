"""From the first question about an object to its saving, and the menu beside the questions.

    questions -> cut-out -> (label) -> saved
        ^  ^--------'
        '- menu -> set aside

Nothing here throws answers away: an object that is left is set aside, and can be taken up again.
"""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from ellipselex.errors import EllipselexError
from ellipselex.selection import Selection
from ellipselex.store import SavedObject
from ellipselex_devices.signals import Decision
from ellipselex_ui.job import leaving, settings, words
from ellipselex_ui.job.asking import Asking
from ellipselex_ui.job.attempt import Attempt
from ellipselex_ui.job.screen import CANNOT_TELL, Cutout, CutoutPicture, Stage, Words
from ellipselex_ui.job.steps import Busy, Step
from ellipselex_ui.menus.menu import Menu, Option
from ellipselex_ui.menus.search import Stake

if TYPE_CHECKING:
    from ellipselex_ui.job.machine import Job

ANSWERS_BETWEEN_MENUS = 15  # for an input that may never rest, and so cannot wait for the menu


def begun(job: "Job", replaces: SavedObject | None = None, *, mend: bool = False) -> Selection:
    sheet, plan = job.sheet, replace(job.album.plan, error_rate=job.trust.questions)
    taken = sheet.taken(but=replaces)
    return plan.begin(sheet.scene, mending=replaces if mend else None, taken=taken, wait=not sheet.models.coming)


class Selecting:
    def __init__(self, job: "Job", attempt: Attempt) -> None:
        self.attempt, self._job = attempt, job

    def carry_on(self) -> None:
        """Show what the attempt is at, as after a pause or a kill."""
        attempt = self.attempt
        if attempt.accepted:
            self.accept(attempt.label)
        elif attempt.aside == "menu":
            self.open_menu()
        elif attempt.aside:
            self._offer_to_stop()
        else:
            self.go_back()

    def go_back(self) -> None:
        self.attempt.aside = ""
        if self.attempt.due:
            self._offer_cutout()
        else:
            self.ask()

    def models_came(self) -> None:
        changed, step = self.attempt.selection.join_evidence(), self._job.step
        if isinstance(step, Asking):
            step.start_afresh()
        elif step.stage in (Stage.WAITING, Stage.DOWNLOADING) or (changed and self.attempt.due):
            # The cut-out on show is no longer the one that would be saved, and the models may have raised doubts.
            if self.attempt.due == "finished" and not self.attempt.finished:
                self.attempt.due = ""
            if step.stage in (Stage.WAITING, Stage.DOWNLOADING, Stage.REVIEW, Stage.LABELS, Stage.SPELLING):
                self.go_back()

    # The questions

    def ask(self) -> None:
        self.attempt.due = self.attempt.aside = ""
        self._job.enter(self._asking())

    def undo(self) -> None:
        """Take back the last press. From a cut-out that was called for, only go back to the questions."""
        if self.attempt.due != "called for":
            self.attempt.undo()
        self.ask()

    def _asking(self) -> Asking:
        job = self._job
        so_far = job.step.so_far if isinstance(job.step, Asking) else None
        return Asking(self.attempt.selection, self._answered, sweeping=job.scanning, so_far=so_far)

    def _answered(self, selection: Selection, decision: Decision | None) -> None:
        attempt, tuning = self.attempt, self._job.profile.tuning
        attempt.go_on_with(selection)
        restless = decision and (decision.noisy or tuning.respond) and not self._job.scanning
        between_menus = ANSWERS_BETWEEN_MENUS * bool(restless) if tuning.offer is None else tuning.offer
        if attempt.finished:
            attempt.due = "finished"
            self._offer_cutout()
        elif attempt.refused and len(self._job.album.paths) > 1:  # whoever opens a single picture means to select in it
            self._offer_to_stop()
        elif 0 < between_menus <= attempt.since_menu:
            self.open_menu()
        else:
            self.ask()

    # The ways out

    def open_menu(self) -> None:
        """Its first three options are offered one by one, so that none is more than three answers away."""
        job, attempt = self._job, self.attempt
        attempt.aside, attempt.since_menu = "menu", 0
        asking, begun = self._asking(), bool(attempt.selection.answers)
        options = [
            Option(
                "Go back", self.go_back, 0.42, question=f"Go back to the {'cut-out' if attempt.due else 'question'}?"
            ),
            begun and Option("Undo", self.undo, 0.25, question="Undo your last answer?"),
            Option("Pause", partial(leaving.pause, job), 0.17),
            not attempt.due and Option("Can't tell", partial(asking.receive, CANNOT_TELL, None), 0.05),
            Option("Leave this object", self.set_aside, 0.045, stake=Stake.SURE),
            begun and not attempt.due and Option("Show the cut-out", self.call_for_cutout, 0.03),
            begun and Option("Start again", self._start_again, 0.02, stake=Stake.SURE),
            job.has_next and Option("Next picture", job.go_to_next, 0.012, stake=Stake.SURE),
            Option("Settings", partial(settings.menu, job), 0.008),
            Option("Quit", partial(leaving.confirm_quitting, job), 0.006),
        ]
        picture = None if attempt.due else asking.picture
        job.show(Menu(Stage.MENU, "Menu", [option for option in options if option], picture=picture))

    def set_aside(self) -> None:
        self._job.set_aside()
        self._job.go_back()

    def _start_again(self) -> None:
        self._job.set_aside()
        self._job.begin(self.attempt.replaces)

    def _offer_to_stop(self) -> None:
        self.attempt.aside, self.attempt.noes = "keep on", 0
        options = Option("More questions", self.ask), Option("Set it aside", self.set_aside, stake=Stake.SURE)
        hint = "If you set it aside, you can come back."
        self._job.show(Menu(Stage.KEEP_ON, "Keep working on this object?", options, hint=hint))

    # The cut-out

    def call_for_cutout(self) -> None:
        self.attempt.due, self.attempt.aside = "called for", ""
        self._offer_cutout()

    def _offer_cutout(self) -> None:
        sheet = self._job.sheet
        if not sheet.models.coming:
            self._cut()
        elif sheet.models.download:
            options = Option("Show a rougher cut-out now", self._cut), Option("Wait", self._offer_cutout)
            hint = "It is still downloading. If you wait, your cut-out will have a better outline."
            self._job.show(Menu(Stage.DOWNLOADING, "Go on without the model?", options, hint=hint))
        else:
            said = Words("Waiting for the model…", "Your cut-out comes next. Closing now saves it as it is.")
            self._job.enter(Step(Stage.WAITING, said))

    def _cut(self) -> None:
        self._job.enter(Busy(Stage.CUTTING, "Cutting it out…", self._review, self._job.step.picture))

    def _review(self) -> None:
        job, selection = self._job, self.attempt.selection
        cutout = Cutout.of(selection.scene, mask := selection.mask(full_size=True))
        if cutout is None:
            job.trouble = words.EMPTY_MASK
            self._decline()
            return
        job.album.helpers.submit(job.album.store.prepare, selection.scene, mask)
        picture, improve = CutoutPicture(selection.scene, cutout), Option("Improve it", self._decline, 0.2)
        if self.attempt.replaces or job.labels.fixed:
            label = None if self.attempt.replaces else job.labels.fixed
            title = "Save this cut-out?"
            options = [Option("Save it", partial(self.accept, label), 0.8, stake=Stake.SURE), improve]
        else:
            first, *others = ranked = job.labels.ranked(job.sheet, cutout.place, first=self.attempt.label)
            title = f"Save this cut-out as “{first.name}”?"
            labels = partial(job.labels.menu, [*others, first._replace(weight=ranked[-1].weight)], picture)
            options = [
                Option(
                    f"Save as “{first.name}”", partial(self.accept, first.name), 0.58, stake=Stake.SURE, question=title
                ),
                Option(
                    "Another label",
                    partial(labels, self.accept, self._review),
                    0.22,
                    question="Save it with another label?",
                ),
                improve,
            ]
        job.show(Menu(Stage.REVIEW, title, options, hint="The chequered part will be transparent.", picture=picture))

    def _decline(self) -> None:
        attempt = self.attempt
        attempt.since_offer, attempt.offers, attempt.due = 0, attempt.offers + 1, ""
        if attempt.offers == 1:
            self.ask()
        else:
            self._offer_to_stop()

    def accept(self, label: str | None) -> None:
        self.attempt.accepted, self.attempt.label = True, label
        self._job.enter(Busy(Stage.SAVING, "Saving…", self._save, self._job.step.picture))

    def _save(self) -> None:
        try:
            self.save()
        except EllipselexError as error:  # a full disk, say: the work stays on screen to be saved again
            self._job.fail("Not saved", error)
            self._review()
            return
        job, news = self._job, self._job.news
        if job.profile.work.next_by_itself and job.has_next and not self.attempt.replaces:
            job.go_to_next()
            job.news = news
        else:
            job.go_back()

    @property
    def has_finished_mask(self) -> bool:
        """Whether a cut-out is on offer, and has not been turned down."""
        attempt = self.attempt
        return bool(attempt.due and attempt.presses and attempt.selection.mask().any())

    def save_if_finished(self) -> SavedObject | None:
        """Without asking for a label."""
        job, attempt = self._job, self.attempt
        if not self.has_finished_mask:
            return None
        attempt.accepted, attempt.label = True, attempt.label or (None if attempt.replaces else job.album.plan.label)
        job.keeper.stop_retracing()
        job.keeper.keep()  # or a kill just after the save would bring the object back, to be saved twice
        return self.save()

    def save(self) -> SavedObject:
        job, attempt = self._job, self.attempt
        attempt.accepted = False
        saved = job.album.save(attempt.selection, attempt.label, replaces=attempt.replaces)
        job.selecting = None
        # Answers about an object that was given up say little of how often this person errs.
        job.trust = replace(job.trust, questions=attempt.selection.error_model)
        job.labels.used(saved.label)
        job.objects_changed(f"Saved as object {saved.number}, “{saved.label}”.")
        return saved
