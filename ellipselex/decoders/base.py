"""What a selection needs from a method."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Literal, TypeAlias

from ellipselex.arrays import Mask
from ellipselex.error_model import ErrorModel, Explanations, Likelihoods
from ellipselex.prompt import Prompt
from ellipselex.questions import Question

if TYPE_CHECKING:
    from ellipselex.scene import Scene

Effort: TypeAlias = Literal["quick", "careful"]


@dataclass(frozen=True, eq=False)
class Setup:
    """All that a decoder may know before the first answer."""

    scene: "Scene"
    seed: int = 0
    effort: Effort = "quick"
    refine: str | None = None  # the segmenter that is ready for use
    taken: tuple[Mask, ...] = ()  # objects already selected
    start: Mask | None = None  # a mask to mend
    proposing: bool = True  # whether the scene's proposers have joined


class Decoder(ABC):
    """A belief about the object. It never changes: `weigh` returns the next one, so undo is exact."""

    refines_itself: ClassVar[bool] = False  # its estimate is a finished mask, for no segmenter to redo

    @abstractmethod
    def ask(self, errors: ErrorModel) -> Question:
        """The next question for someone who errs so. Any chance in it comes from the setup's seed."""

    @abstractmethod
    def weigh(self, question: Question, likelihoods: Likelihoods) -> "Decoder":
        """The belief after an answer. The question may come from a log and not from `ask`."""

    @abstractmethod
    def estimate(self) -> Prompt:
        """The best guess so far, with a mask, an ellipse or a box."""

    @property
    def done(self) -> bool:
        """Whether more answers would gain little."""
        return False

    @property
    def progress(self) -> float:
        """How far along it is, from 0 to 1."""
        return float(self.done)

    @property
    def steady(self) -> bool:
        """Whether the estimate has stopped jumping about, and so is worth showing."""
        return self.done

    def explanations(self) -> Explanations | None:
        """What lets error rates be learned. Without it they stay as they began."""
        return None


DecoderFactory: TypeAlias = Callable[[Setup], Decoder]
