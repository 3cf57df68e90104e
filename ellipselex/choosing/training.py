"""Training the built-in members, and hearing them on images that they were not trained on."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from ellipselex.arrays import Array
from ellipselex.choosing.cases import Case, hear
from ellipselex.choosing.labels import check_truths, class_map
from ellipselex.choosing.members import MEMBERS
from ellipselex.choosing.members.base import Lesson, Member
from ellipselex.choosing.observation import Observation
from ellipselex.choosing.policy import folds
from ellipselex.choosing.scoring import overlaps
from ellipselex.choosing.settings import TRUTH, Settings
from ellipselex.label_maps import LabelSource


class Example(NamedTuple):
    """Label maps are read when they are needed, so that only one image's are in memory."""

    seen: Observation
    truth: LabelSource
    outside: Sequence[LabelSource]

    def true_map(self, settings: Settings) -> Array:
        return map_from(TRUTH, self.truth, self.seen, settings)

    def outside_maps(self, settings: Settings) -> list[Array]:
        return [map_from(*named, self.seen, settings) for named in zip(settings.outside, self.outside, strict=True)]


def map_from(maker: str, source: LabelSource, seen: Observation, settings: Settings) -> Array:
    """Its `maker` is another program, or TRUTH."""
    return class_map(source, settings.classes, seen.shape, seen.path, undecided=maker in settings.undecided_in)


def rehearse(examples: Sequence[Example], settings: Settings) -> tuple[dict[str, Member], list[Case]]:
    """The members trained on all the images, and each image's case from members that never saw it."""
    check_truths((example.truth for example in examples), settings.classes)
    lessons = [_lesson(example, settings) for example in examples] if settings.members else []

    def trained(indices: Array) -> dict[str, Member]:
        return {
            name: MEMBERS[name].fit([lessons[index] for index in indices], settings.classes, settings.seed)
            for name in settings.members
        }

    cases: dict[int, Case] = {}
    for taught, held_out in folds(len(examples), settings.seed):
        members = trained(taught)
        for index in held_out:
            example = examples[index]
            case, regions = hear(example.seen, members, example.outside_maps(settings))
            cases[index] = case.judged(regions, example.true_map(settings), len(settings.classes))
    return trained(np.arange(len(examples))), [cases[index] for index in range(len(examples))]


def _lesson(example: Example, settings: Settings) -> Lesson:
    evidence, truth = example.seen.for_members(), example.true_map(settings)
    small = cv2.resize(truth, evidence.cells.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    pixels = overlaps(evidence.cells, small, len(settings.classes)).toarray()
    return Lesson(evidence, (pixels / small.size).astype(np.float32))
