"""Measures `scene.review` with the simulated person who judges results.

    python benchmarks/review.py DATA [--wrong 0 0.1] [--images N] [--cache DIR]

DATA is a data set with every object labelled, such as COCO. An accepted object is false unless it is a different true
object, with the right label and an F1 of 0.7 or more.
"""

import argparse
import time
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

import ellipselex
import ellipselex_simulate as lab
from ellipselex.geometry import Patch
from ellipselex.metrics import f1
from ellipselex_simulate.seeds import generator
from ellipselex_simulate.simulation.people import ReviewingPerson


def matched(objects: list[tuple[Patch, str]], truths: list[tuple[Patch, str]], least: float) -> dict[int, float]:
    """The F1 of each true object that one of the objects stands for, by the true object's number."""
    scores = np.zeros((len(objects), len(truths)))
    for row, (patch, label) in enumerate(objects):
        for column, (truth, name) in enumerate(truths):
            if label == name and truth.within(patch.box).any():
                scores[row, column] = f1(patch.mask(), truth.mask())
    rows, columns = linear_sum_assignment((scores >= least) * (1 + scores), maximize=True)
    return {
        column: scores[row, column] for row, column in zip(rows, columns, strict=True) if scores[row, column] >= least
    }


def play(
    review: ellipselex.Review, truths: list[tuple[Patch, str]], wrong: float, rng: np.random.Generator
) -> Counter[str]:
    """Answers until the review is done, and counts what came of it."""
    person, counts = ReviewingPerson(truths), Counter[str]()
    while not review.done:
        counts["shown"] += len(review.question.object_patches)
        review.answer(person.answer(review.question) != (rng.random() < wrong))
    right = matched(review.object_patches, truths, 0.7)
    left = [truth for number, truth in enumerate(truths) if number not in right]
    misses = [(miss.patch, "") for miss in review.rejected]
    counts.update(answers=len(review.answers), accepted=len(review.object_patches), right=len(right))
    counts.update(objects=len(truths), f1=sum(right.values()), misses=len(misses))
    counts.update(near=len(matched(misses, [(patch, "") for patch, _ in left], 0.5)))
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--wrong", type=float, nargs="+", default=[0, 0.1], help="shares of wrong answers")
    parser.add_argument("--images", type=int, help="use only the first so many")
    parser.add_argument("--learn", action="store_true", help="also learn the error rate, from picture to picture")
    parser.add_argument("--plain", action="store_true", help="also review without the search on tiles")
    parser.add_argument("--thorough", action="store_true", help="go on to less likely proposals, as the window does")
    parser.add_argument("--cache", type=Path, help="keeps the models' outputs")
    arguments = parser.parse_args()
    images = sorted(lab.load_dataset(arguments.data).images, key=lambda image: str(image.source))[: arguments.images]
    ways = ["no tiles"] * arguments.plain + ["told"] + ["learning"] * arguments.learn
    totals, learned, started = defaultdict(Counter), {}, time.process_time()
    for image in images:
        scene = ellipselex.Scene(image.source, models=ellipselex.Models(cache_dir=arguments.cache, required=True))
        truths = [(target.patch().sampled(scene.shape), target.category) for target in image.targets]
        for way in ways:
            for wrong in arguments.wrong:
                rate = learned.get(wrong) if way == "learning" else wrong
                review = ellipselex.Review(
                    scene, error_rate=rate, find_more=way != "no tiles", thorough=arguments.thorough
                )
                totals[way, wrong].update(play(review, truths, wrong, generator("review", 0, image.id)))
                if way == "learning":
                    learned[wrong] = review.error_model
    for (way, wrong), total in totals.items():
        accepted, right = max(total["accepted"], 1), max(total["right"], 1)
        print(
            f"{wrong:.0%} wrong, {way}: {total['answers'] / accepted:.2f} answers for each object accepted;",
            f"{total['right'] / total['objects']:.1%} of {total['objects']} objects at F1 {total['f1'] / right:.3f};",
            f"{1 - total['right'] / accepted:.1%} false;",
            f"{total['shown'] / max(total['answers'], 1):.2f} shown at once;",
            f"{total['near']} of {total['misses']} near misses are objects",
        )
    print(f"{(time.process_time() - started) / len(images):.2f} processor seconds a picture")


if __name__ == "__main__":
    main()
