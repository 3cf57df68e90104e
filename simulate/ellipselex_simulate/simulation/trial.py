"""One simulated person selecting one object, through the same `Selection` as a real one."""

from collections import Counter
from collections.abc import Sequence
from time import perf_counter

from ellipselex.error_model import ErrorModel
from ellipselex.geometry import Ellipse
from ellipselex.masks import count_specks
from ellipselex.metrics import boundary_f
from ellipselex.run_lengths import to_rle
from ellipselex_simulate.plan import SceneObject
from ellipselex_simulate.scoring import Score
from ellipselex_simulate.seeds import generator
from ellipselex_simulate.simulation.channels import as_answer
from ellipselex_simulate.simulation.conditions import Condition
from ellipselex_simulate.simulation.job import Job
from ellipselex_simulate.simulation.people import PEOPLE
from ellipselex_simulate.simulation.results import JUDGED_QUESTIONS, KINDS, SimulationRow


class SimulatedSelection:
    """One object under one condition and seed.

    `errors` is what the decoder knows of the error rates, and `presses` the most for the job, or 0 to leave that out.
    """

    def __init__(
        self, subject: SceneObject, condition: Condition, errors: ErrorModel | None, seed: int, *, presses: int
    ) -> None:
        truth, names = subject.truth, subject.names
        self._subject, self._truth, self._label, self._seed = subject, truth, condition.label, seed
        began = perf_counter()
        self._selection = subject.scene.select(
            condition.method, refine=condition.refine, error_rate=errors, seed=seed, effort=condition.effort
        )
        self._waited = perf_counter() - began
        # All conditions get the same random numbers on an object, so that their differences are less noisy.
        lexicon = self._selection.lexicon
        self._person, judge = (
            PEOPLE[condition.person](truth.working, generator("person", seed, *names), lexicon=lexicon, fit=truth.fit)
            for _ in range(2)  # both draw the same threshold
        )
        self._transmit = condition.channel.open(generator("channel", seed, *names))
        self._job = Job(judge, condition.channel.open(generator("saving", seed, *names)), presses)
        self._saved_score: Score | None = None
        self._seconds: list[float] = []  # one for each answer given
        self._close_calls: list[bool] = []
        self._kinds = Counter[str]()
        self._flips = self._wrong = 0
        self._stop = self._state() if self._selection.done else None

    def run(
        self, score_at: Sequence[int], *, until_done: int, outlines: bool, position: int | None
    ) -> tuple[SimulationRow, ErrorModel]:
        """Give the answers. Returns the row, and the error model as learned when the method was done."""
        truth, scores = self._truth, []
        for count in score_at:  # the last of them is the budget
            while len(self._seconds) < count:
                self._answer()
            scores.append(truth.score(self._selection))
        outcome, outline_f, specks = self._outcome(scores[-1], outlines)
        flips, wrong, kinds = self._flips, self._wrong, tuple(self._kinds[kind] for kind in KINDS)
        while self._stop is None and len(self._seconds) < until_done:
            self._answer()
        stopped_at, stopped_score, learned = self._stop or self._state()
        *f1, stopped_f1 = truth.settled([*scores, stopped_score])
        row = SimulationRow(
            label=self._label,
            seed=self._seed,
            **self._subject.columns(),
            position=position,
            f1=f1,
            flips=flips,
            wrong=wrong,
            done=self._stop is not None,
            stopped_at=stopped_at,
            stopped_f1=stopped_f1,
            boundary_f=outline_f,
            specks=specks,
            close_calls=sum(self._close_calls) / len(self._close_calls) if self._close_calls else None,
            kinds=kinds,
            outcome=outcome,
            microseconds=[int(each * 1e6) for each in self._seconds],
        )
        while self._job.is_open:
            self._answer()
        row.presses = self._job.presses or None
        row.saved_f1 = None if self._saved_score is None else truth.settled([self._saved_score])[0]
        return row, learned

    def _answer(self) -> None:
        selection, began = self._selection, perf_counter()
        question = selection.question
        self._seconds.append(self._waited + perf_counter() - began)
        self._kinds[question.kind] += 1
        if len(self._seconds) <= JUDGED_QUESTIONS and (close := self._person.is_close_call(question)) is not None:
            self._close_calls.append(close)
        meant = self._person.answer(question)
        yes, confidence = as_answer(self._transmit(meant))
        self._flips += bool(yes != meant)
        self._wrong += bool(yes != self._person.true_answer(question))
        began = perf_counter()
        selection.answer(yes, confidence)
        done = self._stop is None and selection.done
        self._waited = perf_counter() - began
        if done:
            self._stop = self._state()
        if self._job.is_open:
            self._job.follow(selection)
            self._saved_score = self._truth.score(selection) if self._job.is_saved else None

    def _state(self) -> tuple[int, Score, ErrorModel]:
        return len(self._seconds), self._truth.score(self._selection), self._selection.error_model

    def _outcome(self, score: Score, outlines: bool) -> tuple[str | Sequence[float], float | None, int | None]:
        """The mask in the form that a row keeps, with its boundary F and specks if `outlines` is set."""
        if isinstance(score, Ellipse) and not outlines:
            return score, None, None
        mask = self._selection.mask(full_size=True)
        outcome = score if isinstance(score, Ellipse) else to_rle(mask)["counts"]
        if not outlines:
            return outcome, None, None
        return outcome, round(boundary_f(self._truth.scored(mask), self._truth.mask), 5), count_specks(mask)
