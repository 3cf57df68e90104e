"""Keeps the large networks on disk as OpenVINO compiled them for this CPU. Loading one takes a third as long."""

import mmap
from contextlib import suppress
from hashlib import sha256

from ellipselex.errors import EllipselexError
from ellipselex.files import clear_abandoned, write_atomically
from ellipselex.models.hub import cache_folder
from ellipselex.models.integrity import is_whole


def find_compiled(name: str, identity: object) -> mmap.mmap | None:
    """Maps the file that was stored under this name and identity, if there is one and it is whole."""
    with suppress(OSError, EllipselexError):
        for path in (cache_folder() / "compiled").glob(f"{name}.{_key(identity)}.*"):
            if is_whole(path, path.suffix[1:], cache_folder() / "checked"):
                with path.open("rb") as file:
                    return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)  # OpenVINO takes no read-only memory
    return None


def store_compiled(name: str, identity: object, content: bytes) -> None:
    """Stores a compiled network in place of any other of that name. A full or read-only disk only costs time."""
    folder = cache_folder() / "compiled"
    clear_abandoned(folder)
    with suppress(OSError):  # Windows refuses while another process has one mapped
        for earlier in folder.glob(f"{name}.*"):
            earlier.unlink()
    with suppress(EllipselexError):
        write_atomically(folder / f"{name}.{_key(identity)}.{sha256(content).hexdigest()}", content)


def _key(identity: object) -> str:
    return sha256(ascii(identity).encode()).hexdigest()[:12]
