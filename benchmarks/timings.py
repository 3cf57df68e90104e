"""Times every feature through the window, the command line and Python, on small and large inputs.

    xvfb-run -s "-screen 0 1920x1080x24" python benchmarks/timings.py RELEASE_TREE [PART...] [--before TREE]

RELEASE_TREE is a checkout of 0.3.0, as from `git worktree add`. Each row is beside that release or, for what it lacks,
beside the least that such a job must do. All trees run in this environment, which needs the research extra.
The parts are launch, window, pick, python, files, commands, store and lab. The first three need a display and an idle
machine. On a busy one, give the others `--processor-time`.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import partial
from pathlib import Path

import timings_inputs as made
from timings_clock import Clock, Timing

HERE = Path(__file__).resolve().parent
COMMAND = "-m", "ellipselex_ui"
ANSWERS = "y,n,n,y,n,y,y,n,n,y,n,y"
QUICK = "--refine", "none", "--label", "thing"  # where the models would hide what is measured
NOTICEABLE = 0.05  # seconds; a smaller loss is no gap, whatever its ratio


class Tree:
    """A checkout, whose code runs in processes of its own."""

    def __init__(self, path: Path, given: argparse.Namespace) -> None:
        self.path, self.inputs, self.is_release = path, given.inputs, path == given.release
        packages = os.pathsep.join(str(path / part) for part in ("", "devices", "simulate", "ui"))
        own = str(fresh())  # not the settings and the indexes of whoever runs this
        self._environment = os.environ | {"PYTHONPATH": packages, "ELLIPSELEX_PROFILES": own, "XDG_CACHE_HOME": own}

    def python(self, *arguments: object) -> str:
        command = [sys.executable, *map(str, arguments)]
        return subprocess.run(command, env=self._environment, capture_output=True, text=True, check=True).stdout

    def command(self, *words: object) -> Callable[[], str]:
        return partial(self.python, *COMMAND, *words)

    def calls(self, *arguments: object) -> list[Timing]:
        """What a function of timings_calls.py measures."""
        lines = self.python(HERE / "timings_calls.py", "old" if self.is_release else "new", *arguments).splitlines()
        return [Timing(*each) for each in json.loads(lines[-1])]

    def photograph(self, size: str) -> Path:
        return made.photographs(self.inputs, size) / "1.jpg"


def fresh() -> Path:
    return Path(tempfile.mkdtemp(dir=".")).resolve()


def launch(tree: Tree) -> Iterator[Timing]:
    arguments = tree.path / "benchmarks", tree.photograph("12MP").parent, fresh()
    lines = tree.python(HERE / "timings_launch.py", time.time(), *arguments).splitlines()
    yield from (Timing(feature, "12MP", seconds) for feature, seconds in json.loads(lines[-1]).items())


def window(tree: Tree) -> Iterator[Timing]:
    """Each tree's own timings_window.py knows its screens."""
    for size in "640", "50MP":
        arguments = "cup", tree.photograph(size).parent, "--label", "cup", "--out", fresh()
        lines = tree.python(tree.path / "benchmarks" / "timings_window.py", time.time(), *arguments).splitlines()
        figures = json.loads(lines[-1])
        # Alone, that wait is nearly nothing in a prepared picture, and gives no ratio.
        joining = figures["press to the next picture"] + figures.pop("from there to the models' joining")
        figures["press to the next picture, with its models"] = joining
        yield from (Timing(feature, size, seconds) for feature, seconds in sorted(figures.items()))


def pick(tree: Tree) -> list[Timing]:
    return [] if tree.is_release else tree.calls("picking", tree.inputs, "640", "12MP")


def python(tree: Tree) -> list[Timing]:
    return tree.calls("selecting", tree.inputs, "640", "12MP", "120MP")


def files(tree: Tree) -> list[Timing]:
    return tree.calls("reading", tree.inputs)


def commands(tree: Tree) -> list[Timing]:
    clock = Clock()
    clock("--help", tree.command("--help"), repeats=3)
    for clock.input in "640", "50MP-phone":
        path, out = tree.photograph(clock.input), fresh()
        select = partial(tree.command, "select", path, "--answers", ANSWERS)
        clock("select --answers", select("--out", out))
        if not tree.is_release:
            clock("select --answers --once --task cutout", select("--out", fresh(), "--once", "--task", "cutout"))
            clock.beside("select --answers")
            copy = f"import cv2; cv2.imwrite({str(out / 'copy.jpg')!r}, cv2.imread({str(path)!r}))"
            for name in "sticker", "blur":
                clock(f"use {name}", tree.command("use", name, path, "--out", out, "--to", fresh()))
                clock.beside("an OpenCV script's copy", partial(tree.python, "-c", copy))
    for count in () if tree.is_release else (2, 20, 200):
        clock.input = f"{count} sessions"
        clock("pool", tree.command("pool", made.sessions(tree.inputs, count), "--out", fresh()))
        clock.beside("importing matplotlib", partial(tree.python, "-c", "import matplotlib.pyplot"))
    return clock.timings


def store(tree: Tree) -> Iterator[Timing]:
    for images, clock in (20, Clock("1,000 objects")), (made.IMAGES, Clock("100,000 objects")):
        folder, out = made.crops(tree.inputs, made.IMAGES), fresh()
        source = made.annotations(tree.inputs, images, 50, "polygons") / "coco.json"
        yield from tree.calls("storing", clock.input, source, folder, out)
        clock("select --answers", tree.command("select", folder / "0.jpg", "--answers", ANSWERS, "--out", out, *QUICK))
        for name in "labelme", "yolo":
            clock(f"export --format {name}", tree.command("export", out, "--format", name))
        clock("export --format yolo, again", tree.command("export", out, "--format", "yolo"))
        if not tree.is_release:
            clock("export --format coco-dataset", tree.command("export", out, "--format", "coco-dataset"))
            clock.beside("export --format labelme")
        yield from clock.timings


def lab(tree: Tree) -> list[Timing]:
    clock = Clock()
    for clock.input in "640", "12MP":
        maps, data = made.label_maps(tree.inputs, clock.input), made.labelled(tree.inputs, clock.input)
        clock("fuse", tree.command("fuse", maps, "--out", fresh() / "fused.png"))
        clock("score", tree.command("score", maps / "0.png", "--truth", maps / "1.png"))
        clock("segment", tree.command("segment", tree.photograph(clock.input), "--out", fresh()))
        for name, options in {
            "evaluate": "--method otsu,graph-cut --clicks 4 --workers 1",
            "simulate": "--method guided --refine none --channel 0.1 --workers 1",
            "train random-forest": "--steps 10",
        }.items():
            clock(name, tree.command(*name.split(), data, *options.split(), "--out", fresh() / "a"))
    return clock.timings


Table = dict[tuple[str, str], Timing]  # by feature and input


def measured(part: Callable, trees: list[Tree]) -> list[Table]:
    """The trees take turns, so that a change in the machine's load falls on all. A launch is the median of three."""
    count = 4 if part is launch else 1  # the first fills the disk's cache
    rounds = [[{each[:2]: each for each in part(tree)} for tree in trees] for _ in range(count)][-3:]
    return [
        {
            key: each._replace(seconds=statistics.median(run[key].seconds for run in runs))
            for key, each in runs[0].items()
        }
        for runs in zip(*rounds, strict=True)
    ]


def compared(table: Table, release: Table) -> Table:
    """Puts the release's time beside each row that has nothing beside it."""
    return {
        key: each if each.peer or key not in release else each._replace(peer="0.3.0", peer_seconds=release[key].seconds)
        for key, each in table.items()
    }


def show(title: str, now: Table, before: Table) -> None:
    print(f"\n{title:82}{'seconds':>9}{'ratio':>8}" + f"{'before':>9}{'ratio':>8}" * bool(before) + "  to")
    for key, each in now.items():
        cells = "".join(f"{row.seconds:9.3f}{row.ratio:8.2f}" if row else " " * 17 for row in (each, before.get(key)))
        print(f"  {each.feature:62}{each.input:>18}{cells if before else cells.rstrip()}  {each.peer}", flush=True)


def worst_gaps(rows: list[Timing]) -> str:
    rows = [each for each in rows if "%" not in each.feature]
    slower = [each for each in rows if each.peer == "0.3.0" and each.seconds > each.peer_seconds + NOTICEABLE]
    worst = {each.feature: each for each in sorted(slower, key=lambda each: each.ratio)}.values()
    listed = sorted(worst, key=lambda each: -each.ratio)[:3]
    return "; ".join(f"{each.feature} ({each.input}) {each.ratio:.2f}" for each in listed) or "none"


def main() -> None:
    parts = {part.__name__: part for part in (launch, window, pick, python, files, commands, store, lab)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("release", type=lambda text: Path(text).resolve(), metavar="RELEASE_TREE")
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--before", type=lambda text: Path(text).resolve(), metavar="TREE", help="Time this one too.")
    parser.add_argument("--processor-time", action="store_true")
    parser.add_argument("--inputs", type=os.path.abspath, metavar="FOLDER", help="Keep the inputs for another run.")
    given = parser.parse_args()
    if strange := set(given.parts) - parts.keys():
        parser.error(f"there is no part {strange.pop()}")
    os.environ["TIMINGS_CLOCK"] = "processor" if given.processor_time else "wall"
    os.environ.setdefault("HF_HOME", str(Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "huggingface")))
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        given.inputs = Path(given.inputs or "inputs").absolute()
        trees = [Tree(path, given) for path in (given.release, HERE.parent, given.before) if path]
        rows, failed = {"now": [], "before": []}, False
        for name in given.parts or parts:
            try:
                release, *others = measured(parts[name], trees)
            except subprocess.CalledProcessError as error:
                print(f"\n{name} failed: {error.cmd}\n{error.stderr}")
                failed = True
                continue
            now, before, *_ = *(compared(table, release) for table in others), {}
            show(name, now, before)
            rows["now"] += now.values()
            rows["before"] += before.values()
    print("", *(f"Worst gaps to 0.3.0, {when}: {worst_gaps(each)}" for when, each in rows.items() if each), sep="\n")
    sys.exit(failed)


if __name__ == "__main__":
    main()
