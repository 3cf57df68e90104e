"""A revision that is saved without its files, and gets its finished outline later."""

import json
import threading

import numpy as np
import pytest
from PIL import Image

from ellipselex import EllipselexError
from ellipselex.run_lengths import from_rle, to_rle
from ellipselex.store.cutouts import Pngs
from ellipselex.store.exports import pngs


def bar(left, width=10):
    mask = np.zeros((40, 60), bool)
    mask[5:25, left : left + width] = True
    return mask


def edit(store, document, **fields):
    document["annotations"][0] |= fields
    store.export_path("coco").write_text(json.dumps(document))


def exported(store):
    return json.loads(store.export().read_bytes())


def test_each_revision_keeps_its_own_time(store, photo):
    first = store.save_mask(scene := photo(), bar(5), pngs=False)
    second = store.save_mask(scene, bar(20), replaces=first, pngs=False)
    finished = [store.complete(scene, first, bar(5, 11)), store.complete(scene, second, bar(20, 11))]
    assert store.revisions(first) == [first, second]
    assert [each.geometry for each in store.revisions(first)] == [each.geometry for each in finished]


def test_an_edited_field_brings_back_no_earlier_outline_that_was_finished_late(store, photo):
    first = store.save_mask(scene := photo(), bar(5), pngs=False)
    store.save_mask(scene, bar(20), replaces=first)
    store.complete(scene, first, bar(5, 11))
    edit(store, exported(store), note="checked")
    (annotation,) = exported(store)["annotations"]
    assert annotation["note"] == "checked" and np.array_equal(from_rle(annotation["segmentation"]), bar(20))


def test_a_field_that_is_edited_before_the_outline_is_finished_stays(store, photo):
    saved = store.save_mask(scene := photo(), bar(5), pngs=False)
    edit(store, exported(store), note="checked")
    store.complete(scene, saved, bar(5, 11))
    (annotation,) = exported(store)["annotations"]
    assert annotation["note"] == "checked" and np.array_equal(from_rle(annotation["segmentation"]), bar(5, 11))


def test_an_outline_that_someone_redraws_meanwhile_holds_over_the_finished_one(store, photo):
    saved = store.save_mask(scene := photo(), bar(5), pngs=False)
    document = exported(store)
    store.complete(scene, saved, bar(5, 11))
    edit(store, document, segmentation=to_rle(bar(5, 7)))
    assert np.array_equal(store.objects(scene)[0].mask(), bar(5, 7))


def test_a_cut_out_that_someone_has_retouched_meanwhile_is_kept(store, photo):
    saved = store.save_mask(scene := photo(), bar(5), pngs=False)
    store.export()
    Image.new("RGBA", (60, 40), "red").save(saved.cutout_path)
    retouched = saved.cutout_path.read_bytes()
    store.complete(scene, saved, bar(5, 11))
    assert retouched in [path.read_bytes() for path in store.folder.glob("records/kept/*")]
    assert np.array_equal(np.asarray(Image.open(saved.mask_path)) > 0, bar(5, 11))


@pytest.mark.parametrize("is_removed_meanwhile", [False, True])
@pytest.mark.parametrize("moment", ["read_picture", "write_atomically"])
def test_an_export_replaces_no_file_that_is_finished_meanwhile(store, photo, monkeypatch, moment, is_removed_meanwhile):
    saved = store.save_mask(scene := photo(), bar(5), pngs=False)

    def finish():
        store.complete(scene, saved, bar(5, 11))
        if is_removed_meanwhile:
            store.remove(saved)

    def overtaken(*arguments):
        if not finisher.ident:
            finisher.start()
            finisher.join(0.5)  # unless it is made to wait
        return step(*arguments)

    finisher, step = threading.Thread(target=finish), getattr(pngs, moment)
    monkeypatch.setattr(pngs, moment, overtaken)
    store.export()
    finisher.join()
    store.export()
    store.restore(saved)
    assert np.array_equal(np.asarray(Image.open(saved.mask_path)) > 0, bar(5, 11))
    assert saved.cutout_path.read_bytes() == Pngs()(scene.picture, bar(5, 11))["cutout"]


def test_files_that_cannot_be_written_come_with_the_next_export_and_are_finished(store, photo):
    saved = store.save_mask(scene := photo(), bar(5), pngs=False)
    saved.mask_path.mkdir()
    with pytest.raises(EllipselexError, match="cannot write"):
        store.complete(scene, saved, bar(5, 11))
    saved.mask_path.rmdir()
    store.export()
    assert np.array_equal(np.asarray(Image.open(saved.mask_path)) > 0, bar(5, 11))
