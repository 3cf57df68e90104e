"""Handlers for labelling a whole picture: answers about its proposals, and saving those that are accepted."""

from msgspec.structs import replace

from ellipselex.errors import EllipselexError
from ellipselex.masks import enlarged
from ellipselex.review.names import is_detected
from ellipselex.review.review import Review
from ellipselex.run_lengths import to_rle
from ellipselex.store import SavedObject
from ellipselex_ui.workflow import effects, places, transitions
from ellipselex_ui.workflow.engine import Transition
from ellipselex_ui.workflow.handlers.dispatch import perform
from ellipselex_ui.workflow.handlers.selection import work_on
from ellipselex_ui.workflow.state import Attempt, State
from ellipselex_ui.workflow.transitions import Next, back_to_work, go, with_labelling
from ellipselex_ui.workflow.workspace import Workspace


@perform.register
def judge(effect: effects.Judge, state: State, workspace: Workspace) -> Next:
    review = _fork(state, workspace)
    if effect.answer is None:
        if len(review.answers) > state.current_labelling.settled_answers:
            review.undo()
        return back_to_work(_with_review(state, workspace, review))
    review.answer(*effect.answer)
    return transitions.after_answer(_with_review(state, workspace, review), workspace, never_rests=effect.never_rests)


@perform.register
def save_proposals(effect: effects.SaveProposals, state: State, workspace: Workspace) -> Next:
    image, labelling = workspace.image, state.current_labelling
    if not (review := workspace.proposals.review(labelling.record)):
        return Transition(state)
    accepted = review.object_patches
    ids = list(labelling.saved_ids[: len(accepted)])
    try:
        for saved in map(image.find, labelling.saved_ids[len(accepted) :]):
            if saved and not saved.removed:
                workspace.store.remove(saved)
        for patch, label in accepted[len(ids) :]:
            mask = enlarged(patch.mask(), image.scene.full_shape)
            code = to_rle(mask)  # an earlier try, or a run that was killed, may have saved it
            same = (saved for saved in image.objects if saved.geometry["segmentation"] == code)
            ids.append((next(same, None) or workspace.output.save_mask(image.scene, mask, label)).id)
    except EllipselexError as error:
        workspace.report(str(error))
        return go(replace(state, notice=f"{effect.failure}: {error}"), places.Proposals(has_failed=True))
    finally:
        workspace.output.saved.update(ids)
        workspace.output.forget_labels()
        workspace.objects_changed()
    return Transition(replace(with_labelling(state, saved_ids=tuple(ids)), labelled_id=None))


@perform.register
def take_proposal(effect: effects.TakeProposal, state: State, workspace: Workspace) -> Next:
    review = _fork(state, workspace)
    if effect.near_miss:
        patch = next(near.patch for near in review.rejected if near.patch.box == effect.near_miss)
    else:
        patch, _ = review.question.object_patches[0]
        review.settle()
        state = _with_review(state, workspace, review)
    passed = (*state.current_labelling.passed, patch.box)
    state = with_labelling(state, passed=passed, settled_answers=len(review.answers))
    selection = workspace.new_selection(state.errors.questions, fixing=patch.mask())
    return work_on(state, workspace, Attempt(due="called for"), selection)


def with_found_object(state: State, workspace: Workspace, saved: SavedObject) -> State:
    """Tell the review of an object that was saved by other means, so that it skips its copies.

    If the detector does not know the label, the review goes on, with whatever resembles the new example.
    """
    labelling, cutout = state.labelling, workspace.image.cutout(saved)
    if not (labelling and cutout and workspace.options.proposes and workspace.proposals.review(labelling.record)):
        return state
    review = _fork(state, workspace)
    review.add(cutout.patch, saved.label)
    is_reviewed = labelling.is_reviewed and is_detected(review.scene, saved.label)
    state, ids = _with_review(state, workspace, review), (*labelling.saved_ids, saved.id)
    return with_labelling(state, saved_ids=ids, settled_answers=len(review.answers), is_reviewed=is_reviewed)


def _fork(state: State, workspace: Workspace) -> Review:
    review = workspace.proposals.review(state.current_labelling.record)
    assert review
    return review.fork()


def _with_review(state: State, workspace: Workspace, review: Review) -> State:
    return with_labelling(state, record=workspace.proposals.keep(review))
