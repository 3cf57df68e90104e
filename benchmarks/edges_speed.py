"""The time and memory of finishing a cut-out: python benchmarks/edges_speed.py IMAGE MASK

The photograph is enlarged to each size, in a process of its own, and its true mask at the working size stands for the
selection. The times are CPU seconds with the networks loaded. The peak memory includes reading and saving, on Linux.
"""

import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import cv2
import edges
import numpy as np
from skimage import data

import ellipselex
from ellipselex.finishing import matte, true_outline
from ellipselex.masks import as_mask, outline_length
from ellipselex.store.cutouts import Pngs

MEGAPIXELS, BASELINE_MEGAPIXELS = (3, 12, 50), 12
SMALL_OBJECTS = 50


def enlarged(image: str, mask: str, megapixels: float) -> tuple[np.ndarray, np.ndarray]:
    layers = cv2.imread(image, cv2.IMREAD_COLOR_RGB), cv2.imread(mask, cv2.IMREAD_GRAYSCALE)
    zoom = (megapixels * 1e6 / layers[1].size) ** 0.5
    return tuple(cv2.resize(layer, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC) for layer in layers)


def ours(image: str, mask: str, megapixels: float) -> str:
    sample = ellipselex.Scene(data.coffee())
    true_outline(sample, ellipselex.Ellipse(113, 291, 0, 118, 0.81).mask(sample.shape), with_sam=True)
    pixels, truth = enlarged(image, mask, megapixels)
    scene = ellipselex.Scene(pixels)
    scene.prepare()  # as for the questions
    working, clock = as_mask(truth > 127, "the object", scene.shape, scene.full_shape), [time.process_time()]
    full = true_outline(scene, working, with_sam=True)
    clock.append(time.process_time())
    matte(scene, full)
    clock.append(time.process_time())
    Pngs()(scene.picture, full)
    outline, soft, files = np.diff([*clock, time.process_time()])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
    return (
        f"{megapixels} MP, an outline of {outline_length(full)} px: {outline + soft:.2f} s, of which the matte "
        f"{soft:.2f} s; PNG files {files:.2f} s; peak {peak:.0f} MB"
    )


def small_objects() -> str:
    scene = ellipselex.Scene(data.coffee())
    masks = [ellipselex.Ellipse(200, 100 + 8 * n, 0, 40, 0.7).mask(scene.shape) for n in range(SMALL_OBJECTS + 1)]
    matte(scene, masks.pop())
    began = time.process_time()
    for mask in masks:
        matte(scene, mask)
    return f"the matte of an object 80 px long: {1000 * (time.process_time() - began) / SMALL_OBJECTS:.0f} ms"


def baseline(image: str, mask: str) -> str:
    edges.stock_sam()
    edges.with_matting(*enlarged(image, mask, 0.05))  # pymatting compiles on first use
    pixels, truth = enlarged(image, mask, BASELINE_MEGAPIXELS)
    began = time.process_time()
    edges.with_matting(pixels, edges.mouse(pixels, truth))
    return f"{BASELINE_MEGAPIXELS} MP, the baseline with matting: {time.process_time() - began:.2f} s"


if __name__ == "__main__":
    jobs = [(ours, *sys.argv[1:], size) for size in MEGAPIXELS] + [(small_objects,), (baseline, *sys.argv[1:])]
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for job in jobs:
            print(pool.submit(*job).result(), flush=True)
