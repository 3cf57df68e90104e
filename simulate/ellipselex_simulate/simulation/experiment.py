"""`simulate`: every condition on every object, with yes/no answers."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from ellipselex.decoders.registry import describe_method
from ellipselex.errors import EllipselexError
from ellipselex.models.settings import Models
from ellipselex.stopping import PRESSES_BEFORE_OFFERING_ANYWAY
from ellipselex.user_modules import make_importable
from ellipselex_simulate.datasets.base import Dataset
from ellipselex_simulate.plan import ExperimentPlan, SceneObject, distinct_seeds, whole
from ellipselex_simulate.runner import run_plan
from ellipselex_simulate.simulation.conditions import Condition, SimulationLabel
from ellipselex_simulate.simulation.results import Results, SimulationRow
from ellipselex_simulate.simulation.trial import SimulatedSelection

DEFAULT_ANSWERS, MAX_ANSWERS = 30, 1000
DEFAULT_PRESSES = PRESSES_BEFORE_OFFERING_ANYWAY + 4  # so that even a method that is never done shows its cut-out


def simulate(
    data: Dataset | str | PathLike[str],
    conditions: Iterable[Condition],
    *,
    answers: int | None = None,
    score_at: Iterable[int] | None = None,
    seeds: Iterable[int] = (0,),
    until_done: int = 0,
    run_length: int = 10,
    outlines: bool = True,
    presses: int | None = None,
    models: Models | None = None,
    max_side: int | None = None,
    out: str | PathLike[str] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> Results:
    """Let simulated people select every object by yes/no answers, once for each condition and seed.

    Args:
        data: A `Dataset`, or a path that `load_dataset` takes.
        conditions: What to try, for example from `grid`.
        answers: How many answers each object gets. By default it is the largest of `score_at`, or 30.
        score_at: The counts of answers at which the mask is scored, besides the last. By default it is every count.
        seeds: Each object is repeated with each of these seeds.
        until_done: If not 0, a selection that is not done after `answers` goes on until it is, up to this many.
        run_length: The number of objects through which `told="carry"` keeps what it has learned.
        outlines: Whether to measure boundary F and specks. For unrefined ellipses that takes most of the time.
        presses: The most presses in which to save an object, or 0 not to count them. By default it is 64, or 0 in a
            quick run with no `outlines`.
        models: Which pretrained models to use, if not the default ones.
        max_side: Images are reduced to this many pixels a side for the methods. By default `Scene` decides.
        out: A folder in which rows are saved as they come. The same call then goes on where it was stopped. A `{}` in
            the folder's name becomes a code for the experiment.
        workers: The number of processes: one per core by default, and with 0 the work stays in this process.
        scheduler: The address of a Dask cluster to run on instead.
        progress: Whether to show a progress bar.

    Returns:
        The rows, for `summarise` and `write_report`.
    """
    wanted = () if score_at is None else score_at
    counts = {whole("each of the counts to score at", count, 0, MAX_ANSWERS) for count in wanted}
    answers = whole("answers", max(counts, default=DEFAULT_ANSWERS) if answers is None else answers, 1, MAX_ANSWERS)
    models = models or Models()
    cache = models.cache_dir or user_cache_path("ellipselex") / "evidence"
    plan = SimulationPlan(
        conditions=tuple(conditions),
        seeds=distinct_seeds(seeds),
        answers=answers,
        score_at=tuple(sorted({*(counts or range(1, answers)), answers})),
        until_done=whole("until_done", until_done, 0, MAX_ANSWERS),
        run_length=whole("run_length", run_length, 1, MAX_ANSWERS),
        outlines=outlines,
        presses=whole("presses", DEFAULT_PRESSES * outlines if presses is None else presses, 0, MAX_ANSWERS),
        max_side=None if max_side is None else whole("max_side", max_side, 1),
        models=replace(models, cache_dir=Path(cache).absolute(), required=True),
        folder=Path.cwd(),
    )
    return run_plan(plan, data, Results, out=out, workers=workers, scheduler=scheduler, progress=progress)


@dataclass(frozen=True, kw_only=True)
class SimulationPlan(ExperimentPlan):
    """The plan of a simulation. `simulate` documents the fields."""

    conditions: tuple[Condition, ...]
    answers: int
    score_at: tuple[int, ...]
    until_done: int
    run_length: int
    outlines: bool
    presses: int
    folder: Path  # where "module:factory" is looked for, after the installed packages

    def __post_init__(self) -> None:
        if 0 < self.until_done < self.answers:
            raise EllipselexError(f"until_done ({self.until_done}) cannot be below the {self.answers} answers given")
        if self.score_at[-1] > self.answers:
            raise EllipselexError(f"the counts to score at must be from 0 to the {self.answers} answers given")
        super().__post_init__()
        self._load_methods()

    def labels(self) -> list[SimulationLabel]:
        return [condition.label for condition in self.conditions]

    def settings(self) -> dict[str, Any]:
        names = "answers", "score_at", "until_done", "run_length", "outlines", "presses"
        return {name: getattr(self, name) for name in names}

    def parts(self) -> Iterator[object]:
        for condition in self.conditions:
            yield from (describe_method(condition.method).begin, type(condition.channel), condition.refine)

    def repeats_0_3(self) -> bool:
        return not any(describe_method(condition.method) is describe_method("guided") for condition in self.conditions)

    def objects_per_batch(self) -> int | None:
        return self.run_length if any(condition.told == "carry" for condition in self.conditions) else None

    def rows(self, subjects: Iterator[SceneObject]) -> Iterator[SimulationRow]:
        self._load_methods()
        known = {(each, seed): each.error_rate(self.answers) for each in self.conditions for seed in self.seeds}
        for position, subject in enumerate(subjects, 1):
            for condition in self.conditions:
                if condition.refine == "sam":  # here, so that the models' time is not counted as a question's
                    subject.scene.prepare(method=condition.method)
            for (condition, seed), errors in known.items():
                row, learned = SimulatedSelection(subject, condition, errors, seed, presses=self.presses).run(
                    self.score_at,
                    until_done=self.until_done,
                    outlines=self.outlines,
                    position=self.objects_per_batch() and position,
                )
                yield row
                if condition.told == "carry":
                    known[condition, seed] = learned

    def _load_methods(self) -> None:
        """Import the methods in this process, or raise the error that says why one cannot be."""
        for condition in self.conditions:
            make_importable(condition.method, self.folder)
            describe_method(condition.method)
