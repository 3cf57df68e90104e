"""A caller's mistake gives an error of ours that names it, and never a wrong result."""

import numpy as np
import pytest

from ellipselex import EllipselexError, Examples, Scene, uses
from ellipselex.store import Store

IMAGE = np.random.default_rng(0).integers(0, 256, (40, 60, 3), np.uint8)
MASK = np.pad(np.ones((20, 20), bool), ((10, 10), (20, 20)))


@pytest.mark.parametrize(
    ("mask", "said"),
    [
        (np.where(MASK, 0.97, 0.02), "fractions"),
        (np.where(MASK, 1, np.nan), "NaN"),
        (MASK.astype(str), "True and False"),
        ("mask.png", "must be an array"),
        ([[1], [1, 0]], "different lengths"),
    ],
)
def test_what_is_no_mask_is_refused(tmp_path, mask, said):
    scene = Scene(IMAGE)
    for call in scene.fix, scene.label_chances, lambda mask: Store(tmp_path).save_mask(scene, mask):
        with pytest.raises(EllipselexError, match=said):
            call(mask)


def test_a_mask_may_be_whole_numbers_of_any_type():
    assert np.array_equal(uses.hide(IMAGE, MASK * 255.0).pixels, uses.hide(IMAGE, MASK).pixels)


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda scene: scene.select(refine=None, examples="examples.safetensors"), "Examples.load"),
        (lambda scene: scene.review(examples="examples.safetensors"), "Examples.load"),
        (lambda scene: scene.label_chances(MASK, examples=[]), "Examples.load"),
        (lambda scene: Examples().add(IMAGE, MASK, "seedling"), "takes a Scene"),
        (lambda scene: Examples().add(scene, MASK, "seedling", key=5), "must be text"),
        (lambda scene: uses.plain_background(scene, MASK, (255, 0, 0)), "unknown colour"),
        (lambda scene: uses.make(None, scene, MASK), "unknown use"),
    ],
)
def test_an_argument_of_the_wrong_kind_is_named(call, said):
    with pytest.raises(EllipselexError, match=said):
        call(Scene(IMAGE))
