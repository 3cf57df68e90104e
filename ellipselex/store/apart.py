"""Exporting in a process of its own. In a thread, a large file would hold up every other thread for seconds."""

import json
import os
import subprocess
import sys
import warnings
from pathlib import Path

from ellipselex.errors import EllipselexError
from ellipselex.files import explained, shown
from ellipselex.store.layout import ANNOTATIONS, RECORDS, Warn

LARGE_BYTES = 2 * 10**6  # about 4,000 objects, which take as long as starting Python does


def is_large(folder: Path) -> bool:
    with explained("read", folder):
        files = [*folder.glob(ANNOTATIONS), *(folder / RECORDS).glob("*.sqlite")]
        return sum(path.stat().st_size for path in files) > LARGE_BYTES


def export_apart(folder: Path, formats: list[str], warn: Warn) -> None:
    # Not `multiprocessing`, which would run the caller's script a second time.
    command = [sys.executable, "-P", "-m", __name__, str(folder), *formats]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    with explained("export", folder):
        child = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, env=environment, check=False)
    if child.returncode:
        cause = child.stderr.decode(errors="replace").strip().splitlines() or ["it was stopped"]
        raise EllipselexError(f"cannot export {shown(folder)}: {cause[-1]}")
    notices, error = json.loads(child.stdout.splitlines()[-1])
    for notice in notices:
        warn(notice)
    if error:
        raise EllipselexError(error)


def _main(folder: str, *formats: str) -> None:
    from ellipselex.store.folder import Store, StoreWarning

    error = None
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            Store(folder).export(formats)
        except EllipselexError as refusal:
            error = str(refusal)
    print(json.dumps([[str(each.message) for each in caught if each.category is StoreWarning], error]))


if __name__ == "__main__":
    _main(*sys.argv[1:])
