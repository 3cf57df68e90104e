"""What the workflow gives the window to draw, and the inputs that it takes. Any thread may read these.

The functions in screens/ do not make a `Screen` themselves. Each gives a `View`, whose `show` fills one in.
"""

from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple, Self, TypeAlias

import cv2
import numpy as np

from ellipselex.arrays import Array, Mask
from ellipselex.base_scene import BaseScene
from ellipselex.decoders.ellipse.lexicon import Lexicon
from ellipselex.error_model import Answer
from ellipselex.finishing import matte
from ellipselex.geometry import Patch, window
from ellipselex.images import reduced
from ellipselex.questions import Question
from ellipselex_devices.signals import ANY, MENU, NO, YES, Decision
from ellipselex_ui.profiles import Profile

_CUTOUT_SIDE = 1600  # pixels; no screen shows a cut-out much larger


class Command(Enum):
    """An input that is no answer: the menu switch, or a short cut for whoever has more than two keys."""

    MENU = auto()
    UNDO = auto()
    SAVE = auto()
    NEXT = auto()
    QUIT = auto()  # asks first if there is unsaved work
    CLOSE = auto()  # asks nothing, and saves a finished mask


@dataclass(frozen=True)
class Pick:
    """A press in a scan, on the item at this index of `Screen.items`."""

    index: int


@dataclass(frozen=True)
class Pressed:
    """A press of any control, while switches are being bound. `control` is empty for a classifier's score."""

    control: str


SwitchInput: TypeAlias = Answer | Pick | Pressed
Input: TypeAlias = SwitchInput | Command

CANNOT_TELL = Answer(True, 0.5)


class Stage(Enum):
    """The kind of a screen, for the window, the keys and the LSL markers. Several places may share one."""

    READY = auto()  # a look at the picture, between objects
    ASKING = auto()
    MENU = auto()  # beside the questions
    KEEP_ON = auto()
    WAITING = auto()  # the cut-out is due, and the models are still at work
    DOWNLOADING = auto()  # the same, but it may take minutes, so there is a way past
    CUTTING = auto()
    REVIEW = auto()
    NEAR_MISS = auto()  # a proposal that was turned down, and may only need another name or a fix
    VERSIONS = auto()
    LABELS = auto()
    SPELLING = auto()
    SAVING = auto()
    USES = auto()  # of a cut-out that has been saved
    OBJECTS = auto()
    OBJECT = auto()
    REMOVE = auto()
    PICTURES = auto()
    FOLDERS = auto()
    SEARCHING = auto()  # a folder, for its pictures
    OPENING = auto()
    FORMATS = auto()
    EXPORTING = auto()
    SETTINGS = auto()
    BINDING = auto()
    TASK = auto()
    TO_PRACTICE = auto()
    PRACTICE = auto()
    PRACTISED = auto()
    PAUSED = auto()
    LEAVE = auto()
    END = auto()
    CLOSED = auto()


SETTING_UP = Stage.BINDING, Stage.TASK, Stage.TO_PRACTICE, Stage.PRACTICE, Stage.PRACTISED
OUTLAST_THE_MENU_SWITCH = Stage.SPELLING, Stage.PAUSED  # one stray press must not drop a word or end a pause


class Words(NamedTuple):
    heading: str
    hint: str = ""
    yes: str = ""  # what each switch means now; empty while neither means anything
    no: str = ""


@dataclass(frozen=True, eq=False)
class Cutout:
    """An object as it will be saved, cropped for showing."""

    pixels: Array  # RGBA with premultiplied alpha, so that it resizes without a dark fringe
    patch: Patch  # its mask in the working image

    @classmethod
    def of(cls, scene: BaseScene, mask: Mask | Patch) -> Self | None:
        """From a mask of the working or the full size. None if it is empty."""
        patch, picture = mask if isinstance(mask, Patch) else Patch.of(mask), scene.picture
        if not patch.pixels.size:
            return None
        full_size, crop = patch.shape == scene.full_shape, window(patch.box)
        colours = picture.pixels if picture.profile else picture.own_colours  # the screen applies no profile
        pixels, alpha = (colours, picture.alpha) if full_size else (scene.image, None)
        opacity = patch.pixels * (np.uint8(255) if alpha is None else alpha[crop])
        rgba = cv2.cvtColor(reduced(pixels[crop], _CUTOUT_SIDE), cv2.COLOR_RGB2RGBA)
        rgba[..., 3] = reduced(opacity, _CUTOUT_SIDE)
        return cls(cv2.cvtColor(rgba, cv2.COLOR_RGBA2mRGBA), patch.sampled(scene.shape))

    @classmethod
    def finished(cls, scene: BaseScene, mask: Mask) -> Self | None:
        """With the soft edges that it is saved with, from a mask of the full size. This is slow for a large one."""
        patch = Patch.of(mask).sampled(scene.shape)  # first, so that its copies are not held beside the colours'
        if not (rgba := (soft := matte(scene, mask)).pixels).size:
            return None
        if soft.profile:  # the screen applies none
            rgba = np.dstack([scene.picture.pixels[window(soft.box)], rgba[..., 3]])
        premultiplied: Array = cv2.cvtColor(rgba, cv2.COLOR_RGBA2mRGBA)
        return cls(reduced(premultiplied, _CUTOUT_SIDE), patch)


@dataclass(frozen=True, eq=False)
class QuestionPicture:
    scene: BaseScene
    question: Question
    lexicon: Lexicon | None
    bare: bool = False  # only the question's view
    saved: tuple[Patch, ...] = ()  # the objects that are saved already


@dataclass(frozen=True, eq=False)
class CutoutPicture:
    scene: BaseScene
    cutout: Cutout
    question: Question | None = None  # the `match` that offers it


@dataclass(frozen=True, eq=False)
class SavedPicture:
    """The whole photograph, and its saved objects by their numbers."""

    scene: BaseScene
    objects: dict[int, Cutout]
    labels: dict[int, str]


@dataclass(frozen=True, eq=False)
class TargetPicture:
    """The object that a copy task asks for."""

    scene: BaseScene
    target: Cutout


@dataclass(frozen=True, eq=False)
class ResultPicture:
    """What a use of a cut-out would give."""

    scene: BaseScene
    pixels: Array  # RGBA, premultiplied


ScreenPicture: TypeAlias = QuestionPicture | CutoutPicture | SavedPicture | TargetPicture | ResultPicture


@dataclass(frozen=True, eq=False)
class Tile:
    """An option of a menu."""

    name: str
    thumbnail: Array | None = None  # RGBA, premultiplied


class Item(NamedTuple):
    """What lights up for one step of a scan."""

    name: str
    tiles: tuple[int, ...] = ()
    picture: ScreenPicture | None = None  # in the place of the screen's


@dataclass(frozen=True, kw_only=True)
class Screen:
    turn: int = 0  # changes whenever the switches come to mean something else
    stage: Stage
    words: Words
    picture: ScreenPicture
    caption: str  # which picture this is, as in "2 of 5 · cat.jpg"
    answers: tuple[Answer, ...] = ()  # about the object at hand
    progress: float | None = None  # None between objects
    so_far: Cutout | None = None  # the mask, once it is steady
    status: str = ""  # what the models are doing
    notice: str = ""  # something that went wrong, and that the work goes on without
    news: str = ""  # what was last done, if the hint tells of it
    target: Cutout | None = None  # in a copy task, or in practice
    tiles: tuple[Tile, ...] = ()
    lit: tuple[int, ...] = ()  # the tiles that a yes stands for
    grid: bool = False  # the tiles take the picture's place
    items: tuple[Item, ...] = ()  # what a scan goes through, where that is not yes and no
    has_menu: bool = False
    holds_answer: bool = False  # a no, which counts unless the person makes use of this menu
    profile: Profile = Profile()  # noqa: RUF009 (frozen)

    @property
    def question(self) -> Question | None:
        """The question that the picture shows, if any."""
        return self.picture.question if isinstance(self.picture, QuestionPicture | CutoutPicture) else None

    @property
    def meaning(self) -> tuple[object, ...]:
        """What the switches are asked about. Hints, notices and finer pictures of the same thing are no part of it."""
        said, items = self.words._replace(hint=""), [(item.name, item.tiles) for item in self.items]
        return self.stage, said, self.caption, self.question, self.answers, self.target, self.lit, items

    @property
    def choices(self) -> tuple[str, ...]:
        """What to ask of the device."""
        if self.stage is Stage.BINDING:
            return (ANY,)
        answers = tuple(map(str, range(len(self.items)))) or ((YES, NO) if self.words.yes else ())
        return (*answers, MENU) if self.has_menu else answers

    def input_of(self, decision: Decision) -> Input | None:
        """None for a decision that means nothing here, as one that was begun on another screen can."""
        if decision.choice == MENU:
            return Command.MENU
        if self.stage is Stage.BINDING:
            return Pressed(decision.control)
        if decision.choice not in self.choices:
            return None
        return Pick(int(decision.choice)) if self.items else decision.answer
