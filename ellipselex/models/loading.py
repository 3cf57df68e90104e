"""The one way to load a model, whether it is pretrained, shipped, or trained by the user."""

import os
import threading
from collections.abc import Callable, Hashable
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from ellipselex.errors import EllipselexError
from ellipselex.files import explained, shown
from ellipselex.models.failures import ModelFailedError, is_lack_of_memory

Model = TypeVar("Model")

_MOST_KEPT = 16  # a comparison of every method takes about 9 models in turn
_finding = threading.Lock()
# What building raises for a file with a missing array, arrays that do not fit the network, or unusable values.
_DAMAGED = KeyError, RuntimeError, ValueError, msgspec.ValidationError


def loaded(build: Callable[..., Model], path: Path, *settings: Hashable) -> Model:
    """Returns `build(path, *settings)`. All threads share one result, which is built again if the file changes."""
    path = Path(os.path.expanduser(path))  # noqa: PTH111  # a shell leaves the ~ in "weights=~/cells.safetensors"
    with explained("read", path):
        status = path.stat()
    with _finding:
        building, built = _place_for(build, path.absolute(), settings, status.st_mtime_ns, status.st_size)
    with building:  # a lock of its own, so that a small model never waits for a large one
        if not built:
            try:
                built.append(build(path.absolute(), *settings))
            except _DAMAGED as error:
                if is_lack_of_memory(error):
                    raise ModelFailedError(f"the model in {shown(path)} is too large for the memory") from error
                raise EllipselexError(f"the model in {shown(path)} is incomplete or damaged") from error
        return built[0]


@lru_cache(maxsize=_MOST_KEPT)
def _place_for(*key: Hashable) -> tuple[threading.Lock, list[Any]]:
    return threading.Lock(), []
