"""DETR (Carion et al. 2020): boxes of the things that it knows."""

import math
from pathlib import Path

import numpy as np

from ellipselex.arrays import Array, Image
from ellipselex.models.graph_files import checkpoint_graphs
from ellipselex.models.image_input import as_input
from ellipselex.models.runtime import Network

# DETR was trained on shorter sides from 480 to 800. This many pixels cost 0.7 of the usual 800 x 1066.
_PIXELS = 672 * 896
_LONGEST_SIDE = 1333


class Detector:
    """The DETR checkpoint in a folder. `Network` describes `device` and `unload`."""

    def __init__(self, folder: Path, device: str | None, unload: bool = False) -> None:
        parts = checkpoint_graphs(folder, "DETR")
        self._early, self._late, self._transformer = (
            Network(part, device, large=True, unload=unload) for part in parts
        )

    def detect(self, image: Image) -> dict[str, Array]:
        """`boxes` (N, 4) as (y0, x0, y1, x1), the `scores` that each is an object, and `classes`, best first.

        `chances` (N, classes) divides each score among all the classes.
        """
        height, width = image.shape[:2]
        zoom = min(math.sqrt(_PIXELS / (height * width)), _LONGEST_SIDE / max(height, width))
        shape = max(32, round(height * zoom)), max(32, round(width * zoom))
        logits, shares = self._transformer(*self._late(*self._early(as_input(image, shape))))
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        scores = 1 - odds[:, -1] / odds.sum(axis=1)  # the last class is "no object"
        centres, sizes = shares[:, [1, 0]], shares[:, [3, 2]]
        boxes = np.hstack([centres - sizes / 2, centres + sizes / 2]).clip(0, 1) * np.array(
            [height, width] * 2, np.float32
        )
        order = np.argsort(-scores, kind="stable")
        classes, chances = logits[order, :-1].argmax(axis=1), (odds[:, :-1] / odds.sum(axis=1, keepdims=True))[order]
        return {"boxes": boxes[order], "scores": scores[order], "classes": classes, "chances": chances.astype("f2")}
