"""GCE fusion on BSDS300: python benchmarks/fusion.py BSDS_FOLDER PART [--cache FOLDER] [--out FOLDER]"""

import argparse
import json
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from skimage import data
from sklearn.linear_model import LogisticRegression

import ellipselex
from ellipselex.fusion.appearance import Appearance
from ellipselex.fusion.consensus import entropy_of, fuse
from ellipselex.fusion.deep_features import DeepFeatures
from ellipselex.fusion.ensembles import BORDER_WEIGHTS, Ensemble, colour_ensemble, deep_ensemble
from ellipselex.label_maps import read_label_maps, renumbered
from ellipselex.models.hub import DEFAULT_DINO
from ellipselex.region_metrics import Contingency, RegionScores, boundaries, mutual_scores, region_scores
from ellipselex.segmenters.registry import describe_segmenter
from ellipselex_simulate.means import POSITIVE, SHARE, mean_of
from ellipselex_simulate.report.plots import drawing, encoded

FITTED_IMAGES = 70
SIZES = 1, 3, 6, 12, 30, 60
ENTROPIES = 1, 1.5, 2, 2.5, 3, 4
COLOURS = {"gce-fusion": "#0072b2", "gce-fusion-deep": "#d55e00"}


def images(arguments: argparse.Namespace, split: str, part: slice = slice(None)) -> Iterator[tuple]:
    """Each scene, with its human segmentations."""
    for path in sorted((arguments.data / "images" / split).glob("*.jpg"))[part]:
        scene = ellipselex.Scene(path, models=ellipselex.Models(cache_dir=arguments.cache))
        yield scene, read_label_maps(arguments.data / "groundTruth" / split / f"{path.stem}.mat")


def ensemble_of(scene: ellipselex.Scene, name: str, **changes: float) -> Ensemble:
    """The one that this segmenter fuses by default."""
    options = {key: option.default for key, option in describe_segmenter(name).options.items()} | changes
    shared = {"size": options["members"], "merging": options["merging"], "seed": options["seed"]}
    if name == "gce-fusion":
        return colour_ensemble(scene.image, **shared)
    return deep_ensemble(scene, **shared, dino=options["dino"])


def show(rows: dict[str, list[RegionScores]]) -> None:
    for name, scores in rows.items():
        figures = (
            f"{key} {mean_of(values, np.arange(len(values)), POSITIVE if key in ('voi', 'bde') else SHARE)}"
            for key, values in zip(RegionScores._fields, np.transpose(scores), strict=True)
        )
        print(f"{name} ({len(scores)} images):", ", ".join(figures), flush=True)


def humans(arguments: argparse.Namespace) -> None:
    show({"people": [mutual_scores(truths) for split in ("train", "val") for _, truths in images(arguments, split)]})


def measure(arguments: argparse.Namespace, name: str, splits: list[str], **changes: float) -> None:
    """The mean member is estimated from one member of each image, taken in turn."""
    rows, seconds = defaultdict(list), []
    for split in splits:
        for number, (scene, truths) in enumerate(images(arguments, split)):
            began = time.process_time()
            ensemble = ensemble_of(scene, name, **changes)
            labels = ensemble.fused()
            seconds.append(time.process_time() - began)
            for kind, each in (name, labels), ("mean member", ensemble.member(number % len(ensemble.members))):
                scores = region_scores(each, truths)
                for group in [split, "all"][: len(splits)]:
                    rows[f"{kind}, {group}"].append(scores)
            if len(seconds) % 25 == 0:
                show({"so far": rows[f"{name}, {split}"]})
    show(dict(sorted(rows.items())))
    print(f"{np.median(seconds):.2f} s of processor time an image")


def pri_and_voi(labels: np.ndarray, truths: list[np.ndarray]) -> np.ndarray:
    tables = [Contingency(labels, truth) for truth in truths]
    return np.mean([(table.rand_index(), table.voi()) for table in tables], axis=0)


def curves(arguments: argparse.Namespace) -> None:
    """PRI and VoI against the ensemble's size and against the entropy aimed at, on every fifth val image."""
    by_size, by_entropy = defaultdict(list), defaultdict(list)
    for scene, maps in images(arguments, "val", slice(None, None, 5)):
        truths = [renumbered(truth) for truth in maps]
        for name in COLOURS:
            whole = ensemble_of(scene, name)
            parts = [replace(whole, members=whole.members[:size]) for size in SIZES]
            by_size[name].append([pri_and_voi(part.fused(), truths) for part in parts])
            by_entropy[name].append([pri_and_voi(whole.fused(entropy=bits), truths) for bits in ENTROPIES])
    with drawing():
        figure = Figure((9, 6), layout="constrained")
        panels = figure.subplots(2, 2, sharex="col", sharey="row")
        across = (SIZES, by_size, "Members fused, L"), (ENTROPIES, by_entropy, "Entropy aimed at, in bits")
        for column, (steps, rows, label) in zip(panels.T, across, strict=True):
            for name, scores in rows.items():
                print(name, label, steps, np.mean(scores, axis=0).T.round(3).tolist())
                for axes, means in zip(column, np.mean(scores, axis=0).T, strict=True):
                    axes.plot(steps, means, "o-" if name == "gce-fusion" else "s-", color=COLOURS[name], label=name)
                    axes.grid(True)
            column[1].set_xlabel(label)
        panels[0, 0].set_ylabel("PRI (higher is better)")
        panels[1, 0].set_ylabel("VoI in bits (lower is better)")
        panels[0, 0].legend(frameon=False)
        (arguments.out / "fusion-curves.png").write_bytes(encoded(figure, "png"))


def examples(arguments: argparse.Namespace) -> None:
    """One photograph at several entropies."""
    scene = ellipselex.Scene(data.coffee(), models=ellipselex.Models(cache_dir=arguments.cache))
    with drawing():
        figure = Figure((10, 3.9), layout="constrained")
        for row, name in zip(figure.subplots(2, 4), COLOURS, strict=True):
            ensemble = ensemble_of(scene, name)
            for axes, bits in zip(row, (None, 1, 2.5, 4), strict=True):
                labels = ensemble.fused(entropy=bits)
                axes.imshow(np.where(boundaries(labels)[..., None], np.uint8([0, 255, 255]), scene.image))
                reached = f"{entropy_of(np.bincount(labels.ravel())):.1f} bits"
                axes.set_title(f"{'default' if bits is None else f'entropy={bits}'}: {reached}", fontsize=10)
                axes.set(xticks=[], yticks=[])
            row[0].set_ylabel(name)
        figure.savefig(arguments.out / "fusion-entropy.jpg", dpi=110)


def speed(arguments: argparse.Namespace) -> None:
    """Of the segmenter, and of fusing whole label maps against working out their energy once from the pixels."""
    scenes = [scene for scene, _ in images(arguments, "val", slice(6))]
    ellipselex.segment(scenes.pop(), "gce-fusion")  # loads the compiled code
    large = ellipselex.Scene(scenes[0].image.repeat(8, axis=0).repeat(8, axis=1))
    for name, chosen in ("481 x 321", scenes), ("10 megapixels", [large]):
        began = time.perf_counter()
        for scene in chosen:
            ellipselex.segment(scene, "gce-fusion")
        print(f"gce-fusion, {name}: {(time.perf_counter() - began) / len(chosen):.2f} s an image")
    ensemble, random = ensemble_of(scenes[0], "gce-fusion"), np.random.default_rng(0)
    # Shifted, so that they share no boundary, as maps from different programs do not.
    maps = [np.roll(ensemble.member(index), random.integers(-3, 4, 2), (0, 1)) for index in range(60)]
    began = time.perf_counter()
    labels = fuse(maps)
    fused = time.perf_counter()
    for member in maps:
        Contingency(labels, member).gce_star()
    ratio = (fused - began) / (time.perf_counter() - fused)
    print(f"fuse, 60 maps: {fused - began:.2f} s, as long as {ratio:.0f} recounts of the energy")


def fit(arguments: argparse.Namespace) -> None:
    """Rewrite the weights of the border models. A border's target is the chance that a person parts its two cells."""
    cues, parted = defaultdict(list), []
    for scene, truths in images(arguments, "train", slice(FITTED_IMAGES)):
        appearance = Appearance(scene.image)
        cells, seen = appearance.cells, appearance.border_cues()
        cues["appearance"].append(seen)
        cues["deep"].append(np.hstack([seen, DeepFeatures(scene, cells, DEFAULT_DINO).border_cues()]))
        shares = [cells.histograms(truth, int(truth.max()) + 1).toarray()[cells.pairs] for truth in truths]
        parted.append(1 - np.mean([(one * other).sum(axis=1) for one, other in shares], axis=0))
    chances, weights = np.concatenate(parted).clip(0, 1), {}
    for name, rows in cues.items():
        model = LogisticRegression(solver="newton-cholesky")
        model.fit(np.vstack(rows * 2), np.repeat([1, 0], len(chances)), np.concatenate([chances, 1 - chances]))
        weights[name] = np.append(model.coef_, model.intercept_).round(4).tolist()
    BORDER_WEIGHTS.write_text(json.dumps(weights) + "\n", encoding="utf-8")


PARTS = {
    "humans": humans,
    "colour": lambda arguments: measure(arguments, "gce-fusion", ["train", "val"]),
    "unmerged": lambda arguments: measure(arguments, "gce-fusion", ["val"], merging=0),
    "deep": lambda arguments: measure(arguments, "gce-fusion-deep", ["val"]),
    "curves": curves,
    "examples": examples,
    "speed": speed,
    "fit": fit,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("part", choices=PARTS)
    parser.add_argument("--cache", type=Path, help="keeps the models' outputs")
    parser.add_argument("--out", type=Path, default=Path(), help="for the plots")
    chosen = parser.parse_args()
    PARTS[chosen.part](chosen)
