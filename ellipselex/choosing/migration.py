"""A chooser's file of version 1, rewritten so that today's members say what they said then."""

from dataclasses import replace

import numpy as np

from ellipselex.arrays import Array
from ellipselex.choosing.settings import TRUTH, Settings

# What version 2 takes from the background's score, less what version 1 took.
_BOLDER = {"cpmc.classifier": 0.8, "ale.classifier": -0.9, "fcn.scorer": 0.2}
_WEAKER_SKIP = 5


def from_version_1(settings: Settings, stored: dict[str, Array]) -> tuple[Settings, dict[str, Array]]:
    arrays = {name: array.copy() for name, array in stored.items()}
    for network, amount in _BOLDER.items():
        if (bias := arrays.get(f"member.{network}.bias")) is not None:
            bias[0] += amount
    if (weights := arrays.get("member.fcn.scorer.direct")) is not None:
        weights[: len(weights) // 2] *= _WEAKER_SKIP
    # `ale` did not heed the detector, which is the same as knowing none of its words.
    wordless = {
        "kinds": np.array([], dtype=str),
        "meanings": np.zeros((0, len(settings.classes))),
        "names": np.full(len(settings.classes), "?"),
    }
    for field, empty in wordless.items():
        arrays[f"member.ale.vocabulary.{field}"] = empty
        if f"member.sds.{field}" in arrays:
            arrays[f"member.sds.vocabulary.{field}"] = arrays[f"member.sds.{field}"]
    return replace(settings, undecided_in=(TRUTH, *settings.outside)), arrays  # 255 was never the object
