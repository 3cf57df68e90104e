"""A small shipped network that finds the alpha along a rough mask's edge. It was trained on generated composites."""

from pathlib import Path

from ellipselex.models.graph_files import GraphSpec
from ellipselex.models.loading import loaded
from ellipselex.models.runtime import Network

GRAPH = GraphSpec("edges", "shipped", Path(__file__).with_suffix(".safetensors"))


def edge_network() -> Network:
    return loaded(_on_the_cpu, GRAPH.weights)


def _on_the_cpu(_: Path) -> Network:
    return Network(GRAPH, "cpu")
