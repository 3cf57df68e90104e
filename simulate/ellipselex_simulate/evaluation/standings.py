"""Each condition's figures in an evaluation, and which method they favour."""

from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from ellipselex_simulate.evaluation.interaction import CLICKS, Interaction, clicks_in
from ellipselex_simulate.evaluation.methods import BY_HAND
from ellipselex_simulate.evaluation.person import FIRST_ACTIONS
from ellipselex_simulate.evaluation.protocols import USER_ASSISTS
from ellipselex_simulate.evaluation.results import Evaluation, EvaluationLabel, EvaluationRow
from ellipselex_simulate.means import DIFFERENCE, POSITIVE, SHARE, Censored, Mean, Means

LEVELS = (0.85, 0.9)  # of IoU, for "clicks to"
TOLERANCE = 0.02  # a method whose score is shown to be this near the best counts as equally good
_RISK = 0.05  # of each kind of wrong claim in a recommendation


class Standing(Means[EvaluationRow]):
    """The figures of one method under one protocol and degradation.

    Args:
        rows: The condition's rows.
        scored_clicks: The counts of clicks over which `score` averages the IoU. The last is the budget.
        interaction: How long each action takes.
    """

    def __init__(self, rows: Sequence[EvaluationRow], scored_clicks: range, interaction: Interaction) -> None:
        self._interaction, self.clicks = interaction, scored_clicks[-1]
        # A mask stays as it was once the person has stopped.
        scores = np.array([[*row.iou, *[row.iou[-1]] * (self.clicks - row.clicks)] for row in rows])
        first = min(n for n in range(1, self.clicks + 1) if n in scored_clicks or scores[:, n].any())  # with a mask
        super().__init__(rows, range(first, self.clicks + 1), scores[:, first:], scores[:, scored_clicks].mean(axis=1))

    @property
    def score(self) -> Mean:
        """The mean IoU over the scored clicks. It rewards a good mask early, and needs no target to be reached."""
        return self._mean(self.headline)

    def of(self, name: str) -> Mean:
        """The mean of an attribute of the rows, such as "gain" or "initial.f1"."""
        values = list(map(attrgetter(name), self.rows))
        # Under the other protocols the person keeps the better mask, so only a slip of the brush loses anything.
        if name == "gain" and (self.label.protocol == USER_ASSISTS or min(values) < 0):
            return self._mean(values, DIFFERENCE)
        return self._mean(values, SHARE if name.endswith(("iou", "f1", "boundary_f", "gain")) else POSITIVE)

    def clicks_to(self, level: float) -> Censored:
        """The clicks until the IoU was first at this level."""
        needed = [row.clicks_to(level) for row in self.rows]
        capped = [self.clicks if count is None else count for count in needed]
        return self._censored(capped, [count is not None for count in needed], self.clicks)

    def interaction_seconds(self) -> Mean:
        """The modelled time until the person stopped, with each action at its measured or assumed mean time."""
        return self._mean([self._interaction.modelled(row.actions) for row in self.rows], POSITIVE)

    def first_seconds(self) -> float | None:
        """The median over the images of the time to a first result. None for the brush, or if all were refused."""
        if self.label.method == BY_HAND.name:
            return None
        times = {(row.image, row.seed): row.first_seconds for row in self.rows if row.first_seconds is not None}
        return float(np.median(list(times.values()))) if times else None

    def redraw_seconds(self) -> float | None:
        """The median time for a correction. None if the method never ran again."""
        times = [seconds for row in self.rows for seconds in row.redraw_seconds]
        return float(np.median(times)) if times else None


def scored_clicks(results: Evaluation) -> range:
    """The counts of clicks that the score averages over: from the first at which every method can have a mask.

    Half a box or half a dab gives no mask. To count that as an IoU of 0 would favour any method that needs no drag.
    """
    first, last = clicks_in(FIRST_ACTIONS[results.settings["start"]]), results.settings["clicks"]
    if any(label.method == BY_HAND.name for label in results.labels):
        first = max(first, CLICKS["dab"])
    return range(min(first, last), last + 1)


def rank(results: Evaluation) -> dict[EvaluationLabel, Standing]:
    """Work out each condition's figures.

    Args:
        results: From `evaluate` or `load_evaluation`.

    Returns:
        A `Standing` for each (method, protocol, degradation). They are grouped by degradation and protocol, with the
        best score first in each group.
    """
    clicks, situations = scored_clicks(results), list(dict.fromkeys(label[1:] for label in results.labels))
    standings = {label: Standing(rows, clicks, results.interaction) for label, rows in results.by_label().items()}
    return dict(sorted(standings.items(), key=lambda item: (situations.index(item[0][1:]), -item[1].headline.mean())))


class Advice(NamedTuple):
    """What the objects show about the methods under one protocol. Any method that is not named is shown to be worse.

    Attributes:
        best: The method with the highest score.
        level: The other methods whose scores are shown to be within 0.02 of the best's.
        fastest: The quickest on a new image, of `best` and `level`.
        undecided: The methods that are shown neither to be level nor to be worse. More images would place them.
    """

    best: str
    level: list[str]
    fastest: str
    undecided: list[str]


def recommend(results: Evaluation) -> dict[tuple[str, str], Advice]:
    """Say which methods suit the images.

    Args:
        results: From `evaluate` or `load_evaluation`.

    Returns:
        The `Advice` for each (protocol, degradation).
    """
    panels: dict[tuple[str, str], dict[str, Standing]] = {}
    for label, standing in rank(results).items():
        panels.setdefault((label.protocol, label.degradation), {})[label.method] = standing
    return {situation: advice_on(panel) for situation, panel in panels.items()}


def advice_on(panel: dict[str, Standing]) -> Advice:
    """Compare the methods by one-sided paired tests, among which the risk of a wrong claim is shared (Bonferroni)."""
    best = max(panel, key=lambda name: panel[name].headline.mean())
    others = [name for name in panel if name != best]
    confidence = 1 - 2 * _RISK / max(len(others), 1)
    leads = {name: panel[best].lead_over(panel[name], confidence=confidence) for name in others}
    # With too few images the ends are NaN, and so show nothing.
    level = [name for name, lead in leads.items() if lead.high < TOLERANCE]
    undecided = [name for name, lead in leads.items() if not (name in level or lead.low > 0)]
    times = {name: panel[name].first_seconds() for name in (best, *level)}
    timed = {name: seconds for name, seconds in times.items() if seconds is not None}
    return Advice(best, level, min(timed, key=timed.__getitem__, default=best), undecided)
