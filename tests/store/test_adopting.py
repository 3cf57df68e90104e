import json
import random
import shutil

import numpy as np
import pytest
from PIL import Image, ImageOps
from pycocotools.coco import COCO

from ellipselex import EllipselexError, Scene
from ellipselex.run_lengths import from_rle, to_rle
from ellipselex.store import Store, StoreWarning

pytestmark = [
    pytest.mark.filterwarnings("error::ellipselex.store.StoreWarning"),
    pytest.mark.filterwarnings("ignore:__array__ implementation:DeprecationWarning"),
]
BOX = np.zeros((40, 60), bool)
BOX[10:25, 10:30] = True
SECOND = {"box": (35, 5, 10, 10), "category_id": 3}


@pytest.fixture
def images(tmp_path, foreign):
    return tmp_path / "data/images"


@pytest.fixture
def scene(images):
    return Scene(images / "a.png")


def read(path):
    return json.loads(path.read_bytes())


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock"}


def listed(document):
    names = {entry["id"]: entry["name"] for entry in document["categories"]}
    return {entry["id"]: (entry["bbox"][0], names[entry["category_id"]]) for entry in document["annotations"]}


def test_every_form_opens_and_is_exported_as_it_came(store, foreign, images, scene):
    forms = [
        {"attributes": {"blurred": True}},
        {"segmentation": to_rle(BOX), "category_id": 3},
        {"segmentation": {"size": [40, 60], "counts": [410, *[15, 25] * 19, 15, 1215]}, "iscrowd": 1},
        {"segmentation": []},
    ]
    path = foreign(forms, project="pets", licenses=[{"id": 4, "name": "CC"}], info={"year": 2020})
    before = path.read_bytes()
    assert store.adopt(path, images) == 4
    objects = Store(store.folder).objects(scene)
    assert [(saved.number, saved.label) for saved in objects] == [(1, "thé"), (2, "dog"), (3, "thé"), (4, "thé")]
    assert all(np.array_equal(saved.mask(), BOX) for saved in objects)
    assert (store.labels(), store.objects(Scene(images / "b.png"))) == (["thé", "dog"], [])
    after = read(store.export())
    assert after | {"info": {"year": after["info"]["year"]}} == read(path)
    assert path.read_bytes() == before
    with pytest.raises(EllipselexError, match="no mask file until it is mended"):
        _ = objects[0].mask_path


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_odd_ids_and_names_are_taken(store, foreign, scene, ring, encoding):
    entries = [{"id": "left", "file_name": r"C:\labelling\A.PNG"}, {"id": 0, "file_name": "b.png"}]
    annotations = [{"id": 0, "image_id": "left", "category_id": "x"}, {"id": "k", "image_id": "left", **SECOND}]
    categories = [{"id": "x", "name": " cat "}]
    store.adopt(foreign(annotations, encoding=encoding, images=entries, categories=categories))
    first, second = store.objects(scene)
    assert (first.label, second.label, np.array_equal(first.mask(), BOX)) == ("cat", "3", True)
    store.remove(second), store.save(ring(scene), "cat")
    truth = COCO(store.export())
    assert [entry.get("original_id") for entry in truth.anns.values()] == [0, None]
    assert [entry.get("original_id") for entry in truth.imgs.values()] == ["left", None]
    assert len({(entry["image_id"], entry["category_id"]) for entry in truth.anns.values()}) == 1
    assert np.array_equal(truth.annToMask(truth.dataset["annotations"][0]), BOX)


@pytest.mark.parametrize("export_between", [False, True])
@pytest.mark.parametrize("in_place", [False, True])
def test_objects_are_mended_relabelled_removed_and_restored(
    foreign, images, scene, ring, photo, in_place, export_between
):
    path = foreign([{"note": 1}, SECOND | {"note": 2}, {"box": (1, 1, 5, 5), "note": 3}], "data/annotations.json")
    original, content = read(path), path.read_bytes()
    store = Store(path.parent if in_place else path.parent / "out")
    if not in_place:
        store.adopt(path, images)
    first, second, third = store.objects(scene)
    for step in (
        lambda: store.save(ring(scene, 2), replaces=first),
        lambda: store.relabel(second, "bird"),
        lambda: store.remove(third),
        lambda: store.save(ring(scene, 30), "dog"),
        lambda: store.save(ring(photo("data/images/more/c.png", 2), 20)),
    ):
        step()
        if export_between:
            store.export()
    assert [(saved.number, saved.label) for saved in store.objects(scene)] == [(1, "thé"), (2, "bird"), (4, "dog")]
    assert store.labels() == ["object", "dog", "bird", "thé"]
    after = read(store.export())
    assert listed(after) == {100: (2, "thé"), 101: (35, "bird"), 103: (30, "dog"), 104: (20, "object")}
    assert after["annotations"][1]["segmentation"] == original["annotations"][1]["segmentation"]
    assert [entry["file_name"] for entry in after["images"]] == ["a.png", "b.png", "more/c.png"]
    assert [entry.get("note") for entry in after["annotations"]] == [1, 2, None, None]
    assert content in files(path.parent).values()

    store.export().unlink()
    assert read(Store(store.folder).export()) | {"info": 0} == after | {"info": 0}
    store.restore(*store.objects(scene, removed=True))
    assert original["annotations"][2].items() <= read(store.export())["annotations"][2].items()
    assert store.adopt(store.export()) == 0


def test_adopting_again_changes_nothing_and_a_changed_file_brings_its_changes(store, foreign, images, scene):
    path = foreign([{}, SECOND])
    store.adopt(path, images)
    store.remove(store.objects(scene)[0])
    copy = shutil.copy(store.export(), images.parent / "copy.json")
    assert store.adopt(path, images) == store.adopt(copy, images) == store.adopt(foreign([{}, SECOND], info={})) == 0
    assert store.export().read_bytes() == copy.read_bytes()
    with pytest.warns(StoreWarning, match="changes to saved objects, which are taken: 1"):
        assert store.adopt(foreign([{}, SECOND | {"box": (37, 5, 10, 10)}, {"box": (1, 1, 5, 5)}]), images) == 1
    assert [(saved.number, saved.revision) for saved in store.objects(scene)] == [(2, 2), (3, 1)]
    after = read(store.export())
    assert (listed(after), len(after["images"])) == ({101: (37, "dog"), 102: (1, "thé")}, 2)


def test_an_object_within_another_or_drawn_over_a_removed_one_is_new(store, foreign, images, scene):
    store.adopt(foreign([{}, SECOND]), images)
    store.remove(store.objects(scene)[1])
    coat, redrawn = {"box": (10, 10, 20, 10), "category_id": 3}, SECOND | {"box": (35, 5, 10, 14)}
    assert store.adopt(foreign([coat, redrawn], "data/second.json"), images) == 2
    assert [saved.label for saved in store.objects(scene)] == ["thé", "dog", "dog"]


def test_new_objects_take_the_one_in_use_of_two_categories_with_their_name(store, foreign, scene, ring):
    categories = [{"id": 0, "name": "crack", "supercategory": "none"}, {"id": 1, "name": "crack"}]
    store.adopt(foreign([{"category_id": 1}], categories=categories))
    store.save(ring(scene), "crack")
    after = read(store.export())
    assert (after["categories"], [entry["category_id"] for entry in after["annotations"]]) == (categories, [1, 1])
    with pytest.warns(StoreWarning, match="absent"):
        store.adopt(foreign([{"category_id": 1}, SECOND | {"category_id": 0}], categories=categories))
    assert [entry["category_id"] for entry in read(store.export())["annotations"]] == [1, 1, 0]
    assert store.labels() == ["crack"]


@pytest.mark.parametrize("number", [1, "CC-BY-4.0"])
def test_each_image_keeps_its_licence_when_two_files_give_one_id(store, foreign, number):
    for name, licence in ("a.png", "first"), ("b.png", "second"):
        entries = [{"id": 10, "file_name": name, "license": number}]
        store.adopt(foreign(images=entries, licenses=[{"id": number, "name": licence}]))
    after = read(store.export())
    names = {entry["id"]: entry["name"] for entry in after["licenses"]}
    assert (names[number], [names[entry["license"]] for entry in after["images"]]) == ("first", ["first", "second"])


def test_a_file_that_is_listed_twice_is_one_image_with_the_objects_of_both(store, foreign, scene):
    entries = [{"id": number, "file_name": "a.png"} for number in (10, 11)]
    store.adopt(foreign([{}, SECOND | {"image_id": 11}], images=entries))
    assert (len(store.objects(scene)), len(read(store.export())["images"])) == (2, 1)


def test_cvat_s_brush_masks_are_no_crowds(store, foreign, exported):
    brush = {"segmentation": to_rle(BOX), "iscrowd": 1, "attributes": {"occluded": False}}
    store.adopt(foreign([brush, brush | {"image_id": 20}]))
    assert len(exported(store, "yolo")) == 2


def test_ids_that_are_taken_give_way_and_names_have_one_root(store, foreign, images, scene, ring, photo):
    own = store.save(ring(scene), "dog")
    store.export()
    store.adopt(foreign([{"id": 1, "category_id": 1}, {"id": 2} | SECOND], categories=[{"id": 1, "name": "cat"}]))
    other = photo("other/a.png", 5)
    entries = [{"id": 1, "file_name": "a.png", "width": 60, "height": 40}]
    store.adopt(foreign([{"id": 1, "image_id": 1, "category_id": 3}], "other/coco.json", images=entries))
    assert [saved.number for saved in store.objects(scene)] == [own.number, 2, 3]
    store.relabel(*store.objects(other), "cat")
    for _ in range(2):
        after = read(store.export())
        assert listed(after) == {1: (5, "dog"), 3: (10, "cat"), 2: (35, "3"), 4: (10, "cat")}
        places = {entry["id"]: (store.folder / entry["file_name"]).resolve() for entry in after["images"]}
        found = {entry["id"]: places[entry["image_id"]] for entry in after["annotations"]}
        assert (found, len(places)) == ({1: scene.path, 2: scene.path, 3: scene.path, 4: other.path}, 3)
        store.export().unlink()


@pytest.mark.parametrize("code", range(1, 9))
def test_annotations_of_a_turned_photograph_s_stored_pixels_lie_on_the_object(store, foreign, images, drawn, code):
    exif = Image.Exif()
    exif[274] = code
    Image.fromarray(BOX * np.uint8(255)).save(images / "a.png", exif=exif)
    with Image.open(images / "a.png") as stored:
        upright = np.asarray(ImageOps.exif_transpose(stored)) > 0
    # Only swapped sides tell that the stored pixels are meant.
    store.adopt(foreign([{} if code > 4 else {"segmentation": to_rle(upright)}]), images)
    scene = Scene(images / "a.png")
    (saved,) = store.objects(scene)
    assert np.array_equal(saved.mask(), upright)
    store.save(drawn(scene, upright), replaces=saved), store.save(drawn(scene, upright))
    after = read(store.export())
    assert [entry["image_id"] for entry in after["annotations"]] == [10, 10]
    for entry in after["annotations"]:
        assert np.array_equal(from_rle(entry["segmentation"]), BOX if code > 4 else upright)


def test_what_cannot_be_shown_is_named_and_still_exported(store, foreign, images, scene, photo):
    path = foreign([{}, {"segmentation": {"size": [40, 60], "counts": [5]}}, {"image_id": 20}])
    Image.new("RGB", (30, 20)).save(images / "b.png")
    with pytest.warns(StoreWarning, match="not of the listed size.*: 1"):
        store.adopt(path, images)
    with pytest.warns(StoreWarning, match="malformed segmentation: 1"):
        assert len(store.objects(scene)) == 1
    assert store.objects(Scene(images / "b.png")) == []
    assert read(store.export())["annotations"] == read(path)["annotations"]


def test_a_namesake_gets_no_annotations_and_a_moved_image_keeps_its_own(store, foreign, images, photo, tmp_path):
    path = foreign()
    store.adopt(path, images)
    assert store.objects(photo("elsewhere/a.png", 3)) == []
    moved = images.rename(tmp_path / "moved")
    assert len(store.objects(Scene(moved / "a.png"))) == 1
    assert store.adopt(path, moved) == 0
    after = read(store.export())
    assert (after["images"], after["info"]["ellipselex"]["images"]) == (read(path)["images"], "../moved")


def test_a_file_in_the_output_folder_finds_images_that_are_far_away(store, foreign, scene, ring):
    foreign(name="out/annotations.json")
    store.relabel(*store.objects(scene), "dog")
    store.save(ring(scene))
    after = read(store.export())
    assert (listed(after), len(after["images"])) == ({100: (10, "dog"), 101: (5, "object")}, 2)


def test_an_annotation_added_to_the_export_is_adopted_and_ours_are_not(store, foreign, scene, ring):
    store.save(ring(scene))
    document = read(store.export())
    del document["annotations"][0]["ellipselex"]
    document["annotations"] += read(foreign([{"image_id": 1, "category_id": 1}]))["annotations"]
    store.export().write_text(json.dumps(document))
    later = Store(store.folder)
    _, added = later.objects(scene)
    assert listed(read(later.export())) == listed(document)
    later.remove(added)
    assert listed(read(later.export())) == {1: (5, "object")}


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"images": None}, "no list of images"),
        ({"images": [{"id": 1, "file_name": "gone.png"}]}, "none of the images.*gone.png"),
        ({"images": [{"id": 1, "file_name": "a.png"}, {"id": "1", "file_name": "b.png"}]}, "to two images"),
        ({"encoding": "cp1252"}, "not valid JSON"),
    ],
)
def test_a_file_that_cannot_be_adopted_says_why_and_leaves_no_trace(store, foreign, images, parts, message):
    before = files(store.folder)
    with pytest.raises(EllipselexError, match=message):
        store.adopt(foreign(**parts), images)
    assert files(store.folder) == before


def test_images_that_were_missing_are_adopted_when_they_turn_up(store, foreign, images, scene, tmp_path, exported):
    (later := tmp_path / "far/away/later").mkdir(parents=True)
    path, moved = foreign([{}, {"image_id": 20}]), (images / "b.png").rename(later / "b.png")
    with pytest.warns(StoreWarning, match="images that are not in .*: 1"):
        store.adopt(path, images)
    assert store.objects(Scene(moved)) == []
    assert store.adopt(path, later) == 0
    assert [len(store.objects(each)) for each in (scene, Scene(moved))] == [1, 1]
    assert len(exported(store, "labelme")) == 2


def test_odd_values_anywhere_give_objects_or_a_message(foreign, images, scene, ring, tmp_path, recwarn):
    odd = [None, True, -1, 1.5, 1e400, 10**30, "", "x", "\0", "\ud800", "../..", [], [[]], [1], {}, {"a": 1}]
    rng = random.Random(0)
    for index in range(60):
        document = read(foreign([{}, SECOND], licenses=[{"id": 1}], info={}))
        for _ in range(4):
            entry = rng.choice([*document["images"], *document["annotations"], *document["categories"]])
            entry[rng.choice(list(entry))] = rng.choice(odd)
        document[rng.choice(["info", "licenses"])] = rng.choice(odd)
        (path := tmp_path / "odd.json").write_text(json.dumps(document))
        store = Store(tmp_path / f"out{index}")
        try:
            count = store.adopt(path, images)
        except EllipselexError as error:
            assert "\n" not in str(error)
            continue
        store.export(["coco-polygons", "coco-dataset", "labelme", "yolo"])
        objects = store.objects(scene)
        for saved in objects:
            store.remove(store.relabel(saved, "x"))
        store.save(ring(scene))
        assert len(read(store.export())["annotations"]) == count - len(objects) + 1


def test_one_sub_folder_after_another_is_worked_on(store, foreign, photo):
    scenes = [photo(f"days/{day}/a.png", day) for day in (1, 2)]
    entries = [{"id": day, "file_name": f"{day}/a.png", "width": 60, "height": 40} for day in (1, 2)]
    path = foreign([{"image_id": 1}, {"image_id": 2} | SECOND], images=entries)
    for scene, label in zip(scenes, ["thé", "dog"], strict=True):
        store.adopt(path, scene.path.parent)
        assert [saved.label for saved in store.objects(scene)] == [label]
    assert read(store.export())["images"] == entries


def test_a_file_in_the_output_folder_that_cannot_be_adopted_is_named(store, foreign, scene):
    foreign(name="out/annotations.json", images=[{"id": 1, "file_name": name} for name in "ab"])
    with pytest.warns(StoreWarning, match="to two images"):
        assert store.objects(scene) == []


def test_a_file_in_the_output_folder_that_cannot_be_read_keeps_nobody_from_saving(store, scene, ring):
    (store.folder / "annotations.json").mkdir()
    with pytest.warns(StoreWarning, match="cannot read"):
        saved = store.save(ring(scene))
    assert store.objects(scene) == [saved]


def test_a_missing_area_comes_only_from_a_sound_code(store, foreign, images):
    code = to_rle(BOX)
    codes = code, code | {"counts": [400, 7, 1993]}, code | {"counts": code["counts"][:9] + "o"}
    entries = [{"id": number, "image_id": 10, "segmentation": each} for number, each in enumerate(codes, 1)]
    path = foreign()
    path.write_text(json.dumps(read(path) | {"annotations": entries}))
    store.adopt(path, images)
    assert [entry["area"] for entry in read(store.export())["annotations"]] == [300, 7, 0]


def test_a_later_file_that_lists_a_copy_first_leaves_the_original_its_objects(store, foreign, scene, photo):
    store.adopt(foreign())
    copy = photo("data/images/copy.png")
    entries = [{"id": 30, "file_name": "copy.png"}, {"id": 10, "file_name": "a.png"}]
    assert store.adopt(foreign([{}, SECOND | {"image_id": 30}], images=entries)) == 1
    assert [[saved.label for saved in store.objects(each)] for each in (scene, copy)] == [["thé"], ["dog"]]
