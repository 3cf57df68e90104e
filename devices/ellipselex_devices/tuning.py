"""A person's settings for the filter."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

from ellipselex.errors import EllipselexError, unknown

_WORDS = {"scheme": ("two", "scan", "tap"), "accept": ("press", "release")}
_LEAST = {"scan": 0.35, "long": 0.1, "threshold": 1e-9}  # a faster scan would flash over three times a second
_MOST = 3600


@dataclass(frozen=True, kw_only=True)
class Tuning:
    """Times are in seconds."""

    scheme: str = "two"
    debounce: float = 0.05  # a switch must be up this long to count as released
    hold: float = 0.0  # and down this long to count as pressed
    repeat: float = 0.0  # the same switch is ignored this long after a press
    refractory: float = 0.0  # and every switch this long
    accept: str = "press"
    scan: float = 1.8  # for each choice
    late: float = 0.15  # a press this soon after a choice lights up was meant for the one before
    long: float = 0.6  # a press that lasts this long is a hold
    idle: float = 3  # rounds without an answer before a pause; 0 for never
    wait: float = 10.0  # without an answer, before the menu comes up; 0 for never
    offer: float | None = None  # answers after which the menu comes up; 0 for never, and None leaves it to the device
    look: float | None = None  # None leaves it to the kind of signal
    respond: float = 0.0  # 0 for no limit
    rest: float = 0.0
    threshold: float = 1.0  # the size at which a continuous score counts as a press

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            least = _LEAST.get(name, 0)
            if name in _WORDS:
                if value not in _WORDS[name]:
                    raise unknown(name, value, _WORDS[name])
            elif value is not None and not (isinstance(value, int | float) and least <= value <= _MOST):
                raise EllipselexError(f"{name} must be a number from {least:g} to {_MOST}, not {value!r}")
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
        return [field.name for field in fields(cls)]

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> Self:
        """From settings whose numbers may be text. A device's own are passed over."""
        return cls(**{name: _number_if_any(settings[name]) for name in cls.names() if name in settings})

    def described(self) -> list[str]:
        """The scheme, and each filter that is not as usual."""
        schemes = {"scan": [f"scan {self.scan:g} s"], "tap": [f"no after {self.long:g} s"]}
        times = ("debounce", "hold", "repeat", "refractory", "look", "respond", "rest")
        changed = [f"{name} {value:g} s" for name in times if (value := getattr(self, name)) != getattr(Tuning, name)]
        return [*schemes.get(self.scheme, []), *changed, *(["on release"] if self.accept == "release" else [])]


def _number_if_any(value: Any) -> Any:
    try:
        return float(value)
    except (TypeError, ValueError):
        return value
