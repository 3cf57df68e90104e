"""Colour and tone follow what a file declares, and the store knows a picture whatever it declares."""

import struct
import zlib

import imagecodecs
import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image

from ellipselex.images import read_picture

PALE = np.full((32, 64, 3), (225, 225, 230), np.uint8)
PALE[:, 32:] = 215, 170, 150
VIVID = np.repeat(np.array([[(200, 40, 40), (60, 150, 70), (12, 9, 20), (128, 128, 128)]] * 32, np.uint8), 16, axis=1)
SRGB_XY = 0.3127, 0.329, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06
BT_2020_XY = 0.3127, 0.329, 0.708, 0.292, 0.17, 0.797, 0.131, 0.046
# From linear sRGB, as published in ITU-R BT.2087 and for Display P3.
TO_2020 = np.array([(0.6274, 0.3293, 0.0433), (0.0691, 0.9195, 0.0114), (0.0164, 0.0880, 0.8956)])
TO_P3 = np.array([(0.8225, 0.1775, 0), (0.0332, 0.9668, 0), (0.0171, 0.0724, 0.9105)])
LINEAR_PROFILE = imagecodecs.cms_profile(
    "rgb", whitepoint=(0.3127, 0.329, 1), primaries=(0.64, 0.33, 1, 0.3, 0.6, 1, 0.15, 0.06, 1), gamma=1
)


def linear(pixels):
    return np.where(pixels <= 10, pixels / 255 / 12.92, ((pixels / 255 + 0.055) / 1.055) ** 2.4)


def srgb_curve(light):
    return np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


def pq(light):
    y = (light * 203 / 10_000) ** 0.1593017578125
    return ((0.8359375 + 18.8515625 * y) / (1 + 18.6875 * y)) ** 78.84375


def hlg(light):
    shown = light * 203 / 1000
    scene = shown * (shown @ (0.2627, 0.678, 0.0593))[..., None] ** (-0.2 / 1.2)
    high = 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-9)) + 0.55991073
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), high)


def whole(signal, bits=16):
    return np.rint(signal * (2**bits - 1)).astype(np.uint16 if bits > 8 else np.uint8)


def gama(gamma):
    return b"gAMA", round(gamma * 100_000).to_bytes(4)


def chrm(chromaticities):
    return b"cHRM", struct.pack(">8I", *(round(value * 100_000) for value in chromaticities))


def iccp(profile):
    return b"iCCP", b"a\0\0" + zlib.compress(profile)


def png(path, pixels, *chunks):
    content = imagecodecs.png_encode(np.ascontiguousarray(pixels))
    added = [len(body).to_bytes(4) + kind + body + zlib.crc32(kind + body).to_bytes(4) for kind, body in chunks]
    path.write_bytes(content[:33] + b"".join(added) + content[33:])
    return path


def error(path, expected):
    """The largest difference, away from the edges between the stripes, which lossy formats blur."""
    return np.abs(read_picture(path).pixels.astype(int) - np.atleast_3d(expected))[:, 8::16].max()


SRGB_CHUNKS = {
    "sRGB": [(b"sRGB", b"\0")],
    "gAMA": [gama(1 / 2.2)],
    "gAMA and cHRM": [gama(0.45455), chrm(SRGB_XY)],
    "cHRM of zeros": [gama(0.45455), chrm([0] * 8)],
    "sRGB before gAMA": [(b"sRGB", b"\0"), gama(1)],
    "iCCP before gAMA": [iccp(imagecodecs.cms_profile("srgb")), gama(1)],
    "cICP before iCCP": [(b"cICP", bytes([1, 13, 0, 1])), iccp(LINEAR_PROFILE)],
    "2 MB of XMP": [(b"sRGB", b"\0"), (b"zTXt", b"Raw profile type xmp\0\0" + zlib.compress(b" " * 2**21))],
}


@pytest.mark.parametrize("chunks", SRGB_CHUNKS.values(), ids=SRGB_CHUNKS)
def test_a_png_that_declares_srgb_keeps_its_colours_exactly(tmp_path, chunks):
    for pixels in PALE, VIVID, PALE[..., 1]:
        assert error(png(tmp_path / "a.png", pixels, *chunks), pixels) == 0
        assert error(png(tmp_path / "a.png", pixels * np.uint16(257), *chunks), pixels) == 0


@pytest.mark.parametrize(
    ("signal", "chunks"),
    [
        (linear(VIVID), [gama(1)]),
        (linear(VIVID), [iccp(LINEAR_PROFILE)]),
        (linear(VIVID) ** (1 / 1.8), [gama(1 / 1.8)]),
        ((linear(VIVID) @ TO_2020.T) ** (1 / 2.2), [gama(1 / 2.2), chrm(BT_2020_XY)]),
        ((16 + 219 * (VIVID / 255)) / 255, [(b"cICP", bytes([1, 13, 0, 0]))]),
    ],
    ids=["linear", "linear profile", "gamma 1.8", "BT.2020", "narrow range"],
)
def test_other_colour_spaces_of_png_are_converted_with_their_shadows(tmp_path, signal, chunks):
    assert error(png(tmp_path / "a.png", whole(signal), *chunks), VIVID) <= 1


def test_grey_of_16_bits_follows_its_profile_and_keeps_its_measurements(tmp_path):
    stored = whole(linear(VIVID[..., 1]))
    path = png(tmp_path / "a.png", stored, iccp(imagecodecs.cms_profile("gray", gamma=1)))
    assert error(path, VIVID[..., 1]) <= 1
    assert np.array_equal(read_picture(path).measurements(), stored)


def rationals(tag, values):
    return tag, "2I", len(values), [part for value in values for part in (round(value * 10_000), 10_000)]


@pytest.mark.parametrize(
    ("stored", "options"),
    [
        (whole(PALE / 255), {"iccprofile": imagecodecs.cms_profile("srgb")}),
        (whole(PALE / 255), {"extratags": [rationals(318, SRGB_XY[:2]), rationals(319, SRGB_XY[2:])]}),
        (whole(PALE / 255, 12), {"iccprofile": imagecodecs.cms_profile("srgb"), "bitspersample": 12}),
        (whole(linear(PALE)), {"iccprofile": LINEAR_PROFILE, "byteorder": ">"}),
        (linear(PALE).astype(np.float32), {"iccprofile": LINEAR_PROFILE}),
    ],
    ids=["profile", "chromaticities", "12 bits", "linear", "floats"],
)
def test_a_tiff_that_declares_its_colours_is_not_stretched(tmp_path, stored, options):
    tifffile.imwrite(path := tmp_path / "a.tif", stored, photometric="rgb", **options)
    assert error(path, PALE) <= 1
    assert np.array_equal(read_picture(path).own_colours, read_picture(path).pixels)


def test_exif_declares_srgb_or_adobe_rgb(write):
    exif = Image.Exif()
    exif[0x8769] = {0xA001: 1}
    assert error(write(PALE[..., 1] * np.uint16(257), "a.tif", exif=exif.tobytes()), PALE[..., 1]) == 0
    assert error(write(PALE[..., 1] * np.uint16(257), "a.png", exif=exif.tobytes()), PALE[..., 1]) == 0
    exif[0x8769] = {0xA001: 0xFFFF, 0xA005: {1: "R03"}}
    embedded = read_picture(write(VIVID, "a.jpg", icc_profile=imagecodecs.cms_profile("adobergb")))
    assert error(write(VIVID, "b.jpg", exif=exif.tobytes()), embedded.pixels) == 0


def test_the_display_range_that_imagej_saved(tmp_path):
    stored = np.array([[0, 1000, 1200, 2000, 60_000]], np.uint16)
    tifffile.imwrite(tmp_path / "a.tif", stored, imagej=True, metadata={"min": 1000.0, "max": 2000.0})
    assert read_picture(tmp_path / "a.tif").pixels[0, :, 0].tolist() == [0, 0, 51, 255, 255]


def with_code_points(path, signal, primaries, transfer, bits=10):
    if path.suffix == ".png":
        png(path, whole(signal, 16 if bits > 8 else 8), (b"cICP", bytes([primaries, transfer, 0, 1])))
    elif path.suffix == ".avif":
        options = {"primaries": primaries, "transfer": transfer, "matrix": 9, "speed": 10}
        path.write_bytes(imagecodecs.avif_encode(whole(signal, bits), 99, bitspersample=bits, **options))
    else:
        mode, stored = ("RGB;16", whole(signal)) if bits > 8 else ("RGB", whole(signal, 8))
        options = {"color_primaries": primaries, "transfer_characteristics": transfer, "matrix_coefficients": 9}
        pillow_heif.from_bytes(mode, signal.shape[1::-1], stored.tobytes()).save(
            path, quality=99, chroma=444, full_range_flag=1, **options
        )
    return path


@pytest.mark.parametrize("name", ["a.png", "a.avif", "a.hif"])
@pytest.mark.parametrize(
    ("encode", "codes"),
    [
        (lambda light: pq(light @ TO_2020.T), (9, 16)),
        (lambda light: hlg(light @ TO_2020.T), (9, 18)),
        (lambda light: srgb_curve(light @ TO_P3.T), (12, 13)),
        (lambda light: srgb_curve(light @ TO_P3.T), (12, 13, 8)),
        (srgb_curve, (2, 2)),
    ],
    ids=["PQ", "HLG", "P3", "P3 of 8 bits", "unspecified"],
)
def test_code_points_are_followed(tmp_path, name, encode, codes):
    for pixels in VIVID, PALE:
        assert error(with_code_points(tmp_path / name, encode(linear(pixels)), *codes), pixels) <= 4


def test_hdr_highlights_stay_apart_and_leave_the_midtones_alone(tmp_path):
    light = np.array([[0.18, 0.5, 1, 2, 4, 10]])[..., None] * np.ones(3)
    grey = read_picture(with_code_points(tmp_path / "a.png", pq(light), 9, 16)).pixels[0, :, 0].astype(int)
    assert grey[[0, 1, -1]].tolist() == [118, 188, 255]
    assert grey[2] > 225 and np.diff(grey).min() >= 3


def test_a_profile_with_the_code_points_of_hdr_is_tone_mapped(tmp_path):
    tag = b"cicp" + bytes(4) + bytes([9, 16, 0, 1])
    profile = bytes(128) + struct.pack(">I4sII", 1, b"cicp", 144, len(tag)) + tag
    tifffile.imwrite(tmp_path / "a.tif", whole(pq(linear(VIVID) @ TO_2020.T)), photometric="rgb", iccprofile=profile)
    assert error(tmp_path / "a.tif", VIVID) <= 1


@pytest.mark.parametrize(
    "stored", [VIVID, VIVID[..., 0], whole(VIVID / 255), np.dstack([VIVID, VIVID[..., 0]])], ids=lambda a: str(a.shape)
)
def test_what_a_file_declares_does_not_change_the_hash_of_its_pixels(tmp_path, stored):
    profiles = LINEAR_PROFILE, imagecodecs.cms_profile("gray", gamma=1)
    declared = [], [gama(1)], [(b"cICP", bytes([9, 16, 0, 1]))], *([iccp(profile)] for profile in profiles)
    hashes = {read_picture(png(tmp_path / "a.png", stored, *chunks)).pixels_sha256 for chunks in declared}
    assert hashes == {read_picture(stored).pixels_sha256}
    other = stored.copy()
    other[-1, -1] += 1
    assert read_picture(other).pixels_sha256 not in hashes


def test_the_hash_tells_sizes_apart_and_ignores_hidden_colours():
    def digest(pixels):
        return read_picture(pixels).pixels_sha256

    assert digest(np.zeros((4, 6), np.uint8)) != digest(np.zeros((6, 4), np.uint8))
    assert digest(VIVID[..., 0]) == digest(VIVID[..., [0, 0, 0]])
    shown = VIVID[..., :1] == 200
    assert digest(np.dstack([VIVID, shown * np.uint8(255)])) == digest(
        np.dstack([VIVID * shown, shown * np.uint8(255)])
    )


def profile_of_a_table():
    """As a scanner's: a table from the corners of RGB to Lab, which no matrix can stand for."""
    corners, ramps = np.random.default_rng(0).integers(60, 200, 24, np.uint8).tobytes(), bytes(range(256)) * 3
    table = b"mft1\0\0\0\0\3\3\2\0" + (np.eye(3) * 65536).astype(">i4").tobytes() + ramps + corners + ramps
    header = (144 + len(table)).to_bytes(4) + b"\0\0\0\0\2\0\0\0scnrRGB Lab " + bytes(12) + b"acsp"
    return header.ljust(128, b"\0") + struct.pack(">I4sII", 1, b"A2B0", 144, len(table)) + table


@pytest.mark.parametrize(
    "profile", [imagecodecs.cms_profile("adobergb"), LINEAR_PROFILE, profile_of_a_table()], ids=len
)
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_a_large_picture_has_the_colours_of_a_small_one(tmp_path, profile, dtype):
    small = np.random.default_rng(0).integers(0, white := np.iinfo(dtype).max, (100, 1500, 3), dtype, endpoint=True)
    for name, pixels in ("small", small), ("large", np.tile(small, (15, 1, 1))):
        tifffile.imwrite(tmp_path / f"{name}.tif", pixels, iccprofile=profile)
    expected = read_picture(tmp_path / "small.tif").pixels.astype(int)
    assert np.abs(expected - small / white * 255).mean() > 5
    assert np.abs(read_picture(tmp_path / "large.tif").pixels[-100:] - expected).max() <= 1
