"""An object's outline at the picture's full size, from its mask at the working size."""

import math

import numpy as np
from numpy.typing import ArrayLike

from ellipselex.arrays import Array, Mask
from ellipselex.base_scene import BaseScene, check_scene
from ellipselex.finishing.approval import overreach, pieces_touching
from ellipselex.finishing.borders import reaching_the_border
from ellipselex.finishing.close_up import SURE, close_up_logits
from ellipselex.finishing.edges import edge_alpha
from ellipselex.finishing.hard_edges import clipping_path
from ellipselex.finishing.likeness import EVEN, background_likeness, mean_likeness
from ellipselex.finishing.recent import Recent
from ellipselex.finishing.reduction import Reduction
from ellipselex.geometry import Patch, padded, window
from ellipselex.masks import as_mask, enlarged, outline_length, pieces
from ellipselex.models.hub import local_folder
from ellipselex.models.inference import detections
from ellipselex.models.naming import class_names
from ellipselex.run_lengths import to_rle

# How far off an edge may be, in reduced pixels.
_LEAST_DOUBT, _MOST_DOUBT, _DOUBT_OF_WORKING_PIXEL, _DOUBT_OF_BAND = 1.2, 4.0, 1.5, 0.07
_LOGIT_WEIGHT = 0.08  # beside the colours' likeness, in judging whether a small part may change sides
_PLAIN_OUTLINE = 5.5  # a compact thing's outline, over the square root of its area
_MOST_INTRICACY = 1.5  # of a thing that gets a clipping path, in plain outlines
_BENEFIT_OF_DOUBT = 0.3  # a logit. Where SAM wavers on such a thing, it is mostly a dark underside or a glossy rim
_ALIVE = {"person", "bird", "cat", "dog", "horse", "sheep", "cow", "elephant", "bear", "zebra", "giraffe", "teddy bear"}
_SCRAP_SHARE = 0.002  # of the object
_PINHOLE_PIXELS, _PINHOLE_SHARE = 20, 0.0005  # a pinhole is under both

_recent = Recent[Patch]()


def true_outline(scene: BaseScene, mask: ArrayLike, *, with_sam: bool) -> Mask:
    """The same object at full size, with its edge moved onto the photograph's. Any thread may call it.

    The last few results for a scene are remembered.

    Args:
        scene: The scene.
        mask: The object, at the working size. One of the full size is reduced to that.
        with_sam: Whether SAM is ready, and may look at enlarged parts of the edge.
    """
    check_scene(scene)
    checked = as_mask(mask, "the mask", scene.shape, scene.full_shape)
    key = to_rle(checked)["counts"], scene.shape, with_sam and (scene.models.sam, scene.models.detector)
    return _recent.get(scene.picture, key, lambda: Patch.of(_outline(scene, checked, with_sam=with_sam))).mask()


def _outline(scene: BaseScene, mask: Mask, *, with_sam: bool) -> Mask:
    full = enlarged(mask, scene.full_shape, keep_specks=True).copy()
    if not full.any():
        return full
    reduction = Reduction.around(full)
    approved = rough = reduction.of_mask(full)
    logits = _asked_of_sam(scene, approved, reduction) if with_sam else None
    is_solid = logits is not None and _intricacy(approved) < _MOST_INTRICACY and not _is_alive(scene, mask)
    if logits is not None and is_solid:
        logits = logits + _BENEFIT_OF_DOUBT
    with reduction.turn():
        small = reduction.of(scene.picture.pixels)
        likeness = background_likeness(small, approved, approved if logits is None else logits > 0)
        if logits is None:
            doubt = _DOUBT_OF_WORKING_PIXEL * scene.full_shape[0] / scene.shape[0] / reduction.factor
        else:
            drawn = _without_speckle(logits, likeness)
            # SAM is as sure of a badge on a coat as of a gap, so only the colours may open a new hole.
            new_holes = ~drawn & ~pieces_touching(~drawn, ~approved)
            evidence = likeness - _LOGIT_WEIGHT * logits.clip(-4, 4) * ~new_holes
            rough, doubt = np.where(overreach(approved, drawn, evidence), approved, drawn), _doubt_of(logits)
        rough = reaching_the_border(small, rough, reduction.box, scene.full_shape)
        intricacy = _intricacy(rough)  # segmenters are least exact on intricate things
        alpha = edge_alpha(small, rough, min(max(doubt, _LEAST_DOUBT) * max(intricacy, 1), _MOST_DOUBT))
        found = _without_scraps(alpha > 127, rough, likeness)
        found = np.where(overreach(rough, found, likeness), rough, found)
        alpha = np.where(found == (alpha > 127), alpha, found * np.uint8(255))
        if is_solid and intricacy < _MOST_INTRICACY:
            alpha = clipping_path(alpha, scene.full_shape)
        full[window(reduction.box)] = reduction.restored(alpha, small, scene.picture.pixels) > 127
    return full


def _asked_of_sam(scene: BaseScene, approved: Mask, reduction: Reduction) -> Array | None:
    """SAM's logits, if it has any. An object that was approved is not lost for lack of memory now."""
    found: list[Array | None] = [None]
    scene.fallback.try_models(lambda: found.append(close_up_logits(scene, approved, reduction)))
    return found[-1]


def _intricacy(mask: Mask) -> float:
    """The outline's length, as a multiple of that of a compact thing of the same area."""
    return outline_length(mask) / math.sqrt(np.count_nonzero(mask) + 1) / _PLAIN_OUTLINE


def _is_alive(scene: BaseScene, mask: Mask) -> bool:
    """Whether a person or an animal may be much of the object. Their edges, clothes and all, are never clipped."""
    if not ((name := scene.models.detector) and local_folder(name)):
        return True
    found, names = detections(scene, name), class_names(name)
    return any(
        names[str(number)] in _ALIVE and np.count_nonzero(mask[window(padded(box, 0, scene.shape))]) > mask.sum() / 3
        for box, score, number in zip(found["boxes"], found["scores"], found["classes"], strict=True)
        if score > 0.5
    )


def _doubt_of(logits: Array) -> float:
    """How far off SAM's edge may be, by the mean width of the band in which it is unsure."""
    return _DOUBT_OF_BAND * np.count_nonzero(np.abs(logits) < 2 * SURE) / (outline_length(logits > 0) + 1)


def _without_speckle(logits: Array, likeness: Array) -> Mask:
    """SAM's mask without the pieces and holes that it is unsure of. A hole of the background's colours needs less."""
    mask = pieces_touching(logits > 0, logits > SURE)
    labels, areas = pieces(~mask, connectivity=4)
    sure, half_sure = (np.bincount(labels[logits < -least], minlength=len(areas)) > 0 for least in (SURE, SURE / 2))
    return mask | ~(sure | (half_sure & (mean_likeness(likeness, labels, areas) > EVEN)))[labels]


def _without_scraps(found: Mask, rough: Mask, likeness: Array) -> Mask:
    """The mask without the pieces that the rough one had no trace of, tiny pieces, or pinholes of its own colour."""
    area = np.count_nonzero(rough)
    labels, areas = pieces(pieces_touching(found, rough))
    labels, areas = pieces(~((areas >= _SCRAP_SHARE * area) & (areas > 0))[labels], connectivity=4)
    pinholes = (areas < min(_PINHOLE_PIXELS, _PINHOLE_SHARE * area)) & (mean_likeness(likeness, labels, areas) < EVEN)
    return pinholes[labels] | (labels == 0)
