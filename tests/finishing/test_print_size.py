import io

import numpy as np
import pytest
from PIL import Image

from ellipselex import Scene
from ellipselex.store.cutouts import Pngs
from ellipselex.uses.result import Result


def exif(**tags):
    found = Image.Exif()
    found.update({int(tag[1:]): value for tag, value in tags.items()})
    return found


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("a.jpg", {"dpi": (300, 200)}, (300, 200)),
        ("a.jpg", {"dpi": (300, 200), "exif": exif(t274=6)}, (200, 300)),
        ("a.jpg", {"exif": exif(t282=100, t283=100, t296=3)}, (254, 254)),
        ("a.png", {"dpi": (600, 600)}, (600, 600)),
        ("a.tif", {"dpi": (1200, 1200)}, (1200, 1200)),
        ("a.webp", {"exif": exif(t282=240, t283=240)}, (240, 240)),
        ("a.jpg", {"exif": exif(t271="a camera")}, None),
        ("a.jpg", {"exif": exif(t282=0, t283=10**9)}, None),
        ("a.png", {}, None),
        ("a.tif", {}, None),
    ],
)
def test_cut_outs_and_their_uses_are_printed_at_the_original_s_size(tmp_path, name, options, expected):
    Image.new("RGB", (30, 20), "teal").save(tmp_path / name, **options)
    picture = Scene(tmp_path / name).picture
    cutout = Pngs()(picture, np.ones(picture.pixels.shape[:2], bool))["cutout"]
    for content in cutout, Result.of(picture, picture.pixels, "blurred").content:
        assert Image.open(io.BytesIO(content)).info.get("dpi") == pytest.approx(expected, abs=0.02)
