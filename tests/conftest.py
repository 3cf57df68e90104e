import os
import warnings

import numpy as np
import pytest
from hypothesis import settings
from skimage import data

import ellipselex

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    """Under `-X warn_default_encoding`, our source fails wherever it leaves an encoding to the locale."""
    config.addinivalue_line("filterwarnings", "ignore::EncodingWarning")
    config.addinivalue_line("filterwarnings", "error::EncodingWarning:ellipselex.*")
    if "PYTEST_XDIST_WORKER" in os.environ:  # torch's threads would fight over the cores with the other worker's
        os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session", autouse=True)
def own_profiles(tmp_path_factory):
    """No test reads or changes the settings of whoever runs it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ELLIPSELEX_PROFILES", str(tmp_path_factory.mktemp("profiles")))
        patch.setenv("XDG_PICTURES_DIR", str(tmp_path_factory.mktemp("Pictures")))
        yield


@pytest.fixture(scope="session")
def coffee():
    """A real photograph that the real models have looked at. They are downloaded if need be."""
    scene = ellipselex.Scene(data.coffee())
    with warnings.catch_warnings(action="ignore", category=ellipselex.ModelUnavailableWarning):
        if not scene.prepare():
            (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(scene.notice)
    return scene


@pytest.fixture(scope="session")
def cup_rim(coffee):
    """The top of the cup, which is an ellipse."""
    return ellipselex.Ellipse(y=113, x=291, angle=0, semi_major=118, ratio=0.81).mask(coffee.shape)


@pytest.fixture(scope="session")
def toys():
    """A made-up picture, and the masks of the things in it."""
    ys, xs = np.mgrid[:160, :220]
    masks = {
        "disc": np.hypot(ys - 45, xs - 50) < 28,
        "bar": (abs(ys - 125) < 9) & (abs(xs - 70) < 45),
        "tee": ((abs(ys - 40) < 10) & (abs(xs - 160) < 38)) | ((abs(ys - 75) < 30) & (abs(xs - 160) < 10)),
        "dot": np.hypot(ys - 135, xs - 190) < 7,
    }
    image = np.full((160, 220, 3), 110.0)
    for mask, colour in zip(masks.values(), [(220, 40, 40), (40, 200, 60), (50, 70, 230), (240, 220, 30)], strict=True):
        image[mask] = colour
    image += np.random.default_rng(0).normal(0, 4, image.shape)
    return image.clip(0, 255).astype(np.uint8), masks
