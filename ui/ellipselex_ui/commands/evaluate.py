"""`ellipselex evaluate`: which segmenter suits some labelled images."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

from ellipselex.extras import require_research
from ellipselex.models.settings import DEFAULT_SAM, Models
from ellipselex_ui.commands import experiments as shared
from ellipselex_ui.commands import options
from ellipselex_ui.commands.experiments import CONDITIONS, SCORING
from ellipselex_ui.commands.groups import with_groups
from ellipselex_ui.commands.options import listed, listed_segmenters, option

if TYPE_CHECKING:
    from ellipselex_simulate.evaluation.person import Aim, Start

_PERSON = "The simulated person"


@with_groups
def evaluate(
    data: shared.Data,
    run: shared.Run,
    method: Annotated[
        list[str] | None,
        option(
            CONDITIONS,
            "M",
            "Such as otsu or u-net:weights=FILE; all is those that need no training. Left out, seven usual ones.",
        ),
    ] = None,
    protocol: Annotated[
        list[str] | None, option(CONDITIONS, "P", "algorithm-assists, user-assists or hybrid. Left out, all three.")
    ] = None,
    degrade: Annotated[
        list[str] | None,
        option(
            CONDITIONS, "D", "Repeat on worse images: noise, blur or low-light, or with a strength, as in noise:10."
        ),
    ] = None,
    start: Annotated[str, option(_PERSON, "MARKS", "The first marks: box, click or scribbles.")] = "box",
    person: Annotated[str, option(_PERSON, "AIM", "exact or imprecise.")] = "exact",
    clicks: Annotated[int, option(_PERSON, "N", "The most for one object. A box, a stroke or a dab is two.")] = 20,
    goal: Annotated[float, option(_PERSON, "IOU", "The IoU at which the person stops.")] = 0.9,
    by_hand: Annotated[bool, option(SCORING, "", "Add a brush with no algorithm, as a control.")] = True,
    log: Annotated[
        list[Path] | None,
        option(SCORING, "FILE", "Real people's timed actions, or a study's answers.csv, for interaction time."),
    ] = None,
    sam: options.Sam = DEFAULT_SAM,
    device: options.Device = None,
) -> None:
    """Compare segmenters on labelled images, with a simulated person who marks each object and corrects its mask.

    Run the same command again to go on after it was stopped.
    """
    require_research("`ellipselex evaluate`")
    import ellipselex_simulate as lab
    from ellipselex_simulate.evaluation import tables
    from ellipselex_simulate.evaluation.comparison import DEFAULT_METHODS
    from ellipselex_simulate.evaluation.protocols import PROTOCOLS

    dataset = data.dataset(run.seed)
    with shared.resumable():
        results = lab.evaluate(
            dataset,
            listed_segmenters(method) or DEFAULT_METHODS,
            protocols=listed(protocol) or PROTOCOLS,
            degradations=listed(degrade),
            start=cast("Start", start),
            person=cast("Aim", person),
            clicks=clicks,
            goal=goal,
            by_hand=by_hand,
            logs=log or (),
            models=Models(sam=sam, device=device),
            **run.arguments("evaluation"),
        )
    standings = lab.rank(results)
    printed = [
        tables.overview(tables.by_protocol(standings)),
        tables.robustness(standings),
        tables.sessions(results.interaction),
        tables.refusals(standings),
        tables.advice(standings),
    ]
    shared.finish(results, dataset, run, "segmented", printed, *tables.censoring_key(standings))
