"""`evaluate`: every method on every object, under each protocol and degradation."""

import itertools
import uuid
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from numbers import Real
from os import PathLike
from typing import Any, get_args

from ellipselex.arrays import Image
from ellipselex.errors import EllipselexError, unknown
from ellipselex.images.picture import Picture
from ellipselex.images.samples import Samples
from ellipselex.models.settings import Models
from ellipselex.prompt import Prompt
from ellipselex.scene import Scene
from ellipselex.segmenters.registry import segmenter_name, segmenter_names
from ellipselex_simulate.datasets.base import Dataset
from ellipselex_simulate.datasets.generated import generate
from ellipselex_simulate.evaluation.degradations import CLEAN, Degradation, in_file_units
from ellipselex_simulate.evaluation.interaction import Interaction, clicks_in
from ellipselex_simulate.evaluation.mask_scorer import MaskScorer
from ellipselex_simulate.evaluation.methods import BY_HAND, Contender, TimedSegmenter
from ellipselex_simulate.evaluation.person import FIRST_ACTIONS, Aim, MousePerson, Start
from ellipselex_simulate.evaluation.protocols import ALGORITHM_ASSISTS, PROTOCOLS, ProtocolRunner
from ellipselex_simulate.evaluation.results import Evaluation, EvaluationLabel, EvaluationRow
from ellipselex_simulate.evaluation.standings import LEVELS
from ellipselex_simulate.plan import ExperimentPlan, SceneObject, distinct_seeds, whole
from ellipselex_simulate.runner import run_plan

# Those that the paper names and that need no training, with a clustering and SAM.
DEFAULT_METHODS = ("otsu", "canny", "mean-shift", "region-growing", "graph-cut", "grabcut", "sam")
MAX_CLICKS = 200

_warmed_up: set[uuid.UUID] = set()  # the plans for which this process has loaded the methods


def evaluate(
    data: Dataset | str | PathLike[str],
    methods: Iterable[str | Contender] = DEFAULT_METHODS,
    *,
    protocols: Iterable[str] = tuple(PROTOCOLS),
    degradations: Iterable[str] = (),
    start: Start = "box",
    person: Aim = "exact",
    clicks: int = 20,
    goal: float = 0.9,
    by_hand: bool = True,
    logs: Iterable[str | PathLike[str]] = (),
    seeds: Iterable[int] = (0,),
    models: Models | None = None,
    max_side: int | None = None,
    out: str | PathLike[str] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> Evaluation:
    """Let a simulated person with a mouse segment every object with each method, under each protocol.

    Args:
        data: A `Dataset`, or a path that `load_dataset` takes.
        methods: Segmenters' names or specs, or `Contender`s. "all" stands for every one that needs no training.
        protocols: Any of "algorithm-assists", "user-assists" and "hybrid".
        degradations: Such as "noise" or "blur:2". Each is tried as well as the clean images.
        start: The person's first marks: "box", "click" or "scribbles".
        person: "exact" or "imprecise".
        clicks: The most clicks for one object. A box, a stroke and a dab each count as two.
        goal: The IoU at which the person stops, from 0.9 to 1.
        by_hand: Whether to add a brush with no algorithm, as a control.
        logs: Files of real people's timed actions, from which interaction time is measured.
        seeds: Each object is repeated with each of these seeds.
        models: Which pretrained models to use, if not the default ones. Their outputs are cached only if it names a
            folder, since a cache would hide their time.
        max_side: Images are reduced to this many pixels a side for the methods. By default `Scene` decides.
        out: A folder in which rows are saved as they come. The same call then goes on where it was stopped. A `{}` in
            the folder's name becomes a code for the experiment.
        workers: The number of processes: one per core by default, and with 0 the work stays in this process.
        scheduler: The address of a Dask cluster to run on instead.
        progress: Whether to show a progress bar.

    Returns:
        The rows, for `rank`, `recommend` and `write_report`.
    """
    interaction = Interaction(logs)
    plan = EvaluationPlan(
        contenders=as_contenders(_as_list(methods)),
        protocols=tuple(dict.fromkeys(_as_list(protocols))),
        degradations=tuple(dict.fromkeys(map(Degradation.parse, (CLEAN, *_as_list(degradations))))),
        start=start,
        person=person,
        clicks=whole("clicks", clicks, clicks_in(FIRST_ACTIONS.get(start, ())), MAX_CLICKS),
        goal=goal,
        by_hand=by_hand,
        seeds=distinct_seeds(seeds),
        max_side=None if max_side is None else whole("max_side", max_side, 1),
        models=replace(models or Models(), required=True),
    )
    results = run_plan(plan, data, Evaluation, out=out, workers=workers, scheduler=scheduler, progress=progress)
    results.interaction = interaction
    return results


def _as_list(given: Any) -> Any:
    """Wrap a single name in a list, so that it is not taken for a list of letters."""
    return [given] if isinstance(given, str | Contender) else given


def as_contenders(methods: Iterable[str | Contender]) -> tuple[Contender, ...]:
    """Make a `Contender` of each method. A trained model that is the only one of its kind is named without its path."""
    untrained = [name for name in segmenter_names() if name not in segmenter_names("learned")]
    listed = [each for method in methods for each in (untrained if method == "all" else [method])]
    kinds = Counter(segmenter_name(method) for method in listed if isinstance(method, str))
    alone = {name for name in segmenter_names("learned") if kinds[name] == 1}

    def contender(method: str) -> Contender:
        name = segmenter_name(method) if isinstance(method, str) else None
        return Contender(method, name=name if name in alone else None)

    return tuple(method if isinstance(method, Contender) else contender(method) for method in listed)


@dataclass(frozen=True, kw_only=True)
class EvaluationPlan(ExperimentPlan):
    """The plan of an evaluation. `evaluate` documents the fields."""

    contenders: tuple[Contender, ...]
    protocols: tuple[str, ...]
    degradations: tuple[Degradation, ...]
    start: Start
    person: Aim
    clicks: int
    goal: float
    by_hand: bool
    identity: uuid.UUID = field(default_factory=uuid.uuid4)

    def __post_init__(self) -> None:
        for protocol in self.protocols:
            if protocol not in PROTOCOLS:
                raise unknown("protocol", protocol, PROTOCOLS)
        if self.start not in FIRST_ACTIONS:
            raise unknown("start", self.start, FIRST_ACTIONS)
        if self.person not in get_args(Aim):
            raise unknown("person", self.person, get_args(Aim))
        if not self.contenders:
            raise EllipselexError("there is no method to compare")
        if not (isinstance(self.goal, Real) and LEVELS[-1] <= self.goal <= 1):
            raise EllipselexError(f"the goal must be an IoU from {LEVELS[-1]} to 1, not {self.goal!r}")
        super().__post_init__()

    def labels(self) -> list[EvaluationLabel]:
        return [
            EvaluationLabel(contender.name, protocol, str(degradation))
            for degradation, protocol in itertools.product(self.degradations, self.protocols)
            for contender, its_protocols in self._entries()
            if protocol in its_protocols
        ]

    def settings(self) -> dict[str, Any]:
        plain = {name: getattr(self, name) for name in ("start", "person", "clicks")}
        specs = {each.name: each.method for each in self.contenders if isinstance(each.method, str)}
        return {**plain, "methods": specs, "goal": float(self.goal), "cached": self.models.cache_dir is not None}

    def parts(self) -> Iterator[object]:
        for contender in self.contenders:
            yield from (contender.method, contender.prompted)

    def rows(self, subjects: Iterator[SceneObject]) -> Iterator[EvaluationRow]:
        for _, group in itertools.groupby(subjects, key=lambda subject: subject.image):
            objects = list(group)
            self._warm_up(objects[0].scene.picture.samples)
            for seed, degradation in itertools.product(self.seeds, self.degradations):
                yield from self._rows_on(objects, seed, degradation)

    def _rows_on(self, objects: list[SceneObject], seed: int, degradation: Degradation) -> Iterator[EvaluationRow]:
        """The rows for one image under one degradation. Methods get only its pixels: no path, id or mask."""
        clean = objects[0].scene
        pixels = degradation.applied(clean.image, seed, objects[0].image.id)
        stored = clean.picture.samples if degradation.kind == CLEAN else in_file_units(pixels, clean)
        segmenters = [
            (each.name, TimedSegmenter(each, self._scene(pixels, stored)), protocols)
            for each, protocols in self._entries()
        ]
        for subject in objects:
            person, scorer = (
                MousePerson(subject, self.person, seed),
                MaskScorer(subject.truth, clicks=self.clicks, goal=self.goal),
            )
            marks = person.first_marks(self.start)
            for name, segmenter, protocols in segmenters:
                runner = ProtocolRunner(segmenter, person, marks)
                for protocol in protocols:
                    person.begin()
                    yield EvaluationRow(
                        label=EvaluationLabel(name, protocol, str(degradation)),
                        seed=seed,
                        **subject.columns(),
                        **scorer.follow(PROTOCOLS[protocol](runner)),
                        first_seconds=segmenter.first_seconds,
                    )

    def _entries(self) -> list[tuple[Contender, tuple[str, ...]]]:
        """Each method, and the protocols that it is tried under."""
        entries = [(contender, self.protocols) for contender in self.contenders]
        return entries + [(BY_HAND, (ALGORITHM_ASSISTS,))] * (self.by_hand and ALGORITHM_ASSISTS in self.protocols)

    def _scene(self, pixels: Image, stored: Samples | None) -> Scene:
        """A fresh scene. `stored` holds a 16-bit or float file's own values, in which thresholds are given."""
        return Scene(Picture(pixels.copy(), samples=stored), max_side=max(pixels.shape), models=self.models)

    def _warm_up(self, stored: Samples | None) -> None:
        """Run each method once on another image, so that loading is not timed and a missing file stops the run."""
        if self.identity not in _warmed_up:
            pixels = Scene(generate(1).images[0].source).image
            prompt = Prompt(box=(50, 70, 130, 170), points=((90, 120),), background_points=((20, 20),))
            for contender in self.contenders:
                contender.function()(self._scene(pixels, stored), prompt if contender.prompted else Prompt())
            _warmed_up.add(self.identity)
