"""Finds the graph of a network: shipped, beside its weights, or converted once from the torch definition.

A graph file is a ZIP archive of OpenVINO's IR. It holds no weights: each is an input, named as in the safetensors file.
"""

import json
import subprocess
import sys
import zipfile
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from ellipselex.errors import ModelUnavailableError, unknown
from ellipselex.extras import require_research
from ellipselex.files import shown
from ellipselex.models.archives import read_members
from ellipselex.models.hub import cache_folder

SHIPPED = Path(__file__).with_name("graphs")
WEIGHT_PREFIX, MEMBERS = "weight:", ("graph.xml", "graph.bin")
RESNET_WIDENING = {"resnet18": 1, "resnet34": 1, "resnet50": 4, "resnet101": 4}
_VERSION = 1  # raise it when a network's definition changes, so that users' conversions are made again
# The networks in each kind of checkpoint, and the values of its `model_type`.
_KINDS = {
    "SAM 2": (("sam-patches", "sam-early", "sam-third", "sam-fourth", "sam-decoder"), ("sam2", "sam2_video")),
    "DETR": (("detr-early", "detr-late", "detr-transformer"), ("detr",)),
    "DINOv2": (("dino",), ("dinov2",)),
}


class GraphSpec(NamedTuple):
    """A network, the variant of it that fixes its layers, and the safetensors file with its weights."""

    network: str
    variant: str
    weights: Path

    @property
    def file_name(self) -> str:
        return f"{self.network}-{self.variant}-v{_VERSION}.zip"


class _TimmConfig(msgspec.Struct):
    architecture: str


def checkpoint_graphs(folder: Path, kind: str) -> list[GraphSpec]:
    """The networks in a transformers checkpoint of a `kind`: "SAM 2", "DETR" or "DINOv2"."""
    networks, model_types = _KINDS[kind]
    try:
        config = msgspec.json.decode((folder / "config.json").read_bytes(), type=dict[str, Any])
    except (OSError, msgspec.DecodeError) as error:
        raise ModelUnavailableError(f"{shown(folder / 'config.json')} is damaged; copy it again") from error
    if config.get("model_type") not in model_types:
        raise ModelUnavailableError(f"{shown(folder)} does not hold a {kind}, but {config.get('model_type')!r}")
    variant = sha256(json.dumps(config, sort_keys=True).encode()).hexdigest()[:10]
    return [GraphSpec(network, variant, folder / "model.safetensors") for network in networks]


def resnet_architecture(folder: Path) -> str:
    """The architecture of the timm ResNet in a folder."""
    try:
        architecture = msgspec.json.decode((folder / "config.json").read_bytes(), type=_TimmConfig).architecture
    except (OSError, msgspec.DecodeError) as error:
        raise ModelUnavailableError(f"{shown(folder)} is damaged, or is not one of timm's plain ResNets") from error
    if architecture not in RESNET_WIDENING:
        raise unknown("backbone architecture", architecture, RESNET_WIDENING)
    return architecture


def graph_file(spec: GraphSpec) -> Path:
    """The graph's file. If there is no sound one, the network is converted, which needs the research extra."""
    converted = cache_folder() / "graphs" / spec.file_name
    for path in SHIPPED / spec.file_name, spec.weights.with_name(spec.file_name), converted:
        if read_members(path):
            return path
    what = f"converting the model in {shown(spec.weights.parent)}"
    require_research(what, "torch", "torchvision", "transformers", "timm")
    # A process of its own gives torch's memory back, and keeps its messages from the user.
    script = f"{__package__}.networks.export"
    command = [sys.executable, "-P", "-m", script, spec.network, str(spec.weights), str(converted)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", stdin=subprocess.DEVNULL)
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2][:200] or f"status {done.returncode}"
        raise ModelUnavailableError(f"{what} failed ({cause})")
    return converted


def read_graph(spec: GraphSpec) -> list[bytes]:
    """The graph's XML, and the few constants that are not weights."""
    with zipfile.ZipFile(graph_file(spec)) as archive:
        return [archive.read(member) for member in MEMBERS]
