"""The session in release_0.3.0/ was written by that release."""

import csv
import html
import shutil
from pathlib import Path

import pytest

from ellipselex_ui import cli
from ellipselex_ui.study.session_files import SessionFiles, SessionSettings
from ellipselex_ui.study.trials import Trial

STORED = Path(__file__).with_name("release_0.3.0")


@pytest.fixture(autouse=True)
def no_figures(monkeypatch, tmp_path):
    """The rehearsal draws them."""
    monkeypatch.setattr("ellipselex_simulate.report.page.is_installed", lambda name: False)
    monkeypatch.chdir(tmp_path)


def session(right, wrong=0, missed=0, f1=0.5, **settings):
    """Each row takes 1.5 seconds."""
    files = SessionFiles(Path("ellipselex-study"), lambda: SessionSettings(**{"method": "guided"} | settings))
    asked = Trial(1, "a", "1", 1, "most", True, duration=1.5, end_time=len(list(files.folder.parent.iterdir())))
    answer = asked._replace(received=True, confidence=1.0, by="device", seconds=1.5, f1=f1)
    files.write(
        [answer] * right + [answer._replace(received=False)] * wrong + [asked._replace(outcome="missed")] * missed
    )
    return files.folder


def pooled(*arguments, name="participants"):
    assert cli.run(["pool", *map(str, arguments)]) == 0
    return list(csv.DictReader(Path(f"pooled-study/{name}.csv").read_text("utf-8-sig").splitlines()))


def test_a_participants_sessions_are_pooled_by_their_rows_and_a_copy_counts_once():
    first = session(1, participant="A", condition="c", f1=0.2)
    session(2, 1, missed=4, participant="A", condition="c", f1=0.6)
    session(1, participant="B", condition="c")
    shutil.copytree(first, "ellipselex-study/backup")
    a, b = pooled()
    assert (a["sessions"], a["answers"], a["missed"], b["accuracy"]) == ("2", "4", "4", "1")
    names = "accuracy", "accuracy_of_trials", "bits_per_minute", "bits_per_answering_minute", "f1"
    assert [float(a[name]) for name in names] == pytest.approx([0.75, 0.375, 3.7744, 7.5489, 0.4], abs=1e-4)
    assert pooled(name="conditions")[0]["mean"] == "0.875"  # the participants count alike


def test_a_copy_that_was_made_halfway_or_rounded_counts_once_and_the_longest_is_kept():
    whole = session(5, participant="A")
    path = shutil.copytree(whole, Path("ellipselex-study/0 backup")) / "trials.csv"
    path.write_text("".join(path.read_text("utf-8").replace(",0.5,", ",1,").splitlines(True)[:3]), "utf-8")
    assert [(line["sessions"], line["answers"]) for line in pooled()] == [("1", "5")]


def test_conditions_are_compared_participant_by_participant():
    for number in range(8):
        session(11 + number, 9 - number, participant=f"P{number}", condition="new")
        session(10 + number, 10 - number, participant=f"P{number}", condition="before")
    session(20, participant="only once", condition="before")
    lead = pooled(name="differences")[0]
    assert (lead["condition"], lead["measure"], lead["participants"]) == ("new", "accuracy", "8")
    assert 0 < float(lead["low_95"]) < float(lead["difference"]) == pytest.approx(0.05)


def test_other_settings_are_another_condition_unless_it_is_named(capsys):
    for condition in ("", "same"):
        for respond in (2, 3):
            session(1, participant="A", condition=condition, device="lsl:x", periods={"respond": respond})
    assert [line["condition"] for line in pooled()] == ["guided, lsl, respond 2 s", "guided, lsl, respond 3 s", "same"]
    assert "'same' has different set-ups" in capsys.readouterr().err


def test_participants_come_in_the_order_of_their_numbers_and_can_be_renamed(capsys):
    for who in "P10", "P2", "p2":
        session(1, participant=who, device="lsl:x", periods={"respond": 2})
    lines = pooled("--name", "p2=P2", "--name", "guided, lsl, respond 2 s=Fast")
    assert [[*line.values()][:3] for line in lines] == [["P2", "Fast", "2"], ["P10", "Fast", "1"]]
    assert cli.run(["pool", "--name", "P3=P2"]) == 1 and "'P3'" in capsys.readouterr().err


def test_a_session_of_0_3_0_pools_to_its_own_summary_and_claims_nothing_of_gaps():
    (folder,) = shutil.copytree(STORED, Path("P7")).iterdir()
    whole = list(csv.DictReader((folder / "summary.csv").read_text("utf-8-sig").splitlines()))[-1]
    (line,) = pooled("P7")
    assert (line["participant"], line["missed"], line["pauses"]) == ("unnamed (P7)", "", "")
    for name in whole.keys() - {"target", "version"}:
        assert float(line[name]) == pytest.approx(float(whole[name]), abs=1e-4)
    (folder / "session.json").write_text('{"participant": "A", "condition": "c"}', "utf-8-sig")
    session(10, participant="A", condition="c")
    (line,) = pooled("P7", "ellipselex-study")
    assert (line["sessions"], line["accuracy"], line["missed"]) == ("2", "0.7", "")


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace(",", ";").replace(".", ",").encode("utf-8-sig"),
        lambda text: text.replace(",", "\t").replace("yes", "Yes").encode("utf-16"),
        lambda text: (text + ",,,\n\n").encode(),
    ],
)
def test_rows_pool_alike_however_a_spreadsheet_saved_them(saved):
    path = session(3, 1, 1, participant="A") / "trials.csv"
    before = pooled()
    path.write_bytes(saved(path.read_text("utf-8-sig")))
    assert pooled() == before


def test_the_draft_counts_if_a_spreadsheet_kept_the_file_from_being_replaced():
    longer, shorter = session(5), session(2)
    (longer / "trials.csv").rename(shorter / "trials.csv.new")
    assert pooled(shorter)[0]["answers"] == "5"


def test_names_stay_text():
    session(1, participant="=<b>Zoë", condition="@c")
    assert [(line["participant"], line["condition"]) for line in pooled()] == [("'=<b>Zoë", "'@c")]
    assert f"<td>{html.escape('=<b>Zoë')}</td>" in Path("pooled-study/report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("trials.csv", ",yes,yes,", ",maybe,yes,", "line 2 of"),
        ("trials.csv", ",device,1.5,", ",device,soon,", "seconds is 'soon'"),
        ("trials.csv", ",,,2\n", ",,,3\n", "later release"),
        ("trials.csv", "intended", "meant", "no header"),
        ("session.json", '"version": 1', '"version": 2', "later release"),
        ("session.json", '"participant": ""', '"participant": []', "$.participant"),
    ],
)
def test_a_damaged_session_is_named(capsys, name, old, new, cause):
    path = session(1) / name
    path.write_text(path.read_text("utf-8-sig").replace(old, new), "utf-8")
    assert cli.run(["pool"]) == 1 and not Path("pooled-study").exists()
    assert cause in (said := capsys.readouterr().err) and name in said


def test_a_users_own_file_is_not_replaced(capsys):
    session(1)
    Path("participants.csv").write_text("mine", "utf-8")
    assert cli.run(["pool", "--out", "."]) == 1 and "would be lost" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["pool", "absent"], "does not exist"),
        (["pool", "."], "holds no session"),
        (["rehearse", "--accuracy", "85"], "from 0.5 to 1"),
        (["rehearse", "--input", "keyboard"], "lsl:NAME or udp:PORT"),
        (["rehearse", "--input", "udp:99999"], "1 to 65535"),
    ],
)
def test_a_mistake_is_named(capsys, arguments, cause):
    assert cli.run(arguments) == 1 and cause in capsys.readouterr().err
