"""An object on a transparent ground."""

import threading
from typing import TYPE_CHECKING

import cv2
import numpy as np

from ellipselex.arrays import Array, Image, Mask
from ellipselex.errors import EllipselexError
from ellipselex.geometry import bounding_box, window
from ellipselex.images.writing import png
from ellipselex.masks import to_rle

if TYPE_CHECKING:
    from ellipselex.scene import Scene


def cut_out(pixels: Image, mask: Mask, alpha: Array | None = None) -> Array:
    """RGBA uint8 of the image's size. Transparent pixels are all zero, so the background cannot be brought back."""
    mask = np.asarray(mask, dtype=bool)
    for name, layer in ("mask", mask), ("alpha", alpha):
        if layer is not None and layer.shape != pixels.shape[:2]:
            raise EllipselexError(f"the {name} has shape {layer.shape}, but the image has {pixels.shape[:2]}")
    rgba = np.zeros((*mask.shape, 4), dtype=np.uint8)
    crop = window(bounding_box(mask))
    if (visible := mask[crop]).size:
        colours = cv2.cvtColor(pixels[crop], cv2.COLOR_RGB2RGBA)
        if alpha is not None:
            colours[..., 3], visible = alpha[crop], visible & (alpha[crop] > 0)
        np.copyto(rgba.view(np.uint32)[crop], colours.view(np.uint32), where=visible[..., None])
    return rgba


class Pngs:
    """Gives an object's mask and cut-out as files. It keeps the last, so one thread can make what another will save."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._last: tuple[object, dict[str, bytes]] = None, {}

    def __call__(self, scene: "Scene", mask: Mask) -> dict[str, bytes]:
        key, picture = (scene.sha256, to_rle(mask)), scene.picture
        with self._lock:
            if self._last[0] != key:
                cutout = png(cut_out(picture.own_colours, mask, picture.alpha), profile=picture.profile)
                self._last = key, {"mask": png(mask * np.uint8(255)), "cutout": cutout}
            return self._last[1]
