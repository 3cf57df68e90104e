import csv
import shutil

import numpy as np
import pytest
import typer
from PIL import Image

from ellipselex import Chooser, EllipselexError
from ellipselex_ui.commands.choose import choose


def run(*arguments):
    app = typer.Typer()
    app.command()(choose)
    typer.main.get_command(app).main([*map(str, arguments), "--workers", "0"], standalone_mode=False)


def pool(voc):
    return "--pool", voc / "day", "--pool", f"dusk={voc / 'night'}"


def labels(path):
    with Image.open(path) as opened:
        return np.asarray(opened)


def test_train_score_and_use_again(voc, tmp_path, capsys):
    out = tmp_path / "out"
    run("--voc", voc, "--out", out, *pool(voc))
    assert "Scored 4 of 4 images" in capsys.readouterr().out
    for name in ("é 10.png", "é 11.png"):
        assert np.array_equal(labels(out / "predictions/dusk" / name), labels(voc / "night" / name))
        assert np.array_equal(labels(out / "predictions/selector" / name), labels(voc / "SegmentationClass" / name))
    with (out / "iou.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = {row["class"]: row for row in csv.DictReader(file)}
    assert rows["mean"]["selector"] == rows["mean"]["oracle"] == "100.00" and float(rows["disc"]["day"]) < 60
    assert {path.stem for path in out.glob("*.csv")} == {"accuracy", "attributes", "choices", "gain", "iou", "steps"}

    saved, expected = out / "chooser.safetensors", labels(voc / "SegmentationClass/é 13.png")
    run(voc / "JPEGImages/é 13.jpg", "--chooser", saved, "--out", tmp_path / "new", *pool(voc))
    assert np.array_equal(labels(tmp_path / "new/predictions/selector/é 13.png"), expected)
    with pytest.raises(EllipselexError, match="day, dusk; given: day"):
        run("--voc", voc, "--chooser", saved, "--out", out, "--pool", voc / "day")

    for index in range(10, 14):
        (voc / f"SegmentationClass/é {index}.png").unlink()
    shutil.rmtree(out / "predictions")
    run("--voc", voc, "--out", out, *pool(voc))
    assert "Not scored" in capsys.readouterr().out and not (out / "iou.csv").exists()
    assert np.array_equal(labels(out / "predictions/selector/é 13.png"), expected)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda voc: (voc / "night/é 12.png").unlink(), "night has no label map of 'é 12'"),
        (lambda voc: (voc / "SegmentationClass/é 3.png").unlink(), "has no label map of 'é 3'"),
        (lambda voc: (voc / "JPEGImages/é 13.jpg").write_bytes(b""), "the file is empty"),
        (lambda voc: Image.new("L", (5, 5)).save(voc / "day/é 13.png"), "5 x 5 pixels"),
        (lambda voc: (voc / "ImageSets/Segmentation/val.txt").write_text("../day/x"), "has no image of"),
        (lambda voc: (voc / "ImageSets/Segmentation/val.txt").write_text("é", encoding="cp1252"), "not UTF-8"),
        (lambda voc: shutil.rmtree(voc / "ImageSets"), "not a VOC folder"),
    ],
)
def test_bad_data_stops_it_before_anything_is_written(voc, tmp_path, spoil, cause):
    spoil(voc)
    with pytest.raises(EllipselexError, match=cause):
        run("--voc", voc, "--out", tmp_path / "out", *pool(voc))
    assert not (tmp_path / "out").exists()


def test_it_never_writes_over_the_pool(voc, tmp_path):
    shutil.copytree(voc / "day", tmp_path / "predictions/day")
    with pytest.raises(EllipselexError, match="would overwrite"):
        run("--voc", voc, "--out", tmp_path, "--pool", tmp_path / "predictions/day", "--pool", voc / "night")


@pytest.fixture
def no_cnn(monkeypatch):
    monkeypatch.setattr("ellipselex.choosing.observation.cnn_features", lambda scene: scene.image.mean(axis=(0, 1)))


def test_a_second_run_loses_nothing_and_scores_no_training_image(voc, tmp_path, capsys, no_cnn):
    out, saved = tmp_path / "out", tmp_path / "out/chooser.safetensors"
    out.mkdir()
    saved.write_bytes(b"an earlier one")
    (voc / "ImageSets/Segmentation/both.txt").write_text("é 0\né 1\né 10", encoding="utf-8")
    run("--voc", voc, "--val", "both", "--selector", "svm", "--out", out, *pool(voc))
    assert "Scored 1 of 3 images" in capsys.readouterr().out
    assert (out / "chooser-earlier-1.safetensors").read_bytes() == b"an earlier one"
    for _ in range(2):
        run("--voc", voc, "--val", "both", "--chooser", saved, "--out", tmp_path / "again", *pool(voc))
        assert "Scored 1 of 3 images" in capsys.readouterr().out
    for source in (["--voc", voc], [voc / "JPEGImages"]):
        with pytest.raises(EllipselexError, match=r"accuracy\.csv would be lost"):
            run(*source, "--chooser", saved, "--out", out, *pool(voc))


def test_the_users_own_table_is_not_replaced(voc):
    (voc / "attributes.csv").write_text("mine")
    with pytest.raises(EllipselexError, match=r"attributes\.csv would be lost"):
        run("--voc", voc, "--out", voc, *pool(voc))


def test_masks_of_0_and_255_are_refused_before_the_models_start(voc, tmp_path):
    for path in (voc / "SegmentationClass").iterdir():
        Image.fromarray(np.uint8(255) * (labels(path) > 0)).save(path)
    with pytest.raises(EllipselexError, match="255 is not scored"):
        run("--voc", voc, "--out", tmp_path / "out", *pool(voc))
    assert not (tmp_path / "out").exists()


def test_five_black_tiny_images_and_a_class_that_they_lack(no_cnn):
    images = [np.zeros((*shape, 3), dtype=np.uint8) for shape in ((1, 1), (1, 9), (9, 1), (2, 3), (16, 16))]
    truths = [np.ones(image.shape[:2], dtype=np.uint8) for image in images]
    maps = {"right": truths, "wrong": [2 * truth for truth in truths]}
    chooser = Chooser.train(images, truths, pool=maps, selector="svm", steps=2)
    assert chooser.choose(images[1], pool={name: each[1] for name, each in maps.items()}).labels.tolist() == [[1] * 9]
