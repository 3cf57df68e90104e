"""The mask of a COCO annotation, in whichever form it is given. pycocotools trusts its input, so all is checked."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from pycocotools import mask as coco_mask

from ellipselex.arrays import Array, Mask, Shape
from ellipselex.errors import EllipselexError
from ellipselex.geometry import Patch
from ellipselex.masks import to_rle
from ellipselex.store.layout import Json

MOST_PIXELS = 2**31 - 1  # the run-length code counts in 32 bits
_MALFORMED = "malformed segmentation"


class NoMaskError(EllipselexError):
    """An annotation gives no mask. The message is the reason, in a few words."""


def geometry_of(mask: Mask) -> Json:
    return geometry_of_code(to_rle(mask))


def geometry_of_code(code: Json) -> Json:
    return {"segmentation": code, "area": int(coco_mask.area(code)), "bbox": list(map(int, coco_mask.toBbox(code)))}


def patch_of(code: Json) -> Patch:
    left, top, width, height = map(int, coco_mask.toBbox(code))
    crop = coco_mask.decode(code)[top : top + height, left : left + width]
    return Patch.at(crop.view(bool), top, left, (code["size"][0], code["size"][1]))


def declared_shape(image: Json) -> Shape | None:
    try:
        height, width = int(float(image["height"])), int(float(image["width"]))
    except (KeyError, TypeError, ValueError, OverflowError):
        return None
    return (height, width) if min(height, width) > 0 and height * width <= MOST_PIXELS else None


def code_of(segmentation: Any, shape: Shape) -> Json:
    """A compressed run-length code. Polygons are drawn at `shape`, and a code keeps its own size."""
    if not segmentation:
        raise NoMaskError("no segmentation")
    if isinstance(segmentation, dict):
        with _checked():
            code = _run_lengths(segmentation)
    else:
        polygons = [points.ravel().tolist() for points in polygons_of(segmentation, shape)]
        code = coco_mask.merge(coco_mask.frPyObjects(polygons, *shape))
    if not coco_mask.area(code):
        raise NoMaskError("empty mask")
    return {"size": list(map(int, code["size"])), "counts": code["counts"].decode("ascii")}


def polygons_of(segmentation: Any, shape: Shape) -> list[Array]:
    """Each is (N, 2), as x and y."""
    if not isinstance(segmentation, list):
        raise NoMaskError(_MALFORMED)
    with _checked():
        rings = segmentation if isinstance(segmentation[0], list) else [segmentation]
        polygons = [points for ring in rings if len(points := np.array(ring, dtype=float).reshape(-1, 2)) >= 3]
    if not polygons:
        raise NoMaskError("degenerate polygon")
    reach = np.abs(np.concatenate(polygons)).max()
    if not np.isfinite(reach):
        raise NoMaskError(_MALFORMED)
    if reach > 10 * max(shape):
        raise NoMaskError("polygon far outside the image")
    if reach <= 1:
        raise NoMaskError("polygon within one pixel (coordinates must be pixels, not shares)")
    return polygons


def box_of(annotation: Json) -> tuple[float, float, float, float] | None:
    """Left, top, right and bottom."""
    try:
        left, top, width, height = map(float, annotation["bbox"])
    except (KeyError, TypeError, ValueError, OverflowError):
        return None
    return (left, top, left + width, top + height) if width > 0 and height > 0 else None


def has_outline(annotation: Json) -> bool:
    return annotation.get("segmentation") not in (None, [], [[]])


def outline_of(annotation: Json) -> Any:
    """Its segmentation, or else its box as a polygon."""
    if has_outline(annotation) or not (box := box_of(annotation)):
        return annotation.get("segmentation")
    left, top, right, bottom = box
    return [[left, top, right, top, right, bottom, left, bottom]]


@contextmanager
def _checked() -> Iterator[None]:
    try:
        yield
    except (KeyError, TypeError, ValueError, IndexError, OverflowError) as error:
        raise NoMaskError(_MALFORMED) from error


def _run_lengths(segmentation: Json) -> Json:
    height, width = map(int, segmentation["size"])
    counts = segmentation["counts"]
    runs = _unpacked(counts) if isinstance(counts, str) else np.array(counts, dtype=np.int64)
    if not (min(height, width) > 0 and runs.ndim == 1 and 0 <= runs.min() <= runs.max() <= MOST_PIXELS):
        raise NoMaskError(_MALFORMED)
    if not runs.sum() == height * width <= MOST_PIXELS:
        raise NoMaskError(_MALFORMED)
    return coco_mask.frPyObjects({"size": [height, width], "counts": runs.tolist()}, height, width)


def _unpacked(counts: str) -> Array:
    """The runs of a compressed code. pycocotools would read past the end of one that is cut short."""
    digits = np.frombuffer(counts.encode("ascii"), dtype=np.uint8).astype(np.int64) - 48
    if digits.min() < 0 or digits.max() > 63 or digits[-1] & 32:
        raise NoMaskError(_MALFORMED)
    # Each number is five bits a character, lowest first. Bit 6 says that more follow, and the last bit 5 is the sign.
    ends = np.flatnonzero(digits < 32)
    lengths = np.diff(ends, prepend=-1)
    starts = ends - lengths + 1
    places = np.arange(len(digits)) - np.repeat(starts, lengths)
    runs = np.add.reduceat((digits & 31) << 5 * places, starts) - ((digits[ends] >> 4) << 5 * lengths)
    # From the fourth on, a number is the change from the run two before.
    runs[1::2], runs[2::2] = runs[1::2].cumsum(), runs[2::2].cumsum()
    return runs
