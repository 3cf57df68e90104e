"""The detector's proposals: pairs of one of SAM's outlines and a label, with the chance that both are right."""

import numpy as np

from ellipselex.arrays import Array, Shape
from ellipselex.base_scene import BaseScene
from ellipselex.boxes import box_areas, box_intersections
from ellipselex.decoders.guided.outlines import AREA, BOX, Outline, Stack, measured
from ellipselex.decoders.guided.proposals import ProposalFacts, sam_proposals
from ellipselex.models.inference import detections
from ellipselex.models.naming import class_names
from ellipselex.panoramas import section_count, section_of, section_shape
from ellipselex.review.extras import extra_masks
from ellipselex.review.networks import log_odds, predict
from ellipselex.review.proposals import Pairs, Proposals
from ellipselex.review.views import Views, detector_views, support

# `networks.json` was fitted on features made with the numbers below. After changing one, run `fit_review` again.
_LOOSE, _TIGHT = 2, 10  # powers of two boxes' F1
_LEAST_SUPPORT = 0.03
_RIGHT_F1, _F1_DOUBT = 0.75, 0.06
_LOG_ODDS_SCALE = 4
_RESHAPED = 7  # the column that marks one outline for each prompt
_RESHAPED_FEATURE = -15  # the same among a pair's features
# A rating says only that an outline will do. Of two that do, the shaper's is closer, and has no ragged holes.
_UNSHAPED = 0.94


def detected_proposals(scene: BaseScene, detector: str, *, more: bool) -> Proposals:
    """The proposals of the first detection and, if `more`, those of `find_more` too."""

    def compute() -> Proposals:
        pairs, names = detected_pairs(scene, detector, more=more), class_names(detector)
        labels = np.array([names[str(number)] for number in pairs.class_of], dtype=str)
        chances = predict("tiled" if more else "detected", pairs.features)
        chances *= np.where(pairs.features[:, _RESHAPED_FEATURE], 1, _UNSHAPED)
        return Proposals(pairs.outlines, pairs.outline_of, labels, chances)

    return scene.once(("detected proposals", more), compute)


def detected_pairs(scene: BaseScene, detector: str, *, more: bool) -> Pairs:
    """The pairs that `detected_proposals` rates, with their features."""
    batches = [(*sam_proposals(scene), detections(scene, detector)["boxes"])]
    outlines, rows = [], []
    for batch, (patches, facts, boxes) in enumerate([*batches, *(extra_masks(scene, detector) if more else ())]):
        for patch, row in zip(patches, facts.tolist(), strict=True):
            if (fact := ProposalFacts(*row)).detection >= 0:
                outlines.append(Outline(patch))
                own = fact.quality, fact.stability, fact.agreeing / 4, fact.reshaped, batch > 0
                rows.append([*boxes[int(fact.detection)], *own])
    views, described = detector_views(scene, detector, more=more), np.array(rows).reshape(-1, 9)
    # Only outlines of one section are compared, so that the work grows in step with a panorama's length.
    sections, found = section_of(measured(outlines), scene.shape), []
    for section in range(section_count(scene.shape)):
        members = np.flatnonzero(sections == section)
        stack = Stack([outlines[index] for index in members])
        outline_of, *others = _pairs(stack, described[members], views, section_shape(scene.shape))
        found.append((members[outline_of], *others))
    return Pairs(outlines, *map(np.concatenate, zip(*found, strict=True)))


def _pairs(stack: Stack, described: Array, views: Views, section: Shape) -> tuple[Array, Array, Array]:
    """Each pair's outline, class and features. `described` has an outline's prompt box, and then facts about it."""
    boxes, areas, prompts = stack.measurements[:, BOX], stack.measurements[:, AREA], described[:, :4]
    kinds, classes = [kind for kind in views if kind], views.plain[0].chances.shape[1]
    loose, seeing = map(np.array, zip(*(support(kind, boxes, _LOOSE, classes) for kind in kinds), strict=True))
    tight = np.array([support(kind, boxes, _TIGHT, classes)[0] for kind in kinds])
    prompted = np.array([support(kind, prompts, _TIGHT, classes)[0] for kind in kinds])
    sees = (seeing > 0)[..., None]
    mean_loose, mean_tight, mean_prompted = (each.sum(axis=0) / sees.sum(axis=0) for each in (loose, tight, prompted))
    outline, label = np.nonzero(mean_loose > _LEAST_SUPPORT)

    shared = stack.intersections()
    f1 = (2 * shared / (areas[:, None] + areas))[outline]
    inside = (shared / areas[:, None])[outline]  # the share of each pair's outline that lies in each outline
    same = mean_tight[:, label].T  # each outline's support for each pair's label
    votes = same**2 * (f1 > 0.3) + 1e-9
    agreed = 0.5 + 0.5 * np.tanh((f1 - _RIGHT_F1) / (2 * _F1_DOUBT))
    larger, smaller = areas > 1.5 * areas[outline, None], 1.5 * areas < areas[outline, None]
    held = inside * areas[outline, None] / areas
    sides = boxes[:, 2:] - boxes[:, :2]
    supports = [*loose, *tight, *prompted, mean_loose, mean_tight, mean_prompted]
    of_outline = [
        *described[:, 4:].T,
        sees[-1, :, 0],
        mean_loose.sum(axis=1),
        box_intersections(boxes, prompts).diagonal() / np.maximum(box_areas(boxes), box_areas(prompts)),
        areas / box_areas(boxes),
        np.log(np.minimum(areas / (section[0] * section[1]), 1)) / 3 + 1.5,
        np.abs(np.log(sides[:, 0] / sides[:, 1])).clip(max=2),
    ]
    columns = [
        *(each[outline, label] for each in supports),
        *(log_odds(each[outline, label]) / _LOG_ODDS_SCALE for each in (mean_loose, mean_tight, mean_prompted)),
        *(each[outline] for each in of_outline),
        mean_loose[outline, label] / mean_loose.sum(axis=1)[outline],
        (votes * agreed).sum(axis=1) / votes.sum(axis=1),
        (votes * f1).sum(axis=1) / votes.sum(axis=1),
        mean_tight[outline, label] - (same * (f1 > 0.5)).max(axis=1, initial=0),  # behind its best rival
        (same * inside * larger).max(axis=1, initial=0),  # a part of another
        (same * held * smaller).max(axis=1, initial=0),  # several objects in one
        np.log1p(described[:, _RESHAPED] @ mean_prompted)[label] / 2,  # one of a crowd
    ]
    return outline, label, np.stack(columns, axis=1, dtype=np.float32)
