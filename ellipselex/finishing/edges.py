"""The opacity along a mask's edge."""

import cv2
import numpy as np

from ellipselex.arrays import Array, Image


def edge_alpha(image: Image, cover: Array) -> Array:
    """A uint8 alpha from a rough one: smoothed, and then fitted to the image's brightness by a guided filter."""

    def mean(values: Array) -> Array:
        return cv2.blur(values, (3, 3))

    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY).astype(np.float32)
    rough = cv2.GaussianBlur(cover.astype(np.float32), (0, 0), 0.7)
    slope = (mean(grey * rough) - mean(grey) * mean(rough)) / (mean(grey * grey) - mean(grey) ** 2 + 100)
    fitted = mean(slope) * grey + mean(mean(rough) - slope * mean(grey))
    return (1.3 * (fitted - 127.5) + 128).clip(0, 255).astype(np.uint8)
