"""What every semantic segmenter shares: it scores each class at its own image size, and the best class wins."""

from collections.abc import Callable

import cv2
import numpy as np

from ellipselex.arrays import Array, Image
from ellipselex.images import reduced

BACKGROUND = "background"  # the name of label 0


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
