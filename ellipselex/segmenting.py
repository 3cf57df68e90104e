"""One segmenter on one image."""

import inspect
from typing import Any

import numpy as np

from ellipselex.arrays import Array
from ellipselex.errors import EllipselexError, unknown
from ellipselex.masks import enlarged
from ellipselex.prompt import Prompt
from ellipselex.scene import Scene, Source
from ellipselex.segmenters.base import label_map
from ellipselex.segmenters.registry import segmenter


def segment(image: Source | Scene, name: str, *, prompt: Prompt | None = None, **options: Any) -> Array:
    """Labels of the input's size from the named segmenter: 1 for a prompted one's object, and 0 elsewhere.

    The prompt is in the input's pixels or, with a `Scene`, in those of its working image.
    """
    function = segmenter(name)
    known = list(inspect.signature(function).parameters)[2:]
    for option in options.keys() - known:
        raise unknown(f"option of {name}", option, known or ["(it has none)"])
    scene = image if isinstance(image, Scene) else Scene(image)
    prompt = prompt or Prompt()
    if not isinstance(prompt, Prompt):
        raise EllipselexError(f"the prompt must be an ellipselex.Prompt, not {type(prompt).__name__}")
    prompt = prompt.fitted(scene.shape, None if scene is image else scene.full_shape)
    best = label_map(function(scene, prompt, **options)[:1], scene.shape) > 0
    return enlarged(best, scene.full_shape).astype(np.int32)
