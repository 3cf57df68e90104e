"""Proposed objects: one that is put to the person, and the many that a picture offers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ellipselex.arrays import Array, Box
from ellipselex.base_scene import BaseScene
from ellipselex.boxes import box_intersections
from ellipselex.decoders.guided.outlines import AREA, Outline, Stack, measured
from ellipselex.geometry import Patch
from ellipselex.masks import as_mask
from ellipselex.review.names import plain_name
from ellipselex.run_lengths import to_rle


@dataclass(frozen=True, eq=False)
class Proposal:
    """An outline with a label.

    Attributes:
        outline: the mask.
        label: as the person's list spells it. It is empty for a taken object whose label is not known.
        rating: the chance that both are right, from the picture alone.
        chance: the same, given the answers about other proposals before it was first shown.
        origin: the box of its outline before that was finished, by which it is never proposed twice.
    """

    outline: Outline
    label: str
    rating: float = 1.0
    chance: float = 1.0
    origin: Box = (0, 0, 0, 0)

    @cached_property
    def patch(self) -> Patch:
        return self.outline.patch

    @cached_property
    def code(self) -> dict[str, Any]:
        """The mask's run-length code. It is kept, as a record is written again after every answer."""
        return to_rle(self.patch.mask())


@dataclass(frozen=True, eq=False)
class Proposals:
    """Many proposals as arrays. Several may share an outline."""

    outlines: Sequence[Outline]
    outline_of: Array  # (N,)
    labels: Array  # (N,), of str
    ratings: Array  # (N,)
    _shared: dict[Outline, Array] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, proposals: Sequence[Proposal]) -> "Proposals":
        labels, ratings = np.array([each.label for each in proposals], str), np.array([p.rating for p in proposals])
        return cls([each.outline for each in proposals], np.arange(len(proposals)), labels, ratings)

    @classmethod
    def joined(cls, parts: Sequence["Proposals"]) -> "Proposals":
        firsts = np.cumsum([0, *(len(part.outlines) for part in parts)])
        return cls(
            [outline for part in parts for outline in part.outlines],
            np.concatenate([np.zeros(0, int), *(p.outline_of + n for p, n in zip(parts, firsts, strict=False))]),
            np.concatenate([np.zeros(0, str), *(part.labels for part in parts)]),
            np.concatenate([np.zeros(0), *(part.ratings for part in parts)]),
        )

    def only(self, kept: Array) -> "Proposals":
        """The proposals that an index or a mask picks, without the outlines that none of them has."""
        used, outline_of = np.unique(self.outline_of[kept], return_inverse=True)
        return Proposals([self.outlines[index] for index in used], outline_of, self.labels[kept], self.ratings[kept])

    def has_label(self, label: str) -> Array:
        """Whether each proposal has the label, however it is spelled."""
        return self._plain_labels == plain_name(label)

    @cached_property
    def _plain_labels(self) -> Array:
        return np.array([plain_name(label) for label in self.labels.tolist()], dtype=str)

    @cached_property
    def measurements(self) -> Array:
        """Those of each proposal's outline."""
        return self._of_outlines[self.outline_of]

    @cached_property
    def _of_outlines(self) -> Array:
        return measured(self.outlines)

    def overlaps(self, other: Outline) -> tuple[Array, Array, Array]:
        """For each proposal: its F1 with another outline, the share of it in that, and the share of that in it."""
        if other not in self._shared:
            near = np.flatnonzero(box_intersections(other.measurements[None], self._of_outlines)[0])
            shared = np.zeros(len(self.outlines), dtype=np.float32)
            shared[near] = Stack([*(self.outlines[index] for index in near.tolist()), other]).intersections(len(near))[
                0, :-1
            ]
            self._shared[other] = shared
        shared, areas, area = self._shared[other][self.outline_of], self.measurements[:, AREA], other.measurements[AREA]
        return 2 * shared / (areas + area), shared / areas, shared / area


@dataclass(frozen=True, eq=False)
class Pairs:
    """Proposals before they are rated: pairs of an outline and a class, with the features that a network reads."""

    outlines: list[Outline]
    outline_of: Array  # (N,)
    class_of: Array  # (N,), the number of a detector's class or of a category of examples
    features: Array  # (N, F)


def as_patch(mask: ArrayLike | Patch, name: str, scene: BaseScene) -> Patch:
    """A caller's mask, of the working or the full size, at the working size. An error calls it `name`."""
    if isinstance(mask, Patch) and mask.shape == scene.shape:
        return mask
    return Patch.of(as_mask(mask.mask() if isinstance(mask, Patch) else mask, name, scene.shape, scene.full_shape))
