"""A question asked about a growing area, step by step, so that one press carries more than one bit."""

import numpy as np

from ellipselex.arrays import Box
from ellipselex.decoders.guided.belief import Sample
from ellipselex.decoders.guided.outlines import together
from ellipselex.decoders.guided.probes import Area, Line, as_probe, as_question, line_chances, stacked
from ellipselex.decoders.guided.rivals import rivals
from ellipselex.questions import Question

# The chance of a yes by each step. Early steps take less waiting, so they are given more of it.
_SHARES = (0.36, 0.64, 0.85)
_LEAST_SHARE = 0.08  # of a step, or it is not worth the wait
_CLOSE_CALL = 0.6  # against the chance that the person has to squint
_PLACES = 96
_MOST_RIVALS = 4


def sweep(sample: Sample, question: Question) -> tuple[Question, ...]:
    """Questions in the same view whose marked areas grow, or none where the question is better left as it is.

    Any one of them gives the same sweep again, so it survives undo and resuming.
    """
    if question.kind not in ("most", "any"):
        return ()
    asked = as_probe(question)
    probes = _lines(sample, asked, question.view) if isinstance(asked, Line) else _more_rivals(sample)
    return tuple(as_question(probe, question.view, sample.belief.shape) for probe in probes) if len(probes) > 1 else ()


def _more_rivals(sample: Sample) -> list[Area]:
    """The likeliest object, then the two likeliest, and so on."""
    found = rivals(sample)[:_MOST_RIVALS]
    return [Area(together(found[:count])) for count in range(1, len(found) + 1)]


def _lines(sample: Sample, asked: Line, view: Box) -> list[Line]:
    axis = asked.column % 2
    places = np.unique(np.linspace(view[axis], view[axis + 2], _PLACES).round().astype(int))[1:-1]
    lines = [Line(asked.column, at, asked.side) for at in places[:: -asked.side].tolist()]
    if not lines:
        return []
    chances = line_chances(sample.measurements, stacked(lines))
    shares, closeness = chances.mean(axis=0), (np.abs(chances - 0.5) < 0.4).mean(axis=0)
    steps, reached = [], 0.0
    for share in _SHARES:
        usable = (shares > reached + _LEAST_SHARE) & (shares < 1 - _LEAST_SHARE) & (closeness < 0.35)
        if usable.any():
            best = int(np.where(usable, np.abs(shares - share) + _CLOSE_CALL * closeness, np.inf).argmin())
            steps.append(lines[best])
            reached = shares[best]
    return steps
