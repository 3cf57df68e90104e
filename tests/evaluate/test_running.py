import base64
import csv
import html
import re
from functools import partial

import numpy as np
import pytest
import typer
from typer.testing import CliRunner

import ellipselex_simulate as lab
from ellipselex import EllipselexError, Models
from ellipselex.segmenters.registry import segmenter
from ellipselex_simulate.evaluation.comparison import as_contenders
from ellipselex_ui.commands.evaluate import evaluate
from ellipselex_ui.commands.options import listed_segmenters

here = partial(lab.evaluate, workers=0)
OPTIONS = {"degradations": ["noise"], "person": "imprecise", "clicks": 6, "protocols": ["algorithm-assists", "hybrid"]}


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def invoke(*arguments):
    app = typer.Typer()
    app.command()(evaluate)
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def test_rows_are_the_same_in_a_worker_after_a_stop_and_beside_other_methods(shapes, tmp_path):
    whole = here(shapes, ["otsu"], **OPTIONS, out=tmp_path).rows
    journal = tmp_path / "results.jsonl"
    journal.write_bytes(journal.read_bytes()[: journal.stat().st_size * 2 // 3])
    saved = lab.load_evaluation(tmp_path).rows
    resumed = lab.evaluate(shapes, ["otsu"], **OPTIONS, out=tmp_path, workers=1).rows
    assert 0 < len(saved) < len(whole)
    assert resumed == whole
    assert resumed[0].first_seconds == saved[0].first_seconds  # not redone

    company = here(shapes.sample(1), ["threshold", "otsu"], **OPTIONS, seeds=[1, 0]).where(method="otsu")
    assert all(row in whole for row in company if row.seed == 0)
    assert [row.iou for row in company if row.seed == 0] != [row.iou for row in company if row.seed == 1]


def test_a_folder_takes_one_experiment(square, tmp_path):
    base = {"data": square, "methods": [lab.Contender("k-means:clusters=2", name="k")], "out": tmp_path}
    here(**base)
    for what, change in {
        "methods": {"methods": [lab.Contender("k-means:clusters=3", name="k")]},
        "start": {"start": "click"},
        "conditions": {"degradations": ["blur"]},
    }.items():
        with pytest.raises(EllipselexError, match=f"differs in its .*{what}"):
            here(**base | change)
    with pytest.raises(EllipselexError, match="holds no simulation's results"):
        lab.simulate(square, lab.grid(["ellipse-low"]), out=tmp_path)


@pytest.mark.parametrize("named_as", ["sam", "file", "folder"])
def test_a_model_trained_anew_is_another_experiment(square, tmp_path, named_as):
    file = tmp_path / "model.safetensors"
    models = {
        "sam": Models(sam=tmp_path),
        "file": Models(proposers=[f"u-net:weights={file}"]),
        "folder": Models(proposers=[f"gce-fusion-deep:dino={tmp_path}"]),
    }[named_as]
    folders = set()
    for content in (b"one", b"two", b"one"):
        file.write_bytes(content)
        folders.add(here(square, ["otsu"], models=models, out=tmp_path / "run-{}").folder)
    assert len(folders) == 2


def test_the_brush_has_no_computing_time_by_which_to_be_the_fastest(square):
    standings = lab.rank(here(square, ["otsu"], protocols=["algorithm-assists"]))
    assert [each.first_seconds() is None for each in standings.values()] == [False, True]


def test_a_trained_model_goes_by_its_method_unless_there_are_two():
    specs = ["u-net:weights=a", "svm:weights=a", "svm:weights=b", "k-means:clusters=2"]
    assert [contender.name for contender in as_contenders(specs)] == ["u-net", *specs[1:]]
    everything = {contender.name for contender in as_contenders(["all"])}
    assert {"otsu", "sam"} <= everything
    assert "u-net" not in everything


def test_a_method_that_cannot_start_stops_the_run_and_leaves_the_folder_free(square, tmp_path):
    def broken(scene, prompt):
        raise EllipselexError("its file is missing")

    with pytest.raises(EllipselexError, match="file is missing"):
        here(square, [lab.Contender(broken, prompted=False)], out=tmp_path)
    assert here(square, ["otsu"], out=tmp_path).rows


def test_the_report_is_self_contained_and_names_stay_text(labelled, square, tmp_path, monkeypatch):
    monkeypatch.setattr("ellipselex_simulate.report.plots.FORMATS", ["png"])  # the simulation's test has the others
    name, category, said = "=<script>$\\bad{$ 猫", "@SUM(1)", "<b>no</b>"
    image = square.images[0]
    dataset = labelled(image.source, image.targets[0].patch().mask(), category=category)

    def refusing(scene, prompt):
        if scene.shape == (40, 60):
            raise EllipselexError(said)
        return []

    (tmp_path / "log.csv").write_text(
        "action,seconds,method,protocol,image,object\nbox,3.5,<i>,p,a,1", encoding="utf-8"
    )
    methods = [lab.Contender(segmenter("otsu"), name=name, prompted=False), lab.Contender(refusing, prompted=True)]
    results = here(dataset, methods, protocols=["hybrid"], degradations=["blur"], logs=[tmp_path / "log.csv"])
    page = lab.write_report(results, dataset, tmp_path, names={"blur:3": "Soft", "hybrid": "Both"}).read_text("utf-8")

    assert not re.search("<(script|b|i)>", page)
    for text in ("Soft", "Both", name, said, "<i>", "3.5 s", "measured: the mean of 1 logged", "assumed"):
        assert f"<td>{html.escape(text)}</td>" in page
    embedded = set(map(base64.b64decode, re.findall('src="data:image/png;base64,([^"]+)"', page)))
    assert embedded == {path.read_bytes() for path in tmp_path.glob("*.png")}
    assert all((tmp_path / link).is_file() for link in re.findall(r'href="([^"]+\.csv)"', page))
    first, second, *_ = read_csv(tmp_path / "rows.csv")
    assert (first["method"], first["category"], first["clicks_to_90"]) == (f"'{name}", f"'{category}", "2")
    assert (second["refusal"], second["initial_iou"], second["expansion_factor"]) == (said, "0", "")
    assert lab.recommend(results)["hybrid", "clean"].best == name


def test_the_command_takes_specs_with_commas_and_agrees_with_python(tmp_path, no_figures):
    spec = "k-means:clusters=3,seed=1"
    printed = invoke("--method", f"{spec},otsu", "--sample", 2, "--clicks", 5, "--workers", 0, "--out", tmp_path)
    direct = here(lab.generate().sample(2), [spec, "otsu"], clicks=5)
    assert lab.load_evaluation(tmp_path).rows == direct.rows
    assert {row.label.method for row in direct.rows} == {spec, "otsu", "by-hand"}
    assert "modelled" in printed.stdout
    means = {(line["method"], line["protocol"], line["measure"]): line for line in read_csv(tmp_path / "means.csv")}
    gains = [row.refined.iou - row.initial.iou for row in direct.where(method="otsu", protocol="hybrid")]
    assert float(means["otsu", "hybrid", "gain"]["mean"]) == pytest.approx(np.mean(gains), abs=1e-5)


def test_a_list_of_methods_keeps_the_commas_in_a_path():
    specs = ["otsu", r"u-net:weights=C:\cells, second try\u.safetensors", "k-means:clusters=3, seed=1", "all", "magic"]
    assert listed_segmenters([", ".join(specs) + ",", "sam"]) == [*specs, "sam"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--method", "magic"], "unknown segmenter 'magic'"),
        (["--method", "otsu:colour=red"], "unknown option of otsu"),
        (["--method", "u-net"], "needs weights"),
        (["--method", "otsu,otsu"], "two conditions"),
        (["--protocol", "solo"], "algorithm-assists, user-assists, hybrid"),
        (["--degrade", "fog"], "noise, blur, low-light"),
        (["--degrade", "low-light:5"], "a share of the light"),
        (["--degrade", "blur:much"], "deviation in pixels"),
        (["--start", "lasso"], "box, click, scribbles"),
        (["--person", "tired"], "exact, imprecise"),
        (["--clicks", "1"], "from 2 to 200"),
        (["--goal", "90"], "from 0.9 to 1"),
        (["--log", "absent.csv"], "cannot read absent.csv"),
    ],
)
def test_a_mistake_is_named_before_anything_is_written(tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(EllipselexError, match=message):
        invoke(*arguments)
    assert not list(tmp_path.iterdir())
