"""The disk cache of the models' outputs.

Entries are .npz files, whose checksums reveal damage and whose loading runs no code. `joblib.Memory` offers neither.
"""

import io
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import numpy as np

from ellipselex.arrays import Array
from ellipselex.errors import EllipselexError
from ellipselex.files import write_atomically
from ellipselex.models.archives import read_members

MAX_BYTES = 8 * 2**30  # about 1,500 images; past it, the least recently used entries are deleted
_SUFFIX = ".evidence.npz"


def cached(folder: Path, key: str, compute: Callable[[], dict[str, Array]]) -> dict[str, Array]:
    """The arrays stored under a key, computed and stored if they are missing or damaged."""
    path = Path(folder) / (sha256(key.encode()).hexdigest()[:40] + _SUFFIX)
    if members := read_members(path):
        with suppress(OSError):
            path.touch()
        return {name.removesuffix(".npy"): np.load(io.BytesIO(member)) for name, member in members.items()}
    arrays, content = compute(), io.BytesIO()
    np.savez(content, allow_pickle=False, **arrays)
    with suppress(OSError, EllipselexError):  # a full or read-only disk costs time later, not this result
        write_atomically(path, content.getvalue())
        _trim(path.parent)
    return arrays


def _trim(folder: Path) -> None:
    files = sorted(((path.stat(), path) for path in folder.glob(f"*{_SUFFIX}")), key=lambda file: -file[0].st_mtime)
    total = 0
    for status, path in files:
        total += status.st_size
        if total > MAX_BYTES:
            path.unlink(missing_ok=True)
