"""How likely each part is to be a flaw: a small network over its features, fitted on labelled images."""

import json
from pathlib import Path

import numpy as np

from ellipselex.arrays import Array
from ellipselex.models.loading import loaded

_FILE = Path(__file__).with_suffix(".json")


def _layers(path: Path) -> list[Array]:
    return [np.array(layer, dtype=np.float32) for layer in json.loads(path.read_bytes())["layers"]]


def part_prior(features: Array) -> tuple[Array, Array]:
    """For each part, the chance that it is the best outline of a flaw, and that changing it would then be better."""
    hidden_weights, hidden_biases, output_weights, direct_weights, biases = loaded(_layers, _FILE)
    scores = np.tanh(features @ hidden_weights + hidden_biases) @ output_weights + features @ direct_weights + biases
    chances, fits = np.exp(-np.logaddexp(0, -scores.astype(float))).T
    return chances, fits
