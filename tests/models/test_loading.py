import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from ellipselex import EllipselexError
from ellipselex.models.loading import loaded


@pytest.fixture
def file(tmp_path):
    (tmp_path / "model").write_bytes(b"one")
    return tmp_path / "model"


def read(path, *settings):
    return [path.read_bytes(), *settings]


def test_a_model_is_built_once_and_again_when_its_file_changes(file):
    first = loaded(read, file)
    for setting in range(12):  # as a comparison of many methods takes them in turn
        assert loaded(read, file, setting) == [b"one", setting]
    assert loaded(read, file) is first
    file.write_bytes(b"another")
    assert loaded(read, file) == [b"another"]


def test_threads_share_one_build_and_a_small_model_does_not_wait_for_it(file):
    begun, may_end = threading.Event(), threading.Event()

    def slow(path):
        begun.set()
        return [may_end.wait(30)]

    with ThreadPoolExecutor(2) as threads:
        builds = [threads.submit(loaded, slow, file) for _ in range(2)]
        begun.wait(30)
        assert loaded(read, file) == [b"one"]
        may_end.set()
    assert builds[0].result() is builds[1].result()
    assert builds[0].result() == [True]


@pytest.mark.parametrize(
    ("error", "cause"),
    [(KeyError("head"), "damaged"), (RuntimeError("CUDA out of memory."), "too large for the memory")],
)
def test_a_failure_names_its_cause_and_is_not_kept(file, error, cause):
    errors = [error]

    def failing_once(path):
        if errors:
            raise errors.pop()
        return "built"

    with pytest.raises(EllipselexError, match=cause):
        loaded(failing_once, file)
    assert loaded(failing_once, file) == "built"
