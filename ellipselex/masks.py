"""Checking, cleaning and resizing masks."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import ArrayLike

from ellipselex.arrays import Array, Mask, Shape
from ellipselex.errors import EllipselexError
from ellipselex.geometry import Patch, bounding_box, padded, window

SPECK_SHARE = 0.01  # a piece or a hole under this share of the mask is a speck
_GRAINY = 100_000  # edges in a mask's rows, past which labelling is used: tracing is quadratic in the holes


def as_mask(value: ArrayLike, name: str, shape: Shape, full_shape: Shape, *, keep_thin: bool = False) -> Mask:
    """A user's mask at the working size. One of the image's full size is reduced."""
    mask = _truth_values(value, name)
    if mask.shape == shape:
        return mask
    if mask.shape == full_shape:
        cover = cv2.resize(mask.view(np.uint8) * np.uint8(255), shape[::-1], interpolation=cv2.INTER_AREA)
        return cover > (0 if keep_thin else 127)
    raise EllipselexError(f"{name} has shape {mask.shape}, but the image has {shape}")


def _truth_values(value: ArrayLike, name: str) -> Mask:
    """Probabilities are refused: hardly any is zero, so the mask would be the whole picture."""
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise EllipselexError(f"{name} has rows of different lengths") from error
    if array.dtype.kind not in "buif":
        raise EllipselexError(f"{name} must be an array of True and False, or of whole numbers")
    if array.dtype.kind == "f" and not np.array_equal(array, np.rint(array)):
        raise EllipselexError(f"{name} holds fractions or NaN; give True and False, as from `mask > 0.5`")
    return array.astype(bool)


def outline_length(mask: Mask) -> int:
    """The length of a mask's outline, in pixel sides. The array's own border does not count."""
    return int(np.count_nonzero(mask[1:] != mask[:-1]) + np.count_nonzero(mask[:, 1:] != mask[:, :-1]))


def pieces(mask: Mask, *, connectivity: int = 8) -> tuple[Array, Array]:
    """Each pixel's piece from 1 (0 outside the mask), and each piece's area (0 for the outside)."""
    labels = cv2.connectedComponents(mask.astype(np.uint8), connectivity=connectivity)[1]
    return labels, np.bincount(labels[mask], minlength=1)


class _Outlines:
    """The outlines of a mask's pieces and holes, and which are specks. Tracing is far quicker than labelling."""

    def __init__(self, mask: Mask) -> None:
        self._rings, tree = cv2.findContours(mask.view(np.uint8), cv2.RETR_TREE, cv2.CHAIN_APPROX_NONE)
        self._parents, self._mask = tree[0, :, 3].astype(np.intp), mask
        signed = np.array([cv2.contourArea(ring, oriented=True) for ring in self._rings])
        self.is_hole = signed > 0
        # Pick's theorem. A ring runs through a piece's own pixels, and around a hole's.
        steps = np.array(list(map(len, self._rings))) * np.where(self.is_hole, -1, 1)
        enclosed = np.floor(np.abs(signed) + steps / 2 + 1)
        areas = enclosed - np.bincount(self._parents + 1, enclosed, minlength=len(enclosed) + 1)[1:]
        self.is_speck = areas < SPECK_SHARE * areas[~self.is_hole].sum()

    def without(self, unwanted: Array) -> Mask:
        """The mask without the unwanted outlines: such a hole is filled, and such a piece is erased."""
        if not unwanted.any():
            return self._mask
        gone = unwanted | np.append(unwanted, False)[self._parents]
        kept = [ring for ring, is_gone in zip(self._rings, gone, strict=True) if not is_gone]
        return cv2.drawContours(np.zeros(self._mask.shape, dtype=np.uint8), kept, -1, 1, cv2.FILLED).view(bool)


def count_specks(mask: Mask) -> int:
    return int(_Outlines(mask[window(bounding_box(mask))]).is_speck.sum()) if mask.any() else 0


def without_small_pieces(mask: Mask) -> Mask:
    labels, areas = pieces(mask)
    kept = areas >= max(SPECK_SHARE * areas.sum(), 1)
    return kept[labels] if 0 < kept.sum() < len(areas) - 1 else mask  # nothing but specks is better kept than lost


def without_specks(mask: Mask) -> Mask:
    """The mask with its pinholes filled and its specks dropped. Real holes and parts stay."""
    cleaned = mask.copy()
    crop = cleaned[window(bounding_box(mask))]
    if 7 * np.count_nonzero(np.diff(crop[::7])) > _GRAINY:  # by a sample of its rows
        holes, areas = pieces(~np.pad(crop, 1), connectivity=4)  # the frame joins all the outside into one piece
        small = areas < SPECK_SHARE * np.count_nonzero(crop)
        small[[0, holes[0, 0]]] = False
        crop[:] = without_small_pieces(crop | small[holes[1:-1, 1:-1]])
    elif crop.size and (outlines := _Outlines(crop)).is_speck.any():
        outlines = _Outlines(outlines.without(outlines.is_speck & outlines.is_hole))
        specks = outlines.is_speck & ~outlines.is_hole
        crop[:] = outlines.without(specks & (~outlines.is_hole > specks).any())  # nothing but specks is better kept
    return cleaned


def enlarged(mask: Mask, shape: Shape, *, keep_specks: bool = False) -> Mask:
    """The mask at a larger size, with a smooth outline in place of the small one's pixel steps."""
    if mask.shape == shape:
        return mask
    large = np.zeros(shape, dtype=bool)
    y0, x0, y1, x1 = box = padded(bounding_box(mask), 4, (mask.shape[0], mask.shape[1]))
    crop = mask[window(box)].astype(np.float32)
    # Blurring rounds the steps. Keeping each pixel on its own side of one half saves thin parts from it.
    blurred = cv2.GaussianBlur(crop, (0, 0), 1.0, borderType=cv2.BORDER_REPLICATE)
    thin = cv2.dilate(blurred, np.ones((3, 3), np.uint8)) < 0.6
    level = (255 * np.where(thin & (crop > 0), 0.8, blurred)).astype(np.uint8)
    zoom_y, zoom_x = shape[0] / mask.shape[0], shape[1] / mask.shape[1]
    top, left, bottom, right = round(y0 * zoom_y), round(x0 * zoom_x), round(y1 * zoom_y), round(x1 * zoom_x)
    grown = cv2.resize(level, (right - left, bottom - top), interpolation=cv2.INTER_CUBIC) > 127
    large[top:bottom, left:right] = grown if keep_specks else without_specks(grown)
    return large


def mended(full_start: Mask, start: Mask, mask: Mask, outline: Callable[[Mask], Mask] | None = None) -> Mask:
    """`full_start` with the changes from its reduction, `start`, to `mask`. Elsewhere it keeps its own pixels.

    `outline` draws a mask at the full size, and gives the changed places their edges. Left out, it is `enlarged`.
    """
    if np.array_equal(start, mask):
        return full_start.copy()
    shape = full_start.shape[0], full_start.shape[1]

    def around(small: Mask) -> Array:
        """Its margin takes in the rim of a part that goes, and the seam of one that comes."""
        grown = cv2.dilate(small.view(np.uint8), np.ones((5, 5), np.uint8))
        return cv2.resize(grown, shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)

    added, removed, meant = around(mask > start), around(mask < start), around(without_specks(mask) ^ mask)
    redrawn: Array = (outline(mask) if outline else enlarged(mask, shape)).astype(np.uint8)
    if meant.any():  # a small piece or hole that the person chose is no speck
        redrawn = cv2.copyTo(enlarged(mask, shape, keep_specks=True).view(np.uint8), meant, redrawn)
    changed = np.where(full_start, removed, added)  # an addition takes nothing away, and a removal adds nothing
    joined = np.asarray(cv2.copyTo(redrawn, changed, full_start.astype(np.uint8)) > 0)
    # Whiskers too thin for the working size go with the part that they grew on. Other specks are the person's own.
    specks = Patch.of(without_specks(joined) ^ joined)
    if specks.pixels.size:
        place = window(box := padded(specks.box, 1, shape))
        labels, areas = pieces(specks.within(box))
        cut_off = np.zeros(len(areas), dtype=bool)
        cut_off[labels[cv2.dilate(np.maximum(added[place], removed[place]), np.ones((3, 3), np.uint8)) > 0]] = True
        cut_off[labels[meant[place] > 0]] = False
        joined[place] ^= (cut_off & (areas > 0))[labels]
    return joined
