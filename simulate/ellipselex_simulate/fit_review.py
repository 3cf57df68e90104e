"""Fits the networks that rate a review's proposals to labelled images.

    python -m ellipselex_simulate.fit_review OUT.json COCO_FOLDER:130 [--cache DIR]

The data set is given with the number of its first images to use. All objects of the detector's classes must be labelled
in them. Later networks learn from what the earlier ones give, so OUT.json must be `ellipselex/review/networks.json`.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from ellipselex import Scene
from ellipselex.arrays import Array
from ellipselex.decoders.guided.outlines import Outline
from ellipselex.decoders.guided.proposals import sam_proposals
from ellipselex.geometry import Patch
from ellipselex.models.naming import class_names
from ellipselex.models.settings import DEFAULT_DETECTOR
from ellipselex.review.context import chances_after, context_features, rivals
from ellipselex.review.descriptors import described, patch_features
from ellipselex.review.detected import detected_pairs
from ellipselex.review.examples import Example, Examples, categories_of
from ellipselex.review.label_chances import naming_features
from ellipselex.review.near_misses import near_features
from ellipselex.review.networks import predict
from ellipselex.review.proposals import Proposal, Proposals
from ellipselex.review.resemblance import likeness_features, resembling
from ellipselex_simulate.datasets.base import LabelledImage
from ellipselex_simulate.fit_prior import command_line

_RIGHT_F1, _NEAR_F1, _F1_DOUBT = 0.7, 0.5, 0.03
_STEPS = 300
_LEAST_ASKED = 0.03  # the chance down to which a simulated review goes on
# The detector has seen COCO's training images, and is right less often on others. Log-odds are shrunk and lowered so.
_SHRINK, _LOWER = 0.9, 0.2

Rows = tuple[Array, Array]  # features (N, F), and targets (N,) from 0 to 1


class Case(NamedTuple):
    scene: Scene
    truths: list[Proposal]

    @classmethod
    def of(cls, image: LabelledImage, scene: Scene) -> "Case":
        patches = [(target.patch().sampled(scene.shape), target.category) for target in image.targets]
        return cls(scene, [Proposal(Outline(patch), label) for patch, label in patches if patch.pixels.size])

    def f1(self, pool: Proposals, *, named: bool = True) -> Array:
        """(truths, proposals). If `named`, it is 0 where their labels differ."""
        rows = [pool.overlaps(each.outline)[0] * ((pool.labels == each.label) | (not named)) for each in self.truths]
        return np.array(rows).reshape(len(self.truths), len(pool.labels))


def fitted(rows: Iterable[Rows], hidden: int, decay: float, *, seen: bool = False) -> list[Array]:
    """The layers that `networks.predict` reads, by cross-entropy. `seen` allows for a detector that knew the images."""
    features, targets = (torch.from_numpy(np.concatenate(each)).float() for each in zip(*rows, strict=True))
    generator, width = torch.Generator().manual_seed(0), features.shape[1]
    shapes = (width, hidden), (hidden,), (hidden,), (width,), ()
    layers = [(0.1 * torch.randn(shape, generator=generator)).requires_grad_() for shape in shapes]
    optimiser = torch.optim.Adam(layers, lr=0.05)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, _STEPS)
    for _ in range(_STEPS):
        scores = torch.tanh(features @ layers[0] + layers[1]) @ layers[2] + features @ layers[3] + layers[4]
        loss = torch.nn.functional.binary_cross_entropy_with_logits(scores, targets)
        optimiser.zero_grad()
        (loss + decay * sum(layer.square().sum() for layer in layers[:-1])).backward()
        optimiser.step()
        schedule.step()
    first, biases, output, direct, bias = (layer.detach().double().numpy() for layer in layers)
    shrink, lower = (_SHRINK, _LOWER) if seen else (1, 0)
    return [first, biases, shrink * output, shrink * direct, np.array(shrink * bias - lower)]


def is_right(f1: Array) -> Array:
    """A soft target, since an F1 near the limit could as well have fallen on its other side."""
    return 0.5 + 0.5 * np.tanh((f1 - _RIGHT_F1) / _F1_DOUBT)


def unrated(case: Case, *, more: bool) -> tuple[Proposals, Array]:
    """The detector's proposals, and the features from which they are rated."""
    pairs, names = detected_pairs(case.scene, DEFAULT_DETECTOR, more=more), class_names(DEFAULT_DETECTOR)
    labels = np.array([names[str(number)] for number in pairs.class_of], dtype=str)
    return Proposals(pairs.outlines, pairs.outline_of, labels, np.zeros(len(labels))), pairs.features


def reviewed(case: Case, pool: Proposals) -> tuple[Rows, Rows]:
    """Rows for the networks "context" and "near", from a review of one proposal at a time with no wrong answer."""
    f1, missing = case.f1(pool), np.ones(len(case.truths), dtype=bool)
    accepted: list[Proposal] = []
    rejected: list[Proposal] = []
    features, targets = [context_features(pool, [], [])[:0]], []
    while (chances := chances_after(pool, accepted, rejected)).max(initial=0) > _LEAST_ASKED:
        best = chances.argmax()
        outline, matches = pool.outlines[pool.outline_of[best]], f1[:, best] * missing
        features.append(context_features(pool, accepted, rejected)[[best]])
        targets.append(matches.max(initial=0))
        shown = Proposal(outline, pool.labels[best], pool.ratings[best], chances[best], outline.box)
        (accepted if targets[-1] >= _RIGHT_F1 else rejected).append(shown)
        missing &= matches < _RIGHT_F1
    near = case.f1(Proposals.of(rejected), named=False)[missing].max(axis=0, initial=0) >= _NEAR_F1
    return (np.concatenate(features), is_right(np.array(targets))), (near_features(rejected, accepted), near)


def objects_and_others(case: Case) -> list[Proposal]:
    """The true objects and, with no label, the background and half as many of SAM's regions that are no object."""
    patches, facts = sam_proposals(case.scene)
    others = Proposals.of([Proposal(Outline(patches[index]), "") for index in np.flatnonzero(facts[:, 4] < 0)])
    unlike = np.flatnonzero(case.f1(others, named=False).max(axis=0, initial=0) < _NEAR_F1)
    drawn = np.random.default_rng(0).permutation(unlike)[: 1 + len(case.truths) // 2]
    ground = Patch.of(~np.any([each.patch.mask() for each in case.truths], axis=0))
    unlabelled = [*(others.outlines[index] for index in drawn), *([Outline(ground)] if ground.pixels.size else [])]
    return [*case.truths, *(Proposal(outline, "") for outline in unlabelled)]


def named(case: Case, *, more: bool) -> Iterator[Rows]:
    """Rows for the network "naming"."""
    for each in objects_and_others(case):
        names, features = naming_features(case.scene, DEFAULT_DETECTOR, each.outline, more=more)
        yield features, np.array(names, dtype=str) == each.label


def save(out: Path, **networks: Sequence[Array]) -> None:
    kept = json.loads(out.read_bytes())["networks"] if out.exists() else {}
    kept |= {name: [np.round(layer, 4).tolist() for layer in layers] for name, layers in networks.items()}
    out.write_text(json.dumps({"version": 1, "networks": kept}) + "\n", encoding="utf-8")


def fit_detected(out: Path, cases: list[Case]) -> None:
    pools: list[tuple[Case, Proposals]] = []
    for name, more in ("detected", False), ("tiled", True):
        found = [(case, *unrated(case, more=more)) for case in cases]
        rows = [(features, is_right(case.f1(pool).max(axis=0, initial=0))) for case, pool, features in found]
        save(out, **{name: fitted(rows, 16, 1e-4)})
        pools += [(case, replace(pool, ratings=predict(name, features))) for case, pool, features in found]
        save(out, **{name: fitted(rows, 16, 1e-4, seen=True)})
    pools = [(case, pool.only(pool.ratings > _LEAST_ASKED / 3)) for case, pool in pools]
    # The first simulated review keeps each rating, but lowers it for a likeness to a rejected proposal.
    width = context_features(pools[0][1], [], []).shape[1]
    direct = np.pad([4.0, 0, -2, -2], (0, width - 4))
    save(out, context=[np.zeros((width, 1)), np.zeros(1), np.zeros(1), direct, np.zeros(())])
    contexts: list[Rows] = []
    for _ in range(2):
        latest, nears = zip(*(reviewed(case, pool) for case, pool in pools), strict=True)
        contexts += latest
        save(out, context=fitted(contexts, 4, 1e-4), near=fitted(nears, 2, 3e-4))
    naming = (rows for more in (False, True) for case in cases for rows in named(case, more=more))
    save(out, naming=fitted(naming, 4, 1e-4, seen=True))


def histories(case: Case, every: list[Example], rng: np.random.Generator) -> Iterator[tuple[Example, ...]]:
    """Examples that a person might have saved before: all of some pictures' objects, or a few of one or two labels."""
    own = [each for each in every if each.picture == case.scene.picture.pixels_sha256]
    others = [each for each in every if each.picture != case.scene.picture.pixels_sha256]
    pictures = list(dict.fromkeys(each.picture for each in others))
    for count in rng.integers(2, 15), rng.integers(15, 100):
        earlier = set(rng.permutation(pictures)[:count])
        yield (*(each for each in others if each.picture in earlier), *(each for each in own if rng.random() < 0.1))
    for source in own, own, others:
        drawn = {*rng.choice(sorted({each.label for each in source}), rng.integers(1, 3))} if source else set()
        alike = [others[index] for index in rng.permutation(len(others)) if others[index].label in drawn]
        here = [each for each in own if each.label in drawn and rng.random() < 0.25]
        yield (*alike[: rng.choice([0, 1, 2, 3, 5, 10, 25])], *here)


def example_rows(case: Case, history: tuple[Example, ...]) -> tuple[Rows, Rows]:
    """Rows for the networks "resembling" and "example naming". The examples' own objects are left out."""
    scene, categories = case.scene, categories_of(history, case.scene)
    features, labels = patch_features(scene), np.array([category.label for category in categories])
    assert features is not None
    keys = {each.key for each in history}
    saved = [each for each in case.truths if f"{scene.picture.pixels_sha256} {each.patch.box}" in keys]
    found = resembling(scene, features, categories, np.ones(len(categories), dtype=bool))
    pool = Proposals(found.outlines, found.outline_of, labels[found.class_of], np.zeros(len(found.features)))
    new = ~np.any([np.zeros(len(pool.labels), dtype=bool), *(rivals(pool, each) for each in saved)], axis=0)
    regions = [each for each in objects_and_others(case) if each not in saved]
    table = likeness_features(described(scene, features, [each.outline for each in regions]), categories)
    is_named = np.array([each.label for each in regions], dtype=str)[:, None] == labels
    considered = table[..., 3] > -1  # the many unlike pairs would only slow the fit
    return (found.features[new], is_right(case.f1(pool).max(axis=0, initial=0))[new]), (
        table[considered],
        is_named[considered],
    )


def fit_examples(out: Path, cases: list[Case]) -> None:
    every: list[Example] = []
    for case in cases:
        examples = Examples()
        for truth in case.truths:
            examples.add(case.scene, truth.patch, truth.label)
        every += examples.kept
    rng = np.random.default_rng(0)
    rows = [example_rows(case, history) for case in cases for history in histories(case, every, rng) if history]
    resembled, naming = zip(*rows, strict=True)
    save(out, **{"resembling": fitted(resembled, 16, 3e-5), "example naming": fitted(naming, 6, 3e-5)})


def main() -> None:
    out, tracked, models = command_line(__doc__)
    images = list(tracked)
    for fit, used in (fit_detected, models), (fit_examples, replace(models, detector=None)):
        fit(out, [Case.of(image, Scene(image.source, models=used)) for image in images])


if __name__ == "__main__":
    main()
