"""Fits the prior over a mask's possible flaws to labelled images.

    python -m ellipselex_simulate.fit_fixing OUT.json COCO_FOLDER:110 VOC_FOLDER:60 [--cache DIR]

Each data set is given with the number of its first training images to use.
"""

import json
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from scipy.sparse import block_diag, coo_array
from torch.nn.functional import binary_cross_entropy_with_logits, logsigmoid

from ellipselex import Models, Scene
from ellipselex.arrays import Array
from ellipselex.decoders.fixing.changes import with_change
from ellipselex.decoders.fixing.features import part_features
from ellipselex.decoders.fixing.survey import Survey
from ellipselex.geometry import Patch
from ellipselex_simulate.datasets.base import LabelledImage
from ellipselex_simulate.fit_prior import command_line
from ellipselex_simulate.flawed_masks import clicked, large_objects, with_a_disc_wrong, with_one_of_its_flaws
from ellipselex_simulate.seeds import generator
from ellipselex_simulate.simulation.people import flaws

_OBJECTS = 2  # of each image
_HIDDEN, _STEPS, _DECAY = 32, 400, 2e-4
_NEARNESS = 0.08  # how fast a part's credit for a flaw falls with their IoU, from that of the best part
_SIZE_POWER = 0.3  # large flaws count for more
_KEPT = 0.15  # of the parts that are like no flaw, which then stand for the others


class FlawExample(NamedTuple):
    features: Array  # (parts, features)
    weights: Array  # (parts,)
    is_better: Array  # (parts,), whether most of it is wrong
    credit: Array  # (flaws, parts)
    flaw_weights: Array  # (flaws,)


def examples(image: LabelledImage, models: Models) -> Iterator[FlawExample]:
    """For each large object: masks from a click, those with their worst flaw fixed, and one with a small flaw."""
    scene, rng = Scene(image.source, models=models), generator("fit fixing", 0, image.id)
    for truth in large_objects(image, scene)[:_OBJECTS]:
        if not (masks := clicked(scene, truth)):
            continue
        other = masks[rng.integers(len(masks))]
        small = with_a_disc_wrong(truth, rng) if rng.random() < 0.5 else with_one_of_its_flaws(masks[0], truth, rng)
        starts = [(masks[0], True), (other, other.iou(masks[0]) < 0.8), (small, rng.random() < 0.8)]
        for start, with_sam in starts:
            if start is None:
                continue
            survey = Survey.of(scene, start, with_sam=with_sam)
            example, gains = _example(survey, truth, rng)
            yield example
            if gains.max(initial=0) > 0.03:
                fixed = with_change(survey.parts, int(gains.argmax()))
                yield _example(survey.changed(fixed), truth, rng)[0]


def _example(survey: Survey, truth: Patch, rng: np.random.Generator) -> tuple[FlawExample, Array]:
    """The example, and what changing each part would gain."""
    parts, grid = survey.parts, survey.grid
    found = [grid.cells(flaw) for kind in flaws(survey.mask, truth) for flaw in kind]
    cells = np.array([grid.cells(truth) != grid.inside, *(each for each in found if each.any())])
    sums, sizes = parts.sums(cells).T, (cells[1:] * grid.areas).sum(axis=(1, 2))
    iou = sums[1:] / (sizes[:, None] + parts.sizes - sums[1:])
    credit = np.exp((iou - iou.max(axis=1, keepdims=True)) / _NEARNESS) * (iou > 0.05)
    counts = credit.max(axis=0, initial=0) > 0.01
    kept, matched = counts | (rng.random(len(parts)) < _KEPT), credit.any(axis=1)
    weights = np.minimum(parts.sizes, 1) ** _SIZE_POWER / np.where(counts, 1, _KEPT)
    features, gains = part_features(survey.scene, parts, survey.tracing), 2 * sums[0] - parts.sizes
    flaw_weights = np.minimum(sizes[matched], 1) ** _SIZE_POWER
    return FlawExample(features[kept], weights[kept], gains[kept] > 0, credit[matched][:, kept], flaw_weights), gains


def fitted(seen: list[FlawExample]) -> list[torch.Tensor]:
    """Fits the layers that `part_prior` reads, by the likelihood of the true flaws as a Poisson process."""
    features, weights, is_better, flaw_weights = (
        torch.from_numpy(np.concatenate([getattr(example, name) for example in seen])).float()
        for name in ("features", "weights", "is_better", "flaw_weights")
    )
    links = block_diag([coo_array(each.credit * (each.credit > 0.01)) for each in seen], format="coo")
    flaw, part, credit = (
        torch.tensor(links.row).long(),
        torch.tensor(links.col).long(),
        torch.tensor(links.data).float(),
    )
    random, width = torch.Generator().manual_seed(0), features.shape[1]
    shapes = (width, _HIDDEN), (_HIDDEN,), (_HIDDEN, 2), (width, 2)
    layers = [(0.1 * torch.randn(shape, generator=random)).requires_grad_() for shape in shapes]
    layers.append(torch.tensor([-7.0, 1.0], requires_grad=True))
    optimiser = torch.optim.Adam(layers, lr=0.03)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, _STEPS)
    for _ in range(_STEPS):
        scores = torch.tanh(features @ layers[0] + layers[1]) @ layers[2] + features @ layers[3] + layers[4]
        chances = logsigmoid(scores[:, 0]).exp()
        claims = credit * chances[part]
        explained = torch.zeros(len(flaw_weights)).index_add(0, flaw, claims) + 1e-6
        shares = (flaw_weights[flaw] * claims / explained[flaw]).detach()
        fit = binary_cross_entropy_with_logits(scores[part, 1], is_better[part], shares, reduction="sum")
        loss = (weights @ chances - flaw_weights @ explained.log() + fit) / flaw_weights.sum()
        optimiser.zero_grad()
        (loss + _DECAY * sum(layer.square().sum() for layer in layers[:4])).backward()
        optimiser.step()
        schedule.step()
    return layers


def main() -> None:
    out, images, models = command_line(__doc__)
    layers = fitted([example for image in images for example in examples(image, models)])
    rounded = [layer.detach().double().numpy().round(4).tolist() for layer in layers]
    out.write_text(json.dumps({"version": 1, "layers": rounded}) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
