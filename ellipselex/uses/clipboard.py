"""Puts a picture on the clipboard, by way of a small process of its own.

On Linux, whoever copies must stay to serve what is pasted, and copykitten forks for that. A fork of the window would
keep its memory, its devices and its lock on the output folder.
"""

import os
import subprocess
import sys
import time
from typing import TYPE_CHECKING

from ellipselex.errors import EllipselexError

if TYPE_CHECKING:  # the process must stay small
    from ellipselex.arrays import Array

_PATIENCE = 30  # seconds


def copy_to_clipboard(rgba: "Array") -> None:
    """Returns once the picture can be pasted."""
    height, width = rgba.shape[:2]
    try:
        child = subprocess.run(
            [sys.executable, "-P", "-m", __name__, str(width), str(height)],
            input=rgba.tobytes(),
            capture_output=True,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            timeout=2 * _PATIENCE,
            check=False,
            start_new_session=True,  # or closing the terminal would empty the clipboard
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise EllipselexError("cannot copy to the clipboard: it does not answer") from error
    if child.returncode:
        cause = child.stderr.decode(errors="replace").strip().splitlines() or ["it was stopped"]
        raise EllipselexError(f"cannot copy to the clipboard: {cause[-1]}")


def _copy(content: bytes, width: int, height: int) -> None:
    import copykitten

    copykitten.copy_image(content, width, height, detach=True)
    if sys.platform != "linux":
        return
    # The fork tells of neither success nor failure, so read the picture back.
    deadline = time.monotonic() + _PATIENCE
    while time.monotonic() < deadline:
        time.sleep(0.05)
        try:
            if copykitten.paste_image() == (content, width, height):
                return
        except copykitten.CopykittenError as error:
            if "never initialized" in str(error):  # any other error is about what was there before
                sys.exit("there is no desktop")
    sys.exit("it did not take the picture")


if __name__ == "__main__":
    _copy(sys.stdin.buffer.read(), *map(int, sys.argv[1:]))
