"""Some tools label a photograph as it is stored, and others as it is shown after its EXIF turn."""

import warnings
from pathlib import Path

import cv2
import numpy as np

from ellipselex.arrays import Array
from ellipselex.errors import EllipselexError
from ellipselex.files import shown
from ellipselex.images.reading import read_thumbnail
from ellipselex.label_maps.decoding import turned
from ellipselex.region_metrics import boundaries
from ellipselex.store.image_files import SIDEWAYS, orientation_of

_SIDE = 320  # pixels, at which outlines and edges are compared
LEAST_EVIDENCE = 8  # it turned 1 of 1,476 upright objects in COCO's training images


class TurnedLabelsWarning(UserWarning):
    """A label image was of a photograph's stored pixels, which its size could not show."""


def doubtful_turn(labels: Array, photograph: Path) -> int:
    """The EXIF code by which to turn labels whose size fits either way, as after half a turn, or else 1.

    They are taken to be upright unless their outlines, when turned, lie on clearly stronger edges.
    """
    turn = orientation_of(photograph)
    if turn not in range(2, 9) or (turn in SIDEWAYS and labels.shape[0] != labels.shape[1]):
        return 1
    try:
        if evidence(labels, turn, edges_of(photograph)) < LEAST_EVIDENCE:
            return 1
    except EllipselexError:  # whoever needs the photograph says why it cannot be read
        return 1
    notice = f"the labels of {shown(photograph)} fit it as it is stored, so they are turned as its EXIF tag says"
    warnings.warn(notice, TurnedLabelsWarning, stacklevel=1)
    return turn


def evidence(labels: Array, turn: int, edges: Array) -> float:
    """How much stronger the edges are under the outlines when those are turned. A short outline says little."""
    height, width = edges.shape
    rows, columns = (
        ((np.arange(new) + 0.5) * old / new).astype(int) for new, old in zip((height, width), labels.shape, strict=True)
    )
    outlines = boundaries(labels[np.ix_(rows, columns)])
    if not outlines.any() or (others := turned(outlines, turn)).shape != edges.shape:
        return 0
    return float(np.log(edges[others].mean() / edges[outlines].mean()) * np.sqrt(outlines.sum()))


def edges_of(photograph: Path) -> Array:
    """Each edge against those around it, so that an outline gains nothing by lying in grass."""
    small = cv2.GaussianBlur(read_thumbnail(photograph, _SIDE).astype(np.float32), (0, 0), 1)
    strength = np.hypot(cv2.Sobel(small, -1, 1, 0), cv2.Sobel(small, -1, 0, 1)).max(axis=2)
    return (strength + 4) / (cv2.GaussianBlur(strength, (0, 0), 6) + 16)
