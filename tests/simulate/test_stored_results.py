from pathlib import Path

import ellipselex_simulate as lab

STORED = Path(__file__).with_name("version_1")  # as the first release wrote it


def test_results_of_the_first_release_open_whole_and_give_the_same_sheet(tmp_path):
    results = lab.load_results(STORED)
    assert [len(summary.rows) for summary in lab.summarise(results).values()] == [2, 2]
    lab.write_report(results, lab.load_dataset(STORED / "data"), tmp_path)
    sheets = [(folder / "rows.csv").read_text(encoding="utf-8") for folder in (tmp_path, STORED)]
    assert sheets[0] == sheets[1]
