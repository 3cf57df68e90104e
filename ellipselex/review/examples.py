"""The objects that a person has saved, from which labels that the detector does not know are learned."""

import threading
from collections import defaultdict
from os import PathLike
from pathlib import Path
from typing import NamedTuple, Self

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from ellipselex.arrays import Array
from ellipselex.base_scene import BaseScene, check_scene
from ellipselex.decoders.guided.outlines import Outline
from ellipselex.errors import EllipselexError
from ellipselex.files import shown
from ellipselex.geometry import Patch
from ellipselex.models.hub import Progress
from ellipselex.models.weights import Weights, read_weights
from ellipselex.review.candidates import weighted
from ellipselex.review.descriptors import described, patch_features, unit
from ellipselex.review.names import checked_label, is_detected, plain_name
from ellipselex.review.networks import predict
from ellipselex.review.proposals import Proposals, as_patch
from ellipselex.review.resemblance import Category, likeness_features, resembling

_METHOD = "examples"
_MOST_OF_A_LABEL = 40  # the latest are kept
_INSIDE, _AROUND, _SHAPE = slice(0, 384), slice(384, 768), slice(768, 771)  # the parts of a descriptor


class Example(NamedTuple):
    key: str
    label: str
    picture: str  # the hash of its pixels
    descriptor: Array  # float16: the unit vectors inside and around it, and its shape


class Examples:
    """Saved objects, each kept as 1.5 KB that describe its look. Any thread may use it.

    Pass it as `examples` to `Scene.review`, `Scene.select` and `Scene.label_chances`.
    """

    def __init__(self) -> None:
        self.kept: tuple[Example, ...] = ()  # replaced whole on each change
        self._changing = threading.Lock()

    def __len__(self) -> int:
        return len(self.kept)

    def add(
        self,
        scene: BaseScene,
        mask: ArrayLike | Patch,
        label: str,
        *,
        key: str | None = None,
        progress: Progress | None = None,
    ) -> None:
        """Learns from a saved object. The first one of a picture runs DINOv2 on it, and may download that.

        While the detector knows every label so far, nothing is kept and no model is run.

        Args:
            scene: the object's picture.
            mask: at the working or the full size.
            label: its label.
            key: names the object, for `remove`. It replaces an example with the same key. Left out, the key is the
                picture and the mask's box.
            progress: called with (model's name, bytes done, bytes in all) during a download.
        """
        check_scene(scene)
        if not isinstance(key, str | None):
            raise EllipselexError(f"an example's key must be text, not {key!r}")
        label, patch = checked_label(label), as_patch(mask, "the example's mask", scene)
        picture = scene.picture.pixels_sha256
        self.remove(key := key or f"{picture} {patch.box}")
        needed = patch.pixels.size and (self.kept or not is_detected(scene, label))
        if needed and (features := patch_features(scene, progress)) is not None:
            found = described(scene, features, [Outline(patch)])
            descriptor = np.hstack([unit(found.inside), unit(found.around), found.shapes], dtype=np.float16)[0]
            example = Example(key, label, picture, descriptor)
            with self._changing:
                alike = [each.key for each in self.kept if plain_name(each.label) == plain_name(label)]
                self.kept = (*(each for each in self.kept if each.key not in alike[: 1 - _MOST_OF_A_LABEL]), example)

    def remove(self, key: str) -> None:
        """Forgets an example, if it is there."""
        with self._changing:
            if any(each.key == key for each in self.kept):
                self.kept = tuple(each for each in self.kept if each.key != key)

    def prepare(self, scene: BaseScene, progress: Progress | None = None) -> None:
        """Runs the models that the examples need on a prepared scene, so that a review or a selection need not wait."""
        if self.kept and patch_features(scene, progress) is not None:
            self.proposals(scene)

    def proposals(self, scene: BaseScene) -> Proposals:
        """The regions of a prepared scene that resemble examples of labels that the detector does not know."""
        kept = self.kept
        latest: dict[Examples, tuple[object, Proposals]] = scene.once("latest resembling", dict)
        if (known := latest.get(self)) is None or known[0] is not kept:
            known = latest[self] = kept, _resembling(scene, categories_of(kept, scene))
        return known[1]

    def candidates(self, scene: BaseScene) -> tuple[list[Outline], Array]:
        """`proposals` as candidates for a selection: outlines, and how many objects each is expected to stand for."""
        return weighted(self.proposals(scene))

    def label_chances(self, scene: BaseScene, outlines: list[Outline]) -> dict[str, Array]:
        """For each label, the chance that each outline has it, going by the examples alone."""
        if not (categories := categories_of(self.kept, scene)) or (features := patch_features(scene)) is None:
            return {}
        chances = predict("example naming", likeness_features(described(scene, features, outlines), categories))
        chances = chances / np.maximum(chances.sum(axis=1, keepdims=True), 1)
        return {category.label: column for category, column in zip(categories, chances.T, strict=True)}

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the examples to a file, which is replaced whole or not at all."""
        kept = self.kept
        arrays = {"descriptors": np.array([each.descriptor for each in kept], np.float16).reshape(-1, _SHAPE.stop)}
        Weights(_METHOD, {"examples": [each[:3] for each in kept]}, arrays).save(Path(path))

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Reads saved examples."""
        stored, examples = read_weights(Path(path), _METHOD), cls()
        try:
            stored.check_finite()
            names = msgspec.convert(stored.settings["examples"], list[tuple[str, str, str]])
            rows = stored.arrays["descriptors"].reshape(len(names), _SHAPE.stop)
        except (KeyError, ValueError, msgspec.ValidationError) as error:
            raise EllipselexError(f"the examples in {shown(Path(path))} are damaged") from error
        examples.kept = tuple(Example(*name, row) for name, row in zip(names, rows, strict=True))
        return examples


def categories_of(examples: tuple[Example, ...], scene: BaseScene) -> list[Category]:
    """The examples by label. Of labels that differ only in letter case, the latest spelling stands."""
    by_label, here = defaultdict(list), scene.picture.pixels_sha256
    for example in examples:
        by_label[plain_name(example.label)].append(example)
    elsewhere = len({example.picture for example in examples} - {here})
    categories = []
    for alike in by_label.values():
        rows, pictures = np.array([each.descriptor for each in alike], np.float32), [each.picture for each in alike]
        share = (len({*pictures} - {here}) + 0.5) / (elsewhere + 2)
        parts = rows[:, _INSIDE], rows[:, _AROUND], rows[:, _SHAPE]
        categories.append(Category(alike[-1].label, *parts, np.array(pictures) == here, share))
    return categories


def _resembling(scene: BaseScene, categories: list[Category]) -> Proposals:
    wanted = np.array([not is_detected(scene, category.label) for category in categories], dtype=bool)
    if not wanted.any() or (features := patch_features(scene)) is None:
        return Proposals.of([])
    found, labels = resembling(scene, features, categories, wanted), np.array([each.label for each in categories])
    return Proposals(found.outlines, found.outline_of, labels[found.class_of], predict("resembling", found.features))
