"""Exports networks as graphs without their weights.

python -m ellipselex.models.networks.export                          # all that the package ships
python -m ellipselex.models.networks.export NETWORK WEIGHTS OUT.zip  # one
"""

import io
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file

from ellipselex.files import write_atomically
from ellipselex.models import edges, hub, refiner, settings, shaper
from ellipselex.models.graph_files import MEMBERS, SHIPPED, WEIGHT_PREFIX, GraphSpec, checkpoint_graphs
from ellipselex.models.networks.registry import built
from ellipselex.models.runtime import openvino


def shipped_graphs() -> list[GraphSpec]:
    """The graphs that come with the package. This downloads their models."""
    kinds = {
        settings.DEFAULT_SAM: "SAM 2",
        settings.SMALL_SAM: "SAM 2",
        settings.DEFAULT_DETECTOR: "DETR",
        hub.DEFAULT_DINO: "DINOv2",
    }
    pretrained = [spec for name, kind in kinds.items() for spec in checkpoint_graphs(hub.model_folder(name), kind)]
    return [*pretrained, shaper.GRAPH, edges.GRAPH, *refiner.refiner_graphs(refiner.SHIPPED_REFINER, None)]


def export(name: str, weights: Path, target: Path) -> None:
    """Traces a network with its weights as further inputs, and writes the graph's file."""
    ov, network = openvino(), built(name, weights)
    state, keys, count = network.state_dict(), _stored_names(network, weights), len(network.example)

    def forward(*inputs: torch.Tensor) -> Any:
        for own_name, tensor in zip(state, inputs[count:], strict=True):
            owner, _, attribute = own_name.rpartition(".")
            vars(network.get_submodule(owner))[attribute] = tensor  # found before the module's own parameter
        return tuple(network(*inputs[:count]))

    inputs = (*network.example, *(tensor.clone() for tensor in state.values()))
    free_axes = (*network.free_axes, *[()] * len(state))
    shapes = [
        ov.PartialShape([-1 if axis in free else size for axis, size in enumerate(tensor.shape)])
        for tensor, free in zip(inputs, free_axes, strict=True)
    ]
    graph = ov.convert_model(torch.jit.trace(forward, inputs, check_trace=False), example_input=inputs, input=shapes)
    for parameter, key in zip(graph.get_parameters()[count:], keys, strict=True):
        parameter.friendly_name = WEIGHT_PREFIX + key
        if not parameter.output(0).get_target_inputs():
            graph.remove_parameter(parameter)
    content = io.BytesIO()
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(content, "w") as archive:
        ov.save_model(graph, Path(folder, MEMBERS[0]), compress_to_fp16=False)
        for member in MEMBERS:
            archive.writestr(zipfile.ZipInfo(member), Path(folder, member).read_bytes(), zipfile.ZIP_DEFLATED)
    write_atomically(target, content.getvalue())


def _stored_names(network: torch.nn.Module, weights: Path) -> list[str]:
    """The name in the file of each of the network's tensors. Those that transformers renames are found by value."""

    def content(tensor: torch.Tensor) -> int:
        return hash((tensor.shape, tensor.float().numpy().tobytes()))

    stored = load_file(weights)
    by_content = {content(tensor): key for key, tensor in stored.items()}
    own = {name.removeprefix("model."): tensor for name, tensor in network.state_dict().items()}
    return [name if name in stored else by_content[content(tensor)] for name, tensor in own.items()]


if __name__ == "__main__":
    if sys.argv[1:]:
        export(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
    else:
        for graph_spec in shipped_graphs():
            export(graph_spec.network, graph_spec.weights, SHIPPED / graph_spec.file_name)
