"""Fits the guided method's prior over candidates to labelled images.

    python -m ellipselex_simulate.fit_prior OUT.json COCO_FOLDER:100 BSDS_FOLDER:70 [--cache DIR]

Each data set is given with the number of its first training images to use.
"""

import argparse
import json
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, get_args

import numpy as np
import torch
from rich.progress import track

from ellipselex import Models, Scene
from ellipselex.decoders.guided.candidates import Candidates, Generators, candidates, described, regions
from ellipselex.decoders.guided.outlines import Outline, Stack
from ellipselex.decoders.guided.proposals import ProposalSource, sam_proposals
from ellipselex_simulate.datasets.base import LabelledImage
from ellipselex_simulate.datasets.loading import load_dataset

_HIDDEN, _STEPS, _DECAY = 16, 300, 1e-3
_NEARNESS = 0.07  # how fast a candidate's credit falls with its F1 against the true object
_MISSED = 2e-4  # a floor on the likelihood, so that objects which nothing proposed do not distort the fit
_REGIONS_PER_IMAGE = 6


class PriorExample(NamedTuple):
    features: torch.Tensor  # (candidates, features)
    credit: torch.Tensor  # (true objects, candidates)
    weights: torch.Tensor  # (true objects,)


def candidate_lists(scene: Scene) -> list[Candidates]:
    """The scene's candidates under each set of models that the guided method may have."""
    patches, facts = sam_proposals(scene)
    by_points = np.flatnonzero(facts[:, 0] != ProposalSource.DETECTION)
    undetected = described(
        [Outline(patches[i]) for i in by_points], facts[by_points], None, *regions(scene), scene.shape
    )
    return [candidates(scene, with_models=True), undetected, candidates(scene, with_models=False)]


def true_outlines(image: LabelledImage, scene: Scene) -> list[Outline]:
    return [Outline(target.patch()) for target in image.targets if target.shape == scene.shape]


def credit_of(found: Candidates, truths: list[Outline]) -> torch.Tensor:
    """It is relative to the best candidate's F1, so that a small object counts as much as a large one."""
    count = len(found.outlines)
    f1 = Stack([*found.outlines, *truths]).f1(count, least=0.4)[:, :count]
    return torch.from_numpy(np.exp((f1 - np.maximum(f1.max(axis=1, keepdims=True), 0.75)) / _NEARNESS)).float()


def examples(image: LabelledImage, models: Models) -> dict[Generators, PriorExample]:
    scene = Scene(image.source, models=models)
    truths = true_outlines(image, scene)
    return {
        found.generators: PriorExample(
            torch.from_numpy(found.features), credit_of(found, truths), torch.ones(len(truths))
        )
        for found in candidate_lists(scene)
    }


def fitted(seen: list[PriorExample], hidden: int = _HIDDEN, decay: float = _DECAY) -> list[torch.Tensor]:
    """Fit the layers that `candidate_prior` reads, by maximum likelihood of the true objects."""
    features = torch.nn.utils.rnn.pad_sequence([example.features for example in seen], batch_first=True)
    absent = features.abs().sum(-1) == 0
    credit = torch.cat([torch.nn.functional.pad(c, (0, absent.shape[1] - c.shape[1])) for _, c, _ in seen])
    weights = torch.cat([example.weights for example in seen])
    image_of = torch.tensor([index for index, example in enumerate(seen) for _ in example.credit])
    generator, width = torch.Generator().manual_seed(0), features.shape[-1]
    shapes = (width, hidden), (hidden,), (hidden,), (width,)
    layers = [(0.1 * torch.randn(shape, generator=generator)).requires_grad_() for shape in shapes]
    optimiser = torch.optim.Adam(layers, lr=0.03)
    for _ in range(_STEPS):
        scores = torch.tanh(features @ layers[0] + layers[1]) @ layers[2] + features @ layers[3]
        prior = scores.masked_fill(absent, -torch.inf).softmax(-1)
        loss = -((prior[image_of] * credit).sum(-1) + _MISSED).log() @ weights / weights.sum()
        optimiser.zero_grad()
        (loss + decay * sum(layer.square().sum() for layer in layers)).backward()
        optimiser.step()
    return layers


def write_networks(out: Path, networks: dict[Generators, list[torch.Tensor]]) -> None:
    plain = {
        generators: [layer.detach().double().numpy().round(4).tolist() for layer in layers]
        for generators, layers in networks.items()
    }
    out.write_text(json.dumps({"version": 1, "networks": plain}) + "\n", encoding="utf-8")


def command_line(description: str) -> tuple[Path, Iterable[LabelledImage], Models]:
    """Parse the arguments into the file to write, the training images with a progress bar, and the models."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("data", nargs="+")
    parser.add_argument("--cache", type=Path, help="a folder that keeps the models' outputs")
    arguments = parser.parse_args()
    images: list[LabelledImage] = []
    for folder, count in (spec.rsplit(":", 1) for spec in arguments.data):
        has_splits = not any(Path(folder).glob("*.json"))
        dataset = load_dataset(folder, split="train" if has_splits else None, regions_per_image=_REGIONS_PER_IMAGE)
        images += sorted(dataset.images, key=lambda image: str(image.source))[: int(count)]
    return arguments.out, track(images, "Looking at the images"), Models(cache_dir=arguments.cache, required=True)


def main() -> None:
    out, images, models = command_line(__doc__)
    seen = [examples(image, models) for image in images]
    write_networks(out, {name: fitted([one[name] for one in seen]) for name in get_args(Generators)})


if __name__ == "__main__":
    main()
