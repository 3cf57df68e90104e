"""Noisy channels, which change some answers on their way from a simulated person to the decoder."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import astuple, dataclass
from functools import partial
from typing import TypeAlias

import numpy as np

from ellipselex.calibration import MIN_PRACTICE_ANSWERS, Calibration, UncalibratedScaler, answer_of
from ellipselex.error_model import Answer
from ellipselex.errors import EllipselexError, unknown

Transmit: TypeAlias = Callable[[bool], bool | Answer]  # from the answer meant to the one received


class Channel(ABC):
    """The base class of channels. `str(channel)` names a channel in the rows, so it must show its settings."""

    @abstractmethod
    def open(self, rng: np.random.Generator) -> Transmit:
        """Start the channel for one object.

        Args:
            rng: The only source of randomness that the channel may use.

        Returns:
            A function from the answer meant to the one received: a bool, or an `Answer` with a confidence.
        """

    @abstractmethod
    def rates(self, answers: int) -> tuple[float, float]:
        """The mean probabilities, over so many `answers`, that a yes is flipped and that a no is flipped."""

    def __str__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in vars(self).items())})"


def as_answer(received: bool | Answer) -> Answer:
    return received if isinstance(received, Answer) else Answer(bool(received))


def _spec(name: str, *numbers: float) -> str:
    return ":".join([name, *(f"{number:.10g}" for number in numbers)])


def _check_rates(*rates: float) -> None:
    for rate in rates:
        if not 0 <= rate < 0.5:
            raise EllipselexError(f"a channel's error rate must be at least 0 and below 0.5, not {rate:g} (10% is 0.1)")


@dataclass(frozen=True)
class Asymmetric(Channel):
    """Flips a yes and a no at different rates, as a switch that misses presses does.

    Args:
        yes_rate: The probability that a yes becomes a no, from 0 to below 0.5.
        no_rate: The probability that a no becomes a yes.
    """

    yes_rate: float
    no_rate: float

    def __post_init__(self) -> None:
        _check_rates(self.yes_rate, self.no_rate)

    def open(self, rng: np.random.Generator) -> Transmit:
        return lambda yes: yes != (rng.random() < (self.yes_rate if yes else self.no_rate))

    def rates(self, answers: int) -> tuple[float, float]:
        return self.yes_rate, self.no_rate

    def __str__(self) -> str:
        return _spec("asymmetric", *astuple(self))


class Symmetric(Asymmetric):
    """The binary symmetric channel.

    Args:
        rate: The probability that any answer is flipped, from 0 to below 0.5.
    """

    def __init__(self, rate: float) -> None:
        super().__init__(rate, rate)

    def __str__(self) -> str:
        return _spec("symmetric", self.yes_rate)


@dataclass(frozen=True)
class Bursts(Channel):
    """Flips answers in runs.

    Args:
        rate: The share of all answers that are flipped.
        length: The mean length of a run.
    """

    rate: float
    length: float = 3

    def __post_init__(self) -> None:
        _check_rates(self.rate)
        if not self.length >= 1:
            raise EllipselexError(f"a burst's mean length must be at least 1, not {self.length:g}")

    def open(self, rng: np.random.Generator) -> Transmit:
        goes_on, begins = 1 - 1 / self.length, self.rate / (1 - self.rate) / self.length
        chance = self.rate

        def transmit(yes: bool) -> bool:
            nonlocal chance
            wrong = rng.random() < chance
            chance = goes_on if wrong else begins
            return yes != wrong

        return transmit

    def rates(self, answers: int) -> tuple[float, float]:
        return self.rate, self.rate

    def __str__(self) -> str:
        return _spec("bursts", *astuple(self))


@dataclass(frozen=True)
class Fatigue(Channel):
    """Flips more answers as the person tires.

    Args:
        fresh: The error rate at an object's first answer.
        tired: The error rate from answer number `answers` on. It changes linearly until then.
        answers: How many answers it takes to tire.
    """

    fresh: float
    tired: float
    answers: float = 30

    def __post_init__(self) -> None:
        _check_rates(self.fresh, self.tired)
        if not self.answers >= 2:
            raise EllipselexError(f"fatigue must set in over at least 2 answers, not {self.answers:g}")

    def open(self, rng: np.random.Generator) -> Transmit:
        rates = map(self._rate, itertools.count())
        return lambda yes: yes != (rng.random() < next(rates))

    def rates(self, answers: int) -> tuple[float, float]:
        mean = sum(map(self._rate, range(answers))) / answers
        return mean, mean

    def _rate(self, given: int) -> float:
        return self.fresh + (self.tired - self.fresh) * min(given / (self.answers - 1), 1)

    def __str__(self) -> str:
        return _spec("fatigue", *astuple(self))


_BCI_MEAN = 0.674  # with a deviation of 1, the score's sign is right three times in four
_BCI_READINGS = ("hard", "soft", "cautious", "calibrated")


@dataclass(frozen=True)
class Bci(Channel):
    """A classifier whose scores come from N(±0.674, 1), and which claims `gain` times their true log-odds.

    The `reading` takes the sign ("hard"), believes the claim ("soft"), treats it as an uncalibrated device's
    ("cautious"), or is "calibrated" on so many `practice` answers, afresh for each object.
    """

    reading: str = "soft"
    gain: float = 1
    practice: float = 100

    def __post_init__(self) -> None:
        if self.reading not in _BCI_READINGS:
            raise unknown("reading of a BCI channel", self.reading, _BCI_READINGS)
        if not (0 < self.gain <= 1000 and 2 * MIN_PRACTICE_ANSWERS <= self.practice <= 100_000):
            raise EllipselexError(
                "a BCI channel needs a gain above 0, up to 1000, "
                f"and {2 * MIN_PRACTICE_ANSWERS} to 100000 practice answers"
            )

    def open(self, rng: np.random.Generator) -> Transmit:
        read = self._reader(rng.spawn(1)[0])  # a separate generator, so that all readings get the same scores
        return lambda yes: read(self._claim(yes, rng))

    def rates(self, answers: int) -> tuple[float, float]:
        """Only hard decisions have error rates, because a confidence already accounts for the classifier's errors."""
        return (0.25, 0.25) if self.reading == "hard" else (0.0, 0.0)

    def _claim(self, yes: bool, rng: np.random.Generator) -> float:
        return self.gain * 2 * _BCI_MEAN * rng.normal(_BCI_MEAN if yes else -_BCI_MEAN)

    def _reader(self, rng: np.random.Generator) -> Callable[[float], bool | Answer]:
        if self.reading == "calibrated":
            meant = [number % 2 == 0 for number in range(int(self.practice))]
            return Calibration.fitted([self._claim(yes, rng) for yes in meant], meant).answer
        if self.reading == "cautious":
            return partial(UncalibratedScaler().answer, is_log_odds=True)
        return answer_of if self.reading == "soft" else lambda claim: claim > 0

    def __str__(self) -> str:
        return _spec(f"bci-{self.reading}", self.gain, *([self.practice] if self.reading == "calibrated" else []))


_FORMS: dict[str, tuple[Callable[..., Channel], str]] = {
    "symmetric": (Symmetric, "symmetric:RATE"),
    "asymmetric": (Asymmetric, "asymmetric:YES_RATE:NO_RATE"),
    "bursts": (Bursts, "bursts:RATE[:LENGTH]"),
    "fatigue": (Fatigue, "fatigue:FRESH:TIRED[:ANSWERS]"),
    "bci-hard": (partial(Bci, "hard"), "bci-hard[:GAIN]"),
    "bci-soft": (partial(Bci, "soft"), "bci-soft[:GAIN]"),
    "bci-cautious": (partial(Bci, "cautious"), "bci-cautious[:GAIN]"),
    "bci-calibrated": (partial(Bci, "calibrated"), "bci-calibrated[:GAIN[:PRACTICE]]"),
}


def parse_rate(text: str) -> float:
    """Read a rate such as "0.1" or "10%"."""
    return round(float(text[:-1]) / 100, 12) if text.endswith("%") else float(text)


def as_channel(spec: Channel | float | str) -> Channel:
    """Make a channel from a bare rate, which gives a symmetric one, or from a spec such as "bursts:0.1:3"."""
    if isinstance(spec, Channel):
        return spec
    name, *numbers = str(spec).strip().lower().split(":")
    if not name[:1].isalpha():
        name, numbers = "symmetric", [name, *numbers]
    if name not in _FORMS:
        raise unknown("channel", spec, ["RATE", *(form for _, form in _FORMS.values())])
    make, form = _FORMS[name]
    try:
        values = list(map(parse_rate, numbers))
    except ValueError:
        values = None
    if values is None or not form.partition("[")[0].count(":") <= len(values) <= form.count(":"):
        raise EllipselexError(f"cannot read the channel {spec!r}; write {form}")
    return make(*values)
