"""The sheet of sample cut-outs in docs/cutouts.md: python benchmarks/edges_sheet.py docs/images/cutouts.webp

A simulated person selects each object. The one that they have in mind is SAM's for some boxes, with its holes filled.
"""

import sys

import cv2
import numpy as np
from edges import selected
from PIL import Image
from scipy.ndimage import binary_fill_holes
from skimage import data

import ellipselex
from ellipselex.arrays import Box
from ellipselex.finishing import matte
from ellipselex.segmenters.registry import segmenter

SIDE, ZOOM = 224, 4
LIGHT, DARK = (245, 245, 245, 255), (25, 28, 36, 255)
# Each photograph, boxes around its object or its parts, and two places (y, x) near which the edge is enlarged.
SAMPLES = [
    (data.astronaut, [(14, 18, 512, 368)], [(30, 190), (110, 300)]),
    (data.coffee, [(16, 74, 392, 482), (18, 172, 305, 412)], [(35, 220), (330, 430)]),
    (data.camera, [(60, 0, 512, 335)], [(75, 190), (170, 95)]),
    (data.rocket, [(120, 305, 410, 340)], [(135, 320), (300, 310)]),
]


def over(rgba: np.ndarray, ground: tuple[int, ...]) -> Image.Image:
    return Image.alpha_composite(Image.new("RGBA", rgba.shape[1::-1], ground), Image.fromarray(rgba)).convert("RGB")


def row(pixels: np.ndarray, boxes: list[Box], places: list[tuple[int, int]]) -> list[Image.Image]:
    scene = ellipselex.Scene(pixels if pixels.ndim == 3 else cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB))
    parts = [segmenter("sam")(scene, ellipselex.Prompt(box=box))[0].patch.mask() for box in boxes]
    wanted = binary_fill_holes(np.any(parts, axis=0))
    mask = selected(scene, wanted * np.uint8(255)).mask(full_size=True)
    result, half = matte(scene, mask), SIDE // ZOOM // 2
    height, width = result.pixels.shape[:2]
    spare = max(height, width) * 1.06 - np.array([height, width])
    whole = np.pad(result.pixels, [*((int(each / 2),) * 2 for each in spare), (0, 0)])
    tiles = [over(whole, ground).resize((SIDE, SIDE), Image.Resampling.LANCZOS) for ground in (LIGHT, DARK)]
    rim, full = np.argwhere(mask[1:] != mask[:-1]), np.pad(result.full_size(), [(half, half), (half, half), (0, 0)])
    for place in places:
        y, x = rim[np.hypot(*(rim - place).T).argmin()]
        crop = full[y : y + 2 * half, x : x + 2 * half]
        tiles += [over(crop, ground).resize((SIDE, SIDE), Image.Resampling.NEAREST) for ground in (LIGHT, DARK)]
    return tiles


if __name__ == "__main__":
    rows = [np.hstack(row(load(), box, places)) for load, box, places in SAMPLES]
    Image.fromarray(np.vstack(rows)).save(sys.argv[1], quality=88)
