"""The stopping policy: when to stop asking questions, and show the cut-out or offer to give up."""

from collections.abc import Sequence
from typing import Self

from msgspec import Struct
from msgspec.structs import replace

from ellipselex.error_model import Answer
from ellipselex.selection import Selection

PRESSES_BEFORE_OFFERING_AGAIN = 4  # after a cut-out was turned down
PRESSES_BEFORE_OFFERING_ANYWAY = 60  # a selection may never be done
NOES_BEFORE_OFFERING_TO_STOP = 8  # in a row: one way to say that a picture has nothing to select


class StoppingPolicy(Struct, frozen=True, kw_only=True):
    """The counts that decide when the questions about one object stop.

    They count presses, not answers: one press in a sweep answers several questions.
    """

    since_offer: int = 0  # presses since the start, or since the last cut-out was turned down
    noes: int = 0  # presses in a row that said no
    offers: int = 0  # cut-outs that were turned down

    def offers_cutout(self, selection: Selection) -> bool:
        """Whether to stop the questions and show the cut-out. A method that offers its result by itself goes on."""
        done = selection.done and not selection.decoder.offers_result
        least = PRESSES_BEFORE_OFFERING_AGAIN if self.offers else 1
        return (done and self.since_offer >= least) or self.since_offer >= PRESSES_BEFORE_OFFERING_ANYWAY

    @property
    def offers_to_stop(self) -> bool:
        """Whether the person says no to everything. Once they have seen a cut-out, turning it down is their way out."""
        return not self.offers and self.noes >= NOES_BEFORE_OFFERING_TO_STOP

    def after_press(self, answers: Sequence[Answer]) -> Self:
        """The counts after a press that gave these answers."""
        said_no = all(answer.chance_yes < 0.5 for answer in answers)
        return replace(self, since_offer=self.since_offer + 1, noes=self.noes + 1 if said_no else 0)

    def after_undo(self) -> Self:
        return replace(self, since_offer=max(self.since_offer - 1, 0), noes=0)

    def after_declining(self) -> Self:
        """The counts after a cut-out was turned down."""
        return replace(self, since_offer=0, offers=self.offers + 1)
