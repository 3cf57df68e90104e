import io
from concurrent.futures import ThreadPoolExecutor

import cv2
import imagecodecs
import numpy as np
import pytest
from PIL import ExifTags, Image, ImageCms
from scipy import ndimage

from ellipselex import Ellipse, EllipselexError, Scene, uses
from ellipselex.finishing import matte

SHAPE = (240, 320)
MASK = Ellipse(120, 150, 0.4, 60, 0.7).mask(SHAPE)
DEPTH = ndimage.distance_transform_edt(MASK) - ndimage.distance_transform_edt(~MASK)  # negative outside
SAVED = "crop", "sticker", "blur", "grey", "plain", "plain:#102030", "hide"
ADOBE_RGB = imagecodecs.cms_profile("adobergb")


def photo(subject=(230, 30, 30), seed=0):
    """A red object on a blue ground with fine detail."""
    pixels = np.random.default_rng(seed).integers((0, 60, 150), (1, 140, 255), (*SHAPE, 3), np.uint8)
    pixels[MASK] = subject
    return pixels


def test_a_crop_is_the_tight_matte():
    pixels = uses.crop(scene := Scene(photo()), MASK).pixels
    assert np.array_equal(pixels, matte(scene, MASK).pixels)
    assert all(edge[:, 3].any() for edge in (pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]))


@pytest.mark.parametrize("scale", [1, 6])
def test_a_sticker_has_an_even_white_border_with_a_fine_soft_edge(scale):
    mask = Ellipse(120 * scale, 150 * scale, 0.4, 60 * scale, 0.7).mask((240 * scale, 320 * scale))
    pixels = uses.sticker(np.where(mask[..., None], np.uint8([230, 30, 30]), np.uint8(0)), mask).pixels
    paper, red = np.pad(pixels[..., 3] > 127, 1), np.pad((pixels[..., 1] < 128) & (pixels[..., 3] > 127), 1)
    widths = ndimage.distance_transform_edt(~red)[paper & ~ndimage.binary_erosion(paper)] / max(pixels.shape)
    assert 0.015 < widths.min() <= widths.max() < 0.045
    soft = (pixels[..., 3] > 0) & (pixels[..., 3] < 255)
    assert soft.any() and ndimage.distance_transform_edt(soft).max() < 2 and (pixels[soft, :3] == 255).all()
    assert not pixels[pixels[..., 3] == 0].any()


def test_a_blurred_background_has_no_detail_and_no_halo_and_the_object_stays():
    pixels = uses.blur_background(photo(), MASK).pixels
    assert pixels[DEPTH < -3, 0].max() <= 1 and pixels[DEPTH < -3, 2].std() < 5
    assert np.array_equal(pixels[DEPTH > 4], photo()[DEPTH > 4])


def test_a_grey_or_plain_background_leaves_the_object_as_it_is():
    grey, plain = uses.grey_background(photo(), MASK).pixels, uses.plain_background(photo(), MASK, "#102030").pixels
    assert not np.ptp(grey[DEPTH < -3], axis=1).any() and grey[DEPTH < -3].std() > 5
    assert (plain[DEPTH < -3] == (16, 32, 48)).all()
    assert (grey[DEPTH > 4] == (230, 30, 30)).all() and (plain[DEPTH > 4] == (230, 30, 30)).all()


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("channels", [3, 4])
def test_nothing_of_a_hidden_object_its_holes_or_its_margin_survives_but_its_average(seed, channels, tmp_path):
    chance = np.random.default_rng(seed)
    whole = Ellipse(*chance.uniform(0, SHAPE), chance.uniform(0, 3), chance.uniform(3, 90), 0.6).mask(SHAPE)
    depth = ndimage.distance_transform_edt(np.pad(whole, 1))[1:-1, 1:-1]
    mask, margin = whole & (depth < 12), ndimage.distance_transform_edt(~whole) <= 8
    one = chance.integers(1, 256, (*SHAPE, channels), np.uint8)
    other = one.copy()
    other[margin] = chance.integers(1, 256, (margin.sum(), channels))
    other[mask] = chance.permutation(one[mask])
    results = []
    for pixels in one, other:
        Image.fromarray(pixels).save(tmp_path / "a.png")
        results.append(uses.hide(tmp_path / "a.png", mask))
    assert results[0].content == results[1].content
    far = ndimage.distance_transform_edt(~whole) > 40
    assert channels == 4 or np.array_equal(results[0].pixels[far], one[far])


@pytest.mark.parametrize("name", SAVED)
def test_a_saved_result_is_upright_and_keeps_the_colour_profile_and_nothing_private(name, tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation], exif[ExifTags.Base.Artist] = 6, "secret"
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSMapDatum] = "secret"
    original = tmp_path / "Día de campo.JPG"
    sideways = Image.fromarray(photo()).transpose(Image.Transpose.ROTATE_90)
    sideways.save(original, exif=exif, icc_profile=ADOBE_RGB, xmp=b"<secret/>", comment="secret")
    before = original.read_bytes()
    path = uses.use(name, original, MASK, tmp_path)
    assert before.count(b"secret") == 4 and original.read_bytes() == before and b"secret" not in path.read_bytes()
    assert path.name.startswith("Día de campo ") and path.suffix == (".png" if name in ("crop", "sticker") else ".jpg")
    with Image.open(path) as result:
        assert result.info["icc_profile"] == ADOBE_RGB and not result.getexif() and result.width > result.height


def test_a_plain_colour_and_the_clipboards_colours_allow_for_the_profile(tmp_path):
    Image.fromarray(photo((200, 90, 60))).save(tmp_path / "a.png", icc_profile=ADOBE_RGB)
    plain = uses.plain_background(scene := Scene(tmp_path / "a.png"), MASK, "#30a060")
    shown = ImageCms.profileToProfile(
        Image.open(io.BytesIO(plain.content)), io.BytesIO(ADOBE_RGB), ImageCms.createProfile("sRGB")
    )
    assert np.allclose(shown.getpixel((0, 0)), (0x30, 0xA0, 0x60), atol=4)
    assert np.array_equal(uses.crop(scene, MASK).srgb()[45, 55, :3], scene.image[120, 150])


@pytest.mark.parametrize("name", SAVED)
def test_what_a_pictures_own_transparency_hides_stays_hidden(name, tmp_path):
    contents = set()
    for hidden in 0, 255:
        rgba = cv2.cvtColor(photo(), cv2.COLOR_RGB2RGBA)
        rgba[:, :60] = hidden, hidden, 0, 0
        Image.fromarray(rgba).save(tmp_path / "a.png")
        contents.add((result := uses.make(name, tmp_path / "a.png", MASK)).content)
    assert len(contents) == 1 and (name.startswith("plain") or not result.pixels[0, 0].any())


@pytest.mark.parametrize("name", SAVED)
@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (900, 2), (50, 60)])
def test_any_shape_and_any_mask_give_a_picture(name, shape):
    pixels = np.full((*shape, 3), 96, np.uint8)
    for mask in np.ones(shape, bool), np.indices(shape).max(axis=0) < 4:
        result = Image.open(io.BytesIO(uses.make(name, pixels, mask).content))
        assert name in ("crop", "sticker") or result.size == shape[::-1]


def test_no_file_is_replaced_even_by_several_at_once_and_the_same_picture_is_saved_once(tmp_path):
    (tmp_path / "picture cut-out.png").write_text("mine")
    (tmp_path / "picture cut-out 2.png").mkdir()
    results = [uses.crop(photo((red, 0, 0)), MASK) for red in (200, 220, 240)]
    with ThreadPoolExecutor(3) as threads:
        paths = list(threads.map(lambda result: result.save(tmp_path), results))
    assert [path.read_bytes() for path in paths] == [result.content for result in results]
    assert results[1].save(tmp_path) == paths[1] and len(list(tmp_path.iterdir())) == 5
    assert (tmp_path / "picture cut-out.png").read_text() == "mine"


@pytest.mark.parametrize(
    ("name", "mask", "said"),
    [
        ("smudge", MASK, "choose from copy, crop"),
        ("blur:red", MASK, "unknown use"),
        ("plain:reddish", MASK, "unknown colour"),
        ("plain:#ff000080", MASK, "opaque"),
        ("hide", MASK & False, "empty"),
        ("crop", MASK.T, "shape"),
    ],
)
def test_bad_input_is_refused_and_saves_nothing(name, mask, said, tmp_path):
    with pytest.raises(EllipselexError, match=said):
        uses.use(name, photo(), mask, tmp_path)
    assert not list(tmp_path.iterdir())
