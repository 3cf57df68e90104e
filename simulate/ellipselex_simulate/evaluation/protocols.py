"""The three ways in which a person and a method work together. Each gives its masks for as long as it is asked."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from time import perf_counter
from typing import NamedTuple

import numpy as np

from ellipselex.arrays import Mask
from ellipselex.prompt import Prompt
from ellipselex_simulate.evaluation.interaction import Action, clicks_in
from ellipselex_simulate.evaluation.methods import Tool
from ellipselex_simulate.evaluation.person import Click, Marker, Marks


class Step(NamedTuple):
    """What the person did, and the mask that came of it."""

    actions: tuple[Action, ...]
    mask: Mask
    seconds: float | None = None  # that the method took, if it ran
    refusal: str | None = None


class Work:
    """One person and one method on one object. All protocols share the mask from the first marks."""

    def __init__(self, tool: Tool, person: Marker, marks: Marks) -> None:
        self._tool, self._person, self._marks = tool, person, marks

    def algorithm_assists(self) -> Iterator[Step]:
        """The method runs once. The person mends its mask with a dab or a piece, whichever does more for a click."""
        person, pieces = self._person, self._tool.pieces
        if self._tool.prompted:
            step = self._opening
        elif (piece := person.best_piece(pieces)) is not None:
            step = Step(("click",), piece)
        else:
            step = Step((), np.zeros(self._tool.shape, dtype=bool), refusal=self._tool.refusal)
        yield step
        while click := person.click(step.mask):
            options = [Step(("dab",), _painted(step.mask, person.dab(click), click))]
            if pieces.found[number := pieces.labels[click.point]]:
                options.insert(0, Step(("click",), _painted(step.mask, pieces.labels == number, click)))
            yield (step := max(options, key=partial(self._gain, step)))

    def user_assists(self) -> Iterator[Step]:
        """The person only gives marks. After each, the method draws the object again from all of them."""
        step, prompt = self._opening, self._marks.prompt
        yield step
        while click := self._click(step, prompt):
            prompt = _with(prompt, click)
            yield (step := self._drawn(prompt, ("click",)))

    def hybrid(self) -> Iterator[Step]:
        """After a click the person keeps the method's new mask only if it is better, and paints where it did little."""
        step, prompt = self._opening, self._marks.prompt
        painted = np.zeros(self._tool.shape, dtype=bool)  # where the method may change nothing
        yield step
        while click := self._click(step, prompt):
            before, prompt = step, _with(prompt, click)
            offer = self._drawn(prompt, ("click", "answer"))
            offered = (offer.mask & ~painted) | (before.mask & painted)
            yield (step := offer._replace(mask=max(before.mask, offered, key=self._person.likeness)))
            dab = self._person.dab(click)
            by_hand = Step(("dab",), _painted(step.mask, dab, click), refusal=step.refusal)
            if self._gain(step, by_hand) > self._gain(before, step):
                painted |= dab
                yield (step := by_hand)

    def _gain(self, before: Step, after: Step) -> float:
        """In IoU for each click."""
        return (self._person.likeness(after.mask) - self._person.likeness(before.mask)) / clicks_in(after.actions)

    @cached_property
    def _opening(self) -> Step:
        return self._drawn(*self._marks)

    def _drawn(self, prompt: Prompt, actions: tuple[Action, ...]) -> Step:
        began = perf_counter()
        mask = self._tool.draw(prompt)
        return Step(actions, mask, perf_counter() - began, self._tool.refusal)

    def _click(self, step: Step, prompt: Prompt) -> Click | None:
        """A method that refuses marks on the object alone gets one on the background next."""
        wants_background = step.refusal is not None and self._tool.prompted and not prompt.background_points
        return self._person.click(np.ones_like(step.mask) if wants_background else step.mask)


ALGORITHM_ASSISTS = "algorithm-assists"
PROTOCOLS: dict[str, Callable[[Work], Iterator[Step]]] = {
    ALGORITHM_ASSISTS: Work.algorithm_assists,
    "user-assists": Work.user_assists,
    "hybrid": Work.hybrid,
}


def _painted(mask: Mask, area: Mask, click: Click) -> Mask:
    return mask | area if click.on_object else mask & ~area


def _with(prompt: Prompt, click: Click) -> Prompt:
    if click.on_object:
        return replace(prompt, points=(*prompt.points, click.point))
    return replace(prompt, background_points=(*prompt.background_points, click.point))
