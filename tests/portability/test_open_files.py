"""Windows refuses to replace or delete a file that is open. Elsewhere, that refusal is stood in for."""

import errno
import os
import sys
import threading
from contextlib import contextmanager

import pytest

from ellipselex import EllipselexError, files


@pytest.fixture
def path(tmp_path):
    (tmp_path / "sheet.csv").write_bytes(b"old")
    return tmp_path / "sheet.csv"


@pytest.fixture
def held(path, monkeypatch):
    """The file, open as another program would have it."""
    with path.open("rb") as file:
        if sys.platform != "win32":
            monkeypatch.setattr(files, "_WINDOWS", True)
            for name in "replace", "unlink":
                monkeypatch.setattr(os, name, refusing(getattr(os, name), file))
        yield file


def refusing(call, file):
    def refuse(*paths, **options):
        if not file.closed and str(paths[-1]) == file.name:
            raise PermissionError(errno.EACCES, "Access is denied", file.name)
        return call(*paths, **options)

    return refuse


@contextmanager
def let_go_soon(file):
    (timer := threading.Timer(0.03, file.close)).start()
    yield
    timer.join()


def test_writing_waits_for_a_scanner_to_let_go(path, held):
    with let_go_soon(held):
        files.write_atomically(path, b"new")
    assert path.read_bytes() == b"new"


def test_deleting_waits_too(path, held):
    with let_go_soon(held):
        files.delete(path)
    assert not path.exists()


def test_a_file_that_stays_open_is_kept_and_the_cause_is_named(path, held, monkeypatch):
    monkeypatch.setattr(files.time, "sleep", lambda _: None)
    with pytest.raises(EllipselexError, match=r"sheet\.csv.*another program has it open"):
        files.write_atomically(path, b"new")
    assert list(path.parent.iterdir()) == [path] and path.read_bytes() == b"old"


def test_a_path_that_is_too_long_for_windows_is_said_to_be(tmp_path, monkeypatch):
    """Windows itself says that it cannot find it."""
    monkeypatch.setattr(files, "_WINDOWS", True)
    long = tmp_path / ("a" * 130) / ("b" * 130)
    with pytest.raises(EllipselexError, match="259 characters"), files.explained("read", long):
        long.read_bytes()
