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
from ellipselex_simulate.evaluation.judging import Judge
from ellipselex_simulate.evaluation.methods import BY_HAND, Contender, Tool
from ellipselex_simulate.evaluation.person import FIRST_ACTIONS, Aim, Marker, Start
from ellipselex_simulate.evaluation.protocols import ALGORITHM_ASSISTS, PROTOCOLS, Work
from ellipselex_simulate.evaluation.results import Attempt, Evaluation, Setting
from ellipselex_simulate.evaluation.standings import LEVELS
from ellipselex_simulate.plan import Plan, Subject, distinct_seeds, whole
from ellipselex_simulate.runner import run_plan

# Those that the paper names and that need no training, with a clustering and SAM.
USUAL_METHODS = ("otsu", "canny", "mean-shift", "region-growing", "graph-cut", "grabcut", "sam")
MAX_CLICKS = 200

_warmed_up: set[uuid.UUID] = set()  # the comparisons for which this process has loaded the methods


def evaluate(
    data: Dataset | str | PathLike[str],
    methods: Iterable[str | Contender] = USUAL_METHODS,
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
    max_side: int = 1024,
    out: str | PathLike[str] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> Evaluation:
    """Let a simulated person segment every object with each method, under each protocol.

    The method "all" stands for every one that needs no training. `degradations` such as "noise" or "blur:2" are
    tried as well as the clean images. The person's first marks are `start`, and they stop at an IoU of `goal` or
    after so many `clicks`. `by_hand` adds a brush with no algorithm, as a control. `logs` are files of real people's
    actions, from which interaction time is measured. The other options are as for `simulate`, except that what the
    models find is not kept unless `models` names a folder, since that would hide their time.
    """
    interaction = Interaction(logs)
    comparison = Comparison(
        contenders=_contenders(_several(methods)),
        protocols=tuple(dict.fromkeys(_several(protocols))),
        degradations=tuple(dict.fromkeys(map(Degradation.parse, (CLEAN, *_several(degradations))))),
        start=start,
        person=person,
        clicks=whole("clicks", clicks),
        goal=goal,
        by_hand=by_hand,
        seeds=distinct_seeds(seeds),
        max_side=whole("max_side", max_side),
        models=replace(models or Models(), required=True),
    )
    results = run_plan(comparison, data, Evaluation, out=out, workers=workers, scheduler=scheduler, progress=progress)
    results.interaction = interaction
    return results


def _several(given: Any) -> Any:
    """One name is not a list of its letters."""
    return [given] if isinstance(given, str | Contender) else given


def _contenders(methods: Iterable[str | Contender]) -> tuple[Contender, ...]:
    """A trained model goes by its segmenter's name and not by its file's path, if it is the only one of its kind."""
    untrained = [name for name in segmenter_names() if name not in segmenter_names("learned")]
    listed = [each for method in methods for each in (untrained if method == "all" else [method])]
    kinds = Counter(segmenter_name(method) for method in listed if isinstance(method, str))
    alone = {name for name in segmenter_names("learned") if kinds[name] == 1}

    def contender(method: str) -> Contender:
        name = segmenter_name(method) if isinstance(method, str) else None
        return Contender(method, name=name if name in alone else None)

    return tuple(method if isinstance(method, Contender) else contender(method) for method in listed)


@dataclass(frozen=True, kw_only=True)
class Comparison(Plan):
    """`evaluate` explains the fields."""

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
        if not (least := clicks_in(FIRST_ACTIONS[self.start])) <= self.clicks <= MAX_CLICKS:
            raise EllipselexError(f"clicks must be a whole number from {least} to {MAX_CLICKS}, not {self.clicks}")
        if not (isinstance(self.goal, Real) and LEVELS[-1] <= self.goal <= 1):
            raise EllipselexError(f"the goal must be an IoU from {LEVELS[-1]} to 1, not {self.goal!r}")
        super().__post_init__()

    def labels(self) -> list[Setting]:
        return [
            Setting(contender.name, protocol, str(degradation))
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

    def rows(self, subjects: Iterator[Subject]) -> Iterator[Attempt]:
        for _, group in itertools.groupby(subjects, key=lambda subject: subject.image):
            objects = list(group)
            self._warm_up(objects[0].scene.picture.deep)
            for seed, degradation in itertools.product(self.seeds, self.degradations):
                yield from self._attempts(objects, seed, degradation)

    def _attempts(self, objects: list[Subject], seed: int, degradation: Degradation) -> Iterator[Attempt]:
        """On one version of one image. The methods get its pixels alone: no path, no id and no mask."""
        clean = objects[0].scene
        pixels = degradation.applied(clean.image, seed, objects[0].image.id)
        deep = clean.picture.deep if degradation.kind == CLEAN else in_file_units(pixels, clean)
        tools = [(each.name, Tool(each, self._scene(pixels, deep)), protocols) for each, protocols in self._entries()]
        for subject in objects:
            person, judge = Marker(subject, self.person, seed), Judge(subject.truth, clicks=self.clicks, goal=self.goal)
            marks = person.first_marks(self.start)
            for name, tool, protocols in tools:
                work = Work(tool, person, marks)
                for protocol in protocols:
                    person.begin()
                    yield Attempt(
                        label=Setting(name, protocol, str(degradation)),
                        seed=seed,
                        **subject.columns(),
                        **judge.follow(PROTOCOLS[protocol](work)),
                        first_seconds=tool.first_seconds,
                    )

    def _entries(self) -> list[tuple[Contender, tuple[str, ...]]]:
        """Each method, and the protocols that it is tried under."""
        entries = [(contender, self.protocols) for contender in self.contenders]
        return entries + [(BY_HAND, (ALGORITHM_ASSISTS,))] * (self.by_hand and ALGORITHM_ASSISTS in self.protocols)

    def _scene(self, pixels: Image, deep: Samples | None) -> Scene:
        """`deep` is a 16-bit or float file's own values, in which a threshold's level is given."""
        return Scene(Picture(pixels.copy(), deep=deep), max_side=max(pixels.shape), models=self.models)

    def _warm_up(self, deep: Samples | None) -> None:
        """Loading a model or compiling is no part of an image's time. Here, too, a missing file stops the run."""
        if self.identity not in _warmed_up:
            pixels = Scene(generate(1).images[0].source).image
            prompt = Prompt(box=(50, 70, 130, 170), points=((90, 120),), background_points=((20, 20),))
            for contender in self.contenders:
                contender.function()(self._scene(pixels, deep), prompt if contender.prompted else Prompt())
            _warmed_up.add(self.identity)
