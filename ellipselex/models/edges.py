"""A small shipped network that finds the alpha along a rough mask's edge. It was trained on generated composites."""

from pathlib import Path

from ellipselex.models.graph_files import GraphSpec
from ellipselex.models.runtime import Network, loaded_on_cpu

GRAPH = GraphSpec("edges", "shipped", Path(__file__).with_suffix(".safetensors"))


def edge_network() -> Network:
    return loaded_on_cpu(GRAPH)
