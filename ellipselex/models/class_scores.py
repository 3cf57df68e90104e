"""What every semantic segmenter shares: it scores each class at its own image size, and the best class wins."""

from collections.abc import Callable

import cv2
import numpy as np

from ellipselex.arrays import Array, Image
from ellipselex.images import reduced
from ellipselex.models.weights import Weights

BACKGROUND = "background"  # the name of label 0
SIZES = range(32, 1025)  # at which a model may work, up to a scene's working size


def categories_and_size(weights: Weights) -> tuple[tuple[str, ...], int]:
    """Checked with the arrays, as people edit a model's note to rename its classes."""
    weights.check_finite()
    names, size = weights.settings["categories"], weights.settings["size"]
    if not (isinstance(names, list) and all(isinstance(name, str) for name in names) and size in SIZES):
        raise ValueError("the classes or the size will not do")
    return tuple(names), int(size)


def best_classes(image: Image, size: int, score: Callable[[Image], Array]) -> Array:
    """Labels of the image's size. `score` gives (classes, h, w) for the image reduced to `size`."""
    scores = score(reduced(image, size))
    small = scores.argmax(0).astype(np.int32)
    if small.shape == image.shape[:2]:
        return small
    labels, best = np.zeros(image.shape[:2], np.int32), np.full(image.shape[:2], -np.inf, np.float32)
    for label in np.unique(small):  # enlarging scores gives smoother outlines than enlarging labels
        large = cv2.resize(scores[label], labels.shape[::-1])
        labels[large > best] = label
        np.maximum(best, large, out=best)
    return labels
