from pathlib import Path

import pytest

import ellipselex_simulate as lab

STORED = Path(__file__).with_name("version_1")  # as earlier releases wrote it


@pytest.mark.parametrize(("load", "stored"), [(lab.load_results, STORED), (lab.load_evaluation, STORED / "evaluation")])
def test_released_results_open_whole_and_give_the_same_sheet(tmp_path, load, stored):
    results = load(stored)
    assert [len(rows) for rows in results.by_label().values()] == [2, 2]
    lab.write_report(results, lab.load_dataset(STORED / "data"), tmp_path)
    sheets = [(folder / "rows.csv").read_text(encoding="utf-8") for folder in (tmp_path, stored)]
    assert sheets[0] == sheets[1]
