"""`ellipselex simulate`: experiments with simulated people."""

from typing import TYPE_CHECKING, Annotated, cast

import typer

from ellipselex.errors import EllipselexError, unknown
from ellipselex.models.settings import DEFAULT_DETECTOR, DEFAULT_SAM, Models
from ellipselex_ui.commands import experiments as shared
from ellipselex_ui.commands import options
from ellipselex_ui.commands.experiments import CONDITIONS, SCORING
from ellipselex_ui.commands.groups import with_groups
from ellipselex_ui.commands.options import listed, listed_segmenters, option, unless_none

if TYPE_CHECKING:
    from ellipselex.decoders.base import Effort


@with_groups
def simulate(
    data: shared.Data,
    run: shared.Run,
    preset: Annotated[
        str | None,
        typer.Option(metavar="poster", help="As in the EllipseLex poster: no refinement, no outline measures."),
    ] = None,
    method: Annotated[
        list[str] | None,
        option(
            CONDITIONS,
            "M",
            "guided, ellipse-low, ellipse-high, n-questions or module:factory. Left out, all but guided.",
        ),
    ] = None,
    refine: Annotated[
        list[str] | None,
        option(CONDITIONS, "R", "A prompted segmenter, or none. Left out, sam for guided and else none."),
    ] = None,
    person: Annotated[list[str] | None, option(CONDITIONS, "P", "exact (the default) or imprecise.")] = None,
    channel: Annotated[
        list[str] | None,
        option(
            CONDITIONS,
            "C",
            "The share of answers that are flipped, or a form such as asymmetric:0.2:0.02, bursts:0.1:3, "
            "fatigue:0.02:0.2 or bci-soft. Left out, 0,0.05,0.1.",
            "--channel",
            "--noise",
        ),
    ] = None,
    told: Annotated[
        list[str] | None,
        option(CONDITIONS, "T", "What the decoder knows of the errors: true (the default), a rate, nothing, carry."),
    ] = None,
    effort: Annotated[list[str] | None, option(CONDITIONS, "E", "quick (the default) or careful.")] = None,
    answers: Annotated[int | None, option(SCORING, "N", "Answers for each object. Left out, 30.")] = None,
    score_at: Annotated[str | None, option(SCORING, "N,N", "Score at these counts, not after every answer.")] = None,
    until_done: Annotated[int, option(SCORING, "N", "Go on past --answers until the method is done, up to N.")] = 0,
    run_length: Annotated[int, option(SCORING, "N", "Objects that --told carry learns through.")] = 10,
    outlines: Annotated[bool | None, option(SCORING, "", "Measure boundary F and specks (the default).")] = None,
    presses: Annotated[
        int | None, option(SCORING, "N", "The most presses to save an object. Left out, 64, or 0 with no outlines.")
    ] = None,
    sam: options.Sam = DEFAULT_SAM,
    detector: options.Detector = DEFAULT_DETECTOR,
    propose: options.Propose = None,
    device: options.Device = None,
    cache_dir: options.CacheDir = None,
) -> None:
    """Let simulated people select labelled objects over a noisy channel, and report how the methods do.

    Run the same command again to go on after it was stopped.
    """
    import ellipselex_simulate as lab
    from ellipselex.decoders.registry import DEFAULT_METHOD
    from ellipselex_simulate.simulation import poster, tables

    if preset not in (None, "poster"):
        raise unknown("preset", preset, ["poster"])
    conditions = lab.grid(
        listed(method) or ([DEFAULT_METHOD] if propose else poster.METHODS),
        refiners=[unless_none(name) for name in listed_segmenters(refine) or ["none" if preset else "auto"]],
        people=listed(person) or ["exact"],
        channels=listed(channel) or poster.NOISES,
        told=listed(told) or ["true"],
        efforts=cast("list[Effort]", listed(effort) or ["quick"]),
    )
    counts = listed([score_at or ""])
    if not all(count.isdecimal() for count in counts):
        raise EllipselexError(f"--score-at takes whole numbers such as 10,20,30, not {score_at!r}")

    dataset = data.dataset(run.seed)
    with shared.resumable():
        results = lab.simulate(
            dataset,
            conditions,
            answers=answers,
            score_at=map(int, counts),
            until_done=until_done,
            run_length=run_length,
            outlines=not preset if outlines is None else outlines,
            presses=presses,
            models=Models(
                sam=sam,
                detector=unless_none(detector),
                proposers=tuple(listed_segmenters(propose)),
                device=device,
                cache_dir=cache_dir,
            ),
            **run.arguments("simulation"),
        )
    panels = tables.panels_of(lab.summarise(results))
    printed = [tables.f1_table(panels), tables.jobs(panels), tables.differences(panels), tables.error_rates(panels)]
    bound = f'">" marks a lower bound: not all objects were saved within {results.settings.get("presses")} presses.'
    shared.finish(
        results, dataset, run, "selected", printed, *[bound] * any(line[2].startswith(">") for line in printed[1].lines)
    )
