"""Builds each network in torch by its name, to export it or to run it on a torch device."""

import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch

from ellipselex.arrays import Array
from ellipselex.models.graph_files import GraphSpec
from ellipselex.models.networks.checkpoints import DetrEarly, DetrLate, DetrTransformer, Dino
from ellipselex.models.networks.edges import EdgeNetwork
from ellipselex.models.networks.refiner import RefinerFeatures, RefinerHead
from ellipselex.models.networks.sam import SamDecoder, SamEarly, SamFourthStage, SamPatches, SamThirdStage
from ellipselex.models.networks.shaper import Shaper

# Each takes its weights' file, and has the `example` inputs to trace it with and the `free_axes` of each.
_NETWORKS: dict[str, Callable[[Path], torch.nn.Module]] = {
    "sam-patches": SamPatches,
    "sam-early": SamEarly,
    "sam-third": SamThirdStage,
    "sam-fourth": SamFourthStage,
    "sam-decoder": SamDecoder,
    "detr-early": DetrEarly,
    "detr-late": DetrLate,
    "detr-transformer": DetrTransformer,
    "dino": Dino,
    "shaper": Shaper,
    "edges": EdgeNetwork,
    "refiner-features": RefinerFeatures,
    "refiner-head": RefinerHead,
}
_one_at_a_time = threading.Lock()  # torch aborts when two threads use a Mac's GPU at once


def built(network: str, weights: Path) -> Any:
    """A network with the weights in a file, ready for inference."""
    return _NETWORKS[network](weights).eval().requires_grad_(False)


def torch_runner(spec: GraphSpec, device: str) -> Callable[[Sequence[Array]], list[Array]]:
    """A function that runs a network's torch definition on a device, with the inputs and outputs of its graph."""
    with _one_at_a_time:
        torch.empty(1, device=device)  # a missing device fails here, before the weights are read
        network = built(spec.network, spec.weights).to(device)

    def run(inputs: Sequence[Array]) -> list[Array]:
        with _one_at_a_time, torch.inference_mode():
            return [output.cpu().numpy() for output in network(*(torch.tensor(x, device=device) for x in inputs))]

    return run
