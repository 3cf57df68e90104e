"""The record of one selection, from which it can be resumed. `log_format` describes its file."""

import json
import math
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Self, TypeAlias

import msgspec

from ellipselex import log_format
from ellipselex.arrays import Mask, Shape
from ellipselex.base_scene import BaseScene
from ellipselex.decoders.base import Effort, Task
from ellipselex.decoders.ellipse.lexicon import Lexicon
from ellipselex.decoders.registry import Method, method_name
from ellipselex.error_model import Answer, ErrorModel, checked_answer
from ellipselex.errors import EllipselexError
from ellipselex.files import shown, write_atomically
from ellipselex.geometry import Ellipse, Patch
from ellipselex.images.samples import check_size
from ellipselex.inputs import as_text, read_text
from ellipselex.questions import Question
from ellipselex.run_lengths import patch_from_rle, to_rle
from ellipselex.stages import Stage, Version

MOST_BYTES = 10**8
MOST_TAKEN_PIXELS = 5 * 10**9  # of all the masks in `taken`, each of which is held whole

# A question shown, its answer, the last answer taken back, the models joining, a cut-out kept, or a new stage.
Event: TypeAlias = Question | Answer | Literal["undo", "evidence"] | Version | Stage


@dataclass(frozen=True, eq=False, kw_only=True)
class SelectionSettings:
    """The arguments of `Scene.select` or `Scene.fix`, checked and at the working size."""

    method: Method
    refine: str | None
    errors: ErrorModel
    seed: int
    effort: Effort
    taken: tuple[Mask, ...]
    start: Mask | None
    full_start: Mask | None = None  # the mask to mend, if it was given at a larger size than the working one
    task: Task = "label"

    def to_json(self) -> dict[str, Any]:
        alphabets = self.method.alphabets if isinstance(self.method, Lexicon) else ()
        return {
            "method": method_name(self.method),
            "alphabets": [alphabet.tolist() for alphabet in alphabets],
            "refine": self.refine,
            "errors": self.errors.to_json(),
            "seed": self.seed,
            "effort": self.effort,
            "task": self.task,
            "taken": [to_rle(mask) for mask in self.taken],
            "start": None if self.start is None else to_rle(self.start),
            **({} if self.full_start is None else {"full_start": to_rle(self.full_start)}),
        }


@dataclass(eq=False)
class Log:
    """The settings, questions and answers of one selection. Get it from `Selection.log` or `Log.load`.

    Attributes:
        image_sha256: the hash of the image's file, or of an array's pixels.
        shape: the working image's (height, width). The questions are in its pixels.
        models: the names of the models that were asked for, and of any that were missing.
        settings: the arguments that the selection began with.
        events: each question, answer, undo, version and stage, in order.
        pixels_sha256: the hash of the upright pixels, which a rating or a tag does not change. None in version 1.
    """

    image_sha256: str
    shape: Shape
    models: dict[str, Any]
    settings: SelectionSettings
    events: list[Event] = field(default_factory=list)
    pixels_sha256: str | None = None

    def is_of(self, scene: BaseScene) -> bool:
        """Whether the log was made on this picture: the same file, or another with the same pixels."""
        return self.image_sha256 == scene.sha256 or self.pixels_sha256 == scene.picture.pixels_sha256

    def dumps(self) -> str:
        """The log as JSON Lines."""
        header = {
            "format": log_format.FORMAT,
            "version": log_format.VERSION,
            "image_sha256": self.image_sha256,
            "pixels_sha256": self.pixels_sha256,
            "shape": self.shape,
            "models": self.models,
            "settings": self.settings.to_json(),
        }
        return "".join(json.dumps(line) + "\n" for line in (header, *map(_event_to_json, self.events)))

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the log to a file, which is replaced whole or not at all."""
        write_atomically(Path(path), self.dumps().encode())

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Reads a saved log."""
        return cls.loads(read_text(Path(path), MOST_BYTES, "a log"), name=shown(Path(path)))

    @classmethod
    def loads(cls, content: str | bytes, *, name: str = "the log") -> Self:
        """Reads a log from the text that `dumps` gave. An error calls it `name`."""
        log: Self | None = None
        text = content if isinstance(content, str) else as_text(content, name)
        for number, line in enumerate(text.splitlines(), start=1):
            try:
                # msgspec's own parser refuses the escapes that stand for a file name's undecodable bytes.
                if line.strip() and log:
                    log.events.append(_event(msgspec.convert(json.loads(line), log_format.EventLine), log.shape))
                elif line.strip():
                    log = cls._from_header(json.loads(line))
            except (EllipselexError, msgspec.ValidationError, RecursionError, ValueError) as error:
                raise EllipselexError(f"cannot read line {number} of {name}: {error}") from error
        if log is None:
            raise EllipselexError(f"{name} is empty")
        return log

    @classmethod
    def _from_header(cls, fields: object) -> Self:
        signature = msgspec.convert(fields, log_format.Signature)
        if signature.format != log_format.FORMAT:
            raise EllipselexError("it is not the header of an EllipseLex log")
        if signature.version > log_format.VERSION:
            raise EllipselexError(f"it has version {signature.version}, which needs a newer EllipseLex")
        header = msgspec.convert(fields, log_format.Header)
        check_size(*header.shape)
        settings = _settings(header.settings, header.shape)
        return cls(header.image_sha256, header.shape, header.models, settings, [], header.pixels_sha256)


def _settings(stored: log_format.StoredSettings, shape: Shape) -> SelectionSettings:
    if len(stored.taken) * math.prod(shape) > MOST_TAKEN_PIXELS:
        limit = f"{MOST_TAKEN_PIXELS // 10**9} billion pixels"
        raise EllipselexError(f"its taken masks are too large: the limit is {limit}")
    if len(stored.alphabets) not in (0, len(Ellipse._fields)):
        raise EllipselexError("its `alphabets` are damaged")
    if full := stored.full_start:
        check_size(*full.size)
    return SelectionSettings(
        method=Lexicon(*stored.alphabets) if stored.alphabets else stored.method,
        refine=stored.refine,
        errors=stored.errors,
        seed=stored.seed,
        effort=stored.effort,
        task=stored.task,
        taken=tuple(_patch(code, shape, "taken").mask() for code in stored.taken),
        start=_patch(stored.start, shape, "start").mask() if stored.start else None,
        full_start=_patch(full, full.size, "full_start").mask() if full else None,
    )


def _event(line: log_format.EventLine, shape: Shape) -> Event:
    if isinstance(line, log_format.AnswerLine):
        return checked_answer(line.yes, line.confidence)
    if isinstance(line, log_format.VersionLine):
        return Version(_patch(line.mask, shape, "mask"), line.parent, line.inverts)
    if isinstance(line, log_format.StageLine):
        return Stage(line.action, line.start, line.errors)
    if not isinstance(line, log_format.QuestionLine):
        return "undo" if isinstance(line, log_format.UndoLine) else "evidence"
    if line.point and not (line.point[0] < shape[0] and line.point[1] < shape[1]):
        raise EllipselexError("its `point` is outside the image")
    return Question(
        line.kind,
        line.view,
        area=_patch(line.area, shape, "area") if line.area else None,
        point=line.point,
        letters=line.letters,
        focus=line.focus,
        objects=[(_patch(stored.mask, shape, "objects"), stored.label) for stored in line.objects],
        mask=_patch(line.mask, shape, "mask") if line.mask else None,
        proposed=_patch(line.proposed, shape, "proposed") if line.proposed else None,
        text=line.text,
    )


def _patch(code: log_format.StoredMask, shape: Shape, name: str) -> Patch:
    """Decodes a mask. Its size is checked first, since decoding takes as much memory as the code claims."""
    if code.size != shape:
        raise EllipselexError(f"its `{name}` is damaged")
    return patch_from_rle(msgspec.structs.asdict(code))


def _event_to_json(event: Event) -> dict[str, Any]:
    if isinstance(event, Question):
        return {"event": "question", **event.to_json()}
    if isinstance(event, Answer):
        return {"event": "answer", **event._asdict()}
    if isinstance(event, Version):
        mask = to_rle(event.patch.mask())
        return {"event": "version", "mask": mask, "parent": event.parent, "inverts": event.inverts}
    if isinstance(event, Stage):
        return {"event": "stage", "action": event.action, "start": event.start, "errors": event.errors.to_json()}
    return {"event": event}
