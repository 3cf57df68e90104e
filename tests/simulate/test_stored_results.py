"""The files in release_0.3.0/ were written by that release, on the images in its data/."""

import json
import shutil
from dataclasses import fields, replace
from functools import partial
from pathlib import Path

import pytest

import ellipselex_simulate as lab
from ellipselex import EllipselexError
from ellipselex.segmenters.registry import segmenter

STORED = Path(__file__).with_name("release_0.3.0")
CONDITIONS = lab.grid(["ellipse-low"], refiners=[None, "grabcut"], channels=[0.1])
evaluate = partial(lab.evaluate, STORED / "data", protocols=["algorithm-assists"], clicks=4, workers=0)
RUNS = {
    "simulation": partial(lab.simulate, STORED / "data", CONDITIONS, score_at=[10, 30], workers=0),
    "evaluation": partial(evaluate, ["otsu"]),
}
LOADS = {"simulation": lab.load_results, "evaluation": lab.load_evaluation}


def as_in_0_3(row):
    return replace(row, **{field.name: None for field in fields(row) if field.default is None})


@pytest.mark.parametrize("kind", RUNS)
def test_a_finished_run_opens_unchanged_and_gives_the_same_rows_csv(tmp_path, kind, no_figures):
    shutil.copy(STORED / kind / "results.jsonl", tmp_path)
    results = RUNS[kind](out=tmp_path)
    assert results.rows == LOADS[kind](STORED / kind).rows
    assert [len(rows) for rows in results.by_label().values()] == [2, 2]
    lab.write_report(results, lab.load_dataset(STORED / "data"))
    assert (tmp_path / "results.jsonl").read_text("utf-8") == (STORED / kind / "results.jsonl").read_text("utf-8")
    lines = ((folder / "rows.csv").read_text("utf-8").splitlines() for folder in (tmp_path, STORED / kind))
    assert all(now.startswith(then) for now, then in zip(*lines, strict=True))  # new columns come last


@pytest.mark.parametrize("kind", RUNS)
def test_a_stopped_run_goes_on_to_the_rows_that_it_would_have_had(tmp_path, kind):
    (tmp_path / "results.jsonl").write_bytes((STORED / kind / "results.jsonl").read_bytes()[:-50])
    with pytest.warns(UserWarning, match="goes on from rows that 0.3.0 made"):
        resumed = RUNS[kind](out=tmp_path)
    assert resumed.rows == LOADS[kind](tmp_path).rows
    assert list(map(as_in_0_3, resumed.rows)) == LOADS[kind](STORED / kind).rows
    assert LOADS[kind](tmp_path).settings == RUNS[kind](out=tmp_path / "fresh").settings


def test_a_run_of_the_users_own_code_cannot_be_shown_to_be_the_same(tmp_path):
    header, rest = (STORED / "evaluation/results.jsonl").read_text("utf-8").split("\n", 1)
    (tmp_path / "results.jsonl").write_text(header.replace('{"otsu": "otsu"}', "{}") + "\n" + rest, "utf-8")
    own = lab.Contender(lambda scene, prompt: segmenter("otsu")(scene, prompt), name="otsu", prompted=False)
    with pytest.raises(EllipselexError, match="differs in its code;"):
        evaluate([own], out=tmp_path)


@pytest.mark.parametrize("damage", [{"iou": "high"}, {"label": ["sam", "hybrid", "clean"]}, {"initial": []}])
def test_a_row_with_a_wrong_value_counts_as_not_done(tmp_path, damage):
    *lines, last = (STORED / "evaluation/results.jsonl").read_text("utf-8").splitlines()
    batch = json.loads(last)
    batch["rows"][-1] |= damage
    (tmp_path / "results.jsonl").write_text("\n".join([*lines, json.dumps(batch), ""]), "utf-8")
    with pytest.warns(UserWarning, match="damaged line"):
        assert len(lab.load_evaluation(tmp_path).rows) == 2


def test_a_run_of_a_method_that_has_changed_takes_no_more_rows(tmp_path):
    stopped = (STORED / "simulation/results.jsonl").read_bytes()[:-50].replace(b"ellipse-low", b"guided")
    (tmp_path / "results.jsonl").write_bytes(stopped)
    conditions = lab.grid(["guided"], refiners=[None, "grabcut"], channels=[0.1])
    with pytest.raises(EllipselexError, match="a method has changed"):
        lab.simulate(STORED / "data", conditions, score_at=[10, 30], workers=0, out=tmp_path)
    assert (tmp_path / "results.jsonl").read_bytes() == stopped
