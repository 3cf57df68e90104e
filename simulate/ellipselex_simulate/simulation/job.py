"""Counts the presses until a simulated person has saved their object, by the window's own rules for stopping.

`guided` ends at a sure yes to "Is this your object?". Another method shows its cut-out once it is done, and "Save it?"
is asked as a `match` until a yes is sure enough, or until a no is the likelier and the questions go on.
"""

import math

from ellipselex.decoders.guided.offers import allowed_doubt
from ellipselex.questions import Question
from ellipselex.selection import Selection
from ellipselex.stopping import StoppingPolicy
from ellipselex_simulate.simulation.channels import Transmit, as_answer
from ellipselex_simulate.simulation.people import ExactPerson

_ODDS_OF_SAVING = 4  # of a cut-out that is shown, before any answer about it, as in the window


class Job:
    """Follows a selection until its mask is saved, or the `most` presses are spent.

    `person` and `transmit` answer the question whether to save. They are not the selection's, whose random numbers
    must stay as they are.
    """

    def __init__(self, person: ExactPerson, transmit: Transmit, most: int) -> None:
        self.presses, self.is_saved = 0, False
        self._person, self._transmit, self._most, self._policy = person, transmit, most, StoppingPolicy()

    @property
    def is_open(self) -> bool:
        return not self.is_saved and self.presses < self._most

    def follow(self, selection: Selection) -> None:
        """Count the press that gave the selection its latest answer, and any that are then spent on the cut-out."""
        self.presses += 1
        self._policy = self._policy.after_press(selection.answers[-1:])
        if selection.accepted:
            self.is_saved = True
        elif self._policy.offers_cutout(selection):
            self.is_saved = self._says_to_save(selection)
            self._policy = self._policy.after_declining()

    def _says_to_save(self, selection: Selection) -> bool:
        """Ask until a yes is sure enough for this person's error rate, or a no has become the likelier."""
        mask, errors = selection.mask(), selection.error_model
        if not mask.any():
            return False
        question, odds = Question("match", (0, 0, *selection.scene.shape), area=mask), float(_ODDS_OF_SAVING)
        while odds > 1 and self.is_open:
            self.presses += 1
            answer = as_answer(self._transmit(self._person.answer(question)))
            if_yes, if_no = errors.likelihoods(answer)
            odds *= math.exp(if_yes - if_no)
            if answer.chance_yes > 0.5 and 1 / (1 + odds) <= allowed_doubt(errors.mean_rate):
                return True
        return False
