"""Selecting under wrong answers, kills, random presses and long folders. All the people are simulated.

    python benchmarks/endurance.py menus|scanned-menus|kills|presses|memory|folder [COUNT]

The pictures are drawn discs and the method is a very small one, so that the workflow itself is what is measured.
It prints its counts as JSON. The tests run each part with a small count.
"""

import dataclasses
import gc
import json
import math
import multiprocessing
import os
import random
import shutil
import sys
import tempfile
import threading
import time
from collections import Counter
from dataclasses import replace
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from ellipselex import Scene
from ellipselex.error_model import Answer
from ellipselex.geometry import Patch
from ellipselex.labels import COCO_LABELS
from ellipselex_devices import Decision, Spec
from ellipselex_devices.signals import ANY, MENU
from ellipselex_ui.profiles import Profile
from ellipselex_ui.simulated.discs import DISCS, METHOD, truth, write_picture
from ellipselex_ui.simulated.labeller import Labeller, Wish
from ellipselex_ui.simulated.user import (
    Hand,
    choice_for,
    choice_in_questions,
    launched,
    names_on,
    settle,
)
from ellipselex_ui.workflow import words
from ellipselex_ui.workflow.engine import Workflow
from ellipselex_ui.workflow.options import RunOptions
from ellipselex_ui.workflow.screen import CANNOT_TELL, Command, Screen, Stage
from ellipselex_ui.workflow.worker import Submission, Worker
from ellipselex_ui.workflow.workspace import Workspace

TWO, ONE = Profile(), Profile(input=Spec.parse("keyboard,scheme=scan"))
SMALL = RunOptions(method=METHOD, refine=None)
# Chance alone seldom gets this deep into the menus.
_DETOURS = {
    Stage.READY: ["Change an object", "Settings", "Choose a picture", "Choose a folder", "Export", "Unfinished"],
    Stage.REVIEW: ["Save", "Another label", "Fix a flaw", "Add an object", "Everything else", "An earlier"],
    Stage.LABELS: ["New label"],
    Stage.SETTINGS: ["Practise", "Set up switches", "Go back"],
}


def started(folder: Path, profile: Profile = TWO, options: RunOptions = SMALL, out: str = "out", **more: bool):
    return launched(folder / "pictures", folder / out, options, profile, **more)


def write_pictures(folder: Path, count: int) -> list[str]:
    return [write_picture(folder / "pictures" / f"{number}.png", seed=number).name for number in range(count)]


def menus(folder: Path, objects: int = 1000, *, wrong: float = 0.25, profile: Profile = TWO) -> Counter:
    """A fifth of the objects have their first cut-out turned down, and a third get another label than is offered."""
    write_pictures(folder, objects // 4 + 2)
    hand, chance, counts, fresh = Hand(wrong), random.Random(0), Counter(), True
    with started(folder, profile) as (workflow, workspace):
        while counts["objects"] < objects and workflow.stage is not Stage.CLOSED:
            screen, known = workflow.screen, set(workspace.output.saved)
            if fresh:
                disc, label, fresh = chance.choice(DISCS), None, False
                to_reject, relabelled, rejected_at = chance.random() < 1 / 5, chance.random() < 1 / 3, None
            liked = False
            if screen.stage in (Stage.REVIEW, Stage.LABELS, Stage.SPELLING) and screen.progress is not None:
                if to_reject and rejected_at is None:
                    rejected_at = len(screen.answers)
                liked = rejected_at != len(screen.answers) and np.array_equal(screen.picture.cutout.patch.mask(), disc)
                if screen.stage is Stage.REVIEW and label is None:
                    offered = names_on(screen)[0].split("“")[1][:-1]
                    label = chance.choice([name for name in COCO_LABELS if name != offered]) if relabelled else offered
            wanted = {
                Stage.READY: ["Next picture", "Another"]
                if len(getattr(screen.picture, "objects", ())) >= 4
                else ["Select", "Another"],
                Stage.REVIEW: [f"Save as “{label}”", "Another label"] if liked else ["More questions", "Fix a flaw"],
                Stage.LABELS: [label] if liked else ["Go back"],
                Stage.KEEP_ON: ["More"],
                Stage.PAUSED: ["Go on"],
                Stage.REMOVE: ["Keep"],
                Stage.END: ["Back"],
            }
            is_astray = workflow.state.attempt and workspace.selection.stage != "select"  # in fixing or combining
            if is_astray and screen.stage is Stage.ASKING:
                meant = MENU
            elif is_astray and screen.stage is Stage.MENU:
                meant = choice_for(screen, "Select it afresh", "Cancel this part")
            elif screen.stage is Stage.ASKING:
                meant = choice_in_questions(screen, lambda question, disc=disc: truth(question, disc))
            else:
                meant = choice_for(screen, *wanted.get(screen.stage, ["Go back", "Go on", "Keep the latest", "Skip"]))
            before = {saved.id: saved.label for saved in workspace.image.objects}
            after = hand.press(workflow, meant)
            now = {saved.id: saved.label for saved in workspace.image.objects}
            if workspace.output.saved > known:
                counts["objects"], fresh = counts["objects"] + 1, True
                counts["saved against intent"] += not liked
                counts["labelled against intent"] += liked and workspace.image.objects[-1].label != label
            elif screen.answers and not is_astray and _is_dropped(workflow, workspace, after):
                counts["set aside or removed against intent"] += 1
            elif after.caption == screen.caption and now != before:
                counts[
                    "set aside or removed against intent" if len(now) < len(before) else "labelled against intent"
                ] += 1
    counts["menu presses"] = hand.presses.total() - hand.presses[Stage.ASKING]
    return counts


def _is_dropped(workflow: Workflow, workspace: Workspace, after: Screen) -> bool:
    """Whether an object that had answers was left or begun again. Fixing and combining keep it."""
    return not workflow.state.attempt or (not after.answers and workspace.selection.stage == "select")


def wander(screen: Screen, chance: random.Random, aim: int) -> Decision:
    """A random press, which often heads for a rare screen. `aim` says for which, and should hold for some presses."""
    detours = [name for name in _DETOURS.get(screen.stage, ()) if any(n.startswith(name) for n in names_on(screen))]
    if screen.stage is Stage.FOLDERS:  # or it would wander over the whole disk
        choice = choice_for(screen, "Go back")
    elif detours and chance.random() < 0.85:
        choice = choice_for(screen, detours[aim % len(detours)])
    else:
        choice = chance.choice([*screen.choices, *screen.choices[:2] * (screen.stage is Stage.ASKING)])
    return Decision(choice, 0, 0, control=f"keyboard:{chance.choice('ab')}", delay=1)


def give(workflow: Workflow, decision: Decision) -> None:
    workflow.receive(workflow.screen.input_of(decision), decision)
    settle(workflow)


def seen(workflow: Workflow, workspace: Workspace) -> tuple[list, list]:
    """The work that has been done, and all that the screen says."""
    screen, scenes = workflow.screen, [Scene(path) for path in workspace.queue.paths]
    saved = [[(each.label, each.mask().sum()) for each in workspace.store.objects(scene)] for scene in scenes]
    work = [saved, [len(workspace.set_aside.files(scene)) for scene in scenes], screen.caption, screen.answers]
    question = screen.question and screen.question.to_json()
    said = screen.words._replace(hint="") if screen.stage is Stage.END else screen.words  # it counts this run's saves
    settings = replace(screen.profile, input=None), screen.profile.tuning
    scanned = [(item.name, item.tiles) for item in screen.items]
    return work, [screen.stage, said, names_on(screen), screen.lit, scanned, question, settings]


def _started_with_profile(folder: Path):
    os.environ["ELLIPSELEX_PROFILES"] = str(folder / "written")
    profile = Profile.named("simulated")
    options = dataclasses.replace(SMALL, task=profile.work.task, effort=profile.work.effort)  # as `select` starts
    return started(folder, profile, options, out="written/out")


def _obey(folder: Path, parent: Connection) -> None:
    """The process that gets killed. It acknowledges each press as the window does, by having a new screen."""
    with _started_with_profile(folder) as (workflow, _):
        while True:
            parent.send("ready")
            give(workflow, parent.recv())


def _kill_during_last(folder: Path, decisions: list[Decision], delay: float) -> None:
    """Give a new process these presses, and kill it `delay` seconds after the last. Forking spares it the imports."""
    for thread in threading.enumerate()[1:]:  # a fork must not copy a lock that one of them holds
        thread.join()
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    pipe, childs_end = context.Pipe()
    child = context.Process(target=_obey, args=(folder, childs_end))
    child.start()
    childs_end.close()
    for decision in decisions:
        pipe.recv()
        pipe.send(decision)
    time.sleep(delay)
    child.kill()
    child.join()
    assert child.exitcode < 0, "it ended by itself"


def kills(folder: Path, count: int = 200) -> Counter:
    """Some presses are rehearsed, and then repeated in a process that is killed at a random moment of the last.

    It must come back as the rehearsal was just before that press, or just after. Four people take turns: one who
    labels pictures and one who presses at random, each with two switches and with one.
    """
    cv2.setNumThreads(0)
    chance, hand, counts, labellers = random.Random(0), Hand(0.1), Counter(), {}
    while counts["kills"] < count:
        person = counts["kills"] % 4
        own = folder / str(person)
        written, backup = own / "written", own / "backup"
        if not written.exists():
            wishes = [Wish(Patch.of(disc), chance.choice(COCO_LABELS[:3])) for disc in DISCS[:2]]
            wanted = {name: [wish._replace() for wish in wishes] for name in write_pictures(own, 3)}
            labellers[person] = Labeller(wanted) if person < 2 else None
            written.mkdir()
            (written / "simulated.toml").write_text(f"[input]\nscheme = {('two', 'scan')[person % 2]!r}", "utf-8")
        shutil.copytree(written, backup)
        decisions, labeller, aim = [], labellers[person], counts["kills"] // 16
        with _started_with_profile(own) as (workflow, workspace):
            for left in range(chance.randrange(8), -1, -1):
                screen, before = workflow.screen, None if left else seen(workflow, workspace)
                decisions.append(
                    hand.decision(screen, labeller.meant(screen)) if labeller else wander(screen, chance, aim)
                )
                began = time.perf_counter()
                give(workflow, decisions[-1])
                took = time.perf_counter() - began
                if workflow.stage is Stage.CLOSED:
                    break
            after = None if workflow.stage is Stage.CLOSED else seen(workflow, workspace)
        shutil.rmtree(written)
        if after is None:  # this person has finished, and starts again
            shutil.rmtree(backup)
            continue
        backup.rename(written)
        _kill_during_last(own, decisions, chance.uniform(0, 1.5 * took))
        with _started_with_profile(own) as (workflow, workspace):
            found = seen(workflow, workspace)
        counts["kills"] += 1
        counts["before the press was kept"] += found == before != after
        counts["work lost"] += found[0] not in (before[0], after[0])
        counts["another screen"] += found not in (before, after)
        counts[found[1][0]] += 1
        if found not in (before, after):
            print(f"before: {before}\nafter: {after}\nfound: {found}", file=sys.stderr)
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
        profile, out = chance.choice([ONE, TWO]), f"out{counts['presses'] // 1000}"
        with started(folder, profile, out=out, first_start=chance.random() < 0.1) as (workflow, _):
            while workflow.stage is not Stage.CLOSED and counts["presses"] < count:
                screen = workflow.screen
                assert screen.choices, f"{screen.stage} takes no press"
                assert not screen.notice.startswith(words.FAILED), screen.notice
                painter.paint(surface, screen)
                counts["presses"] += 1
                counts[screen.stage] += 1
                if chance.random() < 0.08:
                    workflow.receive(chance.choice(keys))
                else:
                    give(workflow, wander(screen, chance, counts["presses"] // 20))
                if settle(workflow).stage is not Stage.CLOSED and chance.random() < 0.01:
                    most = "most presses back to a question"
                    counts[most] = max(counts[most], _way_back(workflow))
    return counts


def _way_back(workflow: Workflow) -> int:
    for made in range(60):
        screen = workflow.screen
        if screen.stage in (Stage.ASKING, Stage.PRACTICE):
            return made
        ways = "Go back", "Go on", "Back", "Keep", "More", "Fix", "Select", "Another", "Skip", "Start", "Label"
        if screen.choices == (ANY,):
            give(workflow, Decision(ANY, 0, 0, control="keyboard:a"))
        else:
            Hand(0).press(workflow, choice_for(screen, *ways))
    raise AssertionError(f"there is no way back from {workflow.screen.words.heading}")


def memory(folder: Path, count: int = 200, side: int = 1000) -> Counter:
    """Through the window's worker and painter, with one object saved in each picture."""
    import psutil
    import pygame

    from ellipselex_ui.window.painter import Painter

    (folder / "pictures").mkdir()
    for number in range(count):
        Image.new("RGB", (side, side * 3 // 4), (number, 90, 160)).save(folder / "pictures" / f"{number}.jpg")
    counts, painter, surface = Counter(), Painter(), pygame.Surface((1200, 780))
    with started(folder, options=RunOptions(method="ellipse-low", refine=None)) as (workflow, workspace):
        worker = Worker(workflow)
        worker.start()
        for number in range(1, count + 1):
            for given in *[Answer(True)] * 4, Command.SAVE, Command.SAVE, Command.NEXT:
                turn = worker.screen.turn
                worker.submit(Submission(given, turn, -math.inf, 0, 0))
                while worker.screen.turn == turn or not worker.screen.choices:
                    worker.changed.wait(0.1)
                    worker.changed.clear()
                painter.paint(surface, worker.screen)
            if number % (count // 4) == 0:
                counts[f"MB after {number}"] = round(psutil.Process().memory_info().rss / 1e6)
        workspace.output.finisher.wait()
        gc.collect()
        counts["saved"] = len(workspace.output.saved)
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
        with started(folder / name, options=replace(SMALL, label="disc")) as (workflow, _):
            counts[f"opening {pictures}"] = round(1000 * (time.perf_counter() - began))
            saves = []
            for _picture in range(min(pictures, 400)):
                hand.choose(workflow, "Select an object")
                hand.press(workflow, "yes")
                hand.choose(workflow, MENU, "Show the cut-out")
                began = time.perf_counter()
                hand.choose(workflow, "Save it")
                saves.append(time.perf_counter() - began)
                workflow.receive(Command.NEXT)
                settle(workflow)
            for first in range(0, len(saves), 100):
                median = 1000 * float(np.median(saves[first : first + 100]))
                counts[f"saving, of {pictures}, from object {first + 1}"] = round(median, 1)
    return counts


def main() -> None:
    part, *rest = sys.argv[1:]
    os.environ["PYGAME_HIDE_SUPPORT_PROMPT"] = "1"
    parts = {"menus": menus, "kills": kills, "presses": presses, "memory": memory, "folder": long_folder}
    parts["scanned-menus"] = partial(menus, profile=ONE)
    with tempfile.TemporaryDirectory() as folder:
        counts = parts[part](Path(folder).resolve(), *map(int, rest))
    print(json.dumps({getattr(name, "name", name): count for name, count in counts.items()}), flush=True)


if __name__ == "__main__":
    main()
