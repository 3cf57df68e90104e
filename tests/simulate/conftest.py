import json

import numpy as np
import pytest
from PIL import Image

import ellipselex_simulate as lab

SHAPE = (40, 60)
SQUARE = [[10, 10, 30, 10, 30, 30, 10, 30]]  # covers [10:30, 10:30]


@pytest.fixture(scope="session")
def shapes():
    return lab.generate(4)


@pytest.fixture
def photo():
    def save(path, shape=SHAPE, **options):
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.random.default_rng(0).integers(0, 256, (*shape, 3), dtype=np.uint8)).save(path, **options)
        return path

    return save


@pytest.fixture
def coco(tmp_path, photo):
    """Writes a COCO file about one image. Each annotation is a square unless it says otherwise."""

    def save(annotations=({},), **parts):
        photo(tmp_path / "images" / "a.jpg")
        content = {
            "images": [{"id": 1, "file_name": "a.jpg", "height": SHAPE[0], "width": SHAPE[1]}],
            "categories": [{"id": 3, "name": "cup"}],
            "annotations": [
                {"id": number, "image_id": 1, "category_id": 3, "segmentation": SQUARE, **annotation}
                for number, annotation in enumerate(annotations)
            ],
        }
        (tmp_path / "instances.json").write_text(json.dumps(content | parts), encoding="utf-8")
        return tmp_path / "instances.json"

    return save


@pytest.fixture
def no_figures(monkeypatch):
    """For tests of a report's numbers, since drawing takes most of its time."""
    monkeypatch.setattr("ellipselex_simulate.report.page.is_installed", lambda name: False)
