"""The question on show, and the selections that its answers lead to, worked out while the person thinks."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace

from ellipselex.error_model import Answer
from ellipselex.geometry import Patch
from ellipselex.questions import Question
from ellipselex.selection import Selection
from ellipselex_ui.workflow.screen import Cutout, CutoutPicture, Item, QuestionPicture


class Lookahead:
    """Leaves `selection` as it is, and works on forks of it.

    With `sweeping`, a question about a line may become a sweep: several questions about a growing area, which a scan
    shows in turn. The person presses at the first that is true.
    `saved` are the objects to mark as saved already. `last` is of the question before, whose cut-out so far is shown
    until this selection's own has been made.
    """

    def __init__(
        self, selection: Selection, *, sweeping: bool, saved: tuple[Patch, ...] = (), last: "Lookahead | None" = None
    ) -> None:
        self.selection, self.sweeping = selection, sweeping
        self.so_far: Cutout | None = last.so_far if last else None
        question = selection.question
        self._questions = (selection.decoder.sweep(question) if sweeping else ()) or (question,)
        pictures = [QuestionPicture(selection.scene, each, selection.lexicon, saved=saved) for each in self._questions]
        self.picture: QuestionPicture | CutoutPicture = pictures[0]
        is_offer = question.kind == "match" and selection.decoder.offers_result
        if is_offer and question.patch and (cutout := Cutout.of(selection.scene, question.patch)):
            self.picture = CutoutPicture(selection.scene, cutout, question)
        self.items: tuple[Item, ...] = ()  # the steps of a sweep, and "None"
        if pictures[1:]:
            steps = (Item(f"Step {number}", picture=picture) for number, picture in enumerate(pictures, 1))
            self.items = *steps, Item("None", picture=replace(pictures[-1], bare=True))
        self.restart()

    def restart(self) -> None:
        """Call this when the selection's belief has changed under the question, as when the models join."""
        count = len(self._questions)
        self._outcomes = [
            _Outcome(self.selection, self._questions, [Answer(step >= first_true) for step in range(count)])
            for first_true in range(count + 1)
        ]
        self._so_far_is_stale = True
        if not self.selection.steady:
            self.so_far = None

    def after(self, answer: Answer | int) -> Selection:
        """The selection after an answer to the first question, or after a press on the item at this index."""
        if isinstance(answer, int):
            return self._outcomes[answer].finish()
        if answer.confidence == 1 and not self.items:
            return self._outcomes[not answer.yes].finish()
        return _Outcome(self.selection, self._questions[:1], [answer]).finish()

    @property
    def repeats_a_yes(self) -> bool:
        """Whether the question on show has just been answered with yes."""
        before = self.selection.fork()
        return before.undo() and self.selection.answers[-1].yes and before.question == self.selection.question

    def next_chore(self) -> Callable[[], None] | None:
        """The next short piece of work. The next questions come before the cut-out so far."""
        outcome = next((each for each in self._outcomes if not each.ready), None)
        return outcome.advance if outcome else self._refresh_so_far if self._so_far_is_stale else None

    def _refresh_so_far(self) -> None:
        selection, self._so_far_is_stale = self.selection, False
        self.so_far = Cutout.of(selection.scene, selection.mask()) if selection.steady else None


class _Outcome:
    """The selection after one press, worked out an answer at a time so that a real press never waits for much."""

    def __init__(self, selection: Selection, questions: Sequence[Question], answers: Sequence[Answer]) -> None:
        self._selection, self.ready = selection.fork(), False
        self._left = deque(zip(questions, answers, strict=True))

    def advance(self) -> None:
        if self._left:
            question, answer = self._left.popleft()
            self._selection.pose(question)
            self._selection.answer(*answer)
        else:
            self.ready = bool(self._selection.question)

    def finish(self) -> Selection:
        while not self.ready:
            self.advance()
        return self._selection
