import json

import numpy as np
import pytest
from PIL import Image, ImageFilter
from scipy.io import savemat

import ellipselex_simulate as lab
from ellipselex import EllipselexError
from ellipselex.run_lengths import to_rle

SQUARE = np.zeros((40, 60), dtype=bool)
SQUARE[10:30, 10:30] = True


def masks(dataset):
    return [target.patch().mask() for _, target in dataset.objects()]


def keys(dataset):
    return {(image.id, target.id) for image, target in dataset.objects()}


def test_every_form_of_coco_segmentation_gives_the_same_mask(coco):
    runs = [410, *[20, 20] * 19, 20, 1210]
    forms = [
        {},
        {"segmentation": [10, 10, 30, 10, 30, 30, 10, 30]},
        {"segmentation": [[1, 1, 2, 2], [[10, 10], [30, 10], [30, 30], [10, 30]]]},
        {"segmentation": to_rle(SQUARE)},
        {"segmentation": {"size": [40, 60], "counts": runs}},
        {"id": "x", "image_id": "1", "category_id": 3.0, "iscrowd": "0"},
        {"id": 0},
    ]
    dataset = lab.load_dataset(coco(forms))
    assert len(keys(dataset)) == len(forms)
    assert all(np.array_equal(mask, SQUARE) for mask in masks(dataset))
    assert {target.category for _, target in dataset.objects()} == {"cup"}


def test_compressed_codes_of_random_masks_are_read_exactly(coco):
    rng = np.random.default_rng(0)
    truths = [rng.random((40, 60)) < share for share in (0.002, 0.05, 0.5, 0.99, 1)]
    assert np.array_equal(masks(lab.load_dataset(coco([{"segmentation": to_rle(mask)} for mask in truths]))), truths)


@pytest.mark.parametrize(
    ("annotation", "reason"),
    [
        ({"iscrowd": 1}, "crowd"),
        ({"iscrowd": True}, "crowd"),
        ({"segmentation": []}, "no segmentation"),
        ({"segmentation": [[1, 1, 5, 5]]}, "degenerate polygon"),
        ({"segmentation": [[5, 5, 5, 5, 5, 5]]}, "empty mask"),
        ({"segmentation": [[0, 0, 1e12, 0, 9, 9]]}, "far outside"),
        ({"segmentation": [[0, 0, float("nan"), 0, 9, 9]]}, "malformed"),
        ({"segmentation": [[0.1, 0.1, 0.9, 0.1, 0.9, 0.9]]}, "must be pixels"),
        ({"segmentation": [[1, 2, 3, 4, 5, 6, 7]]}, "malformed"),
        ({"segmentation": "text"}, "malformed"),
        ({"segmentation": {"size": [40, 60], "counts": [5, 5]}}, "malformed"),
        ({"segmentation": {"size": [40, 60], "counts": to_rle(SQUARE)["counts"][:-1]}}, "malformed"),
        ({"image_id": 9}, "not in the list"),
    ],
)
def test_unusable_coco_objects_are_counted_with_their_reason(coco, annotation, reason):
    dataset = lab.load_dataset(coco([{}, annotation]))
    ((given, count),) = dataset.skipped.items()
    assert (len(dataset), count) == (1, 1)
    assert reason in given


def test_coco_images_are_found_without_their_size_and_from_a_windows_path(coco):
    images = [{"id": 1, "file_name": r"C:\labels\a.jpg"}, {"id": 2, "file_name": "gone.jpg"}]
    dataset = lab.load_dataset(coco([{}, {"image_id": 2}], images=images, categories=None).parent)
    assert np.array_equal(masks(dataset), [SQUARE])
    assert dataset.skipped == {"image file missing": 1}


def test_a_missing_image_is_not_replaced_by_another_of_its_name(coco):
    images = [{"id": 1, "file_name": "a.jpg"}, {"id": 2, "file_name": "second batch/a.jpg"}]
    dataset = lab.load_dataset(coco([{}, {"image_id": 2}], images=images))
    assert ([image.id for image in dataset.images], dataset.skipped) == (["1"], {"image file missing": 1})


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"annotations": None}, "no list of annotations"),
        ({"images": [{"id": 1, "file_name": "gone.jpg"}]}, "image file missing: 1.*--images"),
        ({"images": [{"id": 1, "file_name": "a.jpg"}, {"id": "1", "file_name": "b.jpg"}]}, "to two images"),
    ],
)
def test_a_coco_file_that_cannot_be_used_says_why(coco, parts, message):
    path = coco()
    path.write_text(json.dumps(json.loads(path.read_bytes()) | parts), encoding="utf-8")
    with pytest.raises(EllipselexError, match=message):
        lab.load_dataset(path)


def white_at_index_zero(grey):
    picture = Image.fromarray(np.where(SQUARE, 0, 1).astype(np.uint8))
    picture.putpalette([255, 255, 255, 0, 0, 0])
    return picture


def with_a_stray_pixel(grey):
    picture = grey.convert("RGB").resize((240, 160), Image.Resampling.NEAREST)
    picture.putpixel((50, 50), (255, 0, 255))
    return picture


@pytest.mark.parametrize(
    ("name", "saved"),
    [
        ("a.png", lambda grey: grey),
        ("a_mask.PNG", lambda grey: grey.convert("1")),
        ("a.png", lambda grey: Image.fromarray(SQUARE.astype(np.uint8))),
        ("a.png", lambda grey: Image.fromarray(SQUARE.astype(np.uint16) * 65535)),
        ("a.png", lambda grey: grey.filter(ImageFilter.GaussianBlur(0.5))),
        ("a.png", lambda grey: Image.merge("LA", [Image.new("L", grey.size), grey])),
        ("a.png", white_at_index_zero),
        ("a.png", with_a_stray_pixel),
        ("a.jpg", lambda grey: grey.convert("RGB")),
    ],
)
def test_a_mask_is_one_object_however_it_was_saved(tmp_path, photo, name, saved):
    photo(tmp_path / "images" / "a.jpg")
    (tmp_path / "masks").mkdir()
    saved(Image.fromarray(SQUARE * np.uint8(255))).save(tmp_path / "masks" / name)
    (mask,) = masks(lab.load_dataset(tmp_path))
    step = len(mask) // 40
    assert np.array_equal(mask[::step, ::step], SQUARE)


def test_label_images_hold_several_objects_unless_they_are_ambiguous(tmp_path, photo):
    labels = SQUARE.astype(np.uint8)
    labels[5:15, 40:50] = 2
    (tmp_path / "masks").mkdir()
    palettes = {"ids": [0, 1, 2], "colours": [[0, 0, 0], [255, 0, 0], [0, 90, 0]], "trimap": [0, 255, 128]}
    for name, palette in palettes.items():
        photo(tmp_path / "images" / f"{name}.jpg")
        Image.fromarray(np.array(palette, dtype=np.uint8)[labels]).save(tmp_path / "masks" / f"{name}.png")
    dataset = lab.load_dataset(tmp_path)
    assert sorted(mask.sum() for mask in masks(dataset)) == [100, 100, 400, 400]
    assert "grey and of white" in next(iter(dataset.skipped))


def test_voc_objects_have_classes_and_their_undecided_pixels_are_not_scored(tmp_path, photo):
    photo(tmp_path / "JPEGImages" / "a.jpg")
    for kind, value in (("Object", 1), ("Class", 12)):
        (tmp_path / f"Segmentation{kind}").mkdir()
        Image.fromarray(np.where(SQUARE, value, 255).astype(np.uint8)).save(tmp_path / f"Segmentation{kind}" / "a.png")
    (tmp_path / "ImageSets" / "Segmentation").mkdir(parents=True)
    (tmp_path / "ImageSets" / "Segmentation" / "val.txt").write_bytes(b"\xef\xbb\xbfa\r\ngone\r\n")
    dataset = lab.load_dataset(tmp_path)
    (row,) = lab.simulate(dataset, [lab.Condition("ellipse-high")], workers=0).rows
    drawn = row.mask(SQUARE.shape)
    found = (drawn & SQUARE).sum()
    assert (row.category, dataset.skipped.total()) == ("dog", 1)
    assert drawn.sum() > found
    assert row.f1[-1] == pytest.approx(2 * found / (found + 400), abs=1e-5)
    with pytest.raises(EllipselexError, match="choose from val"):
        lab.load_dataset(tmp_path, split="train")


def test_bsds_regions_come_from_the_first_person_and_are_not_tiny(tmp_path, photo):
    photo(tmp_path / "images" / "val" / "7.jpg")
    first = np.repeat(np.arange(1, 5, dtype=np.uint16), 10)[:, None] * np.ones(60, dtype=np.uint16)
    first[0, :12] = 5  # exactly 0.5%
    people = np.array([[{"Segmentation": first}, {"Segmentation": first * 0 + 9}]], dtype=object)
    (tmp_path / "groundTruth" / "val").mkdir(parents=True)
    savemat(tmp_path / "groundTruth" / "val" / "7.mat", {"groundTruth": people})
    assert keys(lab.load_dataset(tmp_path, regions_per_image=9)) == {("7", str(label)) for label in range(1, 5)}
    drawn = [keys(lab.load_dataset(tmp_path, seed=seed)) for seed in range(8)]
    assert {len(each) for each in drawn} == {1}
    assert len(set.union(*drawn)) > 1


def test_samples_are_seeded_and_nested(shapes):
    assert len(shapes.sample(3)) == 3
    assert keys(shapes.sample(3)) < keys(shapes.sample(6)) != keys(shapes.sample(6, seed=1))
    assert keys(shapes.sample(999)) == keys(shapes)
