"""The poster's picture grid: a column for each object, with its image, its truth and each method's mask."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

import cv2
import numpy as np

from ellipselex.arrays import Array, Box, Image, Mask, Shape
from ellipselex.geometry import bounding_box, padded
from ellipselex.images import reduced
from ellipselex.metrics import outline
from ellipselex.scene import Scene
from ellipselex_simulate.datasets.base import Dataset
from ellipselex_simulate.means import Means
from ellipselex_simulate.report.plots import shortened, wrapped
from ellipselex_simulate.rows import AnyRow
from ellipselex_simulate.scoring import Truth
from ellipselex_simulate.seeds import stable_hash

if TYPE_CHECKING:
    from matplotlib.figure import Figure

COLUMNS = 6
KEY = (
    "The mask is orange and the true outline is cyan, and each picture is zoomed to hold both. "
    "Where the labellers left pixels undecided, the mask is pale and is not scored."
)
_SIDE = 240  # pixels of one picture
_TINT, _PALE, _OUTLINE = (255, 176, 0), (225, 215, 195), (0, 255, 255)


def typical(summary: Means[AnyRow]) -> list[AnyRow]:
    """Pick objects spread evenly over the sizes, largest first, regardless of their scores."""
    rows = sorted(_of_first_seed(summary), key=lambda row: (-row.share, stable_hash(row.image, row.object)))
    count = min(COLUMNS, len(rows))
    return [rows[int((column + 0.5) * len(rows) / count)] for column in range(count)]


def worst(summary: Means[AnyRow]) -> list[AnyRow]:
    """Pick the objects with the lowest headline scores. Of equal ones, the largest comes first."""
    scores = {row.key: score for row, score in zip(summary.rows, summary.headline, strict=True)}
    return sorted(_of_first_seed(summary), key=lambda row: (scores[row.key], -row.share))[:COLUMNS]


def _of_first_seed(summary: Means[AnyRow]) -> list[AnyRow]:
    return [row for row in summary.rows if row.seed == summary.rows[0].seed]


def picture_grid(
    dataset: Dataset,
    examples: Sequence[AnyRow],
    panel: Mapping[str, Means[AnyRow]],
    show: Callable[[AnyRow, Shape], tuple[Mask, str]],
) -> Figure:
    """Draw the examples under each set-up of the panel. `show` gives a row's full-size mask and its caption."""
    from matplotlib.patches import Rectangle

    keys = [row.key for row in examples]
    shown = [{row.key: row for row in summary.rows if row.key in keys} for summary in panel.values()]
    objects = {(image.id, target.id): (image, target) for image, target in dataset.only(k[1:] for k in keys).objects()}
    names = [wrapped(name, 22) for name in ("Image", "Truth", *panel)]
    figure, cells = _cells(len(names), len(keys), left=0.3 + 0.16 * max(name.count("\n") for name in names))
    for column, key in zip(cells.T, keys, strict=True):
        image, target = objects[key[1:]]
        scene = Scene(image.source, max_side=sys.maxsize)
        known = Truth(scene, image, target)
        truth = known.mask
        masks = [(truth, f"{shown[0][key].share:.2%} of the image"), *(show(each[key], scene.shape) for each in shown)]
        y0, x0, y1, x1 = _view(truth)
        column[0].imshow(reduced(scene.image, _SIDE), extent=(0, scene.shape[1], scene.shape[0], 0))
        if (y1 - y0, x1 - x0) != scene.shape:
            column[0].add_patch(Rectangle((x0, y0), x1 - x0, y1 - y0, fill=False, color="cyan"))
        column[0].set_title(f"{shortened(image.id, 22)}\n{shortened(target.category, 22)}", fontsize=8, y=1, pad=3)
        for axes, (mask, title) in zip(column[1:], masks, strict=True):
            view = _thinned(_view(mask | truth))
            axes.imshow(_overlay(scene.image[view], mask[view], known.scored(mask)[view], truth[view]))
            axes.set_title(title, fontsize=8, y=1, pad=3)
    for axes, name in zip(cells[:, 0], names, strict=True):
        axes.set_ylabel(name, fontsize=9)
    return figure


def _cells(lines: int, columns: int, *, left: float) -> tuple[Figure, Array]:
    """A figure and its grid of axes. The layout is fixed, as matplotlib's own takes seconds for so many axes."""
    from matplotlib.figure import Figure

    width, height = 1.8 * columns + left, 1.6 * lines + 0.2
    figure = Figure((width, height))
    margins = {"left": left / width, "right": 1 - 0.05 / width, "bottom": 0.05 / height, "top": 1 - 0.4 / height}
    bare = {"xticks": [], "yticks": [], "frame_on": False}
    spacing = {**margins, "wspace": 0.05, "hspace": 0.22}
    return figure, figure.subplots(lines, columns, squeeze=False, subplot_kw=bare, gridspec_kw=spacing)


def _view(marked: Mask) -> Box:
    """A box of 4 by 3 around the marked pixels, as far as the image allows."""
    y0, x0, y1, x1 = bounding_box(marked)
    half = 0.65 * max(y1 - y0, 0.75 * (x1 - x0), 24)
    y, x = (y0 + y1) / 2, (x0 + x1) / 2
    return padded((y - half, x - half / 0.75, y + half, x + half / 0.75), 0, (marked.shape[0], marked.shape[1]))


def _thinned(box: Box) -> tuple[slice, slice]:
    """Slices that subsample a large box, since averaging all its pixels is slow and looks no better."""
    y0, x0, y1, x1 = box
    step = max(max(y1 - y0, x1 - x0) // (3 * _SIDE), 1)
    return slice(y0, y1, step), slice(x0, x1, step)


def _overlay(pixels: Image, mask: Mask, scored: Mask, truth: Mask) -> Image:
    scale = _SIDE / max(mask.shape)
    size = max(round(mask.shape[1] * scale), 1), max(round(mask.shape[0] * scale), 1)
    smoothing = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    small = cv2.resize(pixels, size, interpolation=smoothing)
    mask, scored, truth = (
        cv2.resize(each * np.uint8(255), size, interpolation=smoothing) > 127 for each in (mask, scored, truth)
    )
    tint = np.where(scored[..., None], _TINT, _PALE)
    tinted = np.where(mask[..., None], 0.4 * small + 0.6 * tint, 0.6 * small).astype(np.uint8)
    tinted[outline(truth)] = _OUTLINE
    return tinted
