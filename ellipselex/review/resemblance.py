"""Rates regions by their likeness to a person's examples, and has SAM outline the places that are most like them."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ellipselex.arrays import Array, Point
from ellipselex.base_scene import BaseScene
from ellipselex.decoders.guided.outlines import AREA, Outline, Stack, measured
from ellipselex.decoders.guided.proposals import sam_proposals
from ellipselex.decoders.guided.proposers import proposed_regions
from ellipselex.models.inference import sam_encoding
from ellipselex.models.sam_prompts import MASKS_PER_PROMPT, SamPrompt, distinct_masks
from ellipselex.panoramas import section_around, section_count, section_of, section_shape
from ellipselex.review.descriptors import Descriptors, described, unit
from ellipselex.review.proposals import Pairs

# `networks.json` was fitted on features made with the numbers below. After changing one, run `fit_review` again.
_LEAST_LIKENESS = 0.4  # the cosine with a label's mean example, from which a patch or a region is considered
_LABELS_A_REGION = 2
_MOST_PROMPTS = 48  # for each section
_NEAR_WINDOW = 0.15  # half the side of a close prompt's window, as a share of a section's
_VOTE_DECAY = 0.08


class Category(NamedTuple):
    """The examples of one label."""

    label: str
    vectors: Array  # (K, C), of unit length
    surroundings: Array  # (K, C), likewise
    shapes: Array  # (K, 3), as in `Descriptors`
    here: Array  # (K,), whether each is of the picture at hand
    share: float  # of the other pictures with any example, those that have this label

    @property
    def mean(self) -> Array:
        return unit(self.vectors.mean(axis=0))


class _Region(NamedTuple):
    outline: Outline
    facts: tuple[float, float, float, bool]  # SAM's score, stability and agreement, and whether a likeness led to it


def likeness_features(regions: Descriptors, categories: Sequence[Category]) -> Array:
    """How each region compares with each category, (regions, categories, F)."""
    vectors, means = unit(regions.inside), np.array([category.mean for category in categories])
    to_mean, to_surroundings = vectors @ means.T, unit(regions.around) @ means.T
    each = [vectors @ category.vectors.T for category in categories]
    nearest = np.stack([cosines.max(axis=1) for cosines in each], axis=1)
    # With one category, the best of the others is taken to be as unlike as most things are.
    ranked = np.sort(np.pad((to_mean + nearest) / 2, ((0, 0), (1, 0)), constant_values=0.25), axis=1)
    evenness, tables = np.linalg.norm(regions.inside, axis=1), []
    for number, (category, cosines) in enumerate(zip(categories, each, strict=True)):
        own, count = (to_mean + nearest)[:, number] / 2, len(category.vectors)
        rival = np.where(own >= ranked[:, -1], ranked[:, -2], ranked[:, -1])
        differences = regions.shapes - np.median(category.shapes, axis=0)
        # In one kind of picture all things look alike, so a region must be nearer to the examples than to their ground.
        ground = vectors @ category.surroundings.T
        columns = [
            4 * to_mean[:, number] - 2,
            4 * nearest[:, number] - 2,
            4 * np.sort(cosines, axis=1)[:, -3:].mean(axis=1) - 2,
            4 * (own - rival),
            4 * (to_mean - to_surroundings)[:, number],
            2 * (cosines * category.here).max(axis=1),
            4 * evenness - 3,
            6 * (nearest[:, number] - ground.max(axis=1)),
            6 * (cosines - ground).mean(axis=1),
            differences[:, 0].clip(-3, 3),
            *np.abs(differences).clip(max=3).T,
            np.abs(regions.shapes[:, None] - category.shapes).sum(axis=2).min(axis=1).clip(max=3),
            np.log(count) / 2,
            1 / count,
            4 * np.linalg.norm(category.vectors.mean(axis=0)) - 3,
            category.here.any(),
            category.share,
        ]
        tables.append(np.stack(np.broadcast_arrays(*columns), axis=1, dtype=np.float32))
    return np.stack(tables, axis=1)


def resembling(scene: BaseScene, features: Array, categories: Sequence[Category], wanted: Array) -> Pairs:
    """The regions that resemble those of the categories that are `wanted`. The others serve as counter-examples."""
    likeness = features @ np.array([category.mean for category in categories]).T
    regions = [*_general_regions(scene), *_regions_at_peaks(scene, likeness[..., wanted].max(axis=2))]
    outlines = [region.outline for region in regions]
    # Only outlines of one section are compared, so that the work grows in step with a panorama's length.
    sections, found = section_of(measured(outlines), scene.shape), []
    for section in range(section_count(scene.shape)):
        members = np.flatnonzero(sections == section)
        outline_of, *others = _pairs(scene, features, [regions[n] for n in members], categories, wanted, likeness)
        found.append((members[outline_of], *others))
    return Pairs(outlines, *map(np.concatenate, zip(*found, strict=True)))


def _pairs(
    scene: BaseScene,
    features: Array,
    regions: list[_Region],
    categories: Sequence[Category],
    wanted: Array,
    likeness: Array,
) -> tuple[Array, Array, Array]:
    """Each pair's outline, category and features."""
    outlines, facts = [region.outline for region in regions], np.array([r.facts for r in regions]).reshape(-1, 4)
    descriptors, stack = described(scene, features, outlines), Stack(outlines)
    table = likeness_features(descriptors, categories)
    cosines = table[..., 0] / 4 + 0.5
    ranks = np.argsort(np.argsort(-table[..., 3], axis=1), axis=1)
    outline, category = np.nonzero((cosines > _LEAST_LIKENESS) & (ranks < _LABELS_A_REGION) & wanted)

    shared, areas = stack.intersections()[outline], stack.measurements[:, AREA]
    f1, inside, holding = 2 * shared / (areas[outline, None] + areas), shared / areas[outline, None], shared / areas
    theirs, own = cosines[:, category].T, cosines[outline, category]
    larger, smaller = (inside > 0.8) & (holding < 0.6), (holding > 0.8) & (inside < 0.6)
    contrast = table[..., 4][:, category].T
    columns = [
        *facts[outline].T,
        descriptors.shapes[outline, 0] / 2 + 1,
        descriptors.shapes[outline, 2],
        2 * (unit(descriptors.inside) * unit(descriptors.around)).sum(axis=1)[outline] - 1,
        np.log1p(np.exp((f1 - 1) / _VOTE_DECAY) @ facts[:, 2]),
        4 * (own - theirs.max(axis=1, initial=0)),
        4 * likeness.max(axis=(0, 1))[category] - 2,
        *(4 * (own - (theirs * kin).max(axis=1, initial=0)).clip(max=0.3) for kin in (f1 > 0.4, larger, smaller)),
        *(table[outline, category, 4] - (contrast * kin).max(axis=1, initial=0) for kin in (f1 > 0.4, larger, smaller)),
        *((facts[:, 0] * facts[:, 1] * kin).max(axis=1, initial=0) for kin in (larger, smaller)),
    ]
    return outline, category, np.hstack([table[outline, category], np.stack(columns, axis=1)], dtype=np.float32)


def _general_regions(scene: BaseScene) -> list[_Region]:
    """SAM's proposals, and the regions of the user's own segmenters, which count as good masks of SAM's."""

    def compute() -> list[_Region]:
        patches, facts = sam_proposals(scene)
        rows = [
            (quality, stability, agreeing / MASKS_PER_PROMPT, False) for _, quality, stability, agreeing, *_ in facts
        ]
        own = [_Region(outline, (0.9, 0.9, 0.75, False)) for outline in proposed_regions(scene)[0]]
        return [*map(_Region, map(Outline, patches), rows), *own]

    return scene.once("regions to compare", compute)


def _regions_at_peaks(scene: BaseScene, likeness: Array) -> list[_Region]:
    """SAM's masks for points on the patches most like an example, passing over those on a mask already found."""
    left, found = likeness.copy(), []
    for _ in range(_MOST_PROMPTS * section_count(scene.shape)):
        if left.max() < _LEAST_LIKENESS:
            break
        row, column = np.unravel_index(left.argmax(), left.shape)
        y, x = ((np.array([row, column]) + 0.5) * scene.shape / left.shape).astype(int).tolist()
        regions = scene.once(("regions at", y, x), partial(_regions_at, scene, (y, x)))
        found += regions
        left[max(row - 1, 0) : row + 2, column] = left[row, max(column - 1, 0) : column + 2] = 0
        if regions:
            best = max(regions, key=lambda region: region.facts[0]).outline.patch
            left[best.sampled((left.shape[0], left.shape[1])).mask()] = 0
    return found


def _regions_at(scene: BaseScene, point: Point) -> list[_Region]:
    """SAM's masks for a point, seen close up or, if the object runs out of that window, with a section in view."""
    (y, x), (down, across) = point, _NEAR_WINDOW * np.array(section_shape(scene.shape))
    found = []
    for window, side in (
        ((y - down, x - across, y + down, x + across), 16),
        (section_around((y, x, y, x), scene.shape), 24),
    ):
        [masks] = sam_encoding(scene).decode([SamPrompt(window=window, points=(point,))], side=side)
        for patch, score, stability, agreeing in distinct_masks(masks, first=1):
            found.append(_Region(Outline(patch), (score, stability, agreeing / MASKS_PER_PROMPT, True)))
        if not any(map(masks.is_cut_off, masks.logits[1:])):
            break
    return found
