"""All that is known of one mask's possible flaws before the answers are weighed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from ellipselex.arrays import Array, Box, Point
from ellipselex.base_scene import BaseScene
from ellipselex.decoders.fixing import sources as found
from ellipselex.decoders.fixing.belief import Test
from ellipselex.decoders.fixing.features import part_features
from ellipselex.decoders.fixing.grid import Grid
from ellipselex.decoders.fixing.parts import LEAST_SIZE, Cut, Parts
from ellipselex.decoders.fixing.prior import part_prior
from ellipselex.decoders.fixing.replies import Reply, as_test
from ellipselex.decoders.fixing.sources import Origin, Source
from ellipselex.geometry import Patch, padded
from ellipselex.models.sam_prompts import SamMasks

_NEAR_REGIONS, _CLOSE_REGIONS = 160, 70
_FLOOR = 2e-5  # of any part's chance, so that every place stays reachable
_PIECE_CHANCE = 0.3  # the least, shared by the holes and loose pieces: labellers leave none, so the fit has seen few
_NEW_OBJECT = 0.75  # the IoU below which a changed mask's surroundings are looked at afresh


@dataclass(frozen=True, eq=False)
class Survey:
    """A mask's parts and their prior. It never changes, but remembers the tests that replies amount to.

    Attributes:
        sources: those that were made for this mask and the ones before it.
        tracing: SAM's masks for the mask's box, or None without SAM.
        close_ups: the boxes that have been looked at closely.
    """

    scene: BaseScene
    grid: Grid
    sources: Sequence[Source]
    tracing: SamMasks | None
    close_ups: tuple[Box, ...] = ()
    _tests: dict[Reply, Test] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, scene: BaseScene, mask: Patch, *, with_sam: bool) -> Self:
        sources = _surroundings(scene, mask, with_sam)
        sources += found.things_along(scene, mask) if with_sam else []
        tracing = found.traced(scene, mask) if with_sam else None
        return cls(scene, Grid(mask), [*sources, *(found.tracing_sources(tracing) if tracing else ())], tracing)

    @property
    def mask(self) -> Patch:
        return self.grid.mask

    def changed(self, mask: Patch, doubt: float = 0.0) -> Self:
        """The survey of the mask after a change. The change becomes a part, with these odds of being a mistake."""
        scene, before = self.scene, self.mask.mask()
        added, removed = Patch.of(mask.mask() > before), Patch.of(mask.mask() < before)
        sources = [
            *self.sources,
            *(Source(each, Origin.POINT, 0.9, 0.9, doubt=doubt) for each in (added, removed) if each.pixels.size),
        ]
        if mask.iou(self.mask) < _NEW_OBJECT:
            sources = [each for each in sources if each.origin != Origin.REGION]
            sources += _surroundings(scene, mask, self.tracing is not None)
        tracing = self.tracing and found.traced(scene, mask, *(_points(each) for each in (added, removed)))
        if tracing:
            sources = [each for each in sources if each.origin != Origin.LEVEL] + found.tracing_sources(tracing)
        return replace(self, grid=Grid(mask), sources=sources, tracing=tracing)

    def closer(self, box: Box, points: Sequence[Point], more: Sequence[Source]) -> Self:
        """The survey with the parts that show in a crop, where SAM is prompted at some points."""
        side = math.sqrt((box[2] - box[0]) * (box[3] - box[1]))
        sources = [
            *self.sources,
            *more,
            *found.regions_in(self.scene, padded(box, 0.1 * side, self.scene.shape), _CLOSE_REGIONS),
        ]
        sources += found.things_at(self.scene, points, 0.6 * side) if self.tracing else []
        return replace(self, sources=sources, close_ups=(*self.close_ups, box))

    @cached_property
    def parts(self) -> Parts:
        of_scene = found.near(found.scene_sources(self.scene, with_sam=self.tracing is not None), self.mask)
        return Parts(
            self.grid, [*of_scene, *self.sources, *found.shape_sources(self.mask, self.grid.step)], self.close_ups
        )

    @cached_property
    def prior(self) -> tuple[Array, Array]:
        """Each part's chance of being a flaw, and of outlining it well if it is."""
        parts = self.parts
        chances, fits = part_prior(part_features(self.scene, parts, self.tracing))
        chances = chances * np.minimum(parts.sizes / LEAST_SIZE, 1) ** 2  # the fit has seen no smaller parts
        is_piece = np.array([source.origin == Origin.PIECE for source in parts.sources])[parts.source]
        shares = parts.sizes * is_piece
        least = _PIECE_CHANCE * shares / (shares.sum() + 1e-9)
        doubts = np.log1p([source.doubt for source in parts.sources]) / (parts.source_sizes + 1e-9)
        least += doubts[parts.source] * parts.sizes * (parts.cut != Cut.KEEPS)
        return np.maximum(chances + _FLOOR, least), np.where(least > 0, 1, fits)

    def test(self, reply: Reply) -> Test:
        if reply not in self._tests:
            self._tests[reply] = as_test(reply, self.parts, self.prior[1])
        return self._tests[reply]


def _surroundings(scene: BaseScene, mask: Patch, with_sam: bool) -> list[Source]:
    frame = padded(mask.box, 0.15 * max(mask.pixels.shape) + 2, mask.shape)
    return [*found.regions_in(scene, frame, _NEAR_REGIONS), *(found.extensions(scene, mask) if with_sam else ())]


def _points(change: Patch) -> tuple[Point, ...]:
    return found.deep_points(change, 1) if change.pixels.size else ()
