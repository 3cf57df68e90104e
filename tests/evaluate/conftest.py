import numpy as np
import pytest

import ellipselex_simulate as lab


@pytest.fixture(scope="session")
def labelled():
    """Makes a data set of one image, with an object for each mask."""

    def make(pixels, *masks, void=None, category="thing"):
        targets = tuple(lab.Target.of(str(number), category, mask) for number, mask in enumerate(masks))
        undecided = None if void is None else lab.Target.of("void", "void", void)
        return lab.Dataset("made up", (lab.LabelledImage("1", pixels, targets, undecided),))

    return make


@pytest.fixture(scope="session")
def square(labelled):
    """A bright square of 400 pixels on a dark ground."""
    mask = np.zeros((40, 60), dtype=bool)
    mask[10:30, 10:30] = True
    return labelled(np.dstack([np.where(mask, 200, 30).astype(np.uint8)] * 3), mask)


@pytest.fixture(scope="session")
def shapes():
    return lab.generate(3)


@pytest.fixture
def no_figures(monkeypatch):
    """For tests of a report's numbers, since drawing takes most of its time."""
    monkeypatch.setattr("ellipselex_simulate.report.page.is_installed", lambda name: False)
