"""A short round of questions whose true answers are plain. It teaches them, and measures errors and pace."""

import statistics
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from ellipselex.error_model import Answer
from ellipselex_devices.signals import Decision
from ellipselex_devices.tuning import Tuning
from ellipselex_ui.first_start import drawing
from ellipselex_ui.job import words
from ellipselex_ui.job.screen import Press, QuestionPicture, Screen, Stage, TargetPicture, Words
from ellipselex_ui.job.steps import Step
from ellipselex_ui.menus.menu import Menu, Option
from ellipselex_ui.profiles import Practice

if TYPE_CHECKING:
    from ellipselex_ui.job.machine import Job

_REACTION_SHARE = 0.65  # of a scan's step, that a usual press takes
_LATE_SHARE = 0.5  # of the quickest press: one that comes sooner was meant for the item before
_PATIENCE = 4  # times a usual answer, before the menu comes up
_SCANS, _WAITS = (0.7, 20), (5, 120)  # the least and the most seconds
_TOO_MANY = 0.4  # wrong answers, for the switches to be set up rightly


class Result(NamedTuple):
    meant: bool
    heard: bool
    delay: float


def offer(job: "Job") -> Menu:
    drawn = drawing.drawn()
    options = Option("Practise", lambda: job.enter(Round(job))), Option("Skip it", job.go_back)
    hint = f"{len(drawn.questions)} easy questions about the star teach you the rules, and teach the program your pace."
    return Menu(
        Stage.TO_PRACTICE, "Practise first?", options, hint=hint, picture=TargetPicture(drawn.scene, drawn.star)
    )


class Round(Step):
    def __init__(self, job: "Job") -> None:
        super().__init__(Stage.PRACTICE, Words(""))
        self._job, self._drawn = job, drawing.drawn()
        self._answers: list[Answer] = []
        self._results: list[Result] = []  # of the person's own answers
        self._pose("Your object is the star.")

    def shown(self, screen: Screen) -> Screen:
        done, count = len(self._answers), len(self._drawn.questions)
        practising = replace(screen, answers=tuple(self._answers), progress=done / count, target=self._drawn.star)
        return replace(super().shown(practising), place=f"Practice, {done + 1} of {count}")

    def receive(self, press: Press, decision: Decision | None) -> None:
        if not isinstance(press, Answer) or press.chance_yes == 0.5:
            return
        meant, heard = self._drawn.questions[len(self._answers)][1], press.chance_yes > 0.5
        self._answers.append(press)
        if decision:
            self._results.append(Result(meant, heard, decision.delay))
        if len(self._answers) < len(self._drawn.questions):
            self._pose("Right." if heard == meant else f"That one was {'yes' if meant else 'no'}. No harm done.")
        else:
            self._finish()

    def _pose(self, remark: str) -> None:
        question = self._drawn.questions[len(self._answers)][0]
        said = words.of_question(question)
        self.words = said._replace(hint=f"{remark} {said.hint}")
        self.picture = QuestionPicture(self._drawn.scene, question, None)

    def _finish(self) -> None:
        job, results = self._job, self._results
        wrong = sum(result.heard != result.meant for result in results)
        if results and wrong < _TOO_MANY * len(results):
            spec = job.profile.input.changed(_pace(results, job.profile.tuning))
            job.change_profile(replace(job.profile, input=spec, practice=_counted(results)))
            hint = words.way_out(job.profile.tuning)
        else:
            hint = "That is too few to go by, so nothing is changed. Check which switch is which, under Settings."
        options = Option("Start", job.go_back), Option("Practise again", lambda: job.enter(Round(job)))
        title = f"{len(results) - wrong} of {len(results)} right. Ready to start?"
        job.show(Menu(Stage.PRACTISED, title, options, hint=hint))


def _counted(results: list[Result]) -> Practice:
    yeses, noes = ([result.heard != meant for result in results if result.meant == meant] for meant in (True, False))
    return Practice(yes_asked=len(yeses), yes_wrong=sum(yeses), no_asked=len(noes), no_wrong=sum(noes))


def _pace(results: list[Result], tuning: Tuning) -> dict[str, str]:
    """Medians, as some presses wait for a hint to be read."""
    if tuning.respond:  # the periods set the pace
        return {}
    if tuning.scheme != "scan":
        wait = _PATIENCE * statistics.median(result.delay for result in results)
        return {"wait": f"{_within(wait, _WAITS):.0f}"} if tuning.wait else {}
    # Only a yes, which lights up first, has to be both judged and pressed in its step. A no in its place was late.
    delays = [result.delay + tuning.scan * (not result.heard) for result in results if result.meant]
    if not delays:
        return {}
    scan = _within(statistics.median(delays) / _REACTION_SHARE, _SCANS)
    late = _within(_LATE_SHARE * min(result.delay for result in results), (Tuning.late, scan / 3))
    return {"scan": f"{scan:.1f}", "late": f"{late:.2f}"}


def _within(value: float, limits: tuple[float, float]) -> float:
    return min(max(value, limits[0]), limits[1])
