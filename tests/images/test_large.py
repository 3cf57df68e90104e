"""The quicker ways that large images take give the same pixels."""

import io

import imagecodecs
import numpy as np
import pytest
from PIL import Image
from skimage import data

from ellipselex import EllipselexError
from ellipselex.images import colour, read_picture, read_thumbnail, reduced
from ellipselex.images.codecs import jpeg
from ellipselex.images.writing import png

SIDEWAYS = Image.Exif()
SIDEWAYS[274] = 6
PROFILE = imagecodecs.cms_profile("adobergb")
JPEGS = [{}, {"progressive": True}, {"subsampling": 1}, {"keep_rgb": True}, {"exif": SIDEWAYS, "icc_profile": PROFILE}]


@pytest.mark.parametrize("options", JPEGS, ids=list)
def test_a_large_jpeg_is_read_and_refused_as_a_small_one_is(write, monkeypatch, options):
    path = write(data.chelsea(), "a.jpg", **options)
    content, small = path.read_bytes(), read_picture(path)
    monkeypatch.setattr(jpeg, "LARGE_PIXELS", 0)
    path.write_bytes(content + b"a phone's own trailer")
    assert np.array_equal(read_picture(path).pixels, small.pixels)
    path.write_bytes(content[:-500])
    with pytest.raises(EllipselexError, match="truncated"):
        read_picture(path)


@pytest.mark.parametrize("name", ["a.jpg", "a.png"])
def test_a_thumbnail_is_the_picture_reduced(write, name):
    path = write(data.coffee(), name, exif=SIDEWAYS, icc_profile=PROFILE)
    assert np.abs(read_thumbnail(path, 75).astype(int) - reduced(read_picture(path).pixels, 75)).mean() < 3
    path.write_bytes(path.read_bytes()[:3000])
    with pytest.raises(EllipselexError, match="truncated"):
        read_thumbnail(path, 75)


def test_colours_are_converted_alike_on_several_threads():
    strip = data.coffee()[:100]
    converted = colour.to_srgb(np.tile(strip, (40, 1, 1)), PROFILE)
    assert np.array_equal(converted, np.tile(converted[:100], (40, 1, 1)))
    assert np.abs(converted[:100].astype(int) - colour.to_srgb(strip, PROFILE)).max() <= 1, "as a small picture's"


@pytest.mark.parametrize("shape", [(1, 1), (7, 5), (3000, 1), (1, 3000, 3), (5, 7, 3), (700, 500, 4)], ids=str)
@pytest.mark.parametrize("kind", [np.uint8, np.uint16])
def test_other_libraries_read_our_png(shape, kind):
    pixels = np.random.default_rng(0).integers(0, np.iinfo(kind).max, shape, kind, endpoint=True)[:, ::-1]
    assert np.array_equal(imagecodecs.png_decode(png(pixels)), pixels)
    with Image.open(io.BytesIO(png(pixels, profile=PROFILE))) as image:
        assert image.info == {"icc_profile": PROFILE}
        image.verify()


def test_a_file_past_the_limit_is_not_read(write, monkeypatch):
    monkeypatch.setattr("ellipselex.images.reading.MOST_BYTES", 1000)
    with pytest.raises(EllipselexError, match="too large"):
        read_picture(write(data.chelsea(), "a.webp"))


def test_a_phone_s_large_photograph_that_is_cut_short_is_not_filled_with_grey(write, monkeypatch):
    """Such a file is an MPO, and the thumbnail among its metadata has an end mark of its own."""
    thumbnail = write(data.chelsea()[:8, :8], "small.jpg").read_bytes()
    views = {"save_all": True, "append_images": [Image.new("RGB", (8, 8))]}
    path = write(data.chelsea(), "a.mpo", exif=SIDEWAYS.tobytes() + thumbnail, **views)
    content, small = path.read_bytes(), read_picture(path)
    monkeypatch.setattr(jpeg, "LARGE_PIXELS", 0)
    for whole in content, content[:-10]:
        path.write_bytes(whole)
        assert np.array_equal(read_picture(path).pixels, small.pixels)
    path.write_bytes(content[: len(content) // 2])
    with pytest.raises(EllipselexError, match="truncated"):
        read_picture(path)


def test_a_thumbnail_of_a_photograph_that_pillow_finds_large_gives_no_warning(write, monkeypatch, recwarn):
    path = write(data.coffee(), "a.jpg")
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 200_000)
    assert read_thumbnail(path, 75).shape == (50, 75, 3) and not recwarn
