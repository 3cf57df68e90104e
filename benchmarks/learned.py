"""The learned segmenters beside Otsu and the constant prediction, on images that they did not train on.

python benchmarks/learned.py MODELS VOC_FOLDER   trains on VOC's train list, and scores its val list
python benchmarks/learned.py MODELS              trains on 5 generated images of cells, and scores 10 others

A method is trained with its defaults, unless MODELS/METHOD.safetensors is there.
"""

import argparse
import time
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

import ellipselex
from ellipselex.geometry import window
from ellipselex.masks import pieces
from ellipselex.metrics import iou
from ellipselex.segmenting import segmentation
from ellipselex_simulate import load_dataset
from ellipselex_simulate.datasets.generated import generate_cells
from ellipselex_simulate.training.run import train

METHODS = ["random-forest", "svm", "fcn", "u-net", "mask-r-cnn"]


class Tally:
    def __init__(self) -> None:
        self.foreground, self.seconds, self.found = [], [], []
        self.shared, self.either = Counter(), Counter()

    def add(self, image, labels: np.ndarray, categories: dict[int, str]) -> None:
        scored = ~image.void.patch().mask() if image.void else np.ones(labels.shape, bool)
        truths = defaultdict(lambda: np.zeros(labels.shape, bool))
        for target in image.targets:
            truths[target.category] |= target.patch().mask()
        self.foreground.append(iou((labels > 0) & scored, np.any(list(truths.values()), axis=0)))
        truths["background"] = ~np.any(list(truths.values()), axis=0) & scored
        names = {0: "background"} | categories
        for name in {*truths, *(names[label] for label in np.unique(labels) if label in names)}:
            mask = np.isin(labels, [label for label in names if names[label] == name]) & scored
            self.shared[name] += np.count_nonzero(mask & truths[name])
            self.either[name] += np.count_nonzero(mask | truths[name])
        regions = pieces(labels > 0, connectivity=4)[0] * (labels.max() + 1) + labels
        for patch in (target.patch() for target in image.targets):
            under = regions[window(patch.box)][patch.pixels]
            best = np.bincount(under).argmax()
            self.found.append(best > 0 and iou((regions == best) & scored, patch.mask()) > 0.5)

    def __str__(self) -> str:
        mean = np.mean([self.shared[name] / either for name, either in self.either.items() if either])
        seconds = f", {np.median(self.seconds) * 1e3:.0f} ms" if self.seconds else ""
        foreground, found = np.mean(self.foreground), np.mean(self.found)
        return f"foreground IoU {foreground:.3f}, mean IoU {mean:.3f}, objects found {found:.2f}{seconds}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", type=Path)
    parser.add_argument("voc", nargs="?")
    parser.add_argument("--methods", nargs="+", default=METHODS, choices=METHODS)
    parser.add_argument("--images", type=int, help="score only the first so many")
    arguments = parser.parse_args()
    files = {method: arguments.models / f"{method}.safetensors" for method in arguments.methods}
    for method, file in files.items():
        if not file.exists():
            began = time.perf_counter()
            train(method, arguments.voc or generate_cells(5), file)
            print(f"{method} trained in {time.perf_counter() - began:.0f} s")
    unseen = load_dataset(arguments.voc, split="val") if arguments.voc else generate_cells(10, seed=1)
    commonest = Counter(target.category for _, target in unseen.objects()).most_common(1)[0][0]
    tallies = defaultdict(Tally)
    for image in unseen.images[: arguments.images]:
        scene = ellipselex.Scene(image.source)
        bright = ellipselex.segment(scene, "otsu")
        constants = {"all background": 0 * bright, "all object": 0 * bright + 1}
        for name, labels in (constants | {"Otsu, bright": bright, "Otsu, dark": 1 - bright}).items():
            tallies[name].add(image, labels, {1: commonest})
        for method, file in files.items():
            began = time.process_time()
            found = segmentation(scene, method, weights=file)
            tallies[method].seconds.append(time.process_time() - began)
            tallies[method].add(image, *found)
    for name, tally in tallies.items():
        print(f"{name}: {tally}")
