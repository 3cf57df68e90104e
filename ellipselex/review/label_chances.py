"""The probability of each label for any mask."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from ellipselex.arrays import Array
from ellipselex.base_scene import BaseScene
from ellipselex.decoders.guided.outlines import AREA, BOX, Outline
from ellipselex.geometry import Patch
from ellipselex.models.naming import class_names
from ellipselex.review.detected import detected_proposals
from ellipselex.review.examples import Examples
from ellipselex.review.extras import has_found_more
from ellipselex.review.names import checked_labels, is_detected, spellings
from ellipselex.review.networks import log_odds, predict
from ellipselex.review.pool import has_models
from ellipselex.review.proposals import as_patch
from ellipselex.review.views import detector_views, support

_LEAST_SUPPORT = 0.005
_COUNT_POWER = 0.7  # a label that is seen ten times is five times as likely as one that is seen once


def label_chances(
    scene: BaseScene, mask: ArrayLike | Patch, labels: Iterable[str] | None = None, examples: Examples | None = None
) -> dict[str, float]:
    """Does the work of `Scene.label_chances`."""
    labels, outline = checked_labels(labels), Outline(as_patch(mask, "the mask", scene))
    if not outline.patch.pixels.size:
        return {}
    learned = {
        name: chances[0] for name, chances in (examples.label_chances(scene, [outline]) if examples else {}).items()
    }
    # The examples decide on the person's own labels, and the detector shares out the rest among those that it knows.
    own = {listed: learned[name] for name, listed in spellings(learned, labels).items() if not is_detected(scene, name)}
    detected, left = _detected(scene, outline), 1 - sum(own.values())
    chances = own | {listed: left * detected[name] for name, listed in spellings(detected, labels).items()}
    return {label: float(chances[label]) for label in sorted(chances, key=lambda label: -chances[label])}


def labels_around(scene: BaseScene) -> dict[str, float]:
    """The chance of each of the detector's labels for an object that it has missed, going by what else it sees."""
    if not (detector := scene.models.detector):
        return {}
    views = detector_views(scene, detector, more=has_found_more(scene)).every
    seen, names = np.concatenate([view.chances for view in views]).sum(axis=0) ** _COUNT_POWER, class_names(detector)
    return {names[str(number)]: float(seen[number] / seen.sum()) for number in np.flatnonzero(seen)}


def _detected(scene: BaseScene, outline: Outline) -> dict[str, float]:
    if not (scene.models.detector and has_models(scene) and (detector := scene.models.detector)):
        return {}
    names, features = naming_features(scene, detector, outline, more=has_found_more(scene))
    chances = predict("naming", features)
    return dict(zip(names, chances / max(chances.sum(), 1), strict=True))


def naming_features(scene: BaseScene, detector: str, outline: Outline, *, more: bool) -> tuple[list[str], Array]:
    """The detector's names that have any support for an outline, and a row of features for each."""
    names, box = class_names(detector), outline.measurements[None, BOX]
    views = detector_views(scene, detector, more=more).every
    loose, tight = (support(views, box, power, len(names))[0][0] for power in (2, 8))
    classes = np.flatnonzero(loose > _LEAST_SUPPORT)
    found, proposals = [names[str(number)] for number in classes], detected_proposals(scene, detector, more=more)
    f1, inside, _ = proposals.overlaps(outline)
    rated = (proposals.labels == np.array(found, dtype=str)[:, None]) * np.sqrt(proposals.ratings)
    alike = [(rated * likeness).max(axis=1, initial=0) for likeness in (f1, f1**4, inside)]
    size = np.log(outline.measurements[AREA] / scene.image[..., 0].size) / 3 + 1.5
    share = loose[classes] / max(loose.sum(), _LEAST_SUPPORT)
    own = loose[classes], tight[classes], log_odds(loose[classes]) / 4, share, tight[classes] - tight.max()
    return found, np.stack(np.broadcast_arrays(*own, *alike, size, more), axis=1, dtype=np.float32)
