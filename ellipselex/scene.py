"""The library's entry point: an image in which objects are selected."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from os import PathLike
from typing import get_args

import numpy as np
from numpy.typing import ArrayLike

from ellipselex.base_scene import BaseScene
from ellipselex.decoders.base import Effort, Task
from ellipselex.decoders.registry import DEFAULT_METHOD, Method, describe_method, is_built_in, method_name
from ellipselex.error_model import ErrorModel
from ellipselex.errors import EllipselexError, unknown
from ellipselex.geometry import Patch
from ellipselex.log import Log, SelectionSettings
from ellipselex.log_resizing import enlarged_log
from ellipselex.masks import as_mask
from ellipselex.models.hub import Progress
from ellipselex.panoramas import WORKING_SIDE, working_side
from ellipselex.preparation import prepare_scene, run_proposers
from ellipselex.prompt import Prompt
from ellipselex.review import extras
from ellipselex.review.examples import Examples
from ellipselex.review.label_chances import label_chances
from ellipselex.review.review import Review
from ellipselex.segmenters.registry import check_proposer, check_refiner, describe_segmenter, segmenter
from ellipselex.selection import Selection
from ellipselex.stages import Stage, Version


class Scene(BaseScene):
    """An image in which objects are selected. Its selections share all that is computed from it.

    `Scene(source, max_side=None, models=None)` takes a path or an RGB uint8 array. `BaseScene` describes the
    arguments and the attributes.
    """

    def prepare(self, *, method: Method = DEFAULT_METHOD, progress: Progress | None = None) -> bool:
        """Runs the models and the proposers now, so that selections need not wait. Any thread may call it.

        If a default model is unavailable, or the models fail on this image, it warns and sets `notice`.

        Args:
            method: the method that the selections will use.
            progress: called with (model's name, bytes done, bytes in all) during a download.

        Returns:
            Whether SAM is ready. If it is not, selections use GrabCut.
        """
        return prepare_scene(self, describe_method(method), progress)

    def propose(self) -> None:
        """Runs `models.proposers` now. It is the only part of `prepare` that a selection without SAM needs."""
        run_proposers(self)

    def select(
        self,
        method: Method = DEFAULT_METHOD,
        *,
        refine: str | None = "sam",
        error_rate: float | ErrorModel | None = None,
        seed: int = 0,
        effort: Effort = "quick",
        taken: Iterable[ArrayLike] | None = None,
        start: ArrayLike | None = None,
        wait: bool = True,
        task: Task = "label",
        examples: Examples | None = None,
    ) -> Selection:
        """Begins to select one object.

        Args:
            method: how questions are chosen: a method's name, a `Lexicon`, or a function from a `Setup` to a `Decoder`.
            refine: the prompted segmenter that turns the method's estimate into a mask, or None.
            error_rate: the share of wrong answers, or an earlier `selection.error_model`. Left out, it is learned.
            seed: the same seed and answers give the same questions.
            effort: "quick" or "careful". It changes only when the selection is `done`.
            taken: the masks of objects already selected, at the working or the full size.
            start: a mask to mend, at the working or the full size.
            wait: if False, questions begin without the models and the proposers; see `Selection.join_evidence`.
            task: "label" for any object, or "cutout" for a prominent subject that is wanted as a picture.
            examples: the person's saved objects. Regions that resemble them become likelier.

        Returns:
            The selection, at its first question.
        """
        if start is not None and not describe_method(method).can_mend:
            raise EllipselexError(f"only the guided method can mend a mask, not {method_name(method)!r}")
        settings = self._settings(method, refine, error_rate, seed, effort, taken, start, task)
        return Selection(self, settings, wait=wait, examples=_checked(examples))

    def fix(
        self,
        mask: ArrayLike,
        *,
        method: Method = DEFAULT_METHOD,
        refine: str | None = "sam",
        error_rate: float | ErrorModel | None = None,
        seed: int = 0,
        effort: Effort = "quick",
        taken: Iterable[ArrayLike] | None = None,
        wait: bool = True,
        task: Task = "label",
        examples: Examples | None = None,
    ) -> Selection:
        """Begins to fix a mask's flaws. It changes only where the person says that a proposed change is better.

        `mask` has the working or the full size. The other arguments are those of `select`. Fixing uses SAM only if
        `refine` is "sam", and `method` is for the parts that are added or subtracted later.

        Returns:
            The selection, at its first question.
        """
        settings = self._settings(method, refine, error_rate, seed, effort, taken, () if mask is None else mask, task)
        return Selection(self, settings, [Stage("fix", 0, settings.errors)], wait=wait, examples=_checked(examples))

    def review(
        self,
        labels: Iterable[str] | None = None,
        *,
        error_rate: float | ErrorModel | None = None,
        taken: Iterable[ArrayLike] | None = None,
        seed: int = 0,
        examples: Examples | None = None,
        find_more: bool = True,
        thorough: bool = False,
    ) -> Review:
        """Begins to go through the objects that the detector and the examples propose.

        Args:
            labels: the names wanted, in any letter case, or None for all that are known.
            error_rate: as for `select`.
            taken: the masks of objects already saved. Their copies and parts are skipped.
            seed: it is checked as for `select`, but a review draws nothing at random.
            examples: the person's saved objects, for labels that the detector does not know.
            find_more: if False, it does not run `find_more` first, but takes in what that has found once it ends.
            thorough: if True, it asks about less likely proposals too, which pays where selecting also takes menus.
        """
        _check_seed(seed)
        return Review(
            self,
            labels,
            error_rate=error_rate,
            taken=taken,
            examples=_checked(examples),
            find_more=find_more,
            thorough=thorough,
        )

    def resume_review(self, record: object, *, examples: Examples | None = None) -> Review:
        """Continues a review from its `record`, at the same question."""
        return Review.resumed(self, record, _checked(examples))

    def find_more(self) -> Iterator[None]:
        """Looks for more objects on tiles of the picture, and yields after each run of a model.

        Any thread may run it, and stop at any step.
        """
        if self.prepare():
            yield from extras.find_more(self)

    def label_chances(
        self, mask: ArrayLike | Patch, labels: Iterable[str] | None = None, *, examples: Examples | None = None
    ) -> dict[str, float]:
        """Each label's probability for a mask, the likeliest first. They add up to less than 1, as none may fit."""
        return label_chances(self, mask, labels, _checked(examples))

    def _settings(
        self,
        method: Method,
        refine: str | None,
        error_rate: float | ErrorModel | None,
        seed: int,
        effort: Effort,
        taken: Iterable[ArrayLike] | None,
        start: ArrayLike | None,
        task: Task,
    ) -> SelectionSettings:
        spec, name = describe_method(method), method_name(method)
        if refine is not None:
            check_refiner(refine)
            self.once(("refiner", refine), lambda: self._try_refiner(refine))
        for proposer in self.models.proposers:
            check_proposer(proposer)
            if not spec.takes_proposals:
                raise EllipselexError(f"only the guided method takes proposals, not {name!r}")
        if effort not in get_args(Effort):
            raise unknown("effort", effort, get_args(Effort))
        if task not in get_args(Task):
            raise unknown("task", task, get_args(Task))
        _check_seed(seed)
        earlier = () if taken is None else taken
        settings = SelectionSettings(
            method=method,
            refine=refine,
            errors=ErrorModel.of(error_rate),
            seed=int(seed),
            effort=effort,
            task=task,
            taken=tuple(as_mask(mask, "a taken mask", self.shape, self.full_shape) for mask in earlier),
            start=None if start is None else as_mask(start, "the mask to mend", self.shape, self.full_shape),
            full_start=None if start is None or np.shape(start) == self.shape else np.asarray(start) != 0,
        )
        if settings.start is not None and not settings.start.any():
            raise EllipselexError(f"the mask to mend is empty at the working size of {self.shape}")
        return settings

    def _try_refiner(self, refine: str) -> None:
        """Runs a refiner that has weights, so that a missing or damaged file shows before any answer is spent."""
        if "weights" in describe_segmenter(refine).options:
            segmenter(refine)(self, Prompt(box=(0, 0, *self.shape)))

    def resume(
        self, log: Log | str | PathLike[str], *, method: Method | None = None, examples: Examples | None = None
    ) -> Selection:
        """Continues a logged selection of this picture.

        Args:
            log: a `Log`, or the path of a saved one.
            method: needed only for a method of your own, since a log never causes code to be imported.
            examples: those that the selection had, which a log does not hold.

        Returns:
            The selection, at the question where it stopped. If the models had not joined by then, they stay out
            until `Selection.join_evidence`.
        """
        log = log if isinstance(log, Log) else Log.load(log)
        if not log.is_of(self):
            raise EllipselexError("the log is of another image")
        is_plain = not any(isinstance(event, Stage | Version) for event in log.events)
        if is_plain and max(log.shape) == WORKING_SIDE < min(max(self.shape), working_side(self.full_shape)):
            log = enlarged_log(log, self.shape)
        if log.shape != self.shape:
            raise EllipselexError(f"the log was made at another working size; use max_side={max(log.shape)}")
        settings = log.settings if method is None else replace(log.settings, method=method)
        if method is None and isinstance(settings.method, str) and not is_built_in(settings.method):
            raise EllipselexError(f"the log was made with {settings.method!r}; pass that as `method` to resume it")
        if settings.full_start is not None and (settings.full_start.shape != self.full_shape or settings.start is None):
            raise EllipselexError("the log's mask to mend does not fit the image")
        names = self.fallback.logged_names()
        decisive = ("sam", "detector", "proposers") if "evidence" in log.events else ("proposers",)
        if any(log.models.get(kind) != names.get(kind) for kind in decisive):
            raise EllipselexError(f"the log was made with other models; give the scene these: {log.models}")
        return Selection.replayed(self, settings, log.events, _checked(examples))


def _checked(examples: Examples | None) -> Examples | None:
    if not isinstance(examples, Examples | None):
        raise EllipselexError(f"examples must be an Examples, as from Examples.load, not {type(examples).__name__}")
    return examples


def _check_seed(seed: object) -> None:
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise EllipselexError(f"the seed must be a whole number of 0 or more, not {seed!r}")
