"""The lines of a log as they are stored: a header, and then one event to a line. msgspec checks them by these types."""

from typing import Annotated, Any, Literal, TypeAlias

from msgspec import Meta, Struct

from ellipselex.decoders.base import Effort, Task
from ellipselex.error_model import ErrorModel
from ellipselex.questions import Kind
from ellipselex.stages import Action

FORMAT = "ellipselex-log"
VERSION = 2  # version 1 has no `pixels_sha256`, `task`, versions or stages

_Coordinate: TypeAlias = Annotated[int, Meta(gt=-(2**31), lt=2**31)]
_Index: TypeAlias = Annotated[int, Meta(ge=0, lt=2**31)]


class StoredMask(Struct):
    """COCO's run-length code."""

    size: tuple[_Index, _Index]
    counts: str | list[_Index]


class StoredObject(Struct):
    mask: StoredMask
    label: str


class StoredSettings(Struct):
    method: str
    alphabets: Annotated[list[list[float]], Meta(max_length=5)]  # those of a `Lexicon`, or none
    refine: str | None
    errors: ErrorModel
    seed: Annotated[int, Meta(ge=0)]
    effort: Effort
    taken: list[StoredMask]
    start: StoredMask | None
    full_start: StoredMask | None = None  # the mask to mend at full size, if the image was reduced
    task: Task = "label"


class Signature(Struct):
    """The part of the header that every version has."""

    format: str = ""
    version: Annotated[int, Meta(ge=1)] = 1


class Header(Struct):
    image_sha256: str  # of the file, or of an array's pixels
    shape: tuple[_Index, _Index]  # of the working image, in whose pixels all coordinates are
    models: dict[str, Any]  # `sam`, `detector`, any `proposers`, and as `missing` the defaults that could not be had
    settings: StoredSettings
    pixels_sha256: str | None = None  # of the upright pixels, so that the log outlasts a change of metadata


class _Event(Struct, tag_field="event"):
    pass


class QuestionLine(_Event, tag="question"):
    kind: Kind
    text: str
    view: tuple[_Coordinate, _Coordinate, _Coordinate, _Coordinate]
    area: StoredMask | None = None
    point: tuple[_Index, _Index] | None = None
    letters: tuple[_Index, _Index, _Index, _Index, _Index] | None = None
    focus: Literal[0, 1, 2, 3, 4] = 0
    objects: list[StoredObject] = []
    mask: StoredMask | None = None
    proposed: StoredMask | None = None


class AnswerLine(_Event, tag="answer"):
    yes: bool
    confidence: float


class UndoLine(_Event, tag="undo"):
    pass


class EvidenceLine(_Event, tag="evidence"):
    """The models joined the selection here."""


class VersionLine(_Event, tag="version"):
    mask: StoredMask
    parent: _Index | None
    inverts: bool


class StageLine(_Event, tag="stage"):
    action: Action
    start: _Index
    errors: ErrorModel


EventLine: TypeAlias = QuestionLine | AnswerLine | UndoLine | EvidenceLine | VersionLine | StageLine
