"""A true object in its scene, and selections scored against it."""

from functools import cached_property
from typing import TypeAlias

import numpy as np

from ellipselex.arrays import Mask
from ellipselex.geometry import Ellipse, Patch
from ellipselex.images.orientation import turn_between, turned
from ellipselex.masks import as_mask
from ellipselex.metrics import f1
from ellipselex.scene import Scene
from ellipselex.selection import Selection
from ellipselex_simulate.datasets.base import LabelledImage, Target, UnusableError
from ellipselex_simulate.ellipse_fit import EllipseFit

Score: TypeAlias = float | Ellipse  # an F1, or a bare ellipse whose F1 is yet to be counted


class Truth:
    """`full` is the object at the image's full size, and `working` as the simulated person sees it."""

    def __init__(self, scene: Scene, image: LabelledImage, target: Target) -> None:
        self.full = _upright(target, scene)
        self.working = self.full
        if scene.shape != scene.full_shape:
            # Not `self.mask`, which is kept: an evaluation holds all of an image's objects at once.
            self.working = Patch.of(as_mask(self.full.mask(), "the true mask", scene.shape, scene.full_shape))
            if not self.working.pixels.size:
                raise UnusableError("too small to be seen at the working size (raise max_side)")
        self.area = int(np.count_nonzero(self.full.pixels))
        self.fit = EllipseFit(self.working)
        self._scored = None if image.void is None else ~_upright(image.void, scene).mask()

    @cached_property
    def mask(self) -> Mask:
        return self.full.mask()

    def scored(self, mask: Mask) -> Mask:
        """A full-size mask without the pixels that the labellers left undecided."""
        return mask if self._scored is None else mask & self._scored

    def score(self, selection: Selection) -> Score:
        """Of the selection as it stands. Bare ellipses are left for `settled`, which counts many at once."""
        if selection.refine is None and self.working is self.full and self._scored is None and selection.lexicon:
            ellipse = selection.estimate.ellipse
            assert ellipse is not None
            return ellipse
        return f1(self.scored(selection.mask(full_size=True)), self.mask)

    def settled(self, scores: list[Score]) -> list[float]:
        ellipses = list(dict.fromkeys(score for score in scores if isinstance(score, Ellipse)))
        counted = dict(zip(ellipses, self.fit.f1(ellipses).tolist(), strict=True)) if ellipses else {}
        return np.round([counted[score] if isinstance(score, Ellipse) else score for score in scores], 5).tolist()


def _upright(target: Target, scene: Scene) -> Patch:
    """A mask of the stored pixels of a photograph taken on its side is turned as the photograph is."""
    if target.shape == scene.full_shape:
        return target.patch()
    if turn := turn_between(target.shape, scene.full_shape, scene.path):
        return Patch.of(turned(target.patch().mask(), turn))
    raise UnusableError("mask and image differ in size")
