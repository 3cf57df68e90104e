"""The record of one selection, from which it can be resumed. Stored as JSON Lines: a header, then events."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Self, TypeAlias

from ellipselex.arrays import Mask, Shape
from ellipselex.decoders.base import Effort
from ellipselex.decoders.ellipse.lexicon import Lexicon
from ellipselex.decoders.registry import Method, method_name
from ellipselex.error_model import Answer, ErrorModel, checked_answer
from ellipselex.errors import EllipselexError
from ellipselex.files import write_atomically
from ellipselex.masks import from_rle, to_rle
from ellipselex.questions import Question

FORMAT = "ellipselex-log"
VERSION = 1

# A question shown, its answer, the last answer taken back, or the models' evidence joined.
Event: TypeAlias = Question | Answer | Literal["undo", "evidence"]


@dataclass(frozen=True, eq=False, kw_only=True)
class Settings:
    """The arguments of `Scene.select`, checked."""

    method: Method
    refine: str | None
    errors: ErrorModel
    seed: int
    effort: Effort
    taken: tuple[Mask, ...]
    start: Mask | None

    def to_json(self) -> dict[str, Any]:
        alphabets = self.method.alphabets if isinstance(self.method, Lexicon) else ()
        return {
            "method": method_name(self.method),
            "alphabets": [alphabet.tolist() for alphabet in alphabets],
            "refine": self.refine,
            "errors": self.errors.to_json(),
            "seed": self.seed,
            "effort": self.effort,
            "taken": [to_rle(mask) for mask in self.taken],
            "start": None if self.start is None else to_rle(self.start),
        }

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        return cls(
            method=Lexicon(*fields["alphabets"]) if fields["alphabets"] else fields["method"],
            refine=fields["refine"],
            errors=ErrorModel.from_json(fields["errors"]),
            seed=fields["seed"],
            effort=fields["effort"],
            taken=tuple(map(from_rle, fields["taken"])),
            start=fields["start"] and from_rle(fields["start"]),
        )


@dataclass(eq=False)
class Log:
    image_sha256: str
    shape: Shape  # of the working image
    models: dict[str, Any]  # see `Models.names`
    settings: Settings
    events: list[Event] = field(default_factory=list)

    def dumps(self) -> str:
        header = {
            "format": FORMAT,
            "version": VERSION,
            "image_sha256": self.image_sha256,
            "shape": self.shape,
            "models": self.models,
            "settings": self.settings.to_json(),
        }
        return "".join(json.dumps(line) + "\n" for line in (header, *map(_event_to_json, self.events)))

    def save(self, path: str | PathLike[str]) -> None:
        write_atomically(Path(path), self.dumps().encode())

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        try:
            content = Path(path).read_bytes()
        except OSError as error:
            raise EllipselexError(f"cannot read {path}: {error.strerror}") from error
        return cls.loads(content, name=str(path))

    @classmethod
    def loads(cls, content: str | bytes, *, name: str = "the log") -> Self:
        log: Self | None = None
        lines: Sequence[str | bytes] = content.splitlines()
        for number, line in enumerate(lines, start=1):
            try:
                if line.strip() and log:
                    log.events.append(_event_from_json(json.loads(line)))
                elif line.strip():
                    log = cls._from_header(json.loads(line))
            except (EllipselexError, AttributeError, KeyError, TypeError, ValueError) as error:
                cause = f"it lacks {error}" if isinstance(error, KeyError) else error
                raise EllipselexError(f"cannot read line {number} of {name}: {cause}") from error
        if log is None:
            raise EllipselexError(f"{name} is empty")
        return log

    @classmethod
    def _from_header(cls, header: dict[str, Any]) -> Self:
        if header.get("format") != FORMAT:
            raise EllipselexError("it is not the header of an EllipseLex log")
        if header["version"] != VERSION:
            raise EllipselexError(f"it has version {header['version']}, which needs a newer EllipseLex")
        settings = Settings.from_json(header["settings"])
        return cls(header["image_sha256"], tuple(header["shape"]), header["models"], settings)


def _event_to_json(event: Event) -> dict[str, Any]:
    if isinstance(event, Question):
        return {"event": "question", **event.to_json()}
    if isinstance(event, Answer):
        return {"event": "answer", **event._asdict()}
    return {"event": event}


def _event_from_json(fields: dict[str, Any]) -> Event:
    match fields["event"]:
        case "question":
            return Question.from_json(fields)
        case "answer":
            return checked_answer(fields["yes"], fields["confidence"])
        case "undo" | "evidence" as event:
            return event
    raise EllipselexError(f"unknown event {fields['event']!r}")
