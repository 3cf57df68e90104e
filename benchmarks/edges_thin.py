"""Makes a set of thin, intricate things for edges.py: python benchmarks/edges_thin.py FOLDER

Wheels, pylons and bare trees are drawn on enlarged sample photographs, by other code than the training composites.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
from skimage import data

WIDTH, HEIGHT, ZOOM = 1600, 1200, 3


def line(canvas: np.ndarray, start: complex, end: complex, width: float) -> None:
    ends = ((round(ZOOM * point.real), round(ZOOM * point.imag)) for point in (start, end))
    cv2.line(canvas, *ends, 255, max(round(ZOOM * width), 1))


def wheel(canvas: np.ndarray, rng: np.random.Generator) -> None:
    centre, radius, width = 800 + 600j, int(rng.integers(330, 450)), rng.uniform(3, 9)
    cv2.circle(canvas, (800 * ZOOM, 600 * ZOOM), radius * ZOOM, 255, 50 * ZOOM)
    line(canvas, centre, centre, 110)
    for angle in np.linspace(0, 2 * np.pi, rng.integers(10, 22), endpoint=False):
        line(canvas, centre, centre + radius * np.exp(1j * angle), width)


def pylon(canvas: np.ndarray, rng: np.random.Generator) -> None:
    count = rng.integers(5, 9)
    left, right = np.linspace(520 + 1080j, 740 + 140j, count), np.linspace(1080 + 1080j, 860 + 140j, count)
    for leg, other in (left, right), (right, left):
        line(canvas, leg[0], leg[-1], 30)
        for step in range(count - 1):
            line(canvas, leg[step], other[step + 1], 9)
    line(canvas, 480 + 280j, 1120 + 280j, 24)


def tree(canvas: np.ndarray, rng: np.random.Generator, root: complex = 800 + 1200j, growth: complex = -300j) -> None:
    line(canvas, root, root + growth, abs(growth) ** 2 / 1300)
    if abs(growth) > 75:
        for turn in -1, 1:
            tree(
                canvas, rng, root + growth, growth * rng.uniform(0.68, 0.8) * np.exp(1j * turn * rng.uniform(0.2, 0.6))
            )


if __name__ == "__main__":
    folder, rng = Path(sys.argv[1]), np.random.default_rng(0)
    grounds = data.stereo_motorcycle()[0][:150, 300:500], data.immunohistochemistry()[:200, :270]
    for kind in "images", "masks":
        (folder / kind).mkdir(parents=True, exist_ok=True)
    for number, draw in enumerate([wheel, pylon, tree, tree, wheel, pylon]):
        draw(canvas := np.zeros((HEIGHT * ZOOM, WIDTH * ZOOM), np.uint8), rng)
        alpha = cv2.GaussianBlur(cv2.resize(canvas, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA), (0, 0), 0.6)
        back = cv2.resize(grounds[number % 2], (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)
        front = (0.5 + cv2.resize(data.gravel(), (WIDTH, HEIGHT))[..., None] / 400) * rng.uniform(20, 200, 3)
        image = back + alpha[..., None] / 255 * (front - back) + rng.normal(0, 2, back.shape)
        name = f"{number}-{draw.__name__}"
        cv2.imwrite(folder / "images" / f"{name}.jpg", image.clip(0, 255).astype(np.uint8)[..., ::-1])
        cv2.imwrite(folder / "masks" / f"{name}.png", alpha)
