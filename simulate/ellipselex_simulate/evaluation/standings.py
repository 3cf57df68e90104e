"""Each condition's figures, and which method they favour."""

from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ellipselex_simulate.evaluation.interaction import Interaction
from ellipselex_simulate.evaluation.methods import BY_HAND
from ellipselex_simulate.evaluation.results import Attempt, Evaluation, Setting
from ellipselex_simulate.means import Mean, Means, mean_of

LEVELS = (0.85, 0.9)  # of IoU, for "clicks to"


class Standing(Means[Attempt]):
    """Of some attempts, usually one condition's.

    The headline `score` is the mean IoU after each of the allowed clicks, so it rewards a good mask early. Unlike the
    clicks to a level, it also tells apart methods that never get there.
    """

    def __init__(self, rows: Sequence[Attempt], clicks: int, interaction: Interaction) -> None:
        self._interaction, self.clicks = interaction, clicks
        # (rows, 1 + clicks): a mask stays as it was once the person has stopped.
        self.curves = np.array([[*row.iou, *[row.iou[-1]] * (clicks - row.clicks)] for row in rows])
        super().__init__(rows, self.curves[:, 1:].mean(axis=1))

    @property
    def score(self) -> Mean:
        return self._mean(self.headline)

    def of(self, name: str) -> Mean:
        """Of something that every attempt has, such as "gain" or "initial.f1"."""
        return self._mean(list(map(attrgetter(name), self.rows)))

    def iou(self, clicks: int) -> Mean:
        return self._mean(self.curves[:, clicks])

    def clicks_to(self, level: float) -> tuple[Mean, float]:
        """The clicks to an IoU, with all that are allowed for a row that never gets there, and the share that do."""
        needed = [row.clicks_to(level) for row in self.rows]
        return self._mean([count or self.clicks for count in needed]), 1 - needed.count(None) / len(needed)

    def interaction_seconds(self) -> Mean:
        """Modelled: each of the simulated person's actions takes its measured or assumed mean time."""
        return self._mean([self._interaction.modelled(row.actions) for row in self.rows])

    def first_seconds(self) -> float | None:
        """The median over the images of the time to a first result. None for the brush, or if all were refused."""
        if self.rows[0].label.method == BY_HAND.name:
            return None
        times = {(row.image, row.seed): row.first_seconds for row in self.rows if row.first_seconds is not None}
        return float(np.median(list(times.values()))) if times else None

    def redraw_seconds(self) -> float | None:
        """The median time for a correction. None if the method never ran again."""
        times = [seconds for row in self.rows for seconds in row.redraw_seconds]
        return float(np.median(times)) if times else None

    def lead_over(self, other: "Standing", *, confidence: float = 0.95) -> Mean:
        """In score, object by object. That is far surer than the two means, as hard objects are hard for both."""
        return mean_of(self.headline - other.headline, self.images, confidence=confidence)

    def _mean(self, values: ArrayLike) -> Mean:
        return mean_of(values, self.images)


def rank(results: Evaluation) -> dict[Setting, Standing]:
    """By degradation and protocol, and within those the best score first."""
    clicks, situations = results.settings["clicks"], list(dict.fromkeys(label[1:] for label in results.labels))
    standings = {label: Standing(rows, clicks, results.interaction) for label, rows in results.by_label().items()}
    return dict(sorted(standings.items(), key=lambda item: (situations.index(item[0][1:]), -item[1].headline.mean())))


class Advice(NamedTuple):
    best: str
    level: list[str]  # the other methods that these objects do not show to be worse
    fastest: str  # on a new image, of the best and those level with it


def recommend(results: Evaluation) -> dict[tuple[str, str], Advice]:
    """For each protocol and degradation."""
    panels: dict[tuple[str, str], dict[str, Standing]] = {}
    for label, standing in rank(results).items():
        panels.setdefault((label.protocol, label.degradation), {})[label.method] = standing
    return {situation: advice_on(panel) for situation, panel in panels.items()}


def advice_on(panel: dict[str, Standing]) -> Advice:
    """The method that is truly best is named, as the best or as level with it, about 95 times in 100 or more.

    Any of its rivals may lead by luck, so they share out the 5% (Bonferroni). Only a lead counts, so the test is
    one-sided.
    """
    best = max(panel, key=lambda name: panel[name].headline.mean())
    confidence = 1 - 2 * 0.05 / max(len(panel) - 1, 1)
    leads = {name: panel[best].lead_over(each, confidence=confidence) for name, each in panel.items() if name != best}
    level = [name for name, lead in leads.items() if not lead.value > lead.margin]  # one image gives NaN, and no proof
    times = {name: panel[name].first_seconds() for name in (best, *level)}
    timed = {name: seconds for name, seconds in times.items() if seconds is not None}
    return Advice(best, level, min(timed, key=timed.__getitem__, default=best))
