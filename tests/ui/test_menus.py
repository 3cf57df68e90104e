"""What menus cost, what they reach, and what they get wrong."""

import json
import random
import threading
from itertools import pairwise

import pytest

from ellipselex import Scene
from ellipselex.error_model import Answer, ErrorModel
from ellipselex.labels import COCO_LABELS
from ellipselex.store import Store
from ellipselex_devices import Decision, Spec
from ellipselex_devices.signals import MENU
from ellipselex_ui import cli
from ellipselex_ui.profiles import Practice, Profile
from ellipselex_ui.simulated.discs import DISCS, truth, write_picture
from ellipselex_ui.simulated.user import Hand, choice_in_questions, names_on
from ellipselex_ui.workflow.menu_search import MenuSearch, Stake
from ellipselex_ui.workflow.screen import CANNOT_TELL, Command, Stage

from .ui_support import ONE, TWO, endure, give, settle

ACCURATE = Profile(practice=Practice(yes_asked=8, no_asked=8))


def labels_in(out, picture):
    return [saved.label for saved in Store(out).objects(Scene(picture))]


def find(workflow, disc):
    while workflow.stage is Stage.ASKING:
        Hand(0).press(workflow, choice_in_questions(workflow.screen, lambda question: truth(question, DISCS[disc])))


def cost(workflow, *path):
    hand = Hand(0)
    hand.choose(workflow, *path)
    return hand.presses.total()


def test_saving_labelling_and_starting_on_the_next_picture_take_four_answers(start, picture):
    write_picture(picture.with_name("b.png"), seed=1)
    workflow = start(label=None, profile=ACCURATE)
    give(workflow, True)
    find(workflow, 1)
    assert cost(workflow, "Save as", "Next picture", "Select an object") == 4
    assert workflow.stage is Stage.ASKING and workflow.screen.caption.endswith("b.png")


def test_any_other_label_takes_about_eight_more(start, picture, out):
    workflow, wanted, costs = start(label=None, profile=ACCURATE), COCO_LABELS[::7], []
    for label in wanted:
        find(workflow, 1)
        costs.append(cost(workflow, "Another label", label) - 1)
        give(workflow, True)
    assert labels_in(out, picture) == list(wanted)
    assert sum(costs) / len(costs) < 9.5


@pytest.mark.parametrize("profile", [TWO, ONE])
@pytest.mark.parametrize(
    ("option", "presses", "stage", "answers"),
    [("Can't tell", 2, Stage.ASKING, 3), ("Undo", 3, Stage.ASKING, 1), ("Pause", 4, Stage.PAUSED, 2)],
)
def test_the_ways_out_of_a_question_take_few_presses(start, profile, option, presses, stage, answers):
    workflow = start(profile=profile)
    give(workflow, *[True] * (workflow.stage is Stage.READY), True, False)
    assert cost(workflow, MENU, option) <= (presses if profile is TWO else 3)
    assert (workflow.stage, len(workflow.screen.answers)) == (stage, answers)


@pytest.mark.parametrize("wants_the_menu", [False, True])
def test_a_no_after_a_rest_counts_by_itself_unless_the_menu_is_used(start, wants_the_menu):
    workflow, hand = start(profile=Profile(input=Spec.parse("keyboard,wait=1"))), Hand(0)
    woken = threading.Event()
    workflow.task.wake = woken.set
    assert "press nothing" in hand.press(workflow, MENU).notice
    if wants_the_menu:
        hand.press(workflow, "no")
    assert woken.wait(20)
    after = settle(workflow)
    assert (after.stage, after.answers) == ((Stage.MENU, ()) if wants_the_menu else (Stage.ASKING, (Answer(False),)))


@pytest.mark.parametrize("has_pressed", [False, True])
@pytest.mark.parametrize("way_out", ["Go back", Command.MENU, Command.SAVE, Command.NEXT, Command.QUIT, Command.CLOSE])
def test_a_no_after_a_rest_counts_however_the_menu_is_left_unused(start, way_out, has_pressed):
    workflow, hand = start(), Hand(0)
    hand.press(workflow, MENU)
    if has_pressed:
        hand.press(workflow, "no")
    give(workflow, way_out) if isinstance(way_out, Command) else hand.choose(workflow, way_out)
    assert start().screen.answers == (Answer(False),)


@pytest.mark.parametrize("has_pressed", [False, True])
def test_an_assistants_undo_takes_back_only_a_no_that_is_held(start, has_pressed):
    workflow, hand = start(), Hand(0)
    before = give(workflow, True)
    assert hand.press(workflow, MENU).holds_answer
    if has_pressed:
        hand.press(workflow, "no")
    after = give(workflow, Command.UNDO)
    assert (after.stage, after.question, after.answers) == (Stage.ASKING, before.question, before.answers)
    assert give(workflow, Command.UNDO).answers == ()


def test_a_no_long_after_the_hint_takes_one_more_press_even_after_a_kill(start):
    late = Decision("no", 0, 0, control="switch", rested=60)
    start().receive(late.answer, late)
    assert cost(workflow := start(), "Go back") == 1 and workflow.screen.answers == (Answer(False),)


@pytest.mark.parametrize("path", [["Ask me again"], ["Pause", "Go on"], ["Settings", "Go back"]])
def test_a_no_that_was_the_way_to_the_menu_is_no_answer(start, path):
    screen = Hand(0).choose(start(), MENU, *path)
    assert (screen.stage, screen.answers) == (Stage.ASKING, ())


def test_a_classifier_that_takes_menu_in_a_scan_gets_it(start):
    (workflow := start(profile=ONE)).receive(Answer(True))
    workflow.receive(Command.MENU, Decision(MENU, 0, 0, noisy=True))
    assert workflow.stage is Stage.MENU and not workflow.state.place.is_unasked


def test_an_option_that_got_a_no_stays_dark_until_all_have_had_one(start):
    workflow, hand = start(), Hand(0)
    screen, refused = hand.choose(workflow, MENU), []
    while len(refused) < len(screen.tiles):
        refused += screen.lit
        screen = hand.press(workflow, "no")
    assert sorted(refused) == list(range(len(screen.tiles)))


@pytest.mark.parametrize(("pictures", "presses"), [(0, 3), (12, 2)])
def test_after_a_wrong_no_a_habit_leads_straight_back(start, picture, pictures, presses):
    for number in range(pictures + 1):
        write_picture(picture.with_name(f"more-{number}.png"), seed=number + 1)
    workflow, hand = start(error_rate=0.1), Hand(0)
    hand.choose(workflow, *["Next picture"] * pictures)
    assert names_on(workflow.screen)[0] == "Select an object"
    hand.press(workflow, "no")
    assert cost(workflow, "Select an object") == presses


def test_a_habit_is_one_persons(start, picture):
    write_picture(picture.with_name("b.png"), seed=1)
    Hand(0).choose(workflow := start(), "Next picture")
    assert start().state.detours == workflow.state.detours < 1
    assert start(error_rate=0.2).state.detours == 1


def test_settings_are_five_presses_from_the_main_menu(start, picture):
    write_picture(picture.with_name("b.png"), seed=1)
    assert cost(workflow := start(), "Settings") <= 5 and workflow.stage is Stage.SETTINGS


def test_a_pause_outlasts_one_stray_press(start):
    workflow, hand = start(profile=ACCURATE), Hand(0)
    hand.choose(workflow, MENU, "Pause")
    assert give(workflow, Command.MENU).stage is Stage.PAUSED
    assert [hand.press(workflow, "yes").stage for _ in range(2)] == [Stage.PAUSED, Stage.ASKING]


def test_cannot_tell_and_starting_again_are_reached_by_switch(start):
    workflow = start()
    assert Hand(0).choose(workflow, MENU, "Can't tell").answers == (CANNOT_TELL,)
    assert Hand(0).choose(workflow, MENU, "Start again").answers == ()


@pytest.mark.parametrize("profile", [TWO, ONE])
def test_a_label_is_spelt_changed_and_its_object_removed_and_brought_back(start, picture, out, profile):
    workflow, hand = start(label=None, labels=("größe", "disc"), profile=profile), Hand(0)
    give(workflow, *[True] * (workflow.stage is Stage.READY))
    find(workflow, 2)
    hand.choose(workflow, "Another label", "New label", "ö", "x", "Delete", "l", "Space", "2", "Done")
    assert labels_in(out, picture) == ["öl 2"]
    hand.choose(workflow, "Change an object", "Change its label", "disc")
    assert labels_in(out, picture) == ["disc"]
    hand.choose(workflow, "Change an object", "Remove it", "Remove it")
    assert labels_in(out, picture) == []
    hand.choose(workflow, "Change an object", "Bring it back", "Another object")
    assert labels_in(out, picture) == ["disc"]
    find(workflow, 4)
    assert names_on(workflow.screen)[0] == "Save as “disc”", "the last label comes first"


def test_one_of_two_thousand_labels_is_found_through_ranges(start, picture, out):
    workflow, hand = start(label=None, labels=tuple(f"kind {number:04}" for number in range(2000))), Hand(0)
    find(workflow, 2)
    screen = hand.choose(workflow, "Another label")
    assert len(screen.tiles) <= 84
    ranges = [name.split(" … ") for name in names_on(screen) if "…" in name]
    hand.choose(workflow, next(first for first, last in ranges if first <= "kind 1234" <= last), "kind 1234")
    assert labels_in(out, picture) == ["kind 1234"]


def test_earlier_pictures_other_folders_and_exports_are_reached_by_switch(start, picture, out):
    for number in range(30):
        write_picture(picture.with_name(f"b{number}.png"), seed=number + 1)
    write_picture(picture.parent / "more" / "c.png", seed=99)
    workflow, hand = start(profile=ONE), Hand(0)
    assert hand.choose(workflow, "Choose a picture", "17 …", "25. ").caption == "25 of 32 · b23.png"
    assert hand.choose(workflow, "Previous picture").caption == "24 of 32 · b22.png"
    assert hand.choose(workflow, "Choose a folder", "more/", "Use this folder").caption == "c.png"
    hand.choose(workflow, "Select an object")
    find(workflow, 0)
    hand.choose(workflow, "Save it", "Export", "LabelMe")
    workflow.task.workspace.output.exporter.close()  # waits for it
    assert len(list(Store(out).export_path("labelme").rglob("c*.json"))) == 1


@pytest.mark.parametrize("profile", [TWO, ONE])
def test_only_a_picture_that_is_said_to_be_empty_is_exported_as_background(start, picture, out, profile):
    for seed, name in enumerate("bc", 1):
        write_picture(picture.with_name(f"{name}.png"), seed)
    workflow, hand = start(profile=profile), Hand(0)
    assert hand.choose(workflow, "Nothing to select", "Next picture").caption.endswith("c.png")
    hand.choose(workflow, "Select an object")
    find(workflow, 0)
    assert "Nothing to select" not in names_on(hand.choose(workflow, "Save it"))
    hand.choose(workflow, "Export", "COCO with pictures")
    workflow.task.workspace.output.exporter.close()  # waits for it
    assert sorted(path.name[0] for path in (out / "export-coco").rglob("*.png")) == ["a", "c"]


def test_a_folder_with_no_picture_is_refused_with_its_reason(start, picture):
    (picture.parent / "empty").mkdir()
    screen = Hand(0).choose(workflow := start(profile=ONE), "Choose a folder", "empty/", "Use this folder")
    assert "no images" in screen.notice and workflow.stage is Stage.READY and screen.caption == "a.png"


def test_a_coco_file_is_continued_and_lends_its_labels(start, picture, out, tmp_path):
    shape = {"id": 7, "image_id": 3, "category_id": 5, "segmentation": [[10, 10, 50, 10, 50, 50, 10, 50]]}
    image = {"id": 3, "file_name": "a.png", "height": 120, "width": 180}
    coco = {"images": [image], "annotations": [shape], "categories": [{"id": 5, "name": "tile"}]}
    (path := tmp_path / "coco.json").write_text(json.dumps(coco), "utf-8")
    workflow = start(label=None, annotations=path, labels=("tile",), profile=ONE)
    assert workflow.screen.picture.labels == {1: "tile"}
    Hand(0).choose(workflow, "Change an object", "Fix a flaw", MENU, "Select it afresh")
    find(workflow, 3)
    Hand(0).choose(workflow, "Save it")
    assert [saved.mask().sum() for saved in Store(out).objects(Scene(picture))] == [DISCS[3].sum()]
    quick = ["--method", "ellipse-low", "--refine", "none", "--answers", "y", "--export", "yolo"]
    assert cli.run(["select", str(picture), "--out", str(tmp_path / "new"), "--annotations", str(path), *quick]) == 0
    assert labels_in(tmp_path / "new", picture) == ["tile", "object"]
    assert Store(tmp_path / "new").export_path("yolo").is_dir()


def test_noes_alone_take_no_option_of_a_long_menu(start):
    workflow = start()
    Hand(0).choose(workflow, MENU)
    assert {Hand(0).press(workflow, "no").stage for _ in range(200)} == {Stage.MENU}
    assert Hand(0).choose(workflow, "Go back").stage is Stage.ASKING


def test_a_press_in_a_scan_speaks_for_the_item_before_it_too():
    search = MenuSearch([1 / 5] * 5, [Stake.SURE] * 5)
    assert search.pick(3, ErrorModel.of(0.1), search.groups) is None
    assert search.weights[3] > search.weights[2] > 2 * search.weights[4]
    assert search.groups[0] == (3,), "so that confirming it takes no waiting"


def test_a_search_among_eighty_errs_under_once_in_a_hundred_at_a_quarter_wrong():
    chance, errors, wrong = random.Random(0), ErrorModel.of(0.25), 0
    for _ in range(300):
        search, wanted, found = MenuSearch([1 / 80] * 80, [Stake.SURE] * 80), chance.randrange(80), None
        while found is None:
            found = search.hear(Answer((wanted in (lit := search.lit())) != (chance.random() < 0.25)), errors, lit)
        wrong += found != wanted
    assert wrong < 3


@pytest.mark.parametrize("part", ["menus", "scanned-menus"])
def test_menus_learn_that_a_quarter_of_the_answers_are_wrong(part):
    counts = endure(part, 12)
    assert counts["objects"] == 12
    assert sum(count for name, count in counts.items() if "against" in name) <= 1


def test_random_presses_meet_no_crash_and_no_dead_end():
    counts = endure("presses", 500)
    assert len([name for name in counts if name in Stage.__members__]) >= 8
    assert counts["most presses back to a question"]


def test_a_sweep_is_one_press_to_undo_and_its_areas_grow(start):
    workflow = start(method="guided", profile=ONE)
    screen = give(workflow, True)
    while not screen.items:
        screen = give(workflow, False)
    areas = [item.picture.question.area for item in screen.items[:-1]]
    assert all((after > before).any() and (after >= before).all() for before, after in pairwise(areas))
    assert len(Hand(0).press(workflow, "1").answers) == len(screen.answers) + 1
    again = give(workflow, Command.UNDO)
    assert [item.picture.question for item in again.items] == [item.picture.question for item in screen.items]
