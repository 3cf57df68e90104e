"""The candidate masks of a picture before any answer, each with the features that its prior is computed from."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from ellipselex.arrays import Array, Shape
from ellipselex.base_scene import BaseScene
from ellipselex.boxes import box_areas
from ellipselex.decoders.guided.outlines import AREA, Outline, Stack, measured
from ellipselex.decoders.guided.proposals import ProposalFacts, ProposalSource, sam_proposals
from ellipselex.decoders.guided.regions import merged_regions
from ellipselex.models.inference import detections
from ellipselex.models.sam_prompts import MASKS_PER_PROMPT
from ellipselex.panoramas import section_count, section_of, section_shape

Generators: TypeAlias = Literal[
    "regions", "sam", "sam and detector"
]  # what made the candidates; each has its own prior

_REGIONS, _CELLS = 300, 1000  # for each section of the picture: regions kept, and the cells that they are merged from

# `prior.json` was fitted on features made with the numbers below. After changing one, run `fit_prior` again.
# The F1 from which two candidates are related at all, rivals for one object, alike, and copies.
_RELATED_F1, _RIVAL_F1, _ALIKE_F1, _COPY_F1 = 0.5, 0.6, 0.8, 0.95
_VOTE_DECAY = 0.08  # a vote for a similar mask falls to 1/e for each such loss of F1
_CONFIDENT_SCORE = 0.7  # the detector's score from which a box is taken to hold an object
_SCORE_FLOOR = 0.003  # keeps the logarithm of a missing score finite
_WHOLE_TO_PART = 1.5  # an object has at least this many times the area of its part
_SAMPLE_STEP = 12  # every twelfth point of an outline is enough to tell whether it lies in an object
_BORDER_PIXELS = 3  # an edge this near to the picture's border touches it
# These bring features to about -1 to 1.
_LOG_SCORE_SCALE, _LOG_SIZE_SCALE, _LOG_SIZE_SHIFT, _COUNT_SCALE = 4, 3, 1.5, 2
# Among copies with the same scores, the reshaped one is kept, and then the region that lasted longest.
_RESHAPED_TIE_BREAK, _LIFE_TIE_BREAK = 50, 100


@dataclass(frozen=True, eq=False)
class Candidates:
    generators: Generators
    outlines: list[Outline]
    features: Array  # (N, F)

    @property
    def detection_scores(self) -> Array:
        """For each candidate, the detector's score for it or for a near copy."""
        return self.features[:, 2 * len(ProposalSource) + 2]


def regions(scene: BaseScene) -> tuple[list[Outline], Array]:
    """The regions that need no model, and how long each lasted in their tree of merges."""

    def compute() -> tuple[list[Outline], Array]:
        sections = section_count(scene.shape)
        patches, lives = merged_regions(scene.image, _REGIONS * sections, cell_count=_CELLS * sections)
        return [Outline(patch) for patch in patches], lives

    return scene.once("regions", compute)


def candidates(scene: BaseScene, *, with_models: bool) -> Candidates:
    """The scene's regions and, `with_models`, SAM's proposals."""

    def compute() -> Candidates:
        if not with_models:
            return described([], np.zeros((0, len(ProposalFacts._fields))), None, *regions(scene), scene.shape)
        patches, facts = sam_proposals(scene)
        scores = detections(scene, scene.models.detector)["scores"] if scene.models.detector else None
        return described([Outline(patch) for patch in patches], facts, scores, *regions(scene), scene.shape)

    return scene.once(("candidates", with_models), compute)


def described(
    proposed: list[Outline],
    facts: Array,
    scores: Array | None,
    merged: list[Outline],
    lives: Array,
    shape: Shape,
) -> Candidates:
    """Joins SAM's proposals and the regions into one list. A copy is dropped, and counts as a vote for the one kept.

    Args:
        proposed: SAM's masks.
        facts: a row of `ProposalFacts` for each of them.
        scores: the detector's score for each of its boxes, or None if there is no detector.
        merged: the regions.
        lives: how long each region lasted.
        shape: the working image's.
    """
    outlines = proposed + merged
    facts = np.vstack([facts, np.tile(ProposalFacts(ProposalSource.REGION, 0, 0, 0), (len(merged), 1))])
    lives = np.concatenate([np.zeros(len(proposed)), lives])
    # Only candidates of one section are compared, so that the work grows in step with a panorama's length.
    sections, kept, features = section_of(measured(outlines), shape), [], []
    for section in range(section_count(shape)):
        members = np.flatnonzero(sections == section)
        stack = Stack([outlines[index] for index in members])
        table, originals = _features(stack, facts[members], lives[members], scores, shape)
        kept += [outlines[index] for index in members[originals]]
        features.append(table[originals])
    generators: Generators = "sam and detector" if scores is not None else "sam" if proposed else "regions"
    return Candidates(generators, kept, np.concatenate(features))


def _features(stack: Stack, facts: Array, life: Array, scores: Array | None, shape: Shape) -> tuple[Array, list[int]]:
    """The features (N, F) of some candidates, and the numbers of those that are no copy of a better one."""
    source, quality, stability, agreeing, detection, reshaped = facts.T
    detected = np.append([] if scores is None else scores, 0)[detection.astype(int)]
    agreement, confident = agreeing / MASKS_PER_PROMPT, detected > _CONFIDENT_SCORE
    rows, areas = stack.measurements, stack.measurements[:, AREA]
    f1 = stack.f1(least=_RELATED_F1)
    near = np.exp((f1 - 1) / _VOTE_DECAY) * (f1 > 0)
    # The prior has never seen an object that is larger than a photograph.
    section = section_shape(shape)
    sides = np.minimum((rows[:, 2:4] - rows[:, :2]) / section, 1)
    size = np.log(np.minimum(areas / (section[0] * section[1]), 1))
    votes = [np.log1p(near @ ((source == kind) * np.maximum(agreeing, 1))) for kind in ProposalSource]
    columns = [
        *(source == kind for kind in ProposalSource),
        *votes,
        detected,
        np.log(detected + _SCORE_FLOOR) / _LOG_SCORE_SCALE,
        (near * detected).max(axis=1, initial=0),
        np.log1p((f1 > _RIVAL_F1) @ (detected * agreement)),  # rivals for the same object share its prior
        np.log1p((f1 > _ALIKE_F1).sum(axis=1)),
        _share_in_objects(stack, np.flatnonzero(confident)),
        np.full(len(rows), np.log1p(confident @ agreement) / _COUNT_SCALE),  # how crowded the section is
        quality,
        stability,
        agreement,
        life,
        (near * life).max(axis=1, initial=0),
        size / _LOG_SIZE_SCALE + _LOG_SIZE_SHIFT,
        areas / box_areas(rows),
        np.abs(np.log(sides[:, 0] / sides[:, 1])),
        (np.abs(rows[:, :4] - (0, 0, *shape)) < _BORDER_PIXELS).sum(axis=1) / _COUNT_SCALE,
    ]
    if scores is not None:
        columns.append(reshaped)
    rank = detected + quality + reshaped / _RESHAPED_TIE_BREAK + life / _LIFE_TIE_BREAK
    return np.stack(columns, axis=1, dtype=np.float32), _without_copies(f1, np.argsort(-rank, kind="stable"))


def _share_in_objects(stack: Stack, objects: Array) -> Array:
    """How much of each outline lies within a much larger detected object, of which it is then likely a part."""
    areas, points = stack.measurements[:, AREA], stack.samples[None, :, ::_SAMPLE_STEP]
    inside = stack.covers(objects, points[..., 0], points[..., 1]).mean(axis=2)
    return (inside * (areas[objects, None] > _WHOLE_TO_PART * areas)).max(axis=0, initial=0)


def _without_copies(f1: Array, best_first: Array) -> list[int]:
    kept, copied = [], np.zeros(len(f1), dtype=bool)
    for index in best_first.tolist():
        if not copied[index]:
            kept.append(index)
            copied |= f1[index] > _COPY_F1
    return kept
