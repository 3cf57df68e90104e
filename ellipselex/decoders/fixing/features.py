"""What speaks for and against each possible flaw, before any answer. `prior.json` was fitted on these."""

import cv2
import numpy as np

from ellipselex.arrays import Array, Mask
from ellipselex.base_scene import BaseScene
from ellipselex.boxes import box_areas, box_f1
from ellipselex.decoders.fixing.grid import Grid
from ellipselex.decoders.fixing.parts import Cut, Parts
from ellipselex.decoders.fixing.sources import Origin
from ellipselex.geometry import window
from ellipselex.models.inference import sam_encoding
from ellipselex.models.sam_prompts import SamMasks

_COLOUR_LEVELS = 8  # of each channel, in a histogram
_SURROUNDINGS = 0.35  # how far out the background's look is taken from, in square roots of the mask's area
_ALIKE = 0.6  # the likeness from which two parts support each other
_SURE = 20.0  # SAM's logit where it has not looked


def part_features(scene: BaseScene, parts: Parts, tracing: SamMasks | None) -> Array:
    """The features (K, F). `tracing` holds SAM's masks for the mask's box, or is None without SAM."""
    grid, sizes, missing = parts.grid, parts.sizes, parts.is_missing
    origin = np.array([source.origin for source in parts.sources])
    quality, stability, detected, _ = np.array([source[2:] for source in parts.sources]).T
    f1, by_sam = 2 * parts.shared / (1 + parts.source_sizes), (origin > Origin.REGION) & (origin < Origin.SMOOTHING)
    from_edge = _depth(grid.inside)
    depth = from_edge * grid.step / np.sqrt(np.count_nonzero(grid.mask.pixels))
    lab, contrast = (each[grid.centres[0]].take(grid.centres[1], axis=1) for each in _colours(scene))
    near = np.exp(-depth / _SURROUNDINGS) * ~grid.inside * grid.areas
    votes = by_sam * quality * f1**3, detected * f1**2, by_sam * quality * parts.shared**3 * f1**0.5
    for_object = [
        _colour_odds(lab, grid, near),
        *(_vote(parts, weights) for weights in votes),
        *(_sam_maps(scene, grid, tracing, near) if tracing else np.zeros((4, *grid.shape))),
    ]
    touches = from_edge <= 1
    others = [np.log(depth + 0.02) / 2 + 1, touches, touches * contrast, contrast]
    means = parts.sums(np.array([*for_object, *others], dtype=np.float32)).T / sizes
    log_depth, contact, contact_contrast, inner_contrast = means[len(for_object) :]
    sides, own = parts.boxes[:, 2:] - parts.boxes[:, :2], np.array(grid.mask.box)
    area, at = np.count_nonzero(grid.mask.pixels), parts.source
    whole = np.where(missing, parts.source_sizes[at] - parts.shared[at], parts.shared[at])
    whole = np.where(parts.cut == Cut.KEEPS, 1 - whole, whole)
    overall = (
        tracing is not None,
        f1[origin == Origin.TRACING].max(initial=0) ** 4,
        (f1**4 * detected).max(),
        np.log(area / np.prod(scene.shape)) / 2 + 1,
        grid.mask.pixels.mean(),
    )
    columns = [
        missing,
        parts.cut == Cut.KEEPS,
        parts.is_split,
        *(means[: len(for_object)] * np.where(missing, 1, -1)),
        log_depth,
        np.sqrt(contact.clip(0)),
        contact > 1e-3,
        contact_contrast / (contact + 1e-3),
        inner_contrast,
        parts.rim_means(contrast),
        parts.rim_means(touches.astype(np.float32)),
        np.log(sizes) / 2 + 1.5,
        np.clip(np.log(sizes / 0.005), -1, 1),
        sizes * area / box_areas(parts.boxes),
        np.abs(np.log(sides[:, 0] / sides[:, 1])),
        (parts.boxes == (0, 0, *scene.shape)).sum(axis=1) / 2,
        np.clip(((parts.boxes[:, 0] + parts.boxes[:, 2]) / 2 - own[0]) / (own[2] - own[0]) - 0.5, -1, 1),
        *(origin[at] == each for each in Origin),
        *(each[at] for each in (quality, stability, detected, f1, parts.shared)),
        (parts.shared / (parts.source_sizes + 1e-6))[at],
        np.minimum(sizes / (whole + 1e-6), 1),
        *_support(
            parts, np.array([np.ones(len(f1)), by_sam * quality, by_sam * f1**2, detected * parts.shared])[:, at]
        ),
        *(np.full(len(parts), value) for value in overall),
    ]
    return np.stack(columns, axis=1, dtype=np.float32)


def _depth(inside: Mask) -> Array:
    """Each cell's distance from the other side of the mask's edge, in cells."""
    depths = (cv2.distanceTransform(side.view(np.uint8), cv2.DIST_L1, 3) for side in (inside, ~inside))
    return np.minimum(np.add(*depths), sum(inside.shape))


def _colours(scene: BaseScene) -> tuple[Array, Array]:
    """The picture in Lab, and the contrast near each pixel on a scale of about -1 to 1."""

    def compute() -> tuple[Array, Array]:
        lab = cv2.cvtColor(cv2.GaussianBlur(scene.image, (0, 0), 1), cv2.COLOR_RGB2Lab)
        spread = cv2.morphologyEx(lab, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8))
        return lab, np.log((cv2.transform(spread.astype(np.float32), np.ones((1, 3))) + 6) / 40)

    return scene.once("fixing colours", compute)


def _colour_odds(lab: Array, grid: Grid, near: Array) -> Array:
    """How much more usual each cell's colour is in the mask than around it, from -1 to 1."""
    stretched = np.clip((lab - (0.0, 128, 128)) * (1, 2.5, 2.5) + (0, 128, 128), 0, 255)
    bins = (stretched * (_COLOUR_LEVELS / 256)).astype(int) @ _COLOUR_LEVELS ** np.arange(3)
    own, around = (
        np.bincount(bins.ravel(), each.ravel()) / (each.sum() + 1e-9) for each in (grid.inside * grid.areas, near)
    )
    return np.asarray(((own - around) / (own + around + 1e-3))[bins])


def _vote(parts: Parts, weights: Array) -> Array:
    """The weighted vote of the sources on each cell, from -1 to 1, and nearer 0 if they have little weight."""
    votes, voters = np.zeros(parts.grid.shape, dtype=np.float32), np.flatnonzero(weights > 0.03 * weights.max())
    for number in voters.tolist():
        votes[window(parts.sampled[number].box)] += np.float32(weights[number]) * parts.sampled[number].pixels
    total = weights[voters].sum()
    return np.asarray((2 * votes - total) / (total + 0.1))


def _sam_maps(scene: BaseScene, grid: Grid, tracing: SamMasks, near: Array) -> list[Array]:
    """SAM's logits, and how much more each cell's features are like the mask's than like those around it."""
    logits = grid.values(tracing.logits.mean(axis=0), tracing.seen, -_SURE)
    features = scene.once("fixing features", lambda: _unit_features(sam_encoding(scene).coarse))
    rows, columns = (
        centres * count // side for centres, count, side in zip(grid.centres, features.shape, scene.shape, strict=False)
    )
    token, flat = (rows[:, None] * features.shape[1] + columns).ravel(), features.reshape(-1, features.shape[2])
    own, around = (
        (np.bincount(token, each.ravel(), len(flat)) / (each.sum() + 1e-9)).astype(np.float32) @ flat
        for each in (grid.inside * grid.areas, near)
    )
    apart = own - around
    likeness = (
        2 * (features @ apart - (own + around) @ apart / 2) / (apart @ apart + 1e-6),
        features @ own / (own @ own + 1e-6),
    )
    return [
        np.tanh(logits / 2),
        np.tanh(logits / 8),
        *(grid.values(each, (0, 0, *scene.shape), 0) for each in likeness),
    ]


def _unit_features(tokens: Array) -> Array:
    centred = tokens.astype(np.float32)
    centred -= centred.mean(axis=(0, 1))
    return np.asarray(centred / (np.linalg.norm(centred, axis=2, keepdims=True) + 1e-6))


def _support(parts: Parts, weights: Array) -> Array:
    """For each row of weights (N, K), their sum over the parts that are like each part in box and in size."""
    sums = np.zeros(weights.shape)
    for kind in (parts.is_missing, ~parts.is_missing):
        by_size = np.flatnonzero(kind)[np.argsort(parts.sizes[kind])]
        sizes, boxes = parts.sizes[by_size], parts.boxes[by_size].astype(np.float32)
        for first in range(0, len(sizes), 128):  # only parts of a like size are compared
            these = slice(first, first + 128)
            those = slice(*sizes.searchsorted((_ALIKE * sizes[first], sizes[these][-1] / _ALIKE)))
            ratio = sizes[these, None] / sizes[those]
            likeness = box_f1(boxes[these], boxes[those]) * np.minimum(ratio, 1 / ratio)
            sums[:, by_size[these]] = weights[:, by_size[those]] @ np.maximum((likeness - _ALIKE) / (1 - _ALIKE), 0).T
    return np.log1p(sums)
