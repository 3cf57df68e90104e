"""Selecting that ends after one object: in the pictures that a command names, or in a frame from a program."""

from collections.abc import Callable

from msgspec.structs import replace

from ellipselex.coco.documents import DEFAULT_LABEL
from ellipselex.error_estimates import ErrorEstimates
from ellipselex_ui.picking.result import Picked
from ellipselex_ui.workflow import effects, places
from ellipselex_ui.workflow.effects import Effect
from ellipselex_ui.workflow.engine import Transition
from ellipselex_ui.workflow.state import State
from ellipselex_ui.workflow.task import SelectTask
from ellipselex_ui.workflow.transitions import Next, back_to_work, go, with_attempt
from ellipselex_ui.workflow.workspace import Workspace

_LEAST_CHANCE = 0.5  # of the detector's label, for an object to get it unasked


class OnceTask(SelectTask):
    """Closes as soon as the person has saved an object, which is then `picked`. The options must have `once`.

    A cut-out that is saved only because the window closes was never accepted, and does not count.
    """

    picked: Picked | None = None

    def enter(self, state: State) -> Next | None:
        if self.picked and not isinstance(state.place, places.Closed):
            return back_to_work(state, effects.Close(finished=True))
        return super().enter(state)

    def perform(self, state: State, effect: Effect) -> Next:
        following, image = super().perform(state, effect), self.workspace.image
        if isinstance(effect, effects.Save) and effect.occasion == "chosen":
            for saved, revision in zip(image.objects, image.revisions, strict=True):
                if revision not in effect.revisions:
                    self.picked = Picked.of(saved, image.scene)
        return following


class FrameTask(OnceTask):
    """Asks for one object in the workspace's open picture. There is no main menu, and no draft to go on from.

    Args:
        workspace: with the frame open.
        errors: what is known of the person's errors.
        saves: whether the object goes into the output folder. If not, nothing of the frame is written anywhere.
        guesses_label: whether the detector names an object that nobody has named, if it is fairly sure.

    Attributes:
        has_quit: whether the person closed the window, and did not only give up on this frame.
    """

    def __init__(self, workspace: Workspace, errors: ErrorEstimates, *, saves: bool, guesses_label: bool) -> None:
        super().__init__(workspace)
        self._errors, self._saves, self._guesses_label = errors, saves, guesses_label
        self.has_quit = False

    def start(self) -> Next:
        state = State(position=self.workspace.position, person=self.workspace.person, errors=self._errors)
        return Transition(state, (effects.Begin(),))

    def enter(self, state: State) -> Next | None:
        if not (state.attempt or isinstance(state.place, places.Closed)):
            self.workspace.image.models.abandoned = True
            return go(state, places.Closed())
        return super().enter(state)

    def perform(self, state: State, effect: Effect) -> Next:
        self.has_quit |= isinstance(effect, effects.Close)
        is_unaccepted = isinstance(effect, effects.Save) and effect.occasion != "chosen"
        if is_unaccepted or isinstance(effect, effects.SetAside):
            return Transition(replace(state, attempt=None))
        if not isinstance(effect, effects.Save):
            return super().perform(state, effect)
        label = self._label(state.current_attempt.label or DEFAULT_LABEL)
        if self._saves:
            return super().perform(with_attempt(state, label=label), effect)
        selection = self.workspace.current_selection
        self.picked = Picked(mask=selection.mask(full_size=True), label=label, frame=selection.scene.picture.pixels)
        errors = state.errors.after_selection(selection.error_model, scanning=self.workspace.scanning)
        return Transition(replace(state, attempt=None, errors=errors))

    def _label(self, label: str) -> str:
        image = self.workspace.image
        if not (self._guesses_label and label == DEFAULT_LABEL and image.models.ready and image.scene.models.detector):
            return label
        chances = image.scene.label_chances(self.workspace.current_selection.mask())
        return next((name for name, chance in chances.items() if chance > _LEAST_CHANCE), label)

    def background(self, state: State) -> Callable[[], Next | None] | None:
        """The search for further objects is left out. It serves later selections, and would slow the next frame."""
        step = super().background(state)
        return None if step == self.workspace.proposals.next_chore() else step

    def store(self, state: State, effects: tuple[Effect, ...]) -> State:
        return state

    def recover(self, state: State, error: Exception, effect: Effect | None, *, asked: bool) -> Next:
        """The caller must know of a failure that ends the object, and not take it for the person's choice."""
        recovery = super().recover(state, error, effect, asked=asked)
        if isinstance(recovery.state.place, places.MainMenu):
            raise error
        return recovery
