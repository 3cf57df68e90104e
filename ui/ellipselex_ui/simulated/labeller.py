"""A simulated person with a job to do at the window, who sees nothing but the screen."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ellipselex.decoders.base import Task
from ellipselex.geometry import Patch
from ellipselex.metrics import f1
from ellipselex.questions import Question
from ellipselex_devices.signals import MENU
from ellipselex_simulate import ExactPerson, ReviewingPerson
from ellipselex_ui.simulated.user import Hand, choice_for, choice_in_questions, settle
from ellipselex_ui.workflow.engine import Workflow
from ellipselex_ui.workflow.screen import CutoutPicture, QuestionPicture, SavedPicture, Screen, Stage
from ellipselex_ui.workflow.state import State

GOOD, PASSABLE = 0.75, 0.5  # the F1 of a finished cut-out that is saved at once, and when it will not get better
MOST_OFFERS = 3  # of the right object with a poor outline, at the last of which a passable one is taken
PATIENCE = 60  # presses, after which an object is given up


class Wish(NamedTuple):
    """An object that the person wants to save. Its mask has the working size."""

    truth: Patch
    label: str


class Labeller:
    """Means to save some objects of each picture with their labels, and then to finish. Mends what goes wrong.

    Args:
        wishes: for each picture's name, in the pictures' order, the objects that are wanted.
        person: answers the questions about one object.
        task: with "cutout", an offer must be closer to the object.
        labels_all: take "Label everything", and not one object after another.
    """

    def __init__(
        self,
        wishes: Mapping[str, Sequence[Wish]],
        person: type[ExactPerson] = ExactPerson,
        *,
        task: Task = "label",
        labels_all: bool = False,
        seed: int = 0,
    ) -> None:
        self.wishes, self._person_class, self._chance = wishes, person, np.random.default_rng(seed)
        self._task, self._labels_all = task, labels_all
        self.in_mind: Wish | None = None
        self._is_first_screen = True
        self._person_of: Wish | None = None
        self._offers: dict[int, set[int]] = {}  # for each wish, the presses after which it was turned down
        self._asked = Counter[int]()  # questions about each wish
        self._given_up, self._reviewed, self._finished = set[int](), set[str](), set[str]()
        self._seen: Sequence[Patch] = ()  # the open picture's saved objects, as they were last shown
        self._saved: dict[int, Wish | None] = {}  # by number; None for an object that was not wanted
        self._mending: int | None = None
        self._offer_passes = False  # whether the last cut-out that was on offer passes for the one in mind

    def meant(self, screen: Screen) -> str:
        """The choice that the person means to make."""
        name, stage = screen.caption.split(" · ")[-1], screen.stage
        if self.in_mind and not any(self.in_mind is each for each in self.wishes[name]):
            self.in_mind = None
        if stage is Stage.ASKING and self._is_first_screen:  # a single picture opens at a question
            self._keep_in_mind(self.wishes[name][0])
        self._is_first_screen = False
        if stage is Stage.READY:
            return self._between_objects(screen, name)
        if isinstance(picture := screen.picture, QuestionPicture) and picture.question.kind == "objects":
            self._seen, self.in_mind = picture.saved, None
            if stage is Stage.ASKING:
                self._reviewed.add(name)
                judge = ReviewingPerson(self._unsaved(name))
                return choice_in_questions(screen, judge.answer) if self._labels_all else MENU
            return choice_for(screen, *([] if self._labels_all else ["No more proposals"]), "Go back")
        if stage in (Stage.ASKING, Stage.REVIEW) and isinstance(picture, CutoutPicture) and self.in_mind:
            self._offer_passes = _f1(picture.cutout.patch, self.in_mind) >= PASSABLE
        if stage is Stage.NEAR_MISS:
            return self._of_near_miss(screen, name)
        if (wish := self.in_mind) and stage is Stage.ASKING:
            self._asked[id(wish)] += 1
            if self._asked[id(wish)] > PATIENCE:
                self._given_up.add(id(wish))
                wish = self.in_mind = None
        if stage is Stage.ASKING:
            return choice_in_questions(screen, self._answer) if wish else MENU
        if stage is Stage.REVIEW:
            return self._of_cutout(screen, wish)
        return MENU if stage is Stage.BINDING else choice_for(screen, *self._in_menu(screen, wish))

    def is_content(self, screen: Screen) -> bool:
        """Whether the screen shows that the cut-out in mind has been saved."""
        return screen.stage is Stage.USES and bool(self.in_mind) and self._offer_passes

    def _in_menu(self, screen: Screen, wish: Wish | None) -> list[str]:
        target = self._saved.get(self._mending or 0) if screen.progress is None else wish
        liked = screen.stage is Stage.LABELS and target and _f1(_shown(screen), target) >= PASSABLE
        wanted = {
            Stage.MENU: ["Go back" if wish else "Leave this object"],
            Stage.KEEP_ON: ["More" if wish else "Set it aside"],
            Stage.LABELS: [target.label, "Go back"] if target and liked else ["Go back"],
            Stage.OBJECTS: [f"{self._mending}. ", "Go back"],
            Stage.OBJECT: ["Change its label" if target else "Remove" if self._mending else "Go back", "Go back"],
            Stage.REMOVE: ["Remove" if self._mending and not target else "Keep"],
            Stage.PAUSED: ["Go on"],
            Stage.END: ["Close" if self._finished == set(self.wishes) else "Back"],
        }
        return wanted.get(screen.stage, ["Go back", "Go on", "Done", "Keep the latest", "Skip", "Start"])

    def _keep_in_mind(self, wish: Wish) -> None:
        self.in_mind = wish
        if wish is not self._person_of:
            self._person_of, self._person = wish, self._person_class(wish.truth, self._chance, task=self._task)

    def _unsaved(self, name: str) -> list[Wish]:
        saved = _paired(self._seen, self.wishes[name])
        return [wish for wish in self.wishes[name] if not any(wish is each for each in saved)]

    def _between_objects(self, screen: Screen, name: str) -> str:
        picture, self.in_mind, self._mending = screen.picture, None, None
        assert isinstance(picture, SavedPicture)
        self._seen = [cutout.patch for cutout in picture.objects.values()]
        self._saved = dict(zip(picture.objects, _paired(self._seen, self.wishes[name]), strict=True))
        for number, wish in self._saved.items():
            if not wish or wish.label != picture.labels[number]:
                self._mending = number
        if self._mending:
            is_latest = self._mending == max(self._saved) and self._saved[self._mending]
            return choice_for(screen, *(["Rename it"] if is_latest else []), "Change an object")
        names = [tile.name for tile in screen.tiles]
        if self._labels_all and name not in self._reviewed and "Label everything" in names:
            return choice_for(screen, "Label everything")
        if left := [each for each in self._unsaved(name) if id(each) not in self._given_up]:
            self._keep_in_mind(left[0])
            return choice_for(screen, "Select", "Another object")
        self._finished.add(name)
        pictures = list(self.wishes)
        if set(pictures[: pictures.index(name)]) - self._finished:
            return choice_for(screen, "Previous picture")
        return choice_for(screen, *(["Nothing is missing"] if self._labels_all else []), "Next picture", "Finish")

    def _of_near_miss(self, screen: Screen, name: str) -> str:
        shown = _shown(screen)
        if wish := _paired([shown], self._unsaved(name))[0]:
            self._keep_in_mind(wish)
        return choice_for(screen, "Rename or fix it" if wish else "Skip it")

    def _answer(self, question: Question) -> bool:
        wish, is_true = self.in_mind, self._person.answer(question)
        if is_true or not (wish and question.kind == "match" and question.patch):
            return is_true
        return self._settles_for(question.patch, wish, self._asked[id(wish)])

    def _settles_for(self, shown: Patch, wish: Wish, occasion: int) -> bool:
        """Whether to take a poor outline of the right object, having turned down enough of them."""
        if _f1(shown, wish) < PASSABLE:
            return False
        self._offers.setdefault(id(wish), set()).add(occasion)
        return len(self._offers[id(wish)]) >= MOST_OFFERS

    def _of_cutout(self, screen: Screen, wish: Wish | None) -> str:
        if not wish:
            return choice_for(screen, "Leave this object")
        shown = _shown(screen)
        if _f1(shown, wish) >= GOOD or self._settles_for(shown, wish, self._asked[id(wish)]):
            return choice_for(screen, f"Save as “{wish.label}”", "Save it", "Another label")
        return choice_for(screen, "More questions", "Fix a flaw")


def _shown(screen: Screen) -> Patch:
    assert isinstance(screen.picture, CutoutPicture)
    return screen.picture.cutout.patch


def _f1(patch: Patch, wish: Wish) -> float:
    box, other = patch.box, wish.truth.box
    if min(box[2], other[2]) <= max(box[0], other[0]) or min(box[3], other[3]) <= max(box[1], other[1]):
        return 0
    return f1(patch.mask(), wish.truth.mask())


def _paired(patches: Iterable[Patch], wishes: Sequence[Wish]) -> list[Wish | None]:
    """For each mask, the wish that it passes for. No wish is given twice."""
    left, found = list(wishes), list[Wish | None]()
    for patch in patches:
        scores = [_f1(patch, wish) for wish in left]
        found.append(left.pop(int(np.argmax(scores))) if max(scores, default=0) >= PASSABLE else None)
    return found


def play(
    workflow: Workflow[State],
    labeller: Labeller,
    hand: Hand,
    *,
    until_saved: bool = False,
    watch: Callable[[Workflow[State]], None] = lambda _: None,
) -> None:
    """Work the switches from the first screen until the window closes, or `until_saved` a cut-out that was wanted."""
    screen, limit = settle(workflow), hand.presses.total() + 500 * sum(map(len, labeller.wishes.values())) + 500
    while screen.stage is not Stage.CLOSED and not (until_saved and labeller.is_content(screen)):
        if hand.presses.total() > limit:
            raise RuntimeError(f"the job never ended, and is at {screen.words.heading}")
        screen = hand.press(workflow, labeller.meant(screen))
        watch(workflow)
