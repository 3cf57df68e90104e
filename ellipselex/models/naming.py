"""The names of the detector's classes."""

import json
from functools import cache

from ellipselex.models.hub import model_folder


@cache
def class_names(detector: str) -> dict[str, str]:
    return json.loads((model_folder(detector) / "config.json").read_bytes())["id2label"]
