"""Folders that release 0.3.0 (commit 71bb3d5) wrote. Each `objects.json` lists the objects that it showed.

`saved` has objects that were selected, a draft and a YOLO export. By hand, its annotations.json had one object
relabelled, one redrawn, one deleted and one added. `adopted` continues a COCO file that has a sideways photograph, a
picture listed twice and a missing one. In `doubled`, `returned.json` replaced the export, and each object became two.
"""

import functools
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml
from PIL import Image

from ellipselex import Scene
from ellipselex.store import Store, StoreWarning

pytestmark = pytest.mark.filterwarnings("ignore::ellipselex.store.StoreWarning")
RELEASE = Path(__file__).parent / "release_0_3_0"


@pytest.fixture
def old(tmp_path):
    return shutil.copytree(RELEASE, tmp_path / "old")


def read(path):
    return json.loads(path.read_bytes())


def comparable(document):
    """Without the order of entries, and without our tags."""
    tags = "ellipselex", "ellipselex_revised", "sha256"
    document = json.loads(
        json.dumps(document), object_hook=lambda fields: {k: fields[k] for k in fields if k not in tags}
    )
    return {
        name: sorted(part, key=lambda e: e["id"]) if isinstance(part, list) else part for name, part in document.items()
    }


def shown(store, path):
    return [
        [each.id, each.number, each.label, each.revision, each.geometry["bbox"]] for each in store.objects(Scene(path))
    ]


@pytest.mark.parametrize("job", ["saved", "adopted"])
def test_the_export_stays_as_it_was_with_its_ids_and_hand_edits(old, job):
    before = comparable(read(old / job / "out/annotations.json"))
    for _ in range(2):
        path = Store(old / job / "out").export()
        assert comparable(read(path)) == before
        path.unlink()
    shutil.copytree(RELEASE / job / "out", old / job / "out", dirs_exist_ok=True)  # as from a backup
    assert comparable(read(Store(old / job / "out").export())) == before


def test_adopted_objects_are_shown_as_they_were(old):
    store = Store(old / "adopted/out")
    for name, objects in read(old / "adopted/objects.json").items():
        assert shown(store, old / "adopted/photos" / name) == objects
    restored = store.restore(*store.objects(Scene(old / "adopted/photos/a.png"), removed=True))
    assert [entry["id"] for entry in read(store.export())["annotations"] if entry.get("ellipselex") == restored.id] == [
        102
    ]
    assert store.adopt(old / "adopted/coco.json", old / "adopted/photos") == 0


def test_saved_objects_keep_their_files_and_show_the_hand_edits(old):
    store, before, photos = Store(old / "saved/out"), read(old / "saved/objects.json"), old / "saved/photos"
    with pytest.warns(StoreWarning, match=r"absent: 1 \('dog' in '1.jpg'\). Removed"):
        cat, fox, added = store.objects(Scene(photos / "1.jpg"))
    (deleted,) = store.objects(Scene(photos / "1.jpg"), removed=True)
    assert [[each.id, each.number] for each in (cat, fox, deleted, added)] == [each[:2] for each in before["1.jpg"]]
    assert (cat.geometry["bbox"], fox.label) == ([3, 6, 7, 7], "fox")
    assert [shown(store, photos / name) for name in ("2.jpg", "3.jpg")] == [before["2.jpg"], before["3.jpg"]]
    assert np.array_equal(np.asarray(Image.open(fox.mask_path)) > 0, fox.mask())
    assert Scene(photos / "1.jpg").resume(fox.log_path).answers == ()
    assert [each.label for each in store.objects(Scene(Scene(photos / "1.jpg").image[::-1]))] == ["array"]
    state, log = store.draft.load()
    assert (state, [each.yes for each in Scene(photos / "2.jpg").resume(log).answers]) == (
        {"label": "café"},
        [True, False],
    )


@pytest.mark.parametrize("with_pictures", [True, False])
def test_yolo_keeps_its_classes_and_labels_and_loses_its_metadata(old, with_pictures):
    top = old / "saved/out/export-yolo"
    names = yaml.safe_load((top / "data.yaml").read_bytes())["names"]
    labels = {path.name: sorted(path.read_text().splitlines()) for path in top.glob("labels/*.txt")}
    if not with_pictures:
        shutil.rmtree(old / "saved/photos")
    Store(top.parent).export("yolo")
    assert yaml.safe_load((top / "data.yaml").read_bytes())["names"] == names
    assert {path.name: sorted(path.read_text().splitlines()) for path in top.glob("labels/*/*.txt")} == labels
    assert (len(list(top.rglob("*.*"))), list(top.glob("*/*.*"))) == (2 * len(labels) + 1, [])


@pytest.mark.parametrize("job", ["saved", "adopted"])
def test_pictures_that_were_swapped_and_moved_before_the_upgrade_are_found(old, tmp_path, exported, job):
    expected = exported(Store(shutil.copytree(old / job, tmp_path / "untouched/job") / "out"))
    one, other, *_ = sorted((old / job / "photos").iterdir())
    spare = one.rename(old / "spare")
    other.rename(one), spare.rename(other)
    if job == "saved":
        one.parent.rename(one.parent.with_name("holiday"))
    assert exported(Store(old / job / "out")) == expected


def test_a_picture_that_was_rated_before_the_upgrade_keeps_its_objects_and_a_rotated_one_does_not(old, rate):
    rate(rated := old / "saved/photos/1.jpg")
    Image.open(rotated := old / "saved/photos/2.jpg").rotate(180).save(rotated)
    store = Store(old / "saved/out")
    assert (len(shown(store, rated)), shown(store, rotated)) == (3, [])


@pytest.mark.parametrize(
    "name", ["ellipselex.json", "records/adopted.json", "records/exported.json", "records/*.sqlite"]
)
def test_a_half_synced_file_blocks_nothing_and_counts_once_it_is_whole(old, box, name):
    (path,), scene = (old / "adopted/out").glob(name), Scene(old / "adopted/photos/a.png")
    whole, before = path.read_bytes(), read(old / "adopted/objects.json")["a.png"]
    path.write_bytes(whole[: len(whole) // 2])
    store = Store(old / "adopted/out")
    store.save(box(scene, 50), "new")
    assert sorted(each[2] for each in shown(store, scene.path)) == sorted(["new", *(each[2] for each in before)])
    count = len(read(store.export())["annotations"])
    path.write_bytes(whole)
    assert len(read(Store(store.folder).export())["annotations"]) == count == 9


@pytest.mark.parametrize("cause", ["an old copy came back", "another computer's export was synced in"])
def test_objects_that_the_export_had_lost_come_back(old, cause):
    """The object that the file lacks was exported last, or the file has its id for another."""
    ledger = read(path := old / "saved/out/records/exported.json")
    lacking = ledger["objects"][read(old / "saved/objects.json")["1.jpg"][2][0]]
    lacking |= {"export": ledger["exports"]} if "old" in cause else {"id": 2}
    path.write_text(json.dumps(ledger))
    with pytest.warns(StoreWarning, match="absent: 1 .* They stay"):
        assert len(shown(Store(old / "saved/out"), old / "saved/photos/1.jpg")) == 4


def test_a_picture_that_was_rated_and_moved_is_known_when_it_is_opened(old, rate, tmp_path):
    rate(path := old / "saved/photos/2.jpg")
    (far := tmp_path / "far/far/away").mkdir(parents=True)
    path, store = path.rename(far / path.name), Store(old / "saved/out")
    store.export()
    assert shown(store, path) == read(old / "saved/objects.json")["2.jpg"]


def test_adopted_pictures_that_were_renumbered_before_the_upgrade_keep_their_objects(old):
    photos, before = old / "adopted/photos", read(old / "adopted/objects.json")
    (photos / "d.png").unlink(), (photos / "b.png").rename(photos / "e.png")
    (photos / "a.png").rename(photos / "missing.png")
    store = Store(old / "adopted/out")
    assert (shown(store, photos / "missing.png"), shown(store, photos / "e.png")) == (before["a.png"], [])


def test_a_file_that_an_old_and_a_new_folder_adopted_is_there_once_when_they_join(old, exported):
    before, other = exported(store := Store(old / "adopted/out")), Store(old / "adopted/new")
    other.adopt(old / "adopted/coco.json", old / "adopted/photos")
    shutil.copytree(other.folder, store.folder, dirs_exist_ok=True)
    assert exported(store) == before


def test_an_old_folder_that_is_copied_into_a_new_one_joins_it(old, box, exported):
    store, photo = Store(old / "saved/new"), old / "saved/photos/2.jpg"
    store.save(box(Scene(photo), 20), "new"), store.export()
    count = len(read(old / "saved/out/annotations.json")["annotations"])
    shutil.copytree(old / "saved/out", store.folder, dirs_exist_ok=True)
    assert sorted(each[2] for each in shown(store, photo)) == ["cat", "new"]
    assert (len(exported(store)), len(read(store.export())["images"])) == (count + 1, 4)


def test_objects_that_were_doubled_before_the_upgrade_gain_no_third_copy(old):
    store, returned = Store(old / "doubled/out"), old / "doubled/returned.json"
    for content in store.export_path("coco").read_bytes(), returned.read_bytes():
        store.export_path("coco").write_bytes(content)
        after = read(store.export())
        assert ([each["id"] for each in after["images"]], len(after["annotations"])) == ([1], 4)
        assert len(shown(store, old / "doubled/photos/a.png")) == 4
    assert store.adopt(returned, old / "doubled/photos") == 0


@pytest.mark.parametrize("evidence", ["an exported copy", "the file's size"])
@pytest.mark.parametrize("is_replaced", [True, False])
def test_an_adopted_picture_that_was_replaced_before_the_upgrade_gets_no_objects(old, rate, evidence, is_replaced):
    path, before = old / "adopted/photos/d.png", read(old / "adopted/objects.json")["d.png"]
    size, shape = path.stat().st_size, Scene(path).image.shape
    if evidence == "the file's size":
        shutil.rmtree(old / "adopted/out/export-labelme")
    if not is_replaced:
        rate(path, b"a long history of edits " * 2000)
    elif evidence == "an exported copy":
        Image.fromarray(np.zeros(shape, np.uint8)).save(path)
        path.write_bytes(path.read_bytes().ljust(size, b"\0"))
    else:
        Image.fromarray(np.random.default_rng(0).integers(0, 256, shape, dtype=np.uint8)).save(path)
    store = Store(old / "adopted/out")
    assert before and shown(store, path) == ([] if is_replaced else before)
    assert ("d.png" in [each["file_name"] for each in read(store.export())["images"]]) != is_replaced


def test_two_old_folders_with_one_picture_list_it_once_when_they_join(old):
    store, other = Store(old / "saved/out"), old / "saved/other"
    shutil.copytree(store.folder, other, ignore=shutil.ignore_patterns("annotations.json"))
    ledger = read(other / "records/exported.json")
    for path in other.glob("records/**/*.json"):  # each folder gave the pictures keys of its own
        text = path.read_text().replace(ledger["name"], "another")
        path.write_text(functools.reduce(lambda text, key: text.replace(key, key[::-1]), ledger["images"], text))
    count = len(read(store.export())["images"])
    Store(other).finish(Scene(old / "saved/photos/1.jpg"))
    shutil.copytree(other, store.folder, dirs_exist_ok=True)
    assert len(read(store.export())["images"]) == count


def test_a_picture_keeps_its_objects_when_its_twin_was_deleted_before_the_upgrade(old):
    (old / "adopted/photos/a.png").unlink()
    before = read(old / "adopted/objects.json")["d.png"]
    assert shown(Store(old / "adopted/out"), old / "adopted/photos/d.png") == before
