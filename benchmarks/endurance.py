"""The job under wrong answers, kills, random presses and long folders. All the people are simulated.

    python benchmarks/endurance.py menus|scanned-menus|kills|presses|memory|folder [COUNT]

The pictures are drawn discs and the method is the tests' small one, so that the job itself is what is measured.
The tests run each part with a small count.
"""

import gc
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "ui"))

import numpy as np
from PIL import Image
from simulated_user import Hand, Labeller, Wish, choice_for, choice_in_questions, names_on, settle
from ui_support import DISCS, METHOD, truth, write_picture

from ellipselex import Scene
from ellipselex.error_model import Answer
from ellipselex.geometry import Patch
from ellipselex.labels import COCO_LABELS
from ellipselex_devices import Decision, Spec
from ellipselex_devices.signals import ANY, MENU
from ellipselex_ui.first_start.binding import Binding
from ellipselex_ui.job import words
from ellipselex_ui.job.album import Album
from ellipselex_ui.job.machine import Job
from ellipselex_ui.job.plan import Plan
from ellipselex_ui.job.screen import CANNOT_TELL, Command, Stage
from ellipselex_ui.job.worker import Worker
from ellipselex_ui.profiles import Profile

TWO, ONE = Profile(), Profile(input=Spec.parse("keyboard,scheme=scan"))
SMALL = Plan(method=METHOD, refine=None)
_DETOURS = {Stage.READY: ["Change an object", "Settings"], Stage.LABELS: ["New label"], Stage.REVIEW: ["Save"]}


@contextmanager
def started(folder: Path, profile: Profile = TWO, plan: Plan = SMALL, out: str = "out") -> Iterator[Job]:
    with Album([folder / "pictures"], folder / out, plan, report=lambda _: None, alone=True) as album:
        job = Job(album, profile)
        settle(job)
        yield job


def write_pictures(folder: Path, count: int) -> list[str]:
    return [write_picture(folder / "pictures" / f"{number}.png", seed=number).name for number in range(count)]


def menus(folder: Path, objects: int = 1000, *, wrong: float = 0.25, profile: Profile = TWO) -> Counter:
    """A fifth of the objects have their first cut-out turned down, and a third get another label than is offered."""
    write_pictures(folder, objects // 4 + 2)
    hand, chance, counts, fresh = Hand(wrong), random.Random(0), Counter(), True
    with started(folder, profile) as job:
        while counts["objects"] < objects and job.stage is not Stage.CLOSED:
            screen, known = job.screen, set(job.album.saved)
            if fresh:
                disc, label, fresh = chance.choice(DISCS), None, False
                to_reject, relabelled, rejected_at = chance.random() < 1 / 5, chance.random() < 1 / 3, None
            liked = False
            if screen.stage in (Stage.REVIEW, Stage.LABELS, Stage.SPELLING) and screen.progress is not None:
                if to_reject and rejected_at is None:
                    rejected_at = len(screen.answers)
                liked = rejected_at != len(screen.answers) and np.array_equal(screen.picture.cutout.place.mask(), disc)
                if screen.stage is Stage.REVIEW and label is None:
                    offered = names_on(screen)[0].split("“")[1][:-1]
                    label = chance.choice([name for name in COCO_LABELS if name != offered]) if relabelled else offered
            wanted = {
                Stage.READY: ["Next picture", "Another"]
                if len(getattr(screen.picture, "objects", ())) >= 4
                else ["Select", "Another"],
                Stage.REVIEW: [f"Save as “{label}”", "Another label"] if liked else ["Improve it"],
                Stage.LABELS: [label] if liked else ["Go back"],
                Stage.KEEP_ON: ["More"],
                Stage.PAUSED: ["Go on"],
                Stage.REMOVE: ["Keep"],
                Stage.END: ["Back"],
            }
            if screen.stage is Stage.ASKING:
                meant = choice_in_questions(screen, lambda question, disc=disc: truth(question, disc))
            else:
                meant = choice_for(screen, *wanted.get(screen.stage, ["Go back", "Skip"]))
            before = {saved.id: saved.label for saved in job.sheet.objects}
            after = hand.press(job, meant)
            now = {saved.id: saved.label for saved in job.sheet.objects}
            if job.album.saved > known:
                counts["objects"], fresh = counts["objects"] + 1, True
                counts["saved against intent"] += not liked
                counts["labelled against intent"] += liked and job.sheet.objects[-1].label != label
            elif screen.answers and (after.progress is None or not after.answers):
                counts["set aside or removed against intent"] += 1
            elif after.place == screen.place and now != before:
                counts[
                    "set aside or removed against intent" if len(now) < len(before) else "labelled against intent"
                ] += 1
    counts["menu presses"] = hand.presses.total() - hand.presses[Stage.ASKING]
    return counts


def state_of(job: Job) -> list:
    """The work, and then the screen."""
    screen, store = job.screen, job.album.store
    saved = [[(each.label, each.geometry["area"]) for each in store.objects(Scene(path))] for path in job.album.paths]
    question = screen.picture.question.to_json() if screen.stage is Stage.ASKING else None
    work = [saved, screen.place, screen.answers]
    return json.loads(json.dumps([work, [screen.stage.name, screen.words.heading, screen.lit, question]]))


def obey_stdin(folder: Path, profile: Profile) -> None:
    """The process that gets killed. It acknowledges each press as the window does, by having a new screen."""
    with started(folder, profile) as job:
        print(flush=True)
        for line in sys.stdin:
            decision = Decision(line.strip(), 0, 0, control="switch")
            job.receive(job.screen.input_of(decision), decision)
            settle(job)
            print(flush=True)


def kills(folder: Path, count: int = 200) -> Counter:
    """A twin in another folder gets the same presses. A killed job must come back as the twin was, or is."""
    names, chance, hand, counts = write_pictures(folder, 3), random.Random(0), Hand(0.1), Counter()
    wishes = {name: [Wish(Patch.of(disc), chance.choice(COCO_LABELS[:3])) for disc in DISCS[:2]] for name in names}
    labeller = Labeller(wishes)
    while counts["kills"] < count:
        kind = "one" if counts["kills"] % 2 else "two"
        profile = ONE if kind == "one" else TWO
        shutil.rmtree(folder / "twin", ignore_errors=True)
        if (folder / "out").exists():
            shutil.copytree(folder / "out", folder / "twin")
        command = [sys.executable, __file__, "obey", str(folder), kind]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "ascii"}
        with subprocess.Popen(command, **pipes) as child, started(folder, profile, out="twin") as twin:
            for left in range(chance.randrange(12), -1, -1):
                assert child.stdout.readline(), "it ended by itself"
                before, decision = state_of(twin), hand.decision(twin.screen, labeller.meant(twin.screen))
                began = time.perf_counter()
                twin.receive(twin.screen.input_of(decision), decision)
                settle(twin)
                took = time.perf_counter() - began
                if twin.stage is Stage.CLOSED:
                    break
                print(decision.choice, file=child.stdin, flush=True)
                if not left:
                    time.sleep(chance.uniform(0, 1.3 * took))
            child.kill()
            after = None if twin.stage is Stage.CLOSED else state_of(twin)
        with started(folder, profile) as job:
            found = state_of(job)
        counts["kills"] += 1
        counts["before the press was kept"] += found == before != after
        counts["work lost"] += found[0] not in [state[0] for state in (before, after) if state]
        counts["another screen"] += found not in (before, after)
        if after is None:
            shutil.rmtree(folder / "out")
            labeller = Labeller(wishes)
    return counts


def presses(folder: Path, count: int = 10_000) -> Counter:
    """Every screen must take a press and be painted, and now and then an accurate person finds the way back."""
    import pygame

    from ellipselex_ui.window.painter import Painter

    write_pictures(folder, 3)
    (folder / "pictures" / "1b.png").write_text("no picture")
    chance, counts, painter, surface = random.Random(0), Counter(), Painter(), pygame.Surface((320, 220))
    keys = [Command.UNDO, Command.SAVE, Command.NEXT, Command.MENU, Command.QUIT, CANNOT_TELL, Answer(True, 0.7)]
    while counts["presses"] < count:
        with started(folder, chance.choice([ONE, TWO]), out=f"out{counts['presses'] // 1000}") as job:
            if chance.random() < 0.1:
                job.enter(Binding(job))
            while job.stage is not Stage.CLOSED and counts["presses"] < count:
                screen = job.screen
                assert screen.choices, f"{screen.stage} takes no press"
                assert not screen.notice.startswith(words.FAILED), screen.notice
                painter.paint(surface, screen)
                counts["presses"] += 1
                counts[screen.stage] += 1
                choice = chance.choice([*screen.choices, *screen.choices[:2] * (screen.stage is Stage.ASKING)])
                decision = Decision(choice, 0, 0, control=f"keyboard:{chance.choice('ab')}")
                if screen.stage is Stage.FOLDERS:  # or it would wander over the whole disk
                    Hand(0).choose(job, "Go back")
                elif screen.stage in _DETOURS and chance.random() < 0.15:  # chance alone seldom gets this deep
                    Hand(0).press(job, choice_for(screen, *_DETOURS[screen.stage]))
                elif chance.random() < 0.08:
                    job.receive(chance.choice(keys))
                else:
                    job.receive(screen.input_of(decision), decision)
                if settle(job).stage is not Stage.CLOSED and chance.random() < 0.01:
                    counts["most presses back to a question"] = max(
                        counts["most presses back to a question"], _way_back(job)
                    )
    return counts


def _way_back(job: Job) -> int:
    for made in range(60):
        screen = job.screen
        if screen.stage in (Stage.ASKING, Stage.PRACTICE):
            return made
        ways = "Go back", "Go on", "Back", "Keep", "More", "Improve", "Select", "Another", "Skip", "Start"
        if screen.choices == (ANY,):
            job.receive(screen.input_of(Decision(ANY, 0, 0, control="keyboard:a")))
            settle(job)
        else:
            Hand(0).press(job, choice_for(screen, *ways))
    raise AssertionError(f"there is no way back from {job.screen.words.heading}")


def memory(folder: Path, count: int = 200, side: int = 1000) -> Counter:
    """Through the window's worker and painter, with one object saved in each picture."""
    import psutil
    import pygame

    from ellipselex_ui.window.painter import Painter

    (folder / "pictures").mkdir()
    for number in range(count):
        Image.new("RGB", (side, side * 3 // 4), (number, 90, 160)).save(folder / "pictures" / f"{number}.jpg")
    counts, painter, surface = Counter(), Painter(), pygame.Surface((1200, 780))
    with started(folder, plan=Plan(method="ellipse-low", refine=None)) as job:
        worker = Worker(job)
        worker.start()
        for number in range(1, count + 1):
            for given in *[Answer(True)] * 4, Command.SAVE, Command.SAVE, Command.NEXT:
                turn = worker.screen.turn
                worker.give(given, turn)
                while worker.screen.turn == turn or not worker.screen.choices:
                    worker.changed.wait(0.1)
                    worker.changed.clear()
                painter.paint(surface, worker.screen)
            if number % (count // 4) == 0:
                counts[f"MB after {number}"] = round(psutil.Process().memory_info().rss / 1e6)
        counts["saved"] = len(job.album.saved)
        counts["scenes alive"] = sum(
            type(each) is Scene and each.path is not None and folder in each.path.parents for each in gc.get_objects()
        )
        worker.stop()
    return counts


def long_folder(folder: Path, count: int = 2000) -> Counter:
    """Milliseconds to open a folder and to save, beside those of a short and empty one."""
    counts, hand = Counter(), Hand(0)
    for name, pictures in ("short", 20), ("long", count):
        write_pictures(folder / name, pictures)
        began = time.perf_counter()
        with started(folder / name, plan=replace(SMALL, label="disc")) as job:
            counts[f"opening {pictures}"] = round(1000 * (time.perf_counter() - began))
            saves = []
            for _ in range(min(pictures, 400)):
                hand.choose(job, "Select an object")
                hand.press(job, "yes")
                hand.choose(job, MENU, "Show the cut-out")
                began = time.perf_counter()
                hand.choose(job, "Save it")
                saves.append(time.perf_counter() - began)
                job.receive(Command.NEXT)
                settle(job)
            for first in range(0, len(saves), 100):
                median = 1000 * float(np.median(saves[first : first + 100]))
                counts[f"saving, of {pictures}, from object {first + 1}"] = round(median, 1)
    return counts


def main() -> None:
    part, *rest = sys.argv[1:]
    if part == "obey":
        obey_stdin(Path(rest[0]), ONE if rest[1] == "one" else TWO)
        return
    os.environ["PYGAME_HIDE_SUPPORT_PROMPT"] = "1"
    parts = {"menus": menus, "kills": kills, "presses": presses, "memory": memory, "folder": long_folder}
    parts["scanned-menus"] = partial(menus, profile=ONE)
    with tempfile.TemporaryDirectory() as folder:
        counts = parts[part](Path(folder).resolve(), *map(int, rest))
    print("; ".join(f"{getattr(name, 'name', name)}: {count}" for name, count in counts.items()), flush=True)


if __name__ == "__main__":
    main()
