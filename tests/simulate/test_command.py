import subprocess
import sys
import time

import pytest
import typer
from typer.testing import CliRunner

import ellipselex_simulate as lab
from ellipselex import EllipselexError
from ellipselex_ui.commands.simulate import simulate

# -P keeps the current folder off the path, as the installed command does.
# With no matplotlib, as in the default install, the report has no plots.
START = "import sys; sys.modules['matplotlib'] = None; from ellipselex_ui.cli import main; main()"
COMMAND = [sys.executable, "-P", "-c", START, "simulate"]
OWN_METHOD = """
import pathlib, time
from ellipselex.decoders.registry import describe_method

def begin(setup):
    with open("begun", "a") as file:
        file.write(".")
    while pathlib.Path("hold").exists() and pathlib.Path("begun").stat().st_size > 2:
        time.sleep(0.02)
    return describe_method("ellipse-low").begin(setup)
"""


def test_a_killed_run_of_a_method_in_the_current_folder_goes_on(tmp_path):
    (tmp_path / "mine.py").write_text(OWN_METHOD, encoding="utf-8")
    (tmp_path / "hold").touch()
    options = ["--method", "mine:begin", "--noise", "0.1", "--sample", "5", "--workers", "1", "--score-at", "10,20"]
    with subprocess.Popen([*COMMAND, *options], cwd=tmp_path, stderr=subprocess.PIPE) as first:
        while not any(path.read_bytes().count(b"\n") > 1 for path in tmp_path.glob("*/results.jsonl")):
            assert first.poll() is None, first.stderr.read()
            time.sleep(0.05)
        first.kill()
        first.communicate(timeout=30)  # ends only once the worker, which shares the pipe, has gone too
    (folder,) = tmp_path.glob("simulation-*")
    saved = len(lab.load_results(folder).rows)
    (tmp_path / "hold").unlink()
    (tmp_path / "begun").unlink()

    second = subprocess.run([*COMMAND, *options], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "small generated set" in second.stderr and "research extra" in second.stderr
    assert "mine:begin" in second.stdout
    assert "small generated set" in (folder / "report.html").read_text(encoding="utf-8")
    assert 0 < saved == 5 - (tmp_path / "begun").stat().st_size
    direct = lab.simulate(
        lab.generate().sample(5), lab.grid(["ellipse-low"], channels=[0.1]), score_at=[10, 20], workers=0
    )
    assert [row.f1 for row in lab.load_results(folder).rows] == [row.f1 for row in direct.rows]


def invoke(*arguments):
    app = typer.Typer()
    app.command()(simulate)
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def test_the_preset_runs_the_posters_conditions_on_the_listed_images(coco, tmp_path, no_figures):
    images = [{"id": number, "file_name": "a.jpg"} for number in (1, 2)]
    path = coco([{}, {"image_id": 2}, {"iscrowd": 1}], images=images)
    (tmp_path / "ids.txt").write_bytes(b"\xef\xbb\xbf# ours\r\n2\r\n")
    printed = invoke(path, "--preset", "poster", "--image-ids", tmp_path / "ids.txt", "--workers", 0, "--out", tmp_path)
    results = lab.load_results(tmp_path)
    assert results.labels == [condition.label for condition in lab.poster_conditions()]
    assert [row.image for row in results.rows] == ["2"] * 9
    assert "Skipped 1 (crowd: 1)" in printed.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.json"], "absent.json does not exist"),
        (["."], "holds no COCO file"),
        (["--preset", "paper"], "unknown preset"),
        (["--method", "ellipse-low,magic"], "unknown method 'magic'"),
        (["--person", "tired"], "exact, imprecise"),
        (["--noise", "10"], "10% is 0.1"),
        (["--told", "maybe"], "true, nothing, carry"),
        (["--score-at", "ten"], "whole numbers"),
        (["--split", "val"], "name the data"),
    ],
)
def test_a_mistake_is_named(tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(EllipselexError, match=message):
        invoke(*arguments)
    assert not list(tmp_path.iterdir())
