"""Times an output folder of 100,000 objects, beside another checkout of EllipseLex in the same run.

    python benchmarks/store.py [--beside CHECKOUT...] [--inputs FOLDER] [--images 2000] [--processor-time]

Each checkout works in processes of its own, and they take turns. The ratio is to the last.
On a busy machine, `--processor-time` is steadier than the clock. `--inputs` keeps the inputs for another run.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parents[1]
ANSWERS = "y,n,n,y,n,y,y,n,n,y,n,y"
ROUNDS = 3


def clock() -> float:
    if "--processor-time" in sys.argv:
        return time.process_time() + os.times().children_user + os.times().children_system
    return time.perf_counter()


def timed(action, repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        began = clock()
        action()
        times.append(clock() - began)
    return statistics.median(times)


def measure(source: str, images: str, out: str) -> dict[str, float]:
    from ellipselex import Scene
    from ellipselex.store import Store

    def command(*words: object) -> None:
        subprocess.run([sys.executable, "-m", "ellipselex_ui", *map(str, words)], check=True, capture_output=True)

    scene = Scene(Path(images, "0.jpg"))
    selection = scene.select("ellipse-low", refine=None)
    figures = {"adopt": timed(lambda: Store(out).adopt(source, images)), "first export": timed(Store(out).export)}
    store, quick = Store(out), ("--refine", "none", "--label", "thing")
    return figures | {
        "objects": timed(lambda: store.objects(scene), 15),
        "labels": timed(store.labels, 15),
        "save": timed(lambda: store.save(selection), 15),
        "open and save": timed(lambda: Store(out).save(selection), 15),
        "export after saves": timed(store.export),
        "relabel and export": timed(lambda: (store.relabel(store.objects(scene)[0], "other"), store.export())),
        "select --answers": timed(lambda: command("select", scene.path, "--answers", ANSWERS, "--out", out, *quick)),
        "export --format labelme": timed(lambda: command("export", out, "--format", "labelme")),
        "export --format yolo": timed(lambda: command("export", out, "--format", "yolo")),
        "export --format yolo, again": timed(lambda: command("export", out, "--format", "yolo")),
    }


def in_checkout(checkout: Path, source: Path, images: Path) -> dict[str, float]:
    paths = os.pathsep.join(str(checkout / folder) for folder in ("", "devices", "simulate", "ui"))
    with tempfile.TemporaryDirectory() as scratch:
        environment = os.environ | {"PYTHONPATH": paths, "XDG_CACHE_HOME": scratch, "ELLIPSELEX_PROFILES": scratch}
        command = [sys.executable, __file__, *sys.argv[1:], "--measure", source, images, Path(scratch, "out")]
        return json.loads(subprocess.check_output(command, env=environment, cwd=scratch).splitlines()[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--beside", type=Path, nargs="+", default=[])
    parser.add_argument("--processor-time", action="store_true")
    parser.add_argument("--inputs", type=Path)
    parser.add_argument("--images", type=int, default=2000, help="each has 50 objects")
    parser.add_argument("--rounds", type=int, default=ROUNDS)
    parser.add_argument("--measure", nargs=3, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.measure:
        print(json.dumps(measure(*given.measure)))
        return
    import timings_inputs as made

    checkouts = [HERE, *(each.resolve() for each in given.beside)]
    with tempfile.TemporaryDirectory() as scratch:
        inputs = (given.inputs or Path(scratch)).resolve()
        images, source = made.crops(inputs, given.images), made.annotations(inputs, given.images, 50, "polygons")
        rounds = [[in_checkout(each, source / "coco.json", images) for each in checkouts] for _ in range(given.rounds)]
    print(f"{'median seconds':30}" + "".join(f"{each.name:>12}" for each in checkouts) + f"{'ratio':>8}")
    for name in rounds[0][0]:
        times = [statistics.median(each[name] for each in figures) for figures in zip(*rounds, strict=True)]
        print(f"{name:30}" + "".join(f"{each:12.4f}" for each in times) + f"{times[0] / times[-1]:8.2f}")


if __name__ == "__main__":
    main()
