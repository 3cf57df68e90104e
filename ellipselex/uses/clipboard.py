"""Puts a picture on the clipboard, by way of a small process of its own.

On Linux, whoever copies must stay to serve what is pasted. copykitten's `detach` would fork the window, with its memory
and its lock on the output folder, would tell of no failure, and would outlast the desktop.
"""

import os
import subprocess
import sys
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from ellipselex.errors import EllipselexError

if TYPE_CHECKING:  # the process must stay small
    from ellipselex.arrays import Array

_PATIENCE = 60  # seconds
_CHECKED_EACH_SECOND = 1_000_000  # bytes, so that staying costs next to no processor time
_DONE = b"copied"


def copy_to_clipboard(rgba: "Array") -> None:
    """Returns once the picture can be pasted."""
    height, width = rgba.shape[:2]
    try:
        child = subprocess.run(
            [sys.executable, "-P", "-m", __name__, str(width), str(height)],
            input=rgba.tobytes(),
            capture_output=True,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            timeout=_PATIENCE,
            check=False,
            start_new_session=True,  # or closing the terminal would empty the clipboard
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise EllipselexError("cannot copy to the clipboard: it does not answer") from error
    if child.stdout != _DONE:
        cause = child.stderr.decode(errors="replace").strip().splitlines() or ["it was stopped"]
        raise EllipselexError(f"cannot copy to the clipboard: {cause[-1]}")


def _copy(content: bytes, width: int, height: int) -> None:
    """Copies, says so, and on Linux stays until something else is copied or the desktop ends."""
    if sys.platform == "linux" and os.fork():  # before copykitten starts its thread
        return
    import copykitten

    try:
        copykitten.copy_image(content, width, height)
    except copykitten.CopykittenError as error:
        sys.exit("there is no desktop" if "never initialized" in str(error) else str(error))
    os.write(1, _DONE)
    if sys.platform == "linux":
        for pipe in 1, 2:  # the caller waits for them to end
            os.dup2(os.open(os.devnull, os.O_WRONLY), pipe)
        os.chdir("/")  # or a drive could not be ejected
        with suppress(copykitten.CopykittenError):
            while copykitten.paste_image() == (content, width, height):
                time.sleep(1 + len(content) / _CHECKED_EACH_SECOND)


if __name__ == "__main__":
    _copy(sys.stdin.buffer.read(), *map(int, sys.argv[1:]))
