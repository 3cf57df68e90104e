"""What `simulate` tries on each object."""

import itertools
from collections.abc import Iterable
from typing import NamedTuple, get_args

from ellipselex.decoders.base import Effort
from ellipselex.decoders.registry import Method, method_name
from ellipselex.error_model import ErrorModel
from ellipselex.errors import unknown
from ellipselex.segmenters.registry import check_refiner
from ellipselex_simulate.simulation.channels import Channel, as_channel, parse_rate
from ellipselex_simulate.simulation.people import PEOPLE

_TOLD = ("true", "nothing", "carry")


class Label(NamedTuple):
    """A condition as text, as the rows carry it."""

    method: str
    refine: str
    effort: str
    person: str
    channel: str
    told: str


class Condition:
    """One method in the hands of one kind of person, over one channel.

    `refine="auto"` is SAM for the guided method and nothing for the others. The decoder is `told` the "true"
    error rates, a number, or "nothing"; with "carry" it is told nothing, but keeps what it has learned from
    one object of a run to the next. `name` stands for the method in the rows.
    """

    def __init__(
        self,
        method: Method,
        *,
        refine: str | None = "auto",
        person: str = "exact",
        channel: Channel | float | str = 0.0,
        told: str | float = "true",
        effort: Effort = "quick",
        name: str | None = None,
    ) -> None:
        self.method = method
        self.refine = ("sam" if method == "guided" else None) if refine == "auto" else refine
        if self.refine is not None:
            check_refiner(self.refine)
        if person not in PEOPLE:
            raise unknown("person", person, PEOPLE)
        if effort not in get_args(Effort):
            raise unknown("effort", effort, get_args(Effort))
        self.person, self.effort, self.channel = person, effort, as_channel(channel)
        self.told = told if told in _TOLD else _told_rate(told)
        self.label = Label(
            name or method_name(method), self.refine or "none", effort, person, str(self.channel), str(self.told)
        )

    def error_rate(self, answers: int) -> ErrorModel | None:
        """What the decoder knows at the first object of a run."""
        if self.told == "true":
            return ErrorModel(*self.channel.rates(answers))
        return None if isinstance(self.told, str) else ErrorModel.of(self.told)

    def __repr__(self) -> str:
        return f"<Condition {', '.join(self.label)}>"


def _told_rate(told: str | float) -> float:
    try:
        return ErrorModel.of(parse_rate(str(told))).yes_rate
    except ValueError:
        raise unknown("value for told", told, [*_TOLD, "a rate such as 0.1"]) from None


def grid(
    methods: Iterable[Method],
    *,
    refiners: Iterable[str | None] = ("auto",),
    people: Iterable[str] = ("exact",),
    channels: Iterable[Channel | float | str] = (0.0,),
    told: Iterable[str | float] = ("true",),
    efforts: Iterable[Effort] = ("quick",),
) -> list[Condition]:
    """Every combination of these."""
    return [
        Condition(method, refine=refine, person=person, channel=channel, told=rate, effort=effort)
        for person, channel, rate, method, refine, effort in itertools.product(
            people, channels, told, methods, refiners, efforts
        )
    ]
