"""A segmenter's options, as its signature declares them: their types, ranges and defaults."""

import inspect
import math
import typing
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeAlias, Union, get_args, get_origin

from ellipselex.errors import EllipselexError

_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_WORDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text", NoneType: "none"}


@dataclass(frozen=True)
class Range:
    """The values that a number may take, with both ends: `clusters: Annotated[int, Range(1, 256)] = 6`."""

    low: float
    high: float = math.inf

    def __str__(self) -> str:
        return f"of {self.low} or more" if self.high == math.inf else f"from {self.low} to {self.high}"


Blur: TypeAlias = Annotated[float, Range(0, 50)]  # a Gaussian's sigma, in pixels
Difference: TypeAlias = Annotated[float, Range(0, 1000)]  # between two colours, in CIELAB
Share: TypeAlias = Annotated[float, Range(0, 1)]  # of the image's area
Seed: TypeAlias = Annotated[int, Range(0, 2**32 - 1)]


@dataclass(frozen=True)
class Option:
    name: str
    annotation: Any
    default: Any  # inspect.Parameter.empty if it has to be given

    @property
    def required(self) -> bool:
        return self.default is inspect.Parameter.empty

    @property
    def takes(self) -> str:
        """Its values, in words."""
        return _described(self.annotation)

    def checked(self, value: object, segmenter: str, *, from_text: bool = False) -> Any:
        """The value in the declared type. Text is read as that type only if it comes from a spec."""
        try:
            return _converted(value, self.annotation, from_text)
        except (ValueError, OverflowError):
            shown = " ".join(repr(value).split())
            raise EllipselexError(f"the {self.name} of {segmenter} must be {self.takes}, not {shown}") from None


def options_of(function: Callable[..., Any]) -> dict[str, Option]:
    """From the keyword-only parameters."""
    return {
        name: Option(name, _resolved(parameter.annotation, function), parameter.default)
        for name, parameter in inspect.signature(function).parameters.items()
        if parameter.kind is parameter.KEYWORD_ONLY
    }


def as_text(value: object) -> str:
    """A value as a spec writes it."""
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)


def _resolved(annotation: Any, function: Callable[..., Any]) -> Any:
    def holder() -> None: ...

    holder.__annotations__ = {"value": annotation}
    try:
        return typing.get_type_hints(holder, inspect.unwrap(function).__globals__, include_extras=True)["value"]
    except NameError:  # a type that is imported only for type checking
        return Any


def _converted(value: Any, annotation: Any, from_text: bool) -> Any:
    """Raises ValueError if the value is not of the type."""
    origin, arguments = get_origin(annotation) or annotation, get_args(annotation)
    if origin is Annotated:
        value = _converted(value, arguments[0], from_text)
        if value is None or all(each.low <= value <= each.high for each in arguments if isinstance(each, Range)):
            return value
    elif origin in (Union, UnionType):
        # Any text is a str, so "none" has to be tried first.
        for member in sorted(arguments, key=lambda member: member is not NoneType):
            with suppress(ValueError):
                return _converted(value, member, from_text)
    elif origin is Literal:
        for choice in arguments:
            if (as_text(choice) == value.lower()) if from_text else (type(choice) is type(value) and choice == value):
                return choice
    else:
        return _plain(_read(value, origin) if from_text else value, origin)
    raise ValueError(value)


def _read(text: str, kind: Any) -> Any:
    if kind is bool:
        return _TRUTHS.get(text.lower(), text)
    if kind is NoneType:
        return None if text.lower() == "none" else text
    return kind(text) if kind in (int, float) else text


def _plain(value: Any, kind: Any) -> Any:
    if kind in (int, float):
        wanted = Integral if kind is int else Real
        if not isinstance(value, bool) and isinstance(value, wanted) and math.isfinite(value):
            return kind(value)
    elif kind in (Path, PathLike):
        if isinstance(value, str | PathLike):
            return Path(value)
    elif kind in (Any, inspect.Parameter.empty) or not isinstance(kind, type) or isinstance(value, kind):
        return value
    raise ValueError(value)


def _described(annotation: Any) -> str:
    origin, arguments = get_origin(annotation) or annotation, get_args(annotation)
    if origin is Annotated:
        return " ".join([_described(arguments[0]), *(str(each) for each in arguments if isinstance(each, Range))])
    if origin in (Union, UnionType):
        words = dict.fromkeys(map(_described, arguments))
        return " or ".join(word for word in words if not (word == "text" and "a path" in words))
    if origin is Literal:
        *others, last = map(as_text, arguments)
        return f"{', '.join(others)} or {last}" if others else last
    return "a path" if origin in (Path, PathLike) else _WORDS.get(origin, getattr(origin, "__name__", "any value"))
