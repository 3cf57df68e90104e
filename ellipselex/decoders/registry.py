"""From a method's name to its decoder. Each is imported when it is first used."""

import pkgutil
import re
from functools import partial
from typing import TypeAlias

from ellipselex.decoders.base import DecoderFactory
from ellipselex.decoders.ellipse.decoder import EllipseDecoder
from ellipselex.decoders.ellipse.lexicon import Lexicon
from ellipselex.errors import EllipselexError
from ellipselex.registry import Registry

Method: TypeAlias = str | Lexicon | DecoderFactory

DEFAULT_METHOD = "guided"

_SIZED_LEXICON = re.compile(r"ellipse-(\d+)x(\d+)x(\d+)x(\d+)x(\d+)")
_METHODS = Registry(
    "method",
    {
        "ellipse-high": "ellipselex.decoders.ellipse.decoder:begin_high",
        "ellipse-low": "ellipselex.decoders.ellipse.decoder:begin_low",
        "guided": "ellipselex.decoders.guided.decoder:GuidedDecoder.begin",
        "n-questions": "ellipselex.decoders.n_questions.decoder:NQuestionsDecoder.begin",
    },
)


def method_names() -> list[str]:
    return sorted(_METHODS)


def is_built_in(name: str) -> bool:
    return name in method_names() or bool(_SIZED_LEXICON.fullmatch(name))


def decoder_factory(method: Method) -> DecoderFactory:
    if isinstance(method, Lexicon):
        return partial(EllipseDecoder.begin, lexicon=method)
    if callable(method):
        return method
    if sizes := _SIZED_LEXICON.fullmatch(str(method)):
        return partial(EllipseDecoder.begin, lexicon=tuple(map(int, sizes.groups())))
    if ":" not in str(method):
        return _METHODS.load(method, "ellipse-YxXxAxLxR (five sizes)", "module:factory")
    try:
        factory = pkgutil.resolve_name(method)
    except (ImportError, AttributeError, ValueError) as error:
        raise EllipselexError(f"cannot load the method {method!r}: {error}") from error
    if not callable(factory):
        raise EllipselexError(f"the method {method!r} is not a function or a class")
    return factory


def method_name(method: Method) -> str:
    """What logs and reports call a method."""
    if isinstance(method, str):
        return method
    if isinstance(method, Lexicon):
        return "ellipse"
    return f"{method.__module__}:{getattr(method, '__qualname__', type(method).__qualname__)}"
