"""Running the models on the next picture in a process of low priority, which leaves their findings on disk.

A thread would compete with the questions for the interpreter, and cannot be given a lower priority everywhere.
"""

import json
import os
import queue
import shutil
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

from ellipselex.decoders.registry import Method, method_name
from ellipselex.errors import EllipselexError
from ellipselex.models.settings import Models
from ellipselex.scene import Scene

_FILES_KEPT = 16  # a few pictures' worth
_LOW_PRIORITY = getattr(subprocess, "IDLE_PRIORITY_CLASS", 0)  # on Windows; elsewhere the process lowers its own


class Ahead:
    """Nothing depends on it: what it has not found in time is worked out when the picture opens."""

    def __init__(self, models: Models, method: Method) -> None:
        self._models, self._method = models, method_name(method)
        self._folder = models.cache_dir
        self._process: subprocess.Popen[bytes] | None = None
        self._asked: Path | None = None

    def prepare(self, path: Path) -> None:
        self._asked = path
        with suppress(OSError):
            self._process = self._process or self._started()
            assert self._process.stdin
            self._process.stdin.write(json.dumps(str(path)).encode() + b"\n")

    def models_for(self, path: Path) -> Models:
        return replace(self._models, cache_dir=self._folder) if path == self._asked else self._models

    def close(self) -> None:
        if self._process:
            with suppress(OSError), self._process:
                self._process.kill()
        if self._folder and not self._models.cache_dir:
            shutil.rmtree(self._folder, ignore_errors=True)

    def _started(self) -> "subprocess.Popen[bytes]":
        self._folder = self._folder or Path(tempfile.mkdtemp(prefix="ellipselex-"))
        models = asdict(replace(self._models, cache_dir=self._folder, proposers=()))  # their regions are not cached
        settings = {"models": models, "method": self._method, "temporary": not self._models.cache_dir}
        threads = str(max((os.cpu_count() or 1) // 2, 1))
        return subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, json.dumps(settings, default=str)],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"OMP_NUM_THREADS": threads, "OPENBLAS_NUM_THREADS": "1"},
            creationflags=_LOW_PRIORITY,
        )


def _serve(models: Models, method: str, *, temporary: bool) -> None:
    assert models.cache_dir
    folder, paths = Path(models.cache_dir), queue.SimpleQueue[str]()

    # On Windows, importing SciPy looks at stdin, and would wait there for as long as a thread is reading it.
    requests = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def listen() -> None:
        for line in requests:
            paths.put(json.loads(line))
        if temporary:  # the window has been killed, and cannot clear up
            shutil.rmtree(folder, ignore_errors=True)
        os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    while path := paths.get():
        if paths.empty():  # or the person has gone past it already
            with suppress(EllipselexError):
                Scene(Scene(path).image, models=models).prepare(method=method)  # lets the full size go first
            with suppress(OSError):
                for old in sorted(folder.iterdir(), key=os.path.getmtime)[:-_FILES_KEPT] if temporary else ():
                    old.unlink()


if __name__ == "__main__":
    if sys.platform != "win32":
        os.nice(19)
    given = json.loads(sys.argv[1])
    _serve(Models(**given["models"]), given["method"], temporary=given["temporary"])
