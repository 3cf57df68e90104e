from typing import NamedTuple

import cv2
import numpy as np
import pytest

FRONT, BACK = np.array([200, 60, 40]), np.array([40, 150, 210])


class Composite(NamedTuple):
    image: np.ndarray
    alpha: np.ndarray

    @property
    def mask(self):
        return self.alpha > 0.5


@pytest.fixture(scope="session")
def composite():
    """Lays what `draw(canvas)` draws, at `zoom` times the size, in red on a blue ground."""

    def make(draw, shape=(200, 240), zoom=4):
        canvas = np.zeros(np.multiply(shape, zoom), np.uint8)
        draw(canvas)
        alpha = cv2.resize(canvas, shape[::-1], interpolation=cv2.INTER_AREA) / np.float32(255)
        colours = (BACK + np.linspace(0, 1, 256)[:, None] * (FRONT - BACK)).round().astype(np.uint8)
        noise = np.random.default_rng(0).integers(0, 4, (*shape, 3), dtype=np.uint8)
        return Composite(colours[(255 * alpha).round().astype(np.uint8)] + noise, alpha)

    return make


@pytest.fixture(scope="session")
def disc(composite):
    return composite(lambda canvas: cv2.circle(canvas, (480, 400), 250, 255, cv2.FILLED))
