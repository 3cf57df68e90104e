"""Selecting one object for another program, in a frame or in a picture that a command names."""

import dataclasses
from collections.abc import Callable

from msgspec.structs import replace

from ellipselex.coco.documents import DEFAULT_LABEL
from ellipselex.error_estimates import ErrorEstimates
from ellipselex_devices.signals import Decision
from ellipselex_ui.picking.result import Picked
from ellipselex_ui.workflow import effects, places
from ellipselex_ui.workflow.effects import Effect
from ellipselex_ui.workflow.engine import Transition
from ellipselex_ui.workflow.handlers.uses import when_finished
from ellipselex_ui.workflow.screen import Command, Input, Screen, Stage
from ellipselex_ui.workflow.state import State
from ellipselex_ui.workflow.task import SelectTask
from ellipselex_ui.workflow.transitions import Next, go, with_attempt
from ellipselex_ui.workflow.workspace import Workspace

_LEAST_CHANCE = 0.5  # of the detector's label, for an object to get it unasked


class FrameTask(SelectTask):
    """Asks for one object in the workspace's open picture. There is no main menu, and no draft to go on from.

    Args:
        workspace: with the frame open.
        errors: what is known of the person's errors.
        saves: whether the object goes into the output folder. If not, nothing of the frame is written anywhere.
        guesses_label: whether the detector names an object that nobody has named, if it is fairly sure.

    Attributes:
        picked: the object, once the person has accepted it.
        has_quit: whether the person closed the window, and did not only give up on this frame.
    """

    def __init__(self, workspace: Workspace, errors: ErrorEstimates, *, saves: bool, guesses_label: bool) -> None:
        super().__init__(workspace)
        self._errors, self._saves, self._guesses_label = errors, saves, guesses_label
        self.picked: Picked | None = None
        self.has_quit = False

    def start(self) -> Next:
        image = self.workspace.image
        image.picture = image.bare_picture  # the questions would avoid a saved object, which may be wanted again
        state = State(position=self.workspace.position, person=self.workspace.person, errors=self._errors)
        mending = image.queued.mending
        return Transition(state, (effects.Begin(mending.id, mend=True) if mending else effects.Begin(),))

    def enter(self, state: State) -> Next | None:
        if not (state.attempt or isinstance(state.place, places.Closed)):
            models = self.workspace.image.models
            models.abandoned, models.ready = True, False  # learning from the object would load DINOv2 in the next frame
            return go(when_finished(state, self.workspace), places.Closed())
        return super().enter(state)

    def screen(self, state: State, *, busy: bool) -> Screen:
        screen = super().screen(state, busy=busy)
        if screen.stage not in (Stage.LEAVE, Stage.KEEP_ON):  # their usual hints promise that the work is kept
            return screen
        return dataclasses.replace(screen, words=screen.words._replace(hint="If you stop, nothing is picked."))

    def update(self, state: State, given: Input, decision: Decision | None) -> Next:
        if given is Command.NEXT:  # it would save a cut-out that is only on offer
            return Transition(replace(state, attempt=None))
        return super().update(state, given, decision)

    def perform(self, state: State, effect: Effect) -> Next:
        self.has_quit |= isinstance(effect, effects.Close)
        if isinstance(effect, effects.Save) and effect.occasion == "chosen":
            return self._pick(self._with_label(state), effect)
        if isinstance(effect, effects.Save | effects.SetAside | effects.OpenImage):
            return Transition(replace(state, attempt=None))
        return super().perform(state, effect)

    def _pick(self, state: State, effect: effects.Save) -> Next:
        image, selection = self.workspace.image, self.workspace.current_selection
        if self._saves:
            following = super().perform(state, effect)
            state = when_finished(following.state, self.workspace)  # the caller opens the mask's file at once
            objects = zip(image.objects, image.revisions, strict=True)
            self.picked = Picked.of(next(each for each, name in objects if name not in effect.revisions), image.scene)
            return Transition(state, following.effects)
        label, frame = state.current_attempt.label or DEFAULT_LABEL, image.scene.picture.pixels
        self.picked = Picked(mask=selection.mask(full_size=True), label=label, frame=frame)
        errors = state.errors.after_selection(selection.error_model, scanning=self.workspace.scanning)
        return Transition(replace(state, attempt=None, errors=errors))

    def _with_label(self, state: State) -> State:
        image, is_unnamed = self.workspace.image, state.current_attempt.label == DEFAULT_LABEL
        if not (self._guesses_label and is_unnamed and image.models.ready and image.scene.models.detector):
            return state
        chances = image.scene.label_chances(self.workspace.current_selection.mask())
        likely = (name for name, chance in chances.items() if chance > _LEAST_CHANCE)
        return with_attempt(state, label=next(likely, DEFAULT_LABEL))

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
