"""Files of trained models: safetensors, so plain arrays and one JSON note. Opening one runs no code."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from ellipselex.arrays import Array
from ellipselex.errors import EllipselexError
from ellipselex.files import explained, shown, write_atomically
from ellipselex.inputs import check_file_size

_NOTE = "ellipselex"
_MOST_BYTES = 4 * 10**9


class _WeightsNote(msgspec.Struct):
    version: int
    method: str = ""
    settings: dict[str, Any] = msgspec.field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Weights:
    """A trained model as it is stored."""

    method: str
    settings: dict[str, Any]  # what it takes to rebuild the model, and how it was trained
    arrays: dict[str, Array]
    version: int = 1  # each method counts its own

    def save(self, path: Path) -> None:
        note = json.dumps({"version": self.version, "method": self.method, "settings": self.settings})
        # safetensors ignores strides, so each array must be contiguous.
        arrays = {name: array.copy(order="C") for name, array in self.arrays.items()}
        write_atomically(path, save(arrays, {_NOTE: note}))

    def check_finite(self) -> None:
        """Raises ValueError for a NaN or an infinity, with which a model would find nothing and not say why."""
        if not all(np.isfinite(array).all() for array in self.arrays.values()):
            raise ValueError("a weight is not a number")


def check_model_size(path: Path) -> None:
    check_file_size(path, _MOST_BYTES, "a model")


def read_weights(path: Path, method: str, *, newest: int = 1) -> Weights:
    """Reads a model file, and refuses one of another method or of a version after `newest`."""
    check_model_size(path)
    with explained("read", path):
        if path.exists() and not (path.is_file() or path.is_dir()):  # opening a pipe would wait for ever
            raise OSError("it is not a regular file")
        path.open("rb").close()  # the system names the cause better than safetensors does
    try:
        with safe_open(path, "np") as file:
            note = msgspec.convert(json.loads((file.metadata() or {}).get(_NOTE, "{}")), _WeightsNote)
            if note.version > newest:
                raise EllipselexError(f"{shown(path)} was written by a newer EllipseLex; upgrade to use it")
            if note.method != method:
                raise EllipselexError(f"{shown(path)} holds a model of {note.method!r}, not of {method!r}")
            if any(file.get_slice(name).get_dtype().startswith(("BF", "F8")) for name in file.keys()):  # noqa: SIM118
                raise ValueError("NumPy has no such type")
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            return Weights(method, note.settings, arrays, note.version)
    except (SafetensorError, OSError, RecursionError, ValueError, msgspec.ValidationError) as error:
        raise EllipselexError(f"{shown(path)} is damaged, or is no model file of EllipseLex's") from error
