"""The protocol and the table of "Interactive Object Segmentation with Noisy Binary Inputs"."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ellipselex_simulate.means import Mean
from ellipselex_simulate.simulation.conditions import Condition, SimulationLabel, grid
from ellipselex_simulate.simulation.summary import Summary

METHODS = ("ellipse-low", "ellipse-high", "n-questions")
NOISES = (0.0, 0.05, 0.1)
COUNTS = (10, 20, 30)

# Mean F1 on MS-COCO after each of COUNTS answers.
TABLE = {
    ("ellipse-low", 0.0): (0.2050, 0.5927, 0.5949),
    ("ellipse-high", 0.0): (0.1886, 0.4400, 0.7487),
    ("n-questions", 0.0): (0.1462, 0.2112, 0.2569),
    ("ellipse-low", 0.05): (0.1720, 0.4472, 0.5685),
    ("ellipse-high", 0.05): (0.1353, 0.2482, 0.5518),
    ("n-questions", 0.05): (0.1269, 0.1747, 0.2064),
    ("ellipse-low", 0.1): (0.1379, 0.3021, 0.4616),
    ("ellipse-high", 0.1): (0.0970, 0.1766, 0.3344),
    ("n-questions", 0.1): (0.1145, 0.1476, 0.1686),
}


class PosterCell(NamedTuple):
    """One figure of the poster's table, with ours beside it."""

    method: str
    noise: float
    answers: int
    published: float
    ours: Mean

    @property
    def difference(self) -> float:
        return self.ours.value - self.published


def poster_conditions(methods: Iterable[str] = METHODS) -> list[Condition]:
    """The poster's conditions: the exact person, symmetric noise at a rate that is told, and no refinement.

    Args:
        methods: The methods to try, by default the poster's three.

    Returns:
        A condition for each method at 0%, 5% and 10% noise.
    """
    return grid(methods, refiners=[None], channels=NOISES)


def beside_poster(summaries: dict[SimulationLabel, Summary]) -> Iterator[PosterCell]:
    """Yield the cells of the poster's table that these results measured under the same conditions."""
    for (method, noise), figures in TABLE.items():
        summary = summaries.get(Condition(method, refine=None, channel=noise).label)
        for answers, published in zip(COUNTS, figures, strict=True):
            if summary and answers in summary.counts:
                yield PosterCell(method, noise, answers, published, summary.f1(answers))
