"""Gathers all that can be proposed in a scene now, under the person's labels."""

from dataclasses import replace

import numpy as np

from ellipselex.base_scene import BaseScene
from ellipselex.decoders.registry import describe_method
from ellipselex.preparation import prepare_scene
from ellipselex.review.detected import detected_proposals
from ellipselex.review.examples import Examples
from ellipselex.review.extras import has_found_more
from ellipselex.review.names import is_detected, spellings
from ellipselex.review.proposals import Proposals

_LEAST_RATING = 0.005  # no verdict on other proposals makes one under this worth asking about


def has_models(scene: BaseScene) -> bool:
    """Whether SAM works on the scene. It waits for `Scene.prepare`, or does its work."""
    return prepare_scene(scene, describe_method("guided"))


class Pool:
    """The proposals for a review. They change when `find_more` ends, and when the examples do."""

    def __init__(self, scene: BaseScene, labels: tuple[str, ...] | None, examples: Examples | None) -> None:
        self._scene, self.labels, self.examples = scene, labels, Examples() if examples is None else examples
        self._latest: tuple[bool, object, Proposals] | None = None

    def current(self) -> Proposals:
        """The same object for as long as nothing has changed."""
        more, kept, latest = has_found_more(self._scene), self.examples.kept, self._latest
        if latest is None or latest[0] != more or latest[1] is not kept:
            latest = self._latest = more, kept, self._gathered(more)
        return latest[2]

    def _gathered(self, more: bool) -> Proposals:
        scene = self._scene
        if not has_models(scene):
            return Proposals.of([])
        parts = [self._listed(self.examples.proposals(scene))]
        if scene.models.detector:
            parts.append(self._doubted(self._listed(detected_proposals(scene, scene.models.detector, more=more))))
        return Proposals.joined(parts)

    def _listed(self, proposals: Proposals) -> Proposals:
        listed = spellings(dict.fromkeys(proposals.labels.tolist()), self.labels)
        labels = np.array([listed.get(name, "") for name in proposals.labels.tolist()], dtype=str)
        return replace(proposals, labels=labels).only((labels != "") & (proposals.ratings > _LEAST_RATING))

    def _doubted(self, detected: Proposals) -> Proposals:
        """Lowers the ratings of outlines that look like examples of the person's own labels, as "player" is."""
        chances = self.examples.label_chances(self._scene, list(detected.outlines))
        own = [chances[name] for name in spellings(chances, self.labels) if not is_detected(self._scene, name)]
        left = 1 - sum(own, np.zeros(len(detected.outlines)))
        return replace(detected, ratings=detected.ratings * left[detected.outline_of])
