import pytest

import ellipselex_simulate as lab
from ellipselex import EllipselexError
from ellipselex_simulate.evaluation.interaction import ASSUMED_SECONDS, Interaction
from ellipselex_ui.study.session_files import SessionFiles, Trial

LOG = """action,seconds,method,protocol,image,object
box,5.5,sam,hybrid,a,1
click,1,sam,hybrid,a,1
box,6.5,sam,hybrid,a,2
click,2,,,,
"""


def read(tmp_path, content):
    (tmp_path / "log.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return Interaction([tmp_path / "log.csv"])


@pytest.mark.parametrize(
    "content",
    [
        LOG,
        "\ufeff" + LOG.replace("\n", "\r\n") + ",,,,,\r\n",
        LOG.replace("sam", "SAM", 1),
        LOG.encode("utf-16"),
        LOG.replace(",", ";").replace(".", ","),
        "Tuesday's session\n\n" + LOG.replace(",", "\t").replace("action", "Action").replace("box", " Box"),
    ],
)
def test_a_log_gives_rates_and_whole_sessions_however_it_was_saved(tmp_path, content):
    interaction = read(tmp_path, content)
    assert interaction.rates == ASSUMED_SECONDS | {"box": 6, "click": 1.5}
    assert interaction.sessions == {("hybrid", "sam"): [6.5, 6.5]}


def test_a_log_given_twice_counts_once(tmp_path):
    once = read(tmp_path, LOG)
    assert Interaction([tmp_path / "log.csv"] * 2).sessions == once.sessions


def test_a_studys_sheet_is_a_log(tmp_path):
    sheets = SessionFiles(tmp_path)
    answers = [(1, "device", 2.0), (1, "device", 3.0), (1, "assistant", 50.0), (2, "device", 7.0)]
    sheets.write([Trial(target, "a", "1", 1, "most", True, by=by, seconds=seconds) for target, by, seconds in answers])
    interaction = Interaction([sheets.folder / "answers.csv"])
    assert interaction.rates["answer"] == 4
    assert interaction.sessions == {("study", "yes/no answers"): [5, 7]}


def test_logs_change_the_time_of_saved_rows(square, tmp_path):
    read(tmp_path, LOG)
    results = lab.evaluate(square, ["otsu"], protocols=["hybrid"], workers=0, out=tmp_path)
    loaded = lab.load_evaluation(tmp_path, logs=[tmp_path / "log.csv"])
    times = [standing.interaction_seconds().value for each in (results, loaded) for standing in lab.rank(each).values()]
    assert times == [7, 6]  # of one box


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no header with action and seconds"),
        ('{"format": "ellipselex-log"}', "no header"),
        ("action,seconds\n", "no timed action"),
        ("action,seconds\nclick,1\nwave,2", "line 3 .* unknown action 'wave'"),
        ("action,seconds\nclick,1,5", "line 2 .* more cells"),
        ("action,seconds\nclick,-1", "0 or more"),
        ("action,seconds\nclick,nan", "0 or more"),
        ("action,seconds\nclick", "0 or more"),
        ("action,seconds,method\nclick,1,sam", "needs its protocol"),
        ("action,seconds,version\nclick,1,2", "newer EllipseLex"),
        ("action,seconds,image\nclick,1,café".encode("cp1252"), "line 2 .* UTF-8"),
    ],
)
def test_a_bad_log_is_refused_with_the_cause(tmp_path, content, message):
    with pytest.raises(EllipselexError, match=message):
        read(tmp_path, content)
