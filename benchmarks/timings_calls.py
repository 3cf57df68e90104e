"""The Python interface's part of timings.py, which runs it in a process of its own. It prints seconds as JSON."""

import json
import shutil
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from pycocotools import mask as coco_mask
from timings_inputs import cup

from ellipselex import Scene
from ellipselex.geometry import Patch
from ellipselex.store import Store, cut_out
from ellipselex_simulate import ExactPerson

ANSWERS = 12


class Clock(dict[str, float]):
    def __call__(self, name: str, action: Callable, *, repeats: int = 1):
        """Adds the action's median time to what the name has, and gives its result."""
        times = []
        for _ in range(repeats):
            began = time.perf_counter()
            result = action()
            times.append(time.perf_counter() - began)
        self[name] = self.get(name, 0) + statistics.median(times)
        return result


def selecting(*paths: str) -> dict[str, Clock]:
    Scene(Scene(paths[0]).image[::-1]).select()  # loads the models
    return {path: _select_in(path) for path in paths}


def _select_in(path: str) -> Clock:
    clock = Clock()
    clock("Pillow's decoding", lambda: np.asarray(Image.open(path)))
    clock("OpenCV's decoding", partial(cv2.imread, path))
    scene = clock("Scene", partial(Scene, path))
    person, files = ExactPerson(Patch.of(cup(scene.shape)), np.random.default_rng(0)), sum(clock.values())
    clock("prepare", scene.prepare)
    selection = clock("select", scene.select)
    for _ in range(ANSWERS):
        question = clock(f"{ANSWERS} questions and answers", lambda: selection.question)
        clock(f"{ANSWERS} questions and answers", partial(selection.answer, person.answer(question)))
    clock("mask", selection.mask)
    mask = clock("mask at full size", partial(selection.mask, full_size=True))
    clock["all from prepare to here"] = sum(clock.values()) - files
    with tempfile.TemporaryDirectory() as out:
        saved = clock("Store.save", partial(Store(out).save, selection))
        clock["  MB of its cut-out"] = saved.cutout_path.stat().st_size / 1e6
        clock("SavedObject.mask", saved.mask)
    rgba = cut_out(scene.picture.pixels, mask)
    clock("OpenCV's PNG of that cut-out alone", partial(cv2.imencode, ".png", rgba))
    code = clock("pycocotools' encoding", lambda: coco_mask.encode(np.asfortranarray(mask).view(np.uint8)))
    clock("pycocotools' decoding", partial(coco_mask.decode, code))
    return clock


def _plain_labelme(source: Path, images: Path) -> None:
    document, shapes = json.loads(source.read_bytes()), defaultdict(list)
    for entry in document["annotations"]:
        if isinstance(outline := entry["segmentation"], list):
            points = np.reshape(outline[0], (-1, 2))
        else:
            points = cv2.findContours(coco_mask.decode(outline), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0][0][:, 0]
        shapes[entry["image_id"]].append({"label": entry["category_id"], "points": points.tolist()})
    with tempfile.TemporaryDirectory() as out:
        for image in document["images"]:
            copy = Path(shutil.copy(images / image["file_name"], out))
            copy.with_suffix(".json").write_bytes(json.dumps({"shapes": shapes[image["id"]]}).encode())


def storing(source: str, images: str, out: str) -> Clock:
    clock, scene = Clock(), Scene(Path(images, "0.jpg"))
    clock("json.loads and json.dumps", lambda: json.dumps(json.loads(Path(source).read_bytes())))
    clock("a plain script's LabelMe files, with no checks", partial(_plain_labelme, Path(source), Path(images)))
    clock("Store.adopt", partial(Store(out).adopt, source, images))
    clock("Store.export", Store(out).export)
    clock("Store.objects", lambda: Store(out).objects(scene), repeats=9)
    clock("Store.labels", lambda: Store(out).labels(), repeats=9)
    selection = scene.select("ellipse-low", refine=None)
    clock("Store.save", lambda: Store(out).save(selection), repeats=9)
    clock("Store.export, after those saves", Store(out).export)
    return clock


if __name__ == "__main__":
    print(json.dumps({"selecting": selecting, "storing": storing}[sys.argv[1]](*sys.argv[2:])))
