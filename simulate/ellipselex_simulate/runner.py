"""Runs an experiment of any kind: shares its batches among the workers, and saves their rows as they come."""

from contextlib import closing
from functools import partial
from os import PathLike
from pathlib import Path

from tqdm import tqdm

from ellipselex.errors import EllipselexError
from ellipselex_simulate.batches import run_batch, split_into_batches
from ellipselex_simulate.datasets.base import Dataset, described
from ellipselex_simulate.datasets.loading import load_dataset
from ellipselex_simulate.fingerprint import has_own_code, images_digest, settings_of, short_name
from ellipselex_simulate.journal import AnyJournal, recording
from ellipselex_simulate.plan import ExperimentPlan
from ellipselex_simulate.workers import run_all


def run_plan(
    plan: ExperimentPlan,
    data: Dataset | str | PathLike[str],
    kind: type[AnyJournal],
    *,
    out: str | PathLike[str] | None,
    workers: int | None,
    scheduler: str | None,
    progress: bool,
) -> AnyJournal:
    """Run the batches that `out` does not hold yet, and give all the results. `simulate` documents the options."""
    if workers is not None and workers < 0:
        raise EllipselexError(f"the number of workers must be 0 or more, not {workers}")
    dataset = data if isinstance(data, Dataset) else load_dataset(data)
    dataset.warn_of_ambiguous_orientation()
    settings = settings_of(dataset, plan)
    folder = None if out is None else Path(out)
    if folder:
        settings["images"] = images_digest(dataset)
    if folder and "{}" in folder.name:
        folder = folder.with_name(folder.name.replace("{}", short_name(settings)))

    header = {"dataset": dataset.name, "objects": len(dataset), "skipped": dataset.skipped, "settings": settings}
    with recording(kind, header, folder, has_own_code=has_own_code(plan), repeats_0_3=plan.repeats_0_3()) as (
        results,
        record,
    ):
        batches = [batch for batch in split_into_batches(dataset, plan) if batch.number not in results.batches]
        before = len(dataset) - sum(map(len, batches))
        with (
            tqdm(total=len(dataset), initial=before, unit="object", smoothing=0.05, disable=not progress) as bar,
            closing(run_all(partial(run_batch, plan), batches, workers=workers, scheduler=scheduler)) as finished,
        ):
            for batch, line in finished:
                record(line)
                bar.update(len(batch))
    if not any(results.batches.values()):
        raise EllipselexError(f"{dataset.name} has no usable object ({described(results.skipped) or 'none is listed'})")
    return results
