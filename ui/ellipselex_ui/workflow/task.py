"""Selecting objects, as a task for the engine. It joins the screens, the handlers and the draft."""

import logging
import threading
from collections.abc import Callable
from functools import partial
from itertools import accumulate

from msgspec.structs import replace

from ellipselex.error_model import Answer
from ellipselex.errors import EllipselexError
from ellipselex_devices.signals import Decision
from ellipselex_ui.workflow import autosave, effects, handlers, places, screens, shortcuts, words
from ellipselex_ui.workflow.effects import Effect
from ellipselex_ui.workflow.engine import Transition
from ellipselex_ui.workflow.handlers.uses import with_outcomes
from ellipselex_ui.workflow.last_run import Memory
from ellipselex_ui.workflow.screen import Command, Input, Screen, Stage, Words
from ellipselex_ui.workflow.state import State
from ellipselex_ui.workflow.transitions import Next, back_to_work, go
from ellipselex_ui.workflow.view import View
from ellipselex_ui.workflow.workspace import Workspace

_SELECTION_EFFECTS = effects.Judge, effects.Weigh, effects.Undo, effects.CutOut, effects.LookForFlaws
_QUESTIONS = places.Questions, places.Proposals


class SelectTask:
    """An `engine.Task`, which documents its methods.

    Args:
        workspace: the run's files and options.
        first_start: begin by binding the switches.
        memory: notes the run's folders, for a start with no arguments.
        notice: a line for the first screen.
    """

    def __init__(
        self, workspace: Workspace, *, first_start: bool = False, memory: Memory | None = None, notice: str = ""
    ) -> None:
        self.wake: Callable[[], None] = lambda: None
        self.workspace, self._first_start = workspace, first_start
        self._memory, self._first_notice = memory, notice
        self.view = View(Stage.OPENING, Words(""))
        self._view_state: State | None = None  # what `view` was made from, unless it has to be made again
        self._timer: threading.Timer | None = None  # for the view's `timeout`
        self._timed_out = threading.Event()
        workspace.wake = lambda: self.wake()

    def start(self) -> Next:
        state, pending = autosave.restore(self.workspace, self._memory.picture if self._memory else None)
        state = replace(state, notice=f"{self._first_notice} {state.notice}".strip())
        pending += tuple(map(effects.Export, self.workspace.output.exporter.interrupted()))
        if self.workspace.output.finisher.interrupted():
            pending = effects.FinishInterrupted(), *pending
        if self._first_start and not isinstance(state.place, places.BindSwitches):
            return go(state, places.BindSwitches(is_first_start=True), *pending)
        return Transition(state, pending)

    def enter(self, state: State) -> Next | None:
        """A menu is made once, and not again for each press in it, as it may have thousands of options."""
        if (view_state := replace(state, menu=None, notice="")) != self._view_state:
            self._view_state = None
            view = screens.view_of(state, self.workspace)
            if not isinstance(view, View):
                return view
            self.view, self._view_state, self._timed_out = view, view_state, threading.Event()
            if self._timer:
                self._timer.cancel()
            if view.timeout:
                self._start_timer(view.timeout.seconds, self._timed_out)
            if not isinstance(state.place, places.Searching):
                self.workspace.queue.stop_search()
        return None

    def _start_timer(self, seconds: float, passed: threading.Event) -> None:
        def ring() -> None:
            passed.set()
            self.wake()

        self._timer = threading.Timer(seconds, ring)
        self._timer.daemon = True
        self._timer.start()

    def screen(self, state: State, *, busy: bool) -> Screen:
        workspace = self.workspace
        image, count = workspace.image, len(workspace.queue.paths)
        name, selection = image.queued.path.name, workspace.selection if state.attempt else None
        notices = state.notice, state.export_report, image.notice, workspace.store.notice, words.of_models(image.scene)
        is_looking = image.models.pending or workspace.proposals.is_busy
        finishing = "Finishing the cut-out…" if workspace.output.finisher.is_busy else ""
        screen = Screen(
            stage=self.view.stage,
            words=Words(""),
            picture=image.picture,
            caption=name if count == 1 else f"{image.index + 1} of {count} · {name}",
            answers=_one_for_each_press(selection.answers, state.current_attempt.presses) if selection else (),
            progress=selection.progress if selection else None,
            status=words.model_status(image.models.download) if is_looking else finishing,
            notice=next(filter(None, notices), ""),
            news=state.news if self.view.stage is Stage.READY and not busy else "",
            holds_answer=isinstance(state.place, places.QuestionMenu) and state.place.held is not None,
            has_menu=not busy and self.view.stage is Stage.REVIEW and workspace.scanning,
            profile=workspace.profile,
        )
        return screen if busy else self.view.show(state, screen)

    def update(self, state: State, given: Input, decision: Decision | None) -> Next:
        state = replace(state, notice="")
        if isinstance(given, Command):
            return shortcuts.on_command(state, self.workspace, self.view, given, decision)
        return self.view.press(state, self.workspace, given, decision)

    def perform(self, state: State, effect: Effect) -> Next:
        self._view_state = None
        return handlers.perform(effect, state, self.workspace)

    def store(self, state: State, effects: tuple[Effect, ...]) -> State:
        state = autosave.store(state, effects, self.workspace)
        # A run that ends before the switches are bound, as with a mistyped --profile, leaves no note.
        if self._memory and not (effects or isinstance(state.place, places.BindSwitches | places.Closed)):
            self._memory.update(self.workspace)
        return state

    def checkpoint(self, state: State) -> Callable[[], Next]:
        workspace = self.workspace
        queued, selection = workspace.image.queued, workspace.selection

        def take_back() -> Next:
            if workspace.image.queued is not queued:
                workspace.open(queued)
            if selection and state.attempt:
                workspace.take_selection(selection)
            self._view_state = None
            if isinstance(state.place, places.BindSwitches):  # no switch is bound yet that could end a pause
                return go(state, replace(state.place, bound=(), pressed_once=""))
            back_to = state.place.back_to if isinstance(state.place, places.Paused) else state.place
            return go(state, places.Paused(back_to, by_rapid_presses=True))

        return take_back

    # Work that nobody asked for

    def background(self, state: State) -> Callable[[], Next | None] | None:
        workspace, view = self.workspace, self.view
        image, models = workspace.image, workspace.image.models
        if view.stage is Stage.CLOSED:
            return None
        if view.stage is Stage.READY and not (workspace.upcoming or image.failed):  # before the models, which slow it
            return partial(self._begin_in_advance, state)
        if models.pending and not models.started:
            return models.start
        if models.pending and models.finished:
            return partial(self._join_models, state)
        if (timeout := view.timeout) and self._timed_out.is_set() and not state.menu:
            return lambda: timeout.then
        if workspace.output.finisher.has_outcome:
            return lambda: Transition(with_outcomes(state, workspace))
        if view.expired():
            return partial(self._with_new_view, state)
        if not workspace.output.exporter.results.empty():
            return partial(self._report_export, state)
        if chore := view.next_chore() or (workspace.options.proposes and workspace.proposals.next_chore()):
            return chore
        is_busy = models.pending or workspace.proposals.is_busy or workspace.output.finisher.is_busy
        return self._prefetch if workspace.has_next and not (is_busy or image.prefetched_next) else None

    def _begin_in_advance(self, state: State) -> None:
        self.workspace.upcoming = selection = self.workspace.new_selection(state.errors.questions)
        _ = selection.question

    def _join_models(self, state: State) -> Next | None:
        workspace, attempt = self.workspace, state.attempt
        if error := workspace.image.models.error:
            workspace.image.models.pending = False
            raise error
        if not (workspace.join_models() and attempt):
            return None
        if not attempt.due:
            if isinstance(state.place, places.WaitingForModels | places.Downloading):  # nobody has seen the question
                workspace.ask_afresh()
            return None
        # The cut-out on offer is no longer the one that would be saved, and the models may have raised doubts.
        selection = workspace.current_selection
        if attempt.due == "finished" and not (selection.accepted or attempt.offers_cutout(selection)):
            state = replace(state, attempt=replace(attempt, due=""))
        return self._with_new_view(state)

    def _with_new_view(self, state: State) -> Next:
        self._view_state = None
        return Transition(state)

    def _report_export(self, state: State) -> Next:
        format, name, error = self.workspace.output.exporter.results.get()
        if error:
            self.workspace.output.exporter.settle(format)
            self.workspace.report(error)
        report = f"The export failed: {error}" if error else f"Exported to {name}."
        return Transition(replace(state, export_report=report))

    def _prefetch(self) -> None:
        queue, image = self.workspace.queue, self.workspace.image
        image.prefetched_next = True
        queue.prefetcher.begin(queue.paths[image.index + 1], with_models=image.models.ready)

    # Failures

    def recover(self, state: State, error: Exception, effect: Effect | None, *, asked: bool) -> Next:
        """Go on if possible: only an assistant can start again, and the next run would meet the same failure."""
        workspace, self._view_state = self.workspace, None
        is_users = isinstance(error, EllipselexError)  # theirs to mend, such as a full disk
        of_selection = isinstance(effect, _SELECTION_EFFECTS) if effect else isinstance(state.place, _QUESTIONS)
        is_bad_option = is_users and not asked and (not of_selection or error is workspace.image.models.error)
        was_last_resort = isinstance(effect, effects.SetAside) and isinstance(state.place, places.MainMenu)
        if is_bad_option or was_last_resort or (isinstance(effect, effects.Save) and effect.occasion == "terminated"):
            raise error
        if is_users and not of_selection:
            workspace.report(str(error))
            return back_to_work(replace(state, notice=f"{(effect or Effect).failure}: {error}"))
        return self._leave_failed_object(state, error)

    def _leave_failed_object(self, state: State, error: Exception) -> Next:
        workspace, reason = self.workspace, str(error)
        if not isinstance(error, EllipselexError):
            logging.getLogger(__name__).error("An error in %s", workspace.image.queued.path.name, exc_info=error)
            reason = repr(error)[:200]
        workspace.report(reason)
        workspace.image.failed, workspace.upcoming = True, None
        state = replace(state, is_new_picture=False, labelling=None, notice=f"{words.FAILED}: {reason}")
        if state.attempt and state.attempt.has_work and workspace.selection:
            return go(state, places.MainMenu(), effects.SetAside())
        return go(replace(state, attempt=None), places.MainMenu())


def _one_for_each_press(answers: tuple[Answer, ...], presses: tuple[int, ...]) -> tuple[Answer, ...]:
    """A press in a sweep is shown as the answer to its last step, which is a no only if all were."""
    earlier = len(answers) - sum(presses)
    return answers[:earlier] + tuple(answers[earlier + count - 1] for count in accumulate(presses))
