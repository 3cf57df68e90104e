"""Runs the detector again on a mirrored picture and on tiles of it, where small objects are larger."""

import math

import numpy as np

from ellipselex.arrays import Array, Box, Shape
from ellipselex.base_scene import BaseScene
from ellipselex.geometry import padded, window
from ellipselex.images import reduced
from ellipselex.models.hub import model_folder
from ellipselex.models.inference import loaded_detector, stored
from ellipselex.panoramas import WORKING_SIDE, section_shape, section_tiles

_TILE = 0.6  # of a section's sides
_SECTION_MARGIN = 0.2


def sections(shape: Shape) -> list[Box]:
    """The whole picture, or a panorama's overlapping sections."""
    return section_tiles(shape, _SECTION_MARGIN)


def tiles(shape: Shape) -> list[Box]:
    """Overlapping tiles that cover the picture: four for an ordinary one."""
    height, width = sides = _TILE * np.array(section_shape(shape))
    tops, lefts = (
        np.linspace(0, whole - side, math.ceil(whole / side * 1.15)) for whole, side in zip(shape, sides, strict=True)
    )
    return [padded((top, left, top + height, left + width), 0, shape) for top in tops for left in lefts]


def view_detections(scene: BaseScene, name: str, view: Box) -> dict[str, Array]:
    """The named detector's `boxes` and `chances` in the mirror image of a part of the picture, taken at full size.

    The boxes are in pixels of the working image.
    """
    folder = model_folder(name)

    def detect() -> dict[str, Array]:
        zoom = np.tile(np.divide(scene.full_shape, scene.shape), 2)
        crop = reduced(scene.picture.pixels[window(padded(tuple(zoom * view), 0, scene.full_shape))], WORKING_SIDE)
        found = loaded_detector(name, scene.models).detect(np.ascontiguousarray(crop[:, ::-1]))
        y0, x0, y1, x1 = (found["boxes"] / np.tile(crop.shape[:2], 2)).T
        boxes = np.stack([y0, 1 - x1, y1, 1 - x0], axis=1) * np.tile(np.subtract(view[2:], view[:2]), 2)
        return {"boxes": (boxes + np.tile(view[:2], 2)).astype(np.float32), "chances": found["chances"]}

    key = f"detections in {view} of {scene.full_shape} 1"
    return scene.once((key, name), lambda: stored(scene, key, [folder], detect))
