"""A simulated person labels real pictures from launch to quit, beside a crosshair scan and one SAM click.

    python benchmarks/folder.py DATA/coco-val [--cache FOLDER] [--images 20] [--objects 3] [--wrong 0.1]

The person is the simulator's imprecise one, has no profile, and wants some objects of each picture, drawn at random.
The crosshair goes at the same rate with the same share of wrong presses, and begins again after a miss.
"""

import argparse
import shutil
import tempfile
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

import ellipselex
import ellipselex_simulate as lab
from ellipselex.error_model import Answer
from ellipselex.log import Log
from ellipselex.metrics import f1
from ellipselex.segmenters.registry import segmenter
from ellipselex_devices import Spec
from ellipselex_ui.profiles import Profile
from ellipselex_ui.simulated.labeller import Labeller, Wish, play
from ellipselex_ui.simulated.user import REACTION, Hand, launched
from ellipselex_ui.workflow.engine import Workflow
from ellipselex_ui.workflow.options import RunOptions
from ellipselex_ui.workflow.screen import Stage

STEP = 1.5  # seconds
CROSSHAIRS = {"32 steps each way": (32,), "6 coarse and 6 fine": (6, 6)}
TRIES, TRACED = 10, 20  # of the crosshair for each object; seconds of questions over which the mask is scored


def crosshair(mask: np.ndarray, stages: tuple[int, ...], hand: Hand) -> tuple[tuple[int, int], float, int]:
    """The click, its seconds and its presses. The person aims for the first place that is well inside the object."""
    cells = int(np.prod(stages))
    ys, xs = (((np.arange(cells) + 0.5) * side / cells).astype(int) for side in mask.shape)
    depth = cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    outside = cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 3)
    worth = (depth - outside)[np.ix_(ys, xs)]
    good = np.argwhere(worth >= min(0.7 * worth.max(), worth.max()))
    digits = np.array([np.unravel_index(cell, stages) for cell in good.T])  # (axis, stage, place)
    aim, steps, presses = digits[:, :, digits.sum(axis=(0, 1)).argmin()], 0.0, 0
    while True:
        got = [[hand.landing(place, count) for place, count in zip(axis, stages, strict=True)] for axis in aim]
        row, column = (np.ravel_multi_index(axis, stages) for axis in got)
        steps, presses = steps + np.sum(got) + REACTION * aim.size, presses + aim.size
        if worth[row, column] > 0 or np.array_equal(got, aim):
            return (int(ys[row]), int(xs[column])), steps * STEP, presses


def baseline(scenes: dict, wishes: dict, wrong: float) -> float:
    scores = []
    for name, stages in CROSSHAIRS.items():
        hand, rows = Hand(wrong), []
        for picture, scene in scenes.items():
            for wish in wishes[picture]:
                mask = wish.truth.mask()
                clicks = [crosshair(mask, stages, hand) for _ in range(TRIES)]
                regions = segmenter("sam")(scene, ellipselex.Prompt(points=(clicks[0][0],)))
                rows.append(
                    [
                        *np.mean([click[1:] for click in clicks], axis=0),
                        f1(regions[0].patch.mask(), mask) if regions else 0,
                    ]
                )
        seconds, presses, score = np.mean(rows, axis=0)
        scores.append(score)
        print(f"crosshair, {name}: {presses:.1f} presses, {seconds:.1f} s, F1 {score:.3f}, with no menus", flush=True)
    return max(scores)


def label(folder: Path, wishes: dict, models: ellipselex.Models, spec: str, wrong: float, goal: float) -> None:
    hand, labeller = Hand(wrong, step_seconds=STEP), Labeller(wishes, lab.ImprecisePerson)
    traces, began = defaultdict(list), {}

    def watch(workflow: Workflow) -> None:
        """Only to measure: the mask that the answers so far would give."""
        if (wish := labeller.in_mind) and workflow.state.attempt:
            spent = sum(hand.seconds.values()) - began.setdefault(id(wish), sum(hand.seconds.values()))
            if spent <= TRACED and workflow.stage in (Stage.ASKING, Stage.REVIEW):
                traces[id(wish)].append((spent, f1(workspace.selection.mask(), wish.truth.mask())))

    options, profile = RunOptions(models=models), Profile(input=Spec.parse(spec))
    with tempfile.TemporaryDirectory() as out, launched(folder, Path(out), options, profile) as (workflow, workspace):
        workspace.queue.prefetcher.begin = lambda *_, **__: None  # there is no thinking time here to work ahead in
        play(workflow, labeller, hand, watch=watch)
        saved = {path.name: workspace.store.objects(ellipselex.Scene(path)) for path in workspace.queue.paths}
        logs = [Log.load(each.log_path) for objects in saved.values() for each in objects]
    answers = [sum(isinstance(event, Answer) for event in log.events) for log in logs]
    best = [
        max(((f1(each.mask(), wish.truth.mask()), each.label == wish.label) for each in saved[name]), default=(0, 0))
        for name in wishes
        for wish in wishes[name]
    ]
    count, found = sum(map(len, saved.values())), np.array([row for row in best if row[0] >= 0.5])
    presses, seconds = hand.presses.total() / count, sum(hand.seconds.values()) / count
    print(f"{spec}: {count} saved of {len(best)} wanted, {found[:, 1].sum():.0f} with the right label")
    print(f"   F1 {found[:, 0].mean():.3f}, or {found[:, 0].sum() / len(best):.3f} with 0 for those given up")
    print(f"   for each saved: {presses:.1f} presses, {seconds:.1f} s; of those, the questions took", end=" ")
    print(f"{hand.presses[Stage.ASKING] / count:.1f} presses, {hand.seconds[Stage.ASKING] / count:.1f} s")
    print(f"   the saved masks rest on {np.mean(answers):.1f} answers each")
    print("  ", ", ".join(f"{stage.name.lower()} {spent / count:.1f} s" for stage, spent in hand.seconds.items()))
    times = np.arange(0, TRACED, 0.25)
    curve = np.mean(
        [[[score for at, score in trace if at <= t][-1] for t in times] for trace in traces.values()], axis=0
    )
    reached = f"{times[np.argmax(curve >= goal)]:.1f} s" if curve.max() >= goal else "no time"
    print(f"   the mean F1 reaches the crosshair's {goal:.3f} after {reached} of questions", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cache", type=Path)
    parser.add_argument("--images", type=int, default=20)
    parser.add_argument("--objects", type=int, default=3, help="the most in one picture")
    parser.add_argument("--wrong", type=float, default=0.1)
    parser.add_argument("--input", nargs="+", default=["keyboard", f"keyboard,scheme=scan,scan={STEP}"])
    given, chance = parser.parse_args(), np.random.default_rng(0)
    models, images = ellipselex.Models(cache_dir=given.cache), lab.load_dataset(given.data).images
    with tempfile.TemporaryDirectory() as folder:
        wishes, scenes = {}, {}
        for number, index in enumerate(chance.permutation(len(images))[: given.images]):
            image, name = images[index], f"{number}{images[index].source.suffix}"
            scenes[name] = ellipselex.Scene(shutil.copy(image.source, Path(folder) / name), models=models)
            targets = [image.targets[each] for each in chance.permutation(len(image.targets))[: given.objects]]
            wishes[name] = [Wish(target.patch(), target.category) for target in targets]
        goal = baseline(scenes, wishes, given.wrong)
        del scenes
        for spec in given.input:
            label(Path(folder), wishes, models, spec, given.wrong, goal)


if __name__ == "__main__":
    main()
