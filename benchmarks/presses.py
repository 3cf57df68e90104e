"""Presses for a finished job, with every menu counted. A simulated person plays it, seeing nothing but the screen.

    python benchmarks/presses.py DATA --task cutout|label|pick [--wrong 0.1] [--images 20] [--one-switch]

`cutout` wants each picture's one given mask, and is counted from opening that picture to its saved cut-out.
`pick` wants up to three random objects of each picture with their labels, and `label` every one. Both are counted
from opening the folder to quitting. An object is found if it is saved with the right label and an F1 of 0.5.
The last line is JSON.
"""

import argparse
import json
import shutil
import tempfile
from pathlib import Path

import numpy as np

import ellipselex
import ellipselex_simulate as lab
from ellipselex.coco.documents import DEFAULT_LABEL
from ellipselex.metrics import f1
from ellipselex_devices import Spec
from ellipselex_ui.profiles import Profile
from ellipselex_ui.simulated.labeller import PASSABLE, Labeller, Wish, play
from ellipselex_ui.simulated.user import Hand, launched
from ellipselex_ui.workflow.options import RunOptions
from ellipselex_ui.workflow.screen import Stage

STEP = 1.5  # seconds, of the scan
MOST_PICKED = 3


def wanted(data: Path, task: str, count: int, folder: Path, label: str | None = None) -> dict[str, list[Wish]]:
    """Copy a random sample of the pictures to a folder, and give the objects wanted in each, at the full size.

    With a `label`, only its objects are wanted, and only pictures that have one are taken.
    """
    chance, wishes = np.random.default_rng(0), {}
    images = [
        each for each in lab.load_dataset(data).images if not label or label in {t.category for t in each.targets}
    ]
    for number, index in enumerate(chance.permutation(len(images))[:count]):
        image = images[index]
        name = shutil.copy(image.source, folder / f"{number}{image.source.suffix}").name
        shuffled = [image.targets[each] for each in chance.permutation(len(image.targets))]
        objects = [Wish(each.patch(), DEFAULT_LABEL if task == "cutout" else each.category) for each in shuffled]
        objects = [wish for wish in objects if label in (None, wish.label)]
        if task != "pick":  # the largest first, as a person would
            objects.sort(key=lambda wish: -np.count_nonzero(wish.truth.pixels))
        wishes[name] = objects[: {"cutout": 1, "pick": MOST_PICKED, "label": None}[task]]
    return wishes


def at_working_size(
    wishes: dict[str, list[Wish]], scenes: dict[str, ellipselex.Scene], least: int = 0
) -> dict[str, list[Wish]]:
    """The wishes as the window shows them, without those of `least` pixels or fewer."""
    seen = {}
    for name, scene in scenes.items():
        reduced = [wish._replace(truth=wish.truth.sampled(scene.shape)) for wish in wishes[name]]
        seen[name] = [wish for wish in reduced if np.count_nonzero(wish.truth.pixels) > least]
    return seen


def scores(saved: list, wishes: list[Wish]) -> list[float]:
    """The F1 of each wish that was found. No saved object counts twice."""
    left, found = [(each.label, each.mask()) for each in saved], []
    for wish in wishes:
        fits = [f1(mask, wish.truth.mask()) * (label == wish.label) for label, mask in left]
        if max(fits, default=0) >= PASSABLE:
            found.append(max(fits))
            del left[int(np.argmax(fits))]
    return found


def job(folder: Path, wishes: dict[str, list[Wish]], given: argparse.Namespace, seed: int) -> tuple[Hand, list, int]:
    """Play once. It gives the hand with its counts, the F1 of each object found, and the number saved."""
    task = "cutout" if given.task == "cutout" else "label"
    scenes = {name: ellipselex.Scene(folder / name) for name in wishes}
    seen = at_working_size(wishes, scenes, given.least)
    models = ellipselex.Models(cache_dir=given.cache, **({"detector": None} if given.no_detector else {}))
    profile = Profile(input=Spec.parse(f"keyboard,scheme=scan,scan={STEP}" if given.one_switch else "keyboard"))
    hand, options, saved = Hand(given.wrong, seed, step_seconds=STEP), RunOptions(task=task, models=models), {}
    launches = {folder / name: {name: seen[name]} for name in seen} if task == "cutout" else {folder: seen}
    with tempfile.TemporaryDirectory() as out:
        for number, (source, wanted) in enumerate(launches.items()):
            way = {"task": task, "labels_all": given.task == "label", "seed": seed * len(launches) + number}
            with launched(source, Path(out), options, profile) as (workflow, workspace):
                workspace.queue.prefetcher.begin = lambda *_, **__: None  # nobody thinks here, to work ahead of
                play(workflow, Labeller(wanted, lab.ImprecisePerson, **way), hand, until_saved=task == "cutout")
                saved |= {name: workspace.store.objects(scenes[name]) for name in wanted}
        found = [score for name in wishes for score in scores(saved[name], wishes[name])]
    return hand, found, sum(map(len, saved.values()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--task", choices=["cutout", "label", "pick"], required=True)
    parser.add_argument("--wrong", type=float, default=0.1, help="the share of presses that are wrong")
    parser.add_argument("--images", type=int, default=20)
    parser.add_argument("--one-switch", action="store_true")
    parser.add_argument("--no-detector", action="store_true")
    parser.add_argument("--least", type=int, default=0, help="the person passes over objects of fewer pixels")
    parser.add_argument("--seeds", type=int, default=1, help="how many times to play, with other wrong presses")
    parser.add_argument("--cache", type=Path, help="a folder for the models' outputs")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        wishes = wanted(given.data, given.task, given.images, Path(folder))
        runs = [job(Path(folder), wishes, given, seed) for seed in range(given.seeds)]
    hands, found = [hand for hand, _, _ in runs], [score for _, scored, _ in runs for score in scored]
    count, total = max(len(found), 1), sum(map(len, wishes.values())) * given.seeds
    by_stage = {stage.name.lower(): sum(hand.presses[stage] for hand in hands) / count for stage in Stage}
    print("presses for each object found:", ", ".join(f"{name} {n:.2f}" for name, n in by_stage.items() if n))
    result = {
        "presses_per_object": round(sum(by_stage.values()), 2),
        "found": round(len(found) / total, 3),
        "f1": round(sum(found) / count, 3),
        "wanted": total,
        "saved": sum(saved for _, _, saved in runs),
        "seconds_per_object": round(sum(sum(hand.seconds.values()) for hand in hands) / count, 1),
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main()
