"""What a selection needs from a method."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar, Literal, TypeAlias

from ellipselex.arrays import Mask
from ellipselex.base_scene import BaseScene
from ellipselex.error_model import ErrorModel, Explanations, Likelihoods
from ellipselex.prompt import Prompt
from ellipselex.questions import Question
from ellipselex.review.examples import Examples

Effort: TypeAlias = Literal["quick", "careful"]
Task: TypeAlias = Literal["label", "cutout"]


@dataclass(frozen=True, eq=False)
class Setup:
    """All that a decoder may know before the first answer.

    Attributes:
        scene: the picture. Its working image is `scene.image`.
        seed: the only source of chance that a decoder may use.
        effort: "quick" or "careful": how sure to be before it is `done`.
        refine: the name of the refiner that is ready for use, or None.
        taken: the masks of the objects already selected.
        start: a mask to mend, or None.
        proposing: whether the scene's proposers may be used yet.
        task: "label" for any object, or "cutout" for a prominent subject that is wanted as a picture.
        within: where the object most likely lies, or None.
        examples: the person's saved objects, which a new one may resemble, or None.
    """

    scene: BaseScene
    seed: int = 0
    effort: Effort = "quick"
    refine: str | None = None
    taken: tuple[Mask, ...] = ()
    start: Mask | None = None
    proposing: bool = True
    task: Task = "label"
    within: Mask | None = None
    examples: Examples | None = None


class Decoder(ABC):
    """A belief about the object. It never changes: `weigh` returns the next one, so undo is exact."""

    refines_itself: ClassVar[bool] = False  # whether its estimate is a finished mask, which no refiner redraws
    offers_result: ClassVar[bool] = False  # whether a `match` shows the finished mask, and `accepted` follows a yes

    @abstractmethod
    def ask(self, errors: ErrorModel) -> Question:
        """Returns the next question for a person with these error rates. Chance comes only from `Setup.seed`."""

    @abstractmethod
    def weigh(self, question: Question, likelihoods: Likelihoods) -> "Decoder":
        """Returns the belief after an answer with these likelihoods. The question may come from a log."""

    @abstractmethod
    def estimate(self) -> Prompt:
        """The best guess so far, with a mask, an ellipse or a box."""

    @property
    def done(self) -> bool:
        """Whether more answers would gain little."""
        return False

    @property
    def accepted(self) -> bool:
        """Whether the last answer was a yes to a `match` of the estimate, and is sure enough to save it by."""
        return False

    @property
    def progress(self) -> float:
        """How far along it is, from 0 to 1."""
        return float(self.done)

    @property
    def steady(self) -> bool:
        """Whether the estimate has stopped jumping about, and so is worth showing."""
        return self.done

    def sweep(self, question: Question) -> tuple[Question, ...]:
        """Versions of a question whose marked areas grow, to be shown in turn to someone who scans. May be empty."""
        return ()

    def explanations(self) -> Explanations | None:
        """Hypotheses that stand for the belief, from which error rates are learned. With None, they stay fixed."""
        return None


DecoderFactory: TypeAlias = Callable[[Setup], Decoder]


@dataclass(frozen=True)
class MethodSpec:
    """A method of choosing questions: how its decoder begins, and what it can do.

    Attributes:
        begin: makes the decoder for a new selection.
        can_mend: it can start from the mask in `Setup.start`.
        takes_proposals: it uses the regions of `Models.proposers` as candidates.
        uses_detector: with SAM as the refiner, it needs the detector's boxes too.
        default_refiner: the refiner that experiments give it when they name none.
        prepare: its own slow work with the models, which `Scene.prepare` runs once for a scene.
    """

    begin: DecoderFactory
    _: KW_ONLY
    can_mend: bool = False
    takes_proposals: bool = False
    uses_detector: bool = False
    default_refiner: str | None = None
    prepare: Callable[[BaseScene], object] | None = None
