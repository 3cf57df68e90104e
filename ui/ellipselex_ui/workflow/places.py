"""The places that a person can be in: one for each screen, with what that screen has to remember.

Screens lead to each other through these, so none imports another. A draft stores a place by its class's name.
"""

import operator
from functools import reduce
from typing import TYPE_CHECKING, NamedTuple

from msgspec import Struct

from ellipselex.error_model import Answer


class Place(Struct, frozen=True, tag=True):
    """The base of all places."""


class CurrentWork(Place, frozen=True):
    """Wherever the work stands: a question, the cut-out or the main menu. Most screens go back to this."""


# While an object is being selected


class Questions(Place, frozen=True):
    pass


class QuestionMenu(Place, frozen=True):
    held: Answer | None = None  # a no that came after a rest. It may be the person's answer, or their way to the menu.
    is_unasked: bool = False  # the menu has come up by itself, or the no came too late to be meant for it


class KeepWorking(Place, frozen=True):
    pass


class WaitingForModels(Place, frozen=True):
    pass


class Downloading(Place, frozen=True):
    pass


class CutoutReview(Place, frozen=True):
    pass


class Versions(Place, frozen=True):
    saved_id: str | None = None  # the saved object whose revisions to show, or None for the cut-out under review


class LabelList(Place, frozen=True):
    saved_id: str | None = None  # the saved object to relabel, or None for the cut-out under review
    has_declined: bool = True  # the likeliest label has been offered already


class Spelling(Place, frozen=True):
    saved_id: str | None = None
    text: str = ""


# While a whole picture is being labelled


class Proposals(Place, frozen=True):
    has_failed: bool = False  # those that were accepted could not be saved


# Between objects


class MainMenu(Place, frozen=True):
    pass


class SavedObjects(Place, frozen=True):
    pass


class UseCutout(Place, frozen=True):
    saved_id: str


class ObjectMenu(Place, frozen=True):
    saved_id: str


class ConfirmRemoving(Place, frozen=True):
    saved_id: str


class PictureList(Place, frozen=True):
    pass


class Folders(Place, frozen=True):
    path: str | None = None  # None for the open picture's folder, with the usual places beside it


class Drives(Place, frozen=True):
    pass


class Searching(Place, frozen=True):
    path: str


class ExportFormats(Place, frozen=True):
    pass


# Settings and the first start


class SettingsMenu(Place, frozen=True):
    pass


class DisplaySettings(Place, frozen=True):
    pass


class LabelFiles(Place, frozen=True):
    pass


class BindSwitches(Place, frozen=True):
    bound: tuple[str, ...] = ()  # the controls for yes, no and the menu, as far as they are known
    pressed_once: str = ""  # the control that a second press would bind
    is_first_start: bool = False


class ChooseTask(Place, frozen=True):
    pass


class OfferPractice(Place, frozen=True):
    pass


class PracticeAnswer(NamedTuple):
    answer: Answer
    delay: float | None  # seconds that the person took, or None for an assistant's key


class PracticeRound(Place, frozen=True):
    given: tuple[PracticeAnswer, ...] = ()


class PracticeResult(Place, frozen=True):
    right: int
    asked: int
    used: bool  # whether the profile took its error rate and pace from the round


# Pausing and ending


class Paused(Place, frozen=True):
    back_to: "AnyPlace" = CurrentWork()
    by_rapid_presses: bool = False


class ConfirmQuitting(Place, frozen=True):
    pass


class ConfirmFinishing(Place, frozen=True):
    pass


class ConfirmLeaving(Place, frozen=True):
    """An assistant's key would leave unsaved answers behind."""

    quitting: bool  # or else going to the next picture


class Closed(Place, frozen=True):
    finished: bool = False  # the next run then starts at the first picture


# Keep this last: a place that is defined after it could not be loaded from a draft.
if TYPE_CHECKING:
    AnyPlace = Place
else:  # msgspec decodes a tagged union, and not a base class
    AnyPlace = reduce(operator.or_, Place.__subclasses__())
