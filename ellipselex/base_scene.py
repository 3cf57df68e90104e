"""The part of a scene that methods, segmenters and models work with. `scene.Scene` adds the selections."""

import threading
from collections.abc import Callable, Hashable
from functools import cached_property
from hashlib import sha256
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import numpy as np

from ellipselex.arrays import Array, Image, Shape
from ellipselex.errors import EllipselexError
from ellipselex.images import Picture, read_picture, reduced
from ellipselex.models.fallback import Fallback
from ellipselex.models.settings import Models
from ellipselex.panoramas import working_side

Result = TypeVar("Result")
Source: TypeAlias = str | PathLike[str] | Array | Picture


class BaseScene:
    """An image, the models to use on it, and the results that have been computed from it.

    Args:
        source: the path of an image file, or an RGB uint8 array.
        max_side: the working image is reduced to at most this many pixels a side. Left out, it is 1,024,
            and a panorama keeps up to 576 pixels on its shorter side.
        models: which pretrained models to use, if not the default ones.

    Attributes:
        image: the working image, upright RGB uint8. Questions, prompts and masks are in its pixels.
        shape: the working image's (height, width).
        picture: the image at its full size, which is `full_shape`.
        path: the image's file, or None for an array.
    """

    def __init__(self, source: Source, *, max_side: int | None = None, models: Models | None = None) -> None:
        if max_side is not None and (not isinstance(max_side, int | np.integer) or max_side < 1):
            raise EllipselexError(f"max_side must be a positive whole number, not {max_side!r}")
        self.path = Path(source) if isinstance(source, str | PathLike) else None
        self.picture = read_picture(source)
        self.full_shape: Shape = (self.picture.pixels.shape[0], self.picture.pixels.shape[1])
        self.image: Image = reduced(self.picture.pixels, int(max_side or working_side(self.full_shape)))
        self.shape: Shape = (self.image.shape[0], self.image.shape[1])
        self.fallback = Fallback(models or Models())
        self._results: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, threading.Lock] = {}

    @property
    def models(self) -> Models:
        """The models that were asked for, less the default detector if it turned out to be unavailable."""
        return self.fallback.models

    @property
    def notice(self) -> str | None:
        """Why a model is not in use, in words for the person. None if nothing has failed."""
        return self.fallback.notice

    @property
    def missing(self) -> list[str]:
        """The names of the default models that are unavailable."""
        return self.fallback.missing

    @cached_property
    def sha256(self) -> str:
        """The hash of the image's file, or of the pixels of an array."""
        return self.picture.file_sha256 or sha256(np.ascontiguousarray(self.picture.pixels).data).hexdigest()

    def once(self, key: Hashable, compute: Callable[[], Result]) -> Result:
        """Returns the result kept under `key`. The first thread that needs it calls `compute`, and others wait."""
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._results:
                self._results[key] = compute()
            return self._results[key]


def check_scene(scene: object) -> None:
    """Other calls take a path or an array too, so it is an easy mistake to give one in a scene's place."""
    if not isinstance(scene, BaseScene):
        raise EllipselexError(f"this takes a Scene, as from Scene(image), not {type(scene).__name__}")
