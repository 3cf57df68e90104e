"""What `pip install .` gives. The research extra's libraries are hidden from each process, and from its workers."""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from PIL import Image

from ellipselex.extras import RESEARCH_MODULES

ADVICE = 'pip install ".[research]"'
TELEMETRY = "import pathlib; pathlib.Path('telemetry was imported').touch(); raise ImportError"
EVERY_SEGMENTER = """
import numpy, ellipselex
from ellipselex.segmenters.registry import is_prompted, segmenter_names
scene = ellipselex.Scene(numpy.random.default_rng(0).integers(0, 255, (40, 50, 3), "uint8"))
for name in set(segmenter_names()) - {"random-forest", "svm"}:
    try:
        ellipselex.segment(scene, name, prompt=ellipselex.Prompt(box=(5, 5, 30, 40)) if is_prompted(name) else None)
    except ellipselex.EllipselexError as error:
        print(error)
"""


@pytest.fixture
def python(tmp_path):
    (tmp_path / "site").mkdir()
    hide = f"import sys; sys.modules.update(dict.fromkeys({RESEARCH_MODULES}))"
    (tmp_path / "site" / "sitecustomize.py").write_text(hide, encoding="utf-8")
    (tmp_path / "site" / "openvino_telemetry.py").write_text(TELEMETRY, encoding="utf-8")
    paths = os.pathsep.join([str(tmp_path / "site"), *filter(None, [os.environ.get("PYTHONPATH")])])

    def run(*arguments):
        return subprocess.run(
            [sys.executable, *map(str, arguments)],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": paths},
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )

    return run


def test_the_hidden_modules_are_those_of_the_extra():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    names = {re.split("[><=]", line)[0] for line in project["optional-dependencies"]["research"]}
    assert {name.replace("scikit-learn", "sklearn") for name in names} == set(RESEARCH_MODULES)


def test_it_selects_with_the_models_and_exports_with_no_telemetry(python, coffee, tmp_path):
    Image.fromarray(coffee.image).save(tmp_path / "cup.png")
    selected = python("-m", "ellipselex_ui", "select", "cup.png", "--answers", "y,n,y,y,n,y", "--out", "out")
    assert (selected.returncode, selected.stderr) == (0, "")  # GrabCut would have said so
    assert python("-m", "ellipselex_ui", "export", "out").returncode == 0
    assert not (tmp_path / "telemetry was imported").exists()


def test_the_way_to_the_first_question_imports_nothing_slow(python, coffee):
    """Each of these would add a twentieth to a fifth of a second to every start."""
    script = """
import sys, numpy, ellipselex, ellipselex_ui.cli, ellipselex_ui.launch, ellipselex.models.hub as hub
hub.fetch_models(ellipselex.Models())
ellipselex.Scene(numpy.zeros((40, 50, 3), "uint8")).select(wait=False).question
print(*{"scipy", "skimage", "yaml", "huggingface_hub.file_download"} & set(sys.modules))
"""
    done = python("-c", script)
    assert (done.stdout, done.stderr) == ("\n", "")


def test_it_simulates_and_reports_all_but_the_plots(python, tmp_path):
    options = "--sample", 2, "--answers", 3, "--method", "ellipse-low", "--workers", 1, "--out", "run"
    done = python("-m", "ellipselex_ui", "simulate", *options)
    assert done.returncode == 0 and ADVICE in done.stderr
    page = (tmp_path / "run" / "report.html").read_text(encoding="utf-8")
    assert "<table" in page and "<img" not in page and "[research]" in page and (tmp_path / "run" / "rows.csv").exists()


def test_each_segmenter_runs_or_says_what_to_type(python, coffee):
    done = python("-c", EVERY_SEGMENTER)
    assert done.returncode == 0, done.stderr
    refused = {line.split()[0] for line in done.stdout.splitlines() if line.endswith(ADVICE)}
    assert len(refused) == len(done.stdout.splitlines()), done.stdout
    assert refused == {
        "agglomerative",
        "divisive",
        "k-means",
        "gce-fusion",
        "gce-fusion-deep",
        "fcn",
        "u-net",
        "mask-r-cnn",
    }


@pytest.mark.parametrize("command", ["train u-net .", "evaluate", "choose . --out chosen", "fuse . --out fused"])
def test_a_research_command_says_in_one_line_what_to_type(python, command):
    done = python("-m", "ellipselex_ui", *command.split())
    [line] = done.stderr.splitlines()
    assert done.returncode == 1 and line.endswith(ADVICE)
