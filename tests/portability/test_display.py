"""The window on displays with small pixels."""

import pytest

from ellipselex_ui.window.display import size_on


@pytest.mark.parametrize(
    ("desktop", "size"), [((1366, 768), (1161, 652)), ((1920, 1080), (1440, 900)), ((3840, 2160), (2880, 1800))]
)
def test_the_window_fits_a_small_desktop_and_grows_with_a_dense_one(desktop, size):
    assert size_on(desktop, (1440, 900)) == size
