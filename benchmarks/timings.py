"""Every feature, through the window, the command line and Python, on small and large inputs.

    python benchmarks/timings.py [PART...] [--inputs FOLDER] [--chooser FILE]

The parts are start, python, select, window, store, segment and lab. Times are the clock's, and memory is the peak of
all of a command's processes together. `window` needs a display, as from `xvfb-run -s "-screen 0 1920x1080x24"`, and
`choose` is timed if a trained chooser is given. `--inputs` keeps the inputs for another run.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import chdir, suppress
from pathlib import Path
from typing import NamedTuple

import psutil
import timings_inputs as made

from ellipselex.store import Store

COMMAND = "-m", "ellipselex_ui"
CALLS, WINDOW = (Path(__file__).resolve().with_name(f"timings_{name}.py") for name in ("calls", "window"))
BARE_WINDOW = "import numpy, cv2, pygame; pygame.display.set_mode((1440, 900)); pygame.display.flip()"
ANSWERS = "y,n,n,y,n,y,y,n,n,y,n,y"
QUICK = "--refine", "none", "--label", "thing"  # where the models would hide what is measured

Figures = dict[str, float]  # seconds, by what took them


class Run(NamedTuple):
    seconds: float
    peak: int  # bytes
    output: bytes

    @property
    def figures(self) -> Figures:
        return json.loads(self.output.splitlines()[-1])


def run(*arguments: object) -> Run:
    """Python with these arguments."""
    with tempfile.TemporaryFile() as output:
        began, peak, family, looks = time.perf_counter(), 0, [], 0
        child = psutil.Popen([sys.executable, *map(str, arguments)], stdout=output, stderr=subprocess.STDOUT)
        while child.poll() is None:
            with suppress(psutil.Error):
                family = family if looks % 25 else [child, *child.children(recursive=True)]  # listing them is slow
                peak = max(peak, sum(each.memory_info().rss for each in family if each.is_running()))
            looks += 1
            time.sleep(0.01)
        seconds = time.perf_counter() - began
        output.seek(0)
        if child.returncode:
            sys.exit(f"{arguments} failed:\n{output.read().decode(errors='replace')}")
        return Run(seconds, peak, output.read())


def middle(*arguments: object) -> Run:
    return statistics.median_low(run(*arguments) for _ in range(3))


def table(title: str, columns: dict[str, Run | Figures]) -> None:
    """A column for each input, and then the last one's ratio to the first."""
    cells = {
        name: {"seconds": each.seconds, "peak GB": each.peak / 1e9} if isinstance(each, Run) else each
        for name, each in columns.items()
    }
    print(f"\n{title:66}" + "".join(f"{name:>14}" for name in cells) + f"{'ratio':>8}" * (len(cells) > 1))
    for row in dict.fromkeys(row for column in cells.values() for row in column):
        values = [column.get(row) for column in cells.values()]
        ratio = f"{values[-1] / values[0]:8.2f}" if values[1:] and values[0] and values[-1] else ""
        print(f"  {row:64}" + "".join(" " * 14 if value is None else f"{value:14.3f}" for value in values) + ratio)
    sys.stdout.flush()


def inside(*arguments: object) -> Figures:
    """What a script measures of itself, and its memory."""
    done = run(*arguments)
    return done.figures | {"peak GB": done.peak / 1e9}


def fresh() -> Path:
    return Path(tempfile.mkdtemp(dir="."))


def start(given: argparse.Namespace) -> None:
    table("start", {"import torch": middle("-c", "import torch"), "--help": middle(*COMMAND, "--help")})


def python(given: argparse.Namespace) -> None:
    sizes = "640", "12MP", "50MP-phone", "50MP"
    done = run(CALLS, "selecting", *(made.photographs(given.inputs, size) / "1.jpg" for size in sizes))
    table("Python, with the models loaded", dict(zip(sizes, done.figures.values(), strict=True)))
    print(f"  peak GB of all four in turn: {done.peak / 1e9:.2f}")


def select(given: argparse.Namespace) -> None:
    paths = {size: made.photographs(given.inputs, size) / "1.jpg" for size in ("640", "12MP", "50MP")}
    runs = {size: run(*COMMAND, "select", path, "--answers", ANSWERS, "--out", fresh()) for size, path in paths.items()}
    table("select --answers", runs)


def window(given: argparse.Namespace) -> None:
    def played(*arguments: object) -> Figures:
        return inside(WINDOW, time.time(), *arguments)

    table("an empty window", {"": middle("-c", BARE_WINDOW)})
    folders = {size: made.photographs(given.inputs, size) for size in ("640", "50MP")}
    table(
        "the window",
        {size: played("cup", folder, "--label", "cup", "--out", fresh()) for size, folder in folders.items()},
    )
    images = made.crops(given.inputs, made.IMAGES)

    def annotated(count: int) -> Path:
        (store := Store(fresh())).adopt(made.annotations(given.inputs, count, 50, "polygons") / "coco.json", images)
        return store.export().parent

    outs = {"200 objects": annotated(4), "none": fresh(), "100,000": annotated(made.IMAGES)}  # 50 in each picture seen
    table(
        "the window on 2,000 pictures, with no models",
        {name: played("saves", images, "--out", out, *QUICK) for name, out in outs.items()},
    )


def store(given: argparse.Namespace) -> None:
    images, columns = made.crops(given.inputs, made.IMAGES), {}
    kinds = {"50 objects": (1, 50, "polygons"), "2,000 masks": (made.IMAGES, 1, "masks")}
    for name, kind in (kinds | {"100,000": (made.IMAGES, 50, "polygons")}).items():
        out, source = fresh(), made.annotations(given.inputs, *kind) / "coco.json"
        figures = columns[name] = inside(CALLS, "storing", source, images, out)
        one_more = run(*COMMAND, "select", images / "0.jpg", "--answers", ANSWERS, "--out", out, *QUICK)
        figures["select --answers, with no models"] = one_more.seconds
        for format in "coco-polygons", "labelme", "yolo":
            figures[f"export --format {format}"] = run(*COMMAND, "export", out, "--format", format).seconds
        figures["export --format yolo, again"] = run(*COMMAND, "export", out, "--format", "yolo").seconds
    table("an output folder", columns)


def segment(given: argparse.Namespace) -> None:
    def segmented(images: Path, method: str, *options: object) -> Run:
        return run(*COMMAND, "segment", images, "--method", method, "--out", fresh(), *options)

    weights = fresh() / "forest.safetensors"
    run(*COMMAND, "train", "random-forest", made.labelled(given.inputs, "640"), "--steps", 10, "--out", weights)
    paths = {size: made.photographs(given.inputs, size) / "1.jpg" for size in ("640", "50MP")}
    for method in "region-merging", "grabcut", f"random-forest:weights={weights}":
        boxes = {size: ("--box", made.cup_box(size)) * (method == "grabcut") for size in paths}
        runs = {size: segmented(path, method, *boxes[size]) for size, path in paths.items()}
        table(f"segment --method {method.partition(':')[0]}", runs)
    folders = {f"{count:,} images": made.crops(given.inputs, count) for count in (20, made.IMAGES)}
    table("segment --method otsu", {name: segmented(folder, "otsu") for name, folder in folders.items()})


def lab(given: argparse.Namespace) -> None:
    def each_size(title: str, arguments) -> None:
        table(title, {size: run(*COMMAND, *arguments(size, fresh())) for size in ("640", "12MP")})

    def maps(size: str) -> Path:
        return made.label_maps(given.inputs, size)

    def on_data(command: str, options: str) -> None:
        each_size(
            f"{command} {options}",
            lambda size, out: [
                *command.split(),
                made.labelled(given.inputs, size),
                *options.split(),
                "--out",
                out / "a",
            ],
        )

    each_size("fuse, five maps", lambda size, out: ["fuse", maps(size), "--out", out / "fused.png"])
    each_size("score", lambda size, _: ["score", maps(size) / "0.png", "--truth", maps(size) / "1.png"])
    on_data("evaluate", "--method otsu,graph-cut --clicks 4")
    on_data("simulate", "--method guided --refine none --channel 0.1")
    on_data("train random-forest", "--steps 10")
    if given.chooser:
        each_size(
            "choose --chooser, two images",
            lambda size, out: [
                "choose",
                made.photographs(given.inputs, size),
                "--chooser",
                given.chooser,
                "--out",
                out,
            ],
        )


def main() -> None:
    parts = {part.__name__: part for part in (start, python, select, window, store, segment, lab)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--inputs", type=os.path.abspath)
    parser.add_argument("--chooser", type=os.path.abspath)
    given = parser.parse_args()
    if strange := set(given.parts) - parts.keys():
        parser.error(f"there is no part {strange.pop()}")
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        given.inputs = Path(given.inputs or "inputs").absolute()
        os.environ["ELLIPSELEX_PROFILES"] = scratch  # not the settings of whoever runs this
        for name in given.parts or parts:
            parts[name](given)


if __name__ == "__main__":
    main()
