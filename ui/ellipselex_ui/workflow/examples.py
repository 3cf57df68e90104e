"""Learns the person's own labels from the objects that they save, so that like objects are proposed and named."""

from contextlib import suppress
from functools import cached_property
from pathlib import Path

from ellipselex.base_scene import BaseScene
from ellipselex.coco.documents import DEFAULT_LABEL
from ellipselex.errors import EllipselexError
from ellipselex.geometry import Patch
from ellipselex.models.hub import Progress
from ellipselex.review.examples import Examples
from ellipselex_ui.workflow.output import Output

_FILE = "examples.safetensors"


class LearnedLabels:
    """The examples are kept beside the output folder's draft. Losing that file loses no work."""

    def __init__(self, output: Output) -> None:
        self._output = output

    @cached_property
    def examples(self) -> Examples:
        with suppress(EllipselexError):
            return Examples.load(self._path)
        return Examples()

    def learn(self, scene: BaseScene, objects: dict[str, tuple[Patch, str] | None], progress: Progress) -> None:
        """Take in some objects' masks and labels by their ids, with None for a removed one. It may run a model."""
        examples = self.examples
        before = examples.kept
        for id, saved in objects.items():
            if saved and saved[1] != DEFAULT_LABEL:
                examples.add(scene, *saved, key=id, progress=progress)
            else:
                examples.remove(id)
        if examples.kept is not before:
            with suppress(EllipselexError):
                examples.save(self._path)

    @property
    def _path(self) -> Path:
        return self._output.store.draft.path.with_name(_FILE)
