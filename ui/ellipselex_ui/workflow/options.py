"""The options of a run. Settings can change its task, effort and labels."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from ellipselex.arrays import Mask
from ellipselex.coco.documents import DEFAULT_LABEL
from ellipselex.decoders.base import Effort, Task
from ellipselex.decoders.registry import DEFAULT_METHOD, Method, describe_method, method_name
from ellipselex.error_model import ErrorModel
from ellipselex.errors import EllipselexError, unknown
from ellipselex.labels import read_labels
from ellipselex.log import Log
from ellipselex.models.settings import Models
from ellipselex.review.examples import Examples
from ellipselex.scene import Scene
from ellipselex.selection import Selection
from ellipselex.store import SavedObject
from ellipselex.store.layout import EXPORTS
from ellipselex.user_modules import make_importable
from ellipselex.uses.names import parsed


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    method: Method = DEFAULT_METHOD
    refine: str | None = "sam"
    error_rate: float | ErrorModel | None = None
    task: Task = "label"
    effort: Effort = "quick"
    seed: int = 0
    label: str | None = None  # of new objects; with `labels`, only the first to be offered
    labels: tuple[str, ...] = ()  # to choose from; left out, COCO's
    labels_file: str = ""  # that they came from
    annotations: Path | None = None  # a COCO file to go on with
    exports: tuple[str, ...] = ()  # formats beside COCO, made at the end
    use: str | None = None  # what is done with each cut-out, in the place of asking
    mend: int | None = None  # the number of the saved object to reopen in each picture, or 0 for its latest
    models: Models = field(default_factory=Models)

    def __post_init__(self) -> None:
        make_importable(self.method, Path.cwd())
        # The store would refuse these only once the work was done.
        if self.label is not None and not self.label.strip():
            raise EllipselexError("the label must not be blank")
        if strange := [name for name in self.exports if name not in EXPORTS]:
            raise unknown("format", strange[0], EXPORTS)
        if self.use is not None:
            parsed(self.use)

    @property
    def uses_models(self) -> bool:
        return self.refine == "sam"

    @property
    def fixed_label(self) -> str | None:
        """The label that every new object gets without asking, if there is one."""
        if self.task == "cutout":
            return self.label or DEFAULT_LABEL
        return None if self.labels else self.label

    @property
    def proposes(self) -> bool:
        """Whether the models can propose a picture's objects, and name them."""
        return self.task == "label" and self.uses_models and describe_method(self.method).uses_detector

    @property
    def labels_all_at_first(self) -> bool:
        """Whether "Label everything" is the first choice of someone who has not yet shown what they prefer."""
        return self.proposes and bool(self.models.detector) and not self.fixed_label

    def with_labels(self, file: str) -> Self:
        """With the labels that a file lists, or with COCO's if `file` is empty."""
        return replace(self, labels=tuple(read_labels(Path(file).expanduser())) if file else (), labels_file=file)

    def matches(self, log: Log) -> bool:
        """Whether a log was made with this run's method and refiner."""
        return (method_name(log.settings.method), log.settings.refine) == (method_name(self.method), self.refine)

    def resume(self, scene: Scene, log: Log, examples: Examples | None = None) -> Selection:
        """Go on with a logged selection, for this run's task."""
        method, log = (
            self.method if self.matches(log) else None,
            replace(log, settings=replace(log.settings, task=self.task)),
        )
        return scene.resume(log, method=method, examples=examples)

    def begin(
        self,
        scene: Scene,
        *,
        errors: ErrorModel | None = None,
        mending: SavedObject | None = None,
        fixing: Mask | None = None,
        taken: Iterable[Mask] = (),
        examples: Examples | None = None,
        wait: bool = True,
    ) -> Selection:
        """Start a selection. `errors` is what has been learned of the person, and replaces `error_rate`.

        `mending` is an object to improve by the usual questions, and `fixing` a mask whose flaws are to be found.
        """
        options: dict[str, Any] = {
            "method": self.method,
            "refine": self.refine,
            "error_rate": errors or self.error_rate,
            "seed": self.seed,
            "effort": self.effort,
            "taken": taken,
            "examples": examples,
            "wait": wait,
            "task": self.task,
        }
        if fixing is not None:
            return scene.fix(fixing, **options)
        return scene.select(start=mending.mask() if mending else None, **options)
