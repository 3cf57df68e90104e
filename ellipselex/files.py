"""Writing files so that a crash leaves the old content or the new, never a part."""

import hashlib
import os
import shutil
import sys
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeAlias

from ellipselex.errors import EllipselexError

Json: TypeAlias = dict[str, Any]

_ABANDONED_SECONDS = 3600
_WINDOWS = sys.platform == "win32"
_SAFE_LENGTH = 220  # of a path on Windows, with room for a draft's name


@contextmanager
def explained(action: str, path: Path) -> Iterator[None]:
    """Turn the system's refusal to "read" or "write" into an error for the user."""
    try:
        yield
    except FileExistsError as error:  # it may be in the place of one of the path's folders
        name = Path(error.filename2 or error.filename or path).name
        raise EllipselexError(f"cannot {action} {shown(path)}: a file named “{name}” exists already") from error
    except OSError as error:
        raise EllipselexError(f"cannot {action} {shown(path)}: {error.strerror or error}{_hint(error)}") from error


def _hint(error: OSError) -> str:
    """What Windows means, and does not say."""
    if not (_WINDOWS and isinstance(error.filename, str)):
        return ""
    if isinstance(error, PermissionError) and os.path.isfile(error.filename2 or error.filename):  # noqa: PTH113
        return "; if another program has it open, close it there"
    if len(str(Path(error.filename2 or error.filename).absolute())) > _SAFE_LENGTH:
        return "; Windows takes paths of up to 259 characters, so try a folder with a shorter one"
    return ""


def shown(path: Path) -> str:
    """A path as it can stand in a one-line message, whatever its characters."""
    return str(path) if str(path).isprintable() else repr(str(path))


def write_atomically(path: Path, content: bytes, *, last_look: Callable[[], object] = lambda: None) -> None:
    """`last_look` comes just before each try at replacing the file, which someone may have edited. It may raise."""
    draft = _draft_in(path.parent)

    def put_in_place() -> None:
        last_look()
        draft.replace(path)

    with explained("write", path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("xb") as file:
                if not _WINDOWS:  # there the mode says only read-only, and such a draft could not be deleted
                    with suppress(OSError):  # a file that its owner made private stays so
                        shutil.copymode(path, draft)
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            _patiently(put_in_place)
        finally:
            delete(draft)


@contextmanager
def written_or_none(contents: dict[Path, bytes]) -> Iterator[None]:
    """Writes new files. They are deleted again if one of them, or the block, fails with an error for the user."""
    try:
        for path, content in contents.items():
            write_atomically(path, content)
        for folder in {path.parent for path in contents}:
            sync_folder(folder)
        yield
    except EllipselexError:
        for path in contents:
            with suppress(OSError):
                delete(path)
        raise


def check_writable(folder: Path) -> None:
    """Not by `tempfile`, which on Windows takes a refusal for a name in use, and tries others for hours."""
    with explained("write to", folder):
        (draft := _draft_in(folder)).touch(exist_ok=False)
    with suppress(OSError):
        delete(draft)


def _draft_in(folder: Path) -> Path:
    return folder / f".{uuid.uuid4().hex}.tmp"


def move(source: Path, target: Path) -> None:
    """In one step, and over any file that is there."""
    _patiently(lambda: source.replace(target))


def delete(path: Path) -> None:
    """A file, if it is there."""
    _patiently(lambda: path.unlink(missing_ok=True))


def _patiently(change: Callable[[], object]) -> None:
    """Windows refuses while anyone has the file open, as a virus scanner, an indexer or OneDrive briefly does."""
    for pause in 0.01, 0.05, 0.2, 0.5, 1:
        with suppress(PermissionError):
            change()
            return
        time.sleep(pause)
    change()


def sync_folder(folder: Path) -> None:
    """Make a folder's new names outlast a power cut, where the system has a way to (Windows has none)."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def clear_abandoned(folder: Path) -> None:
    """Delete what `write_atomically` left of files that it was writing when it was killed."""
    for draft in folder.glob(f".{'[0-9a-f]' * 32}.tmp"):
        with suppress(OSError):
            if time.time() - draft.stat().st_mtime > _ABANDONED_SECONDS:
                draft.unlink()


def is_file(path: Path | None) -> bool:
    """Unlike `Path.is_file` it never raises, whatever name a user's file has given."""
    return path is not None and os.path.isfile(path)  # noqa: PTH113


def holds(path: Path, content: bytes) -> bool:
    """Whether a file has this very content."""
    return path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content


def digest(path: Path) -> str:
    with explained("read", path), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def stamp(path: Path) -> str | None:
    """A text that changes when a file is edited or replaced, and needs no reading. None if there is no file."""
    with suppress(OSError, ValueError):
        status = path.stat()
        return f"{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}-{status.st_ino}"
    return None


def entries_of(folder: Path) -> list[Path]:
    """A folder's files and folders, or none if it cannot be read."""
    with suppress(OSError, ValueError):
        return sorted(folder.iterdir())
    return []


def renamed_folders(folder: Path) -> list[Path]:
    """Where a folder may be if it, or a folder above it, was renamed or was moved into the one beside it."""
    above = next(filter(os.path.isdir, folder.parents), folder)
    way = folder.relative_to(above)
    places = (each / rest for each in entries_of(above) for rest in (Path(*way.parts[1:]), way))
    return list(filter(os.path.isdir, places))
