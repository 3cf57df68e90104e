"""In every command that writes, labels and file names stay text, and all that is written lies in the output folder."""

import csv
import json
import os
import re
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
import yaml
from PIL import Image

from ellipselex.label_maps import write_label_map
from ellipselex_simulate import load_dataset
from ellipselex_simulate.report.spreadsheets import write_csv
from ellipselex_ui.cli import run

LABELS = ["../../up", "=1+1;@a", "<script>a</script>", "a\x1b]0;b\x07[red]", "no: {a} #\nnc: 0", "CON"]
STEMS = ["=1+1", "a;@b", "[red]a&amp", "-x.. y", "a...", "猫"]
if os.name != "nt":  # where no file can have such a name
    STEMS[3:] = ["<script>\x1b]0;b\x07", "x\\..\\..\\up", "NUL"]
FAST = "--method", "ellipse-low", "--refine", "none"
_NOT_ON_WINDOWS = re.compile(r'[<>:"|?*\\\x00-\x1f]|[. ]$|^(con|prn|aux|nul|com\d|lpt\d) *(\.|$)', re.IGNORECASE)


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs a command beside a COCO file and a VOC folder with odd names, and checks what it prints and writes."""
    (here := tmp_path / "deep" / "here").mkdir(parents=True)
    monkeypatch.chdir(here)
    monkeypatch.setenv("ELLIPSELEX_PROFILES", "profiles")
    for folder in "voc/JPEGImages", "voc/ImageSets/Segmentation":
        Path(folder).mkdir(parents=True)
    mask, document = np.zeros((24, 32), np.uint8), {"images": [], "categories": [], "annotations": []}
    mask[4:16, 4:16] = 1
    for number, (stem, label) in enumerate(zip(STEMS, LABELS, strict=True)):
        Image.fromarray(mask * 150 + 9 * number).save(f"voc/JPEGImages/{stem}.png")
        for folder in "voc/SegmentationClass", "one", "other":
            write_label_map(Path(folder, f"{stem}.png"), mask * (folder != "other"))
        # A backslash in a COCO file parts folders.
        if "\\" not in stem:
            document["images"].append({"id": label, "file_name": f"voc/JPEGImages/{stem}.png"})
        document["categories"].append({"id": number, "name": label})
        outline = {"segmentation": [[4, 4, 16, 4, 16, 16, 4, 16]], "bbox": [4, 4, 12, 12]}
        image = document["images"][-1]["id"]
        document["annotations"].append({"id": label, "image_id": image, "category_id": number, **outline})
    Path("coco.json").write_text(json.dumps(document), "utf-8")
    before = set(tmp_path.rglob("*"))

    def command(*arguments):
        status, printed = run(list(map(str, arguments))), capsys.readouterr()
        assert status == 0, printed.err
        assert not {"\x1b", "\x07"} & set(printed.out + printed.err)
        assert all(path.is_relative_to(here / "out") for path in set(tmp_path.rglob("*")) - before)
        for sheet in Path("out").rglob("*.csv"):
            assert not formulas(sheet)
        return printed.out

    command.given = lambda path, text: (path.write_text(text, "utf-8"), before.add(here / path))
    return command


def formulas(sheet):
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        lines = file.readlines()
    cells = (cell for delimiter in ",;" for line in csv.reader(lines, delimiter=delimiter) for cell in line)
    return [cell for cell in cells if re.match(r"\s*([=+@]|-(?![0-9.]+(,|$)))", cell)]


def test_select_and_export(command):
    options = "--annotations", "coco.json", "--label", LABELS[0], "--answers", "y,n", "--out", "out"
    assert len(command("select", "voc/JPEGImages", *options, *FAST).splitlines()) == len(STEMS)
    command("export", "out", "--format", "all")
    assert sorted(yaml.safe_load(Path("out/export-yolo/data.yaml").read_bytes())["names"].values()) == sorted(LABELS)
    written = [path.relative_to("out") for path in Path("out").rglob("*")]
    assert not [path for path in written if _NOT_ON_WINDOWS.search(path.name)]
    assert len({str(path).casefold() for path in written}) == len(written)
    assert {target.category for _, target in load_dataset("out").objects()} == set(LABELS)


def test_segment(command):
    assert len(command("segment", "voc/JPEGImages", "--method", "otsu", "--out", "out").splitlines()) == len(STEMS)


def test_fuse_and_score(command):
    command("fuse", "one", "other", "--out", "out")
    assert {path.stem for path in Path("out").iterdir()} == set(STEMS)
    assert "[red]a&amp" in command("score", "out", "--truth", "one")


@pytest.mark.parametrize("other", ["A", "e\u0301"])
def test_names_that_are_one_on_windows_or_macos_do_not_overwrite_each_other(tmp_path, monkeypatch, capsys, other):
    monkeypatch.chdir(tmp_path)
    for folder in "one", "two":
        for name in "a", "é", other:
            write_label_map(Path(folder, f"{name}.png"), np.eye(4, dtype=np.uint8))
    if len(list(Path("one").iterdir())) < 3:
        pytest.skip("this disk takes the two names for one")
    assert run(["segment", "one", "--method", "otsu", "--out", "out"]) == 0
    assert len([path for path in Path("out/otsu/labels").iterdir() if path.stem.endswith("-2")]) == 1
    assert run(["fuse", "one", "two", "--out", "fused"]) == 1
    assert re.search("rename one|keep one", capsys.readouterr().err)


def test_evaluate(command):
    options = "--method", "otsu", "--protocol", "hybrid", "--clicks", 2, "--no-by-hand", "--workers", 0
    command("evaluate", "coco.json", *options, "--out", "out")
    tags, parser = set(), HTMLParser()
    parser.handle_starttag = lambda tag, _: tags.add(tag)
    parser.feed(Path("out/report.html").read_text("utf-8"))
    assert "table" in tags and "script" not in tags
    assert "'=1+1;'@a" in Path("out/rows.csv").read_text("utf-8")


def test_train(command):
    assert r"a\x1b]0;b\x07[red]" in command("train", "svm", "coco.json", "--steps", 1, "--out", "out/model")


def test_choose(command, monkeypatch):
    monkeypatch.setattr("ellipselex.choosing.observation.cnn_features", lambda scene: scene.image.mean(axis=(0, 1)))
    plain = [stem for stem in STEMS if stem.isprintable()]
    command.given(Path("voc/class_names.txt"), "ground\n=1+1")
    for split in "train", "val":
        command.given(Path(f"voc/ImageSets/Segmentation/{split}.txt"), "\n".join(plain))
    options = "--pool", "one", "--pool", "other", "--workers", 0, "--out", "out"
    command("choose", "--voc", "voc", "--selector", "svm", *options)
    command("choose", "voc/JPEGImages", "--chooser", "out/chooser.safetensors", *options)
    assert {path.stem for path in Path("out/predictions/selector").iterdir()} == set(STEMS)


def test_study(command):
    """In a process of its own, since a window that lacks an answer waits for ever."""
    Path("answers.txt").write_text("y\n" * (2 * len(LABELS) + 1), "utf-8")  # to start and to answer each, and to close
    options = "--input", "replay:answers.txt", "--targets", "6", "--answers", "1", *FAST, "--out", "out"
    unseen = os.environ | {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"}
    subprocess.run(
        [sys.executable, "-m", "ellipselex_ui", "study", "coco.json", *options], env=unseen, timeout=120, check=True
    )
    (sheet,) = Path("out").glob("*/answers.csv")
    assert "'=1+1;'@a" in sheet.read_text("utf-8") and not formulas(sheet)
    assert {path.name for path in Path().iterdir()} == {"answers.txt", "coco.json", "one", "other", "out", "voc"}


def test_a_heading_is_no_formula_and_a_negative_number_stays_one(tmp_path):
    write_csv(tmp_path / "a.csv", ["=a", "gain"], [["-a", "-1.20"]])
    assert (tmp_path / "a.csv").read_text("utf-8-sig").split() == ["'=a,gain", "'-a,-1.20"]
