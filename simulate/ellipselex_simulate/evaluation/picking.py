"""Makes one object out of an automatic segmenter's regions, from a person's marks alone.

A box selects the pieces that lie at least 80% within it, except a trained model's background, and cuts off what lies
outside. If those fill under 40% of the box and the largest spans under half of it, the piece most like the box is
added. A mark on the object adds its piece, one on the background removes it, and a piece with both is split by the
nearer mark.
"""

from collections.abc import Sequence

import numpy as np

from ellipselex.arrays import Array, Mask, Shape
from ellipselex.classical.reach import distance_to
from ellipselex.geometry import bounding_box, window
from ellipselex.models.class_scores import BACKGROUND
from ellipselex.prompt import Prompt
from ellipselex.segmenters.base import Partition, Region, label_map

_INSIDE = 0.8  # of a region, for a box to take it
_FILLED, _SPANNED = 0.4, 0.5  # of a box: by all the pieces within it, or by the largest one's own box


class Pieces:
    """An automatic method's result, split into what one click can take: found objects, or connected parts of regions.

    `labels` numbers the pieces. `found` is false for the background, where the method says that there is no object.
    Marks can take the background too, or a method that misses an object would score below one that ignores the image.
    """

    def __init__(self, regions: Sequence[Region], shape: Shape) -> None:
        self.labels: Array = label_map(regions, shape)
        ground = self.labels == 0
        if isinstance(regions, Partition):
            from skimage.measure import label

            ground = np.isin(self.labels, [n for n, name in enumerate(regions.categories or ()) if name == BACKGROUND])
            self.labels = label(self.labels.astype(np.int32), background=-1, connectivity=1)
        self._areas = np.bincount(self.labels.ravel())
        self.found: Mask = self.overlaps(~ground) > 0

    def overlaps(self, mask: Mask) -> Array:
        """The number of the mask's pixels in each piece."""
        return np.bincount(self.labels[mask], minlength=len(self._areas))

    def picked(self, prompt: Prompt) -> Mask:
        """The pieces in the box or under a mark on the object, less those under a mark on the background."""
        shape = self.labels.shape[0], self.labels.shape[1]
        (inside, outside), box = prompt.marks(shape), prompt.extent(shape)
        wanted, unwanted = self.overlaps(inside) > 0, self.overlaps(outside) > 0
        taken = wanted if box is None else wanted | self._boxed(box)
        mask = (taken & ~unwanted)[self.labels]
        for number in np.flatnonzero(wanted & unwanted):  # each of its pixels goes by the nearest mark on it
            piece = self.labels == number
            place = window(bounding_box(piece))
            to_inside, to_outside = (distance_to(marks[place] & piece[place]) for marks in (inside, outside))
            mask[place] |= piece[place] & (to_inside < to_outside)
        if box is None:
            return mask
        within = np.zeros(shape, dtype=bool)
        within[window(bounding_box(box | inside))] = True
        return mask & within

    def _boxed(self, box: Mask) -> Array:
        """The pieces within the box. If they neither fill nor span it, the piece most like the box is added."""
        shared, size = self.overlaps(box), np.count_nonzero(box)
        taken = self.found & (shared >= _INSIDE * self._areas)
        y0, x0, y1, x1 = bounding_box(self.labels == (shared * taken).argmax()) if taken.any() else (0, 0, 0, 0)
        ious = np.where(taken, 0, shared / (self._areas + size - shared))
        if shared[taken].sum() < _FILLED * size and (y1 - y0) * (x1 - x0) < _SPANNED * size and ious.any():
            taken[ious.argmax()] = True
        return taken
