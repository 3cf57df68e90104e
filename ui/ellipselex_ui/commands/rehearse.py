"""`ellipselex rehearse`: a fake classifier, for trying a study's set-up with nobody connected."""

from typing import Annotated

import typer

from ellipselex_ui.console import say


def rehearse(
    to: Annotated[
        str, typer.Option("--input", metavar="SPEC", help="The study's --input: lsl:NAME or udp:PORT.")
    ] = "lsl:classifier",
    markers: Annotated[str, typer.Option(metavar="NAME", help="The study's --markers.")] = "ellipselex",
    accuracy: Annotated[float, typer.Option(metavar="P", help="The chance that an answer is as intended.")] = 0.85,
    miss: Annotated[float, typer.Option(metavar="P", help="The chance that a trial gets no answer.")] = 0.0,
    delay: Annotated[float, typer.Option(metavar="S", help="Seconds into the respond period to answer.")] = 0.5,
    seed: Annotated[int, typer.Option(metavar="N", help="Fixes the errors and the misses.")] = 0,
) -> None:
    """Play the classifier in a study: read its markers, and send scores for the intended answers.

    Start it before or after `study`. It ends when the study does.
    """
    from ellipselex_devices import fake_classifier
    from ellipselex_devices.spec import Spec

    classifier = fake_classifier.FakeClassifier(accuracy=accuracy, miss=miss, delay=delay, seed=seed)
    fake_classifier.rehearse(classifier, markers, Spec.parse(to), say)
    say(", ".join(f"{classifier.counts[each]} {each}" for each in ("right", "wrong", "missed")))
