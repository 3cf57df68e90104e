import os

import numpy as np
import pytest
from PIL import Image

from ellipselex.errors import ModelUnavailableError
from ellipselex.models.hub import DEFAULT_BACKBONE, model_folder
from ellipselex_simulate.datasets.generated import generate_cells


@pytest.fixture(scope="session")
def backbone():
    """The real pretrained one, downloaded if need be."""
    try:
        return model_folder(DEFAULT_BACKBONE)
    except ModelUnavailableError as error:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(str(error))


@pytest.fixture(scope="session")
def cells():
    return generate_cells(5, side=96)


@pytest.fixture(scope="session")
def new_cells():
    """An image that nothing trained on, and the masks of its cells."""
    (image,) = generate_cells(1, side=150, seed=1).images
    return image.source[:130], np.array([target.patch().mask()[:130] for target in image.targets])


@pytest.fixture
def folder(tmp_path):
    """Saves masks, each with an image that is bright where the mask is not black."""

    def save(masks):
        for kind in ("images", "masks"):
            (tmp_path / "data" / kind).mkdir(parents=True, exist_ok=True)
        for number, mask in enumerate(masks):
            mask = mask if isinstance(mask, Image.Image) else Image.fromarray(mask)
            mask.save(tmp_path / "data" / "masks" / f"{number}.png")
            bright = np.asarray(mask.convert("RGB")).any(2)
            grey = np.random.default_rng(number).integers(30, 60, bright.shape) + 120 * bright
            Image.fromarray(grey.astype(np.uint8)).save(tmp_path / "data" / "images" / f"{number}.png")
        return tmp_path / "data"

    return save
