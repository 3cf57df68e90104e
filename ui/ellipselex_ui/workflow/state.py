"""The state of the workflow: plain, immutable data, which is stored after every input and loaded to resume."""

from typing import Any, Literal

from msgspec import Struct

from ellipselex.arrays import Box
from ellipselex.error_estimates import ErrorEstimates
from ellipselex.error_model import Answer
from ellipselex.stopping import StoppingPolicy
from ellipselex_ui.workflow.places import AnyPlace, CurrentWork


class Attempt(StoppingPolicy, frozen=True, kw_only=True):
    """The work on one object. Its questions and answers are in the selection's log, which is stored beside it."""

    id: str = ""  # names its file if it is set aside. Ids sort by time.
    replaces: str | None = None  # the id of the saved object that it improves
    presses: tuple[int, ...] = ()  # how many answers each press gave
    due: Literal["", "finished", "called for"] = ""  # why the cut-out is on offer, if it is
    label: str | None = None  # that the person chose to save it with
    offered_label: str | None = None  # that the last offer named
    is_rough: bool = False  # the person chose not to wait for the models
    is_changed: bool = False  # its cut-out has been fixed or combined. The counts and `presses` are of the last step.

    @property
    def has_work(self) -> bool:
        """Whether the person has put any presses into it."""
        return bool(self.presses or self.is_changed)


class Labelling(Struct, frozen=True, kw_only=True):
    """Labelling everything in the open picture: first its proposals, and then whatever is missing."""

    record: dict[str, Any] | None = None  # the `Review`'s, once it has begun, and until the person stops it
    labels: tuple[str, ...] = ()  # that it began with; none for all
    saved_ids: tuple[str, ...] = ()  # of the review's objects, as far as they have been saved
    settled_answers: int = 0  # of the review. Undo stops there, since the person has since saved an object by hand.
    learned_answers: int = 0  # of the review, when the person's error rates were last learned from it
    passed: tuple[Box, ...] = ()  # the rejected proposals that the person has had the chance to rename or fix
    is_reviewed: bool = False  # no proposals are shown, unless a new example leads to more


class MenuAnswer(Struct, frozen=True):
    answer: Answer | None  # None for a press in a scan
    about: tuple[str, ...]  # the ids of the options that were lit


class MenuProgress(Struct, frozen=True):
    """A choice that has been begun in a menu, and is not yet sure."""

    belief: dict[str, float]  # the probability of each option, by its id
    favoured: str | None = None  # the one option that the last press spoke for
    refused: tuple[str, ...] = ()  # options that stay dark. They are stored, since a new run has other error rates.
    answers: tuple[MenuAnswer, ...] = ()  # the person's own, to learn their error rate from


class RunPosition(Struct, frozen=True, kw_only=True):
    """Which picture is open, and in what kind of run. Paths are absolute."""

    sources: tuple[str, ...]  # the files and folders that the command named
    folder: str | None = None  # a folder that the person chose in their place
    picture: str
    pixels_sha256: str | None = None  # the picture's; None in a draft of 0.3.0
    mend: int | None = None  # the command's `--mend`


class State(Struct, frozen=True, kw_only=True):
    position: RunPosition
    is_new_picture: bool = False  # it has just been opened, and nothing has been shown of it
    place: AnyPlace = CurrentWork()
    ranges: tuple[int, ...] = ()  # in a long menu, the index of each range that has been opened
    menu: MenuProgress | None = None
    since_menu: int = 0  # answers to questions
    attempt: Attempt | None = None
    labelling: Labelling | None = None
    labels_all: bool | None = None  # whether the person last chose to label everything, or single objects
    detours: float = 1.0  # how often they take the main menu's rarer options, relative to a newcomer

    person: str  # whom `errors` describes, and on which device
    errors: ErrorEstimates
    scan_presses: int = 0  # in menus, so far
    guesses: dict[str, float] = {}  # the detector's labels for the object that is being labelled
    last_label: str | None = None
    labelled_id: str | None = None  # the object that has just been saved with a label, which may be wrong

    news: str = ""  # what was last done, for the main menu to tell
    notice: str = ""  # what went wrong, until the next input
    export_report: str = ""  # how a background export is going, until the person chooses from the main menu

    @property
    def current_attempt(self) -> Attempt:
        """The attempt, for code that runs only while there is one."""
        assert self.attempt is not None
        return self.attempt

    @property
    def current_labelling(self) -> Labelling:
        assert self.labelling is not None
        return self.labelling
