"""The classical segmenters' speed, in processor time: python benchmarks/segmenters_speed.py BSDS_FOLDER [PART...]

Set OMP_NUM_THREADS=1 and OPENCV_FOR_THREADS_NUM=1, or idle threads are counted too.

The images are every tenth of BSDS's val set, and the large one is ten of them side by side. The usual recipes are
`slic`, `rag_mean_color` and `cut_normalized`, and `MeanShift` with bin seeding, fitted on a ninth of the pixels.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from skimage import color, filters, graph, segmentation
from sklearn import cluster
from sklearn.feature_extraction import grid_to_graph

import ellipselex
from ellipselex.classical.pixels import denoised, lab
from ellipselex.images import read_picture
from ellipselex.label_maps import read_label_maps
from ellipselex.region_metrics import region_scores
from ellipselex.segmenters.registry import segmenter_names

PROMPTED = [
    *(f"region-growing:compare={mode}" for mode in ("seed", "neighbour", "region")),
    "marker-watershed",
    "graph-cut",
]


def timed(work: Callable[[], object]) -> float:
    """Quick work is repeated, since some systems count processor time coarsely."""
    began, repeats = time.process_time(), 0
    while (spent := time.process_time() - began) < 0.03 or not repeats:
        work()
        repeats += 1
    return spent / repeats


def grey(image: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)


def same_k_means(image: np.ndarray) -> np.ndarray:
    points = lab(image).reshape(-1, 3)
    sample = points[np.random.default_rng(0).integers(len(points), size=20_000)]
    return cluster.KMeans(6, n_init=3, random_state=0).fit(sample).predict(points)


def same_superpixels(image: np.ndarray) -> np.ndarray:
    colours = lab(image)
    return segmentation.slic(colours, 200, 15 / np.ptp(colours), convert2lab=False, min_size_factor=0.25)


def usual_agglomerative(image: np.ndarray) -> np.ndarray:
    small = color.rgb2lab(image[::4, ::4])
    model = cluster.AgglomerativeClustering(16, connectivity=grid_to_graph(*small.shape[:2]))
    return model.fit_predict(small.reshape(-1, 3))


# For each wrapped method: the usual call of scikit-image or scikit-learn, and the very calls that it makes.
WRAPPED = {
    "threshold": (lambda image: color.rgb2gray(image) > 0.5, lambda image: grey(image) > 127),
    "otsu": (
        lambda image: (levels := color.rgb2gray(image)) > filters.threshold_otsu(levels),
        lambda image: cv2.threshold(grey(image), 0, 1, cv2.THRESH_OTSU),
    ),
    "adaptive-threshold": (
        lambda image: (levels := color.rgb2gray(image)) > filters.threshold_local(levels, 81, "mean", 0.04),
        lambda image: (levels := grey(image)) > cv2.boxFilter(levels, cv2.CV_32F, (81, 81)) - 10,
    ),
    "watershed": (
        lambda image: segmentation.watershed(filters.sobel(filters.gaussian(color.rgb2gray(image), 2))),
        None,
    ),
    "region-merging": (
        lambda image: segmentation.felzenszwalb(image, 350, min_size=309),
        lambda image: segmentation.felzenszwalb(denoised(lab(image)) / 100, 350, 0, 309),
    ),
    "superpixels": (lambda image: segmentation.slic(image, 200, 15), same_superpixels),
    "k-means": (
        lambda image: cluster.KMeans(6, random_state=0).fit_predict(color.rgb2lab(image).reshape(-1, 3)),
        same_k_means,
    ),
    "divisive": (
        lambda image: cluster.BisectingKMeans(8, random_state=0).fit_predict(color.rgb2lab(image).reshape(-1, 3)),
        None,
    ),
    "agglomerative": (usual_agglomerative, None),
}


def usual_normalized_cuts(image: np.ndarray) -> np.ndarray:
    cells = segmentation.slic(image, compactness=30, n_segments=400, start_label=1)
    return graph.cut_normalized(cells, graph.rag_mean_color(image, cells, mode="similarity"), rng=0)


def usual_mean_shift(image: np.ndarray) -> np.ndarray:
    """Fitted on a ninth of the pixels, which favours it: on all of them it takes many times longer."""
    points = image[::3, ::3].reshape(-1, 3).astype(float)
    bandwidth = cluster.estimate_bandwidth(points, quantile=0.1, n_samples=500, random_state=0)
    model = cluster.MeanShift(bandwidth=bandwidth, bin_seeding=True).fit(points)
    return model.predict(image.reshape(-1, 3).astype(float)).reshape(image.shape[:2])


def wrapping(paths: list[Path]) -> None:
    images = [read_picture(path).pixels for path in paths[:3]]
    for name, (usual, same) in WRAPPED.items():
        calls = [partial(ellipselex.segment, name=name), usual, *filter(None, [same])]
        seconds = [[[timed(partial(call, image)) for call in calls] for image in images] for _ in range(3)]
        ours, *theirs = np.min(seconds, axis=0).mean(axis=0)
        ratios = (f"{ours / other:.2f} x the {what}" for other, what in zip(theirs, ("usual", "same"), strict=False))
        print(f"{name}: {ours * 1e3:.2f} ms, {', '.join(ratios)} (target 1.1)", flush=True)


def growth(paths: list[Path]) -> None:
    """The large image is ten photographs side by side, so it has ten times the detail too."""
    images = [read_picture(path).pixels for path in paths[:10]]
    images = [image if image.shape[0] < image.shape[1] else image.swapaxes(0, 1) for image in images]
    large = np.vstack([np.hstack(images[start : start + 2]) for start in range(0, 10, 2)])

    def run(spec: str, image: np.ndarray, unreduced: bool = False) -> None:
        height, width = image.shape[:2]
        prompt = ellipselex.Prompt(box=(height // 6, width // 6, 5 * height // 6, 5 * width // 6))
        ellipselex.segment(ellipselex.Scene(image, max_side=2000) if unreduced else image, spec, prompt=prompt)

    for spec in [*(name for name in segmenter_names("automatic") if "fusion" not in name), *PROMPTED]:
        run(spec, images[0][:60, :60])  # its imports
        small = [timed(partial(run, spec, image)) for image in images]
        usual, unreduced = (timed(partial(run, spec, large, whole)) / np.mean(small) for whole in (False, True))
        print(f"{spec}: {np.mean(small):.4f} s, at worst {max(small):.4f} (target 2);", end=" ")
        print(f"{usual:.1f} x for 10 x the pixels (target 15), and {unreduced:.1f} x unreduced", flush=True)


def against(name: str, usual: Callable[[np.ndarray], np.ndarray], paths: list[Path]) -> None:
    ellipselex.segment(np.eye(50), name)
    rows = []
    for path in paths:
        image = read_picture(path).pixels
        truths = read_label_maps(path.parents[2] / "groundTruth" / "val" / f"{path.stem}.mat")
        for call in partial(ellipselex.segment, name=name), usual:
            began = time.process_time()
            labels = call(image)
            rows.append((time.process_time() - began, region_scores(labels, truths).pri))
    (ours, our_pri), (theirs, their_pri) = np.reshape(rows, (-1, 2, 2)).mean(axis=0)
    print(f"{name}: {ours:.2f} s against {theirs:.2f}, {theirs / ours:.1f} times faster (target 2);", end=" ")
    print(f"PRI {our_pri:.3f} against {their_pri:.3f}, on {len(paths)} images", flush=True)


if __name__ == "__main__":
    parts = {
        "wrapping": wrapping,
        "growth": growth,
        "normalized-cuts": partial(against, "normalized-cuts", usual_normalized_cuts),
        "mean-shift": partial(against, "mean-shift", usual_mean_shift),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(parts)}; left out, all")
    arguments = parser.parse_args()
    for part in arguments.parts or parts:
        parts[part](sorted((arguments.data / "images" / "val").glob("*.jpg"))[::10])
