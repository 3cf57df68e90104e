"""A made-up data set with three programs, each of which is right where the others are not."""

import os

import numpy as np
import pytest
from PIL import Image

from ellipselex.choosing.labels import write_class_map
from ellipselex.choosing.observation import observe
from ellipselex.errors import ModelUnavailableError
from ellipselex.models.hub import DEFAULT_BACKBONE, model_folder

CLASSES = "ground", "disc", "square"


def drawn(index):
    """An image, its truth, and the programs' maps. `day` fails on dark images, `night` on light ones."""
    random, is_dark = np.random.default_rng(index), index % 2
    ys, xs = np.mgrid[:48, :64]
    truth = np.zeros(ys.shape, dtype=np.uint8)
    truth[np.hypot(ys - random.integers(14, 34), xs - 15) < random.integers(7, 12)] = 1
    truth[np.maximum(abs(ys - random.integers(14, 34)), abs(xs - 47)) < random.integers(6, 11)] = 2
    colours = np.array([(30, 30, 40) if is_dark else (220, 220, 200), (200, 40, 40), (40, 60, 200)])
    image = (colours[truth] + random.normal(0, 4, (*truth.shape, 3))).clip(0, 255).astype(np.uint8)
    swapped = np.array([0, 2, 1], dtype=np.uint8)[truth]
    pool = {"day": swapped if is_dark else truth, "night": truth if is_dark else swapped, "blind": 0 * truth}
    return image, truth, pool


@pytest.fixture(scope="session")
def cnn():
    try:
        model_folder(DEFAULT_BACKBONE)
    except ModelUnavailableError as error:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(str(error))


@pytest.fixture(scope="session")
def shapes(cnn):
    """Observations, truths, and the pool's maps by program."""
    images, truths, pools = zip(*map(drawn, range(20)), strict=True)
    seen = [observe(image, for_members=False) for image in images]
    return seen, truths, {name: [pool[name] for pool in pools] for name in pools[0]}


@pytest.fixture
def voc(tmp_path, cnn):
    root = tmp_path / "voc"
    (root / "ImageSets" / "Segmentation").mkdir(parents=True)
    (root / "JPEGImages").mkdir()
    (root / "class_names.txt").write_text("\n".join(CLASSES), encoding="utf-8")
    for split, indices in (("train", range(10)), ("val", range(10, 14))):
        lines = "".join(f"é {index}\r\n" for index in indices)
        (root / "ImageSets" / "Segmentation" / f"{split}.txt").write_bytes(lines.encode("utf-8-sig"))
        for index in indices:
            image, truth, pool = drawn(index)
            Image.fromarray(image).save(root / "JPEGImages" / f"é {index}.jpg")
            for folder, labels in {"SegmentationClass": truth, **pool}.items():
                write_class_map(root / folder / f"é {index}.png", labels)
    return root
