import json
import os

import numpy as np
import pytest
from PIL import Image

from ellipselex import Scene
from ellipselex.store import Store


@pytest.fixture
def photo(tmp_path):
    """Writes a 60 x 40 image and gives its scene."""

    def photo(name="a.png", seed=0, **options):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.random.default_rng(seed).integers(1, 256, (40, 60, 3), dtype=np.uint8)).save(path, **options)
        return Scene(path)

    return photo


@pytest.fixture
def ring():
    """A selection whose mask is a frame with a hole, `left` pixels from the edge."""

    def ring(scene, left=5):
        mask = np.zeros(scene.full_shape, bool)
        mask[5:25, left : left + 24] = True
        mask[10:20, left + 6 : left + 16] = False
        selection = scene.select("ellipse-low", refine=None)
        selection.mask = lambda full_size: mask
        return selection

    return ring


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "out")


@pytest.fixture
def drawn():
    """A selection with any mask."""

    def drawn(scene, mask):
        selection = scene.select("ellipse-low", refine=None)
        selection.mask = lambda full_size: mask
        return selection

    return drawn


@pytest.fixture
def foreign(tmp_path, photo):
    """Writes another tool's COCO file. `data/images` has a.png and b.png, and each box is (x, y, width, height)."""
    photo("data/images/a.png"), photo("data/images/b.png", 1)

    def foreign(annotations=({},), name="data/coco.json", encoding="utf-8", **parts):
        document = {
            "images": [
                {"id": 10, "file_name": "a.png", "width": 60, "height": 40, "camera": "left"},
                {"id": 20, "file_name": "b.png", "width": 60, "height": 40},
            ],
            "categories": [{"id": 7, "name": "thé", "colour": "red"}, {"id": 3, "name": "dog"}],
            "annotations": [annotation(100 + index, **fields) for index, fields in enumerate(annotations)],
        }
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(document | parts, ensure_ascii=False), encoding=encoding)
        return path

    def annotation(number, box=(10, 10, 20, 15), **fields):
        x, y, width, height = box
        outline = [x, y, x + width, y, x + width, y + height, x, y + height]
        geometry = {"segmentation": [outline], "area": width * height, "bbox": list(box)}
        return {"id": number, "image_id": 10, "category_id": 7, "iscrowd": 0, **geometry, **fields}

    return foreign


@pytest.fixture
def saved_in_an_editor(monkeypatch):
    """Windows refuses to replace a file while an editor is saving it. That happens at the first try for this one."""

    def saved_in_an_editor(path, text):
        edits, replace = [text], os.replace

        def refuse(source, target):
            if edits and os.fspath(target) == str(path):
                path.write_text(edits.pop(), "utf-8")
                raise PermissionError
            replace(source, target)

        monkeypatch.setattr(os, "replace", refuse)

    return saved_in_an_editor
