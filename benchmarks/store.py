"""A large output folder beside a small one: python benchmarks/store.py [adopted|saved|draft]... [--quick]

The images (640 x 480) and their outlines (24 points each) are made up. Times are of the clock, then of the processor.
`--quick` leaves out the formats other than COCO.
"""

import json
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from ellipselex import Ellipse, Scene, Selection
from ellipselex.labels import COCO_LABELS
from ellipselex.store import Store

IMAGES, OBJECTS_EACH = 2000, 50


def timed(action: Callable[[], object], repeats: int = 1) -> tuple[float, float]:
    clock, processor = [], []
    for _ in range(repeats):
        began = time.perf_counter(), time.process_time()
        action()
        clock.append(time.perf_counter() - began[0])
        processor.append(time.process_time() - began[1])
    return statistics.median(clock), statistics.median(processor)


def show(what: str, times: tuple[float, float], beside: str = "", other: tuple[float, float] | None = None) -> None:
    ratio = f"  {times[0] / other[0]:.2f} ({times[1] / other[1]:.2f}) times {beside}" if other else ""
    print(f"{what:48}{times[0] * 1e3:9.1f} ms ({times[1] * 1e3:.1f}){ratio}", flush=True)


def write_images(folder: Path) -> Path:
    (images := folder / "images").mkdir()
    Image.linear_gradient("L").resize((640, 480)).convert("RGB").save(images / "0.jpg")
    content = (images / "0.jpg").read_bytes()
    for number in range(1, IMAGES):
        (images / f"{number}.jpg").write_bytes(content + str(number).encode())  # so that no two are equal
    return images


def write_coco(path: Path, images: int) -> Path:
    rng, angles = np.random.default_rng(0), np.linspace(0, 2 * np.pi, 24, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    count = images * OBJECTS_EACH
    outlines = (rng.uniform(70, 410, (count, 1, 2)) + rng.uniform(40, 60, (count, 24, 1)) * circle).round(2)
    boxes = np.hstack([outlines.min(1), np.ptp(outlines, axis=1)]).round(2).tolist()
    annotations = [
        {"id": index + 1, "image_id": index // OBJECTS_EACH, "category_id": index % 80, "iscrowd": 0}
        | {"segmentation": [outline], "bbox": boxes[index], "area": 7800.0}
        for index, outline in enumerate(outlines.reshape(count, -1).tolist())
    ]
    entries = [{"id": number, "file_name": f"{number}.jpg", "width": 640, "height": 480} for number in range(images)]
    categories = [{"id": number, "name": name} for number, name in enumerate(COCO_LABELS)]
    path.write_bytes(json.dumps({"images": entries, "categories": categories, "annotations": annotations}).encode())
    return path


def selected(path: Path) -> Selection:
    selection = Scene(path).select("ellipse-low", refine=None)
    mask = Ellipse(y=240, x=320, angle=0.5, semi_major=120, ratio=0.6).mask((480, 640))
    selection.mask = lambda *, full_size=False: mask  # type: ignore[method-assign]
    return selection


def compare(small: Store, large: Store, selection: Selection, beside: str) -> None:
    actions: dict[str, Callable[[Path], object]] = {
        "open the folder and list one image's objects": lambda folder: Store(folder).objects(selection.scene),
        "list the labels": lambda folder: Store(folder).labels(),
        "save one more": lambda folder: Store(folder).save(selection),
    }
    for what, action in actions.items():
        times = [timed(partial(action, store.folder), 15) for store in (small, large)]
        show(what, times[1], beside, times[0])
    with ThreadPoolExecutor(1) as pool:
        export, during = pool.submit(large.export), []
        while not during or not wait([export], 0.3).done:
            during.append(timed(partial(large.save, selection)))
        export.result()
    show("save one more while a thread exports", sorted(during)[len(during) // 2], beside, times[0])
    show(f"  the slowest of {len(during)}", max(during))


def other_formats(store: Store, selection: Selection) -> None:
    if "--quick" in sys.argv:
        return
    for name in "coco-polygons", "labelme", "yolo":
        show(f"export {name}", timed(partial(store.export, name)))
    store.save(selection)
    show("export yolo again, after one more", timed(partial(store.export, "yolo")))


def adopted(folder: Path, images: Path) -> None:
    path, small, large = write_coco(folder / "large.json", IMAGES), Store(folder / "small"), Store(folder / "large")
    print(f"{IMAGES * OBJECTS_EACH:,} adopted objects, {path.stat().st_size / 1e6:.0f} MB")
    bare = timed(lambda: json.dumps(json.loads(path.read_bytes())))
    show("adopt", timed(partial(large.adopt, path, images)), "json.loads and json.dumps", bare)
    print(f"files written: {sum(path.is_file() for path in large.folder.rglob('*'))}")
    show("adopt again", timed(partial(large.adopt, path, images)))
    show("export coco", timed(large.export), "json.loads and json.dumps", bare)
    small.adopt(write_coco(folder / "small.json", 1), images)
    compare(small, large, selection := selected(images / "0.jpg"), f"with {OBJECTS_EACH} objects")
    other_formats(large, selection)


def saved(folder: Path, images: Path) -> None:
    print(f"{IMAGES:,} images with a saved object each")
    small, large = Store(folder / "small"), Store(folder / "large")
    for number in range(IMAGES):
        large.save(selected(images / f"{number}.jpg"), COCO_LABELS[number % 80])
    small.save(selection := selected(images / "0.jpg"))
    show("export coco", timed(large.export))
    compare(small, large, selection, "with one image")
    other_formats(large, selection)


def draft(folder: Path, images: Path) -> None:
    scene, store, times = Scene(images / "0.jpg"), Store(folder), []
    selection = scene.select("guided", refine=None)
    for number in range(40):
        selection.answer(number % 3 == 0)
        times.append(timed(partial(store.draft.keep, {"answers": number}, selection.log)))
    last = statistics.median(clock for clock, _ in times[-9:]), statistics.median(busy for _, busy in times[-9:])
    show("keep the draft at 40 guided answers", last, "Log.save", timed(partial(selection.log.save, folder / "log"), 9))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        pictures = write_images(Path(scratch))
        for part in adopted, saved, draft:
            if part.__name__ in sys.argv or set(sys.argv[1:]) <= {"--quick"}:
                (place := Path(scratch, part.__name__)).mkdir()
                part(place, pictures)
                shutil.rmtree(place)
