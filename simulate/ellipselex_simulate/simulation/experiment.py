"""`simulate`: every condition on every object, with yes/no answers."""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from ellipselex.decoders.registry import decoder_factory
from ellipselex.errors import EllipselexError
from ellipselex.models.settings import Models
from ellipselex_simulate.datasets.base import Dataset
from ellipselex_simulate.plan import Plan, Subject, distinct_seeds, whole
from ellipselex_simulate.runner import run_plan
from ellipselex_simulate.simulation.conditions import Condition, Label
from ellipselex_simulate.simulation.results import Results, Row
from ellipselex_simulate.simulation.trial import Trial

DEFAULT_ANSWERS, MAX_ANSWERS = 30, 1000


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
    models: Models | None = None,
    max_side: int = 1024,
    out: str | PathLike[str] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> Results:
    """Let simulated people select every object once for each condition and seed.

    Each gives so many `answers` (left out, the last of `score_at`, or 30). The mask is scored after every one,
    or only at the counts in `score_at` and at the end. With `until_done`, a selection that is not done by then
    goes on until it is, up to that many answers. Error rates are carried through runs of `run_length` objects.
    `outlines` measures boundary F and specks, which takes longer than all the rest of a bare ellipse's trial.

    Rows are saved in the folder `out` as they come, and the same call goes on where it was stopped. A `{}` in
    the folder's name becomes a code for the experiment. `workers` is the number of processes (one a core if
    left out; 0 stays in this one, for a debugger), and `scheduler` the address of a Dask cluster to use instead.
    """
    counts = set() if score_at is None else {whole("each count to score at", count) for count in score_at}
    answers = max(counts, default=DEFAULT_ANSWERS) if answers is None else whole("answers", answers)
    models = models or Models()
    cache = models.cache_dir or user_cache_path("ellipselex") / "evidence"
    experiment = Experiment(
        conditions=tuple(conditions),
        seeds=distinct_seeds(seeds),
        answers=answers,
        score_at=tuple(sorted({*(counts or range(1, min(answers, MAX_ANSWERS))), answers})),
        until_done=whole("until_done", until_done),
        run_length=whole("run_length", run_length),
        outlines=outlines,
        max_side=whole("max_side", max_side),
        models=replace(models, cache_dir=Path(cache).absolute(), required=True),
        folder=Path.cwd(),
    )
    return run_plan(experiment, data, Results, out=out, workers=workers, scheduler=scheduler, progress=progress)


@dataclass(frozen=True, kw_only=True)
class Experiment(Plan):
    """`simulate` explains the fields."""

    conditions: tuple[Condition, ...]
    answers: int
    score_at: tuple[int, ...]
    until_done: int
    run_length: int
    outlines: bool
    folder: Path  # where "module:factory" is looked for, after the installed packages

    def __post_init__(self) -> None:
        for name, least in (("answers", 1), ("until_done", 0), ("run_length", 1)):
            value = getattr(self, name)
            if not least <= value <= MAX_ANSWERS:
                raise EllipselexError(f"{name} must be a whole number from {least} to {MAX_ANSWERS}, not {value!r}")
        if 0 < self.until_done < self.answers:
            raise EllipselexError(f"until_done ({self.until_done}) cannot be below the {self.answers} answers given")
        if self.score_at[0] < 0 or self.score_at[-1] > self.answers:
            raise EllipselexError(f"the counts to score at must be from 0 to the {self.answers} answers given")
        super().__post_init__()
        self._load_methods()

    def labels(self) -> list[Label]:
        return [condition.label for condition in self.conditions]

    def settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("answers", "score_at", "until_done", "run_length", "outlines")}

    def parts(self) -> Iterator[object]:
        for condition in self.conditions:
            yield from (decoder_factory(condition.method), type(condition.channel), condition.refine)

    def objects_per_job(self) -> int | None:
        return self.run_length if any(condition.told == "carry" for condition in self.conditions) else None

    def rows(self, subjects: Iterator[Subject]) -> Iterator[Row]:
        self._load_methods()
        known = {(each, seed): each.error_rate(self.answers) for each in self.conditions for seed in self.seeds}
        for position, subject in enumerate(subjects, 1):
            for condition in self.conditions:
                if condition.refine == "sam":  # now, so that no question's time holds it
                    subject.scene.prepare(method=condition.method)
            for (condition, seed), errors in known.items():
                row, learned = Trial(subject, condition, errors, seed).run(self, self.objects_per_job() and position)
                yield row
                if condition.told == "carry":
                    known[condition, seed] = learned

    def _load_methods(self) -> None:
        """Make the methods importable in this process, or say why one is not."""
        for condition in self.conditions:
            if isinstance(condition.method, str) and ":" in condition.method and str(self.folder) not in sys.path:
                sys.path.append(str(self.folder))
            decoder_factory(condition.method)
