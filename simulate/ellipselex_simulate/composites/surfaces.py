"""Random colours and textures for an object and its background."""

import cv2
import numpy as np
from numpy.random import Generator
from skimage import data

from ellipselex.arrays import Array
from ellipselex_simulate.composites.fields import blurred, log_uniform, smooth_noise

# Those of scikit-image's own photographs that are CC0 or in the public domain.
_COLOUR_PHOTOGRAPHS = data.astronaut, data.coffee, data.chelsea, data.rocket
_GREY_PHOTOGRAPHS = data.camera, data.brick, data.grass, data.gravel
_SCATTERED = 10


class Surfaces:
    """Pieces of photographs and of scattered shapes, turned, scaled and recoloured."""

    def __init__(self, rng: Generator) -> None:
        self._rng = rng
        colour = [load() for load in _COLOUR_PHOTOGRAPHS]
        grey = [cv2.cvtColor(load(), cv2.COLOR_GRAY2RGB) for load in _GREY_PHOTOGRAPHS]
        self._sources = 3 * colour + grey + [_scattered_shapes(rng) for _ in range(_SCATTERED)]

    def take(self, side: int, *, plainness: float = 0.25) -> Array:
        """A square of float32 colours, which may pass 0 and 1. It is nearly plain with the chance `plainness`."""
        rng = self._rng
        source = self._sources[rng.integers(len(self._sources))]
        angle = rng.uniform(0, 360) if rng.random() < 0.6 else 90 * rng.integers(4)
        matrix = cv2.getRotationMatrix2D((side / 2, side / 2), float(angle), log_uniform(rng, 0.4, 1.8))
        matrix[:, 2] += rng.uniform(0, np.subtract(source.shape[1::-1], side / 2))
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        piece = cv2.warpAffine(source, matrix, (side, side), flags=flags, borderMode=cv2.BORDER_REFLECT)
        piece = piece / np.float32(255)
        mean = np.array(cv2.mean(piece)[:3])
        contrast = log_uniform(rng, 0.02, 0.3) if rng.random() < plainness else rng.uniform(0.6, 1.4)
        saturation = rng.uniform(0, 1.3)
        mixing = contrast * (saturation * np.eye(3)[rng.permutation(3)] + (1 - saturation) / 3)
        colour = rng.uniform(0.05, 0.92) + rng.normal(0, log_uniform(rng, 0.01, 0.25), 3)
        colour = (colour if rng.random() < 0.7 else rng.permutation(mean)).clip(0.02, 0.98)
        if rng.random() < 0.5:  # as shading does, which keeps the hue
            mixing *= (colour / colour.mean())[:, None]
        return cv2.transform(piece, np.column_stack([mixing, colour - mixing @ mean]))


def _scattered_shapes(rng: Generator, side: int = 768) -> Array:
    """Overlapping discs, bars and lines of all sizes: the "dead leaves" model of a photograph."""
    canvas = np.full((side, side, 3), 128, np.uint8)
    for size in np.sort(6 / np.sqrt(rng.uniform(0.0004, 1, 1500)) * log_uniform(rng, 1, 12))[::-1]:
        colour = (rng.uniform(0, 255) + rng.normal(0, rng.choice([5, 40]), 3)).tolist()
        shape = rng.uniform(0, side, 2).tolist(), (size, size * log_uniform(rng, 0.03, 1) + 1), rng.uniform(0, 180)
        if rng.random() < 0.5:
            cv2.ellipse(canvas, shape, colour, cv2.FILLED, cv2.LINE_AA)
        else:
            cv2.fillPoly(canvas, [cv2.boxPoints(shape).astype(np.int32)], colour, cv2.LINE_AA)
    light = 1 + 0.12 * smooth_noise(rng, side, 50) + 0.03 * smooth_noise(rng, side, 4)
    return (blurred(canvas, 0.6) * light[..., None]).clip(0, 255).astype(np.uint8)
