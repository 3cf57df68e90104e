"""The job with its answers given in advance, and no window."""

from collections.abc import Iterator, Sequence

from ellipselex.store import SavedObject
from ellipselex_ui.job.album import Album, Page


def answer_each(album: Album, answers: Sequence[bool]) -> Iterator[SavedObject]:
    """Give these answers in each picture, and save the mask that they reach.

    Saved objects are not passed as `taken`: that would change the questions, and so what the answers mean.
    """
    page: Page | None = album.first_page()
    while page:
        selection = album.plan.begin(page.scene, mending=page.mending)
        for yes in answers:
            selection.answer(yes)
        yield album.save(selection, None if page.mending else album.plan.label, replaces=page.mending)
        page = album.page_from(page.index + 1)
