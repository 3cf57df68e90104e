"""The Python interface's part of timings.py, which runs it in a process of its own. It prints timings as JSON.

With "old" for its first argument, it makes only the calls that 0.3.0 has.
"""

import json
import sys
import tempfile
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import timings_inputs as made
from PIL import Image
from timings_clock import Clock

import ellipselex
from ellipselex import Scene
from ellipselex.geometry import Patch
from ellipselex.store import Store
from ellipselex_simulate import ExactPerson

ANSWERS = 12
IS_NEW = sys.argv[1] == "new"


def selecting(clock: Clock, inputs: str, *sizes: str) -> None:
    paths = {size: made.photographs(Path(inputs), size) / "1.jpg" for size in sizes}
    _select_in(Clock(), Scene(paths[sizes[0]]).image[::-1])  # loads the models
    for clock.input, path in paths.items():
        _select_in(clock, path)


def _select_in(clock: Clock, source: Path | np.ndarray) -> None:
    scene = clock("Scene", partial(Scene, source))
    cup = made.cup(scene.shape)
    clock("Scene.prepare", scene.prepare)
    selection = clock(f"Scene.select and {ANSWERS} answers", lambda: _answered(scene.select(), cup))
    clock("Selection.mask at full size", partial(selection.mask, full_size=True))
    with tempfile.TemporaryDirectory() as out:
        clock("SavedObject.mask", clock("Store.save", partial(Store(out).save, selection)).mask)
    if IS_NEW:
        _use_the_new(clock, scene, cup, selection.mask())


def _answered(selection, meant: np.ndarray):
    person = ExactPerson(Patch.of(meant), np.random.default_rng(0))
    for _ in range(ANSWERS):
        selection.answer(person.answer(selection.question))
    return selection


def _use_the_new(clock: Clock, scene: Scene, cup: np.ndarray, chosen: np.ndarray) -> None:
    from ellipselex import uses
    from ellipselex.finishing import matte, true_outline

    def reviewed() -> None:
        review = scene.review(error_rate=0.05)
        while not review.done:
            review.answer(len(review.question.objects) == 1)

    clock(f"Scene.fix and {ANSWERS} answers", lambda: _answered(scene.fix(cup), chosen))
    clock.beside(f"Scene.select and {ANSWERS} answers")
    for feature, action in {
        "Scene.review to its end, with the search on tiles": reviewed,
        "Examples.add": partial(ellipselex.Examples().add, scene, cup, "teacup"),
        "Scene.label_chances": partial(scene.label_chances, chosen),
    }.items():
        clock(feature, action)
        clock.beside("Scene.prepare")
    mask = clock("true_outline", partial(true_outline, scene, chosen, with_sam=True))
    clock.beside("Scene.prepare")
    encode = partial(cv2.imencode, ".png", scene.picture.pixels)
    clock("matte", partial(matte, scene, mask))
    clock.beside("OpenCV's PNG of the picture", encode)
    with tempfile.TemporaryDirectory() as folder:
        for name in "crop", "sticker", "blur", "grey", "plain", "hide":
            clock(f"uses.use {name}", partial(uses.use, name, scene, mask, folder))
            clock.beside("OpenCV's PNG of the picture")


def picking(clock: Clock, inputs: str, *sizes: str) -> None:
    """The person says yes to all at once, so the time is the program's own."""
    import ellipselex_ui

    (answers := Path("yes.txt")).write_text("y\n" * 1000, "ascii")
    frames = {size: cv2.imread(made.photographs(Path(inputs), size) / "1.jpg")[..., ::-1] for size in sizes}
    with ellipselex_ui.Picker(f"replay:{answers}", task="cutout") as picker:
        picker.pick(frames[sizes[0]][::-1])  # loads the models
        for clock.input, frame in frames.items():
            clock("pick, a later frame", partial(picker.pick, frame))
            clock.beside("Scene.prepare", lambda frame=frame: Scene(frame).prepare())


def reading(clock: Clock, inputs: str) -> None:
    for path in sorted(made.other_files(Path(inputs)).iterdir()):
        clock.input = path.stem
        clock("Scene", partial(Scene, path), repeats=3)
        if IS_NEW:
            clock("Scene, beside decoding alone", partial(Scene, path))
            clock.beside("Pillow", lambda path=path: np.asarray(Image.open(path)))


def storing(clock: Clock, size: str, source: str, images: str, out: str) -> None:
    clock.input, scene = size, Scene(Path(images, "0.jpg"))
    selection = scene.select("ellipse-low", refine=None)
    clock("Store.adopt", lambda: Store(out).adopt(source, images))
    clock("Store.export", (store := Store(out)).export)
    clock("Store.objects", partial(store.objects, scene), repeats=9)
    clock("Store.labels", store.labels, repeats=9)
    clock("Store.save, with opening the folder", lambda: Store(out).save(selection), repeats=9)
    clock("Store.export, after those saves", store.export)
    clock("Store.relabel and export", lambda: (store.relabel(store.objects(scene)[0], "other"), store.export()))


if __name__ == "__main__":
    part = {each.__name__: each for each in (selecting, picking, reading, storing)}[sys.argv[2]]
    part(clock := Clock(), *sys.argv[3:])
    print(json.dumps(clock.timings))
