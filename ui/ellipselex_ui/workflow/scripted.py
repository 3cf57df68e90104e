"""`select --answers`: answers that are given in advance, with no window."""

from collections.abc import Iterator, Sequence

from ellipselex.scene import Scene
from ellipselex.store import SavedObject
from ellipselex_ui.workflow.image_queue import QueuedImage
from ellipselex_ui.workflow.workspace import Workspace


def answer_each(workspace: Workspace, answers: Sequence[bool]) -> Iterator[tuple[SavedObject, Scene]]:
    """Give these answers in each picture, and save the mask that they reach.

    Saved objects are not passed as `taken`: that would change the questions, and so what the answers mean.
    """
    options = workspace.options
    image: QueuedImage | None = workspace.queue.read_first()
    while image:
        selection = options.begin(image.scene, mending=image.mending)
        for yes in answers:
            selection.answer(yes)
        label = None if image.mending else options.label
        saved = workspace.store.save(selection, label, image.mending)
        workspace.output.saved.add(saved.id)
        yield saved, image.scene
        image = workspace.queue.read_from(image.index + 1)
