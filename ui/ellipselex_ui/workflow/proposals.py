"""The open picture's proposals: the search for more of them in the background, and the review that a state holds."""

import logging
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future
from contextlib import suppress
from typing import Any, TypeAlias

from ellipselex.error_model import ErrorModel
from ellipselex.errors import EllipselexError
from ellipselex.models.runtime import unloading_after_use
from ellipselex.review.extras import find_more
from ellipselex.review.review import Review
from ellipselex_ui.workflow.image_state import ImageState
from ellipselex_ui.workflow.screen import QuestionPicture

Record: TypeAlias = dict[str, Any]


class PictureProposals:
    """`wake` is called from another thread when the search has ended."""

    def __init__(self, image: ImageState, threads: Executor, wake: Callable[[], None]) -> None:
        self._image, self._threads, self._wake = image, threads, wake
        self._search: Future[None] | None = None
        self._latest: tuple[Record, Review] | None = None

    @property
    def can_search(self) -> bool:
        """Whether the models are ready to look for more objects, and have not yet begun."""
        return self._image.models.ready and not (self._search or self._image.models.pending or self._image.failed)

    @property
    def is_searching(self) -> bool:
        return bool(self._search and not self._search.done())

    def search(self) -> None:
        """Start looking for more objects. A review or a selection takes in what is found."""
        self._search = self._threads.submit(self._find_more)
        self._search.add_done_callback(self._ended)

    def _find_more(self) -> None:
        with unloading_after_use():
            for _ in find_more(self._image.scene):
                if self._image.models.abandoned:
                    return

    def _ended(self, search: Future[None]) -> None:
        if not search.cancelled() and (error := search.exception()):  # the work goes on with what was found before
            logging.getLogger(__name__).error("The search for more objects failed", exc_info=error)
        self._wake()

    def begin(self, labels: Sequence[str], errors: ErrorModel) -> Record:
        """Start a review of the objects that are not saved yet, and give its record."""
        image = self._image
        return self.keep(Review(image.scene, labels, error_rate=errors, taken=image.taken(), find_more=False))

    def keep(self, review: Review) -> Record:
        """The review's record, with its next question. The review must not change after this."""
        if not review.done:
            _ = review.question
        self._latest = review.record, review
        return self._latest[0]

    def review(self, record: Record | None) -> Review | None:
        """The review that has this record. None if there is none, or if the record is damaged."""
        if record and not (self._latest and self._latest[0] is record):
            self._latest = None
            with suppress(EllipselexError):
                self._latest = record, Review.resumed(self._image.scene, record)
        return self._latest[1] if record and self._latest else None

    def picture(self, review: Review) -> QuestionPicture:
        saved = tuple(cutout.patch for cutout in self._image.picture.objects.values())
        return QuestionPicture(review.scene, review.question, None, saved=saved)
