"""Trains the edge network on generated composites. It takes torch 2.9 or later, and 5 minutes on one core by default.

python -m ellipselex_simulate.fit_edges OUT.safetensors [--steps N] [--seed N] [--start WEIGHTS.safetensors]

The shipped models/edges.safetensors had the default 3,500 steps, and then `--steps 10300 --seed 1` from those weights.
The commands do not give it exactly: the second run's learning rate fell by the clock, the mix of composites varied,
and only the last 3,500 steps had fuzzy edges.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file
from torch import Tensor, nn

from ellipselex.arrays import Array
from ellipselex.models.networks.edges import EdgeNetwork, planes
from ellipselex.models.runtime import has_bfloat16
from ellipselex_simulate.composites.fields import log_uniform
from ellipselex_simulate.composites.photographs import photographed, rough_mask
from ellipselex_simulate.composites.shapes import KINDS, Figure, figure
from ellipselex_simulate.composites.surfaces import Surfaces

_SIDE, _FIGURE_SIDE, _BATCH = 96, 192, 8
_FIGURES_FOR_A_STEP = 0.2
_DOUBTS = 0.5, 5.0  # pixels
_RATE = 2.5e-3


def examples(rng: np.random.Generator, figures: int) -> Iterator[tuple[Array, ...]]:
    """Endless pieces of edges: the network's three inputs, and the true alpha."""
    surfaces, kinds = Surfaces(rng), rng.choice(list(KINDS), figures, p=list(KINDS.values()))
    drawn = [figure(rng, _FIGURE_SIDE, kind) for kind in kinds]
    while True:
        whole, (top, left) = drawn[rng.integers(figures)], rng.integers(_FIGURE_SIDE - _SIDE, size=2)
        turns, step = int(rng.integers(4)), rng.choice([-1, 1])
        alpha, shading = (np.rot90(each[top:, left:][:_SIDE, :_SIDE], turns)[::step].copy() for each in whole[1:])
        if 0.08 < alpha.mean() < 0.92:
            image, alpha = photographed(rng, Figure(whole.kind, alpha, shading), surfaces)
            doubt = log_uniform(rng, *_DOUBTS)
            worse = 1 if whole.kind == "solid" else log_uniform(rng, 1, 2.2)  # a segmenter is best at smooth outlines
            told = np.full((1, 1), doubt * log_uniform(rng, 0.7, 1.4))
            yield (
                image.transpose(2, 0, 1) / np.float32(255),
                rough_mask(rng, alpha, doubt * worse)[None],
                told[None],
                alpha[None],
            )


def loss_of(alpha: Tensor, truth: Tensor) -> Tensor:
    """Each example's error of alpha and of its slopes. Passing 0 or 1 costs nothing where the truth is there too."""
    errors = torch.where((truth < 0.004) & (alpha < 0) | (truth > 0.996) & (alpha > 1), 0, alpha - truth)
    return errors.abs().mean((1, 2, 3)) + sum(errors.diff(dim=axis).abs().mean((1, 2, 3)) for axis in (2, 3)) / 2


def fit(network: EdgeNetwork, steps: int, rng: np.random.Generator) -> None:
    """Muon trains the inner layers, since it needs far fewer steps than Adam. It takes their kernels as matrices."""
    network.to(memory_format=torch.channels_last)
    kernels = [each for each in network.parameters() if each.ndim == 4 and each is not network.last.weight]
    others = [each for each in network.parameters() if all(each is not kernel for kernel in kernels)]
    matrices = [nn.Parameter(kernel.data.movedim(1, -1).view(len(kernel), -1)) for kernel in kernels]
    muon = torch.optim.Muon(matrices, _RATE, weight_decay=0.03, momentum=0.9, adjust_lr_fn="match_rms_adamw")
    optimisers = muon, torch.optim.Adam(others, _RATE / 2)
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(each, lambda step: min((step + 1) / 60, 1, 1.5 * (1 - step / steps)))
        for each in optimisers
    ]
    source, losses = examples(rng, int(steps * _FIGURES_FOR_A_STEP) + 1), []
    for step in range(1, steps + 1):
        batch = zip(*(next(source) for _ in range(_BATCH)), strict=True)
        *inputs, truth = (torch.from_numpy(np.stack(each)).float() for each in batch)
        seen = [each.contiguous(memory_format=torch.channels_last) for each in planes(*inputs)]
        with torch.autocast("cpu", enabled=has_bfloat16()):
            alpha = network.alpha(*seen)
        network.zero_grad()
        # By itself the error is nearly all in hair, and spoiling a clean edge would cost too little.
        (loss := (loss_of(alpha, truth) / (loss_of(inputs[1], truth) + 0.02)).mean()).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 2)
        for matrix, kernel in zip(matrices, kernels, strict=True):
            assert kernel.grad is not None
            matrix.grad = kernel.grad.movedim(1, -1).reshape(matrix.shape)
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            schedule.step()
        losses.append(loss.item())
        if step % 250 == 0:
            print(f"step {step}: loss {np.mean(losses[-250:]):.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--steps", type=int, default=3500)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--start", type=Path, help="weights to go on from")
    arguments = parser.parse_args()
    torch.manual_seed(arguments.seed)
    trained = EdgeNetwork(arguments.start)
    fit(trained, arguments.steps, np.random.default_rng(arguments.seed))
    save_file({name: tensor.half().contiguous() for name, tensor in trained.state_dict().items()}, arguments.out)
