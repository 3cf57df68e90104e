"""A person's settings for the filter."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, fields
from typing import Annotated, Any, Literal, Self, get_args

import msgspec
from msgspec import Meta

from ellipselex.errors import EllipselexError

_MAX = 3600


def _from(least: float) -> Meta:
    return Meta(ge=least, le=_MAX, description=f"a number from {least:g} to {_MAX}")


_Amount = Annotated[float, _from(0)]


@dataclass(frozen=True, kw_only=True)
class Tuning:
    """How the filter turns signals into decisions. Times are in seconds, and a bad value raises `EllipselexError`."""

    scheme: Annotated[Literal["two", "scan", "tap"], Meta(description="two, scan or tap")] = "two"
    debounce: _Amount = 0.05  # how long a switch must be up to count as released
    hold: _Amount = 0.0  # how long a switch must be down to count as pressed
    repeat: _Amount = 0.0  # how long the same switch is ignored after a press
    refractory: _Amount = 0.0  # how long every switch is ignored after a press
    accept: Annotated[Literal["press", "release"], Meta(description="press or release")] = "press"
    scan: Annotated[float, _from(0.35)] = 1.8  # for each choice; any faster would flash over three times a second
    late: _Amount = 0.15  # a press this soon after a choice lights up was meant for the one before
    long: Annotated[float, _from(0.1)] = 0.6  # a press that lasts this long is a hold
    idle: _Amount = 3  # rounds without an answer before a pause; 0 for never
    wait: _Amount = 10.0  # time without an answer before a no opens the menu; 0 for never
    offer: _Amount | None = None  # answers after which the menu comes up; 0 for never; None leaves it to the device
    look: _Amount | None = None  # a trial's time for reading the question; None leaves it to the kind of signal
    respond: _Amount = 0.0  # a trial's time for answering; 0 for no limit
    rest: _Amount = 0.0  # the time between trials
    threshold: Annotated[float, _from(1e-9)] = 1.0  # the size at which a continuous score counts as a press

    def __post_init__(self) -> None:
        for field in fields(self):
            try:
                msgspec.convert(value := getattr(self, field.name), field.type)
            except msgspec.ValidationError:
                raise EllipselexError(f"{field.name} must be {_description(field.type)}, not {value!r}") from None
        if 0 < self.wait < 1:
            raise EllipselexError(f"wait ({self.wait:g}) must be a second or more, or 0 for never")
        if self.scheme == "tap" and self.hold >= self.long:
            raise EllipselexError(f"hold ({self.hold:g}) must be shorter than long ({self.long:g}), or no tap counts")
        if 0 < self.respond <= max(self.hold, 0.1):
            raise EllipselexError(
                f"respond ({self.respond:g}) must be longer than hold and than 0.1, or 0 for no limit"
            )

    @classmethod
    def names(cls) -> list[str]:
        """The names of all the settings."""
        return [field.name for field in fields(cls)]

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> Self:
        """The tuning in a spec's `settings`, whose numbers may be text. Settings with other names are ignored."""
        return cls(**{name: _as_number(settings[name]) for name in cls.names() if name in settings})

    def described(self) -> list[str]:
        """Short phrases for the window: the scheme, and each setting that differs from its default."""
        schemes = {"scan": [f"scan {self.scan:g} s"], "tap": [f"no after {self.long:g} s"]}
        times = ("debounce", "hold", "repeat", "refractory", "look", "respond", "rest")
        changed = [f"{name} {value:g} s" for name in times if (value := getattr(self, name)) != getattr(Tuning, name)]
        return [*schemes.get(self.scheme, []), *changed, *(["on release"] if self.accept == "release" else [])]


def _description(annotation: Any) -> str:
    """What a field takes, from its `Meta`. For `X | None`, what X takes."""
    inner, last = get_args(annotation)
    return str(last.description) if isinstance(last, Meta) else _description(inner)


def _as_number(value: Any) -> Any:
    """Text that is a number, as that number. Unlike msgspec, `float` also reads ".5"."""
    if isinstance(value, str):
        with suppress(ValueError):
            return float(value)
    return value
