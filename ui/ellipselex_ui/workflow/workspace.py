"""What a run holds beside its state: files, pixels, models and the selection. Screens read it; handlers change it."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Literal, Self

import msgspec

from ellipselex.arrays import Mask
from ellipselex.error_estimates import ErrorEstimates
from ellipselex.error_model import ErrorModel
from ellipselex.review.examples import Examples
from ellipselex.selection import Selection
from ellipselex.store import SavedObject, Store
from ellipselex_ui.profiles import Profile
from ellipselex_ui.workflow import name_as_background
from ellipselex_ui.workflow.cutouts import CutoutMaker
from ellipselex_ui.workflow.examples import LearnedLabels
from ellipselex_ui.workflow.image_queue import ImageQueue, QueuedImage, absolute
from ellipselex_ui.workflow.image_state import ImageState
from ellipselex_ui.workflow.lookahead import Lookahead
from ellipselex_ui.workflow.options import RunOptions
from ellipselex_ui.workflow.output import Output
from ellipselex_ui.workflow.proposals import PictureProposals
from ellipselex_ui.workflow.screen import Cutout, CutoutPicture
from ellipselex_ui.workflow.set_aside import SetAsideObjects
from ellipselex_ui.workflow.state import RunPosition


class Workspace:
    """Use it in a `with` block, whose end brings the exports up to date.

    Args:
        sources: the pictures and folders to go through.
        out: the output folder.
        options: the rest of the command's options.
        profile: the person's settings. Left out, the usual ones.
        report: takes a line for whoever watches the terminal.
        exclusive: keep any other window out of the output folder.
    """

    image: ImageState  # set by `open`
    cutouts: CutoutMaker  # likewise
    proposals: PictureProposals

    def __init__(
        self,
        sources: Sequence[Path],
        out: Path,
        options: RunOptions,
        profile: Profile | None = None,
        *,
        report: Callable[[str], None],
        exclusive: bool = False,
    ) -> None:
        self.options, self.profile, self.report = options, profile or Profile(), report
        self.wake: Callable[[], None] = lambda: None  # called from other threads when they have news
        self.threads = ThreadPoolExecutor(3, initializer=name_as_background)  # they write none of the work
        first = absolute(sources[0]) if sources else Path.cwd()
        images_folder = first if first.is_dir() else first.parent
        self.output = Output(out, options, images_folder, lambda: self.wake(), exclusive=exclusive)
        self._learned = LearnedLabels(self.output)
        self.queue = ImageQueue(sources, options, self.output, self.threads, report)
        self.selection: Selection | None = None  # the attempt's. It is replaced by a fork for each answer or undo.
        self.upcoming: Selection | None = None  # begun in advance, while the person looks at the picture
        self.draft_is_written = False  # by the latest try
        self._lookahead: Lookahead | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.queue.stop_search()
        self.threads.shutdown(wait=False, cancel_futures=True)  # a drive may stall
        self.output.close()
        while not self.output.exporter.results.empty():  # of exports that ended after the window had closed
            if error := self.output.exporter.results.get().error:
                self.report(error)
        for outcome in self.output.finisher.outcomes():  # likewise, if the workflow ended in an error
            if outcome.error:
                self.report(outcome.error)

    @property
    def store(self) -> Store:
        return self.output.store

    @property
    def set_aside(self) -> SetAsideObjects:
        return SetAsideObjects(self.store, self.report)

    # The person

    @property
    def scanning(self) -> bool:
        return self.profile.tuning.scheme == "scan"

    @property
    def person(self) -> str:
        """Identifies the person and their device. What is learned of someone's errors holds only for those."""
        profile = self.profile
        return f"{profile.path} {profile.input.device} {profile.practice} {self.options.error_rate}"

    def first_estimates(self) -> ErrorEstimates:
        """What is known of the person's errors from their practice round alone."""
        return ErrorEstimates.from_practice(self.options.error_rate, **msgspec.structs.asdict(self.profile.practice))

    # The picture

    def open(self, queued: QueuedImage) -> None:
        last: ImageState | None = vars(self).get("image")
        if last and self.options.proposes:
            self.proposals.learn_now()
        if last:
            self.store.notice = None  # it has been on show with that picture
        self.image = ImageState(queued, self.store, self.options, lambda: self.wake())
        if last:
            last.models.abandoned = True
            self.cutouts.cancel()
        self.selection = self.upcoming = self._lookahead = None
        self.output.finisher.open_picture = queued.scene.picture.pixels_sha256
        self.proposals = PictureProposals(self.image, self._learned, self.threads, self._proposals_changed)
        self.cutouts = CutoutMaker(self.store, self.output.finisher.thread, lambda: self.wake())

    @property
    def position(self) -> RunPosition:
        return RunPosition(
            sources=tuple(map(str, self.queue.sources)),
            folder=str(self.queue.folder) if self.queue.folder else None,
            picture=str(absolute(self.image.queued.path)),
            pixels_sha256=self.image.scene.picture.pixels_sha256,
            mend=self.options.mend,
        )

    @property
    def has_next(self) -> bool:
        return self.image.index + 1 < len(self.queue.paths)

    @property
    def has_unfinished(self) -> bool:
        return bool(self.set_aside.files(self.image.scene))

    def objects_changed(self) -> None:
        self.output.exporter.refresh()
        self.image.refresh()
        self.upcoming = None

    @property
    def examples(self) -> Examples | None:
        return self._learned.examples if self.options.proposes else None

    def guesses(self, cutout: Cutout) -> dict[str, float]:
        """The models' chance of each label for an object, as far as they can judge it."""
        options = self.options
        return self.proposals.guesses(cutout.patch, self.output.labels, options.labels) if options.proposes else {}

    def _proposals_changed(self) -> None:
        self.upcoming = None  # it has not seen them
        self.wake()

    # The selection

    @property
    def current_selection(self) -> Selection:
        """The selection, for code that runs only during an attempt."""
        assert self.selection is not None
        return self.selection

    def new_selection(
        self, errors: ErrorModel, replaces: SavedObject | None = None, *, fixing: Mask | None = None
    ) -> Selection:
        image, taken = self.image, self.image.taken(but=replaces)
        examples, wait = self.examples, not image.models.pending
        return self.options.begin(image.scene, errors=errors, fixing=fixing, taken=taken, examples=examples, wait=wait)

    @property
    def part_stage(self) -> Literal["add", "subtract"] | None:
        """What becomes of the part that the questions are about. None if they are about the whole cut-out."""
        stage = self.current_selection.stage
        return stage if stage in ("add", "subtract") else None

    def keep_version(self) -> None:
        """Note the cut-out as one that the person has seen, and may want back."""
        self.selection = self.current_selection.fork()
        self.selection.keep_version()

    def take_selection(self, selection: Selection) -> None:
        """Work on a selection that does not follow from the last one by an answer."""
        if not self.image.models.pending:
            selection.join_evidence()
        self.selection, self._lookahead = selection, None

    def join_models(self) -> bool:
        """Let the selection use the models' results, and say whether that changed it."""
        self.image.models.pending, self.upcoming = False, None
        changed = bool(self.selection and self.selection.join_evidence())
        if changed and self._lookahead:
            self._lookahead.restart()
        return changed

    def ask_afresh(self) -> None:
        """Replace the selection's question by the one that it would choose now, as after the models have joined."""
        selection = self.current_selection
        selection.pose(selection.decoder.ask(selection.error_model.for_asking(len(selection.answers))))
        self._lookahead = None

    @property
    def has_question(self) -> bool:
        """Whether `lookahead` is ready."""
        return bool(self._lookahead and self._lookahead.selection is self.selection)

    @property
    def lookahead(self) -> Lookahead:
        """The selection's question, with what its answers lead to."""
        last, selection = self._lookahead, self.current_selection
        if not (last and last.selection is selection and last.sweeping == self.scanning):
            is_new_label = self.options.task == "label" and selection.stage == "select"
            saved = tuple(cutout.patch for cutout in self.image.picture.objects.values() if is_new_label)
            if selection.stage == "add" and selection.start:
                saved = (selection.start,)
            last = self._lookahead = Lookahead(selection, sweeping=self.scanning, saved=saved, last=last)
        return last

    def cut_out(self) -> CutoutPicture | None:
        """Start finishing the selection's cut-out, and give it as it is so far. None if the mask is empty."""
        self.cutouts.begin(self.current_selection)
        return self.cutout

    @property
    def cutout(self) -> CutoutPicture | None:
        """What `cut_out` began, finished if it is by now. None if the selection has changed since."""
        cutout = self.selection and self.cutouts.best(self.selection)
        return CutoutPicture(self.image.scene, cutout) if cutout else None
