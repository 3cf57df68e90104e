import errno
import json
import os

import imagecodecs
import numpy as np
import pytest
from PIL import Image

from ellipselex import EllipselexError, Scene
from ellipselex.store import Store, StoreWarning, cut_out


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock"}


def exported(store):
    return json.loads(store.export().read_bytes())


def pixels_of(path):
    with Image.open(path) as image:
        return np.asarray(image)


def test_a_turned_photograph_is_saved_upright_at_full_size_without_metadata(store, photo):
    exif = Image.Exif()
    exif[274], exif[271], exif[34853] = 6, "SecretCam", {1: "N"}
    scene = Scene(photo("a.jpg", exif=exif).path, max_side=30)
    selection = scene.select("ellipse-low", refine=None)
    for yes in True, False, True, False:
        selection.answer(yes)
    saved, mask = store.save(selection, "cat"), selection.mask(full_size=True)
    assert mask.shape == (60, 40)
    assert not mask.all()
    assert np.array_equal(saved.mask(), mask)
    assert np.array_equal(pixels_of(saved.mask_path), mask * 255)
    assert np.array_equal(pixels_of(saved.cutout_path), cut_out(scene.picture.pixels, mask))
    with Image.open(saved.cutout_path) as cutout:
        assert not cutout.getexif()
        assert not cutout.info
    assert scene.resume(saved.log_path).answers == selection.answers
    assert [(image["height"], image["width"]) for image in exported(store)["images"]] == [(60, 40)]


def test_a_cut_out_keeps_the_source_s_transparency_colours_and_profile(store, ring, tmp_path):
    rgba, profile = np.full((40, 60, 4), (20, 200, 30, 120), np.uint8), imagecodecs.cms_profile("adobergb")
    rgba[:8, :, 3] = 0
    Image.fromarray(rgba).save(tmp_path / "a.png", icc_profile=profile)
    saved = store.save(ring(Scene(tmp_path / "a.png")))
    with Image.open(saved.cutout_path) as cutout:
        assert cutout.info["icc_profile"] == profile
        pixels = np.asarray(cutout)
        assert not pixels[:8].any() and pixels[..., 3].max() == 120
        assert (pixels[pixels[..., 3] > 0, :3] == (20, 200, 30)).all()


def test_cut_out_checks_shapes():
    with pytest.raises(EllipselexError, match="mask has shape"):
        cut_out(np.zeros((4, 5, 3), np.uint8), np.ones((5, 4), bool))


@pytest.mark.parametrize(
    ("first", "second", "seed"),
    [
        ("a.jpg", "a.png", 0),
        ("x/a.png", "y/a.png", 1),
        ("x/a.png", "y/A.png", 1),
    ],
    ids=["suffix", "folder", "case"],
)
def test_a_second_run_on_another_image_adds(store, photo, ring, first, second, seed):
    one = photo(first)
    saved = store.save(ring(one))
    before = contents(store.folder)
    two, later = photo(second, seed), Store(store.folder)
    assert later.objects(two) == []
    other = later.save(ring(two, 20))
    assert before.items() <= contents(store.folder).items()
    assert len({str(path).lower() for path in contents(store.folder)}) == len(before) + 4
    assert (later.objects(one), later.objects(two)) == ([saved], [other])
    images = exported(later)["images"]
    assert [(store.folder / image["file_name"]).resolve() for image in images] == [one.path, two.path]


def test_one_image_by_other_paths_is_one_image(store, photo, ring, tmp_path, monkeypatch):
    first = store.save(ring(photo("x/a.png")))
    monkeypatch.chdir(tmp_path / "x")
    scene = Scene("../x/a.png")
    monkeypatch.chdir(tmp_path)
    second = store.save(ring(scene, 20))
    assert store.objects(scene) == [first, second]
    assert len(exported(store)["images"]) == 1


def test_objects_follow_a_moved_image_or_folder(store, photo, ring, tmp_path):
    first = store.save(ring(photo("x/a.png")))
    store.export()
    scene = Scene((tmp_path / "x/a.png").rename(tmp_path / "b.png"))
    second = store.save(ring(scene, 20))
    assert [image["file_name"] for image in exported(store)["images"]] == ["../b.png"]
    moved = Store(store.folder.rename(tmp_path / "x/elsewhere"))
    assert [saved.id for saved in moved.objects(scene) if saved.mask_path.exists()] == [first.id, second.id]


def test_an_array_is_kept_with_its_objects(store, photo, ring):
    pixels = photo().picture.pixels
    saved = store.save(ring(Scene(pixels)))
    assert store.objects(Scene(pixels)) == [saved]
    assert store.objects(Scene(pixels.reshape(60, 40, 3))) == []
    assert np.array_equal(pixels_of(store.folder / exported(store)["images"][0]["file_name"]), pixels)


@pytest.mark.parametrize("name", ["n" * 120 + ".png", "写" * 80 + ".png", "..a. b;$(x).png", "#.png"], ids=len)
def test_names_and_labels_stay_inside_the_folder(store, photo, ring, tmp_path, name):
    scene, label = photo(name), "../../é\n/x"
    saved = store.save(ring(scene), label)
    assert exported(store)["categories"][0]["name"] == label
    assert set(tmp_path.iterdir()) == {store.folder, scene.path}
    assert saved.mask_path.parent == store.folder / "masks"
    assert len(saved.mask_path.name.encode()) < 200


def test_mending_keeps_identity_label_order_and_earlier_files(store, photo, ring):
    scene = photo()
    first, second = store.save(ring(scene), "cat"), store.save(ring(scene, 30))
    before = contents(store.folder)
    store.save(ring(scene, 8), replaces=first)
    mended = store.save(ring(scene, 9), replaces=first)
    assert (mended.id, mended.label, mended.revision) == (first.id, "cat", 3)
    assert store.objects(scene) == [mended, second]
    assert before.items() <= contents(store.folder).items()


def test_what_is_refused_leaves_no_trace(store, photo, ring):
    scene, stranger = photo(), store.save(ring(photo("b.png", 1)))
    before = contents(store.folder)
    with pytest.raises(EllipselexError, match="mask is empty"):
        store.save(ring(scene, left=100))
    with pytest.raises(EllipselexError, match="label"):
        store.save(ring(scene), " ")
    with pytest.raises(EllipselexError, match="not one of this image's"):
        store.save(ring(scene), replaces=stranger)
    assert contents(store.folder) == before


@pytest.mark.parametrize("room", range(4))
def test_a_full_disk_damages_nothing(store, photo, ring, monkeypatch, room):
    selection, writes = ring(photo()), iter(range(room))
    store.save(selection)
    before = contents(store.folder)

    def fsync(_):
        if next(writes, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(EllipselexError, match="No space left"):
        store.save(selection)
    assert contents(store.folder) == before


def test_a_folder_that_cannot_be_used_fails_at_once(tmp_path):
    (tmp_path / "file").touch()
    for folder in tmp_path / "file", tmp_path / "file/below":
        with pytest.raises(EllipselexError, match="cannot write to"):
            Store(folder)
    (tmp_path / "ellipselex.json").write_text('{"format": "ellipselex-output", "version": 3}')
    with pytest.raises(EllipselexError, match="newer EllipseLex"):
        Store(tmp_path)


def test_a_damaged_record_costs_only_itself(store, photo, ring):
    scene = photo()
    lost, kept = store.save(ring(scene)), store.save(ring(scene, 20))
    record = next(path for path in store.folder.glob("records/revisions/*/*") if lost.id.encode() in path.read_bytes())
    record.write_text("{")
    with pytest.warns(StoreWarning, match=record.name):
        store = Store(store.folder)
        assert store.objects(scene) == [kept]
        assert len(exported(store)["annotations"]) == 1


def test_a_folder_that_refuses_new_files_is_asked_once(store, monkeypatch):
    """Windows calls a folder writable whatever its permissions are."""
    tries = []

    def refuse(path, *_, **__):
        tries.append(path)
        raise PermissionError(errno.EACCES, "Access is denied")

    with monkeypatch.context() as patch, pytest.raises(EllipselexError, match=r"cannot write to .*Access is denied"):
        patch.setattr(os, "open", refuse)
        Store(store.folder)
    assert len(tries) == 1


def test_files_that_were_made_ahead_are_saved_only_for_the_same_mask_in_the_same_image(store, photo, ring):
    one, other = photo(), photo("b.png", 1)
    for scene, left in (one, 5), (one, 6), (other, 5):
        store.prepare(one, ring(one).mask(True))
        saved = store.save(ring(scene, left))
        assert np.array_equal(pixels_of(saved.cutout_path), cut_out(scene.image, ring(scene, left).mask(True)))


def test_a_mask_of_0_and_255_may_be_prepared_and_one_of_another_size_is_refused(store, photo, ring):
    mask = (selection := ring(scene := photo())).mask(True)
    store.prepare(scene, np.zeros_like(mask))
    store.prepare(scene, mask * np.uint8(255))
    saved = store.save(selection)
    assert np.array_equal(pixels_of(saved.mask_path), mask * 255)
    assert np.array_equal(pixels_of(saved.cutout_path), cut_out(scene.image, mask))
    with pytest.raises(EllipselexError, match="shape"):
        store.prepare(scene, mask[::2, ::2])


def test_arrays_that_differ_only_in_transparency_each_get_their_own_cut_out(store, ring):
    pixels = np.zeros((40, 60, 4), np.uint8)
    pixels[..., 3], pixels[:8, :8] = 255, 255
    for opacity in 255, 100:
        pixels[:8, :8, 3] = opacity
        assert 0.5 * opacity < pixels_of(store.save(ring(Scene(pixels))).cutout_path)[6, 6, 3] <= opacity


def test_a_record_with_a_damaged_mask_does_not_keep_its_picture_shut(store, photo, ring):
    store.save(ring(scene := photo()))
    (record,) = store.folder.glob("records/revisions/*/*")
    kept = store.save(ring(scene, 20))
    record.write_bytes(record.read_bytes().replace(b'"counts": "', b'"counts": "7'))
    with pytest.warns(StoreWarning, match="malformed segmentation: 1"):
        assert Store(store.folder).objects(scene) == [kept]


def test_a_record_that_cannot_be_indexed_costs_a_saved_object_none_of_its_files(store, photo, ring, monkeypatch):
    """A later release's record is synced in at the moment when ours is written."""
    later, replace = store.folder / "records/revisions/0000/20270101T000000-0123456789ab.jsonl", os.replace

    def replace_and_sync(source, target):
        replace(source, target)
        if target.parent == later.parent:
            later.write_text('{"format": "ellipselex-record", "version": 99}\n')

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", replace_and_sync)
        saved = store.save(ring(scene := photo()))
    assert all(path.exists() for path in (saved.mask_path, saved.cutout_path, saved.log_path))
    with pytest.raises(EllipselexError, match="newer EllipseLex"):
        store.objects(scene)
    later.unlink()
    assert store.objects(scene) == [saved]
