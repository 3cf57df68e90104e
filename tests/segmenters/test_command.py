import json

import numpy as np
import pytest
import typer
from PIL import Image
from typer.testing import CliRunner

import ellipselex
from ellipselex.metrics import f1
from ellipselex_ui.commands.segment import segment


@pytest.fixture
def run(tmp_path, monkeypatch, toys):
    """Runs the command in a folder that holds toys.png, and gives the paths printed, and stderr."""
    monkeypatch.chdir(tmp_path)
    Image.fromarray(toys[0]).save("toys.png")
    app = typer.Typer()
    app.command()(segment)

    def invoke(line):
        result = CliRunner().invoke(app, line, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout.replace("\\", "/").splitlines(), result.stderr

    return invoke


def read(path):
    return np.asarray(Image.open(path))


def test_it_writes_the_labels_and_an_overlay(run, toys):
    assert run("toys.png --method k-means:clusters=5 --out out")[0] == ["out/k-means/labels/toys.png"]
    assert np.array_equal(read("out/k-means/labels/toys.png"), ellipselex.segment(toys[0], "k-means", clusters=5))
    assert read("out/k-means/overlays/toys.png").shape == toys[0].shape


@pytest.mark.parametrize(("side", "suffix"), [(64, ".png"), (300, ".npy")])
def test_no_label_is_lost_when_there_are_many(run, side, suffix):
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (side, side, 3), dtype=np.uint8)).save("noise.png")
    [path], _ = run("noise.png --method quadtree:tolerance=0,min_side=1 --no-overlays")
    assert len(np.unique(read(path) if suffix == ".png" else np.load(path))) == side**2


@pytest.mark.parametrize(
    "prompt",
    [
        "--point 125,70 --background-point 100,70",
        "--box 113,22,138,118",
        "--ellipse 125,70,90,12,52",
        "--mask rough.png",
        "--scribbles strokes.png",
        "--box 113,22,138,118 --max-side 170",
    ],
)
def test_prompts(run, toys, prompt):
    bar = toys[1]["bar"]
    Image.fromarray(np.roll(bar, 2, axis=0)).save("rough.png")
    strokes = np.zeros((*bar.shape, 4), dtype=np.uint8)
    strokes[125, 50:90, 3] = 255  # black, on a clear layer
    Image.fromarray(strokes).save("strokes.png")
    [path], _ = run(f"toys.png --method graph-cut {prompt}")
    assert f1(read(path) > 0, bar) > 0.93
    changed = (read(path.replace("labels", "overlays")) != toys[0]).any(axis=2)
    assert np.array_equal(changed, read(path) > 0)


def test_no_result_replaces_another(run, tmp_path):
    names = ["in/A.bmp", "in/a.png", "in/a.tif", "in/deep/a.png", "other/a.png"]
    for width, name in enumerate(names, start=10):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        Image.new("L", (width, 8)).save(name)
    first = run("in --method otsu")[0]
    paths = first + run("other --method otsu")[0]
    assert run("in --method otsu")[0] == first  # the same job takes its own place again
    assert run("other --method otsu:dark=true")[0][0] not in paths
    assert len({path.casefold() for path in paths}) == 5
    for path in paths:
        record = json.loads((tmp_path / path.replace("labels", "records")).with_suffix(".json").read_bytes())
        assert read(path).shape == read(record["image"]).shape


def test_results_are_not_taken_for_images_and_a_file_in_the_way_is_kept(run, tmp_path):
    (theirs := tmp_path / "otsu" / "labels" / "toys.png").parent.mkdir(parents=True)
    theirs.write_bytes(b"someone's own")
    for _ in range(2):
        assert run(". --method otsu --out .")[0] == ["otsu/labels/toys-2.png"]
    assert theirs.read_bytes() == b"someone's own"


def test_a_bad_file_is_skipped_with_its_reason(run, tmp_path):
    (tmp_path / "broken.jpg").write_bytes(b"")
    Image.new("L", (8, 8)).save("small.png")
    paths, said = run(". --method region-growing --point 45,50")
    assert len(paths) == 1
    assert "broken.jpg: the file is empty" in said
    assert "small.png: the prompt's point" in said


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("--method otsu", "name at least one"),
        ("gone.png", "cannot read gone.png"),
        ("toys.png --method graph-cut", "needs a prompt"),
        ("toys.png --method otsu --point 1,1", "takes no prompt"),
        ("toys.png --method graph-cut --box 1,2,3", "--box takes TOP,LEFT,BOTTOM,RIGHT"),
        ("toys.png --method graph-cut --ellipse 1,2,3,0,0", "semi-axes"),
        ("toys.png --method u-net", "needs weights"),
        ("toys.png --method otsu --weights cells.safetensors", "unknown option of otsu 'weights'"),
        ("toys.png --method otsu --out toys.png", "cannot write"),
    ],
)
def test_a_mistake_names_its_cause_and_leaves_nothing(run, tmp_path, line, cause):
    with pytest.raises(ellipselex.EllipselexError, match=cause):
        run(line)
    assert [path.name for path in tmp_path.iterdir()] == ["toys.png"]


def test_the_list_gives_each_method_and_its_options(run):
    text = "\n".join(run("--list")[0])
    assert all(f"{name} (" in text for name in ellipselex.segmenter_names())
    assert "clusters=6" in text
    assert "seed, neighbour or region" in text


def test_labels_that_someone_has_corrected_outlive_another_run(run):
    [first], _ = run("toys.png --method otsu")
    Image.fromarray(corrected := read(first) * 7).save(first)
    [second], _ = run("toys.png --method otsu")
    assert np.array_equal(read(first), corrected)
    assert np.array_equal(read(second) * 7, corrected)
    assert run("toys.png --method otsu")[0] == [second]


def test_one_level_is_one_count_of_the_sensor_across_a_folder(run, tmp_path):
    (tmp_path / "cells").mkdir()
    frames = [np.arange(900, top, dtype=np.uint16).reshape(10, -1) for top in (1100, 1300, 9000)]
    for number, frame in enumerate(frames):
        Image.fromarray(frame).save(f"cells/{number}.tif")
    for path, frame in zip(run("cells --method threshold:level=1200")[0], frames, strict=True):
        assert np.array_equal(read(path), frame > 1200)
