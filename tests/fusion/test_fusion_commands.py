import json

import numpy as np
import pytest
import typer
from PIL import Image
from typer.testing import CliRunner

from ellipselex import EllipselexError
from ellipselex.label_maps import read_label_map, write_label_map
from ellipselex_ui.commands.fuse import fuse
from ellipselex_ui.commands.score import score

app = typer.Typer()
app.command()(fuse)
app.command()(score)


def halves(column):
    return np.tile(np.arange(20) >= column, (10, 1)).astype(np.uint8)


def run(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


@pytest.fixture(autouse=True)
def folders(tmp_path, monkeypatch):
    """Three programs' maps of two images. The middle one is the consensus."""
    monkeypatch.chdir(tmp_path)
    for folder, shift, suffix in ("a", -1, "png"), ("b", 0, "npy"), ("c", 1, "PNG"):
        write_label_map(tmp_path / "maps" / folder / f"cat.{suffix}", halves(12 + shift))
        write_label_map(tmp_path / "maps" / folder / f"dog.1.{suffix}", halves(15 + shift) * 9)
    (tmp_path / "maps/a/._cat.png").write_bytes(b"what macOS leaves")
    (tmp_path / "maps/a/notes.txt").touch()


def test_files_are_fused():
    assert "regions 2" in run("fuse", "maps/a/cat.png", "maps/b/cat.npy", "maps/c/cat.PNG").stdout
    assert np.array_equal(read_label_map("fused.png"), halves(12))


def test_folders_are_fused_name_by_name():
    run("fuse", "maps/a", "maps/b", "maps/c", "--out", "out")
    assert np.array_equal([read_label_map(f"out/{name}.png") for name in ("cat", "dog.1")], [halves(12), halves(15)])


def test_nothing_is_replaced_unasked_and_an_input_never(tmp_path):
    write_label_map(tmp_path / "fused.png", halves(1))
    with pytest.raises(EllipselexError, match="--overwrite"):
        run("fuse", "maps/a/cat.png")
    with pytest.raises(EllipselexError, match="among the maps"):
        run("fuse", ".", "maps/a/cat.png", "--overwrite")
    assert np.array_equal(read_label_map("fused.png"), halves(1))
    run("fuse", "maps/a/cat.png", "--overwrite")
    assert np.array_equal(read_label_map("fused.png"), halves(11))


def test_a_photograph_is_not_taken_for_a_label_map():
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (120, 120, 3), dtype=np.uint8)).save("photo.png")
    with pytest.raises(EllipselexError, match="photograph"):
        run("fuse", "photo.png")


def test_a_folder_is_scored_against_the_other_maps_of_the_same_names():
    scores = json.loads(run("score", "maps/b", "--truth", "maps", "--json").stdout)
    assert list(scores["images"]) == ["cat", "dog.1"]
    assert scores["mean"]["bde"] == pytest.approx(1 / 2)  # with itself among them, it would be 1 / 3


def test_a_file_is_scored_against_files_of_any_name():
    heading, row = run("score", "maps/b/cat.npy", "--truth", "maps/b/dog.1.npy").stdout.splitlines()
    assert dict(zip(heading.split(), row.split(), strict=False))["BDE"] == "2.500"


def test_true_maps_alone_are_compared_with_each_other():
    assert json.loads(run("score", "--truth", "maps", "--json").stdout)["mean"]["bde"] == pytest.approx(5 / 6)


def test_images_that_were_not_scored_are_counted(tmp_path):
    (tmp_path / "maps/b/cat.npy").unlink()
    assert "1 of the 2 images" in run("score", "maps/b", "--truth", "maps/a").stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("fuse maps/a maps/odd --out out", "odd lacks 2 of the others' maps, such as 'cat'"),
        ("fuse maps/a/cat.png maps/odd/wide.npy", "cat.png has 20 x 10 pixels and .*wide.npy has 30 x 10"),
        ("fuse maps/a/cat.png maps/b/cat.npy --out out.jpg", r"\.png or \.npy"),
        ("fuse maps/a maps/b maps/c", "maps of several images"),
        ("fuse maps", "no label maps in the folder"),
        ("fuse nowhere", "cannot read nowhere"),
        ("score maps/odd --truth maps/a", "no true map has the name of .*wide.npy"),
        ("score maps/odd/wide.npy --truth maps/a/cat.png", "wide.npy and the truth differ in size"),
        ("score --truth maps/a", "no image has two"),
    ],
)
def test_mistakes_are_named(tmp_path, arguments, cause):
    write_label_map(tmp_path / "maps/odd/wide.npy", np.zeros((10, 30), dtype=int))
    with pytest.raises(EllipselexError, match=cause):
        run(*arguments.split())
