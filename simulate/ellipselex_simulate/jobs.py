"""Cutting an experiment into jobs, and the work of one job. One scene serves all of an image's trials."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

from ellipselex.errors import EllipselexError
from ellipselex.scene import Scene
from ellipselex_simulate.datasets.base import Dataset, LabelledImage, Target, UnusableError
from ellipselex_simulate.plan import Plan, Subject
from ellipselex_simulate.scoring import Truth
from ellipselex_simulate.seeds import lot


@dataclass(frozen=True)
class Job:
    """One image's objects, or one run of objects that carry error rates on. It is saved whole or not at all."""

    number: int
    images: tuple[LabelledImage, ...]

    def __len__(self) -> int:
        return sum(len(image.targets) for image in self.images)


def split_into_jobs(dataset: Dataset, plan: Plan) -> list[Job]:
    """Images come in a shuffled order, and so do their objects, so that no position in a run is the easier one."""
    images = sorted(dataset.images, key=lambda image: lot("order", image.id))
    length = plan.objects_per_job()
    if length is None:
        return [Job(number, (image,)) for number, image in enumerate(images)]
    objects = [
        (image, target)
        for image in images
        for target in sorted(image.targets, key=lambda target: lot("order", image.id, target.id))
    ]
    runs = (objects[first : first + length] for first in range(0, len(objects), length))
    return [Job(number, tuple(_by_image(run))) for number, run in enumerate(runs)]


def _by_image(objects: list[tuple[LabelledImage, Target]]) -> Iterator[LabelledImage]:
    for image, group in groupby(objects, key=lambda pair: pair[0]):
        yield replace(image, targets=tuple(target for _, target in group))


def run_job(plan: Plan, job: Job) -> str:
    """The job's rows and what it had to skip, as one line of JSON."""
    skipped = Counter[str]()
    rows = [row.to_json() for row in plan.rows(_subjects(plan, job, skipped))]
    return json.dumps({"job": job.number, "skipped": skipped, "rows": rows}, separators=(",", ":"))


def _subjects(plan: Plan, job: Job, skipped: Counter[str]) -> Iterator[Subject]:
    for image in job.images:
        if isinstance(image.source, Path) and not image.source.exists():
            raise EllipselexError(f"a worker cannot find {image.source}; every worker needs the data at that path")
        try:
            scene = Scene(image.source, max_side=plan.max_side, models=plan.models)
        except EllipselexError:
            skipped["image unreadable"] += len(image.targets)
            continue
        for target in image.targets:
            try:
                yield Subject(scene, image, target, Truth(scene, image, target))
            except UnusableError as reason:
                skipped[str(reason)] += 1
