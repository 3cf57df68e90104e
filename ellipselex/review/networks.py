"""The small networks that turn features into calibrated probabilities. `ellipselex_simulate.fit_review` fits them."""

import json
from pathlib import Path

import numpy as np

from ellipselex.arrays import Array
from ellipselex.models.loading import loaded

FILE = Path(__file__).with_suffix(".json")
_LEAST_CHANCE = 1e-3  # keeps log-odds finite


def log_odds(chances: Array) -> Array:
    chances = np.clip(chances, _LEAST_CHANCE, 1 - _LEAST_CHANCE)
    return np.log(chances / (1 - chances))


def logistic(scores: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(scores / 2)


def predict(name: str, features: Array) -> Array:
    """The named network's probability for each row of features (N, F)."""
    hidden_weights, hidden_biases, output_weights, direct_weights, bias = loaded(_networks, FILE)[name]
    hidden = np.tanh(features @ hidden_weights + hidden_biases)
    return logistic(hidden @ output_weights + features @ direct_weights + bias)


def _networks(path: Path) -> dict[str, list[Array]]:
    fitted = json.loads(path.read_bytes())["networks"]
    return {name: [np.array(layer, dtype=np.float32) for layer in layers] for name, layers in fitted.items()}
