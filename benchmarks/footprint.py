"""Size, start-up, memory and quality beside an earlier release, in one run.

    python benchmarks/footprint.py EARLIER_TREE COCO_FOLDER [PART...] [--images N]

EARLIER_TREE is a checkout, as from `git worktree add`. Both trees run in this environment, which needs the research
extra. The parts are size, start, memory, speed and quality. `size` installs each tree afresh, `memory`
needs a display, and the peak memory needs Linux.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path

import timings_inputs

THIS_TREE = Path(__file__).resolve().parents[1]
REPEATS = 3  # after one more run, which fills the disk's cache and compiles the networks
NO_BFLOAT16 = dict.fromkeys(("OV_CPU_MAX_ISA", "ONEDNN_MAX_CPU_ISA"), "AVX2")

# Each script prints its figures as JSON, and uses only calls that both releases have.
START = """
import json, sys, time
def prepared():
    import ellipselex
    ellipselex.Scene(sys.argv[2], models=ellipselex.Models(device="cpu", required=True)).prepare()
    return time.time() - float(sys.argv[1]), time.process_time()
first, second = prepared(), prepared()
figures = {}
for clock, one, two in zip(("clock", "CPU"), first, second):
    figures[f"launch to a prepared picture, {clock} s"] = one
    figures[f"importing and loading (that, less a second picture), {clock} s"] = one - (two - one)
print(json.dumps(figures))
"""
SPEED = """
import collections, json, sys, time, numpy as np, ellipselex, ellipselex_simulate as lab
times = collections.defaultdict(list)
def timed(name, call):
    began = time.perf_counter(), time.process_time()
    call()
    times[name].append((time.perf_counter() - began[0], time.process_time() - began[1]))
for number, image in enumerate(lab.load_dataset(sys.argv[1]).sample(13, seed=1).images):
    if number == 1:
        times.clear()  # the first image loads the models
    scene = ellipselex.Scene(image.source, models=ellipselex.Models(device="cpu", required=True))
    timed("Scene.prepare()", scene.prepare)
    person = lab.ImprecisePerson(image.targets[0].patch(), np.random.default_rng(number))
    selection = scene.select()
    for flip in np.random.default_rng(number).random(30) < 0.1:
        yes = person.answer(selection.question) != flip
        timed("the next question", lambda: (selection.answer(yes), selection.question))
figures = {}
for name, pairs in times.items():
    for clock, seconds in zip(("clock", "CPU"), np.transpose(pairs)):
        figures |= {f"{name}, mean {clock} s": seconds.mean(), f"{name}, p95 {clock} s": np.percentile(seconds, 95)}
print(json.dumps(figures))
"""
QUALITY = """
import json, sys, ellipselex, ellipselex_simulate as lab
sample = lab.load_dataset(sys.argv[1]).sample(400, seed=0)
objects = sample.only((image.id, target.id) for image in sample.images[: int(sys.argv[2])] for target in image.targets)
models = ellipselex.Models(device="cpu", cache_dir=sys.argv[3])
settings = {"score_at": (10, 20, 30), "outlines": False, "models": models, "workers": 0}
[summary] = lab.summarise(lab.simulate(objects, lab.grid(["guided"], channels=[0]), **settings)).values()
figures = {f"F1 after {count} answers": summary.f1(count).value for count in (10, 20, 30)}
print(json.dumps(figures | {"objects": len(summary.rows)}))
"""

Figures = dict[str, float]


def measured(tree: Path, *arguments: object, **variables: str) -> Figures:
    """What Python prints with these arguments and a tree's packages, and its peak memory."""
    packages = os.pathsep.join(str(tree / part) for part in ("", "devices", "simulate", "ui"))
    command = [sys.executable, "-P", *map(str, arguments)]
    child = subprocess.Popen(command, env=os.environ | variables | {"PYTHONPATH": packages}, stdout=subprocess.PIPE)
    output = child.stdout.read()
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"it failed in {tree}")
    return json.loads(output.splitlines()[-1]) | {"peak memory, MB": usage.ru_maxrss * 1024 / 1e6}


def size(tree: Path, given: argparse.Namespace, scratch: Path) -> Figures:
    with tempfile.TemporaryDirectory() as folder:
        venv.create(folder, with_pip=True, symlinks=True)
        subprocess.run([Path(folder, "bin", "python"), "-m", "pip", "install", "--quiet", tree], check=True)
        files = [path.lstat() for path in Path(folder, "lib").rglob("*")]
        return {
            "a fresh default environment, MB": sum(file.st_size for file in files) / 1e6,
            "on the disk, MiB": sum(file.st_blocks for file in files) * 512 / 2**20,
            "copies of torch": len(list(Path(folder).glob("lib/*/site-packages/torch"))),
        }


def start(tree: Path, given: argparse.Namespace, scratch: Path) -> Figures:
    picture = min(timings_inputs.photographs(scratch, "640").iterdir())
    return measured(tree, "-c", START, time.time(), picture)


def memory(tree: Path, given: argparse.Namespace, scratch: Path) -> Figures:
    """The real window on two photographs of 12 megapixels: a selection, its saving, and the next picture."""

    def peak(**variables: str) -> float:
        pictures, out = timings_inputs.photographs(scratch, "12MP"), tempfile.mkdtemp(dir=scratch)
        script = tree / "benchmarks" / "timings_window.py", time.time(), "cup"
        return measured(tree, *script, pictures, "--label", "cup", "--out", out, **variables)["peak memory, MB"]

    figures = {"peak memory, MB": peak()}
    if tree == THIS_TREE:
        older = NO_BFLOAT16 | {"HF_ASSETS_CACHE": tempfile.mkdtemp(dir=scratch)}
        figures["in float32, as with only AVX2, at the very first start, MB"] = peak(**older)
        figures["in float32, at a later start, MB"] = peak(**older)
    return figures


def speed(tree: Path, given: argparse.Namespace, scratch: Path) -> Figures:
    return measured(tree, "-c", SPEED, given.coco)


def quality(tree: Path, given: argparse.Namespace, scratch: Path) -> Figures:
    empty_cache = tempfile.mkdtemp(dir=scratch)  # in the usual one, a tree could find what the other computed
    return measured(tree, "-c", QUALITY, given.coco, given.images, empty_cache)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (size, start, memory, speed, quality)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("earlier", type=lambda text: Path(text).resolve())
    parser.add_argument("coco", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--images", type=int, default=50)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in given.parts:
            # The trees take turns, so that a change in the machine's load falls on both. Medians are shown.
            repeats = REPEATS if name == "start" else 1
            trees, count = (given.earlier, THIS_TREE), repeats + (repeats > 1)
            runs = [[parts[name](tree, given, Path(scratch)) for tree in trees] for _ in range(count)][-repeats:]
            print(f"\n{name:76}{'earlier':>10}{'this':>10}{'ratio':>8}")
            for row in runs[0][1]:
                earlier, this = (statistics.median(run[side].get(row, float("nan")) for run in runs) for side in (0, 1))
                print(
                    f"  {row:74}{earlier:10.3f}{this:10.3f}{this / earlier if earlier else float('nan'):8.2f}",
                    flush=True,
                )
