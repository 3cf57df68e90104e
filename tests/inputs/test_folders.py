"""Data sets laid out and named as people's systems and tools leave them."""

import json
import shutil
import unicodedata
from collections import Counter

import numpy as np
import pytest
from PIL import Image

from ellipselex import EllipselexError
from ellipselex.choosing.labels import PALETTE, write_class_map
from ellipselex.label_maps import read_label_map, write_label_map
from ellipselex.labels import read_labels
from ellipselex_simulate import load_dataset
from ellipselex_simulate.choosing.inputs import voc_classes, voc_items
from ellipselex_simulate.evaluation.interaction import Interaction
from ellipselex_simulate.training.sources import read_data
from ellipselex_ui.cli import run
from ellipselex_ui.profiles import Profile

CLASSES = np.zeros((20, 40), np.uint8)
CLASSES[2:9, 2:9] = CLASSES[2:9, 20:29] = 1
CLASSES[12:19, 5:15] = 2
OBJECTS = CLASSES + np.uint8(2) * (CLASSES == 1) * (np.arange(40) > 10)
NAMES = ["background", "café", "hot dog"]
LIST = "ImageSets/Segmentation/val.txt"


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, np.ndarray):
        Image.fromarray(content).save(path)
    else:
        path.write_bytes(content.encode() if isinstance(content, str) else content)


def nfd(text):
    return unicodedata.normalize("NFD", text)


def rename(root, old, new):
    (root / old).rename(root / new)


def litter(root):
    for folder in [root, *filter(lambda path: path.is_dir(), root.rglob("*"))]:
        for name in [*(f"._{path.name}" for path in folder.iterdir()), ".DS_Store", "Thumbs.db", "desktop.ini"]:
            put(folder / name, b"\0\5\26\7")
        for hidden in "__MACOSX", "@eaDir", ".ipynb_checkpoints", "$RECYCLE.BIN":
            put(folder / hidden / "é.png", b"\0")


def as_cvat(root):
    (root / "class_names.txt").unlink()
    put(root / "labelmap.txt", "# label:color_rgb:parts:actions\ncafé:250,50,83::\nbackground:0,0,0::\nhot dog:9,9,9::")
    put(root / "SegmentationClass/día 1/é.png", np.array([(0, 0, 0), (250, 50, 83), (9, 9, 9)], np.uint8)[CLASSES])
    put(root / "SegmentationObject/día 1/é.png", PALETTE[OBJECTS])


def as_npy(root):
    (root / "SegmentationClass/día 1/é.png").unlink()
    np.save(root / "SegmentationClass/día 1/é.npy", CLASSES.astype(np.int32))


VOC = {
    "clean": lambda root: None,
    "litter": litter,
    "Notepad": lambda root: put(root / LIST, "\r\n día 1/é \r\n\r\ndía 1/é".encode("utf-8-sig")),
    "PowerShell": lambda root: put(root / LIST, "día 1\\é.jpg\r\n".encode("utf-16")),
    "decomposed list": lambda root: put(root / LIST, nfd("día 1/é")),
    "capitals in the list": lambda root: put(root / LIST, "DÍA 1/É"),
    "paths": lambda root: put(root / LIST, "/JPEGImages/día 1/é.jpg /SegmentationClass/día 1/é.png"),
    "decomposed folder": lambda root: rename(root, "SegmentationClass/día 1", nfd("SegmentationClass/día 1")),
    ".JPG": lambda root: rename(root, "JPEGImages/día 1/é.jpg", "JPEGImages/día 1/é.JPG"),
    "_mask": lambda root: rename(root, "SegmentationClass/día 1/é.png", "SegmentationClass/día 1/É_mask.PNG"),
    "small letters": lambda root: [rename(root, path.name, path.name.lower()) for path in list(root.iterdir())],
    ".TXT": lambda root: rename(root, LIST, "ImageSets/Segmentation/Val.TXT"),
    "labelme's names": lambda root: put(root / "class_names.txt", nfd("\r\n".join(["\ufeff__ignore__", *NAMES, ""]))),
    "class masks only": lambda root: shutil.rmtree(root / "SegmentationObject"),
    "CVAT": as_cvat,
    ".npy": as_npy,
    "previews": lambda root: put(root / "SegmentationClass/día 1/é.jpg", CLASSES),
}


@pytest.fixture
def voc(tmp_path):
    put(tmp_path / LIST, "día 1/é\n")
    put(tmp_path / "class_names.txt", "\n".join(NAMES))
    put(tmp_path / "JPEGImages/día 1/é.jpg", 100 * CLASSES)
    write_class_map(tmp_path / "SegmentationClass/día 1/é.png", CLASSES)
    write_class_map(tmp_path / "SegmentationObject/día 1/é.png", OBJECTS)
    return tmp_path


def found(dataset):
    assert not dataset.skipped and not dataset.unlabelled_images
    return sorted((target.category, target.patch().box) for _, target in dataset.objects())


@pytest.mark.parametrize("way", VOC)
def test_a_voc_folder_reads_alike_for_training_and_choosing(voc, way):
    VOC[way](voc)
    wanted = [("café", (2, 2, 9, 9)), ("café", (2, 20, 9, 29)), ("hot dog", (12, 5, 19, 15))]
    assert found(load_dataset(voc)) == wanted
    (item,) = voc_items(voc, "val", {}, labelled=True)
    assert (item.name, voc_classes(voc)) == ("día 1/é", NAMES)
    assert np.array_equal(item.label_maps(NAMES), [CLASSES])


def test_labelme_writes_no_lists_and_marks_undecided_pixels_with_minus_one(voc):
    for folder in "ImageSets", "SegmentationObject":
        shutil.rmtree(voc / folder)
    (voc / "SegmentationClass/día 1/é.png").unlink()
    np.save(voc / "SegmentationClass/día 1/é.npy", np.int8([0, -1, 2])[CLASSES])
    (example,) = read_data([voc], Counter(), lambda _: None)[0]
    assert [target.category for target in example.targets] == ["hot dog"]
    assert np.array_equal(example.void.patch().mask(), CLASSES == 1)


def test_a_list_of_classes_with_no_background_does_not_shift_their_names(voc):
    put(voc / "class_names.txt", "\n".join(NAMES[1:]))
    with pytest.raises(EllipselexError, match="must begin with the background"):
        load_dataset(voc)


def test_black_and_white_masks_in_a_voc_folder_need_two_classes(voc):
    for kind in "Class", "Object":
        put(voc / f"Segmentation{kind}/día 1/é.png", np.uint8(255) * (CLASSES == 2))
    with pytest.raises(EllipselexError, match="names two classes"):
        load_dataset(voc)
    put(voc / "class_names.txt", "ground\ncell")
    assert found(load_dataset(voc)) == [("cell", (12, 5, 19, 15))]


def test_255_alone_is_undecided_in_a_folder_whose_other_masks_use_it_so(tmp_path):
    put(tmp_path / "class_names.txt", "ground\ncell")
    for name, values in {"a": (0, 0, 255), "b": (0, 255, 1)}.items():
        for folder in "JPEGImages", "SegmentationClass", "SegmentationObject":
            put(tmp_path / folder / f"{name}.png", np.uint8(values)[CLASSES])
    assert [image.id for image in load_dataset(tmp_path).images] == ["b"]


@pytest.mark.parametrize(("kept", "lost"), [("face", "face_mask"), ("face_mask", "face")])
def test_an_image_does_not_take_the_labels_of_another_with_a_like_name(tmp_path, monkeypatch, capsys, kept, lost):
    monkeypatch.chdir(tmp_path)
    put(tmp_path / LIST, f"{kept}\n{lost}")
    for folder in "JPEGImages", "first", "second":
        put(tmp_path / folder / f"{kept}.png", CLASSES)
        put(tmp_path / folder / f"{lost}.png", CLASSES[::-1])
    put(tmp_path / f"SegmentationClass/{kept}.png", CLASSES)
    dataset = load_dataset(tmp_path)
    assert ([image.id for image in dataset.images], dataset.skipped) == ([kept], {"mask missing": 1})
    with pytest.raises(EllipselexError, match=f"no label map of '{lost}'"):
        voc_items(tmp_path, "val", {"other": tmp_path / "SegmentationClass"}, labelled=False)
    assert run(["fuse", "first", "SegmentationClass", "--out", "out"]) == 1
    assert run(["score", "first", "--truth", "SegmentationClass"]) == 1
    assert run(["score", "--truth", "first", "--truth", "second", "--json"]) == 0
    assert {name: each["pri"] for name, each in json.loads(capsys.readouterr().out)["images"].items()} == {
        kept: 1,
        lost: 1,
    }


def test_a_folder_of_masks(tmp_path):
    put(tmp_path / "Images" / nfd("Día 1/é.JPG"), CLASSES)
    put(tmp_path / "MASKS/día 1/É.jpg_mask.png", CLASSES)
    litter(tmp_path)
    dataset = load_dataset(tmp_path)
    assert found(dataset) == [("object", (2, 2, 9, 29)), ("object", (12, 5, 19, 15))]
    assert len(dataset.of_images(["É.jpg"])) == 2


@pytest.mark.parametrize("file_name", ["día 1\\é.jpg", nfd("DÍA 1/É.JPG"), ".\\día 1\\é.jpg"])
def test_a_coco_folder(tmp_path, file_name):
    put(tmp_path / "images/día 1/é.jpg", CLASSES)
    document = {
        "images": [{"id": "é", "file_name": file_name}],
        "categories": [{"id": 1, "name": nfd(" café")}],
        "annotations": [{"id": "a", "image_id": "é", "category_id": 1, "segmentation": [[2, 2, 9, 2, 9, 9, 2, 9]]}],
    }
    put(tmp_path / "Annotations/Cats.JSON", json.dumps(document, ensure_ascii=False).encode("utf-8-sig"))
    litter(tmp_path)
    assert found(load_dataset(tmp_path)) == [("café", (2, 2, 9, 9))]


def test_maps_in_sub_folders_are_fused_and_scored_by_their_paths(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for folder, top, below in ("a", "é.png", "day/é.png"), ("b", nfd("É_seg.npy"), "DAY/é.PNG"):
        write_label_map(tmp_path / folder / top, CLASSES)
        write_label_map(tmp_path / folder / below, CLASSES[::-1])
    litter(tmp_path)
    assert run(["fuse", "a", "b", "--out", "out"]) == 0
    assert np.array_equal(read_label_map("out/day/é.png") > 0, CLASSES[::-1] > 0)
    capsys.readouterr()
    assert run(["score", "out", "--truth", "b", "--json"]) == 0
    printed = capsys.readouterr()
    assert {name: each["pri"] for name, each in json.loads(printed.out)["images"].items()} == {"é": 1, "day/é": 1}
    assert not printed.err


def test_a_log_of_actions_that_is_given_twice_counts_once(tmp_path):
    text = "action,seconds,method,protocol,image,object\nbox,5,sam,hybrid,a,1\n"
    put(tmp_path / "a.csv", text)
    put(tmp_path / "copy.csv", text.replace("\n", "\r\n").encode("utf-16"))
    assert Interaction([tmp_path / "a.csv", tmp_path / "a.csv", tmp_path / "copy.csv"]).sessions == {
        ("hybrid", "sam"): [5]
    }


def test_labels_from_a_spreadsheet(tmp_path):
    put(path := tmp_path / "labels.csv", 'cat;;\r\n;;\r\n"cup, large";;\r\n"12"" disc",\r\n')
    assert read_labels(path) == ["cat", "cup, large", '12" disc']
    put(path, "1;cat\n2;dog")
    with pytest.raises(EllipselexError, match="several columns"):
        read_labels(path)


def test_a_profile_is_found_however_its_name_is_typed(tmp_path, monkeypatch):
    monkeypatch.setenv("ELLIPSELEX_PROFILES", str(tmp_path))
    for name in "José", "प्रिया":
        put(tmp_path / f"{name}.toml", "[sound]\ntones = true")
        assert Profile.named(nfd(name).upper()).sound.tones
    for name in "../up", "aux", "COM1":
        with pytest.raises(EllipselexError, match=name):
            Profile.named(name)
