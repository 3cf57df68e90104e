"""Labelling everything: the picture's proposals, several at a time, and then those that were nearly right."""

from dataclasses import replace

from msgspec import structs

from ellipselex.review.near_misses import NearMiss
from ellipselex.review.review import Review
from ellipselex_ui.workflow import effects, places, words
from ellipselex_ui.workflow.asking import AskingView
from ellipselex_ui.workflow.menu import Menu, Option
from ellipselex_ui.workflow.screen import Cutout, CutoutPicture, Screen, Stage, Words
from ellipselex_ui.workflow.state import Labelling, State
from ellipselex_ui.workflow.transitions import Next, back_to_work, go, with_labelling
from ellipselex_ui.workflow.view import Timeout, View, screen_of
from ellipselex_ui.workflow.workspace import Workspace

_LOOKING = Words("Looking for more objects…")
_LONGEST_LESSON = 6  # seconds to wait for a new example, whose model may have to be downloaded


@screen_of(places.Proposals)
def proposals(place: places.Proposals, state: State, workspace: Workspace) -> View | Next:
    labelling, found, options = state.current_labelling, workspace.proposals, workspace.options
    if not options.proposes:
        return back_to_work(with_labelling(state, is_reviewed=True))
    if workspace.image.models.pending:
        return go(state, places.WaitingForModels())
    labels, review = (options.fixed_label,) if options.fixed_label else options.labels, found.review(labelling.record)
    if not review or labels != labelling.labels:
        record = found.begin(labels or None, state.errors.questions, thorough=options.effort == "careful")
        return go(structs.replace(state, labelling=Labelling(record=record, labels=labels)), place)
    if len(review.object_patches) != len(labelling.saved_ids):
        return _try_again(state) if place.has_failed else back_to_work(state, effects.SaveProposals())
    if not review.done:
        return ProposalsView(review, workspace)
    if not found.has_searched:
        return View(Stage.WAITING, _LOOKING, expired=lambda: found.has_searched)
    if near := next((each for each in review.rejected if each.patch.box not in labelling.passed), None):
        return _near_miss(near, state, workspace)
    if not found.has_learned:
        give_up = Timeout(_LONGEST_LESSON, _ended(review, state, workspace), "")
        return View(Stage.WAITING, _LOOKING, expired=lambda: found.has_learned, timeout=give_up)
    return _ended(review, state, workspace)


def _ended(review: Review, state: State, workspace: Workspace) -> Next:
    """The review's record is kept, as an object that is selected later may lead to more proposals."""
    if len(review.answers) != state.current_labelling.learned_answers:
        errors = state.errors.after_selection(review.error_model, scanning=workspace.scanning)
        state = structs.replace(state, errors=errors)
    return back_to_work(with_labelling(state, is_reviewed=True, learned_answers=len(review.answers)))


class ProposalsView(AskingView):
    def __init__(self, review: Review, workspace: Workspace) -> None:
        super().__init__(Stage.ASKING, words.of_question(review.question))
        self._picture, self._answers, self._progress = (
            workspace.proposals.picture(review),
            review.answers,
            review.progress,
        )

    def show(self, state: State, screen: Screen) -> Screen:
        screen = super().show(state, screen)
        return replace(screen, picture=self._picture, answers=self._answers, progress=self._progress)


def _try_again(state: State) -> Menu:
    save = back_to_work(state, effects.SaveProposals())
    options = [Option("again", "Try again", save), Option("quit", "Quit", go(state, places.ConfirmQuitting()))]
    return Menu(Stage.LEAVE, "Try to save them again?", options, hint="Your answers are kept.")


def _near_miss(near: NearMiss, state: State, workspace: Workspace) -> Menu:
    scene, passed = workspace.image.scene, (*state.current_labelling.passed, near.patch.box)
    options = [
        Option("take", "Rename or fix it", back_to_work(state, effects.TakeProposal(near.patch.box))),
        Option("skip", "Skip it", back_to_work(with_labelling(state, passed=passed))),
    ]
    cutout = Cutout.of(scene, near.patch)
    title, hint = "Is this an object, with a wrong name or a flaw?", f"You turned it down as “{near.label}”."
    return Menu(Stage.NEAR_MISS, title, options, hint=hint, picture=CutoutPicture(scene, cutout) if cutout else None)
