"""A start with no arguments goes back to the last run's folders, and Settings hold from one run to the next."""

import shutil
from contextlib import ExitStack
from datetime import date, timedelta
from pathlib import Path

import pytest

from ellipselex import EllipselexError
from ellipselex.store import Store
from ellipselex_ui import cli
from ellipselex_ui.launch import resumed_workflow, with_settings
from ellipselex_ui.profiles import Profile
from ellipselex_ui.simulated.discs import METHOD, write_picture
from ellipselex_ui.simulated.user import Hand, names_on
from ellipselex_ui.workflow.engine import Workflow
from ellipselex_ui.workflow.last_run import Memory, Overrides
from ellipselex_ui.workflow.options import RunOptions
from ellipselex_ui.workflow.screen import Command, Stage
from ellipselex_ui.workflow.task import SelectTask
from ellipselex_ui.workflow.workspace import Workspace

from .ui_support import answer_for, give, settle

SMALL = RunOptions(method=METHOD, refine=None)
DATA = Path(__file__).parent / "data" / "0.3.0"
choose = Hand(0).choose


@pytest.fixture
def run(home):
    """Starts a run after ending the one before: on the folders given, or with no arguments."""
    with ExitStack() as stack:

        def run(*folders, name="default", method=METHOD, **overrides):
            stack.close()
            profile = Profile.named(name)
            if folders:
                options, notice = with_settings(SMALL, profile, Overrides(**overrides))
                workspace = Workspace(folders[:-1], folders[-1], options, profile, report=print, exclusive=True)
                workflow = Workflow(SelectTask(stack.enter_context(workspace), memory=Memory(), notice=notice))
            else:
                workflow = resumed_workflow(profile, stack, RunOptions(method=method, refine=None))
            settle(workflow)
            return workflow

        yield run


@pytest.fixture
def job(home, run):
    """A job that was left at the third question about its second picture."""
    (folder := home / "work" / "job").mkdir(parents=True)
    for number, name in enumerate("abc"):
        write_picture(folder / "photos" / f"{name}.png", number)
    workflow = run(folder / "photos", folder / "out")
    choose(workflow, "Next picture", "Select an object")
    give(workflow, True, False)
    return folder


def out_of(workflow):
    return workflow.task.workspace.store.folder


def save_one(workflow):
    choose(workflow, "Select an object")
    answer_for(workflow, 1)
    return choose(workflow, "Save")


def test_the_first_start_opens_the_samples_and_each_person_has_a_folder_under_pictures(run, home):
    workflow = run()
    assert workflow.stage is Stage.BINDING and "coffee" in workflow.screen.caption
    assert out_of(workflow) == home / "Pictures" / "EllipseLex"
    assert out_of(run(name="Zoë")) == home / "Pictures" / "EllipseLex Zoë"
    assert [path.name for path in home.iterdir()] == ["Pictures"]


@pytest.mark.parametrize(
    "old, new",
    [
        ("work", "work"),
        ("work", "Arbeit"),
        ("work/job", "work/done"),
        ("work/job", "Desktop/job"),
        ("work/job/photos", "work/job/holiday"),
        ("work/job/photos", "Pictures/2026/photos"),
        ("work/job/out", "work/job/results"),
        ("work/job/out", "Documents/results"),
    ],
)
def test_it_goes_on_at_the_same_question_from_any_folder_although_folders_have_moved(job, run, home, old, new):
    run(name="other")  # so that nothing is open
    (home / new).parent.mkdir(parents=True, exist_ok=True)
    (home / old).rename(home / new)
    for _ in range(2):
        screen = run().screen
        assert (screen.caption, len(screen.answers), screen.notice) == ("2 of 3 · b.png", 2, "")
    assert not (home / "Pictures" / "EllipseLex").exists()


def test_a_folder_that_was_chosen_by_switch_is_remembered_after_finishing(job, run):
    write_picture(job / "photos" / "more" / "d.png", 4)
    workflow = run()
    choose(workflow, "menu", "Leave this object", "Choose a folder", "more/", "Use this folder", "Finish", "Close")
    assert run().screen.caption == "d.png"


def test_a_single_picture_is_found_under_its_new_name(job, run):
    run(job / "photos" / "c.png", job / "out")
    (job / "photos" / "c.png").rename(job / "photos" / "cat.png")
    assert run().screen.caption == "cat.png"


def test_samples_stand_in_while_a_drive_is_unplugged_and_no_answer_is_lost(job, run):
    unplugged = shutil.make_archive(job / "stick", "tar", job / "photos")
    shutil.rmtree(job / "photos")
    workflow = run(method="ellipse-low")
    assert "coffee" in workflow.screen.caption and "“photos” are not there" in workflow.screen.notice
    assert workflow.stage is Stage.READY and out_of(workflow) == job / "out"
    shutil.unpack_archive(unplugged, job / "photos")
    assert len(choose(run(), "Unfinished object").answers) == 2


@pytest.mark.parametrize("left", [None, b"no picture"])
def test_samples_stand_in_for_a_folder_with_no_usable_picture(job, run, left):
    for path in (job / "photos").iterdir():
        path.write_bytes(left) if left else path.unlink()
    screen = run(method="ellipse-low").screen
    assert "coffee" in screen.caption and "did not open" in screen.notice


def test_a_deleted_output_folder_gives_way_to_the_first_one_once_something_is_saved(job, run, home):
    other = out_of(run(job / "photos", job / "someone else's", name="other"))
    shutil.rmtree(job / "out")
    workflow = run()
    assert out_of(workflow) == home / "Pictures" / "EllipseLex" != other and "is not there" in workflow.screen.notice
    save_one(workflow)
    assert run().screen.notice == ""


def test_the_output_folder_is_not_searched_when_pictures_is_chosen(run, home):
    write_picture(home / "Pictures" / "a.png")
    workflow = run(home / "Pictures" / "a.png", home / "Pictures" / "EllipseLex")
    answer_for(workflow, 1)
    assert choose(workflow, "Save", "Choose a folder", "Use this folder").caption == "a.png"


@pytest.mark.parametrize("content", [b"", b"\xff", b"[]", b'{"output": 1}'])
def test_a_damaged_note_is_told_of_and_stops_nothing(job, run, profiles, content):
    (profiles / "default.last.json").write_bytes(content)
    assert "cannot be read" in run(method="ellipse-low").screen.notice


@pytest.mark.parametrize("by_icon", [False, True])
def test_the_default_output_folder_of_0_3_0_is_taken_over(run, home, monkeypatch, by_icon):
    Store(out := home / "clone" / "ellipselex-output")
    pictures = shutil.copytree(DATA / "pictures", home / "pictures")
    draft = (DATA / "question" / "records" / "draft.json").read_text("utf-8")
    (out / "records").mkdir(exist_ok=True)
    (out / "records" / "draft.json").write_text(draft.replace("ROOT", str(pictures.parent)), "utf-8")
    monkeypatch.chdir(out.parent)
    assert out_of(run(name="newcomer")) != out
    assert cli.run(["icon"]) == 0 if by_icon else run(method="ellipse-low")
    monkeypatch.chdir(home)
    workflow = run(method="ellipse-low")
    assert out_of(workflow) == out and workflow.screen.caption == "2 of 2 · b.png" and workflow.screen.answers


def test_the_task_and_the_effort_are_changed_by_switch_and_kept(job, run):
    workflow = run()
    choose(workflow, "menu", "Settings", "Task: labelling", "Effort: quick", "Go back", "menu", "Leave this object")
    for each in lambda: workflow, run, lambda: run(job / "photos", job / "out"):
        choose(workflow := each(), "Another object" if workflow.task.workspace.image.objects else "Select an object")
        assert workflow.task.workspace.selection.settings.effort == "careful"
        assert answer_for(workflow, 1).words.heading == "Save this cut-out?"
        choose(workflow, "Save it")
        assert workflow.task.workspace.image.objects[-1].label == "object"
        give(workflow, Command.MENU)


def test_a_commands_options_are_remembered_until_settings_change_them(job, run):
    (labels := job / "photos" / "birds.txt").write_text("wren\nrobin\n")
    run(job / "photos", job / "out", task="cutout", effort="careful", labels=str(labels))
    assert Profile.named("default").is_new
    run(name="other")
    job.rename(job.with_name("renamed"))
    workflow = run()
    assert workflow.task.workspace.options.labels == ("wren", "robin")
    screen = choose(workflow, "menu", "Settings", "Task: cut-outs")
    assert {"Task: labelling", "Effort: careful", "Labels: birds.txt"} <= set(names_on(screen))
    assert names_on(run().screen) == names_on(screen)


def test_a_list_of_labels_is_chosen_by_switch_and_coco_stands_in_when_it_has_gone(job, run):
    (job / "Jo's labels.txt").write_text("wren\nrobin\n")
    (job / "empty.txt").touch()
    (job / "photos" / "a.txt").write_text("0 0.5 0.5 0.1 0.1")
    workflow = run()
    offered = names_on(choose(workflow, "menu", "Settings", "Labels"))
    assert offered == ["Jo's labels.txt, in job", "empty.txt, in job", "COCO's 80 labels", "Go back"]
    assert "no labels" in choose(workflow, "empty.txt").notice
    choose(workflow, "menu", "Settings", "Labels", "Jo's", "Go back")
    assert "“wren”" in answer_for(run(), 1).words.heading
    (job / "Jo's labels.txt").unlink()
    assert "labels.txt" in run().screen.notice
    (job / "Jo's labels.txt").write_text("owl")
    assert "“owl”" in run().screen.words.heading


def test_one_switch_holds_for_today_only_and_leaves_the_switches_bound(job, run, profiles):
    (file := profiles / "default.toml").write_text('[input]\nyes = ["a"]\nno = ["b"]\n')
    screen = choose(run(), "menu", "Settings", "One switch today: off")
    assert len(screen.items) == len(screen.tiles) and "One switch today: on" in names_on(screen)
    assert choose(run(), "Slower").profile.tuning.scan > 2.5
    assert Profile.named("default").given("keyboard,scheme=two").tuning.scheme == "two"
    file.write_text(file.read_text().replace(str(date.today()), str(date.today() - timedelta(1))))
    profile = Profile.named("default")
    assert profile.tuning.scheme == "two" and profile.active_input.listed("no") == ["b"]
    assert not choose(run(), "One switch today: off", "One switch today: on").items


@pytest.mark.parametrize("line", ['task = "cut"', "effort = 1", "labels = true", "one_switch_on = 2027-01-01"])
def test_a_wrong_setting_is_named(profiles, line):
    (profiles / "default.toml").write_text(f"[work]\n{line}")
    with pytest.raises(EllipselexError, match=f'{line.split()[0]} must be .*"|quotes'):
        Profile.named("default")
