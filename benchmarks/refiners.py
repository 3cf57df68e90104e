"""From each object's best High ellipse to a mask: python benchmarks/refiners.py COCO_FOLDER [--cache FOLDER]

--prompts starts from boxes, clicks and rough masks too, and --speed times each refiner on new images.
"""

import argparse
import time
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

import ellipselex
import ellipselex_simulate as lab
from ellipselex.decoders.ellipse.lexicon import HIGH
from ellipselex.geometry import Patch
from ellipselex.metrics import f1

STOCK_EVERY = 40  # objects; it takes seconds for each
TIMED_IMAGES = 4
CLICKS = 5


def stock_grabcut(image: np.ndarray, ellipse: np.ndarray) -> np.ndarray:
    labels = np.where(ellipse, cv2.GC_PR_FGD, cv2.GC_BGD).astype(np.uint8)
    cv2.grabCut(image, labels, None, np.zeros((1, 65)), np.zeros((1, 65)), 5, cv2.GC_INIT_WITH_MASK)
    return (labels & 1).astype(bool)


def best_ellipse(truth: Patch) -> ellipselex.Prompt:
    lexicon = ellipselex.Lexicon.even(truth.shape, HIGH)
    return ellipselex.Prompt(ellipse=lexicon.ellipse(lab.EllipseFit(truth).best(lexicon)))


def other_prompts(scene: ellipselex.Scene, truth: Patch, name: str) -> dict[str, np.ndarray]:
    """Each click is the deepest pixel of what is still wrong. The rough mask is the true one, moved by a tenth."""
    true = truth.mask()
    moved = np.roll(true, np.ceil(np.divide(truth.pixels.shape, 10)).astype(int), (0, 1))
    masks = {"moved mask as it is": moved}
    for kind, prompt in (("box", ellipselex.Prompt(box=truth.box)), ("moved mask", ellipselex.Prompt(mask=moved))):
        masks[f"{name} from a {kind}"] = ellipselex.segment(scene, name, prompt=prompt) > 0
    mask, clicks = np.zeros_like(true), []
    for count in range(1, CLICKS + 1):
        if (mask != true).any():
            depth = cv2.distanceTransform(np.pad(mask != true, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
            clicks.append(np.unravel_index(depth.argmax(), depth.shape))
            inside, outside = ([click for click in clicks if true[click] == side] for side in (True, False))
            mask = (
                ellipselex.segment(scene, name, prompt=ellipselex.Prompt(points=inside, background_points=outside)) > 0
            )
        masks[f"{name} from {count} clicks"] = mask
    return masks


def quality(dataset: lab.Dataset, arguments: argparse.Namespace) -> None:
    scores, seconds = defaultdict(list), defaultdict(float)
    for image in dataset.images:
        scene = ellipselex.Scene(image.source, models=ellipselex.Models(cache_dir=arguments.cache))
        for target in image.targets:
            truth = target.patch()
            prompt = best_ellipse(truth)
            masks, ended = {"bare": prompt.ellipse.mask(scene.shape)}, {}
            for name in arguments.refiners:
                began = time.perf_counter()
                masks[name] = ellipselex.segment(scene, name, prompt=prompt) > 0
                ended[name] = time.perf_counter() - began
                masks |= other_prompts(scene, truth, name) if arguments.prompts else {}
            if "grabcut" in ended and len(scores["bare"]) % STOCK_EVERY == 0 and masks["bare"].sum() > 10:
                began = time.perf_counter()
                masks["stock GrabCut"] = stock_grabcut(scene.image, masks["bare"])
                seconds["stock"] += time.perf_counter() - began
                seconds["ours"] += ended["grabcut"]
            for name, mask in masks.items():
                scores[name].append(f1(mask, truth.mask()))
    for name, values in scores.items():
        print(f"{name}: F1 {np.mean(values):.3f} on {len(values)} objects")
    if seconds:
        ours, stock = (seconds[name] / len(scores["stock GrabCut"]) for name in ("ours", "stock"))
        print(f"GrabCut: {ours * 1e3:.0f} ms against {stock * 1e3:.0f} ms, {stock / ours:.0f} times faster (target 3)")


def speed(dataset: lab.Dataset, names: list[str]) -> None:
    """With the models loaded by a first image, and nothing kept of the next ones."""
    seconds = defaultdict(list)
    for image in dataset.images[: TIMED_IMAGES + 1]:
        prompt = best_ellipse(image.targets[0].patch())
        for name in dict.fromkeys(["sam", *names]):
            scene, began = ellipselex.Scene(image.source), time.perf_counter()
            ellipselex.segment(scene, name, prompt=prompt)
            seconds[name].append(time.perf_counter() - began)
    means = {name: np.mean(times[1:]) for name, times in seconds.items()}
    for name, mean in means.items():
        print(f"{name}: {mean * 1e3:.0f} ms, {means['sam'] / mean:.0f} times SAM's speed")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--cache", type=Path, help="keeps the models' outputs")
    parser.add_argument("--refiners", nargs="+", default=["grabcut", "cnn", "deep-interactive", "sam"])
    parser.add_argument("--sample", type=int, help="so many objects only")
    parser.add_argument("--prompts", action="store_true")
    parser.add_argument("--speed", action="store_true")
    arguments = parser.parse_args()
    dataset = lab.load_dataset(arguments.data)
    dataset = dataset.sample(arguments.sample) if arguments.sample else dataset
    speed(dataset, arguments.refiners) if arguments.speed else quality(dataset, arguments)
