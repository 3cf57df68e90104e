"""Fits the network that redraws SAM's masks for the guided method. Afterwards, fit the prior again.

python -m ellipselex_simulate.fit_shaper ellipselex/models/shaper.safetensors COCO_FOLDER:337 [--cache DIR]
"""

from collections.abc import Iterator

import numpy as np
import torch
from safetensors.torch import save_file
from torch.nn import functional

from ellipselex import Scene
from ellipselex.arrays import Array, FloatBox
from ellipselex.boxes import box_f1
from ellipselex.decoders.guided.proposals import seen_in_boxes
from ellipselex.geometry import Patch
from ellipselex.models.inference import detections
from ellipselex.models.networks.shaper import Shaper
from ellipselex.models.sam_prompts import regridded
from ellipselex.models.settings import DEFAULT_DETECTOR
from ellipselex.models.shaper_input import grid_box, network_input
from ellipselex_simulate.datasets.base import LabelledImage
from ellipselex_simulate.fit_prior import command_line

_LEAST_F1 = 0.55  # of a detection's box with an object's
# Boxes from answers or from an unseen image are further off, so each is also jittered, by a share of it plus pixels.
_JITTERS, _JITTER_SHARE, _JITTER_PIXELS = (0, 1, 1), 0.03, 0.6
_EPOCHS, _BATCH = 12, 32


def detected_box(scene: Scene, truth: Patch) -> Array | None:
    """The detector's box for an object, if it has one."""
    detected = detections(scene, DEFAULT_DETECTOR)
    fits = box_f1(np.array([truth.box]), detected["boxes"])[0]
    best = (fits + 0.15 * detected["scores"]).argmax()
    return detected["boxes"][best] if fits[best] > _LEAST_F1 else None


def examples(scene: Scene, image: LabelledImage, rng: np.random.Generator) -> Iterator[tuple[Array, Array]]:
    """What the network sees of each object's true box and the detector's, and its true mask on the same grid."""
    for truth in (target.patch() for target in image.targets if target.shape == scene.shape):
        if truth.pixels.size:
            given = np.array(truth.box), detected_box(scene, truth)
            boxes = [jittered(box, jitter, rng) for box in given if box is not None for jitter in _JITTERS]
            mask = truth.mask().astype(np.float32)
            for masks, box in zip(seen_in_boxes(scene, boxes), boxes, strict=True):
                seen = network_input(masks, box)
                yield seen, regridded(mask, (0, 0, *scene.shape), grid_box(box), seen.shape[1:])


def jittered(box: Array, jitter: float, rng: np.random.Generator) -> FloatBox:
    corners = box.reshape(2, 2)
    spread = _JITTER_SHARE * (corners[1] - corners[0]) + _JITTER_PIXELS
    (y0, x0), (y1, x1) = np.sort(rng.normal(corners, jitter * spread), axis=0).tolist()
    return y0, x0, y1, x1


def fitted(inputs: torch.Tensor, truths: torch.Tensor) -> Shaper:
    torch.manual_seed(0)
    shaper = Shaper()
    batches = [batch for _ in range(_EPOCHS) for batch in torch.randperm(len(inputs)).split(_BATCH)]
    optimiser = torch.optim.AdamW(shaper.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.004, total_steps=len(batches))
    for number, batch in enumerate(batches):
        seen, truth = (part[batch].flip(-1) if number % 2 else part[batch] for part in (inputs, truths))
        logits = shaper.margin(seen) / 2
        soft_f1 = 2 * (logits.sigmoid() * truth).sum((1, 2)) / (logits.sigmoid() + truth).sum((1, 2))
        optimiser.zero_grad()
        (0.3 * functional.binary_cross_entropy_with_logits(logits, truth) - soft_f1.mean()).backward()
        optimiser.step()
        schedule.step()
    return shaper


def main() -> None:
    out, images, models = command_line(__doc__)
    rng = np.random.default_rng(0)
    pairs = [pair for image in images for pair in examples(Scene(image.source, models=models), image, rng)]
    shaper = fitted(*(torch.from_numpy(np.array(part)) for part in zip(*pairs, strict=True)))
    save_file(shaper.state_dict(), out, metadata={"version": "1"})


if __name__ == "__main__":
    main()
