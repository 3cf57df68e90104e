"""Takes the old background's colour out of partly transparent pixels."""

import cv2
import numpy as np

from ellipselex.arrays import Array
from ellipselex.finishing.reduction import edge_tiles, shrunk
from ellipselex.geometry import window
from ellipselex.models.sam_prompts import regridded

_CELL, _TILE = 3, 96  # in reduced pixels
_WINDOWS = (3, 1.0), (7, 0.03), (21, 0.001)  # cells a side, and how much each counts
_PURITY = (np.arange(256, dtype=np.float32) / 255) ** 12  # how much a pixel with each alpha tells of the object


def clean_colours(rgba: Array, colours: Array, alpha: Array, factor: int, own_alpha: Array | None) -> None:
    """Gives partly transparent pixels the object's own colours, in place.

    Each takes the colour of the pure pixels nearby, changed by the least that explains what was photographed.

    Args:
        rgba: The photograph's colours with the object's alpha.
        colours: Those colours, reduced.
        alpha: That alpha, reduced.
        factor: By how much they are reduced.
        own_alpha: The picture's own transparency, reduced, if it has any. What that hides is not used.
    """
    visible = np.float32(1) if own_alpha is None else own_alpha / np.float32(255)
    layers = [_spread(colours, cv2.LUT(alpha, table + 1e-7) * visible) for table in (_PURITY, _PURITY[::-1])]
    over = 0, 0, layers[0].shape[0] * _CELL * factor, layers[0].shape[1] * _CELL * factor
    for tile in edge_tiles(rgba[..., 3].copy(), _TILE * factor):
        pixels = rgba[window(tile)]
        partial = np.nonzero((pixels[..., 3] > 0) & (pixels[..., 3] < 255))
        front, back = (regridded(layer, over, tile, pixels.shape[:2])[partial] for layer in layers)
        seen, share = pixels[partial][:, :3], pixels[partial][:, 3:] / np.float32(255)
        unexplained = seen - share * front - (1 - share) * back
        pixels[..., :3][partial] = (front + unexplained * share / (share**2 + (1 - share) ** 2) + 0.5).clip(0, 255)


def _spread(colours: Array, weights: Array) -> Array:
    """For each cell, the weighted mean of the colours around it. The nearest that have any weight count for most."""
    weighted = cv2.multiply(cv2.cvtColor(colours, cv2.COLOR_RGB2RGBA), cv2.merge([weights] * 4), dtype=cv2.CV_32F)
    cells = shrunk(weighted, _CELL)
    sums = np.sum([count * cv2.GaussianBlur(cells, (side, side), 0) for side, count in _WINDOWS], axis=0)
    return 255 * sums[..., :3] / (sums[..., 3:] + 1e-12)
