"""What the screens that choose a label share. A `saved_id` of None stands for the cut-out under review."""

import numpy as np

from ellipselex.boxes import box_f1
from ellipselex.coco.documents import DEFAULT_LABEL
from ellipselex.label_priors import WeightedLabel, rank_labels
from ellipselex.labels import COCO_LABELS
from ellipselex_ui.workflow import effects, transitions
from ellipselex_ui.workflow.screen import Cutout, CutoutPicture
from ellipselex_ui.workflow.state import State
from ellipselex_ui.workflow.transitions import Next
from ellipselex_ui.workflow.workspace import Workspace

_SURE = 0.8  # the chance from which a guessed label is given unasked. Renaming takes three presses more than asking.
_SAME_BOX = 0.85  # F1


def picture_of(workspace: Workspace, saved_id: str | None) -> CutoutPicture | None:
    """The object to show, or None if it is no longer there."""
    if saved_id is None:
        return workspace.cutout
    saved = workspace.image.find(saved_id)
    cutout = saved and workspace.image.cutout(saved)
    return CutoutPicture(workspace.image.scene, cutout) if cutout else None


def ranked_labels(state: State, workspace: Workspace) -> list[WeightedLabel]:
    """All labels, the likeliest first. After a failed save, that is the one that the person had chosen."""
    options = workspace.options
    recent = dict.fromkeys(filter(None, [state.last_label or options.label, *workspace.output.labels, options.label]))
    chosen = state.attempt.label if state.attempt else None
    listed, present = options.labels or (DEFAULT_LABEL, *COCO_LABELS), [each.label for each in workspace.image.objects]
    return rank_labels(listed, list(recent), state.guesses, present=present, chosen=chosen)


def sure_label(cutout: Cutout, state: State, workspace: Workspace) -> str | None:
    """The label that is likely enough to be given without asking, if there is one."""
    refused = np.reshape(state.labelling.passed if state.labelling else (), (-1, 4))
    if (box_f1(np.array([cutout.patch.box]), refused) > _SAME_BOX).any():  # its name may be why it was turned down
        return None
    options, guesses = workspace.options, workspace.guesses(cutout)
    ranked = rank_labels(options.labels or COCO_LABELS, workspace.output.labels, guesses)
    chances = {name.casefold(): chance for name, chance in guesses.items()}
    return ranked[0].name if chances.get(ranked[0].name.casefold(), 0) >= _SURE else None


def is_settled(state: State, workspace: Workspace) -> bool:
    """Whether the object at hand needs no label chosen: it replaces a saved one, or the run has only one label."""
    return bool(state.current_attempt.replaces or workspace.options.fixed_label)


def save_unasked(state: State, workspace: Workspace) -> Next:
    """Save a cut-out whose label `is_settled`."""
    return transitions.save(state, workspace, None if state.current_attempt.replaces else workspace.options.fixed_label)


def other_labels(state: State, workspace: Workspace, saved_id: str | None) -> list[WeightedLabel]:
    """The ranking for someone who has turned down the label that was offered, or that the saved object has."""
    first, *others = ranked = ranked_labels(state, workspace)
    if saved := workspace.image.find(saved_id):
        return [label for label in ranked if label.name != saved.label] or ranked
    return [*others, first._replace(weight=ranked[-1].weight)]


def apply_label(state: State, workspace: Workspace, saved_id: str | None, label: str) -> Next:
    if saved_id is None:
        return transitions.save(state, workspace, label)
    return transitions.back_to_work(state, effects.ChangeObject(saved_id, "relabel", label))
