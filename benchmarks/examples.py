"""Measures how many answers a person's own examples save, with no detector.

    python benchmarks/examples.py DATA [--labels NAME ...] [--images N] [--wrong P] [--cache DIR]

The pictures are labelled in turn, and each saved object becomes an example. With `--labels`, each is a job
of its own, on the pictures that have it. Objects count from their label's fourth example on, and all answers of the
reviews are charged to them. Selecting by questions is played for a random few objects of each picture.
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np
from review import matched

import ellipselex
import ellipselex_simulate as lab
from ellipselex.geometry import Patch
from ellipselex.metrics import f1
from ellipselex_simulate.datasets.base import LabelledImage
from ellipselex_simulate.seeds import generator
from ellipselex_simulate.simulation.people import ReviewingPerson

MOST_ANSWERS, OFFERED_FROM = 60, 0.6


def selected(selection: ellipselex.Selection, truth: Patch, wrong: float, seed: int) -> np.ndarray:
    """The answers that a selection takes, and its F1."""
    person = lab.ImprecisePerson(truth, rng := generator("examples", seed))
    while not selection.done and len(selection.answers) < MOST_ANSWERS:
        selection.answer(person.answer(selection.question) != (rng.random() < wrong))
    return np.array([len(selection.answers), f1(selection.mask(), truth.mask())])


def job(images: list[LabelledImage], label: str | None, arguments: argparse.Namespace) -> Counter[str]:
    examples, saved, total, wrong = ellipselex.Examples(), Counter[str](), Counter[str](), arguments.wrong
    for image in images:
        models = ellipselex.Models(cache_dir=arguments.cache, detector=None, required=True)
        scene, rng = ellipselex.Scene(image.source, models=models), generator("examples", 0, image.id)
        targets = [target for target in image.targets if label in (None, target.category)]
        truths = [(target.patch().sampled(scene.shape), target.category) for target in targets]
        known = [name for name, count in saved.items() if count >= 3]
        counted = [number for number, (_, name) in enumerate(truths) if name in known]
        review = scene.review(known, error_rate=wrong, examples=examples)
        earlier, person = examples.kept, ReviewingPerson(truths)
        while not review.done:
            count = len(review.object_patches)
            review.answer(person.answer(review.question) != (rng.random() < wrong))
            for patch, name in review.object_patches[count:]:
                examples.add(scene, patch, name)
        reviewed = examples.kept
        found, taken = matched(review.object_patches, truths, 0.7), [mask for mask, _ in review.objects]
        total.update(objects=len(counted), found=len(found), f1_after=sum(found.values()))
        total.update(reviewing=len(review.answers), false=len(taken) - len(found))
        drawn = rng.permutation(counted)[: arguments.selected].tolist()
        for number in drawn:
            truth, weight = truths[number][0], len(counted) / len(drawn)
            place = rng.random()  # the share of the picture's other objects that were saved before this one
            before = [other for other in range(len(truths)) if other != number and rng.random() < place]
            others = [truths[other][0].mask() for other in before]
            cost = weight * selected(scene.select(error_rate=wrong, taken=others), truth, wrong, number)
            total.update(before=cost[0], f1_before=cost[1])
            if number not in found:
                examples.kept = reviewed
                for other in set(before) - set(found):
                    examples.add(scene, *truths[other])
                selection = scene.select(error_rate=wrong, taken=[*others, *taken], examples=examples)
                cost = selected(selection, truth, wrong, number)
                total.update(left=weight, left_answers=weight * cost[0], left_f1=weight * cost[1])
        examples.kept = earlier
        for number, (patch, name) in enumerate(truths):
            best, chance = next(iter(scene.label_chances(patch, examples=examples).items()), (None, 0))
            total.update(offered=chance >= OFFERED_FROM, offered_rightly=chance >= OFFERED_FROM and best == name)
            total.update(named=number in counted and best == name)
        for patch, name in truths:
            examples.add(scene, patch, name)
            saved[name] += 1
    return total


def report(name: str, total: Counter[str]) -> None:
    count, scale = max(total["objects"], 1), (total["objects"] - total["found"]) / (total["left"] or 1)
    before, after = total["before"] / count, (total["reviewing"] + scale * total["left_answers"]) / count
    f1_after = (total["f1_after"] + scale * total["left_f1"]) / count
    print(
        f"{name}, {count} objects: {before:.1f} answers at F1 {total['f1_before'] / count:.2f} without examples,",
        f"{after:.1f} at {f1_after:.2f} with them ({1 - after / (before or 1):.0%} fewer).",
        f"The review finds {total['found'] / count:.0%} at {total['reviewing'] / max(total['found'], 1):.1f} answers,",
        f"with {total['false']} false. The first label is right for {total['named'] / count:.0%}, and for",
        f"{total['offered_rightly']} of the {total['offered']} with a chance of {OFFERED_FROM} or more.",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--labels", nargs="+", default=[None])
    parser.add_argument("--images", type=int, help="use only the first so many, in each job")
    parser.add_argument("--wrong", type=float, default=0, help="the share of wrong answers")
    parser.add_argument("--selected", type=int, default=1, help="objects of a picture that are selected by questions")
    parser.add_argument("--cache", type=Path, help="keeps the models' outputs")
    arguments = parser.parse_args()
    images, every = sorted(lab.load_dataset(arguments.data).images, key=lambda image: str(image.source)), Counter[str]()
    for label in arguments.labels:
        having = [image for image in images if any(label in (None, target.category) for target in image.targets)]
        report(label or "all labels", total := job(having[: arguments.images], label, arguments))
        every.update(total)
    if len(arguments.labels) > 1:
        report("together", every)


if __name__ == "__main__":
    main()
