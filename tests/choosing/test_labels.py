import cv2
import numpy as np
import pytest
from PIL import Image

from ellipselex import EllipselexError
from ellipselex.choosing.labels import PALETTE, VOC_CLASSES, class_map, write_class_map

FORMS = {
    "palette": write_class_map,
    "grey": lambda path, labels: Image.fromarray(labels).save(path),
    "16 bits": lambda path, labels: Image.fromarray(labels.astype(np.uint16)).save(path),
    "grey as RGB": lambda path, labels: Image.fromarray(labels).convert("RGB").save(path),
    "grey palette": lambda path, labels: Image.fromarray(labels).convert("P").save(path),
    "colours": lambda path, labels: Image.fromarray(PALETTE[labels]).save(path),
    "colours of 16 bits": lambda path, labels: cv2.imwrite(str(path), PALETTE[labels][..., ::-1] * np.uint16(257)),
    "transparent ground": lambda path, labels: Image.fromarray(
        np.dstack([PALETTE[labels], np.uint8(255) * (labels > 0)])
    ).save(path),
    "palette TIFF": lambda path, labels: (write_class_map(path, labels), Image.open(path).copy().save(path, "TIFF")),
    "colours with alpha": lambda path, labels: Image.fromarray(PALETTE[labels]).convert("RGBA").save(path),
}


def test_the_palette_is_vocs():
    assert PALETTE[[1, 7, 15, 255]].tolist() == [[128, 0, 0], [128, 128, 128], [192, 128, 128], [224, 224, 192]]


# A car is grey and an aeroplane pure red, so both come from the reader as 128.
@pytest.mark.parametrize("row", [(0, 15, 255), (0, 7, 7), (0, 1, 1), (0, 0, 0), (8, 8, 9)])
@pytest.mark.parametrize("form", FORMS)
def test_every_way_to_save_labels_reads_the_same(tmp_path, form, row):
    labels = np.array([row, row], dtype=np.uint8)
    FORMS[form](tmp_path / "a.png", labels)
    assert np.array_equal(class_map(tmp_path / "a.png", VOC_CLASSES, (2, 3)), labels)


def test_a_palette_that_an_optimiser_renumbered_is_not_misread(tmp_path):
    picture = Image.fromarray(np.array([[0, 1]], dtype=np.uint8))
    picture.putpalette(PALETTE[[0, 15]].tobytes())
    picture.save(tmp_path / "a.png")
    with pytest.raises(EllipselexError, match="name different classes"):
        class_map(tmp_path / "a.png", VOC_CLASSES, (1, 2))


@pytest.mark.parametrize(
    ("pixels", "cause"), [([[0, 21]], "label 21"), ([[(0, 0, 0), (9, 200, 3)]], "9, 200, 3"), ([[0, 1, 1]], "3 x 1")]
)
def test_a_map_that_does_not_fit_is_named_with_the_cause(tmp_path, pixels, cause):
    Image.fromarray(np.array(pixels, dtype=np.uint8)).save(tmp_path / "a.png")
    with pytest.raises(EllipselexError, match=rf"a\.png.*{cause}"):
        class_map(tmp_path / "a.png", VOC_CLASSES, (1, 2))


def test_labels_of_a_sideways_photograph_turn_with_it(tmp_path):
    labels, exif = np.arange(6, dtype=np.uint8).reshape(2, 3), Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (3, 2)).save(tmp_path / "a.jpg", exif=exif)
    assert np.array_equal(class_map(labels, VOC_CLASSES, (3, 2), tmp_path / "a.jpg"), np.rot90(labels, -1))


def test_black_beside_a_transparent_corner_is_not_taken_for_a_class(tmp_path):
    Image.fromarray(np.array([[(0, 0), (0, 255), (3, 255)]], dtype=np.uint8)).save(tmp_path / "a.png")
    with pytest.raises(EllipselexError, match="transparent and black"):
        class_map(tmp_path / "a.png", VOC_CLASSES, (1, 3))
