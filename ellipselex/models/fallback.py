"""The policy for a model that fails: when work goes on without it, and what the person is told."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import cv2

from ellipselex.errors import ModelUnavailableError, ModelUnavailableWarning
from ellipselex.models.failures import ModelFailedError, is_lack_of_memory
from ellipselex.models.settings import DEFAULT_DETECTOR, DEFAULT_SAM, Models


class Fallback:
    """Tracks which of one scene's models work. A model that the user named or required is never left out."""

    def __init__(self, requested: Models) -> None:
        self._requested = requested
        self.models = requested
        self.missing: list[str] = []
        self.notice: str | None = None

    def try_models(self, run: Callable[[], object]) -> bool:
        """Calls `run`, which uses the models. Returns False if GrabCut has to stand in for them.

        That is only when they are missing, or this machine cannot run them. Any other error is raised.
        """
        try:
            run()
        except ModelUnavailableError as error:
            defaults = self.models.sam == DEFAULT_SAM and self.models.detector in (DEFAULT_DETECTOR, None)
            if self.models.required or not defaults:
                raise
            self.missing.append(DEFAULT_SAM)
            self._warn(f"Going on with GrabCut: {error}")
        except ModelFailedError as error:
            if self.models.required:
                raise
            self._warn(f"Going on with GrabCut: {error}")
        except (MemoryError, RuntimeError, cv2.error) as error:
            if self.models.required or not is_lack_of_memory(error):
                raise
            self._warn(f"Going on with GrabCut: the models lack the memory for this image ({repr(error)[:200]})")
        else:
            return True
        return False

    def try_detector(self, run: Callable[[str], object]) -> None:
        """Calls `run` with the detector's name, if there is one, and drops the default detector if it is missing."""
        if not (detector := self.models.detector):
            return
        try:
            run(detector)
        except ModelUnavailableError as error:
            if self.models.required or detector != DEFAULT_DETECTOR:
                raise
            self.models = replace(self.models, detector=None)
            self.missing.append(detector)
            self._warn(f"Going on without the detector: {error}")

    def logged_names(self) -> dict[str, Any]:
        """What a log records: the requested models, so that the same settings resume it, and any missing ones."""
        return self._requested.names() | ({"missing": list(self.missing)} if self.missing else {})

    def _warn(self, notice: str) -> None:
        self.notice = notice
        warnings.warn(notice, ModelUnavailableWarning, stacklevel=2)
