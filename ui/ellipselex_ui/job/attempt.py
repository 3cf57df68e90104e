"""The work on one object."""

from dataclasses import dataclass, field, fields
from itertools import accumulate
from typing import Any, Literal, Self

from ellipselex.error_model import Answer
from ellipselex.selection import Selection
from ellipselex.store import SavedObject

ANSWERS_BEFORE_OFFERING_AGAIN = 4  # after a cut-out was turned down
ANSWERS_BEFORE_OFFERING_ANYWAY = 60  # a selection may never be done
NOES_BEFORE_OFFERING_TO_STOP = 8  # in a row: one way to say that a picture has nothing to select


@dataclass
class Attempt:
    """Its counts are of presses. One press in a sweep answers several questions."""

    selection: Selection
    replaces: SavedObject | None
    presses: list[int] = field(default_factory=list)  # how many answers each gave
    since_offer: int = 0  # since the start, or since the last cut-out
    since_menu: int = 0
    noes: int = 0  # in a row
    offers: int = 0  # cut-outs turned down
    due: Literal["", "finished", "called for"] = ""  # why the cut-out is on offer
    aside: Literal["", "menu", "keep on"] = ""  # what has come before the questions or the cut-out
    accepted: bool = False  # it is being saved
    label: str | None = None  # that it was accepted with

    @property
    def finished(self) -> bool:
        """Whether the cut-out should be offered."""
        least = ANSWERS_BEFORE_OFFERING_AGAIN if self.offers else 1
        return (self.selection.done and self.since_offer >= least) or self.since_offer >= ANSWERS_BEFORE_OFFERING_ANYWAY

    @property
    def refused(self) -> bool:
        """Whether the person says no to everything. After a cut-out, turning it down is the way out."""
        return not self.offers and self.noes >= NOES_BEFORE_OFFERING_TO_STOP

    @property
    def answers(self) -> tuple[Answer, ...]:
        """One for each press. That of a sweep is its last step's, which is a no only if all were."""
        answers, earlier = self.selection.answers, len(self.selection.answers) - sum(self.presses)
        return answers[:earlier] + tuple(answers[earlier + count - 1] for count in accumulate(self.presses))

    def go_on_with(self, answered: Selection) -> None:
        given = answered.answers[len(self.selection.answers) :]
        self.selection = answered
        self.presses.append(len(given))
        self.since_offer, self.since_menu = self.since_offer + 1, self.since_menu + 1
        self.noes = self.noes + 1 if all(answer.chance_yes < 0.5 for answer in given) else 0

    def undo(self) -> None:
        for _ in range(self.presses.pop() if self.presses else 1):
            self.selection.undo()
        self.since_offer, self.noes = max(self.since_offer - 1, 0), 0

    def to_json(self) -> dict[str, Any]:
        """All but the selection, whose log is kept beside this."""
        counts = {each.name: getattr(self, each.name) for each in fields(self)[2:]}
        return counts | {"replaces": self.replaces and self.replaces.id}

    @classmethod
    def from_json(cls, kept: dict[str, Any], selection: Selection, objects: list[SavedObject]) -> Self:
        replaces = next((saved for saved in objects if saved.id == kept["replaces"]), None)
        return cls(selection, replaces, **{each.name: kept[each.name] for each in fields(cls)[2:]})
