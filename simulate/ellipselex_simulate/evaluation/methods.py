"""The methods that are compared, and one of them at work on an image."""

from collections.abc import Sequence
from functools import cached_property
from time import perf_counter

import numpy as np

from ellipselex.arrays import Mask
from ellipselex.errors import EllipselexError, ModelUnavailableError
from ellipselex.prompt import Prompt
from ellipselex.scene import Scene
from ellipselex.segmenters.base import Region, Segmenter, label_map
from ellipselex.segmenters.registry import is_prompted, segmenter, segmenter_options
from ellipselex_simulate.evaluation.picking import Pieces


class Contender:
    """A segmenter's name or spec, or your own function of a scene and a prompt that gives regions.

    Your own says whether it is `prompted`. `name` stands for the method in the rows.
    """

    def __init__(self, method: str | Segmenter, *, name: str | None = None, prompted: bool | None = None) -> None:
        self.method = method
        if not callable(method):
            segmenter_options(method)
            self.name, self.prompted = name or method, is_prompted(method)
        elif prompted is None:
            raise EllipselexError("a segmenter of your own goes in a Contender, with prompted=True or False")
        else:
            self.name, self.prompted = name or getattr(method, "__name__", "own"), prompted

    def function(self) -> Segmenter:
        return segmenter(self.method) if isinstance(self.method, str) else self.method

    def __repr__(self) -> str:
        return f"<Contender {self.name}>"


def _no_regions(scene: Scene, prompt: Prompt) -> list[Region]:
    return []


BY_HAND = Contender(_no_regions, name="by-hand", prompted=False)  # the control: a brush, and no algorithm


class Tool:
    """One method on a scene of its own, so that it is timed with no help from what another has worked out."""

    def __init__(self, contender: Contender, scene: Scene) -> None:
        self.prompted, self.shape = contender.prompted, scene.shape
        self._function, self._scene = contender.function(), scene
        self.first_seconds: float | None = None  # of its first result, which holds its work on the image
        self.refusal: str | None = None  # why the latest run gave nothing

    @cached_property
    def pieces(self) -> Pieces:
        """An automatic method runs once. A prompted one has none."""
        return Pieces([] if self.prompted else self._run(Prompt()), self.shape)

    def draw(self, prompt: Prompt) -> Mask:
        if not self.prompted:
            return self.pieces.picked(prompt) & (self.refusal is None)
        return np.asarray(label_map(self._run(prompt)[:1], self.shape) > 0)

    def _run(self, prompt: Prompt) -> Sequence[Region]:
        """A method that refuses scores nothing. To leave the object out would reward it for giving up."""
        began, self.refusal = perf_counter(), None
        try:
            regions = self._function(self._scene, prompt)
        except ModelUnavailableError:
            raise
        except EllipselexError as error:
            self.refusal = str(error)
            return []
        if self.first_seconds is None:
            self.first_seconds = perf_counter() - began
        return regions
