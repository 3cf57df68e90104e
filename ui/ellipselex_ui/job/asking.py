"""A question on the screen. While the person thinks, what would follow each answer is worked out."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace

from ellipselex.error_model import Answer
from ellipselex.questions import Question
from ellipselex.selection import Selection
from ellipselex_devices.signals import Decision
from ellipselex_ui.job import words
from ellipselex_ui.job.screen import Cutout, Item, Pick, Press, QuestionPicture, Screen, Stage
from ellipselex_ui.job.steps import Action, Step


class Asking(Step):
    """With `sweeping`, a question about a line may become several, and the press comes at the first that is true.

    `answered` gets the selection that a press leads to. The one given here stays as it is.
    """

    def __init__(
        self,
        selection: Selection,
        answered: Callable[[Selection, Decision | None], None],
        *,
        sweeping: bool,
        so_far: Cutout | None = None,
    ) -> None:
        scene, question = selection.scene, selection.question
        self._questions = (_sweep(selection) if sweeping else ()) or (question,)
        pictures = [QuestionPicture(scene, each, selection.lexicon) for each in self._questions]
        self._items: tuple[Item, ...] = ()
        if pictures[1:]:
            steps = (Item(f"Step {number}", picture=picture) for number, picture in enumerate(pictures, 1))
            self._items = *steps, Item("None", picture=replace(pictures[-1], bare=True))
        first, mending = not selection.answers, selection.settings.start is not None
        said = words.of_question(question, first=first, mending=mending, sweep=bool(self._items))
        super().__init__(Stage.ASKING, said, pictures[0])
        self._selection, self._answered, self.so_far = selection, answered, so_far
        self.start_afresh()

    def start_afresh(self) -> None:
        """For when the selection's belief has changed under the question."""
        places = range(len(self._questions) + 1)
        self._outcomes = [_Outcome(self._selection, self._questions, place) for place in places]
        self._so_far_is_stale = True
        if not self._selection.steady:
            self.so_far = None

    def shown(self, screen: Screen) -> Screen:
        return replace(super().shown(screen), items=self._items, so_far=self.so_far, has_menu=True)

    def receive(self, press: Press, decision: Decision | None) -> None:
        if isinstance(press, Pick) and press.place < len(self._items):
            self._answered(self._outcomes[press.place].finished(), decision)
        elif isinstance(press, Answer) and press.confidence == 1 and not self._items:
            self._answered(self._outcomes[not press.yes].finished(), decision)
        elif isinstance(press, Answer):
            self._answered(_Outcome(self._selection, self._questions[:1], press).finished(), decision)

    def chore(self) -> Action | None:
        outcome = next((each for each in self._outcomes if not each.ready), None)
        return outcome.advance if outcome else self._refresh_so_far if self._so_far_is_stale else None

    def _refresh_so_far(self) -> None:
        selection, self._so_far_is_stale = self._selection, False
        self.so_far = Cutout.of(selection.scene, selection.mask()) if selection.steady else None


class _Outcome:
    """The selection after one press, worked out a step at a time so that a press never waits for much.

    `press` is an answer, or the place of the first question that is true. Those after it are true too.
    """

    def __init__(self, selection: Selection, questions: Sequence[Question], press: Answer | int) -> None:
        self._selection, self.ready = selection.fork(), False
        answers = [press] if isinstance(press, Answer) else [Answer(n >= press) for n in range(len(questions))]
        self._left = deque(zip(questions, answers, strict=True))

    def advance(self) -> None:
        if self._left:
            question, answer = self._left.popleft()
            self._selection.pose(question)
            self._selection.answer(*answer)
        else:
            self.ready = bool(self._selection.question)

    def finished(self) -> Selection:
        while not self.ready:
            self.advance()
        return self._selection


def _sweep(selection: Selection) -> tuple[Question, ...]:
    from ellipselex.decoders.guided.sweeps import sweep  # only those who scan need the guided method's imports

    return sweep(selection.decoder, selection.question)
