"""Which classes are found in one image together."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from ellipselex.arrays import Array

_PRIOR_IMAGES = 3


class Cooccurrence(NamedTuple):
    counts: Array  # (classes, classes): the images that hold both. Class 0, the background, counts as in every image.

    @classmethod
    def of(cls, areas: Iterable[Array]) -> Self:
        """From each image's area of each class."""
        present = np.array(list(areas)) > 0
        present[:, 0] = True
        return cls(present.T.astype(float) @ present)

    def chances(self) -> Array:
        """[a, b]: the chance that an image holds b if it holds a. Rare classes lean on b's overall chance."""
        overall = (self.counts[0] + 0.5) / (self.counts[0, 0] + 0.5)
        return (self.counts + _PRIOR_IMAGES * overall) / (self.counts.diagonal()[:, None] + _PRIOR_IMAGES)
