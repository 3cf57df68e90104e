import pytest

from ellipselex import EllipselexError
from ellipselex.store import Store, StoreWarning


def test_a_draft_follows_every_answer_undo_and_new_selection(store, photo):
    scene = photo()
    assert store.draft.load() is None
    for method in "ellipse-low", "ellipse-high":
        selection = scene.select(method, refine=None, taken=[scene.image[..., 0] > 99])
        for step, yes in enumerate([True, False, None, True, None, None, False]):
            selection.undo() if yes is None else selection.answer(yes)
            question = selection.question
            store.draft.keep({"step": step, "label": "thé"}, selection.log)
            state, log = Store(store.folder).draft.load()
            assert (state, log.dumps()) == ({"step": step, "label": "thé"}, selection.log.dumps())
            assert scene.resume(log).question.to_json() == question.to_json()
    store.draft.keep({}, None)
    assert store.draft.load() == ({}, None)
    store.draft.clear(), store.draft.clear()
    assert store.draft.load() is None


@pytest.mark.parametrize("content", ["", '{"format": "ellipselex-draft", "version": 1, "state": {}, "log": "{"}'])
def test_a_damaged_draft_keeps_nobody_from_working(store, content):
    store.draft.path.write_text(content)
    with pytest.warns(StoreWarning, match="damaged"):
        assert store.draft.load() is None


def test_a_newer_draft_is_not_taken_for_a_damaged_one(store):
    store.draft.path.write_text('{"format": "ellipselex-draft", "version": 2}')
    with pytest.raises(EllipselexError, match="newer EllipseLex"):
        store.draft.load()
