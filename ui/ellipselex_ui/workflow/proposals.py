"""What the models propose in the open picture, and the review of it that a state holds."""

import logging
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor, Future
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np

from ellipselex.error_model import ErrorModel
from ellipselex.errors import EllipselexError
from ellipselex.geometry import Patch
from ellipselex.review.candidates import found_candidates
from ellipselex.review.label_chances import labels_around
from ellipselex.review.names import is_detected, plain_name, spellings
from ellipselex.review.review import Review
from ellipselex_ui.workflow.examples import LearnedLabels
from ellipselex_ui.workflow.image_state import ImageState
from ellipselex_ui.workflow.screen import QuestionPicture

Record: TypeAlias = dict[str, Any]

_SEEN_BY_DETECTOR = 0.01  # of the picture. That the detector has missed a smaller object says little about its label.
_LIKE_THOSE_AROUND = 0.6  # the share of such missed objects that are named as others in the picture are
_UNLIKE = 0.03  # the chance under which a label is known not to fit


class PictureProposals:
    """Once the models are ready, it looks for more objects in the background, and learns from those that are saved.

    `changed` is called from another thread when either has ended.
    """

    def __init__(
        self, image: ImageState, learned: LearnedLabels, threads: Executor, changed: Callable[[], None]
    ) -> None:
        self._image, self._learned, self._threads, self._changed = image, learned, threads, changed
        self._search: Future[None] | None = None
        self._lesson: Future[None] | None = None
        self._known: tuple[str, ...] = ()  # the revisions that have been learned from
        self._latest: tuple[Record, Review] | None = None

    # Work in the background

    def next_chore(self) -> Callable[[], None] | None:
        """What starts the next piece of background work, if one is due."""
        image = self._image
        if image.models.pending or image.failed or not image.models.ready:
            return None
        if not self._search:
            return self._start_search
        return self._start_lesson if self._known != image.revisions and not _runs(self._lesson) else None

    def learn_now(self) -> None:
        """Start learning from the objects saved since the last time, as the picture is about to be closed."""
        if self._known != self._image.revisions and self._image.models.ready:
            self._start_lesson()

    @property
    def has_searched(self) -> bool:
        return not _runs(self._search) and (bool(self._search) or not self.next_chore())

    @property
    def has_learned(self) -> bool:
        """Whether all saved objects that may lead to new proposals have become examples."""
        image = self._image
        is_due = self.next_chore() or _runs(self._lesson)
        return not is_due or all(is_detected(image.scene, saved.label) for saved in image.objects)

    @property
    def is_busy(self) -> bool:
        return _runs(self._search) or _runs(self._lesson)

    def _start_search(self) -> None:
        image, examples = self._image, self._learned.examples

        def search() -> None:
            examples.prepare(image.scene, image.models.note_progress)
            for _ in image.scene.find_more():
                if image.models.abandoned:
                    return
            found_candidates(image.scene)

        self._search = self._started(search)

    def _start_lesson(self) -> None:
        image, learned = self._image, self._learned
        objects: dict[str, tuple[Patch, str] | None] = {saved.id: None for saved in image.removed}
        for saved, revision in zip(image.objects, image.revisions, strict=True):
            if revision not in self._known and (cutout := image.cutout(saved)):
                objects[saved.id] = cutout.patch, saved.label

        def lesson() -> None:
            learned.learn(image.scene, objects, image.models.note_progress)
            learned.examples.prepare(image.scene)

        self._known, self._lesson = image.revisions, self._started(lesson)

    def _started(self, work: Callable[[], None]) -> Future[None]:
        def run() -> None:
            try:
                work()
            except Exception:  # the job goes on without what it would have found
                logging.getLogger(__name__).exception("Proposing objects in %s failed", self._image.queued.path.name)
            self._image.models.download = None  # one that failed has not reached its end

        future = self._threads.submit(run)
        future.add_done_callback(lambda _: self._changed())
        return future

    # Labels

    def guesses(self, patch: Patch, in_use: Sequence[str], listed: Sequence[str]) -> dict[str, float]:
        """The chance of each label for an object, in the person's spelling. One `in_use` that does not fit has 0."""
        scene = self._image.scene
        if self._image.models.pending or not self._image.models.ready:
            return {}
        chances = scene.label_chances(patch, examples=self._learned.examples)
        is_large = np.count_nonzero(patch.pixels) >= _SEEN_BY_DETECTOR * scene.image[..., 0].size
        if not is_large:
            left = _LIKE_THOSE_AROUND * (1 - sum(chances.values()))
            chances |= {name: chances.get(name, 0) + left * share for name, share in labels_around(scene).items()}
        spelled = spellings(chances, None) | spellings(chances, [*listed, *in_use])
        guesses = {label: chances[name] for name, label in spelled.items()}
        judged = (label for label in in_use if (is_large if is_detected(scene, label) else label in guesses))
        likely = {plain_name(label) for label, chance in guesses.items() if chance >= _UNLIKE}
        return guesses | {label: 0.0 for label in judged if plain_name(label) not in likely}

    # The review

    def begin(self, labels: Iterable[str] | None, errors: ErrorModel, *, thorough: bool) -> Record:
        """Start a review of the objects that are not saved yet, and give its record."""
        scene, taken, examples = self._image.scene, self._image.taken(), self._learned.examples
        return self.keep(
            scene.review(labels, error_rate=errors, taken=taken, examples=examples, find_more=False, thorough=thorough)
        )

    def keep(self, review: Review) -> Record:
        """The review's record, with its next question. Answers must go to a fork of it from now on."""
        if not review.done:
            _ = review.question
        self._latest = review.record, review
        return self._latest[0]

    def review(self, record: Record | None) -> Review | None:
        """The review that has this record. None if there is none, or if the record is damaged."""
        if record and not (self._latest and self._latest[0] is record):
            self._latest = None
            with suppress(EllipselexError):
                self._latest = record, self._image.scene.resume_review(record, examples=self._learned.examples)
        return self._latest[1] if record and self._latest else None

    def picture(self, review: Review) -> QuestionPicture:
        saved = tuple(cutout.patch for cutout in self._image.picture.objects.values())
        return QuestionPicture(review.scene, review.question, None, saved=saved)


def _runs(future: Future[None] | None) -> bool:
    return bool(future and not future.done())
