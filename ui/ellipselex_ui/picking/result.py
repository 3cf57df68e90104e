"""The object that a person picked, as another program gets it."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from ellipselex.arrays import Box, Image, Mask
from ellipselex.base_scene import BaseScene
from ellipselex.files import Json
from ellipselex.geometry import bounding_box
from ellipselex.store import SavedObject


@dataclass(frozen=True, kw_only=True, eq=False)
class Picked:
    """One object. Positions are in the pixels of the upright frame at its full size, with y first.

    Attributes:
        mask: bool (H, W), never empty.
        label: what it is called.
        frame: the picture that it is in, RGB uint8 (H, W, 3).
        mask_path: the mask's PNG, or None if there is no output folder.
        seconds: where the frame is in a video file, or None for any other source.
    """

    mask: Mask = field(repr=False)
    label: str
    frame: Image = field(repr=False)
    mask_path: Path | None = None
    seconds: float | None = None

    @classmethod
    def of(cls, saved: SavedObject, scene: BaseScene) -> Self:
        return cls(mask=saved.mask(), label=saved.label, frame=scene.picture.pixels, mask_path=saved.mask_path)

    @cached_property
    def box(self) -> Box:
        """(y0, x0, y1, x1), so that `frame[y0:y1, x0:x1]` just holds the object."""
        y0, x0, y1, x1 = map(int, bounding_box(self.mask))
        return y0, x0, y1, x1

    @cached_property
    def centroid(self) -> tuple[float, float]:
        """The mean (y, x) of the object's pixels. For a ring or a bent shape, it lies outside the object."""
        y, x = (np.average(np.arange(len(counts)), weights=counts) for counts in (self.mask.sum(1), self.mask.sum(0)))
        return float(y), float(x)

    def to_json(self) -> str:
        """One line of ASCII, as `select --once` prints it."""
        path, centroid = self.mask_path and str(self.mask_path.absolute()), [round(each, 2) for each in self.centroid]
        fields: Json = {"mask": path, "box": self.box, "centroid": centroid, "label": self.label}
        return json.dumps(fields if self.seconds is None else fields | {"seconds": round(self.seconds, 3)})
