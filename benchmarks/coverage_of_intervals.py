"""How often the reports' 95% intervals hold the true mean: python benchmarks/coverage_of_intervals.py DATA

Each data set stands for a population with a known mean, from which many samples of images are drawn.

VOC's two programs are made up: they shift and misname the true maps.
"""

import argparse
from pathlib import Path

import numpy as np

import ellipselex_simulate as lab
from ellipselex.choosing.labels import VOC_CLASSES, read_classes
from ellipselex.choosing.scoring import VOID, mean_iou, overlaps, tally
from ellipselex_simulate.choosing.inputs import voc_items
from ellipselex_simulate.choosing.tables import mean_iou_interval
from ellipselex_simulate.means import DIFFERENCE, POSITIVE, SHARE, Limits, Mean, mean_of

SIZES = 5, 10, 30, 100  # images in a sample
REPEATS = 1000
RANDOM = np.random.default_rng(0)


def show(name: str, truth: float, samples: list[list[Mean]]) -> None:
    shares = [
        f"{np.mean([mean.low <= truth <= mean.high for mean in means]):.0%}" if means[0].has_interval else "none"
        for means in samples
    ]
    print(f"| {name} | {' | '.join(shares)} |", flush=True)


def of_means(name: str, values: np.ndarray, images: np.ndarray, limits: Limits = SHARE) -> None:
    groups = [values[images == image] for image in np.unique(images)]

    def sample(size: int) -> Mean:
        drawn = [groups[index] for index in RANDOM.integers(len(groups), size=size)]
        return mean_of(np.concatenate(drawn), np.repeat(np.arange(size), list(map(len, drawn))), limits)

    show(name, values.mean(), [[sample(size) for _ in range(REPEATS)] for size in SIZES])


def simulation(coco: Path) -> None:
    conditions = lab.grid(["ellipse-high"], channels=[0, 0.1])
    results = lab.simulate(coco, conditions, score_at=[10, 30], outlines=False)
    for label, summary in lab.summarise(results).items():
        for answers, scores in zip(summary.counts, summary.scores.T, strict=True):
            of_means(f"COCO, F1 after {answers}, {label.channel}", scores, summary.images)


def evaluation(berkeley: Path) -> None:
    results = lab.evaluate(berkeley, ["otsu", "graph-cut"], protocols=["user-assists"], clicks=8, max_side=256)
    best, worst = lab.rank(results).values()
    of_means("Berkeley, score", best.headline, best.images)
    of_means("Berkeley, difference in score", best.headline - worst.headline, best.images, DIFFERENCE)
    of_means("Berkeley, share that reach 85%", best.scores.max(axis=1) >= 0.85, best.images)
    seconds = np.array([results.interaction.modelled(row.actions) for row in best.rows])
    of_means("Berkeley, time spent", seconds, best.images, POSITIVE)


def choosing(voc: Path, split: str) -> None:
    """The two programs are made up: each shifts the true map, and misnames the objects of some images."""
    truths = [read_classes(item.truth, VOC_CLASSES)[0] for item in voc_items(voc, split, {}, labelled=True)]
    count = len(VOC_CLASSES)

    def program(truth: np.ndarray, misnamed: float) -> np.ndarray:
        labels = np.roll(np.where(truth == VOID, 0, truth), RANDOM.integers(-12, 13, 2), (0, 1)).astype(int)
        labels[labels > 0] = RANDOM.integers(1, count) if RANDOM.random() < misnamed else labels[labels > 0]
        return tally(np.arange(labels.max() + 1), overlaps(labels, truth, count))

    one, other = (np.array([program(truth, misnamed) for truth in truths]) for misnamed in (0.04, 0.08))
    draws = [RANDOM.integers(len(truths), size=(REPEATS, size)) for size in SIZES]
    scores = [float(mean_iou(each.sum(axis=0))) for each in (one, other)]
    show("VOC, mean IoU", scores[0], [[mean_iou_interval(one[each]) for each in sized] for sized in draws])
    gains = [[mean_iou_interval(one[each], other[each]) for each in sized] for sized in draws]
    show("VOC, gain in mean IoU", scores[0] - scores[1], gains)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", choices=["train", "val"], default="val", help="of COCO and VOC")
    arguments = parser.parse_args()
    print(f"| Measure | {' | '.join(f'{size} images' for size in SIZES)} |\n|---{'|---' * len(SIZES)}|")
    simulation(arguments.data / f"coco-{arguments.split}")
    evaluation(arguments.data / "berkeley")
    choosing(arguments.data / "voc", arguments.split)
