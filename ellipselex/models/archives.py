"""Reads the ZIP archives that hold graphs and cached outputs."""

import zipfile
import zlib
from contextlib import suppress
from pathlib import Path

_COUNT_AT = -12  # from its end, where an archive with no comment states its number of members
# zipfile takes a damaged header for an unknown method of compression, or for encryption.
_DAMAGED = EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error


def read_members(path: Path) -> dict[str, bytes] | None:
    """Each member's content, which its checksum has passed. None if the archive is missing or damaged."""
    with suppress(OSError, *_DAMAGED), path.open("rb") as file, zipfile.ZipFile(file) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
        file.seek(_COUNT_AT, 2)
        if len(members) == int.from_bytes(file.read(2), "little"):  # a damaged entry can hide the later ones
            return members
    return None
