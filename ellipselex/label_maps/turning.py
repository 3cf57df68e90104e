"""Some tools label a photograph as it is stored, and others as it is shown after its EXIF turn."""

import warnings
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from ellipselex.arrays import Array
from ellipselex.errors import EllipselexError
from ellipselex.files import shown, stamp
from ellipselex.images import read_picture, reduced
from ellipselex.label_maps.decoding import turned
from ellipselex.region_metrics import boundaries
from ellipselex.store.image_files import SIDEWAYS, orientation_of

_SIDE = 320  # pixels, at which outlines and edges are compared
MARGIN = 1.3  # by which the edges must be stronger under the turned outlines


class TurnedLabelsWarning(UserWarning):
    """A label image was of a photograph's stored pixels, which its size could not show."""


def doubtful_turn(labels: Array, photograph: Path) -> int:
    """The EXIF code by which to turn labels whose size fits either way, as after half a turn, or else 1.

    They are taken to be upright unless their outlines, when turned, lie on clearly stronger edges.
    """
    turn = orientation_of(photograph)
    if turn not in range(2, 9) or (turn in SIDEWAYS and labels.shape[0] != labels.shape[1]):
        return 1
    edges = _edges(photograph, stamp(photograph))
    if edges is None or not gain(labels, turn, edges) > MARGIN:
        return 1
    notice = f"the labels of {shown(photograph)} fit it as it is stored, so they are turned as its EXIF tag says"
    warnings.warn(notice, TurnedLabelsWarning, stacklevel=1)
    return turn


def gain(labels: Array, turn: int, edges: Array) -> float:
    """The mean edge under the outlines when they are turned, over that when they are not."""
    height, width = edges.shape
    rows, columns = (
        ((np.arange(new) + 0.5) * old / new).astype(int) for new, old in zip((height, width), labels.shape, strict=True)
    )
    outlines = boundaries(labels[np.ix_(rows, columns)])
    if not outlines.any() or (others := turned(outlines, turn)).shape != edges.shape:
        return 1
    return float(edges[others].mean() / edges[outlines].mean())


def edges_of(pixels: Array) -> Array:
    """Each edge against those around it, so that an outline gains nothing by lying in grass."""
    small = cv2.GaussianBlur(reduced(pixels, _SIDE).astype(np.float32), (0, 0), 1)
    strength = np.hypot(cv2.Sobel(small, -1, 1, 0), cv2.Sobel(small, -1, 0, 1)).max(axis=2)
    return (strength + 4) / (cv2.GaussianBlur(strength, (0, 0), 6) + 16)


@lru_cache(maxsize=4)
def _edges(photograph: Path, _stamp: object) -> Array | None:
    try:
        return edges_of(read_picture(photograph).pixels)
    except EllipselexError:  # whoever needs the photograph says why
        return None
