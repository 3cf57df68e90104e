"""The edges of saved cut-outs, beside two mouse baselines: python benchmarks/edges.py SET... [--cache FOLDER]

A SET is a folder with `images/`, and true alpha mattes of the same names in `masks/`. A simulated exact person answers
a careful guided selection until it is done, and the cut-out is saved and read back. The baselines are stock SAM 2.1
tiny from the true box, and that with pymatting's closed-form solver. They need the research extra and pymatting.

A set's subjects are taken in the order of their names. Every third, from the first, is for tuning and the others are
for reporting. Views of one subject, named SUBJECT_01 and so on, stay together.
"""

import argparse
import re
import tempfile
from functools import cache
from pathlib import Path

import cv2
import numpy as np

import ellipselex
import ellipselex_simulate as lab
from ellipselex.geometry import Patch, bounding_box
from ellipselex.images import reduced
from ellipselex.masks import as_mask
from ellipselex.models.cache import cached
from ellipselex.models.hub import model_folder
from ellipselex.models.settings import DEFAULT_SAM
from ellipselex.store import Store

BAND, TRIMAP = 0.005, 0.006  # of the image's diagonal
MATTING_SIDE = 1600
MOST_ANSWERS = 60


def cases(folder: Path, part: str) -> list[tuple[Path, Path]]:
    """The images and true mattes of a set's part: "tune" or "report"."""
    images = {path: re.sub(r"_\d\d$", "", path.stem) for path in sorted((folder / "images").iterdir())}
    tuning = sorted(set(images.values()))[::3]
    chosen = [path for path, subject in images.items() if (subject in tuning) == (part == "tune")]
    return [(path, folder / "masks" / f"{path.stem}.png") for path in chosen]


def depth(mask: np.ndarray) -> np.ndarray:
    """Each pixel's distance from the nearest one outside the mask. The image's border is no edge."""
    return cv2.distanceTransform(mask.astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)


def scores(alpha: np.ndarray, truth: np.ndarray) -> tuple[float, float]:
    """The boundary IoU and the edge error of a uint8 alpha."""
    band = round(BAND * np.hypot(*truth.shape))
    ours, theirs = (mask & (depth(np.pad(mask, 1))[1:-1, 1:-1] <= band) for mask in (alpha > 127, truth > 127))
    near = (np.maximum(depth(truth > 127), depth(truth <= 127)) <= band)[band:-band, band:-band]
    errors = cv2.absdiff(alpha, truth)[band:-band, band:-band]
    return (ours & theirs).sum() / (ours | theirs).sum(), errors[near].mean() / 255


@cache
def stock_sam() -> tuple:
    from transformers import Sam2ImageProcessor, Sam2Model, Sam2Processor

    return Sam2Model.from_pretrained(model_folder(DEFAULT_SAM)), Sam2Processor(Sam2ImageProcessor())


def mouse(pixels: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Stock SAM's mask from the true box, as a uint8 alpha."""
    import torch

    model, processor = stock_sam()
    y0, x0, y1, x1 = bounding_box(truth > 127)
    inputs = processor(images=pixels, input_boxes=[[[x0, y0, x1, y1]]], return_tensors="pt")
    with torch.inference_mode():
        logits = model(**inputs, multimask_output=False).pred_masks
    return processor.post_process_masks(logits, inputs["original_sizes"])[0][0, 0].numpy() * np.uint8(255)


def with_matting(pixels: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """The closed-form matte in a fixed band around a mask's edge."""
    from pymatting import estimate_alpha_cf

    small = reduced(pixels, MATTING_SIDE)
    mask = cv2.resize(alpha, small.shape[1::-1], interpolation=cv2.INTER_AREA) > 127
    unknown = np.maximum(depth(mask), depth(~mask)) <= TRIMAP * np.hypot(*mask.shape)
    solved = estimate_alpha_cf(small / 255, np.where(unknown, 0.5, mask))
    return np.round(255 * cv2.resize(solved, alpha.shape[::-1])).astype(np.uint8)


def baselines(scene: ellipselex.Scene, truth: np.ndarray) -> dict[str, np.ndarray]:
    def compute() -> dict[str, np.ndarray]:
        alpha = mouse(scene.picture.pixels, truth)
        return {"mouse": alpha, "with matting": with_matting(scene.picture.pixels, alpha)}

    return cached(scene.models.cache_dir, f"mouse baselines 1 {scene.sha256} {bounding_box(truth > 127)}", compute)


def selected(scene: ellipselex.Scene, truth: np.ndarray) -> ellipselex.Selection:
    working = Patch.of(as_mask(truth > 127, "the object", scene.shape, scene.full_shape))
    person = lab.ExactPerson(working, np.random.default_rng(0), task="cutout")
    selection = scene.select(effort="careful", task="cutout")
    while not selection.done and len(selection.answers) < MOST_ANSWERS:
        selection.answer(person.answer(selection.question))
    return selection


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", type=Path, nargs="+")
    parser.add_argument("--part", choices=["tune", "report"], default="report")
    parser.add_argument("--cache", type=Path, help="keeps the models' outputs and the baselines")
    parser.add_argument("--out", type=Path, help="keeps the cut-outs")
    arguments = parser.parse_args()
    models = ellipselex.Models(cache_dir=arguments.cache, required=True)
    with tempfile.TemporaryDirectory() as scratch:
        store = Store(arguments.out or scratch)
        for folder in arguments.sets:
            rows = []
            for image, true_matte in cases(folder, arguments.part):
                scene, truth = ellipselex.Scene(image, models=models), cv2.imread(true_matte, cv2.IMREAD_GRAYSCALE)
                saved = cv2.imread(store.save(selected(scene, truth)).cutout_path, cv2.IMREAD_UNCHANGED)[..., 3]
                alphas = baselines(scene, truth) | {"EllipseLex": saved}
                rows.append([scores(alpha, truth) for alpha in alphas.values()])
                print(
                    f"  {image.name}", *(f"{iou:.2f} / {error:.3f}" for iou, error in rows[-1]), sep="   ", flush=True
                )
            for name, (iou, error) in zip(alphas, np.mean(rows, axis=0), strict=True):
                print(f"{folder.name}, {len(rows)} images, {name}: boundary IoU {iou:.3f}, edge error {error:.3f}")


if __name__ == "__main__":
    main()
