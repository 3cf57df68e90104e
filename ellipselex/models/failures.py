"""The failures of a sound model that are the machine's doing, and so neither the user's fault nor a bug."""

import re

from ellipselex.errors import EllipselexError


class ModelFailedError(EllipselexError):
    """This machine has a model and cannot run it."""


def is_lack_of_memory(error: Exception) -> bool:
    """OpenVINO, torch and OpenCV have no class of error for it, so their words tell."""
    words = "out of memory|bad.alloc|(failed to|cannot|can't) allocate"
    return isinstance(error, MemoryError) or bool(re.search(words, str(error), re.IGNORECASE))
