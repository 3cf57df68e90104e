"""Make the manual's pictures of the window, from real jobs on the bundled samples.

    python benchmarks/screenshot.py [--folder FOLDER] [--size 1366x768] [--text-size 2] [--high-contrast]

A simulated person who makes no mistakes works the switches. Their true masks are SAM's for boxes around the objects.
The screens come from the window's own painter, so no display is needed. The options are for looking at other layouts.
"""

import argparse
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pygame
from PIL import Image

import ellipselex
from ellipselex.error_model import Answer
from ellipselex.geometry import Patch
from ellipselex_devices import Spec
from ellipselex_devices.filtering import Cue
from ellipselex_devices.signals import MENU
from ellipselex_simulate import ExactPerson
from ellipselex_simulate.datasets.base import Dataset, LabelledImage, Target
from ellipselex_ui.defaults import SAMPLES
from ellipselex_ui.profiles import Display, Profile
from ellipselex_ui.simulated.user import Hand, choice_in_questions, launched, settle
from ellipselex_ui.study.copy_task import CopyTask
from ellipselex_ui.study.session_files import SessionFiles
from ellipselex_ui.window.controls import Status
from ellipselex_ui.window.painter import Painter
from ellipselex_ui.workflow.engine import Workflow
from ellipselex_ui.workflow.options import RunOptions
from ellipselex_ui.workflow.screen import Screen, Stage
from ellipselex_ui.workflow.state import State

IMAGES = Path(__file__).parents[1] / "docs" / "images"
COFFEE, ASTRONAUT = SAMPLES / "1-coffee.jpg", SAMPLES / "2-astronaut.jpg"
OBJECTS = {
    "cup": (COFFEE, ellipselex.Prompt(box=(16, 170, 308, 412), points=((145, 290), (230, 300)))),
    "spoon": (COFFEE, ellipselex.Prompt(box=(64, 322, 328, 426))),
    "astronaut": (ASTRONAUT, ellipselex.Prompt(box=(15, 20, 512, 365))),
    "shuttle": (ASTRONAUT, ellipselex.Prompt(box=(0, 355, 285, 470))),
}
ONE_SWITCH = Profile(input=Spec.parse("keyboard,scheme=scan"))
KEYS = ("Y",), ("N",)
SCANNING = Status(Cue("idle", 0.6, "1"), "Press when your answer lights up", "keyboard · scan 1.8 s", KEYS)
RESPONDING = Status(Cue("respond", 0.6), "", "lsl:classifier · look 2 s · respond 3 s · rest 1 s", KEYS)
HAND = Hand(0, at_once=False)


@cache
def truth(name: str) -> Patch:
    sample, prompt = OBJECTS[name]
    return Patch.of(ellipselex.segment(sample, "sam", prompt=prompt) > 0)


@contextmanager
def started(source: Path, options: RunOptions, profile: Profile | None = None) -> Iterator[Workflow[State]]:
    with (
        tempfile.TemporaryDirectory() as out,
        launched(source, Path(out, "Pictures"), options, profile) as (workflow, _),
    ):
        yield workflow


def at_rest(workflow: Workflow[State]) -> Screen:
    """The screen once its finished edges and its previews have come, and it has stayed the same for two seconds."""
    screen = None
    while screen != (screen := settle(workflow)):
        time.sleep(2)
    return screen


def questions(workflow: Workflow[State], person: ExactPerson) -> Iterator[Screen]:
    if workflow.stage is Stage.READY:
        HAND.choose(workflow, "Select" if not workflow.screen.picture.objects else "Another object")
    while workflow.stage is Stage.ASKING:
        yield workflow.screen
        HAND.press(workflow, choice_in_questions(workflow.screen, person.answer))


def wanting(name: str, **options: object) -> ExactPerson:
    return ExactPerson(truth(name), np.random.default_rng(0), **options)


def painted(painter: Painter, size: tuple[int, int], screen: Screen, *how: Answer | Status | None) -> Image.Image:
    painter.paint(surface := pygame.Surface(size), screen, *how)
    return Image.frombytes("RGB", size, pygame.image.tobytes(surface, "RGB"))


def cutting_out() -> Iterator[tuple[str, Screen]]:
    with started(ASTRONAUT, RunOptions(task="cutout")) as workflow:
        for screen in questions(workflow, wanting("astronaut", task="cutout")):
            if screen.question.kind == "match":
                yield "window-cutout", at_rest(workflow)
        HAND.choose(workflow, "Sticker", "Use the cut-out")
        yield "window-uses", at_rest(workflow)


def fixing() -> Iterator[tuple[str, Screen]]:
    with started(COFFEE, RunOptions(task="cutout")) as workflow:
        for _ in questions(workflow, wanting("cup", task="cutout")):
            pass
        HAND.choose(workflow, "Change it", "Fix a flaw")
        asked = list(questions(workflow, person := wanting("cup")))
    for kind in "missing", "extra", "better":  # a question whose answer is yes has a flaw to show
        of_kind = (screen for screen in asked if screen.question.kind == kind)
        yield f"window-{kind}", max(of_kind, key=lambda screen: person.answer(screen.question))


def labelling() -> Iterator[tuple[str, Screen]]:
    with started(COFFEE, RunOptions()) as workflow:
        yield "window-objects", HAND.choose(workflow, "Label everything")
    with started(COFFEE, RunOptions()) as workflow:
        asked = list(questions(workflow, wanting("spoon")))
        yield "window", next(screen for screen in asked if screen.question.kind in ("most", "any"))
        if workflow.stage is not Stage.READY:
            HAND.choose(workflow, "Save as")
        yield "window-between", workflow.screen
        yield "window-labels", HAND.choose(workflow, "Change an object", "Change its label")
        HAND.choose(workflow, "Go back", "Go back", "Another object")
        HAND.press(workflow, "no")
        yield "window-menu", HAND.choose(workflow, MENU)
        yield "window-settings", HAND.choose(workflow, "Settings")


def other_questions() -> Iterator[tuple[str, Screen]]:
    with started(COFFEE, RunOptions(), ONE_SWITCH) as workflow:
        yield "window-sweep", next(screen for screen in questions(workflow, wanting("spoon")) if screen.items)
    with started(COFFEE, RunOptions(method="ellipse-low", refine=None)) as workflow:
        person = wanting("cup", lexicon=ellipselex.Scene(COFFEE).select("ellipse-low", refine=None).lexicon)
        yield "window-order", next(screen for screen in questions(workflow, person) if screen.question.focus == 3)
    cup = Dataset("cup", (LabelledImage("coffee", COFFEE, (Target.of("1", "cup", truth("cup").mask()),)),))
    with tempfile.TemporaryDirectory() as out:
        task = Workflow(CopyTask(cup, RunOptions(refine=None), SessionFiles(Path(out)), most_answers=1))
        task.receive(Answer(True))
    yield "window-study", task.screen


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=IMAGES)
    parser.add_argument("--size", type=lambda text: tuple(map(int, text.split("x"))), default=(1200, 720))
    parser.add_argument("--text-size", type=float, default=1)
    parser.add_argument("--high-contrast", action="store_true")
    given = parser.parse_args()
    given.folder.mkdir(parents=True, exist_ok=True)
    display = Display(text_size=given.text_size, high_contrast=given.high_contrast)
    for job in cutting_out, fixing, labelling, other_questions:
        for name, screen in job():
            status = {"window-sweep": SCANNING, "window-study": RESPONDING}.get(name, Status())
            shown = replace(screen, profile=replace(screen.profile, display=display))
            painted(Painter(), given.size, shown, None, status).save(
                given.folder / f"{name}.webp", quality=80, method=6
            )


if __name__ == "__main__":
    main()
