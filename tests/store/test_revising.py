import json

import pytest

from ellipselex import EllipselexError
from ellipselex.store import Store


def exported(store):
    return json.loads(store.export().read_bytes())


def test_a_label_is_kept_unless_another_is_given(store, photo, ring):
    scene = photo()
    first = store.save(ring(scene))
    steps = [first, store.relabel(first, " cafe\u0301 "), store.save(ring(scene, 9), replaces=first)]
    steps += [store.save(ring(scene, 11), "dog", first), store.relabel(first, "cat")]
    assert [(saved.revision, saved.label) for saved in steps] == list(
        enumerate(["object", "café", "café", "dog", "cat"], 1)
    )
    assert store.objects(scene) == steps[-1:]
    assert (steps[-1].geometry["bbox"][0], steps[-1].mask_path) == (11, steps[-2].mask_path)


def test_a_removed_object_leaves_the_masks_and_the_export_and_comes_back_whole(store, photo, ring):
    scene = photo()
    saved = store.save(ring(scene, 9), replaces=store.save(ring(scene), "cat"))
    before, masks = exported(store), sorted(store.folder.glob("masks/*"))
    removed = store.remove(saved)
    assert store.remove(saved) == removed
    assert (store.objects(scene), store.objects(scene, removed=True), store.labels()) == ([], [removed], [])
    assert (list(store.folder.glob("masks/*")), removed.mask_path.exists()) == ([], True)
    assert exported(store)["annotations"] == exported(store)["images"] == []
    restored = store.restore(saved)
    assert (restored.revision, restored.mask_path, store.objects(scene)) == (4, saved.mask_path, [restored])
    assert (sorted(store.folder.glob("masks/*")), store.labels()) == (masks, ["cat"])
    assert exported(store) | {"info": 0} == before | {"info": 0}


def test_a_removed_object_s_number_and_id_go_to_no_other(store, photo, ring):
    scene = photo()
    first = store.save(ring(scene))
    store.export(), store.remove(first), store.export()
    assert store.save(ring(scene)).number == 2
    store.export(), store.restore(first)
    assert [entry["id"] for entry in exported(store)["annotations"]] == [1, 2]


def test_a_redrawn_outline_outlives_relabelling_removing_and_restoring(store, photo, ring):
    scene = photo()
    saved = store.save(ring(scene, 9), replaces=store.save(ring(scene)))
    document = exported(store)
    document["annotations"][0] |= {"segmentation": [[2, 2, 9, 2, 9, 9]], "note": "mine"}
    store.export().write_text(json.dumps(document))
    store.relabel(saved, "cat"), store.remove(saved), store.export(), store.restore(saved)
    (after,) = exported(store)["annotations"]
    assert (after["segmentation"], after["note"], after["category_id"]) == ([[2, 2, 9, 2, 9, 9]], "mine", 2)


def test_another_folder_s_object_is_refused(store, photo, ring, tmp_path):
    stranger = Store(tmp_path / "other").save(ring(photo()))
    with pytest.raises(EllipselexError, match="not one of those in"):
        store.remove(stranger)


def test_labels_come_latest_first(store, photo, ring):
    objects = [store.save(ring(photo(f"{seed}.png", seed)), label) for seed, label in enumerate("abcab")]
    store.relabel(objects[2], "d"), store.remove(objects[0])
    assert store.labels() == Store(store.folder).labels() == ["d", "b", "a"]


def test_a_mask_with_no_selection_is_saved_without_a_log(store, photo, ring):
    scene = photo()
    masks = {label: ring(scene, left).mask(True) for label, left in (("cat", 2), ("dog", 30))}
    saved = [store.save_mask(scene, mask, label) for label, mask in masks.items()]
    assert Store(store.folder).objects(scene) == saved
    assert [(each.number, each.label, set(each.files)) for each in store.objects(scene)] == [
        (1, "cat", {"mask", "cutout"}),
        (2, "dog", {"mask", "cutout"}),
    ]
    assert all((each.mask() == masks[each.label]).all() and each.cutout_path.exists() for each in saved)
    with pytest.raises(EllipselexError, match="shape"):
        store.save_mask(scene, masks["cat"][::2])


def test_an_earlier_revision_s_mask_can_be_brought_back(store, photo, ring):
    first = store.save(ring(scene := photo()), "cat")
    steps = [first, store.relabel(first, "dog"), store.save(ring(scene, 9), replaces=first)]
    revisions = store.revisions(first)
    assert (revisions, [each.geometry["bbox"][0] for each in revisions]) == (steps, [5, 5, 9])
    back = store.save_mask(scene, revisions[0].mask(), replaces=first)
    assert (store.objects(scene), back.label, back.geometry) == ([back], "dog", first.geometry)


def test_a_picture_is_finished_until_one_of_its_objects_is_removed(store, photo, ring):
    saved, other = store.save(ring(scene := photo())), photo("b.png", 1)
    assert not store.is_finished(scene)
    store.finish(scene)
    assert (Store(store.folder).is_finished(scene), store.is_finished(other)) == (True, False)
    store.remove(saved)
    assert not store.is_finished(scene)
