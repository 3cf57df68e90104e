"""An image, and all that is worked out about it once for its selections."""

import threading
import warnings
from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from functools import cached_property
from hashlib import sha256
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar, get_args

import numpy as np
from numpy.typing import ArrayLike

from ellipselex.arrays import Array, Image, Shape
from ellipselex.decoders.base import Effort
from ellipselex.decoders.ellipse.lexicon import Lexicon
from ellipselex.decoders.registry import DEFAULT_METHOD, Method, is_built_in, method_name
from ellipselex.error_model import ErrorModel
from ellipselex.errors import EllipselexError, ModelUnavailableError, ModelUnavailableWarning, unknown
from ellipselex.images import Picture, read_picture, reduced
from ellipselex.log import Log, Settings
from ellipselex.masks import as_mask
from ellipselex.models.evidence import detections, sam_view
from ellipselex.models.hub import Progress, model_folder
from ellipselex.models.settings import DEFAULT_DETECTOR, DEFAULT_SAM, Models
from ellipselex.prompt import Prompt
from ellipselex.segmenters.registry import check_proposer, check_refiner, describe_segmenter, segmenter
from ellipselex.selection import Selection

Result = TypeVar("Result")
Source = str | PathLike[str] | Array | Picture


def can_mend(method: Method) -> bool:
    """Whether it can start from a mask. One of the user's own is taken to."""
    return method == "guided" or not (isinstance(method, Lexicon) or is_built_in(str(method)))


class Scene:
    """From a path or an RGB uint8 array. `image` is the upright working image, reduced only past `max_side`."""

    def __init__(self, source: Source, *, max_side: int = 1024, models: Models | None = None) -> None:
        if not isinstance(max_side, int | np.integer) or max_side < 1:
            raise EllipselexError(f"max_side must be a positive whole number, not {max_side!r}")
        self.path = Path(source) if isinstance(source, str | PathLike) else None
        self.picture = read_picture(source)  # at full size
        self.image: Image = reduced(self.picture.pixels, int(max_side))
        self.shape: Shape = (self.image.shape[0], self.image.shape[1])
        self.full_shape: Shape = (self.picture.pixels.shape[0], self.picture.pixels.shape[1])
        self.models = models or Models()
        self.notice: str | None = None  # why a model is not in use, in words for the person
        self.missing: list[str] = []  # the default models that could not be had
        self._results: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, threading.Lock] = {}

    @cached_property
    def sha256(self) -> str:
        """Of the file, or of the array's pixels."""
        return self.picture.file_sha256 or sha256(np.ascontiguousarray(self.picture.pixels).data).hexdigest()

    def once(self, key: Hashable, compute: Callable[[], Result]) -> Result:
        """The result of some work on this image, done by the first thread that needs it."""
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._results:
                self._results[key] = compute()
            return self._results[key]

    def prepare(self, *, method: Method = DEFAULT_METHOD, progress: Progress | None = None) -> bool:
        """Run the models and the proposers that a method needs on the image now, and say whether SAM is ready.

        Selections go on without a default model that cannot be had, and with GrabCut if the models fail on this
        image. It then warns, and sets `notice`. `progress(name, bytes_done, bytes_in_all)` hears of downloads.
        It may run beside a selection's thread.
        """
        guided = method == "guided"
        ready = self.once(("prepared", guided), lambda: self._try_models(guided, progress))
        if guided:
            self.propose()
        return ready

    def propose(self) -> None:
        """The part of `prepare` that a selection needs whatever its refiner: running `models.proposers`."""
        from ellipselex.decoders.guided.proposers import proposed_regions

        for proposer in self.models.proposers:
            check_proposer(proposer)
        proposed_regions(self)

    @property
    def model_names(self) -> dict[str, Any]:
        """For a log: those that were asked for, so that the same settings resume it, and any that were missing."""
        detector = {"detector": DEFAULT_DETECTOR} if DEFAULT_DETECTOR in self.missing else {}
        return self.models.names() | detector | ({"missing": list(self.missing)} if self.missing else {})

    def _try_models(self, guided: bool, progress: Progress | None) -> bool:
        try:
            self._run_models(guided, progress)
        except ModelUnavailableError as error:
            defaults = self.models.sam == DEFAULT_SAM and self.models.detector in (DEFAULT_DETECTOR, None)
            if self.models.required or not defaults:
                raise
            self.missing.append(DEFAULT_SAM)
            self._go_on(f"with GrabCut: {error}")
        except Exception as error:  # lack of memory, say, for which torch has no error of its own
            if self.models.required or isinstance(error, EllipselexError):
                raise
            self._go_on(f"with GrabCut: the models failed on this image ({repr(error)[:200]})")
        else:
            return True
        return False

    def _run_models(self, guided: bool, progress: Progress | None) -> None:
        model_folder(self.models.sam, progress)
        if guided and (detector := self.models.detector):
            try:
                model_folder(detector, progress)
                detections(self, detector)
            except ModelUnavailableError as error:
                if self.models.required or detector != DEFAULT_DETECTOR:
                    raise
                self.models = replace(self.models, detector=None)
                self.missing.append(detector)
                self._go_on(f"without the detector: {error}")
        sam_view(self)
        if guided:
            from ellipselex.decoders.guided.candidates import candidates

            candidates(self, with_models=True)

    def _go_on(self, how: str) -> None:
        self.notice = f"Going on {how}"
        warnings.warn(self.notice, ModelUnavailableWarning, stacklevel=2)

    def select(
        self,
        method: Method = DEFAULT_METHOD,
        *,
        refine: str | None = "sam",
        error_rate: float | ErrorModel | None = None,
        seed: int = 0,
        effort: Effort = "quick",
        taken: Iterable[ArrayLike] | None = None,
        start: ArrayLike | None = None,
        wait: bool = True,
    ) -> Selection:
        """Begin to select one object.

        `error_rate` is a number or an earlier `selection.error_model`; left out, it is learned. `taken` lists
        masks already selected, and `start` is a mask to mend; both may be of the working or the full size.
        With `wait=False` the models and the proposers stay out until `Selection.join_evidence`.
        """
        if refine is not None:
            check_refiner(refine)
            self.once(("refiner", refine), lambda: self._try_refiner(refine))
        for proposer in self.models.proposers:
            check_proposer(proposer)
            if method != "guided":
                raise EllipselexError(f"only the guided method takes proposals, not {method_name(method)!r}")
        if effort not in get_args(Effort):
            raise unknown("effort", effort, get_args(Effort))
        if not isinstance(seed, int | np.integer) or seed < 0:
            raise EllipselexError(f"the seed must be a whole number of 0 or more, not {seed!r}")
        if start is not None and not can_mend(method):
            raise EllipselexError(f"only the guided method can mend a mask, not {method_name(method)!r}")
        earlier = () if taken is None else taken
        settings = Settings(
            method=method,
            refine=refine,
            errors=ErrorModel.of(error_rate),
            seed=int(seed),
            effort=effort,
            taken=tuple(as_mask(mask, "a taken mask", self.shape, self.full_shape) for mask in earlier),
            start=None if start is None else as_mask(start, "the mask to mend", self.shape, self.full_shape),
            full_start=None if start is None or np.shape(start) == self.shape else np.asarray(start) != 0,
        )
        if settings.start is not None and not settings.start.any():
            raise EllipselexError(f"the mask to mend is empty at the working size of {self.shape}")
        return Selection(self, settings, wait=wait)

    def _try_refiner(self, refine: str) -> None:
        """A missing or damaged model must show before any answer has been spent. `prepare` sees to SAM's."""
        if "weights" in describe_segmenter(refine).options:
            segmenter(refine)(self, Prompt(box=(0, 0, *self.shape)))

    def resume(self, log: Log | str | PathLike[str], *, method: Method | None = None) -> Selection:
        """The selection that a log records, at the question where it stopped.

        A log never makes code run, so a method of your own has to be given again as `method`.
        If the models had not joined when it stopped, they stay out until `Selection.join_evidence`.
        """
        log = log if isinstance(log, Log) else Log.load(log)
        if log.image_sha256 != self.sha256:
            raise EllipselexError("the log is of another image")
        if log.shape != self.shape:
            raise EllipselexError(f"the log was made at another working size; use max_side={max(log.shape)}")
        settings = log.settings if method is None else replace(log.settings, method=method)
        if method is None and isinstance(settings.method, str) and not is_built_in(settings.method):
            raise EllipselexError(f"the log was made with {settings.method!r}; pass that as `method` to resume it")
        if settings.full_start is not None and (settings.full_start.shape != self.full_shape or settings.start is None):
            raise EllipselexError("the log's mask to mend does not fit the image")
        names = self.model_names
        decisive = ("sam", "detector", "proposers") if "evidence" in log.events else ("proposers",)
        if any(log.models.get(kind) != names.get(kind) for kind in decisive):
            raise EllipselexError(f"the log was made with other models; give the scene these: {log.models}")
        return Selection.replayed(self, settings, log.events)
